"""What stands round the records of an API's response: the total and the way on."""

import re
from collections.abc import Mapping
from typing import Any

from crawler.messages import Request, Response
from crawler.phrases.parameters import CURSOR_IN_RESPONSE, CURSOR_SENT_AS, NEXT_IN_RESPONSE
from crawler.query import Total
from crawler.reading.data import Keys, leaves, squeezed
from crawler.reading.html import web_url
from crawler.reading.selectors import path_to, value_at
from crawler.reading.urls import parameters_of

TOTAL_HEADERS = (
    "x-total-count",
    "x-wp-total",
    "total-count",
    "x-total",
    "x-total-results",
    "total",
)

_THINGS = "(hits|results?|items?|records?|entries|elements|matches|docs|documents|rows|found|size)"
# Best first. Each is matched against the end of a path, in squeezed form.
_TOTAL_NAMES = tuple(
    re.compile(pattern)
    for pattern in (
        rf"(estimated)?total{_THINGS}(count)?$|numfound$|nbhits$|numberof{_THINGS}$"
        r"|filtered(count)?$|totaldisplayrecords$",
        r"total(count|value)?$",
        rf"(num|n){_THINGS}$|{_THINGS}count$|found$",
        r"count$|^(hits|matches|results)$",
    )
)
_NOT_TOTALS = re.compile(r"shards|facet|aggreg|time|took|pages|perpage|pagecount|pagetotal|param")
_EXACT = ("numFoundExact", "exhaustiveNbHits")
_PARTIAL = ("incomplete_results", "timed_out", "_shards.failed", "responseHeader.partialResults")
_MORE = re.compile(r"(has)?more(results|items|pages)?|hasnext(page)?")
_ARCGIS_KEYS = {"exceededTransferLimit", "objectIdFieldName", "displayFieldName"}
_ONE_SEARCH = re.compile(r"[\w.]*\[\d+\](?=\.)")
_LINK_HEADER = re.compile(r"<([^<>]*)>([^<]*)")
_REL_NEXT = re.compile(r"""rel\s*=\s*("[^"]*\bnext\b|'?next\b)""", re.IGNORECASE)


def envelope(path: str, data: Any) -> Any:
    """The answer to the one search of a multi-search that `path` leads into, or else all data."""
    found = _ONE_SEARCH.match(path)
    return value_at(found[0], data) if found else data


def find_total_path(pages: list[tuple[Any, int]], hits_path: str, nothing: Any) -> str | None:
    """`pages` pairs each response's data with its number of records. `nothing` has no records."""
    search = f"{found[0]}." if (found := _ONE_SEARCH.match(hits_path)) else ""
    ranked: dict[str, tuple[bool, int, int]] = {}
    for data, _ in pages:
        for keys, value in leaves(envelope(hits_path, data)):
            name, path = squeezed("".join(keys)), search + path_to(*keys)
            rank = next((n for n, known in enumerate(_TOTAL_NAMES) if known.search(name)), None)
            if rank is None or _count(value) is None or _NOT_TOTALS.search(name):
                continue
            counts = [(_count(value_at(path, other)), hits) for other, hits in pages if hits]
            if path.startswith(f"{hits_path}.") or any(n is None or n < h for n, h in counts):
                continue
            if counts and all(count == _count(value_at(path, nothing)) for count, _ in counts):
                continue  # the size of the whole collection
            # A plain "count" that always equals the records on the page counts only those.
            only_page = all(count == hits for count, hits in counts)
            if not (only_page and rank >= 2):
                ranked[path] = (only_page, rank, len(keys))
    return min(ranked, key=ranked.__getitem__, default=None)


def read_total(data: Any, path: str | None, headers: Mapping[str, str]) -> Total | None:
    if path is None:
        spans = headers.get("content-range", "").rpartition("/")[2]
        said = (_count(text) for text in (*map(headers.get, TOTAL_HEADERS), spans))
        return next((Total(count) for count in said if count is not None), None)
    if (count := _count(value_at(path, data))) is None:
        return None
    beside = value_at(path.rpartition(".")[0] or "@", data)
    beside = beside if isinstance(beside, dict) else {}
    inexact = beside.get("relation") == "gte" or any(beside.get(flag) is False for flag in _EXACT)
    around = envelope(path, data)
    partial = isinstance(around, dict) and any(value_at(flag, around) for flag in _PARTIAL)
    return Total(count, inexact or partial or "estimated" in path.lower())


def next_in_headers(response: Response) -> Request | None:
    for target, attributes in _LINK_HEADER.findall(response.headers.get("link", "")):
        if _REL_NEXT.search(attributes) and (url := web_url(response.url, target)):
            return Request(url)
    return None


