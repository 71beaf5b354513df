"""Methods that estimate a term's matches in the source from the known documents that hold it."""

import math
from dataclasses import replace

import numpy as np

from crawler.query import Ending
from crawler.strategy.arrays import Floats, Ints
from crawler.strategy.baselines.baseline import Scoring
from crawler.strategy.history import Session
from crawler.strategy.interfaces import PageRequest
from crawler.strategy.stats import SourceStats

FIRST_SCALE = 2.0
LEAST_SCALE = 1.01  # at 1, no term would promise a new document
SCALE_STEP = 0.1
PAGES_OF_A_SMALL_QUERY = 20  # stands in for the return limit where none has shown
SMALLEST_SHARE = 0.25  # of the return limit


class Estimating(Scoring):
    """Takes a term to be as common in the unseen documents as in the known ones.

    Its matches are then its known documents times one scale, which each finished query corrects:
    it is a moving geometric mean of their matches over their known documents.
    """

    def __init__(self, stats: SourceStats) -> None:
        super().__init__(stats)
        self._log_scale = math.log(FIRST_SCALE)

    @property
    def scale(self) -> float:
        return max(LEAST_SCALE, math.exp(self._log_scale))

    def observe(self, session: Session) -> None:
        super().observe(session)
        known, progress = session.request.note.get("known"), session.progress
        if known and progress.hits and session.answer.ending not in (Ending.MORE, Ending.FAILED):
            matches = max(progress.hits, progress.total.count if progress.total else 0)
            self._log_scale += SCALE_STEP * (math.log(matches / known) - self._log_scale)

    def choose(self) -> PageRequest | None:
        request = super().choose()
        if request is None:
            return None
        known = self.stats.sample.frequencies[self.stats.term(request.query)]
        return replace(request, note={"known": int(known)})

    def matches(self, terms: Ints) -> Floats:
        return self.stats.sample.frequencies[terms].astype(np.float64) * self.scale


class Ntoulas(Estimating):
    """New documents per unit of cost (section 5.2), as if the ranking were random (section 6.2).

    With or without a return limit, the best term is then the most frequent one.
    """

    def scores(self, terms: Ints) -> Floats:
        matches = self.matches(terms)
        hits = self.hits(matches)
        # Terms that overflow all promise the same; the larger is surer to fill its pages.
        return self.new(hits) / self.cost(hits) * (1 + 1e-12 * matches)

    def hits(self, matches: Floats) -> Floats:
        return np.minimum(matches, self.stats.paging.limit or np.inf)

    def new(self, hits: Floats) -> Floats:
        return hits * (1 - 1 / self.scale)

    def cost(self, hits: Floats) -> Floats:
        """Requests: to send the query, to page through its hits, and to fetch the new documents."""
        return 1 + hits / self.stats.paging.size + self.new(hits)


class SmallQueries(Estimating):
    """Terms drawn from a range of matches that ends at the return limit (sections 6.1 and 7).

    When the range is empty it takes smaller terms, largest first, and last those that overflow.
    """

    def scores(self, terms: Ints) -> Floats:
        paging = self.stats.paging
        share = self.matches(terms) / (paging.limit or PAGES_OF_A_SMALL_QUERY * paging.size)
        scores = np.where(share > 1, -share, np.minimum(share, SMALLEST_SHARE))
        return scores + 1e-9 * self.stats.random.random(len(terms))
