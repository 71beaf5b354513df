"""Finds how deep a source lets a query be read, where it can jump to any page."""

import itertools

from crawler.strategy.history import Reading, Session
from crawler.strategy.interfaces import PageRequest
from crawler.strategy.knowledge import Knowledge


class Sounding:
    """Asks for ever deeper pages of the largest query. They are the least likely to be known."""

    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self._readings: list[Reading] = []  # the largest so far, and those read since

    def observe(self, session: Session) -> None:
        self._readings.append(session.reading)

    def propose(self) -> PageRequest | None:
        paging = self._knowledge.paging
        if not self._readings:
            return None
        reading = max(self._readings, key=self._matches)
        self._readings = [reading]
        if reading.failed or paging.last_page or not self._knowledge.controls.can_jump:
            return None
        filled = self._matches(reading) // paging.size
        if reading.last_page is None:
            goal = min(filled, self._round_page_after(paging.deepest))
            worthwhile = goal >= 1.2 * paging.deepest
        else:
            goal = (paging.deepest + reading.last_page + 1) // 2
            worthwhile = True
        if goal <= paging.deepest or not worthwhile:
            return None
        page = next((page for page in (goal - 1, goal) if page not in reading.pages), None)
        return PageRequest(reading.query, page) if page else None

    def _matches(self, reading: Reading) -> int:
        total = reading.total
        return total.count if total else self._knowledge.known_matches(reading.query)

    def _round_page_after(self, page: int) -> int:
        """Limits are round numbers, and the page at the limit usually says that it is the last."""
        size = self._knowledge.paging.size
        limits = (int(digit * 10**power) for power in itertools.count(1) for digit in (1, 2, 5))
        return next(last for limit in limits if (last := -(-limit // size)) > page)
