"""How much the known documents that hold a term are like the unseen ones."""

import numpy as np
from numpy.typing import NDArray

from crawler.strategy.arrays import Ints, grown
from crawler.strategy.stats import SourceStats, whole_total

Floats32 = NDArray[np.float32]

# Each feature weighs the known documents in one way; `_weights` has them in this order.
TERM_FEATURES = ("hit once", "short", "near unseen matches")
SHRINKAGE = 5  # a term is taken to be in this many ordinary documents besides its own
RECOMPUTE_GROWTH = 1.08  # in sessions: nearness takes a pass over every document


class TermFeatures:
    def __init__(self, stats: SourceStats) -> None:
        self._stats = stats
        self._sessions = 0  # how many are counted in `_hits`
        self._hits = np.zeros(0, np.int64)
        self._nearness = np.zeros(0, np.float32)
        self._recompute_due = 0.0
        self._applied = np.zeros((len(TERM_FEATURES), 0), np.float32)  # by document
        self._sums = np.zeros((len(TERM_FEATURES), 0), np.float32)  # of those weights, by term
        self._means = np.ones((len(TERM_FEATURES), 1), np.float32)

    def lifts(self, terms: Ints) -> Floats32:
        """For each feature and term, the log of its documents' mean weight over the usual one."""
        frequencies = self._stats.sample.frequencies
        self._sums = grown(self._sums, len(frequencies))
        sums = np.maximum(self._sums.take(terms, axis=1), 0) / self._means
        documents = (frequencies[terms] + SHRINKAGE).astype(np.float32)
        lifts: Floats32 = np.log((sums + SHRINKAGE) / documents)
        return lifts

    def update(self) -> None:
        sample = self._stats.sample
        lengths = sample.lengths
        self._applied = grown(self._applied, sample.seen)
        self._sums = grown(self._sums, len(sample.frequencies))
        for feature, weights in enumerate(self._weights() * (lengths > 0)):
            change = weights - self._applied[feature, : sample.seen]
            changed = np.flatnonzero(change)
            amounts = np.repeat(change[changed], lengths[changed])
            np.add.at(self._sums[feature], sample.terms_in(changed), amounts)
            self._applied[feature, : sample.seen] = weights
            self._means[feature] = max(1e-9, weights @ lengths / max(1, lengths.sum()))

    def _weights(self) -> Floats32:
        sample, sessions = self._stats.sample, self._stats.history.sessions
        hits = [hit for session in sessions[self._sessions :] for hit in session.answer.documents]
        self._hits, self._sessions = grown(self._hits, sample.seen), len(sessions)
        np.add.at(self._hits, np.array(hits, np.int64), 1)
        if len(sessions) >= self._recompute_due:
            self._nearness, self._recompute_due = (
                self._measure_nearness(),
                len(sessions) * RECOMPUTE_GROWTH + 10,
            )
        nearness = np.full(sample.seen, self._means[-1, 0])
        nearness[: len(self._nearness)] = self._nearness
        once, short = self._hits[: sample.seen] <= 1, 1 / np.maximum(sample.lengths, 3)
        return np.array([once, short, nearness], np.float32)

    def _measure_nearness(self) -> Floats32:
        """For each document: unseen matches per known one, averaged over its terms that were sent.

        Rarer terms count for more, since they say more of its subject.
        """
        stats, sample = self._stats, self._stats.sample
        frequencies = sample.frequencies
        weights, unseen = np.zeros((2, len(frequencies)), np.float32)
        for term, progress in stats.sent_terms():
            known, total = int(frequencies[term]), whole_total(stats, progress)
            weights[term] = (known + 3) ** -0.5
            if total is not None:
                unseen[term] = min(5, max(0, total - known) / (known + 1))
            elif progress.next_page:
                unseen[term] = min(progress.finds.values()) / stats.paging.size + 0.05
        return sample.sums(weights * unseen) / (sample.sums(weights) + np.float32(0.05))
