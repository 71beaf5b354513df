"""Reads a feed: Atom, RSS, JSON Feed, or a catalogue in OPDS 1 or 2."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from lxml import etree

from crawler.errors import Trouble
from crawler.messages import Response
from crawler.reading.api_metadata import next_in_headers
from crawler.reading.data import format_of, parse_data, strings
from crawler.reading.file_types import TEXTS, extension, file_name
from crawler.reading.html import web_url
from crawler.reading.listing import Entry
from crawler.reading.listing_formats.file import ListingFile, latest_moment
from crawler.reading.record_values import link_in
from crawler.reading.records import RecordLayout, read_records
from crawler.reading.selectors import value_at
from crawler.reading.xml import parse_xml
from crawler.source import FileLink

_ACQUISITION = "http://opds-spec.org/acquisition"
_CRAWLABLE = "http://opds-spec.org/crawlable"  # a catalogue's one feed of all its entries
_BODY = "content || encoded || content_text || content_html"
_FREE = f'["link_{_ACQUISITION}/open-access", "link_{_ACQUISITION}"]'
_NEXT = """(feed || rss.channel || @) | link_next || "link_prev-archive" || next_url
    || links[?rel == 'next'].href"""


def feed_layout(response: Response) -> RecordLayout | None:
    """None where it is no feed."""
    return _layout_of(parse_data(response), response.body)


def _layout_of(data: Any, body: bytes) -> RecordLayout | None:
    if not isinstance(data, dict):
        return None
    usual = RecordLayout("", id="id || guid", link="link || url", title="title", markup=True)
    usual = replace(usual, text=f"{_BODY} || summary || description")
    if list(data) == ["feed"] and body.lstrip()[:1] != b"{":
        is_html = b'type="html"' in body or b"type='html'" in body
        return replace(usual, hits="feed.entry", total="feed.totalResults", markup=is_html)
    if list(data) == ["rss"]:
        return replace(usual, hits="rss.channel.item", total="rss.channel.totalResults")
    if value_at("RDF.channel", data):
        return replace(usual, hits="RDF.item")
    if "jsonfeed.org" in str(data.get("version")):
        return replace(usual, hits="items", markup=not value_at("items[].content_text", data))
    if "metadata" in data and data.keys() & {"publications", "navigation"}:
        parts = {"id": "identifier", "title": "title", "text": "description"}
        paths: dict[str, Any] = {name: f"metadata.{key}" for name, key in parts.items()}
        return RecordLayout("publications", total="metadata.numberOfItems", **paths)
    return None


def read_feed(response: Response, layout: RecordLayout) -> ListingFile:
    data = parse_data(response)
    if _layout_of(data, response.body) is None:
        raise Trouble("it is not a well-formed feed")
    listing, base = read_records(response, layout, None), response.url
    children = list(strings(value_at("[navigation[].href, groups[].navigation[].href]", data)))
    children += strings(value_at("groups[].links[?rel == 'self'].href", data))
    entries, root = listing.entries, None
    if format_of(response) == "xml" and (root := parse_xml(response.body)) is not None:
        lists = {(e.findtext("{*}id") or "").strip(): _lists_in(e) for e in root.iter("{*}entry")}
        children = [url for entry in root.iter("{*}entry") for url in _lists_in(entry)]
        entries = tuple(entry for entry in entries if not lists.get(entry.id or ""))
    own = _urls(base, strings(value_at("feed.link_self", data))) or (base,)
    is_start = children or set(own) & set(_urls(base, strings(value_at("feed.link_start", data))))
    crawlable = _urls(base, strings(value_at(f'feed."link_{_CRAWLABLE}"', data)))
    if is_start and crawlable and not set(crawlable) & {base, *own}:
        entries, children = (), list(crawlable[:1])
    following, in_header = link_in(value_at(_NEXT, data)), next_in_headers(response)
    search = link_in(value_at("feed.link_search", data)) if is_start else None
    dates = "updated || date_modified"
    return ListingFile(
        tuple(_completed(entry, layout, base) for entry in entries),
        _urls(base, children),
        web_url(base, following) if following else in_header.url if in_header else None,
        listing.total.count if listing.total and entries and not children else None,
        is_whole=bool(children) or "" in value_at("[feed.complete, rss.channel.complete]", data),
        modified={e.url: latest_moment(value_at(dates, e.fields)) for e in entries if e.url},
        search_url=search and web_url(base, search),
    )


def _lists_in(entry: etree._Element) -> list[str]:
    """The feeds that an entry of a catalogue leads to, unless it is a publication itself."""
    links = [link.attrib for link in entry.iterchildren("{*}link")]
    if any(link.get("rel", "").startswith(_ACQUISITION) for link in links):
        return []
    return [
        link.get("href", "")
        for link in links
        if "atom+xml" in (kind := link.get("type", "")) and "type=entry" not in kind
        if link.get("rel", "subsection") == "subsection"
        or ("opds" in kind and link.get("rel") != "related")
    ]


def _completed(entry: Entry, layout: RecordLayout, base: str) -> Entry:
    """A summary is no document where a page stands behind it. A publication's text is its file."""
    if any(_ACQUISITION in name for name in entry.fields):
        offered = _urls(base, strings(value_at(_FREE, entry.fields)))
        files = [
            FileLink(url, name) for url in offered if extension(name := file_name(url)) in TEXTS
        ]
        return replace(entry, files=tuple(files[:1]))
    is_chosen = layout.text is None or not layout.text.startswith(_BODY)
    has_text = is_chosen or not entry.url or isinstance(value_at(_BODY, entry.fields), str)
    return replace(entry, whole=entry.whole and has_text)


def _urls(base: str, links: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, (web_url(base, link) for link in links if link))))
