"""Finds how to reach a query's later pages, where no link has shown it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from crawler.phrases.parameters import CURSOR_IN_REQUEST, CURSORS_TO_TRY
from crawler.reading.api_metadata import cursor_headers
from crawler.reading.listing import Entry, Verdict
from crawler.search.discovery.trials import TrialSearches
from crawler.search.parameters import HEADER, WRAPPER, parameters, with_parameters
from crawler.search.profile import PageParameter, SiteProfile
from crawler.search.searching.page_guesses import (
    MOST_GUESSES,
    first_that_pages,
    guess_by_name,
    is_new_page,
    names_to_try,
    pages_asked_as_one,
    signatures,
)
from crawler.search.searching.page_parameters import bare
from crawler.search.searching.sender import Exchange
from crawler.search.template import PLACEHOLDER, Template
from crawler.settings.site import PagingSettings

Named = Mapping[str, list[str]]

MOST_GUESSES_IN_HTML = 2  # a web page that has later pages nearly always links to them
_ONE_SEARCH = re.compile(r"((requests|queries|searches)\.)?\d+\.")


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
    if trials.profile.record_layout and (jump := await _page_zero(trials, first)):
        paging.jump = jump
    elif offer is None or (
        isinstance(offer, Mapping) and not await _cursor_works(trials, first, offer)
    ):
        paging.jump = await _guess_unnamed(trials, first, named)
    else:
        trials.pager.learn(first)
        paging.jump = paging.jump or await _page_number_for_link(trials, first, named)


def prefixes(profile: SiteProfile, others: Iterable[str]) -> list[str]:
    """An API that has `srsearch` and `sroffset` will have `srlimit`, and `_search` has `_size`."""
    query = next(iter(profile.template.query_fields), "").rpartition(".")[2]
    found = re.fullmatch(r"(.+?)(search|query|term|(?<=[_$])q)", query)
    shared = found and any(name != query and name.startswith(found[1]) for name in others)
    return [found[1]] if found and (shared or found[1] in "_$") else []


def placed(profile: SiteProfile, sent: Mapping[str, str], names: Iterable[str]) -> list[str]:
    """The names as this search takes them: `page` may have to be `requests.0.params.page`."""
    fields = profile.template.query_fields
    searches = [field for field in fields if _ONE_SEARCH.match(field)]
    answered = re.search(r"\[(\d+)\]", profile.layout.hits if profile.layout else "")
    places = [f for f in searches if answered and answered[1] in f.split(".")[:2]]
    field = next(iter(places or fields), "")
    search = found[0] if (found := _ONE_SEARCH.match(field)) else ""
    inside = re.match(rf"(({WRAPPER}|\d+)\.)*(query\.(?=\w+$))?", field.removeprefix(search))
    beside = search + (inside[0] if inside else "")
    own = (name for name in names if name.startswith(search) or not _ONE_SEARCH.match(name))
    return list(dict.fromkeys(n if n in sent or n.startswith(HEADER) else beside + n for n in own))


async def _page_zero(trials: TrialSearches, first: Exchange) -> PageParameter | None:
    """A request for page 1 may have been copied from the second page, and would skip the first."""
    profile, sent = trials.profile, parameters(first.request)
    for name in placed(profile, sent, pages_asked_as_one(sent))[:1]:
        request = with_parameters(first.request, {name: 0})
        if _is_new_page(first, await trials.attempt(first.query, 1, request)):
            from_zero = with_parameters(profile.template.fill(PLACEHOLDER), {name: 0})
            profile.template = Template.of(from_zero, profile.template.charset)
            return PageParameter("page", name, 0)
    return None


async def _cursor_works(trials: TrialSearches, first: Exchange, offer: Mapping[str, Any]) -> bool:
    """The response gives a cursor, and the name under which to send it back is our guess."""
    if len(offer) > 1:
        return True
    numeric = str(next(iter(offer.values()))).isdecimal()
    sent = parameters(first.request)
    stated = [name for name in sent if CURSOR_IN_REQUEST.fullmatch(bare(name))]
    declared = re.findall(r"\$(\w+)\s*:", first.request.body or "")  # GraphQL's variables
    stated += [name for name in declared if CURSOR_IN_REQUEST.fullmatch(bare(name))]
    names = [*stated, *offer, *(("page", "offset") if numeric else ()), *CURSORS_TO_TRY]
    echoed = [HEADER + re.sub("next-", "", header) for header in cursor_headers(first.response)]
    for name in [*placed(trials.profile, sent, names)[:MOST_GUESSES], *echoed[:1]]:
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
    agrees = signatures(second.listing.entries) == signatures(jumped.listing.entries)
    return jump if agrees and _is_new_page(first, jumped) else None


def _counts_pages(values: list[str]) -> bool:
    numbers = [int(value) for value in dict.fromkeys(values) if re.fullmatch(r"[0-9]{1,6}", value)]
    return numbers[:3] in ([1, 2, 3], [2, 3, 4], [2, 3], [1, 2], [2])


async def _guess_unnamed(
    trials: TrialSearches, first: Exchange, named: Named
) -> PageParameter | None:
    is_html = trials.profile.format == "html"
    sent, entries, guesses = parameters(first.request), first.listing.entries, []
    names = placed(trials.profile, sent, names_to_try(named, prefixes(trials.profile, sent)))
    for name in names[: MOST_GUESSES_IN_HTML if is_html else MOST_GUESSES]:
        guess = guess_by_name(name, len(entries))
        if guess.kind == "page" and sent.get(name) == "0" and not is_html:
            guesses.append(replace(guess, first=0))
        guesses.append(guess)

    async def second_page(jump: PageParameter) -> Sequence[Entry]:
        return _hits_of_same_list(first, await _second_page(trials, first, jump))

    jump = await first_that_pages(guesses, entries, second_page)
    if not jump and (first.listing.total or first.listing.next):
        trials.profile.doubts.append("It has more matches than one page shows, and no way to page.")
    return jump


async def _second_page(trials: TrialSearches, first: Exchange, jump: PageParameter) -> Exchange:
    request = trials.pager.written(first.query, jump, jump.position(2))
    second = await trials.attempt(first.query, 2, request)
    # A name that means nothing gives the first page again, so an empty one may be a passing fault.
    if second.listing.verdict is Verdict.NOTHING:
        return await trials.attempt(first.query, 2, request)
    return second


def _is_new_page(first: Exchange, second: Exchange) -> bool:
    return is_new_page(first.listing.entries, _hits_of_same_list(first, second))


def _hits_of_same_list(first: Exchange, second: Exchange) -> Sequence[Entry]:
    """Returns none where the total has fallen, as it does under a parameter that filters."""
    before, after = first.listing.total, second.listing.total
    is_filtered = before and after and not before.approximate and after.count < 0.9 * before.count
    return () if is_filtered else second.listing.entries
