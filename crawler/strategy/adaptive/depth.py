"""Finds how deep a source lets a query be read, where it can jump to any page.

Under a return limit this changes the cost by a few percent either way. With none it saves 7%:
see the source `ng20` in benchmarks.selectors.
"""

import itertools

from crawler.strategy.history import QueryProgress, Session
from crawler.strategy.interfaces import PageRequest
from crawler.strategy.stats import SourceStats


class DepthSearch:
    """Asks for ever deeper pages of the largest query. They are the least likely to be known."""

    def __init__(self, stats: SourceStats) -> None:
        self._stats = stats
        self._progress: list[QueryProgress] = []  # the largest so far, and those read since

    def observe(self, session: Session) -> None:
        self._progress.append(session.progress)

    def propose(self) -> PageRequest | None:
        paging = self._stats.paging
        if not self._progress:
            return None
        progress = max(self._progress, key=self._matches)
        self._progress = [progress]
        if progress.failed or paging.last_page or not self._stats.controls.can_jump:
            return None
        filled = self._matches(progress) // paging.size
        if progress.last_page is None:
            goal = min(filled, self._round_page_after(paging.deepest))
            worthwhile = goal >= 1.2 * paging.deepest
        else:
            goal = (paging.deepest + progress.last_page + 1) // 2
            worthwhile = True
        if goal <= paging.deepest or not worthwhile:
            return None
        page = next((page for page in (goal - 1, goal) if page not in progress.pages), None)
        return PageRequest(progress.query, page) if page else None

    def _matches(self, progress: QueryProgress) -> int:
        total = progress.total
        return total.count if total else self._stats.known_matches(progress.query)

    def _round_page_after(self, page: int) -> int:
        """Limits are round numbers, and the page at the limit usually says that it is the last."""
        size = self._stats.paging.size
        limits = (int(digit * 10**power) for power in itertools.count(1) for digit in (1, 2, 5))
        return next(last for limit in limits if (last := -(-limit // size)) > page)
