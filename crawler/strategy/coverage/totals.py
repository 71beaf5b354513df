"""How far a source's totals can be trusted, by the queries that were read to their end."""

from dataclasses import dataclass
from itertools import islice

import numpy as np

from crawler.strategy.knowledge import Knowledge

QUERIES = 300
ENOUGH = 8


@dataclass(frozen=True)
class Trust:
    returned: float  # documents returned for each match that the totals count
    literal: float  # known documents that hold the term, for each match
    scatter: float  # by what share a single total differs from the documents that hold its term

    @classmethod
    def of(cls, knowledge: Knowledge) -> "Trust | None":
        sample, limit = knowledge.sample, knowledge.paging.limit or np.inf
        frequencies, lengths = sample.frequencies, sample.lengths
        whole = (
            (reading.total.count, len(hits), frequencies[term])
            for term, reading in islice(knowledge.term_readings(), 10 * QUERIES)
            if reading.total and 0 < reading.total.count < limit and reading.finished
            if lengths[max(hits := reading.documents())]
        )
        rows = list(islice(whole, QUERIES))
        if len(rows) < ENOUGH:
            return None
        totals, returned, holders = np.array(rows).T
        literal = holders.sum() / totals.sum()
        scatter = np.abs(holders - literal * totals).sum() / holders.sum()
        return cls(returned.sum() / totals.sum(), literal, scatter)

    def describe(self) -> str:
        if self.returned < 0.97:
            return f"too high: {self.returned:.0%} of the matches counted are returned"
        if self.returned > 1.03:
            return "too low: more matches are returned than counted"
        if self.literal < 0.95:
            return f"accurate, but only {self.literal:.0%} of the matches show the word itself"
        return "accurate"
