"""Keeps a later round going while newly published documents are likely to be outstanding.

They are a small share of a source, too small for the estimate of its coverage to notice.
"""

import numpy as np

from crawler.strategy.coverage.gauge import Gauge
from crawler.strategy.knowledge import Knowledge

BUDGET = 0.22  # of the first crawl's query sessions; the last check comes on top
ENOUGH = 0.97  # of the growth in the totals


class Renewal:
    """Made as a round ends, from what that round leaves."""

    def __init__(self, knowledge: Knowledge, gauge: Gauge, first_sessions: int) -> None:
        self._knowledge, self.first_sessions = knowledge, first_sessions
        self._totals = gauge.exact_totals()
        # A document with a term that was read to its end cannot have been there at the time.
        small = knowledge.sample.frequencies < 0.8 * (knowledge.paging.limit or np.inf)
        self._telltales = np.flatnonzero(knowledge.finished & small)

    def is_outstanding(self, gauge: Gauge) -> bool:
        if len(self._knowledge.history.sessions) >= BUDGET * self.first_sessions:
            return False
        growths = {
            term: total - self._totals[term]
            for term, total in gauge.exact_totals().items()
            if term in self._totals
        }
        if len(growths) < 3:
            return True
        if min(growths.values()) < 0:  # removals hide how many were added
            return True
        return self._matches_found(list(growths)) < ENOUGH * sum(growths.values())

    def _matches_found(self, terms: list[int]) -> int:
        """The matches of some terms among this round's finds that are newly published."""
        sample = self._knowledge.sample
        finds = np.arange(self._knowledge.known_at_start, sample.seen)
        held, owners = sample.terms_in(finds), np.repeat(finds, sample.lengths[finds])
        published = np.isin(owners, owners[np.isin(held, self._telltales)])
        return int(np.count_nonzero(published & np.isin(held, terms)))
