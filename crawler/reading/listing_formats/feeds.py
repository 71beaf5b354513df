"""Reads a feed: Atom, RSS, JSON Feed, or a catalogue in OPDS 1 or 2."""

import re
from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import replace
from itertools import chain
from typing import Any

from lxml import etree

from crawler.errors import Trouble
from crawler.messages import Response
from crawler.reading import feed_markup
from crawler.reading.api_metadata import next_in_headers
from crawler.reading.data import format_of, parse_data, strings
from crawler.reading.feed_markup import Link, links_in
from crawler.reading.listing import Entry, is_cut_short
from crawler.reading.listing_formats.file import ListingFile, latest_moment
from crawler.reading.publications import is_publication, json_links
from crawler.reading.record_values import text_of, without_markup
from crawler.reading.records import RecordLayout, read_records
from crawler.reading.selectors import value_at
from crawler.reading.xml import parse_xml, xhtml_text

UPDATED = "updated || date_modified"  # in an entry's fields

_CRAWLABLE = "http://opds-spec.org/crawlable"  # a catalogue's one feed of all its entries
_READ_ON = re.compile(r"(…|\.\.\.)[^.!?]{0,40}$")  # "[…] Continue reading"
_BODY = "content || encoded || content_text || content_html"
# Stored layouts have these paths. Any other is the user's, and is taken at its word.
_USUAL = RecordLayout(
    "", id="id || guid", link="link || url", title="title", markup=True,
    text=f"{_BODY} || summary || description",
)  # fmt: skip
_OPDS_2 = RecordLayout(
    "publications", id="metadata.identifier", title="metadata.title",
    text="metadata.description", total="metadata.numberOfItems",
)  # fmt: skip


def feed_layout(response: Response) -> RecordLayout | None:
    """None where it is no feed."""
    return _layout_of(parse_data(response), response.body)


def _layout_of(data: Any, body: bytes) -> RecordLayout | None:
    if not isinstance(data, dict):
        return None
    if list(data) == ["feed"] and body.lstrip()[:1] != b"{":
        is_html = b'type="html"' in body or b"type='html'" in body
        return replace(_USUAL, hits="feed.entry", total="feed.totalResults", markup=is_html)
    if list(data) == ["rss"]:
        return replace(_USUAL, hits="rss.channel.item", total="rss.channel.totalResults")
    if value_at("RDF.channel", data):
        return replace(_USUAL, hits="RDF.item")
    if "jsonfeed.org" in str(data.get("version")):
        return replace(_USUAL, hits="items", markup=not value_at("items[].content_text", data))
    is_grouped = value_at("groups[].[publications, navigation][]", data)
    if "metadata" in data and (is_grouped or data.keys() & {"publications", "navigation"}):
        return _OPDS_2
    return None


def read_feed(response: Response, layout: RecordLayout) -> ListingFile:
    data, base, partial = parse_data(response), response.url, list[str]()
    if is_one_entry := isinstance(data, dict) and list(data) == ["entry"]:
        data = parse_data(response := _as_feed(response))
    if _layout_of(data, response.body) is None:
        raise Trouble("it is not a well-formed feed")
    if layout.hits == _OPDS_2.hits:
        layout = replace(layout, hits="[publications, groups[].publications[]][]")
    listing = read_records(response, layout, None)
    if format_of(response) == "xml" and (root := parse_xml(response.body)) is not None:
        channel = root.find("{*}channel")
        links = links_in(root if channel is None else channel, base)
        entries, children, partial = _read_xml(root, listing.entries, layout, base, is_one_entry)
    else:
        links = json_links(data.get("links"), base)
        links += json_links([{"rel": "next", "href": data.get("next_url")}], base)
        entries = [_from_json(entry, layout) for entry in listing.entries]
        children = _lists_in_json(data, base)
    own = _urls(links, "self") or [base]
    is_start = children or set(own) & set(_urls(links, "start"))
    crawlable = _urls(links, _CRAWLABLE)
    if is_start and crawlable and not set(crawlable) & {base, *own}:
        entries, children, partial = [], crawlable[:1], []
    following = _urls(links, "next") + _urls(links, "prev-archive")
    in_header = next_in_headers(response)
    return ListingFile(
        tuple(entries),
        tuple(dict.fromkeys(children + partial)),
        following[0] if following else in_header.url if in_header else None,
        listing.total.count if listing.total and (entries or partial) and not children else None,
        is_whole=bool(children) or "" in value_at("[feed.complete, rss.channel.complete]", data),
        partial=len(partial),
        modified={e.url: latest_moment(value_at(UPDATED, e.fields)) for e in entries if e.url},
        search_url=next(iter(_urls(links, "search")), None) if is_start else None,
    )


