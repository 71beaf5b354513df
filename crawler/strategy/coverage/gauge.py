"""Gauges the unseen documents by the totals of the commonest terms.

A total less the known matches is a term's unseen matches. Their sum, over the number of those
terms in an unseen document, is the number of unseen documents. That is rough, but it is nearly
free, and it sees documents that no query can reach, which an audit does not.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from crawler.query import Query
from crawler.strategy.arrays import largest
from crawler.strategy.coverage.pool import recent_finds
from crawler.strategy.coverage.totals import Trust
from crawler.strategy.history import TOTAL, Reading, Session
from crawler.strategy.interfaces import PageRequest
from crawler.strategy.knowledge import Knowledge
from crawler.strategy.matches import whole_total

TERMS = 12
DUDS = 4  # answers with no total of use, after which no more are sought
STOP_WORD_LETTERS = 4


@dataclass(frozen=True)
class Gauged:
    unseen: float
    error: float  # in documents, from totals that count other things than the text shows


class Gauge:
    """`earlier` are the queries that gauged the round before. They are sent again, to compare."""

    def __init__(self, knowledge: Knowledge, earlier: Sequence[Query] = ()) -> None:
        self._knowledge, self._earlier = knowledge, earlier
        self.readings: list[Reading] = []
        self._done = False

    def observe(self, session: Session) -> None:
        if session.ask.purpose == TOTAL and session.reading not in self.readings:
            self.readings.append(session.reading)

    def propose(self) -> PageRequest | None:
        if self._done or not self._knowledge.sample.learned:
            return None
        knowledge = self._knowledge
        sent = {reading.query for reading in self.readings}
        if again := next((query for query in self._earlier if query not in sent), None):
            return PageRequest(again, purpose=TOTAL)
        useful = len(self._totals())
        ignored = sum(not reading.hits for reading in self.readings)
        counted = any(reading.total for reading in knowledge.history.readings.values())
        if counted and useful < TERMS and len(self.readings) - useful - ignored < DUDS:
            unsent = knowledge.sample.frequencies * knowledge.unsent
            for term in largest(unsent.astype(float), 100).tolist():
                word = knowledge.vocabulary.words[term]
                if unsent[term] and (ignored < 2 or len(word) > STOP_WORD_LETTERS):
                    return PageRequest(knowledge.query(term), purpose=TOTAL)
        self._done = True
        return None

    def read(self, trust: Trust) -> Gauged | None:
        sample, totals = self._knowledge.sample, self._totals()
        if len(totals) < 3:
            return None
        documents = recent_finds(self._knowledge)
        lengths = sample.lengths[documents]
        # A short document is less likely to have been found, so it stands for more of the unseen.
        shares = np.maximum(lengths, 3) ** -0.6
        held = np.isin(sample.terms_in(documents), list(totals))
        each = (np.repeat(shares, lengths) @ held + shares.mean()) / shares.sum()
        known = int(sample.frequencies[list(totals)].sum())
        unseen = (min(1, trust.literal) * sum(totals.values()) - known) / each
        doubt = 0.002 + self._vagueness() + abs(1 - trust.literal) + trust.scatter
        if unseen < -3 * doubt * known / each:  # more documents hold the terms than are counted
            return None
        return Gauged(unseen - (sample.seen - len(sample.learned)), doubt * known / each)

    def queries(self) -> list[Query]:
        return [self._knowledge.query(term) for term in self._totals()]

    def exact_totals(self) -> dict[int, int]:
        return {} if self._vagueness() else self._totals()

    def _vagueness(self) -> float:
        """By what share the totals may be off, for being rounded or guessed."""
        totals = [reading.total for reading in self.readings if reading.hits and reading.total]
        rounded = sum(total.count % 10 == 0 for total in totals) > len(totals) / 2
        return 0.01 * rounded + 0.1 * any(total.approximate for total in totals)

    def _totals(self) -> dict[int, int]:
        knowledge = self._knowledge
        pairs = ((knowledge.term(r.query), whole_total(knowledge, r)) for r in self.readings)
        return {term: total for term, total in pairs if term is not None and total}
