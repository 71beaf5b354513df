"""Reads a register whose form takes only a record's whole number, by counting.

From a number that is in use it counts up and down until the numbers stay unused. It then tries ever
farther ones, and counts again from any that is in use.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Generator, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import count
from math import inf

from crawler.numbering import Series
from crawler.omissions import Effect, Omission
from crawler.query import Query
from crawler.strategy.interfaces import PageRequest, Unseen
from crawler.strategy.registers.answers import Answers, Requests
from crawler.strategy.registers.failures import has_failed, is_unanswered

# Where half the numbers are unused, 25 in a row are so by chance once in 30 million. In a sparser
# series, the longest gap so far shows what to expect.
LEAST_GAP, GAP_MARGIN = 25, 3
SAMPLE_GROWTH, SAMPLES = 1.4, 12  # they reach some 50 gaps beyond the last number in use
ROUND_STARTS = (101, 501, 1001, 2001, 5001, 10_001, 50_001, 100_001)  # where blocks often begin
FIRST_COUNTERS = (1, 2, 3, 5, 10, 20, 50)
EMPTY_YEARS = 3
# Numbers in use with fewer neighbours than this were met by luck, and others like them were not.
LEAST_RUN, MOST_STRAYS = 4, 0.02
ADVICE = "Give other patterns, `years`, a `high` or a longer `gap` under [[numbers]]"

Answer = Generator[PageRequest, None, bool]


@dataclass(frozen=True)
class Numbering:
    series: tuple[Series, ...]
    this_year: int
    earlier: Collection[str]  # the numbers that were in use in earlier rounds


class NumberWalk:
    """Walks one series."""

    def __init__(
        self,
        scope: Query,
        series: Series,
        numbering: Numbering,
        answers: Answers,
        hold: Callable[[Iterable[int]], None],
    ) -> None:
        self._scope, self._series, self._numbering = scope, series, numbering
        self._answers, self._hold = answers, hold
        self._tried: defaultdict[int, set[int]] = defaultdict(set)  # counters, by year
        self._used: defaultdict[int, set[int]] = defaultdict(set)
        self._gap = max(LEAST_GAP, series.gap + 1)
        self._unanswered = self._strays = 0
        self._unanswered_runs: list[str] = []  # a number of each whose end was not seen
        self._knows_nothing_found = False  # without that, a notice is only the site's "no"

    def read(self) -> Requests:
        """The latest years come first, since a refresh may have no time for the rest."""
        series, years = self._series, list[int]()
        if series.years or not series.has_year:
            years = sorted(series.years or (0,), reverse=True)
            for year in years:
                yield from self._read_year(year)
        else:
            earliest = min((year for year, _ in series.known), default=self._numbering.this_year)
            for year in count(self._numbering.this_year, -1):
                if year < earliest - EMPTY_YEARS or len(years) == 100:  # two digits would repeat
                    break
                years.append(year)
                yield from self._read_year(year)
                earliest = min(earliest, year) if self._used[year] else earliest
        for year in reversed(years):  # a counter may run on from the year before
            yield from self._read_from(year, self._beside(year))
            if (before := self._used[year - 1]) and not self._used[year]:
                yield from self._read_from(year, self._farther(max(before), 1))
            tried = (self._answers.results[self._query(year, each)] for each in self._tried[year])
            if year >= series.first_year and all(map(is_unanswered, tried)):
                self._unanswered_runs.append(series.spell(year, min(self._tried[year])))

    def passed(self) -> Iterator[Query]:
        """Yields the numbers that counting has left behind, so that no new entry should get one."""
        latest = max((year for year, used in self._used.items() if used), default=0)
        for year, tried in self._tried.items():
            next_used = inf
            for counter in sorted(tried, reverse=True):
                next_used = counter if counter in self._used.get(year, ()) else next_used
                if next_used - counter <= self._gap or year < latest - 1:
                    yield self._query(year, counter)

    def remainder(self) -> Unseen | None:
        """Returns the numbers among those in use that got no answer. None where any may be left."""
        if self._has_strays or self._is_cut:
            return None
        return Unseen(0, self._unanswered, self._unanswered + self._strays)

    def omission(self) -> Omission:
        """Returns what the walk covered, and so what it cannot have."""
        spell, pattern = self._series.spell, self._series.pattern
        if self._has_strays:
            example = f"the numbers like {pattern} lie too far apart to be found by counting"
            return Omission("untried number", 1, example, ADVICE)
        if self._is_cut:
            example = (
                f"{self._unanswered_runs[-1]} and the numbers beside it get neither a record nor "
                'the usual "not found"'
            )
            advice = (
                "Try later with --refresh. If they are not in use, give `years` under [[numbers]]"
            )
            return Omission("rejected query", len(self._unanswered_runs), example, advice)
        used = [(year, each) for year, counters in self._used.items() for each in counters]
        span = f"from {spell(*min(used))} to {spell(*max(used))}" if used else f"like {pattern}"
        example = (
            f"the coverage is of the numbers {span}. Other patterns were not tried, and only "
            f"samples beyond {self._gap} unused numbers in a row"
        )
        return Omission("untried number", 1, example, ADVICE, Effect.UNTRIED)

    @property
    def _is_cut(self) -> bool:
        return bool(self._unanswered_runs) and self._knows_nothing_found

    @property
    def _has_strays(self) -> bool:
        return self._strays > MOST_STRAYS * sum(map(len, self._used.values()))

    def _read_year(self, year: int) -> Requests:
        series, latest = self._series, 0
        for counter in count(1):  # in a refresh, what is new comes first
            if series.spell(year, counter) in self._numbering.earlier:
                latest = counter
            elif counter > latest + self._gap:
                break
        known = [counter for its_year, counter in series.known if its_year == year]
        starts = [*filter(None, [latest]), *known, *FIRST_COUNTERS, *self._beside(year)]
        yield from self._read_from(year, starts)
        yield from self._read_from(year, range(1, series.high + 1))
        if (after := self._used[year + 1]) and not self._used[year]:
            beyond = (*self._farther(min(after), -1), *self._farther(max(after), 1))
            yield from self._read_from(year, beyond)
        if self._used[year]:
            blocks = (start for start in ROUND_STARTS if len(str(start)) <= series.digits)
            yield from self._read_from(year, blocks)

    def _beside(self, year: int) -> list[int]:
        """Returns the counters that the years before and after suggest."""
        before, after = (sorted(self._used[year + step]) for step in (-1, 1))
        running_on = [last + step for last in before[-1:] for step in (1, 2, 3)]
        running_on += (first - step for first in after[:1] for step in (1, 2, 3))
        return [*running_on, *before[:1], *after[:1], *after[len(after) // 2 :][:1]]

    def _read_from(self, year: int, starts: Iterable[int]) -> Requests:
        for start in starts:
            pending = [start]
            while pending:
                counter = pending.pop()
                if counter < 1 or counter in self._tried[year]:
                    continue
                before = len(self._used[year])
                if not (yield from self._is_used(year, counter)):
                    continue
                high = yield from self._count(year, counter, 1)
                low = yield from self._count(year, counter, -1)
                run = len(self._used[year]) - before
                if run < LEAST_RUN and low > self._gap and high > self._series.high:
                    self._strays += run
                pending += [*self._farther(high, 1), *self._farther(low, -1)]

    def _farther(self, edge: int, direction: int) -> list[int]:
        distances = (self._gap * SAMPLE_GROWTH**step for step in range(SAMPLES, 0, -1))
        return [edge + direction * round(distance) for distance in distances]

    def _count(self, year: int, start: int, direction: int) -> Generator[PageRequest, None, int]:
        """Returns the last counter in use on that side."""
        last, counter, unanswered = start, start + direction, 0
        while counter >= 1 and abs(counter - last) <= self._gap:
            if counter in self._used[year]:  # it has met an earlier walk
                self._unanswered += unanswered
                return last
            if (yield from self._is_used(year, counter)):
                self._gap = max(self._gap, GAP_MARGIN * min(abs(counter - last), 10 * LEAST_GAP))
                self._unanswered += unanswered
                last, unanswered = counter, 0
            elif has_failed(results := self._answers.results[self._query(year, counter)]):
                self._unanswered += 1
            else:  # such as a sealed case. A few past the last in use are only another "no"
                unanswered += is_unanswered(results)
            counter += direction
        if unanswered >= LEAST_GAP:
            self._unanswered_runs.append(self._series.spell(year, last + direction))
        return last

    def _is_used(self, year: int, counter: int) -> Answer:
        query = self._query(year, counter)
        yield from self._answers.read(query, lambda _: True)
        self._tried[year].add(counter)
        if documents := self._answers.results[query].documents:
            self._used[year].add(counter)
            self._hold(documents)
        elif not is_unanswered(self._answers.results[query]):
            self._knows_nothing_found = True
        return bool(documents)

    def _query(self, year: int, counter: int) -> Query:
        return replace(self._scope, text=self._series.spell(year, counter))
