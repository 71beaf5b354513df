"""Finds the search among a page's calls, with its paging."""

import re
from dataclasses import dataclass, replace
from typing import Any

from crawler.browser.api_client import endpoint_of, token_places, with_markers
from crawler.browser.exploring import LEAST_NEW_WORDS, Exploration, TriedSearch
from crawler.browser.network import Call
from crawler.browser.profile import Api
from crawler.browser.texts import words_in
from crawler.messages import Request, Response
from crawler.reading.api_metadata import find_next
from crawler.reading.data import format_of, leaves, parse_data
from crawler.reading.hit_lists import are_suggestions
from crawler.reading.listing import LayoutSample
from crawler.reading.record_layouts import learn_records
from crawler.reading.records import RecordLayout, read_records
from crawler.reading.selectors import path_to
from crawler.sandbox.pool import sandboxed
from crawler.search.discovery.layout import NONSENSE
from crawler.search.parameters import parameters, with_parameters
from crawler.search.profile import PageParameter
from crawler.search.searching.page_parameters import changed_between, positions_between
from crawler.search.template import PLACEHOLDER, Template

# Of the words that a search put on the page. The rest are labels, and dates written another way.
LEAST_SHARE = 0.5


@dataclass(frozen=True)
class FoundSearch:
    api: Api
    word: str
    request: Request  # the page's own, for that word
    response: Response
    layout: RecordLayout | None  # None for HTML
    others: tuple[str, ...] = ()  # the page's other searches that bring other documents


async def searches_among_calls(explored: Exploration) -> list[FoundSearch]:
    """The calls that carry the query and bring what the page then shows, likeliest first."""
    shown: list[tuple[FoundSearch, set[str]]] = []
    best = explored.found[-1]
    for blank in explored.blank.calls:
        template = _template_of(blank.request)
        if not (template and isinstance(blank.outcome, Response)):
            continue
        if not (own := _like(template, best.word, best.calls)):
            continue
        words = set(await sandboxed(words_in, own[1])) & best.new_words.keys()
        if len(words) >= min(LEAST_NEW_WORDS, LEAST_SHARE * len(best.new_words)):
            shown.append((await _studied(template, blank.outcome, own, explored), words))
    ranked: list[tuple[float, int, FoundSearch]] = []
    for found, words in shown:
        if (share := len(words) / len(best.new_words)) >= LEAST_SHARE:
            rivals = [other for other, theirs in shown if len(theirs - words) >= LEAST_NEW_WORDS]
            others = [each.api.search.url for each in rivals if await _adds_documents(each, found)]
            found = replace(found, others=tuple(dict.fromkeys(others)))
            ranked.append((round(share, 1), len(found.response.body), found))
    return [found for *_, found in sorted(ranked, key=lambda each: each[:2], reverse=True)]


async def _adds_documents(other: FoundSearch, found: FoundSearch) -> bool:
    """False for suggested words, and for more facts about the same hits."""
    theirs, own = [
        (await sandboxed(read_records, each.response, each.layout, each.word)).entries
        for each in (other, found)
    ]
    known = {(entry.id, entry.url, title) for entry in own for title in (entry.title, "")}
    return not are_suggestions([e.fields for e in theirs if (e.id, e.url, e.title) not in known])


def _template_of(request: Request) -> Template | None:
    url, body = (
        re.sub(f"(?i){NONSENSE}", PLACEHOLDER, t) for t in (request.url, request.body or "")
    )
    is_text = not re.search("[\0-\b\udc80-\udcff]", body)
    if PLACEHOLDER not in url + body or request.method not in ("GET", "POST") or not is_text:
        return None
    headers = {n: value for n, value in request.headers.items() if NONSENSE not in value}
    general = Request(url, request.method, body or None, headers)
    try:
        sent = parameters(general)
    except ValueError:
        return None
    return Template.of(with_parameters(general, {"_": None} if "_" in sent else {}), "utf-8")


def _like(template: Template, word: str, calls: list[Call]) -> tuple[Request, Response] | None:
    """The answered call that is most like the template's request for this word."""
    wanted = template.fill(word)
    named = parameters(wanted).items()
    same = [
        (call.request, call.outcome)
        for call in reversed(calls)
        if isinstance(call.outcome, Response) and call.outcome.status == 200
        if call.request.method == wanted.method
        if call.request.url.partition("?")[0].lower() == wanted.url.partition("?")[0].lower()
    ]
    return max(same, key=lambda pair: len(named & _parameters(pair[0]).items()), default=None)


def _parameters(request: Request) -> dict[str, str]:
    try:
        return parameters(request)
    except ValueError:  # a body that is not the JSON that it claims to be
        return {}


async def _studied(
    template: Template, blank: Response, own: tuple[Request, Response], explored: Exploration
) -> FoundSearch:
    best = explored.found[-1]
    general = template.fill(PLACEHOLDER)
    tokens = token_places(general)
    api = Api(Template.of(with_markers(general, tokens), "utf-8"), tokens)
    if format_of(own[1]) == "html":
        layout = None
    else:
        answered = ((s.word, _like(template, s.word, s.calls)) for s in explored.found)
        samples = [LayoutSample(word, pair[1]) for word, pair in answered if pair]
        layout = await sandboxed(learn_records, samples, LayoutSample(NONSENSE, blank), {})
    if paging := await _paging(template, own, best):
        api = replace(api, pins={"paging": paging})
    return FoundSearch(api, best.word, *own, layout)


async def _paging(
    template: Template, first: tuple[Request, Response], search: TriedSearch
) -> dict[str, Any]:
    """From what changed in the call for more hits. Where that is unclear, discovery tries names."""
    calls = [c for c in search.more_calls or () if c.request.url.startswith(endpoint_of(template))]
    if not (second := _like(template, search.word, calls)):
        return {}
    before, after = _parameters(first[0]), _parameters(second[0])
    match positions_between(before, after, None):
        case [jump]:
            # A page may keep its place from the search before, which the template's had not.
            start = _parameters(template.fill(search.word)).get(jump.parameter or "")
            pins = {f"{jump.kind}_parameter": jump.parameter, "first": jump.first * (start != "0")}
            return pins | _end_pin(jump, before, after)
        case []:
            return await sandboxed(_cursor_pins, first[1], changed_between(before, after))
    return {}


def _end_pin(jump: PageParameter, before: dict[str, str], after: dict[str, str]) -> dict[str, Any]:
    """Where a second number moved as far as the offset did, as `_end` does beside `_start`."""
    for name, value in changed_between(before, after).items():
        are_numbers = all(re.fullmatch("[0-9]{1,6}", e) for e in (value, before.get(name, "")))
        is_other = jump.kind == "offset" and name != jump.parameter
        if is_other and are_numbers and int(value) - int(before[name]) == jump.step:
            return {"end_parameter": name}
    return {}


def _cursor_pins(response: Response, changed: dict[str, str]) -> dict[str, Any]:
    """Where a value of the first answer came back in the second request."""
    data = parse_data(response) if format_of(response) != "html" else None
    for keys, found in leaves(data):
        for name in (name for name, value in changed.items() if keys and value == str(found)):
            is_known = find_next(data, response, None, name) == {name: found}
            return {"cursor_parameter": name} | ({} if is_known else {"next": path_to(*keys)})
    return {}
