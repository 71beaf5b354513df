"""Gives the entries of a feed or an OPDS catalogue their files, in a listing and in a search."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from mimetypes import MimeTypes
from typing import Any

from crawler.messages import Response
from crawler.reading.data import format_of, strings
from crawler.reading.feed_markup import Link, entries_in, links_in
from crawler.reading.file_types import TEXTS, extension, file_name
from crawler.reading.html import web_url
from crawler.reading.listing import Entry
from crawler.reading.xml import parse_xml
from crawler.source import FileLink, Promise

_ACQUISITION = "http://opds-spec.org/acquisition"
_FREE = (f"{_ACQUISITION}/open-access", _ACQUISITION)
_MARKS = (b"opds-spec.org", b"enclosure", b'"publications"')
_SHORT_RELATIONS = {"acquisition": _ACQUISITION, "download": _FREE[0]} | {
    name: f"{_ACQUISITION}/{name}" for name in ("borrow", "buy", "preview", "subscribe")
}  # of OPDS 2
_BEST_FIRST = ("epub", "txt", "html", "pdf", "docx", "odt", "rtf")  # by how cleanly they are read
_BY_TYPE = MimeTypes().types_map_inv[True]  # Python's own table, the same on every machine
_EXTENSIONS = {
    "application/epub+zip": "epub",
    "application/rtf": "rtf",
    "application/vnd.oasis.opendocument.text": "odt",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": "docx",
    "application/x-mobipocket-ebook": "mobi",
    "application/x-mobi8-ebook": "azw3",
    "application/xhtml+xml": "html",
    "text/plain": "txt",
}


def with_feed_files(entries: tuple[Entry, ...], response: Response) -> tuple[Entry, ...]:
    """Returns them with their enclosures, or with a publication's files in one format."""
    if not any(mark in response.body for mark in _MARKS):
        return entries
    if format_of(response) == "json":
        links = [_record_links(entry, response.url) for entry in entries]
    else:
        root = parse_xml(response.body)
        links = [links_in(e, response.url) for e in ([] if root is None else entries_in(root))]
    return tuple(map(_with_files, entries, links)) if len(links) == len(entries) else entries


def is_publication(links: Sequence[Link]) -> bool:
    return any(link.relation.startswith(_ACQUISITION) for link in links)


def json_links(listed: Any, base: str) -> list[Link]:
    """Returns the links of OPDS 2, each once for each of its relations."""
    return [
        Link(relation, url, str(link.get("type", "")).lower(), _is_indirect(link))
        for link in (listed if isinstance(listed, list) else ())
        if isinstance(link, dict) and isinstance(link.get("href"), str)
        if not link.get("templated") and (url := web_url(base, link["href"]))
        for relation in strings(link.get("rel") or "")
    ]


def _record_links(entry: Entry, base: str) -> list[Link]:
    """Returns its links, with a publication's short relations written in full."""
    short = _SHORT_RELATIONS if "metadata" in entry.fields else {}
    links = json_links(entry.fields.get("links"), base)
    return [replace(link, relation=short.get(link.relation, link.relation)) for link in links]


def _is_indirect(link: dict[str, Any]) -> bool:
    properties = link.get("properties")
    return isinstance(properties, dict) and bool(properties.get("indirectAcquisition"))


def _with_files(entry: Entry, links: Sequence[Link]) -> Entry:
    """A publication's text is its file, so with none to read, its entry is only a snippet."""
    if not is_publication(links):
        enclosed = (_file(link) for link in links if link.relation == "enclosure")
        texts = tuple(file for file in enclosed if extension(file.name) in TEXTS)
        return replace(entry, files=tuple(dict.fromkeys(entry.files + texts)))
    free = sorted(dict.fromkeys(_free_files(links)), key=_rank)
    # Several files of one format may be volumes.
    files = tuple(file for file in free if extension(file.name) == extension(free[0].name))
    is_readable = bool(files) and extension(files[0].name) in (*_BEST_FIRST, *TEXTS)
    # The link that a layout has learned may be one that borrows or buys.
    pages = (link.url for link in links if link.relation == "alternate" and link.is_page)
    return replace(
        entry,
        url=next(pages, None),
        whole=is_readable,
        files=files,
        keyed_as=entry.keyed_as or entry,
    )


def _free_files(links: Sequence[Link]) -> Iterator[FileLink]:
    for relation in _FREE:
        yield from (_file(n) for n in links if n.relation == relation and not n.is_indirect)


def _rank(file: FileLink) -> tuple[int, bool]:
    kind = extension(file.name)
    return (*_BEST_FIRST, kind).index(kind), kind not in TEXTS


def _file(link: Link) -> FileLink:
    """Returns it under a name that shows its type, which its address need not."""
    kind = link.media_type.partition(";")[0].strip()
    by_type = _EXTENSIONS.get(kind) or extension(_BY_TYPE.get(kind, [""])[0])
    name = file_name(link.url) or (f"file.{by_type}" if by_type else "")
    return FileLink(link.url, name, Promise.CONTENT if by_type == "html" else Promise.FILE)
