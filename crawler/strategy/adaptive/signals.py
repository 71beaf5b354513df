"""How much the known documents that hold a term are like the unseen ones."""

import numpy as np
from numpy.typing import NDArray

from crawler.strategy.arrays import Ints, grown
from crawler.strategy.knowledge import Knowledge
from crawler.strategy.matches import whole_total

Singles = NDArray[np.float32]

# Each signal weighs the known documents in one way; `_weights` has them in this order.
SIGNALS = ("hit once", "short", "near unseen matches")
SHRINKAGE = 5  # a term is taken to be in this many ordinary documents besides its own
SURVEY_GROWTH = 1.08


class Signals:
    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self._sessions = 0  # how many are counted in `_hits`
        self._hits = np.zeros(0, np.int64)
        self._nearness = np.zeros(0, np.float32)
        self._survey_due = 0.0
        self._applied = np.zeros((len(SIGNALS), 0), np.float32)  # by document
        self._sums = np.zeros((len(SIGNALS), 0), np.float32)  # of those weights, by term
        self._means = np.ones((len(SIGNALS), 1), np.float32)

    def lifts(self, terms: Ints) -> Singles:
        """For each signal and term, the log of its documents' mean weight over the usual one."""
        frequencies = self._knowledge.sample.frequencies
        self._sums = grown(self._sums, len(frequencies))
        sums = np.maximum(self._sums.take(terms, axis=1), 0) / self._means
        documents = (frequencies[terms] + SHRINKAGE).astype(np.float32)
        lifts: Singles = np.log((sums + SHRINKAGE) / documents)
        return lifts

    def update(self) -> None:
        sample = self._knowledge.sample
        lengths = sample.lengths
        self._applied = grown(self._applied, sample.seen)
        self._sums = grown(self._sums, len(sample.frequencies))
        for signal, weights in enumerate(self._weights() * (lengths > 0)):
            change = weights - self._applied[signal, : sample.seen]
            changed = np.flatnonzero(change)
            amounts = np.repeat(change[changed], lengths[changed])
            np.add.at(self._sums[signal], sample.terms_in(changed), amounts)
            self._applied[signal, : sample.seen] = weights
            self._means[signal] = max(1e-9, weights @ lengths / max(1, lengths.sum()))

    def _weights(self) -> Singles:
        sample, sessions = self._knowledge.sample, self._knowledge.history.sessions
        hits = [hit for session in sessions[self._sessions :] for hit in session.answer.documents]
        self._hits, self._sessions = grown(self._hits, sample.seen), len(sessions)
        np.add.at(self._hits, np.array(hits, np.int64), 1)
        if len(sessions) >= self._survey_due:
            self._nearness, self._survey_due = self._survey(), len(sessions) * SURVEY_GROWTH + 10
        nearness = np.full(sample.seen, self._means[-1, 0])
        nearness[: len(self._nearness)] = self._nearness
        once, short = self._hits[: sample.seen] <= 1, 1 / np.maximum(sample.lengths, 3)
        return np.array([once, short, nearness], np.float32)

    def _survey(self) -> Singles:
        """For each document: unseen matches per known one, averaged over its terms that were sent.

        Rarer terms count for more, since they say more of its subject.
        """
        knowledge, sample = self._knowledge, self._knowledge.sample
        frequencies = sample.frequencies
        say, unseen = np.zeros((2, len(frequencies)), np.float32)
        for term, reading in knowledge.term_readings():
            known, total = int(frequencies[term]), whole_total(knowledge, reading)
            say[term] = (known + 3) ** -0.5
            if total is not None:
                unseen[term] = min(5, max(0, total - known) / (known + 1))
            elif reading.next_page:
                unseen[term] = min(reading.finds.values()) / knowledge.paging.size + 0.05
        return sample.sums(say * unseen) / (sample.sums(say) + np.float32(0.05))