def cursor_headers(response: Response) -> dict[str, str]:
    """The headers that name the next page, each with the name that it would have in JSON."""
    found: dict[str, str] = {}
    for header in response.headers:
        words = header.replace("_", "-").split("-")
        # X-Next-Cursor, or with a maker's name, as in X-Ms-Continuation
        for start in (0, 1, 2) if words[0] in ("x", "pagination") else (0,):
            name = "".join(words[start : start + 1] + [w.title() for w in words[start + 1 :]])
            if _leads_on(name.lower()) and not re.search("prev|retry|reset|limit|start", header):
                found.setdefault(header, name)
    return found


def find_next(
    data: Any, response: Response, path: str | None, parameter: str | None
) -> Request | dict[str, Any] | None:
    """A link to the next page, or the parameters that ask for it."""
    if path is not None:
        return _way_on(path.rpartition(".")[2], value_at(path, data), response.url, parameter)
    if linked := next_in_headers(response):
        return linked
    if isinstance(data, dict) and isinstance(data.get("continue"), dict):
        return dict(data["continue"]) or None
    if _exceeds_transfer_limit(data):
        return _next_offset(len(data["features"]), parameters_of(response.url))
    named = [offer for keys, value in leaves(data) for offer in _offers(keys, value)]
    named += [(name, response.headers[header]) for header, name in cursor_headers(response).items()]
    # A link is surer than a token, and a bare `cursor` may only echo the one that was sent.
    offers = [
        (not isinstance(offer, Request), not NEXT_IN_RESPONSE.fullmatch(squeezed(name)), offer)
        for name, found in named
        if (offer := _way_on(name, found, response.url, parameter))
    ]
    return min(offers, key=lambda ranked: ranked[:2])[2] if offers else None


def _exceeds_transfer_limit(data: Any) -> bool | None:
    """Returns whether an ArcGIS query has more features, or None for other data."""
    if not (isinstance(data, dict) and isinstance(data.get("features"), list)):
        return None
    flag = value_at("exceededTransferLimit || properties.exceededTransferLimit", data)
    return bool(flag) if flag is not None or _ARCGIS_KEYS & data.keys() else None


def _next_offset(features: int, sent: Mapping[str, str]) -> dict[str, Any] | None:
    # A filter by place is applied after paging, so it may empty a page that is not the last.
    step = features or _count(sent.get("resultRecordCount"))
    return {"resultOffset": (_count(sent.get("resultOffset")) or 0) + step} if step else None


def says_last(data: Any) -> bool:
    if (has_more := _exceeds_transfer_limit(data)) is not None:
        return not has_more
    flags = ((squeezed(keys[-1]), v) for keys, v in leaves(data) if keys and isinstance(v, bool))
    return any(n in ("islast", "last") if flag else _MORE.fullmatch(n) for n, flag in flags)


def _count(value: Any) -> int | None:
    if isinstance(value, str) and re.fullmatch(r"[0-9]{1,15}", value.strip()):
        return int(value)
    return value if type(value) is int and 0 <= value < 10**15 else None


def _leads_on(name: str) -> bool:
    return bool(NEXT_IN_RESPONSE.fullmatch(name) or CURSOR_IN_RESPONSE.fullmatch(name))


def _offers(keys: Keys, value: Any) -> list[tuple[str, Any]]:
    names = [squeezed(key) for key in keys]
    if not names or {"params", "request", "prev", "previous"} & set(names):
        return []
    if isinstance(value, list):  # links: [{"rel": "next", "href": ...}]
        links = (link for link in value[:10] if isinstance(link, dict))
        return [("next", link.get("href")) for link in links if link.get("rel") == "next"]
    inside_next = len(names) > 1 and names[-2] == "next"
    named = _leads_on(names[-1])
    if named or (inside_next and names[-1] in ("href", "url", "link", "page", "offset")):
        return [(keys[-1], value)]
    return []


def _way_on(
    name: str, value: Any, base: str, parameter: str | None
) -> Request | dict[str, Any] | None:
    if isinstance(value, dict):
        return value or None
    if isinstance(value, list):
        return {parameter: value} if parameter and value else None
    if not value or isinstance(value, bool) or value == "null":
        return None
    if parameter is None and isinstance(value, str) and re.match(r"https?://|/\w[^+]*\?|\?", value):
        url = web_url(base, value)
        return Request(url) if url else None
    return {parameter or _parameter_for(name.strip('"')): value}


def _parameter_for(name: str) -> str:
    """nextPageToken is sent back as pageToken."""
    bare = re.sub(r"^_?next[-_]?", "", name, flags=re.IGNORECASE)
    return CURSOR_SENT_AS.get(squeezed(name)) or bare[:1].lower() + bare[1:] or "cursor"
