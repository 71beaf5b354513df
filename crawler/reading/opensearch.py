"""An OpenSearch description: a site's own statement of how to search it."""

import re
from typing import Any

from crawler.messages import Response
from crawler.reading.data import parse_data
from crawler.reading.html import web_url

_TYPES = ("text/html", "application/atom+xml", "application/rss+xml", "application/json")
_DEFAULTS = {"searchTerms": "{query}", "inputEncoding": "UTF-8", "outputEncoding": "UTF-8"}
_DEFAULTS |= {"language": "*", "count": "10"}
_MARK = "0query0"


def search_url(response: Response) -> str | None:
    """The URL that it offers, with {query} in its place."""
    data = parse_data(response)
    description = data.get("OpenSearchDescription") if isinstance(data, dict) else None
    offers = _objects(description.get("Url")) if isinstance(description, dict) else []
    usable = [
        offer
        for offer in offers
        if _type_of(offer) in _TYPES
        and str(offer.get("method", "get")).lower() == "get"
        and offer.get("rel", "results") == "results"
    ]
    for offer in sorted(usable, key=lambda offer: _TYPES.index(_type_of(offer))):
        pairs = [f"{p.get('name')}={p.get('value')}" for p in _objects(offer.get("Param"))]
        template = str(offer.get("template", ""))
        template += ("&" if "?" in template else "?") + "&".join(pairs) if pairs else ""
        url = web_url(response.url, _filled(template, offer).replace("{query}", _MARK))
        if url and _MARK in url:
            return url.replace(_MARK, "{query}")
    return None


def _type_of(offer: dict[str, Any]) -> str:
    """Returns it without parameters, such as the profile that OPDS adds."""
    return str(offer.get("type")).partition(";")[0].strip()


def _objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in (value if isinstance(value, list) else [value]) if type(item) is dict]


def _filled(template: str, offer: dict[str, Any]) -> str:
    """Paging parameters are set for the first page, where discovery will find them."""
    values = _DEFAULTS | {
        "startIndex": str(offer.get("indexOffset", 1)),
        "startPage": str(offer.get("pageOffset", 1)),
    }
    return re.sub(r"\{([\w:]+)\??\}", lambda found: values.get(found[1], ""), template)
