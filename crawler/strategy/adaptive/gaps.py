"""Where in a term's list its unseen matches are."""

import math

import numpy as np

from crawler.strategy.adaptive.likeness import Floats32
from crawler.strategy.arrays import Ints
from crawler.strategy.history import QueryProgress
from crawler.strategy.stats import Matches, SourceStats, whole_total

NEARBY = 1.5  # pages to either side, whose known documents speak for a page's unseen ones
SHRINKAGE = 3  # so many ordinary documents are taken to be near a page besides its own


class Gaps:
    """A gap is a run of unread pages. As much of it is unseen as known documents do not fill.

    `holders` are the term's known documents in their likely order, and `weights` says how easily
    each would have been missed.
    """

    def __init__(
        self, stats: SourceStats, progress: QueryProgress, holders: Ints, weights: Floats32
    ) -> None:
        self._runs, self._size, self._weights = progress.runs, stats.paging.size, weights
        page_of = {hit: page for page, hits in progress.pages.items() for hit in hits}
        hits, pages = np.fromiter(page_of, np.int64), np.zeros(stats.sample.seen, np.int32)
        pages[hits] = np.fromiter(page_of.values(), np.int32)
        self._pages = pages[holders]  # on which each was hit, or 0
        learned = int(np.count_nonzero(stats.sample.lengths[hits]))
        literal = int(np.count_nonzero(self._pages))
        total = whole_total(stats, progress)
        self.matches = Matches(total, len(holders), literal, learned - literal, len(hits) - learned)

    def around(self, page: int, count: float) -> tuple[float | None, float]:
        """The unseen share of the page's gap, if its end is known, and the page's lift within it.

        `count` is the likely number of matches.
        """
        before = max((last for _, last in self._runs if last < page), default=0)
        after = min((first for first, _ in self._runs if first > page), default=0)
        # Cutting in the middle of the pages beside it forgives an order that is a little off.
        span = slice(self._middle(before, count), self._middle(after, count) if after else None)
        known = self._weights[span][self._pages[span] == 0]
        end = min(count, (after - 1) * self._size) if after else count
        room = max(1, end - before * self._size)
        unseen = max(0, room - len(known) / self.matches.literal_share)
        share = (unseen + 0.2) / room if after or self.matches.total is not None else None
        return share, _lift(known, page - before - 0.5, len(known) * self._size / room)

    def _middle(self, page: int, count: float) -> int:
        if not page:
            return 0
        listed = (self._pages == page).nonzero()[0]
        if len(listed):
            return int(listed[len(listed) // 2])
        return round(min(1, (page - 0.5) * self._size / count) * len(self._pages))


def _lift(weights: Floats32, depth: float, per_page: float) -> float:
    """The log of the mean weight near a depth, in pages, over the mean of all."""
    if len(weights) <= SHRINKAGE:
        return 0
    near = weights[max(0, round((depth - NEARBY) * per_page)) : round((depth + NEARBY) * per_page)]
    return math.log(
        (near.sum() * len(weights) / weights.sum() + SHRINKAGE) / (len(near) + SHRINKAGE)
    )
