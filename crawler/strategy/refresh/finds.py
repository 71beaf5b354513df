"""Tells a round's new documents from those that were there before, and were missed."""

import math
from functools import cached_property

import numpy as np

from crawler.strategy.history import Session
from crawler.strategy.interfaces import Unseen
from crawler.strategy.refresh.earlier import Earlier
from crawler.strategy.stats import SourceStats

SHOWN = 0.85  # of the likely new finds: each guess at those is off by about a tenth
SAMPLE = 2000  # documents
UNPROVEN = 1  # unexplained finds for each new one, beyond which they are likelier a missed group
STILL_LEFT = 0.2  # of the missed documents: to find as many as were thought left shows more


class Finds:
    """A find is new if a query that was read to its end would have returned it at the time."""

    def __init__(self, stats: SourceStats, earlier: Earlier) -> None:
        self._stats, self._earlier = stats, earlier
        self.surely_new: set[int] = set()  # such a query has returned them
        self._with_whole_term: set[int] = set()
        self.counted = 0.0  # the new documents that were found, to go by the rise in totals
        self._learned = len(stats.sample.learned)
        self._whole_terms = np.array(list(earlier.whole_terms), np.int64)
        self._published_before = len(earlier.published)

    def observe(self, session: Session) -> None:
        if session.request.query in self._earlier.whole:
            new = {d for d in session.answer.documents if d >= self._stats.known_at_start}
            self.surely_new |= new
            self._earlier.published |= new

    def update(self) -> None:
        sample = self._stats.sample
        finds = np.array(sample.learned[self._learned :], np.int64)
        finds, self._learned = finds[finds >= self._stats.known_at_start], len(sample.learned)
        if len(finds):
            holds = np.isin(sample.terms_in(finds), self._whole_terms)
            new = set(np.repeat(finds, sample.lengths[finds])[holds].tolist())
            self._with_whole_term |= new
            self._earlier.published |= new

    @property
    def proven_by_words(self) -> set[int]:
        """The finds that are new, whatever order they stood in."""
        return self.surely_new | self._with_whole_term

    @property
    def new(self) -> int:
        """The likeliest number of finds that are new."""
        return max(self._proven, self._with_text - self._older)

    def missed(self) -> Unseen | None:
        """Returns what earlier rounds missed less this round's finds, unless those refute it."""
        left, older = self._earlier.left, self._older
        is_explained = self._with_text - older <= (1 + UNPROVEN) * self._likely_new
        if left is None or not (is_explained or self._earlier.was_listed):
            return None
        fewest, likely, most = (max(STILL_LEFT * each, each - older) for each in left.numbers)
        return Unseen(fewest, likely, most)

    @property
    def _proven(self) -> int:
        return len(self._earlier.published) - self._published_before

    @property
    def _with_text(self) -> int:
        return int(np.count_nonzero(self._stats.sample.lengths[self._stats.known_at_start :]))

    @property
    def _older(self) -> int:
        left = self._earlier.left
        most = math.inf if left is None else left.likely if self._earlier.was_listed else left.most
        return round(min(max(0, self._with_text - self._likely_new), most))

    @property
    def _likely_new(self) -> float:
        """Words that were read whole prove only some of them: as many as of the known documents."""
        likely = max(len(self._with_whole_term) / self._provable, self.counted)
        return self._proven if self._proven >= SHOWN * likely else likely

    @cached_property
    def _provable(self) -> float:
        """The share of the known documents with a word read whole that did not find them."""
        stats, known = self._stats, self._stats.known_at_start
        documents = np.arange(0, known, 1 + known // SAMPLE)
        lengths, terms = stats.sample.lengths[documents], stats.sample.terms_in(documents)
        finders = np.repeat([stats.finder(each) for each in documents.tolist()], lengths)
        proves = np.isin(terms, self._whole_terms) & (terms != finders)
        proves &= stats.sample.frequencies[terms] > 1
        return (len(np.unique(np.repeat(documents, lengths)[proves])) + 1) / (len(documents) + 1)
