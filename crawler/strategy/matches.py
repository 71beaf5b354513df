"""How many matches a query has, by the source's word and by the documents known."""

from dataclasses import dataclass
from itertools import islice

import numpy as np

from crawler.strategy.history import Reading
from crawler.strategy.knowledge import Knowledge

HITS_COMPARED = 200


@dataclass(frozen=True, slots=True)
class Matches:
    """The matches of one term that was sent."""

    total: int | None  # None where the source gives none, or one that cannot be the whole count
    holders: int  # known documents whose text holds the term
    literal: int  # hits whose text holds it
    foreign: int  # hits whose text does not: the source stems, or indexes more than it shows
    pending: int  # hits whose text is not known yet

    @classmethod
    def of(cls, knowledge: Knowledge, term: int, reading: Reading) -> "Matches":
        sample = knowledge.sample
        latest = (hit for page in reversed(reading.pages.values()) for hit in page)
        hits = np.array(list(set(islice(latest, HITS_COMPARED))), np.int64)
        learned = int(np.count_nonzero(sample.lengths[hits]))
        literal = int(np.count_nonzero(sample.terms_in(hits) == term))
        holders = int(sample.frequencies[term])
        total = whole_total(knowledge, reading)
        return cls(total, holders, literal, learned - literal, len(hits) - learned)

    @property
    def known(self) -> int:
        """Known documents that surely match."""
        return self.holders + self.foreign + self.pending

    @property
    def typically_known(self) -> float:
        """Known documents that match, if as many lack the term as among the hits."""
        return max(self.known, (self.holders + self.pending) / self.literal_share)

    @property
    def literal_share(self) -> float:
        return (self.literal + 1) / (self.literal + self.foreign + 1)


def whole_total(knowledge: Knowledge, reading: Reading) -> int | None:
    """A query's total, unless it looks like the number at which the source stops counting."""
    total, paging = reading.total, knowledge.paging
    return (
        None if total is None or total.count in (paging.limit, paging.count_limit) else total.count
    )
