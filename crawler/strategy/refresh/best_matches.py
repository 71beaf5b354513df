"""Single pages of a site that ranks by relevance. Its first pages hold the short documents, which
have the fewest words to be found by."""

import numpy as np

from crawler.strategy.adaptive.order import HitOrder
from crawler.strategy.arrays import Floats, Ints
from crawler.strategy.refresh.cover import Cover
from crawler.strategy.stats import SourceStats

BEST_MATCHES = "best matches"


class RankedPages:
    """The known documents that BM25 puts on the next page of each word that has several."""

    def __init__(self, stats: SourceStats, terms: int) -> None:
        self._stats, self._order = stats, HitOrder(stats)
        self._order.by_relevance = True
        self.terms = np.flatnonzero(stats.sample.frequencies[:terms] > stats.paging.size)
        self._rows = np.full((len(self.terms), stats.paging.size), -1)
        for term in self.terms.tolist():
            self.turn(term)

    def page(self, term: int) -> int | None:
        progress = self._stats.progress(term)
        return self._stats.paging.next_page(progress) if progress else 1

    def turn(self, term: int) -> None:
        """Brings a word's page up to date."""
        if (row := np.searchsorted(self.terms, term)) < len(self.terms) and self.terms[row] == term:
            size, page = self._rows.shape[1], self.page(term)
            hits: Ints = self._order.holders(term)[((page or 1) - 1) * size :][: size * bool(page)]
            self._rows[row] = -1
            self._rows[row, : len(hits)] = np.where(hits < self._stats.known_at_start, hits, -1)

    def gains(self, cover: Cover) -> Floats:
        """Returns, for each of `terms`, the weight that its next page would newly cover."""
        gains: Floats = np.append(cover.open_weights(), 0)[self._rows].sum(axis=1)
        return gains
