"""Follows a later round's hunt for newly published documents, by the growth of the totals.

They are too small a share of a source for an audit to notice.
"""

import math

import numpy as np

from crawler.strategy.arrays import Ints
from crawler.strategy.coverage.totals import TotalsEstimator
from crawler.strategy.interfaces import REFRESH_SHARE, Unseen
from crawler.strategy.limits import SHARE_OF_LIMIT
from crawler.strategy.stats import SourceStats

SEARCHING = 0.96  # of the round's sessions, so that it can end on an estimate within them
LEAST_BUDGET = 200  # a third of a small source's would go on asking for its totals
# The last few new documents cost the most to find.
ENOUGH = 0.97  # of the growth in the totals
FEWEST_TERMS = 3  # the growth of fewer totals may reflect one subject
GROWTH_ERROR = 0.25  # new documents may use the common terms more or less than old ones
LEAST_DOUBT = 3  # documents: totals of a dozen terms prove nothing whole
METHOD = "the growth of the totals since the last round"


class RefreshEstimator:
    """Made as a round ends, from what that round leaves."""

    def __init__(
        self,
        stats: SourceStats,
        totals_estimator: TotalsEstimator,
        unseen: Unseen | None,
        first_sessions: int,
    ) -> None:
        self._stats, self._left, self.first_sessions = stats, unseen, first_sessions
        self._totals = totals_estimator.exact_totals()
        # A document with a term that was read to its end cannot have been there at the time.
        small = stats.sample.frequencies < SHARE_OF_LIMIT * (stats.paging.limit or np.inf)
        self._finished_terms = np.flatnonzero(stats.finished & small)

    def is_outstanding(self, totals_estimator: TotalsEstimator) -> bool:
        """Whether new documents are likely to be unfound, with sessions left to look for them."""
        budget = max(LEAST_BUDGET, SEARCHING * REFRESH_SHARE * self.first_sessions)
        if len(self._stats.history.sessions) >= budget:
            return False
        if not (growths := self._growths(totals_estimator)):
            return True
        matches = np.isin(self._stats.sample.terms_in(self._published()), list(growths))
        return bool(matches.sum() < ENOUGH * sum(growths.values()))

    def unseen(self, totals_estimator: TotalsEstimator) -> Unseen | None:
        """What the round before left and what was published since, less this round's finds."""
        stats, left = self._stats, self._left
        if left is None or not (growths := self._growths(totals_estimator)):
            return None
        grown, size = sum(growths.values()), stats.known_at_start + left.likely
        added = size * grown / sum(self._totals[term] for term in growths)
        error = added * (GROWTH_ERROR + 2 / math.sqrt(grown + 1))
        published = len(self._published())
        older = stats.sample.seen - stats.known_at_start - published
        if older > left.most:  # the round before was wrong about what it left
            return None
        ends = zip(left.numbers, (-error, 0, error), strict=True)
        # To find about as many as were thought to be left shows that there were more.
        olds = ((max(old // 5, old - older), round(added + off)) for old, off in ends)
        fewest, likely, most = (old + max(0, new - published) for old, new in olds)
        return Unseen(fewest, likely, max(most, LEAST_DOUBT), METHOD)

    def _growths(self, totals_estimator: TotalsEstimator) -> dict[int, int]:
        """By term. Empty where totals are missing or vague, or removals hide what was added."""
        now = totals_estimator.exact_totals()
        growths = {term: now[term] - self._totals[term] for term in now.keys() & self._totals}
        enough = len(growths) >= max(FEWEST_TERMS, len(self._totals))
        return growths if enough and min(growths.values()) >= 0 else {}

    def _published(self) -> Ints:
        """This round's finds that are newly published."""
        sample = self._stats.sample
        finds = np.arange(self._stats.known_at_start, sample.seen)
        owners = np.repeat(finds, sample.lengths[finds])
        return np.unique(owners[np.isin(sample.terms_in(finds), self._finished_terms)])
