"""Widens the filters that a page puts in its calls unasked."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

from crawler.browser.api_client import ApiClient
from crawler.browser.api_search import FoundSearch
from crawler.browser.page_filters import stands_in
from crawler.browser.profile import Api
from crawler.errors import Trouble
from crawler.reading.listing import Listing
from crawler.reading.records import read_records
from crawler.sandbox.pool import sandboxed
from crawler.search.discovery.filters import YEAR, names_a_time
from crawler.search.discovery.given_request import looks_like_filter
from crawler.search.parameters import parameters, with_parameters
from crawler.search.profile import Scope
from crawler.search.template import PLACEHOLDER, Template
from crawler.secrets import MARKER

MOST_FILTERS = 8  # a search each, and a few more for one that is a time or is required
_NOT_A_FILTER = re.compile(r"columns|operation|index|highlight|snippet|draw|agent|regex|facets$")
_CLAUSE = re.compile(rf"\s\(?\w+:(?![\"(]?{PLACEHOLDER})\S")  # as in "otter AND year:2024"
_SWITCH = re.compile(r"(?i)inclu|only|archiv|activ|current|expired|closed")
# JSON's own true and false are read with a capital.
_OPPOSITES = {"True": False, "False": True, "true": "false", "false": "true", "0": 1, "1": 0}
_PERIOD = re.compile(r"(?i)year|month|week|today|recent|current|^\d+d$")


async def widen_api(client: ApiClient, found: FoundSearch, users_url: str) -> tuple[Api, Scope]:
    """A value that comes from the user's URL is kept."""
    api, layout, scope = client.api, found.layout, Scope()
    if layout is None:
        return api, scope

    async def search(
        name: str, value: Any, word: str = found.word
    ) -> tuple[Template, Listing | None]:
        changed = with_parameters(api.search.fill(PLACEHOLDER), {name: value})
        template = Template.of(changed, "utf-8")
        with suppress(Trouble):
            answer = await client.call(template.fill(word), may_renew=False)
            listing = await sandboxed(read_records, answer, layout, word)
            return template, listing if listing.entries else None
        return template, None

    widest = await sandboxed(read_records, found.response, layout, found.word)
    for name, value in _doubted(api.search, users_url):
        other = PLACEHOLDER if PLACEHOLDER in value else None
        wider, listing = await search(name, other)
        for guess in _guesses(name, value, is_required=listing is None):
            if listing and _finds_more(listing, widest):
                break
            other = guess
            wider, listing = await search(name, other)
        if listing and _finds_more(listing, widest):
            api, widest = replace(api, search=wider), listing
            said = f'"{other}" in place of "{value}"'.replace(PLACEHOLDER, "{query}")
            scope.widened[name] = "left out" if other is None else said
        elif year := YEAR.search(value):
            _, listing = await search(name, value.replace(year[0], str(int(year[0]) - 1)))
            if not (hidden := listing and _hits(listing) - _hits(widest)):
                continue
            # With no totals, a wider search may begin with the same hits. So one is looked for.
            wanted = max(hidden, key=lambda hit: (len(hit[2] or ""), str(hit)))
            wider, listing = await search(name, None, wanted[2] or found.word)
            if listing and wanted in _hits(listing):
                api, scope.widened[name] = replace(api, search=wider), "left out"
            else:
                scope.leave_out(
                    f"documents with other values of `{name}`",
                    f"The page always sends {value[:100]!r}. Get a source file from "
                    "`crawler probe`, and harvest it once for each value",
                )
    return api, scope


def _doubted(search: Template, users_url: str) -> list[tuple[str, str]]:
    found = [
        (name, value)
        for name, value in parameters(search.fill(PLACEHOLDER)).items()
        if 0 < len(value) < 200 and not MARKER.search(value) and not stands_in(users_url, value)
        if PLACEHOLDER not in value or _CLAUSE.search(value)
        if looks_like_filter(name, value) and not _NOT_A_FILTER.search(name.lower())
    ]
    return sorted(found, key=lambda pair: not _is_time(pair[1]))[:MOST_FILTERS]


def _is_time(value: str) -> bool:
    return names_a_time(value.replace("_", " ")) or bool(_PERIOD.search(value))


def _guesses(name: str, value: str, is_required: bool) -> list[Any]:
    """Values to try where leaving it out does not help, since the API may have the same default."""
    if value in _OPPOSITES:
        return [_OPPOSITES[value]] if _SWITCH.search(name) else []
    if PLACEHOLDER in value or not (is_required or _is_time(value)):
        return []
    is_bound = len(YEAR.findall(value)) == 1 and re.search(r"(?i)from|since|after|min|start", name)
    return [YEAR.sub("1900", value)] if is_bound else ["all", ""]


def _hits(listing: Listing) -> set[tuple[str | None, ...]]:
    return {(entry.id, entry.url, entry.title) for entry in listing.entries}


def _finds_more(listing: Listing, before: Listing) -> bool:
    if listing.total and before.total:
        return listing.total.count > before.total.count
    now, then = _hits(listing), _hits(before)
    return len(now) >= len(then) and bool(now - then) and bool(now & then)
