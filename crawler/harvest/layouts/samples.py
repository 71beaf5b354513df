"""Chooses the pages of one run to compare, and says when that is due."""

from collections import Counter, deque
from dataclasses import dataclass

from crawler.reading.data import strings
from crawler.source import Document

FIRST = 8  # pages, which wait for each other: as many as are fetched at once
LATEST, ODD = 6, 10  # pages that are compared with those
LARGEST = 2_000_000  # bytes of a page that is kept
# A comparison costs as much as reading 100 pages, so they grow rarer as the layout holds.
ROUTINE, IN_DOUBT = 8, 2  # times the pages that had come at the last one
RECURRING = range(3, 7)  # the pages with a new line that are kept: the third to the sixth
LINES_COUNTED = 20_000


@dataclass
class ChosenPage:
    number: int
    page: Document
    title: str  # of its hit
    url: str  # that was asked for
    is_new: bool = False  # so it is what is stored, which a revisit need not be
    again: Document | None = None
    arrival: int = 0


class Samples:
    """A page is odd if it lacks a usual part, or has a line that has begun to recur."""

    def __init__(self) -> None:
        self.pages = self._compared_at = 0
        self._first: list[ChosenPage] = []
        self._latest: deque[ChosenPage] = deque(maxlen=LATEST)
        self._odd: deque[ChosenPage] = deque(maxlen=ODD)
        self._lines: Counter[int] = Counter()
        self._is_in_doubt = False
        self._misses = 0  # comparisons that changed nothing

    def add(self, sample: ChosenPage) -> None:
        self.pages = sample.arrival = self.pages + 1
        if len(sample.page.response.body) > LARGEST:
            return
        (self._first if len(self._first) < FIRST else self._latest).append(sample)
        times = self._recurrence(sample.page)
        lacks_a_part = sample.page.left_out.lacks_usual_part
        if (times or lacks_a_part) and self.pages > FIRST:
            self._odd.append(sample)
            self._is_in_doubt |= lacks_a_part or times == RECURRING[-1]

    def chosen(self) -> list[ChosenPage]:
        """Returns them in the order in which they came."""
        by_number = {each.number: each for each in (*self._first, *self._odd, *self._latest)}
        return sorted(by_number.values(), key=lambda each: each.arrival)

    def are_due(self, is_young: bool, is_last_chance: bool = False) -> bool:
        """`is_young` says that the layout rests on too few pages."""
        before = self._compared_at
        if self.pages <= max(1, before):
            return False
        if is_young and before < FIRST:
            return True
        if self.pages < FIRST:
            return False
        if is_last_chance:
            return self._is_in_doubt or bool(self._odd) or self.pages >= ROUTINE / 2 * before
        wait = (IN_DOUBT**self._misses if self._is_in_doubt else ROUTINE) * before
        return self.pages >= max(min(wait, ROUTINE * before), before + LATEST)

    def take(self) -> list[ChosenPage]:
        """Returns the chosen ones for a comparison."""
        chosen, self._compared_at, self._is_in_doubt = self.chosen(), self.pages, False
        self._odd.clear()
        return chosen

    def note_outcome(self, has_changed: bool) -> None:
        self._misses = 0 if has_changed else min(3, self._misses + 1)

    def _recurrence(self, page: Document) -> int:
        """Returns how many pages have had its most telling new line, or 0 if it has none."""
        if len(self._lines) > LINES_COUNTED:
            self._lines = Counter({line: n for line, n in self._lines.items() if n > 1})
        lines = set((page.text or "").split("\n", 500)).difference(strings(dict(page.fields)))
        hashes = [hash(line) for line in lines if not line[:1].isdigit()]
        self._lines.update(hashes)
        if self.pages <= FIRST:  # what the first pages share is compared anyway
            self._lines.update({h: RECURRING.stop for h in hashes if self._lines[h] in RECURRING})
        return max((self._lines[h] for h in hashes if self._lines[h] in RECURRING), default=0)
