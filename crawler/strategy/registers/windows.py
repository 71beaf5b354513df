"""Goes through a range of which the form takes only a short part at a time.

It begins at the latest entries, and goes each way until the windows stay empty. Beyond
that it tries ever farther windows, and searches all the way to any that has entries.
"""

from collections.abc import Generator, Iterator
from dataclasses import dataclass
from datetime import date

from crawler.query import Query, Range, Windows
from crawler.strategy.interfaces import PageRequest
from crawler.strategy.registers.answers import Answers, Results
from crawler.strategy.registers.sweep import sweep, within

EMPTY_WINDOWS = 12  # in a row: with monthly ones, a register that fills once a year is followed
SAMPLE_GROWTH = 1.4  # of the distance: about 15 windows then reach back 150 years

Step = tuple[Query, bool] | PageRequest  # as `sweep` yields them, or a page that it needs first


@dataclass(frozen=True)
class WindowedRange:
    whole: Range
    windows: Windows
    today: int | None  # None where its values are no dates


class WindowWalk:
    def __init__(self, scope: Query, divider: WindowedRange, answers: Answers) -> None:
        self._scope, self._answers = scope, answers
        self.whole, self._windows, self._today = divider.whole, divider.windows, divider.today
        self._first, self._last = self._windows.first, self._windows.last
        self.low, self.high = self._last + 1, self._last  # all between them has been searched
        self.cut_at: int | None = None  # a past day at which a refusal ended the walk

    def steps(self) -> Iterator[Step]:
        for direction in (1, -1):
            yield from self._go(direction)
            while (yield from self._finds_more_beyond(direction)):
                yield from self._go(direction)

    def _go(self, direction: int) -> Iterator[Step]:
        widest = width = self._windows.widest
        empty = 0
        while window := self._window(direction, 0, width):
            is_owed = window.high >= self._first and window.low <= self._last
            is_to_come = direction > 0 and window.low <= (self._today or 0)
            if empty >= EMPTY_WINDOWS and not (is_owed or is_to_come):
                return
            results = yield from self._first_page(window)
            width = window.high - window.low + 1
            if results.is_rejected and width > 1:  # a short month, or it crosses the site's bound
                width //= 2
                continue
            if results.is_rejected and not is_owed:
                if self._may_have_entries(window.low):
                    self.cut_at = window.low
                return
            yield results.query, width == 1
            is_whole = self._answers.is_whole(results)
            if width > 1 and not is_whole:
                yield from sweep(self._scope, window, self._answers)
            self.low, self.high = min(self.low, window.low), max(self.high, window.high)
            empty = empty + 1 if is_whole and not results.documents else 0
            if not is_whole:
                width = max(1, width // 2)
            elif 2 * results.shown < self._answers.room:
                width = min(widest, 2 * width + 1)

    def _may_have_entries(self, day: int) -> bool:
        """Whether it is past, and the site has not said that its records begin later."""
        is_past = self._today is not None and day < self._today
        return is_past and date.fromordinal(day).year > self._windows.first_year

    def _finds_more_beyond(self, direction: int) -> Generator[Step, None, bool]:
        """Tries ever farther windows. All up to one that has entries is then owed."""
        widest = self._windows.widest
        distance = float(widest)
        while window := self._window(direction, round(distance), widest):
            results = yield from self._first_page(window)
            if results.documents or not (results.is_rejected or self._answers.is_whole(results)):
                self._first = min(self._first, window.low)
                self._last = max(self._last, window.high)
                return True
            # Few registers have dates to come, so those are tried more thinly.
            distance = (distance + 2 * widest) * SAMPLE_GROWTH ** (3 if direction > 0 else 1)
        return False

    def _window(self, direction: int, distance: int, width: int) -> Range | None:
        """Returns the one that lies so far beyond what has been searched, if the range does."""
        low = self.high + 1 + distance if direction > 0 else self.low - distance - width
        low, high = max(low, self.whole.low), min(low + width - 1, self.whole.high)
        return Range(self.whole.name, low, high) if low <= high else None

    def _first_page(self, window: Range) -> Generator[Step, None, Results]:
        query = within(self._scope, window)
        yield from self._answers.read(query, lambda _: False)
        return self._answers.results[query]
