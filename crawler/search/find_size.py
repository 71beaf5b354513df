"""Discovery's third part: the largest page that the source will give."""

import re
from dataclasses import replace

from crawler.search.exchange import Exchange
from crawler.search.find_paging import Named, prefixes
from crawler.search.jumps import bare, is_size_name
from crawler.search.parameters import parameters, with_parameters
from crawler.search.trials import Trials

LARGEST = 1000
_LADDER = (20, 25, 50, 100, 200, 250, 500)
_MOST_SINGLE_GUESSES = 3
_USUAL = ("size", "limit", "per_page", "rows", "count", "page_size", "pageSize", "num", "n")
_RARER = ("perPage", "perpage", "max_results", "maxResults", "hitsPerPage", "maximumRecords", "rpp")
_BESIDE = {"from": "size", "offset": "limit", "start": "rows", "page": "per_page", "skip": "limit"}
_BESIDE |= {"startrecord": "maximumRecords", "startindex": "count", "retstart": "retmax"}


async def find_size(trials: Trials, first: Exchange, named: Named) -> None:
    """`first` is the first page of a query that has more."""
    pins, paging = trials.settings.paging, trials.recipe.paging
    if pins.size is False or paging.size:
        return
    link = trials.pager.following(first)
    linked = parameters(link) if link else {}
    offered: Named = {**{n: [v] for n, v in (parameters(first.request) | linked).items()}, **named}
    stated = [
        name
        for name, values in offered.items()
        if is_size_name(name) and _is_stated(trials, first, name, values, linked)
    ]
    size = name = None
    for name in [pins.size_parameter] if pins.size_parameter else stated[:2]:
        if size := await _largest(trials, first, name, offered.get(name, [])):
            break
    if size is None and not pins.size_parameter:
        name = await _find_name(
            trials, first, [n for n in _names(trials, first, linked) if n not in stated]
        )
        size = await _largest(trials, first, name, []) if name else None
    if size:
        paging.size_parameter, paging.size = name, size
        if paging.jump and paging.jump.kind == "offset":
            paging.jump = replace(paging.jump, step=size)


def _is_stated(
    trials: Trials, first: Exchange, name: str, values: list[str], linked: dict[str, str]
) -> bool:
    """A "count" in the data is as often the total, and a "size" in a form that of a shirt."""
    sizes = {str(size) for size in (10, *_LADDER, len(first.listing.entries))} | {"max", "all"}
    is_total = trials.recipe.record_layout and (trials.recipe.record_layout.total or "").endswith(
        name
    )
    return name in parameters(first.request) | linked or (
        not is_total and bool(sizes & set(values))
    )


def _names(trials: Trials, first: Exchange, linked: dict[str, str]) -> list[str]:
    recipe = trials.recipe
    jump = (recipe.paging.jump and recipe.paging.jump.parameter) or ""
    beside = [_BESIDE[bare(jump)]] if bare(jump) in _BESIDE else []
    prefixed = [p + name for p in prefixes(recipe, first, linked) for name in ("limit", "size")]
    # Old CGI programs write every name in capitals.
    capitals = all(name.isupper() for name in recipe.template.query_fields)
    names = [*prefixed, *beside, *_USUAL, *_RARER]
    names = [name.upper() for name in names] if capitals and recipe.template.query_fields else names
    return [name for name in dict.fromkeys(names) if name not in parameters(first.request)]


async def _find_name(trials: Trials, first: Exchange, names: list[str]) -> str | None:
    """Sends all the names at once, each with its own number, and counts the hits that come."""
    usual, total = len(first.listing.entries), first.listing.total
    start = max(usual, trials.recipe.paging.fullest) + 1
    fits = total is None or total.count >= start + len(names) or usual <= len(names) + 1
    values = {name: start + n if fits else n + 2 for n, name in enumerate(names)}
    answer = await _ask(trials, first, values)
    count = len(answer.listing.entries)
    if count == usual:
        return None
    if count and (answer.listing.total is None or count < answer.listing.total.count):
        # Where documents are withheld from a page, the count falls short of the number.
        likely = sorted(names, key=lambda name: values[name] != count)
    else:
        # A strict API names the parameters that it does not know.
        message = answer.listing.message
        likely = sorted(
            names, key=lambda name: bool(re.search(rf"\b{re.escape(name)}\b(?!\]\?)", message))
        )
    if values[likely[0]] == count:
        return likely[0]
    for name in likely[:_MOST_SINGLE_GUESSES]:
        if len((await _ask(trials, first, {name: 2 * usual})).listing.entries) > usual:
            return name
    return None


async def _largest(trials: Trials, first: Exchange, name: str, offered: list[str]) -> int | None:
    """Tries the most, then what an error or a form names, then halves the usual sizes."""
    usual, wanted = len(first.listing.entries), trials.settings.paging.size
    listed = {int(value) for value in offered if re.fullmatch(r"[0-9]{1,4}", value)}
    sizes = [
        size for size in sorted(listed if len(listed) > 1 else _LADDER) if usual < size < LARGEST
    ]
    best, size = None, wanted or LARGEST
    while True:
        answer = await _ask(trials, first, {name: size})
        count, total = len(answer.listing.entries), answer.listing.total
        if wanted:
            return wanted if count and (count != usual or wanted == usual) else None
        if count > usual:
            short = count < 0.8 * size and (answer.listing.next or (total and total.count > count))
            if short and not (
                total
                and total.count <= size
                and count > 0.8 * total.count
                and not answer.listing.next
            ):
                return next((s for s in _LADDER if 0.8 * s <= count <= s), count)
            best, sizes = size, [larger for larger in sizes if larger > size]
        else:
            sizes = [smaller for smaller in sizes if smaller < size]
            said = {
                int(n.replace(",", "")) for n in re.findall(r"\d[\d,]{0,5}", answer.listing.message)
            }
            if stated := [
                n
                for n in said
                if max(usual, best or 0) < n < size and n % 5 == 0 and n != answer.response.status
            ]:
                sizes = [*(smaller for smaller in sizes if smaller < max(stated)), max(stated)]
                size = sizes[-1]
                continue
            if count and len(listed) <= 1 and size <= 100:
                return best  # it is not refused but ignored
        if not sizes or best == LARGEST:
            return best
        size = sizes[-1] if len(listed) > 1 else sizes[len(sizes) // 2]


async def _ask(trials: Trials, first: Exchange, values: dict[str, int]) -> Exchange:
    request = with_parameters(first.request, values, trials.recipe.template.charset)
    return await trials.attempt(first.query, 1, request)
