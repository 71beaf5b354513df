"""The documents in the data that a page loads to search them, and which of them a hit shows.

The data is JSON with every record, a file of text for each document, or an index that names them.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from urllib.parse import unquote

from crawler.browser.profile import DataLayout
from crawler.errors import Trouble
from crawler.messages import Response
from crawler.reading.data import format_of, leaves
from crawler.reading.listing import Entry
from crawler.reading.records import read_records
from crawler.reading.selectors import value_at
from crawler.reading.terms import split_words
from crawler.sandbox.pool import sandboxed
from crawler.source import can_be_fetched

LEAST_SHARED = 0.5  # of a hit's words; the rest are labels, cut words and dates written otherwise
OPENING_WORDS = 5  # that stand in for a title
SNIPPET_CHARACTERS = 300  # of a record whose text will come from its page
MARKDOWN = (".md", ".markdown")

_LIST_OF_TEXTS = re.compile(r"""(\w{1,40})"?\s*:\s*(?=\[\s*"|\{\s*"\d+"\s*:\s*")""")
_HEADING = re.compile(rb"^#{1,2} +(.{1,300}?)[ #\r]*$", re.MULTILINE)
_FRONT_MATTER = re.compile(r"\A---\r?\n.*?\n---\r?\n", re.DOTALL)
_UNSAID = re.compile(r"(?i)(?:(?<=/)(?:readme|index))?(?:\.(?:md|markdown|txt|html?))?$")


class LoadedDocuments:
    def __init__(self, layout: DataLayout) -> None:
        self.layout = layout
        self.entries: list[Entry] = []
        self._read: set[str] = set()
        self._by_name: dict[str, Entry] = {}
        self._by_word: defaultdict[str, list[Entry]] = defaultdict(list)  # a title's longest

    async def take(self, responses: Iterable[Response]) -> None:
        """Adds the documents in those that it has not read yet."""
        for response in responses:
            if (url := response.url.partition("?")[0]) not in self._read:
                self._read.add(url)
                with suppress(Trouble):  # the hits then show what the listing lacks
                    for entry in await self._entries_in(response):
                        self._add(entry)

    def shown_by(self, hit: Entry) -> Entry | None:
        """Returns the document that a hit of the tab stands for, if the data has it."""
        layout = self.layout
        if not (layout.records or layout.names):
            return self._by_name.get(name_of(layout.base + path_of(hit.url or "")))
        if layout.link or layout.names:  # the page may add the query to a link
            link = hit.url or ""
            names = (name_of(each) for each in (link, *link.rsplit("?", 1), *link.rsplit("&", 1)))
            return next(filter(None, map(self._by_name.get, names)), None)
        shown = words_of(hit)
        near = (entry for word in shown for entry in self._by_word.get(word, ()))
        named = [(words_of(entry), entry) for entry in near if _title_words(entry) <= shown]
        own, best = max(
            named, key=lambda pair: (len(pair[0] & shown), -len(pair[0])), default=(set(), None)
        )
        return best if len(own & shown) >= LEAST_SHARED * len(shown) else None

    def _add(self, entry: Entry) -> None:
        if entry.url:  # an index may hold a page in pieces, of which the first names it
            if self._by_name.setdefault(name_of(entry.url), entry) is not entry:
                return
        else:
            self._by_word[max(_title_words(entry), key=len, default="")].append(entry)
        self.entries.append(entry)

    async def _entries_in(self, response: Response) -> Sequence[Entry]:
        layout = self.layout
        if layout.names:
            is_index = layout.names.encode() in response.body
            lists = await sandboxed(lists_in, response) if is_index else {}
            links = (layout.base + name + layout.extension for name in lists.get(layout.names, ()))
            return [Entry(None, link, "", "", False) for link in links]
        if not layout.records:
            if not is_document_file(layout, response.url):
                return ()
            heading = _HEADING.search(response.body[:2000])
            title = heading[1].decode(errors="replace") if heading else ""
            return [Entry(None, response.url.partition("?")[0], title, "", False)]
        return await sandboxed(_records, response, layout) if format_of(response) == "json" else ()


def is_document_file(layout: DataLayout, url: str) -> bool:
    """Whether it is one of the files. A name such as _sidebar.md is that of a part of each page."""
    url = url.partition("?")[0]
    is_like = not (layout.records or layout.names) and url.endswith(layout.extension)
    return is_like and url.startswith(layout.base) and not url.rpartition("/")[2].startswith("_")


def lists_in(index: Response) -> dict[str, list[str]]:
    """Returns the lists of texts in a script or in JSON, by their keys, less what follows any #."""
    text, decoder = index.body.decode(errors="replace"), json.JSONDecoder()
    lists: dict[str, list[str]] = {}
    for found in _LIST_OF_TEXTS.finditer(text):
        with suppress(ValueError, RecursionError):
            values = decoder.raw_decode(text, found.end())[0]
            values = values.values() if isinstance(values, dict) else values
            names = [without_fragment(value) for value in values if isinstance(value, str)]
            lists[found[1]] = max(names, lists.get(found[1], []), key=len)
    return lists


def as_page(file: Response) -> Response:
    """Returns a Markdown file as the HTML that a page makes of it. For the sandbox."""
    from markdown_it import MarkdownIt  # slow to import, and seldom needed

    text = _FRONT_MATTER.sub("", file.body.decode("utf-8-sig", errors="replace"))
    html = f"<!doctype html><article>{MarkdownIt().enable('table').render(text)}</article>"
    headers = {**file.headers, "content-type": "text/html; charset=utf-8"}
    return replace(file, headers=headers, body=html.encode(), file=None)


def path_of(link: str) -> str:
    """Returns the path of a link's route, or else its own, with no slash before it."""
    found = re.fullmatch(r"[^#]*#[/!]+([^?#]*).*|\w+://[^/]+/([^?#]*).*", link)
    return (found[1] or found[2] or "") if found else ""


def name_of(link: str) -> str:
    """Returns what /guide/, /guide/README.md and /guide/index.html#top have in common."""
    return _UNSAID.sub("", unquote(without_fragment(link)), count=1).rstrip("/")


def without_fragment(link: str) -> str:
    return link.partition("#")[0] if can_be_fetched(link) else link


def words_of(entry: Entry) -> set[str]:
    values = (str(value) for _, value in leaves(dict(entry.fields)))
    return set(split_words(" ".join([entry.title, entry.text, *values])))


def _title_words(entry: Entry) -> set[str]:
    return set(split_words(entry.title) or split_words(entry.text[:200])[:OPENING_WORDS])


def _records(response: Response, layout: DataLayout) -> list[Entry]:
    entries = []
    for entry in read_records(response, layout.records, None).entries:
        if not layout.link:
            entries.append(replace(entry, url=None))
        elif (place := value_at(layout.link, entry.fields)) is not None:
            entry = replace(entry, id=None, url=without_fragment(f"{layout.base}{place}"))
            entries.append(entry if layout.inline else _as_snippet(entry))
    return entries


def _as_snippet(entry: Entry) -> Entry:
    short = {n: v for n, v in entry.fields.items() if len(str(v)) <= SNIPPET_CHARACTERS}
    return replace(entry, text=entry.text[:SNIPPET_CHARACTERS], fields=short)
