"""The words of what a tab shows and of what it was sent. These functions run in the sandbox."""

from crawler.messages import Response
from crawler.phrases.results import LOADING
from crawler.reading.block_pages import needs_javascript
from crawler.reading.data import format_of, parse_data, strings
from crawler.reading.documents import DocumentSelectors, read_document
from crawler.reading.html import parse_page
from crawler.reading.page_regions import in_margin
from crawler.reading.terms import split_words

HEADING_WORDS = 20  # a title and the site's name, with nothing under them
_PLACE = "main, article, :is(div, section)[id]"


def words_in(response: Response) -> list[str]:
    if format_of(response) != "html":
        return split_words(" ".join(strings(parse_data(response))))
    page = parse_page(response.body, response.content_type, response.url)
    return split_words(" ".join(line.text for line in page.lines))


def lines_in(response: Response, words: frozenset[str]) -> list[str]:
    """Returns the page's lines that have any of these words."""
    page = parse_page(response.body, response.content_type, response.url)
    return [line.text for line in page.lines if not words.isdisjoint(split_words(line.text))]


def guessed_text(page: Response) -> str:
    """Returns its text as one page alone shows it, with what a layout would leave out."""
    return read_document(page.body, page.content_type, page.url, DocumentSelectors()).text or ""


def main_words(page: Response) -> list[str]:
    return split_words(guessed_text(page))


def awaits_scripts(response: Response, text: str) -> bool:
    """Whether a page with this short text has yet to be filled in."""
    page = parse_page(response.body, response.content_type, response.url)
    # A long line that speaks of loading is a document's own.
    short = (line for line in text.lower().splitlines() if len(line) < 100)
    says_wait = any(LOADING.search(line) or "javascript" in line for line in short)
    places = page.tree.css(_PLACE) if len(split_words(text)) <= HEADING_WORDS else []
    has_empty_place = any(not (node.text().strip() or in_margin(node)) for node in places[:50])
    return says_wait or not text or has_empty_place or needs_javascript(page)
