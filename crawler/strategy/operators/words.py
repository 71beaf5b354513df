"""Which words to peel a part with, judged by the known documents in and near it."""

from itertools import chain

import numpy as np

from crawler.strategy.arrays import Floats, Ints, largest
from crawler.strategy.knowledge import Knowledge
from crawler.strategy.operators.exclusion import MOST_ENTRIES, Excluder
from crawler.strategy.operators.parts import Part

Shares = list[tuple[str, float]]  # words, best first, each with the share that should hold it

CANDIDATES = 60
LIKENESS = 0.2  # a document's weight, for each earlier word that it holds
NEAR, NEAR_WEIGHT = 100, 0.1  # the latest documents, whatever part they were in
PRIOR = 3  # documents' worth of belief in a word's share of the whole source
LONG_CHAIN = 50  # peels; from there on only the latest tell what is left
LATEST_FINDS = 500


class Words:
    def __init__(self, knowledge: Knowledge, excluder: Excluder) -> None:
        self._knowledge, self._excluder = knowledge, excluder
        self._ranked: dict[Part, tuple[int, Shares]] = {}

    def holding(self, part: Part, share: float, afresh: bool) -> Shares:
        """Words that about `share` of what is left of a part should hold."""
        ranked_at, ranked = self._ranked.get(part, (0, []))
        peels = len(part.peels)
        if afresh or not ranked or peels - ranked_at > min(10, peels // 20):
            ranked = self._rank(part, share)
            if peels >= 20:
                self._ranked[part] = peels, ranked
        return ranked

    def small(self, part: Part) -> Shares:
        """Words to join where none can be excluded: in several late finds, and in few others."""
        knowledge, sample = self._knowledge, self._knowledge.sample
        latest = np.array(sample.learned[-LATEST_FINDS:], np.int64)
        terms, counts = np.unique(sample.terms_in(latest), return_counts=True)
        frequencies = sample.frequencies[terms]
        usable = knowledge.unsent[terms] & ~self._excluder.earlier(part)[terms]
        usable &= 2 * frequencies <= knowledge.paging.size
        best = largest((counts - 0.8) / (frequencies + PRIOR) * usable, 4 * CANDIDATES)
        best = best[usable[best]]
        return self._named(terms[best].astype(np.int64), frequencies[best] / len(sample.learned))

    def _rank(self, part: Part, wanted_share: float) -> Shares:
        sample = self._knowledge.sample
        documents, weights = self._evidence(part)
        if not len(documents):
            return []
        lengths, terms = sample.lengths[documents], sample.terms_in(documents)
        earlier = self._excluder.earlier(part)
        # What is left resembles the documents that few of the earlier words have taken.
        takers = np.add.reduceat(earlier[terms], np.cumsum(lengths) - lengths, dtype=np.int64)
        weights = weights * LIKENESS ** np.minimum(takers, 20)
        weights /= weights.sum()
        held = np.bincount(terms, np.repeat(weights, lengths))
        present = np.flatnonzero(held > 0)
        present = present[sample.plain[present] & ~earlier[present]]
        # The documents that are left are the shorter ones, and hold any word less often.
        overall = 0.5 * sample.frequencies[present] / len(sample.learned)
        prior = PRIOR / (PRIOR + 1 / (weights**2).sum())
        shares = (1 - prior) * held[present] + prior * overall
        nearness = np.minimum(shares / wanted_share, (1 - shares) / (1 - wanted_share))
        best = largest(nearness, CANDIDATES + len(part.useless))
        return self._named(present[best], shares[best])

    def _evidence(self, part: Part) -> tuple[Ints, Floats]:
        sample = self._knowledge.sample
        lengths, near = sample.lengths, np.array(sample.learned[-NEAR:], np.int64)
        page_entries = self._knowledge.paging.size * lengths[near].sum() / max(1, len(near))
        count = max(1, int(MOST_ENTRIES / max(1, page_entries)))
        pages = part.pages[-count:]
        if len(part.peels) < LONG_CHAIN:
            pages = part.pages[:1] + part.pages[:: -(1 + len(part.pages) // count)]
        own = np.unique(np.fromiter(chain.from_iterable(pages), np.int64))
        documents = np.concatenate([own, near])
        weights = np.repeat([1, NEAR_WEIGHT], [len(own), len(near)])
        learned = lengths[documents] > 0
        return documents[learned], weights[learned]

    def _named(self, terms: Ints, shares: Floats) -> Shares:
        words = self._knowledge.vocabulary.words
        return list(zip(map(words.__getitem__, terms.tolist()), shares.tolist(), strict=True))
