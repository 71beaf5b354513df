"""How much each known document is like the unseen ones."""

import numpy as np
from numpy.typing import NDArray

from crawler.strategy.arrays import grown
from crawler.strategy.stats import SourceStats, whole_total

Floats32 = NDArray[np.float32]

LIKENESSES = ("short", "near unseen matches", "easily missed")
EASILY_MISSED = LIKENESSES.index("easily missed")
LATEST = 200  # documents, which stand in for those found since the last measuring


class Likeness:
    def __init__(self, stats: SourceStats) -> None:
        self._stats = stats
        self._sessions = 0  # how many are counted in `_hits`
        self._hits = np.zeros(0, np.float32)
        self._measured = np.ones((2, 1), np.float32)  # by document: nearness, and chance of escape

    def weights(self) -> Floats32:
        """For each of LIKENESSES and each document, a weight."""
        sample, sessions = self._stats.sample, self._stats.history.sessions
        hits = [hit for session in sessions[self._sessions :] for hit in session.answer.documents]
        self._hits, self._sessions = grown(self._hits, sample.seen), len(sessions)
        np.add.at(self._hits, np.array(hits, np.int64), np.float32(1))
        latest = np.median(self._measured[:, -LATEST:], axis=1, keepdims=True)
        since = np.repeat(latest, max(0, sample.seen - self._measured.shape[1]), axis=1)
        nearness, escape = np.hstack([self._measured, since])[:, : sample.seen]
        missed = escape / np.maximum(1, self._hits[: sample.seen])
        return np.array([1 / np.maximum(sample.lengths, 3), nearness, missed], np.float32)

    def measure(self) -> None:
        """Takes a pass over every document, to see what the terms that were sent say of it.

        Nearness is their mean of unseen matches per known one. Rarer terms count for more, since
        they say more of its subject. The chance of escape falls with how much of them was read.
        """
        stats, sample = self._stats, self._stats.sample
        if not sample.learned:
            return
        frequencies = sample.frequencies
        weights, unseen, read = np.zeros((3, len(frequencies)), np.float32)
        for term, progress in stats.sent_terms():
            known, total = int(frequencies[term]), whole_total(stats, progress)
            weights[term] = (known + 3) ** -0.5
            read[term] = progress.hits / max(progress.hits, known, total or 0)
            if total is not None:
                unseen[term] = min(5, max(0, total - known) / (known + 1))
            elif progress.next_page:
                unseen[term] = min(progress.finds.values()) / stats.paging.size + 0.05
        nearness = sample.sums(weights * unseen) / (sample.sums(weights) + np.float32(0.05))
        # An unseen document shares only some terms with the known one that it is like.
        escape = np.exp(-np.minimum(sample.sums(read), 20) / 2)
        self._measured = np.array([nearness, escape])
