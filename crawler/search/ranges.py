"""The ranges that a source file declares, written as the source wants them."""

import re
from collections.abc import Sequence
from datetime import date

from crawler.query import Query, Range
from crawler.settings.site import RangeSettings

_PLACE = re.compile(r"\{(query|low|high)\}")
# What is left of "({query}) AND year:..." when the query is empty.
_LEFT_OVER = re.compile(r"^\s*(\(\s*\))?\s*(AND\b)?\s*|\s*(\bAND)?\s*(\(\s*\))?\s*$")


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
    return _PLACE.sub(lambda found: places[found[1]], template)
