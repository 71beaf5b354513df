"""Finds how to reach a query's later pages, where no link has shown it."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from crawler.reading.listing import Verdict
from crawler.search.discovery.trials import TrialSearches
from crawler.search.parameters import parameters
from crawler.search.profile import PageParameter, SiteProfile
from crawler.search.searching.page_parameters import PAGE_NAME, bare, is_position_name
from crawler.search.searching.sender import Exchange
from crawler.settings.site import PagingSettings

Named = Mapping[str, list[str]]

MOST_GUESSES = 6  # a search each, and they are tried likeliest first
MOST_GUESSES_IN_HTML = 2  # a web page that has later pages nearly always links to them
_USUAL = ("page", "offset", "from", "start", "skip", "startRecord", "startIndex", "p")
_CURSORS = ("cursor", "after", "next", "page_token", "pageToken", "token", "continuation")


def pinned_jump(profile: SiteProfile, pins: PagingSettings) -> PageParameter | None:
    """The step of an offset is set once a page has been seen."""
    if pins.page_parameter or profile.template.holds("{page}"):
        return PageParameter("page", pins.page_parameter, 1 if pins.first is None else pins.first)
    if pins.offset_parameter or profile.template.holds("{offset}"):
        return PageParameter("offset", pins.offset_parameter, pins.first or 0, pins.size or 1)
    return None


async def find_paging(trials: TrialSearches, first: Exchange, named: Named) -> None:
    """`first` is the first page of a query that seems to have more."""
    paging, offer = trials.profile.paging, first.listing.next
    if paging.jump or trials.settings.paging.cursor_parameter:
        return
    if offer is None or (
        isinstance(offer, Mapping) and not await _cursor_works(trials, first, offer)
    ):
        paging.jump = await _guess_unnamed(trials, first, named)
    else:
        trials.pager.learn(first)
        paging.jump = paging.jump or await _page_number_for_link(trials, first, named)


def prefixes(profile: SiteProfile, others: Iterable[str]) -> list[str]:
    """An API that has `srsearch` and `sroffset` will have `srlimit`, and `_search` has `_size`."""
    query = next(iter(profile.template.query_fields), "")
    found = re.fullmatch(r"(.+?)(search|query|term|(?<=[_$])q)", query)
    shared = found and any(name != query and name.startswith(found[1]) for name in others)
    return [found[1]] if found and (shared or found[1] in "_$") else []


async def _cursor_works(trials: TrialSearches, first: Exchange, offer: Mapping[str, Any]) -> bool:
    """The response gives a cursor, and the name under which to send it back is our guess."""
    if len(offer) > 1:
        return True
    numeric = str(next(iter(offer.values()))).isdecimal()
    names = [*offer, *(("page", "offset") if numeric else ()), *_CURSORS]
    for name in list(dict.fromkeys(names))[:MOST_GUESSES]:
        trials.profile.paging.cursor_parameter = name
        request = trials.pager.following(first)
        if request and _is_new_page(first, await trials.attempt(first.query, 2, request)):
            return True
    trials.profile.paging.cursor_parameter = None
    return False


async def _page_number_for_link(
    trials: TrialSearches, first: Exchange, named: Named
) -> PageParameter | None:
    """A page number that gives the same page as the site's own link does."""
    guess, link = trials.pager.guess, trials.pager.following(first)
    numbered = (
        PageParameter("page", name, 1)
        for name, values in named.items()
        if name not in parameters(first.request) and _counts_pages(values)
    )
    jump = (
        replace(guess.jump, template=None)
        if guess and guess.jump.parameter
        else next(numbered, None)
    )
    if not (jump and link) or trials.profile.paging.remembers_query:
        return None
    second = await trials.attempt(first.query, 2, link, followed=True)
    is_same = link == trials.pager.written(first.query, jump, jump.position(2))
    jumped = second if is_same else await _second_page(trials, first, jump)
    return (
        jump
        if _hit_signatures(second) == _hit_signatures(jumped) and _is_new_page(first, jumped)
        else None
    )


def _counts_pages(values: list[str]) -> bool:
    numbers = [int(value) for value in dict.fromkeys(values) if re.fullmatch(r"[0-9]{1,6}", value)]
    return numbers[:3] in ([1, 2, 3], [2, 3, 4], [2, 3], [1, 2], [2])


async def _guess_unnamed(
    trials: TrialSearches, first: Exchange, named: Named
) -> PageParameter | None:
    is_html = trials.profile.format == "html"
    hinted = [
        name
        for name in named
        if is_position_name(name) and not re.search(r"total|last|max|next|prev", bare(name))
    ]
    prefixed = [
        p + name for p in prefixes(trials.profile, parameters(first.request)) for name in _USUAL[:2]
    ]
    names = list(dict.fromkeys([*hinted, *prefixed, *_USUAL]))
    hits = len(first.listing.entries)
    for name in names[: MOST_GUESSES_IN_HTML if is_html else MOST_GUESSES]:
        paged = PAGE_NAME.fullmatch(bare(name))
        jump = PageParameter("page", name, 1) if paged else PageParameter("offset", name, 0, hits)
        second = await _second_page(trials, first, jump)
        if _is_new_page(first, second):
            return await _with_right_start(trials, first, second, jump)
    if first.listing.total or first.listing.next:
        trials.profile.doubts.append("It has more matches than one page shows, and no way to page.")
    return None


async def _with_right_start(
    trials: TrialSearches, first: Exchange, second: Exchange, jump: PageParameter
) -> PageParameter:
    if jump.kind == "offset":
        overlaps = _hit_signatures(first)[-1] == _hit_signatures(second)[0] and jump.step % 5 == 0
        return replace(jump, first=int(overlaps))
    from_zero = replace(jump, first=0)
    is_second = _is_new_page(first, await _second_page(trials, first, from_zero))
    return from_zero if is_second else jump


async def _second_page(trials: TrialSearches, first: Exchange, jump: PageParameter) -> Exchange:
    request = trials.pager.written(first.query, jump, jump.position(2))
    second = await trials.attempt(first.query, 2, request)
    # A name that means nothing gives the first page again, so an empty one may be a passing fault.
    if second.listing.verdict is Verdict.NOTHING:
        return await trials.attempt(first.query, 2, request)
    return second


def _is_new_page(first: Exchange, second: Exchange) -> bool:
    """Other hits for the same total: a parameter that filters would change the total."""
    before, after = first.listing.total, second.listing.total
    if before and after and not before.approximate and after.count < 0.9 * before.count:
        return False
    hits = _hit_signatures(second)
    return bool(hits) and 2 * len(set(hits) - set(_hit_signatures(first))) >= len(hits)


def _hit_signatures(exchange: Exchange) -> list[tuple[str | None, str, str]]:
    """Used in place of keys, since links may hold noise that has yet to show itself."""
    return [(entry.id, entry.title, entry.text) for entry in exchange.listing.entries]
