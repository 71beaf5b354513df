"""Madhavan et al.'s iterative probing with TF-IDF (section 5.2)."""

from collections import deque

import numpy as np

from crawler.strategy.arrays import Floats, grown, largest
from crawler.strategy.baselines.baseline import Baseline
from crawler.strategy.interfaces import PageRequest
from crawler.strategy.stats import SourceStats

TERMS_PER_DOCUMENT = 25
MOST_DOCUMENTS = 0.8  # a term in a larger share is taken for part of a menu


class Madhavan(Baseline):
    """Sends the whole pool, then fills it from the documents that came.

    The pool has each document's top terms, in order of their summed TF-IDF. A term in only one
    document, or in too many, waits until its frequency is within those bounds.
    """

    def __init__(self, stats: SourceStats) -> None:
        super().__init__(stats)
        self._pool: deque[str] = deque()
        self._weights: Floats = np.zeros(0)  # TF-IDF, summed where the term was among the top
        self._weighed = 0  # documents

    def choose(self) -> PageRequest | None:
        if request := self.first_unread(self._pool):
            return request
        if self._weighed < len(self.stats.sample.learned):
            self._weigh_new_documents()
            self._fill_pool()
        return self.first_unread(self._pool)

    def _weigh_new_documents(self) -> None:
        sample = self.stats.sample
        idf = np.log(len(sample.learned) / np.maximum(sample.frequencies, 1))
        self._weights = grown(self._weights, len(idf))
        for document in sample.learned[self._weighed :]:
            terms = sample.terms_of(document)
            weights = terms.counts / terms.counts.sum() * idf[terms.ids]
            top = largest(weights, TERMS_PER_DOCUMENT)
            self._weights[terms.ids[top]] += weights[top]
        self._weighed = len(sample.learned)

    def _fill_pool(self) -> None:
        terms = self.unsent_terms()
        frequencies = self.stats.sample.frequencies[terms]
        usable = (frequencies > 1) & (frequencies <= MOST_DOCUMENTS * self._weighed)
        terms = terms[usable & (self._weights[terms] > 0)]
        self._pool = self.queue(terms[largest(self._weights[terms], len(terms))])
