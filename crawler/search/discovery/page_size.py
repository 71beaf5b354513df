"""Finds the largest page that the source will give."""

import re
from dataclasses import replace

from crawler.limits import may_be_a_limit
from crawler.phrases.parameters import SIZE_BESIDE_POSITION, SIZES_TO_TRY
from crawler.search.discovery.later_pages import Named, placed, prefixes
from crawler.search.discovery.trials import TrialSearches
from crawler.search.parameters import parameters, with_parameters
from crawler.search.searching.page_parameters import bare, is_size_name
from crawler.search.searching.sender import Exchange

LARGEST = 1000  # a common ceiling of APIs, and a page that still fits the limits of reading
_USUAL_SIZES = (20, 25, 50, 100, 200, 250, 500)
_MOST_SINGLE_GUESSES = 3  # a search each, where an API refuses all the names at once


async def find_size(trials: TrialSearches, first: Exchange, named: Named) -> None:
    """`first` is the first page of a query that has more."""
    pins = trials.settings.paging
    if adopt_pinned_size(trials):
        return
    link = trials.pager.following(first)
    sent = parameters(first.request) | (parameters(link) if link else {})
    stated = [pins.size_parameter] if pins.size_parameter else _stated(trials, first, sent, named)
    for name in stated[:2]:
        if await _adopt_largest(trials, first, name, named.get(name, [])):
            return
    others = [name for name in _usual_names(trials, sent) if name not in (*stated, *sent)]
    if not pins.size_parameter and (found := await _find_name(trials, first, others)):
        await _adopt_largest(trials, first, found, [])


def adopt_pinned_size(trials: TrialSearches) -> bool:
    """Says whether the user has left nothing to find out."""
    pins = trials.settings.paging
    is_whole = bool(pins.size and pins.size_parameter)
    _adopt(trials, *((pins.size_parameter, pins.size) if is_whole else (None, None)))
    return is_whole or pins.size is False


async def try_small_pages(trials: TrialSearches) -> None:
    """Where the user's URL asks for pages so large that every search fitted on one."""
    fullest = max(trials.with_hits(), key=lambda exchange: len(exchange.listing.entries))
    name = next(filter(is_size_name, parameters(fullest.request)), None)
    if name and (size := min(10, len(fullest.listing.entries) // 2)) > 1:
        _adopt(trials, name, size)
        trials.pager.learn(await trials.attempt(fullest.query, 1, trials.first_page(fullest.query)))


def _adopt(trials: TrialSearches, name: str | None, size: int | None) -> None:
    paging = trials.profile.paging
    paging.size_parameter, paging.size = name, size
    if size and paging.jump and paging.jump.kind == "offset":
        paging.jump = replace(paging.jump, step=size)


def _stated(
    trials: TrialSearches, first: Exchange, sent: dict[str, str], named: Named
) -> list[str]:
    """A "count" in the data is as often the total, and a "size" in a form that of a shirt."""
    sizes = {*map(str, (10, *_USUAL_SIZES, len(first.listing.entries))), "max", "all"}
    total = (trials.profile.layout and trials.profile.layout.total) or ""
    offered = (n for n, values in named.items() if sizes & set(values) and not total.endswith(n))
    return placed(trials.profile, sent, filter(is_size_name, [*sent, *offered]))


def _usual_names(trials: TrialSearches, sent: dict[str, str]) -> list[str]:
    jump, fields = trials.profile.paging.jump, trials.profile.template.query_fields
    beside = SIZE_BESIDE_POSITION.get(bare((jump and jump.parameter) or ""), SIZES_TO_TRY[0])
    prefixed = [p + name for p in prefixes(trials.profile, sent) for name in ("size", "limit")]
    names = placed(trials.profile, sent, [*prefixed, beside, *SIZES_TO_TRY])
    # Old CGI programs write every name in capitals.
    capitals = fields and all(field.isupper() for field in fields)
    return list(dict.fromkeys(map(str.upper, names))) if capitals else names


async def _find_name(trials: TrialSearches, first: Exchange, names: list[str]) -> str | None:
    """Sends all the names at once, each with its own number, and counts the hits that come."""
    usual, total = len(first.listing.entries), first.listing.total
    above = max(usual, trials.profile.paging.fullest) + 1
    has_enough = total is None or total.count >= above + len(names)
    start = above if has_enough or usual <= len(names) + 1 else 2
    values = {name: start + place for place, name in enumerate(names)}
    answer = await _ask(trials, first, values)
    count = len(answer.listing.entries)
    if count == usual:
        return None
    if found := next((name for name in names if values[name] == count), None):
        return found
    # A strict API refuses them all, and often lists the ones that it does not know.
    unknown = set(re.findall(r"\w+", answer.listing.message))
    unlisted_first = sorted(names, key=lambda name: name.rpartition(".")[2] in unknown)
    for name in unlisted_first[:_MOST_SINGLE_GUESSES]:
        if len((await _ask(trials, first, {name: 2 * usual})).listing.entries) > usual:
            return name
    return None


async def _adopt_largest(
    trials: TrialSearches, first: Exchange, name: str, offered: list[str]
) -> bool:
    wanted = trials.settings.paging.size
    if wanted:
        count = len((await _ask(trials, first, {name: wanted})).listing.entries)
        size = (
            wanted if count and (count == wanted or count != len(first.listing.entries)) else None
        )
    else:
        listed = sorted({int(value) for value in offered if re.fullmatch(r"[0-9]{1,4}", value)})
        size = await _largest(trials, first, name, listed if len(listed) > 1 else [])
    if size:
        _adopt(trials, name, size)
    return size is not None


async def _largest(
    trials: TrialSearches, first: Exchange, name: str, listed: list[int]
) -> int | None:
    """Tries the most, then what an error or the form names, then bisects the usual sizes."""
    usual, best, size = len(first.listing.entries), None, LARGEST
    untried = [other for other in listed or _USUAL_SIZES if other > usual]
    while True:
        answer = await _ask(trials, first, {name: size})
        if len(answer.listing.entries) > usual:
            if clamped := _clamped(answer, size):
                return clamped
            best, untried = size, [larger for larger in untried if size < larger < LARGEST]
        else:
            untried = [smaller for smaller in untried if smaller < size]
        if limit := _named_limit(answer, max(usual, best or 0), size):
            size, untried = limit, [smaller for smaller in untried if smaller < limit]
        elif untried:
            size = untried[-1] if listed else untried[len(untried) // 2]
        else:
            return best


def _clamped(answer: Exchange, size: int) -> int | None:
    """The size to which the site cut the page, where it has more and gave much less than asked."""
    listing, count = answer.listing, len(answer.listing.entries)
    has_more = listing.next or (listing.total and 0.8 * listing.total.count > count)
    if not has_more or count >= 0.8 * size:
        return None
    # A page that falls a little short of a round size has had documents withheld.
    return next(
        (round_size for round_size in _USUAL_SIZES if 0.8 * round_size < count <= round_size), count
    )


def _named_limit(answer: Exchange, above: int, below: int) -> int | None:
    numbers = (
        int(text.replace(",", "")) for text in re.findall(r"\d[\d,]{0,6}", answer.listing.message)
    )
    limits = [
        n
        for n in numbers
        if above < n < below and may_be_a_limit(n) and n != answer.response.status
    ]
    return max(limits, default=None)


async def _ask(trials: TrialSearches, first: Exchange, values: dict[str, int]) -> Exchange:
    request = with_parameters(first.request, values, trials.profile.template.charset)
    return await trials.attempt(first.query, 1, request)
