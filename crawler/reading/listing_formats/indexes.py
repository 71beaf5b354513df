"""Reads JSON or XML that lists records and takes no query: one whole file, or an API's pages."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from crawler.errors import Trouble
from crawler.messages import Request, Response
from crawler.reading.data import leaves, parse_data, squeezed
from crawler.reading.html import web_url
from crawler.reading.listing import LayoutSample, Verdict
from crawler.reading.listing_formats.file import ListingFile
from crawler.reading.record_layouts import learn_records
from crawler.reading.records import RecordLayout, read_records, records_in

_PLACES = ("location", "path", "slug", "ref")  # name a record in the indexes of static sites
_PAGING = re.compile(r"(?!.*(home|web)page).*(pages?|pagination|paging)(size|count|number|no)?"
    r"|offset|start|skip|limit|(has)?(more|next).*|.*cursor|truncated")  # fmt: skip
_PATH = re.compile(r"\.{0,2}/\S+|\S+\.(json|xml)")


def index_layout(response: Response, pins: Mapping[str, Any]) -> RecordLayout | None:
    layout = learn_records([LayoutSample("", response)], None, pins)
    if layout is None or (layout.bare and not layout.url):
        return None
    records = records_in(parse_data(response), layout) or []
    places = (name for name in _PLACES if len({str(r.get(name)) for r in records}) == len(records))
    return layout if layout.id or layout.link else replace(layout, id=next(places, None))


def read_index(response: Response, layout: RecordLayout) -> ListingFile:
    listing = read_records(response, layout, None)
    if listing.verdict not in (Verdict.HITS, Verdict.NOTHING):
        raise Trouble(listing.message[:200])
    following = None if listing.ended else listing.next
    link = following.url if isinstance(following, Request) else None
    if isinstance(following, Mapping) and not layout.cursor_parameter:
        paths = (value for value in following.values() if _PATH.fullmatch(str(value)))
        link = next((web_url(response.url, path) for path in paths), None)
    return ListingFile(
        listing.entries,
        next=link or (following if isinstance(following, Mapping) else None),
        total=listing.total.count if listing.total and not listing.total.approximate else None,
        is_whole=listing.ended,
    )


def paging_names(response: Response) -> list[str]:
    """The values round the records that show them to be one page."""
    around = leaves(parse_data(response))
    return [
        keys[-1]
        for keys, value in around
        if keys and len(keys) <= 3 and not isinstance(value, list) and value not in (None, False)
        if _PAGING.fullmatch(squeezed(keys[-1]))
    ]
