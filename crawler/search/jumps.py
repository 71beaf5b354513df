"""Reads, from the link to a query's second page, how to ask for any page."""

import re
from dataclasses import dataclass, replace
from typing import Literal
from urllib.parse import quote, unquote_plus

from crawler.messages import Request
from crawler.reading.data import squeezed
from crawler.search.parameters import parameters, with_parameters
from crawler.search.recipe import Jump, Recipe
from crawler.search.template import QUERY, STAND_IN, Template

PAGE_NAME = re.compile(r"\w*(page|seite|pagina)(d|no|nr|num|number|index|idx)?|p|pg|pn")
OFFSET_NAME = re.compile(r"\w*(offset|skip|start(at|index|record|row|pos)?)|from|first|begin")
SIZE_NAME = re.compile(
    r"\w*(limit|perpage|pagesize|pagelength|proseite|max(imum)?(results|records|hits|items|rows))"
    r"|size|rows|count|num|numresults|n|pp|rpp|hpp|ps|top|take|show|hits|length|retmax|max|anzahl"
)
CURSOR_NAME = re.compile(r"cursor|token|after|since|last|next|before|marker|id$")


@dataclass(frozen=True)
class Guess:
    jump: Jump
    sure: bool  # nothing else in the link could be particular to its query


def guess_jump(
    recipe: Recipe, text: str, first: Request, second: Request, hits: int
) -> Guess | None:
    charset = recipe.template.charset
    tokens = recipe.form_page.tokens if recipe.form_page else ()
    before, after = parameters(first, charset), parameters(second, charset)
    own = recipe.template.query_fields
    echoes = {
        name: re.sub(re.escape(text), STAND_IN, value, flags=re.IGNORECASE)
        if name not in own
        else parameters(recipe.template.fill(STAND_IN), charset)[name]
        for name, value in after.items()
        if name in own or (value.casefold() == text.casefold() and before.get(name) != value)
    }
    changed = {
        name: value
        for name, value in after.items()
        if value and before.get(name) != value and name not in (*tokens, *echoes)
    }
    general = _with_path_query(with_parameters(second, echoes, charset), text, recipe.template)
    room = max(hits, recipe.paging.size or 0)
    found = _in_parameters(changed, room) or _in_path(general, first, room)
    if found is None:
        return None
    jump, named, url = found
    blanked = dict.fromkeys(after.keys() & set(tokens), "")
    later = with_parameters(replace(general, url=url or general.url), blanked, charset)
    others = [n for n in changed if n != jump.parameter and not is_size_name(n)]
    template = Template.of(later, charset)
    if not template.holds(QUERY):
        return Guess(jump, sure=False) if jump.parameter else None
    # A number in the path that the first request lacks may be the id of this one search.
    numbers = [set(re.findall(r"\d+", url.partition("?")[0])) for url in (template.url, first.url)]
    sure = named and not others and numbers[0] <= numbers[1]
    return Guess(replace(jump, template=template), sure)


def is_size_name(name: str) -> bool:
    return bool(SIZE_NAME.fullmatch(bare(name)))


def is_position_name(name: str) -> bool:
    short = bare(name)
    return bool(PAGE_NAME.fullmatch(short) or OFFSET_NAME.fullmatch(short)) and not is_size_name(
        name
    )


def bare(name: str) -> str:
    """`page[size]` is pagesize, and `options.limit` is limit."""
    return squeezed(name if name.startswith("page") else name.rpartition(".")[2])


def _in_parameters(changed: dict[str, str], room: int) -> tuple[Jump, bool, None] | None:
    found = []
    for name, value in changed.items():
        short = bare(name)
        if not re.fullmatch(r"[0-9]{1,6}", value) or is_size_name(name):
            continue
        paged, offset = PAGE_NAME.fullmatch(short), OFFSET_NAME.fullmatch(short)
        if not (paged or offset) and CURSOR_NAME.search(short):
            continue
        if (jump := _jump_to(name, int(value), room, bool(offset))) and (
            paged or value != "1" or offset
        ):
            found.append((jump, bool(paged or offset), None))
    return max(found, key=lambda guess: guess[1], default=None)


def _in_path(second: Request, first: Request, room: int) -> tuple[Jump, bool, str] | None:
    path, mark, search = second.url.partition("?")
    start = path.find("/", path.find("//") + 2)
    if path == first.url.partition("?")[0] or start < 0:
        return None
    masked = path.replace(STAND_IN, "x" * len(STAND_IN))
    for digits in reversed(list(re.compile(r"(?<![%\d])[0-9]{1,6}(?!\d)").finditer(masked, start))):
        if digits[0] != "1" and (jump := _jump_to(None, int(digits[0]), room, False)):
            url = f"{path[: digits.start()]}{{{jump.kind}}}{path[digits.end() :]}{mark}{search}"
            return jump, jump.kind == "page", url
    return None


def _jump_to(name: str | None, value: int, room: int, named_offset: bool) -> Jump | None:
    """From the value that asks for the second page."""
    kind: Literal["page", "offset"] = (
        "offset" if value > 2 or (named_offset and room <= value) else "page"
    )
    if kind == "page":
        return Jump("page", name, first=value - 1) if value else None
    first = int(value != room and (value - 1 == room or value % 5 == 1))
    step = value - first
    plausible = step == room or (step % 5 == 0 and room / 4 <= step <= 2 * room)
    return Jump("offset", name, first, step) if plausible else None


def _with_path_query(request: Request, text: str, template: Template) -> Request:
    path, mark, search = request.url.partition("?")
    if STAND_IN in search or STAND_IN in (request.body or ""):
        return request
    segments = path.split("/")
    spelled = quote(text, safe="", encoding=template.charset, errors="xmlcharrefreplace")
    for place in range(len(segments) - 1, 2, -1):
        if segments[place] == spelled or unquote_plus(segments[place], template.charset) == text:
            segments[place] = STAND_IN
            break
    return replace(request, url="/".join(segments) + mark + search)
