"""Widens the filters that a page puts in its calls unasked."""

import re
from dataclasses import replace
from functools import partial
from typing import Any

from crawler.browser.api_client import ApiClient
from crawler.browser.api_search import FoundSearch
from crawler.browser.page_filters import stands_in
from crawler.browser.profile import Api
from crawler.errors import Trouble, Unavailable
from crawler.reading.forms import Filter, Option
from crawler.reading.listing import Verdict
from crawler.reading.records import RecordLayout, read_records
from crawler.reading.urls import UrlKeyRules
from crawler.sandbox.pool import sandboxed
from crawler.search.discovery.comparing import FilterComparer, Found
from crawler.search.discovery.filters import YEAR, Values, names_a_time
from crawler.search.discovery.given_request import looks_like_filter
from crawler.search.parameters import parameters, with_parameters
from crawler.search.profile import Scope, hidden_by
from crawler.search.searching.hits import hits_of
from crawler.search.template import PLACEHOLDER, Template
from crawler.secrets import MARKER

MOST_FILTERS = 16  # two searches each, and a few more for one that is a time or is required
MOST_FAULTS = 2  # each is retried for seconds, and is an error in the site's log
ADVICE = "Get a source file from `crawler probe`, and harvest it once for each value"
_NOT_A_FILTER = re.compile(r"columns|operation|index|highlight|snippet|draw|agent|regex|facets$")
_CLAUSE = re.compile(rf"\s\(?\w+:(?![\"(]?{PLACEHOLDER})\S")  # as in "otter AND year:2024"
_SWITCH = re.compile(r"(?i)inclu|only|archiv|activ|current|expired|closed")
# JSON's own true and false are read with a capital.
_OPPOSITES = {"True": False, "False": True, "true": "false", "false": "true", "0": 1, "1": 0}
_PERIOD = re.compile(r"(?i)year|month|week|today|recent|current|^\d+d$")


async def widen_api(client: ApiClient, found: FoundSearch, users_url: str, scope: Scope) -> Api:
    """Returns the API with the values that hide least. One from the user's URL is kept."""
    if found.layout is None:
        return client.api
    calls, words = _ApiSearches(client, found.layout), list[str]()
    for place, (name, value) in enumerate(_doubted(client.api.search, users_url)):
        if place >= MOST_FILTERS:
            scope.doubt_control(name, "the call has too many parameters", ADVICE, _is_time(value))
            continue
        if calls.faults >= MOST_FAULTS and not _is_time(value):
            why = "the site fails when its call is changed, so no further parameter was tried"
            scope.doubt_control(name, why, ADVICE, is_gap=False)
            break  # those that are times came first
        # Only the page's own value is offered. The others are guesses.
        control = Filter(name, "parameter", (value,), (Option(value, value.replace("_", " ")),))
        comparer = FilterComparer(control, partial(calls.search, control))
        words = words or await comparer.words_to_compare_by(found.word, [found.word])
        without: Values = (PLACEHOLDER,) if PLACEHOLDER in value else ()
        is_required = not (await comparer.search(words[0], without)).hits
        guesses = [(guess,) for guess in _guesses(name, value, is_required)]
        result = await comparer.compare(words, [control.chosen, without, *guesses])
        if result.is_wider:
            calls.template = calls.template_with(control, result.values)
            said = f'"{"".join(result.values)}" in place of "{value}"'
            scope.widened[name] = (
                said.replace(PLACEHOLDER, "{query}") if result.values else "left out"
            )
        if result.parts is not None:
            scope.leave_out(hidden_by(name), f"The page always sends {value[:100]!r}. {ADVICE}")
        # Most of those that are required are no filters, and a year may be an API's version.
        elif result.doubt and not result.is_wider and _is_time(YEAR.sub("", value)):
            scope.doubt_control(name, result.doubt, ADVICE, is_gap=True)
    return replace(client.api, search=calls.template)


class _ApiSearches:
    """Makes the page's call with other values. It reads one page, since paging is not yet known."""

    def __init__(self, client: ApiClient, layout: RecordLayout) -> None:
        self._client, self._layout, self.template = client, layout, client.api.search
        self._known: dict[tuple[str, str | None], Found] = {}  # by the request's URL and body
        self._fullest = self.faults = 0

    def template_with(self, control: Filter, values: Values) -> Template:
        if values == control.chosen:
            return self.template
        value: Any = values[0] if values else None
        if value == str(opposite := _OPPOSITES.get(control.chosen[0], "")):
            value = opposite  # in its own type
        changed = with_parameters(self.template.fill(PLACEHOLDER), {control.name: value})
        return Template.of(changed, "utf-8")

    async def search(self, control: Filter, text: str, values: Values, _most_pages: int) -> Found:
        request = self.template_with(control, values).fill(text)
        if (key := (request.url, request.body)) not in self._known:
            self._known[key] = Found()
            try:
                answer = await self._client.call(request, may_renew=False)
                listing = await sandboxed(read_records, answer, self._layout, text)
                if answer.status < 400 and listing.verdict in (Verdict.HITS, Verdict.NOTHING):
                    hits = hits_of(listing.entries, UrlKeyRules())
                    self._fullest = max(self._fullest, len(hits))
                    is_all = listing.ended or len(hits) < self._fullest
                    self._known[key] = Found(values, hits, listing.total, is_all, answered=True)
            except Trouble as trouble:
                self.faults += isinstance(trouble, Unavailable)
        return self._known[key]


def _doubted(search: Template, users_url: str) -> list[tuple[str, str]]:
    found = [
        (name, value)
        for name, value in parameters(search.fill(PLACEHOLDER)).items()
        if 0 < len(value) < 200 and not MARKER.search(value) and not stands_in(users_url, value)
        if PLACEHOLDER not in value or _CLAUSE.search(value)
        if looks_like_filter(name, value) and not _NOT_A_FILTER.search(name.lower())
    ]
    return sorted(found, key=lambda pair: not _is_time(pair[1]))


def _is_time(value: str) -> bool:
    return names_a_time(value.replace("_", " ")) or bool(_PERIOD.search(value))


def _guesses(name: str, value: str, is_required: bool) -> list[str]:
    """Returns values to try beside leaving it out, since the API may have the same default."""
    if value in _OPPOSITES:
        return [str(_OPPOSITES[value])] if _SWITCH.search(name) else []
    earlier = [value.replace(year, str(int(year) - 1)) for year in YEAR.findall(value)]
    if PLACEHOLDER in value or not (is_required or _is_time(value)):
        return earlier[:1]
    is_bound = len(earlier) == 1 and re.search(r"(?i)from|since|after|min|start", name)
    return [*([YEAR.sub("1900", value)] if is_bound else ["all", ""]), *earlier[:1]]
