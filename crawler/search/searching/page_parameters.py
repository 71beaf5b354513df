"""Reads, from the requests for a query's first two pages, how to ask for any page."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple
from urllib.parse import unquote_plus

from crawler.messages import Request
from crawler.phrases.parameters import (
    GRAPHQL_SIZE,
    MAY_BE_A_CURSOR,
    OFFSET_NAME,
    PAGE_NAME,
    SIZE_NAME,
)
from crawler.reading.data import squeezed
from crawler.search.parameters import parameters, with_parameters
from crawler.search.profile import PageParameter, SiteProfile
from crawler.search.template import PLACEHOLDER, QUERY, Template

SMALLEST_PAGE, LARGEST_PAGE = 5, 500  # hits, that a site's own pages ask for


@dataclass(frozen=True)
class PageParameterGuess:
    jump: PageParameter
    sure: bool  # nothing else in the link could be particular to its query


class _Place(NamedTuple):
    jump: PageParameter
    named: bool  # as a page number or an offset is
    request: Request


def guess_jump(
    profile: SiteProfile, text: str, first: Request, second: Request, hits: int
) -> PageParameterGuess | None:
    charset = profile.template.charset
    general = _generalised(profile, text, second)
    before, after = parameters(first, charset), parameters(general, charset)
    changed = changed_between(before, after)
    room = max(hits, profile.paging.size or 0)
    jumps = positions_between(before, after, room)
    if jumps:
        found: _Place | None = _Place(jumps[0], is_position_name(jumps[0].parameter or ""), general)
    else:
        found = _in_path(general, first, room)
    if found is None:
        return None
    jump, template = found.jump, Template.of(found.request, charset)
    if not template.holds(QUERY):
        return PageParameterGuess(jump, sure=False) if jump.parameter else None
    others = [name for name in changed if name != jump.parameter and not is_size_name(name)]
    # A number in the path that the first request lacks may be the id of this one search.
    numbers = [set(re.findall(r"\d+", url.partition("?")[0])) for url in (template.url, first.url)]
    sure = found.named and not others and numbers[0] <= numbers[1]
    return PageParameterGuess(replace(jump, template=template), sure)


def changed_between(first: Mapping[str, str], second: Mapping[str, str]) -> dict[str, str]:
    """Returns the parameters that the second request sets otherwise, apart from the query."""
    changed = ((name, value) for name, value in second.items() if first.get(name) != value)
    return {name: value for name, value in changed if value and PLACEHOLDER not in value}


def positions_between(
    first: Mapping[str, str], second: Mapping[str, str], room: int | None
) -> list[PageParameter]:
    """Returns the parameters that may have moved a request from the first page to the second.

    `room` is the hits that a page can hold, if that is known. Where some of the parameters are
    named as a position is, only those are returned.
    """
    named: list[PageParameter] = []
    unnamed: list[PageParameter] = []
    for name, value in changed_between(first, second).items():
        start, is_named = first.get(name, ""), is_position_name(name)
        if start not in ("", "0", "1") or not re.fullmatch(r"[0-9]{1,6}", value):
            continue
        is_flag = value == "1" and not start
        if is_size_name(name) or (not is_named and (is_flag or MAY_BE_A_CURSOR.search(bare(name)))):
            continue
        size = _supposed_room(start, int(value), is_named) if room is None else room
        if jump := _jump_to(name, int(value), size):
            (named if is_named else unnamed).append(jump)
    return named or unnamed


def is_size_name(name: str) -> bool:
    return bool(SIZE_NAME.fullmatch(bare(name)) or GRAPHQL_SIZE.fullmatch(name))


def is_position_name(name: str) -> bool:
    named = PAGE_NAME.fullmatch(bare(name)) or OFFSET_NAME.fullmatch(bare(name))
    return bool(named) and not is_size_name(name)


def bare(name: str) -> str:
    """`page[size]` is pagesize, and `options.limit` is limit."""
    return squeezed(name if name.startswith("page") else name.rpartition(".")[2])


def _supposed_room(start: str, value: int, is_named: bool) -> int:
    """Returns the step that a number took, or 0 unless its name or its start suits an offset."""
    step = value - int(start or value % 5 == 1)
    return min(max(step, SMALLEST_PAGE), LARGEST_PAGE) if start or is_named else 0


def _in_path(second: Request, first: Request, room: int) -> _Place | None:
    path, mark, search = second.url.partition("?")
    start = path.find("/", path.find("//") + 2)
    if path == first.url.partition("?")[0] or start < 0:
        return None
    masked = path.replace(PLACEHOLDER, "x" * len(PLACEHOLDER))
    for digits in reversed(list(re.compile(r"(?<![%\d])[0-9]{1,6}(?!\d)").finditer(masked, start))):
        if digits[0] != "1" and (jump := _jump_to(None, int(digits[0]), room)):
            url = f"{path[: digits.start()]}{{{jump.kind}}}{path[digits.end() :]}{mark}{search}"
            return _Place(jump, jump.kind == "page", replace(second, url=url))
    return None


def _jump_to(name: str | None, value: int, room: int) -> PageParameter | None:
    """From the value that asks for the second page, and the hits that the first can hold."""
    named_offset = name and OFFSET_NAME.fullmatch(bare(name))
    if value <= 2 and not (named_offset and room <= value):
        return PageParameter("page", name, first=value - 1) if value else None
    first = int(value != room and (value - 1 == room or value % 5 == 1))
    step = value - first
    plausible = step == room or (step % 5 == 0 and room / 4 <= step <= 2 * room)
    return PageParameter("offset", name, first, step) if plausible else None


def _generalised(profile: SiteProfile, text: str, link: Request) -> Request:
    """The link with a placeholder wherever it has the query, and with its tokens left empty."""
    charset, word = profile.template.charset, text.casefold()
    usual = profile.template.fill(PLACEHOLDER)
    fixed, values = parameters(usual, charset), {}
    for name, value in parameters(link, charset).items():
        if PLACEHOLDER in fixed.get(name, ""):
            values[name] = fixed[name]
        elif value.casefold() == word and fixed.get(name) != value:
            values[name] = PLACEHOLDER
        elif profile.form_page and name in profile.form_page.tokens:
            values[name] = ""
    path, mark, search = (link := with_parameters(link, values, charset)).url.partition("?")
    segments, fixed_segments = path.split("/"), usual.url.partition("?")[0].split("/")
    for at, segment in enumerate(segments[3:], 3):
        is_fixed = fixed_segments[at : at + 1] == [segment]
        if unquote_plus(segment, charset).casefold() == word and not is_fixed:
            segments[at] = PLACEHOLDER
    return replace(link, url="/".join(segments) + mark + search)
