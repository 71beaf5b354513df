"""Greedy set covering on a sample of documents, plain and weighted (section 5.2)."""

from collections import deque
from collections.abc import Iterator

import numpy as np

from crawler.query import Query
from crawler.strategy.arrays import Flags, Ints, spans
from crawler.strategy.baselines.baseline import PROBE, Baseline
from crawler.strategy.history import Session
from crawler.strategy.interfaces import PageRequest
from crawler.strategy.stats import SourceStats

SAMPLE_SIZE = 1000  # documents
MOST_SUBMISSIONS = 300  # to draw one sample
LEAST_FREQUENCY, LARGEST_SHARE = 2, 0.2  # of the terms in the pool, within the sample
WHOLE = 2**20  # a document's weight; whole numbers subtract to exactly nothing


def greedy_cover(documents: Ints, terms: Ints, weighted: bool) -> Iterator[int]:
    """Covers a graph, given as its edges in the order of their documents.

    Each step takes the term with the most uncovered weight per hit, and of equals the largest.
    Weighted, a document counts as one over its degree: few terms can reach it, so they go first.
    """
    names, terms, frequencies = np.unique(terms, return_inverse=True, return_counts=True)
    degrees = np.bincount(documents)
    starts, ends = np.cumsum(degrees) - degrees, np.cumsum(frequencies)
    holders = documents[np.argsort(terms, kind="stable")]
    weights = WHOLE // (np.maximum(degrees, 1) if weighted else np.ones_like(degrees))
    gains = np.bincount(terms, weights[documents])
    per_hit = (1 + 1e-12 * frequencies) / frequencies
    while len(gains) and gains[best := int(np.argmax(gains * per_hit))]:
        yield int(names[best])
        covered = holders[ends[best] - frequencies[best] : ends[best]]
        covered = covered[weights[covered] > 0]
        edges = spans(starts[covered], degrees[covered])
        np.subtract.at(gains, terms[edges], weights[documents[edges]].astype(np.float64))
        weights[covered] = 0


class SetCover(Baseline):
    """Samples with random terms, sends a cover of the sample, and then starts over.

    A cover follows from its number and from how many documents were known, so the notes that hold
    those two bring it back after a restart.
    """

    weighted = False

    def __init__(self, stats: SourceStats) -> None:
        super().__init__(stats)
        self._number = self._known = 0  # of the latest cover
        self._cover: deque[str] | None = None
        self._covers: dict[int, int] = {}  # the cover that each term was sent in
        self._submissions = 0  # since the latest cover
        self._random_words: deque[str] = deque()

    def observe(self, session: Session) -> None:
        super().observe(session)
        note, term = session.request.note, self.stats.term(session.request.query)
        self._submissions += PROBE in note
        if "cover" in note and term is not None:
            self._covers[term] = note["cover"]
            if note["cover"] > self._number:
                self._begin(note["cover"], note["known"])

    def choose(self) -> PageRequest | None:
        if request := self._continue_cover():
            return request
        known = len(self.stats.sample.learned)
        wants_more = known < self._known + SAMPLE_SIZE and self._submissions < MOST_SUBMISSIONS
        if wants_more and (request := self._submit()):
            return request
        self._begin(self._number + 1, known)
        return self._continue_cover() or self._submit()

    def _begin(self, number: int, known: int) -> None:
        self._number, self._known, self._cover, self._submissions = number, known, None, 0

    def _submit(self) -> PageRequest | None:
        words, history = self._random_words, self.stats.history
        while words and history.was_sent(Query(words[0])):
            words.popleft()
        if request := self.first_unread(words, probe=True):
            return request
        terms = self.unsent_terms()
        drawn = self.stats.random.choice(terms, min(len(terms), self.plan_length), False)
        self._random_words = self.queue(drawn)
        return self.first_unread(self._random_words, probe=True)

    def _continue_cover(self) -> PageRequest | None:
        if self._cover is None:
            sample = self.stats.sample
            documents = np.array(sample.learned[: self._known][-SAMPLE_SIZE:], np.int64)
            terms = sample.terms_in(documents).astype(np.int64)
            owners = np.repeat(np.arange(len(documents)), sample.lengths[documents])
            pooled = self._pool(terms, len(documents))[terms]
            self._cover = self.queue(greedy_cover(owners[pooled], terms[pooled], self.weighted))
        return self.first_unread(self._cover, cover=self._number, known=self._known)

    def _pool(self, terms: Ints, size: int) -> Flags:
        plain = self.stats.sample.plain
        frequencies = np.bincount(terms, minlength=len(plain))
        pool = plain & (frequencies >= LEAST_FREQUENCY) & (frequencies <= LARGEST_SHARE * size)
        pool[[term for term, number in self._covers.items() if number < self._number]] = False
        return pool


class WeightedSetCover(SetCover):
    weighted = True
