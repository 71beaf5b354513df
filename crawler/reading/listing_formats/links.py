"""Finds the listings that a page links to."""

import re

from crawler.messages import Response
from crawler.reading.html import attribute, parse_page

_OAI_LABEL = re.compile(r"(?i)\bOAI\b|oai-?pmh")
_OAI_VERB = re.compile(r"[?&]verb=(Identify|ListRecords)\b")
_FEED_TYPE = re.compile(r"(?i)(atom|rss)\+xml|(feed|opds)\+json")
_FEED_LABEL = re.compile(r"(?i)\bOPDS\b")


def linked_listings(response: Response) -> list[str]:
    """OAI-PMH first, then catalogues, then other feeds. Only those on the page's own site."""
    page = parse_page(response.body, response.content_type, response.url)
    ranks: dict[str, int] = {}
    for node in page.tree.css("link[href], a[href]")[:2000]:
        href, kind = attribute(node, "href"), attribute(node, "type")
        label = f"{node.text()[:100]} {attribute(node, 'title')} {attribute(node, 'rel')}"
        signs = [
            _OAI_VERB.search(href) or _OAI_LABEL.search(f"{label} {kind}"),
            _FEED_LABEL.search(f"{label} {kind}"),
            _FEED_TYPE.search(kind) and "search" not in attribute(node, "rel"),
        ]
        url = page.absolute(href) if any(signs) else None
        if url and _site(url) == _site(page.url):
            ranks.setdefault(url, list(map(bool, signs)).index(True))
    return sorted(ranks, key=ranks.__getitem__)


def _site(url: str) -> list[str]:
    return url.split("/")[2].split(".")[-2:]
