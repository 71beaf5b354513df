"""What the known documents that hold a term say of its unseen matches."""

import numpy as np

from crawler.strategy.adaptive.likeness import EASILY_MISSED, LIKENESSES, Floats32, Likeness
from crawler.strategy.adaptive.order import HitOrder
from crawler.strategy.arrays import Ints, grown
from crawler.strategy.history import QueryProgress
from crawler.strategy.stats import SourceStats

TERM_FEATURES = (*LIKENESSES, "easily missed, within the limit", "unlike any query sent")
SHRINKAGE = 5  # a term is taken to be in this many ordinary documents besides its own
RECOMPUTE_GROWTH = 1.1  # in sessions: measuring takes a pass over every document
RECOUNT_GROWTH = 1.2  # in a query's hits, so that a long list is not counted at every page
MOST_COUNTED = 10_000  # hits; this bounds the memory that counting takes


class TermFeatures:
    def __init__(self, stats: SourceStats, order: HitOrder) -> None:
        self._stats, self._order = stats, order
        self._likeness = Likeness(stats)
        self._recompute_due = 0.0
        self._applied = np.zeros((len(LIKENESSES), 0), np.float32)  # the weights, by document
        self._sums = np.zeros((len(LIKENESSES), 0), np.float32)  # of those weights, by term
        self._means = np.ones((len(LIKENESSES), 1), np.float32)
        self._within_limit = np.zeros(0, np.float32)  # by term
        self._overlaps = np.zeros(0, np.float32)  # the most of its documents that one query hit
        self._sessions = 0  # how many are counted in `_overlaps`
        self._counted_hits: dict[QueryProgress, int] = {}

    def lifts(self, terms: Ints) -> Floats32:
        """For each feature and term, the log of how far it is above the usual."""
        frequencies = self._stats.sample.frequencies
        self._make_room(len(frequencies))
        known = frequencies[terms].astype(np.float32)
        sums = np.maximum(self._sums.take(terms, axis=1), 0) / self._means
        lifts = np.empty((len(TERM_FEATURES), len(terms)), np.float32)
        lifts[:-2] = np.log((sums + SHRINKAGE) / (known + SHRINKAGE))
        lifts[-2] = self._within_limit[terms]
        lifts[-1] = np.log(1.05 - self._overlaps[terms] / (known + 1))
        return lifts

    def easily_missed(self, documents: Ints) -> Floats32:
        """One that was not weighed yet is taken to be ordinary."""
        self._applied = grown(self._applied, self._stats.sample.seen)
        weights: Floats32 = self._applied[EASILY_MISSED][documents]
        weights[weights == 0] = self._means[EASILY_MISSED, 0]
        return weights

    def update(self) -> None:
        sessions = len(self._stats.history.sessions)
        if sessions >= self._recompute_due:
            self._recompute_due = sessions * RECOMPUTE_GROWTH + 10
            self._likeness.measure()
            self._order.update()
        self._make_room(len(self._stats.sample.frequencies))
        self._update_sums()
        self._update_within_limit()
        self._update_overlaps()

    def _make_room(self, terms: int) -> None:
        self._sums = grown(self._sums, terms)
        self._within_limit = grown(self._within_limit, terms)
        self._overlaps = grown(self._overlaps, terms)

    def _update_sums(self) -> None:
        sample = self._stats.sample
        lengths = sample.lengths
        self._applied = grown(self._applied, sample.seen)
        for feature, weights in enumerate(self._likeness.weights() * (lengths > 0)):
            change = weights - self._applied[feature, : sample.seen]
            changed = np.flatnonzero(change)
            amounts = np.repeat(change[changed], lengths[changed])
            np.add.at(self._sums[feature], sample.terms_in(changed), amounts)
            self._applied[feature, : sample.seen] = weights
            self._means[feature] = max(1e-9, weights @ lengths / max(1, lengths.sum()))

    def _update_within_limit(self) -> None:
        """A common term returns only its best matches, which may be unlike its others."""
        terms, best = self._order.best_matches
        self._within_limit[:] = 0
        sums = self._applied[EASILY_MISSED][best].sum(axis=1) / self._means[EASILY_MISSED]
        lifts = np.log((sums + SHRINKAGE) / (best.shape[1] + SHRINKAGE))
        self._within_limit[terms] = lifts - self.lifts(terms)[EASILY_MISSED]

    def _update_overlaps(self) -> None:
        """A term that is known mostly from one query's hits goes with it, and adds little to it."""
        sessions = self._stats.history.sessions
        for progress in {session.progress for session in sessions[self._sessions :]}:
            if RECOUNT_GROWTH * self._counted_hits.get(progress, 0) < progress.hits <= MOST_COUNTED:
                self._counted_hits[progress] = progress.hits
                held = self._stats.sample.terms_in(np.fromiter(progress.documents(), np.int64))
                terms, counts = np.unique(held, return_counts=True)
                self._overlaps[terms] = np.maximum(self._overlaps[terms], counts)
        self._sessions = len(sessions)
