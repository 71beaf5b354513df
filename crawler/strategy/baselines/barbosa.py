"""Barbosa and Freire's most frequent terms of a sample, and their disjunction (section 5.2)."""

from collections import deque
from collections.abc import Sequence
from functools import reduce

import numpy as np

from crawler.query import Query
from crawler.strategy.arrays import largest
from crawler.strategy.baselines.baseline import PROBE, Baseline
from crawler.strategy.history import Session
from crawler.strategy.interfaces import PageRequest
from crawler.strategy.sample import LONGEST_TERM
from crawler.strategy.stats import SourceStats

SUBMISSIONS = 30  # of phase 1
HIGH_FREQUENCY_TERMS = 100
TERMS_PER_DISJUNCTION = 10
TRIALS_PER_DISJUNCTION = 20  # where totals are capped, no term seems to add anything


class Barbosa(Baseline):
    """Phase 1 samples with frequent terms. Phase 2 sends the sample's terms, most frequent first.

    Where OR is pinned, phase 2 tries each term on the end of a disjunction and keeps it if the
    total grows. It reads the disjunction when that is full, and then begins another.
    """

    def __init__(self, stats: SourceStats) -> None:
        super().__init__(stats)
        self._or = stats.settings.pins.or_ or ""
        self._submissions = 0
        self._sample_size = 0  # the first so many documents; 0 during phase 1
        self._terms: deque[str] = deque()
        self._listed = 0  # the size of the sample that they came from
        self._tried: set[str] = set()
        self._kept: list[str] = []  # the disjunction so far
        self._total = self._trials = 0

    def observe(self, session: Session) -> None:
        super().observe(session)
        note = session.request.note
        self._sample_size = max(self._sample_size, note.get("sample", 0))
        if "terms" in note:
            self._judge(note["terms"], session)
        elif PROBE in note:
            self._submissions += 1

    def choose(self) -> PageRequest | None:
        if self._submissions < SUBMISSIONS and (request := self._submit()):
            return request
        # The list is lost at a restart. Once it runs out, every known document is the sample.
        for size in (self._sample_size, len(self.stats.sample.learned)):
            if request := self._next_term():
                return request
            if size > self._listed:
                self._list_terms(size)
        return self._next_term() or (self.request(self._join(self._kept)) if self._kept else None)

    def _submit(self) -> PageRequest | None:
        terms = self.unsent_terms()
        frequencies = self.stats.sample.frequencies[terms].astype(np.float64)
        frequent = self.stats.random.permutation(largest(frequencies, HIGH_FREQUENCY_TERMS))
        return self.first_unread(self.queue(terms[frequent]), probe=True)

    def _list_terms(self, size: int) -> None:
        sample = self.stats.sample
        frequencies = np.bincount(sample.terms_in(np.array(sample.learned[:size], np.int64)))
        terms = np.flatnonzero(frequencies * sample.plain[: len(frequencies)])
        self._terms = self.queue(terms[np.argsort(-frequencies[terms], kind="stable")])
        self._sample_size = self._listed = size

    def _next_term(self) -> PageRequest | None:
        if not self._or:
            return self.first_unread(self._terms, sample=self._listed)
        while self._terms:
            if self._terms[0] not in self._tried:
                terms = [*self._kept, self._terms[0]]
                request = self.request(
                    self._join(terms), probe=True, sample=self._listed, terms=terms
                )
                if request:
                    return request
            self._terms.popleft()
        return None

    def _judge(self, terms: list[str], session: Session) -> None:
        if terms[-1] in self._tried:
            return  # a failed trial, answered late
        self._tried.add(terms[-1])
        self._trials += 1
        total = session.answer.total
        if total.count > self._total if total else session.answer.documents:
            self._kept, self._total = terms, total.count if total else 0
        if self._kept and self._is_full():
            query = self._join(self._kept)
            if self.request(query):
                self.read_on(query)
            self._kept, self._total, self._trials = [], 0, 0

    def _is_full(self) -> bool:
        pins = self.stats.settings.pins
        longest = self._join([*self._kept, "x" * LONGEST_TERM]).text or ""
        return (
            self._trials >= TRIALS_PER_DISJUNCTION
            or len(self._kept) >= min(TERMS_PER_DISJUNCTION, pins.max_terms or np.inf)
            or len(longest) > (pins.max_characters or np.inf)
        )

    def _join(self, terms: Sequence[str]) -> Query:
        return Query(reduce(lambda a, b: self._or.replace("{b}", b).replace("{a}", a), terms))
