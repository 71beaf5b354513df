"""Valkanas et al.'s rank-aware method (section 6.2)."""

import numpy as np

from crawler.strategy.arrays import Floats, Ints, grown
from crawler.strategy.baselines.estimating import Ntoulas
from crawler.strategy.history import Session
from crawler.strategy.interfaces import HARVEST
from crawler.strategy.stats import SourceStats

RANKING_WEIGHT = 0.5  # the paper's ω
UNKNOWN_PLACE = 0.5


class RankingCopy:
    """An approximation of the source's ranking, and how wrong it was when last tried.

    A hit's place is its position divided by the query's matches. A document is expected at the
    mean of its earlier places, and its error is how far from there it last appeared.
    """

    def __init__(self, stats: SourceStats) -> None:
        self._stats = stats
        self._places: dict[int, tuple[float, int]] = {}  # the mean, and of how many
        self._uncounted: dict[int, float] = {}  # errors that `_sums` does not hold yet
        self._counted: Floats = np.zeros(0)  # by document
        self._sums: Floats = np.zeros(0)  # by term

    def observe(self, session: Session) -> None:
        paging, total = self._stats.paging, session.progress.total
        documents = session.answer.documents
        before = (session.request.page - 1) * paging.size
        matches = max(before + len(documents), total.count if total else paging.limit or 0)
        for position, document in enumerate(documents, before):
            place = (position + 0.5) / matches
            expected, times = self._places.get(document, (UNKNOWN_PLACE, 0))
            self._places[document] = expected + (place - expected) / (times + 1), times + 1
            self._uncounted[document] = abs(place - expected)

    def errors(self, terms: Ints) -> Floats:
        """For each term, the mean error of the known documents that hold it."""
        sample = self._stats.sample
        self._counted = grown(self._counted, sample.seen)
        self._sums = grown(self._sums, len(sample.frequencies))
        documents = np.fromiter(self._uncounted, np.int64)
        documents = documents[sample.lengths[documents] > 0]
        errors = np.fromiter(map(self._uncounted.pop, documents.tolist()), np.float64)
        changes = np.repeat(errors - self._counted[documents], sample.lengths[documents])
        np.add.at(self._sums, sample.terms_in(documents), changes)
        self._counted[documents] = errors
        return self._sums[terms] / sample.frequencies[terms]


class Valkanas(Ntoulas):
    """Weighs a term's new documents against what its hits would teach about the ranking.

    The score is ((1 - ω) P_new + ω RankingGain) / Cost. P_new ignores the return limit, as in the
    paper, so under a small limit this chooses much as `Ntoulas` does.
    """

    def __init__(self, stats: SourceStats) -> None:
        super().__init__(stats)
        self.ranking = RankingCopy(stats)

    def observe(self, session: Session) -> None:
        super().observe(session)
        if session.request.purpose == HARVEST:
            self.ranking.observe(session)

    def scores(self, terms: Ints) -> Floats:
        matches = self.matches(terms)
        hits = self.hits(matches)
        gain = self.ranking.errors(terms) * hits
        return ((1 - RANKING_WEIGHT) * self.new(matches) + RANKING_WEIGHT * gain) / self.cost(hits)
