"""Finds by trial which pairs of a form's boxes take a range, and how its ends are written."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import date

from crawler.query import Query, Range
from crawler.reading.forms import Form
from crawler.reading.forms.boxes import Box, range_ends
from crawler.reading.listing import Verdict
from crawler.search.discovery.trials import TrialSearches
from crawler.search.searching.sender import Exchange
from crawler.search.template import whole_range
from crawler.settings.site import RangeSettings

MOST_RANGES = 2  # up to two searches for each way of writing one
# Within what SQL Server's dates and 32-bit numbers hold. The 31st tells a day from a month.
FIRST_DAY, LAST_DAY = date(1800, 1, 1), date(2099, 12, 31)
YEARS, NUMBERS = (1000, 2099), (0, 2_000_000_000)
DATE_FORMATS = ("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y")


async def find_ranges(trials: TrialSearches, form: Form | None, base: Exchange) -> None:
    """`base` is a search with hits, which a whole range must leave as they are."""
    profile = trials.profile
    for low, high in undeclared_ends(trials, form):
        for guess in guesses(low, high):
            profile.ranges.append(guess)
            if await _works(trials, base, whole_range(guess)):
                break
            profile.ranges.pop()


def undeclared_ends(trials: TrialSearches, form: Form | None) -> list[tuple[Box, Box]]:
    """Less those that the user has set, and those that are known already."""
    ranges = (*trials.settings.ranges, *trials.profile.ranges)
    taken = {name for declared in ranges for name in declared.parameters}
    taken |= {*trials.profile.scope.kept, *trials.profile.template.query_fields}
    taken |= {
        *trials.settings.request.parameters,
        *(box.name or "" for box in trials.settings.boxes),
    }
    pairs = range_ends(form.boxes if form else ())
    return [pair for pair in pairs if not taken & {box.name for box in pair}][:MOST_RANGES]


def guesses(low: Box, high: Box) -> Iterator[RangeSettings]:
    """The ways in which the ends may be written, likeliest first."""
    places = {low.name: "{low}", high.name: "{high}"}
    known_format = low.date_format or high.date_format
    if not (known_format or (low.says_date and not low.says_year)):
        first, last = YEARS if low.says_year else NUMBERS
        if low.least.isdecimal() and high.most.isdecimal() and int(low.least) < int(high.most):
            first, last = int(low.least), int(high.most)
        yield RangeSettings(name=low.name, low=first, high=last, parameters=places)
        if low.kind == "number" or low.says_year:
            return
    days = [FIRST_DAY, LAST_DAY]
    with suppress(ValueError):
        days = sorted([date.fromisoformat(low.least), date.fromisoformat(high.most)])
    for written in [known_format] if known_format else DATE_FORMATS:
        yield RangeSettings(
            name=low.name, low=days[0], high=days[1], parameters=places, date_format=written
        )


def last_value(whole: Range) -> Range:
    """A part that should hold nothing, or little."""
    return replace(whole, low=whole.high)


async def _works(trials: TrialSearches, base: Exchange, whole: Range) -> bool:
    def narrowed(part: Range) -> Query:
        return replace(base.query, ranges=(*base.query.ranges, part))

    wide = await trials.try_query(narrowed(whole))
    # The word strategy has no way to reach the documents that lack a value, and a register's has.
    if _count(wide) < _count(base) * (0.5 if trials.profile.register else 1):
        return False
    narrow = await trials.try_query(narrowed(last_value(whole)))
    return narrow.listing.verdict is Verdict.NOTHING or 0 < _count(narrow) < _count(wide)


def _count(exchange: Exchange) -> int:
    listing = exchange.listing
    return listing.total.count if listing.total and listing.entries else len(listing.entries)
