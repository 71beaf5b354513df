"""Finds by trial how to ask for a list's later pages, where nothing has shown it."""

import re
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from crawler.limits import may_be_a_limit
from crawler.phrases.parameters import PAGE_NAME, POSITIONS_TO_TRY
from crawler.reading.listing import Entry
from crawler.search.profile import PageParameter
from crawler.search.searching.page_parameters import bare, is_position_name

MOST_GUESSES = 6  # a request each, and they are tried likeliest first

Signature = tuple[str | None, str, str]


def names_to_try(seen: Iterable[str], prefixes: Iterable[str] = ()) -> list[str]:
    """Returns the names that may page a list, likeliest first. The site has used those `seen`."""
    hinted = [
        name
        for name in seen
        if is_position_name(name) and not re.search(r"total|last|max|next|prev", bare(name))
    ]
    prefixed = [prefix + name for prefix in prefixes for name in POSITIONS_TO_TRY[:2]]
    return list(dict.fromkeys([*hinted, *prefixed, *POSITIONS_TO_TRY]))


def guess_by_name(name: str, hits: int) -> PageParameter:
    """Returns the usual meaning of the name, for a list with so many hits on a page."""
    if PAGE_NAME.fullmatch(bare(name)):
        return PageParameter("page", name, 1)
    return PageParameter("offset", name, 0, hits)


def pages_asked_as_one(sent: Mapping[str, str]) -> list[str]:
    """Returns the page numbers that are 1. If pages count from 0, the request skips the first."""
    ones = (name for name, value in sent.items() if value == "1")
    return [name for name in ones if PAGE_NAME.fullmatch(bare(name)) and is_position_name(name)]


async def first_that_pages(
    guesses: Iterable[PageParameter],
    first: Sequence[Entry],
    second_page: Callable[[PageParameter], Awaitable[Sequence[Entry]]],
) -> PageParameter | None:
    """Returns the first guess that brings another page, with the value at which it starts."""
    for jump in guesses:
        if not is_new_page(first, second := await second_page(jump)):
            continue
        if jump.kind == "offset":
            overlaps = signatures(first)[-1] == signatures(second)[0]
            return replace(jump, first=int(overlaps and may_be_a_limit(jump.step)))
        from_zero = replace(jump, first=0)  # a wrong guess at the first would skip a page
        is_zero = jump.first == 0 or is_new_page(first, await second_page(from_zero))
        return from_zero if is_zero else jump
    return None


def is_new_page(first: Sequence[Entry], second: Sequence[Entry]) -> bool:
    hits = set(signatures(second))
    return bool(hits) and 2 * len(hits - set(signatures(first))) >= len(hits)


def signatures(entries: Sequence[Entry]) -> list[Signature]:
    """Returns what tells hits apart. Links may hold noise that has yet to show itself."""
    return [(e.id, e.title, e.text or ("" if e.title else e.url or "")) for e in entries]