def _as_feed(response: Response) -> Response:
    """Returns a document that is one entry as a feed of that entry."""
    if (entry := parse_xml(response.body)) is None:
        return response
    feed = etree.Element(f"{feed_markup.ATOM}feed")
    feed.append(deepcopy(entry))
    return replace(response, body=etree.tostring(feed))


def _read_xml(
    root: etree._Element, read: Sequence[Entry], layout: RecordLayout, base: str, are_full: bool
) -> tuple[list[Entry], list[str], list[str]]:
    """Returns the entries that are documents, and the feeds and full entries that others name."""
    nodes = feed_markup.entries_in(root)
    links = [links_in(node, base) for node in nodes]
    lists = list(map(_lists_among, links))
    full = [
        [] if are_full or named else _full_entry(own)
        for own, named in zip(links, lists, strict=True)
    ]
    entries = list(read)
    if len(nodes) == len(read):  # or else the user's `hits` chooses among them
        entries = [
            _from_xml(entry, node, layout, base, is_publication(own))
            for entry, node, own, *named in zip(read, nodes, links, lists, full, strict=True)
            if not any(named)
        ]
    return entries, list(chain(*lists)), list(chain(*full))


def _full_entry(links: Sequence[Link]) -> list[str]:
    """Returns the address of the full entry, for a partial one of OPDS that offers no file."""
    has_page = any(link.relation == "alternate" and link.is_page for link in links)
    entries = (link for link in links if "type=entry" in link.media_type)
    named = (link for link in entries if "opds" in link.media_type or not has_page)
    return [] if is_publication(links) else _urls(named, "alternate")[:1]


def _lists_among(links: Sequence[Link]) -> list[str]:
    """Returns the feeds that an entry of a catalogue leads to, unless it is a publication."""
    has_page = any(link.relation == "alternate" and link.is_page for link in links)
    return [
        link.url
        for link in ([] if is_publication(links) else links)
        if "atom+xml" in (kind := link.media_type) and "type=entry" not in kind
        if link.relation == "subsection"
        or (link.relation == "alternate" and not has_page)
        or ("opds" in kind and link.relation != "related")
    ]


def _lists_in_json(data: dict[str, Any], base: str) -> list[str]:
    named = json_links(value_at("[navigation, groups[].navigation[]][]", data), base)
    groups = json_links(value_at("groups[].links[]", data), base)
    return [link.url for link in named if "html" not in link.media_type] + _urls(groups, "self")


def _from_xml(
    plain: Entry, node: etree._Element, layout: RecordLayout, base: str, is_book: bool
) -> Entry:
    """Returns the entry as its format means it. `plain` was read as any record is."""
    entry = replace(plain, keyed_as=_as_keyed(plain, node, layout))
    if layout.title == _USUAL.title:
        entry = replace(entry, title=feed_markup.title_of(node))
    if layout.link == _USUAL.link and not (layout.url or is_book):
        entry = replace(entry, url=feed_markup.page_of(node, base) or plain.url)
    if layout.text != _USUAL.text:
        return entry
    content = feed_markup.content_of(node)
    entry = replace(entry, text=content or feed_markup.summary_of(node))
    return entry if is_book else _whole_if(bool(content), entry, layout)


def _as_keyed(plain: Entry, node: etree._Element, layout: RecordLayout) -> Entry:
    """Returns the reading that keys are made of. In it, the blocks of XHTML run together."""
    keyed = plain.keyed_as or plain
    for part in () if keyed.id or keyed.url else node.findall("*[@type='xhtml']"):
        if text_of(xhtml_text(part), layout.markup) == keyed.text:
            return replace(keyed, text=text_of("".join(map(str, part.itertext())), layout.markup))
    return keyed


def _from_json(plain: Entry, layout: RecordLayout) -> Entry:
    if layout.title == _OPDS_2.title:  # it may be given in several languages
        title = next(strings(value_at(layout.title, plain.fields)), plain.title)
        title, text = " ".join(title.split()), without_markup(plain.text)
        return replace(plain, title=title, text=text, keyed_as=plain.keyed_as or plain)
    if layout.text != _USUAL.text:
        return plain
    return _whole_if(bool(text_of(value_at(_BODY, plain.fields))), plain, layout)


def _whole_if(has_content: bool, entry: Entry, layout: RecordLayout) -> Entry:
    """A summary is no document where a page stands behind it."""
    is_part = entry.url and (not has_content or is_teaser(entry.text))
    return replace(entry, whole=layout.inline and not is_part)


def is_teaser(text: str) -> bool:
    """Returns whether it breaks off with an ellipsis, which a link's words may follow."""
    return is_cut_short(text) or bool(_READ_ON.search(text[-50:]))


def _urls(links: Iterable[Link], relation: str) -> list[str]:
    return [link.url for link in links if link.relation == relation]
