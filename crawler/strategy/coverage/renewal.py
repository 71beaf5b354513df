"""Follows a later round's hunt for newly published documents, by the growth of the totals.

They are too small a share of a source for an audit to notice.
"""

import math

import numpy as np

from crawler.strategy.arrays import Ints
from crawler.strategy.coverage.gauge import Gauge
from crawler.strategy.coverage.unseen import Unseen
from crawler.strategy.knowledge import Knowledge

BUDGET = 0.24  # of the first crawl's query sessions
LEAST_BUDGET = 200  # a quarter of a small source's would go on asking for its totals
ENOUGH = 0.97  # of the growth in the totals
FEWEST_TERMS = 3
GROWTH_ERROR = 0.25
LEAST_DOUBT = 3  # documents: totals of a dozen terms prove nothing whole


class Renewal:
    """Made as a round ends, from what that round leaves."""

    def __init__(
        self, knowledge: Knowledge, gauge: Gauge, unseen: Unseen | None, first_sessions: int
    ) -> None:
        self._knowledge, self._left, self.first_sessions = knowledge, unseen, first_sessions
        self._totals = gauge.exact_totals()
        # A document with a term that was read to its end cannot have been there at the time.
        small = knowledge.sample.frequencies < 0.8 * (knowledge.paging.limit or np.inf)
        self._telltales = np.flatnonzero(knowledge.finished & small)

    def is_outstanding(self, gauge: Gauge) -> bool:
        """Whether new documents are likely to be unfound, with sessions left to look for them."""
        if len(self._knowledge.history.sessions) >= max(LEAST_BUDGET, BUDGET * self.first_sessions):
            return False
        if not (growths := self._growths(gauge)):
            return True
        matches = np.isin(self._knowledge.sample.terms_in(self._published()), list(growths))
        return bool(matches.sum() < ENOUGH * sum(growths.values()))

    def unseen(self, gauge: Gauge) -> Unseen | None:
        """What the round before left and what was published since, less this round's finds."""
        knowledge, left = self._knowledge, self._left
        if left is None or not (growths := self._growths(gauge)):
            return None
        grown, size = sum(growths.values()), knowledge.known_at_start + left.likely
        added = size * grown / sum(self._totals[term] for term in growths)
        error = added * (GROWTH_ERROR + 2 / math.sqrt(grown + 1))
        published = len(self._published())
        older = knowledge.sample.seen - knowledge.known_at_start - published
        if older > left.most:  # the round before was wrong about what it left
            return None
        ends = zip((left.fewest, left.likely, left.most), (-error, 0, error), strict=True)
        # To find about as many as were thought to be left shows that there were more.
        olds = ((max(old // 5, old - older), round(added + off)) for old, off in ends)
        fewest, likely, most = (old + max(0, new - published) for old, new in olds)
        return Unseen(fewest, likely, max(most, LEAST_DOUBT))

    def _growths(self, gauge: Gauge) -> dict[int, int]:
        """By term. Empty where totals are missing or vague, or removals hide what was added."""
        now = gauge.exact_totals()
        growths = {term: now[term] - self._totals[term] for term in now.keys() & self._totals}
        enough = len(growths) >= max(FEWEST_TERMS, len(self._totals))
        return growths if enough and min(growths.values()) >= 0 else {}

    def _published(self) -> Ints:
        """This round's finds that are newly published."""
        sample = self._knowledge.sample
        finds = np.arange(self._knowledge.known_at_start, sample.seen)
        owners = np.repeat(finds, sample.lengths[finds])
        return np.unique(owners[np.isin(sample.terms_in(finds), self._telltales)])
