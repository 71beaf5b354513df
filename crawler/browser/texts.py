"""The words of what a tab shows and of what it was sent. These functions run in the sandbox."""

import re

from crawler.messages import Response
from crawler.reading.block_pages import needs_javascript
from crawler.reading.data import format_of, parse_data, strings
from crawler.reading.documents import DocumentSelectors, read_document
from crawler.reading.html import parse_page
from crawler.reading.page_regions import in_margin
from crawler.reading.terms import split_words

HEADING_WORDS = 20  # a title and the site's name, with nothing under them
_PLACE = "main, article, :is(div, section)[id]"
_WAIT = re.compile(
    r"\b(loading|please wait|wird geladen|lädt|chargement|cargando|carregando|caricamento)\b"
    r"|загрузка|読み込み中|加载中|javascript",
    re.IGNORECASE,
)


def words_in(response: Response) -> list[str]:
    if format_of(response) != "html":
        return split_words(" ".join(strings(parse_data(response))))
    page = parse_page(response.body, response.content_type, response.url)
    return split_words(" ".join(line.text for line in page.lines))


def main_words(page: Response) -> list[str]:
    read = read_document(page.body, page.content_type, page.url, DocumentSelectors())
    return split_words(read.text or "")


def awaits_scripts(response: Response, text: str) -> bool:
    """Whether a page with this short text has yet to be filled in."""
    page = parse_page(response.body, response.content_type, response.url)
    # A long line that speaks of loading is a document's own.
    says_wait = any(len(line) < 100 and _WAIT.search(line) for line in text.splitlines())
    places = page.tree.css(_PLACE) if len(split_words(text)) <= HEADING_WORDS else []
    has_empty_place = any(not (node.text().strip() or in_margin(node)) for node in places[:50])
    return says_wait or not text or has_empty_place or needs_javascript(page)
