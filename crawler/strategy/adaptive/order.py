"""In which order a source would list the known documents that hold a term."""

import math
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from crawler.strategy.arrays import Floats, Ints, grown
from crawler.strategy.history import QueryProgress, Session
from crawler.strategy.stats import SourceStats

LISTS_COMPARED = 20
# BM25 is the guide once its order correlates so well with the source's. File order gives about 0.
AGREEMENT = 0.4
SETTLING_ROUNDS = 4  # on `foldoc`, three take the error of a place from 0.05 to 0.02
KNOWN_SHARE = 0.7  # of the hits within the limit, in the middle of a harvest
BEST_GROWTH = 1.25  # in documents: finding the best matches takes a pass over every common term
NO_MATCHES = np.zeros(0, np.int64), np.zeros((0, 0), np.int64)


class HitOrder:
    """By BM25, if the source's lists agree with it.

    Otherwise each document has one place whatever the query, as under a ranking by date or length.
    """

    def __init__(self, stats: SourceStats) -> None:
        self._stats = stats
        self.by_relevance = False
        # The terms that overflow the limit, and for each a row of the documents within it.
        self.best_matches: tuple[Ints, Ints] = NO_MATCHES
        self._best_due = 0.0
        # From 0, at the front, to 1. Documents of earlier rounds lie anywhere until they are hit.
        self._places = np.random.default_rng(0).random(stats.known_at_start)
        self._sessions = 0  # those whose new documents have a place

    def holders(self, term: int) -> Ints:
        """The known documents that hold a term, in the order that the source likely lists them."""
        if self.by_relevance:
            return self._by_bm25(term)
        self._place_new_documents()
        holders = self._stats.sample.holders(term).astype(np.int64)
        return holders[self._places[holders].argsort()]

    def update(self) -> None:
        """Takes a pass over every list that was read."""
        lists = [(t, progress) for t, progress in self._stats.sent_terms() if progress.hits > 1]
        longer = (each for each in lists if len(each[1].pages) > 1)
        agreements = [self._agreement(*each) for each in islice(longer, LISTS_COMPARED)]
        self.by_relevance = sum(agreements) > AGREEMENT * len(agreements)
        if not self.by_relevance:
            self.best_matches, self._best_due = NO_MATCHES, 0
        elif (limit := self._stats.paging.limit) and self._stats.sample.seen >= self._best_due:
            self.best_matches = self._find_best_matches(math.ceil(KNOWN_SHARE * limit))
            self._best_due = BEST_GROWTH * self._stats.sample.seen
        if lists and not self.by_relevance:
            self._place_new_documents()
            self._settle([_hits_in_order(progress) for _, progress in lists])

    def _bm25_keys(self, term: int) -> tuple[NDArray[np.uint32], Floats]:
        """The term's known documents, and for each a key that falls as its score rises."""
        holders, counts = self._stats.sample.occurrences(term)
        return holders, self._stats.sample.damping(holders) / counts

    def _by_bm25(self, term: int) -> Ints:
        holders, keys = self._bm25_keys(term)
        return holders[keys.argsort()].astype(np.int64)

    def _find_best_matches(self, count: int) -> tuple[Ints, Ints]:
        terms = np.flatnonzero(self._stats.sample.frequencies > count)
        best = np.empty((len(terms), count), np.int64)
        for row, (holders, keys) in enumerate(map(self._bm25_keys, terms.tolist())):
            best[row] = holders[keys.argpartition(count)[:count]]
        return terms, best

    def _agreement(self, term: int, progress: QueryProgress) -> float:
        orders = _hits_in_order(progress), self._by_bm25(term)
        shared, *positions = np.intersect1d(*orders, return_indices=True)
        ranks = np.argsort(np.argsort(positions))
        return float(np.corrcoef(ranks).min()) if len(shared) > 2 else 0

    def _place_new_documents(self) -> None:
        sessions = self._stats.history.sessions
        self._places = grown(self._places, self._stats.sample.seen)
        for session in sessions[self._sessions :]:
            if session.new:
                self._place(session)
        self._sessions = len(sessions)

    def _place(self, session: Session) -> None:
        """Between the known documents on its page, or else by how deep in the list it is."""
        hits, total = np.array(session.answer.documents), session.progress.total
        positions = np.arange(len(hits)) + (session.request.page - 1) * self._stats.paging.size
        matches = total.count if total else self._stats.known_matches(session.request.query)
        depths = (positions + 0.5) / max(matches, positions[-1] + 1)
        new = hits >= session.known
        if not new.all():
            offsets = np.sort(self._places[hits[~new]]) - depths[~new]
            depths += np.interp(positions, positions[~new], offsets)
        self._places[hits[new]] = depths[new].clip(0, 1)

    def _settle(self, lists: list[Ints]) -> None:
        """Each list deals its documents' places out again in its own order. They take the mean."""
        hits, seen = np.concatenate(lists), self._stats.sample.seen
        apart = 2.0 * np.repeat(np.arange(len(lists)), [len(each) for each in lists])
        places, counts = self._places[:seen], np.bincount(hits, minlength=seen)
        for _ in range(SETTLING_ROUNDS):
            dealt = np.sort(places[hits] + apart) - apart
            np.divide(np.bincount(hits, dealt, seen), counts, out=places, where=counts > 0)
        places[np.argsort(places)] = np.linspace(0, 1, seen)


def _hits_in_order(progress: QueryProgress) -> Ints:
    return np.array([hit for _, page in sorted(progress.pages.items()) for hit in page], np.int64)
