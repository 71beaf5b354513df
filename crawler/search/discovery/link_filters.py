"""Tells which links on a page of results are a filter that may show more than the page does."""

import re

from crawler.messages import Request
from crawler.phrases.filters import ACTION, ALL, ORDER
from crawler.reading.data import format_of
from crawler.reading.filter_links import SearchLink, read_search_links
from crawler.reading.forms import Filter, Option
from crawler.reading.html import name_words
from crawler.sandbox.pool import sandboxed
from crawler.search.discovery import filters
from crawler.search.discovery.given_request import looks_like_filter
from crawler.search.parameters import parameters
from crawler.search.searching.page_parameters import positions_between
from crawler.search.searching.sender import Exchange

_COUNT = re.compile(r"[(（\[]\s*(\d[\d,.\s]{0,12})[)）\]]")


async def link_filters(page: Exchange, count: int | None, charset: str) -> list[Filter]:
    """Returns a select for each parameter, of the links that may widen. The likeliest are first.

    `count` is the number of the page's matches, if that is known.
    """
    if format_of(page.response) != "html":
        return []
    own = parameters(page.request, charset)
    # A redirect and the link to the next page may spell out defaults that the request lacks.
    following = page.listing.next
    sent = parameters(following, charset) if isinstance(following, Request) else {}
    positions = {jump.parameter for jump in positions_between(own, sent, None)}
    sent |= parameters(Request(page.response.url), charset) | own
    links = await sandboxed(read_search_links, page.response, sent, page.query.text or "", charset)
    options: dict[str, dict[str, Option]] = {}
    for link in sorted(links, key=lambda link: not _says_more(link, count)):
        changed = [
            (n, v) for n, v in link.changed.items() if n not in positions and _may_filter(n, v)
        ]
        if len(changed) == 1 and _is_harmless(link) and _may_widen(link, count):
            [(name, value)] = changed
            options.setdefault(name, {}).setdefault(value, Option(value, link.label))
    # What searches send now is `hidden`, so that no trial goes without it.
    return [
        Filter(
            name, "select", (), tuple(found.values()), hidden=(own[name],) if name in own else ()
        )
        for name, found in options.items()
    ]


def _may_filter(name: str, value: str) -> bool:
    return looks_like_filter(name, value) and filters.may_narrow(Filter(name, "select", ()))


def _is_harmless(link: SearchLink) -> bool:
    names = name_words(*link.changed, *link.changed.values())
    words = (link.label.lower(), link.hint.lower(), names)
    return not any(filters.is_other_matter(each) or ACTION.search(each) for each in words)


def _says_more(link: SearchLink, count: int | None) -> bool:
    label, shown = link.label.lower(), _COUNT.search(link.label)
    if shown and count is not None:
        return int(re.sub(r"\D", "", shown[1])) > count
    is_all = any(value.lower() in ("*", "all", "any") for value in link.changed.values())
    return is_all or bool(ALL.search(label)) or filters.includes(label)


def _may_widen(link: SearchLink, count: int | None) -> bool:
    sibling = link.sibling.lower()
    if _says_more(link, count):
        return True
    if not sibling or ALL.search(sibling) or ORDER.search(f"{link.label.lower()} {sibling}"):
        return False
    # Beside links with counts, words with none are a facet's caption.
    return bool(_COUNT.search(sibling) or not _COUNT.search(link.label))
