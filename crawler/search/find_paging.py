"""Discovery's second part: how to reach a query's later pages, where no link has shown it."""

import re
from collections.abc import Mapping
from dataclasses import replace
from os.path import commonprefix

from crawler.reading.listing import Verdict
from crawler.search.exchange import Exchange
from crawler.search.jumps import OFFSET_NAME, PAGE_NAME, bare, is_size_name
from crawler.search.parameters import parameters
from crawler.search.recipe import Jump, Recipe
from crawler.search.trials import Trials
from crawler.settings.site import PagingSettings

Named = Mapping[str, list[str]]

MOST_GUESSES = 6
MOST_GUESSES_IN_HTML = 2
_USUAL = ("page", "offset", "from", "start", "skip", "startRecord", "startIndex", "p")
_CURSORS = ("cursor", "after", "next", "page_token", "pageToken", "token", "continuation")


def pinned_jump(recipe: Recipe, pins: PagingSettings) -> Jump | None:
    """The step of an offset is set once a page has been seen."""
    if pins.page_parameter or recipe.template.holds("{page}"):
        return Jump("page", pins.page_parameter, 1 if pins.first is None else pins.first)
    if pins.offset_parameter or recipe.template.holds("{offset}"):
        return Jump("offset", pins.offset_parameter, pins.first or 0, pins.size or 1)
    return None


async def find_paging(trials: Trials, first: Exchange, named: Named) -> None:
    """`first` is the first page of a query that seems to have more."""
    paging = trials.recipe.paging
    if paging.jump:
        return
    if first.listing.next is None:
        paging.jump = await _guess_unnamed(trials, first, named)
    elif isinstance(first.listing.next, Mapping) and not await _cursor_works(trials, first):
        trials.recipe.doubts.append("It names a next page, but not the parameter that asks for it.")
    elif not trials.settings.paging.cursor_parameter:
        paging.jump = await _shortcut(trials, first, named)


def prefixes(recipe: Recipe, first: Exchange, following: Mapping[str, str]) -> list[str]:
    """An API that has `srsearch` and `sroffset` will have `srlimit`."""
    query = next(iter(recipe.template.query_fields), "")
    others = (parameters(first.request) | dict(following)).keys() - {query}
    shared = {commonprefix([query, name]) for name in others}
    own = re.match(r"[_$]?", query)
    found = [
        p for p in shared if len(p) >= 2 and re.fullmatch(r"search|query|q|term", query[len(p) :])
    ]
    return [*sorted(found), *([own[0]] if own and own[0] else [])]


async def _cursor_works(trials: Trials, first: Exchange) -> bool:
    """The response gives a cursor, and the name under which to send it back is our guess."""
    offer, paging = first.listing.next, trials.recipe.paging
    assert isinstance(offer, Mapping)
    if len(offer) > 1 or trials.settings.paging.cursor_parameter:
        return True
    numeric = str(next(iter(offer.values()))).isdecimal()
    names = [*offer, *(("page", "offset") if numeric else ()), *_CURSORS]
    for name in list(dict.fromkeys(names))[:MOST_GUESSES]:
        paging.cursor_parameter = name
        request = trials.pager.following(first)
        if request and _is_new_page(trials, first, await trials.attempt(first.query, 2, request)):
            trials.pager.learn(first)
            return True
    paging.cursor_parameter = None
    return False


async def _shortcut(trials: Trials, first: Exchange, named: Named) -> Jump | None:
    """A page number that gives the same page as the site's own link does."""
    if trials.recipe.paging.jump:
        return trials.recipe.paging.jump
    trials.pager.learn(first)
    guess, sent = trials.pager.guess, parameters(first.request)
    numbered = [
        Jump("page", name, 1)
        for name, values in named.items()
        if name not in sent and not is_size_name(name) and _counts_pages(values)
    ]
    jumps = [replace(guess.jump, template=None)] if guess and guess.jump.parameter else numbered[:1]
    link = trials.pager.following(first)
    if not (jumps and link) or trials.recipe.paging.jump:
        return trials.recipe.paging.jump
    if trials.sent[-1].query != first.query and trials.recipe.paging.remembers_query:
        await trials.attempt(first.query, 1, first.request)
    second = await trials.attempt(first.query, 2, link, followed=True)
    if trials.recipe.paging.remembers_query:
        await trials.attempt(trials.sent[0].query, 1, trials.sent[0].request)
    jumped = await _second_page(trials, first, jumps[0])
    same = trials.keys(jumped) == trials.keys(second) and _is_new_page(trials, first, jumped)
    return jumps[0] if same else None


def _counts_pages(values: list[str]) -> bool:
    numbers = [int(value) for value in dict.fromkeys(values) if re.fullmatch(r"[0-9]{1,6}", value)]
    return numbers[:3] in ([1, 2, 3], [2, 3, 4], [2, 3], [1, 2], [2])


async def _guess_unnamed(trials: Trials, first: Exchange, named: Named) -> Jump | None:
    is_html = trials.recipe.format == "html"
    hinted = [
        name
        for name in named
        if (PAGE_NAME.fullmatch(bare(name)) or OFFSET_NAME.fullmatch(bare(name)))
        and not is_size_name(name)
        and not re.search(r"total|last|max|next|prev", bare(name))
    ]
    prefixed = [p + name for p in prefixes(trials.recipe, first, {}) for name in _USUAL[:2]]
    names = list(dict.fromkeys([*hinted, *prefixed, *_USUAL]))
    hits = len(first.listing.entries)
    for _ in range(MOST_GUESSES_IN_HTML if is_html else MOST_GUESSES):
        name = names.pop(0)
        paged = PAGE_NAME.fullmatch(bare(name))
        jump = Jump("page", name, 1) if paged else Jump("offset", name, 0, hits)
        second = await _second_page(trials, first, jump)
        if _is_new_page(trials, first, second):
            return await _with_right_start(trials, first, second, jump)
    if first.listing.total:
        trials.recipe.doubts.append("It has more matches than one page shows, and no way to page.")
    return None


async def _with_right_start(trials: Trials, first: Exchange, second: Exchange, jump: Jump) -> Jump:
    if jump.kind == "offset":
        overlaps = trials.keys(first)[-1] == trials.keys(second)[0] and jump.step % 5 == 0
        return replace(jump, first=int(overlaps))
    from_zero = replace(jump, first=0)
    is_second = _is_new_page(trials, first, await _second_page(trials, first, from_zero))
    return from_zero if is_second else jump


async def _second_page(trials: Trials, first: Exchange, jump: Jump) -> Exchange:
    request = trials.pager.written(first.query, jump, jump.position(2))
    return await trials.attempt(first.query, 2, request)


def _is_new_page(trials: Trials, first: Exchange, second: Exchange) -> bool:
    """Other hits for the same total: a parameter that filters would change the total."""
    before, after = first.listing.total, second.listing.total
    if (
        before
        and after
        and not before.approximate
        and abs(before.count - after.count) > 0.1 * before.count
    ):
        return False
    new = set(trials.keys(second)) - set(trials.keys(first))
    return second.listing.verdict is Verdict.HITS and 2 * len(new) >= len(trials.keys(second))
