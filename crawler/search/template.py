"""Writes a query into a request: the template, and the ranges that a source file declares."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from html import escape
from urllib.parse import quote

from crawler.messages import Request
from crawler.query import Query, Range
from crawler.search.parameters import body_kind, encoded, parameters, twice_encoded, with_parameters
from crawler.settings.site import RangeSettings

QUERY = "{query}"
PLACEHOLDER = "0query0here0"  # no encoding changes it

_PLACE = re.compile(r"\{(query|page|offset)\}")

_RANGE_PLACE = re.compile(r"\{(query|low|high)\}")
# What is left of "({query}) AND year:..." when the query is empty.
_LEFT_OVER = re.compile(r"^\s*(\(\s*\))?\s*(AND\b)?\s*|\s*(\bAND)?\s*(\(\s*\))?\s*$")


@dataclass(frozen=True)
class Template:
    """`url` and `body` may hold {query}, and {page} or {offset}."""

    url: str
    method: str = "GET"
    body: str | None = None
    headers: dict[str, str] = field(default_factory=dict)
    charset: str = "utf-8"

    @classmethod
    def of(cls, request: Request, charset: str) -> "Template":
        """From a request for PLACEHOLDER."""
        url = request.url.replace(PLACEHOLDER, QUERY)
        body = request.body and request.body.replace(PLACEHOLDER, QUERY)
        return cls(url, request.method, body, dict(request.headers), charset)

    def holds(self, place: str) -> bool:
        return place in self.url or place in (self.body or "")

    @property
    def query_fields(self) -> list[str]:
        named = parameters(self.fill(PLACEHOLDER), self.charset)
        return [name for name, value in named.items() if PLACEHOLDER in value]

    def fill(self, text: str | None, position: int = 0) -> Request:
        """With None for `text`, the query's parameter is left out."""
        if text is None:
            return with_parameters(
                self.fill("", position), dict.fromkeys(self.query_fields), self.charset
            )
        if not (text.isascii() and text.isalnum()) and text:  # no encoding changes a plain word
            marked = self.fill(PLACEHOLDER, position)
            if any(PLACEHOLDER in value for value in twice_encoded(marked, self.charset).values()):
                named = parameters(marked, self.charset)
                values = {
                    name: named[name].replace(PLACEHOLDER, text) for name in self.query_fields
                }
                return with_parameters(marked, values, self.charset)

        def put(template: str, query: str) -> str:
            return _PLACE.sub(lambda at: query if at[1] == "query" else str(position), template)

        path, mark, search = self.url.partition("#")[0].partition("?")
        in_path = quote(text, safe="", encoding=self.charset, errors="xmlcharrefreplace")
        url = put(path, in_path) + mark + put(search, encoded(text, self.charset))
        body = self.body and put(self.body, self._for_body(text))
        return Request(url, self.method, body, self.headers)

    def _for_body(self, text: str) -> str:
        match body_kind(Request(self.url, self.method, self.body, self.headers)):
            case "json" | "ndjson":
                return json.dumps(text)[1:-1]
            case "urlencoded":
                return encoded(text, self.charset)
            case "xml":
                return escape(text)
        return text


def whole_range(declared: RangeSettings) -> Range:
    low, high = (
        end.toordinal() if isinstance(end, date) else end for end in (declared.low, declared.high)
    )
    return Range(declared.name, low, high)


def spell(query: Query, ranges: Sequence[RangeSettings]) -> tuple[str | None, dict[str, str]]:
    """The text for the search box, and the parameters to send beside it."""
    text, values = query.text, {choice.name: choice.value for choice in query.choices}
    parts = {part.name: part for part in query.ranges}
    for declared in ranges:
        part = parts.get(declared.name) or whole_range(declared)  # so that the parts add up to it
        places = {"low": _end(declared, part.low), "high": _end(declared, part.high)}
        places["query"] = text or ""
        values |= {name: _filled(value, places) for name, value in declared.parameters.items()}
        if declared.query:
            filled = _filled(declared.query, places)
            text = filled if text else _LEFT_OVER.sub("", filled)
    return text, values


def _end(declared: RangeSettings, value: int) -> str:
    if not isinstance(declared.low, date):
        return str(value)
    day = date.fromordinal(value)
    # The C library writes the year 800 with three digits on some systems.
    return day.strftime(declared.date_format.replace("%Y", f"{day.year:04}"))


def _filled(template: str, places: dict[str, str]) -> str:
    return _RANGE_PLACE.sub(lambda found: places[found[1]], template)
