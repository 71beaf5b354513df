"""Counts the unseen documents by sending small terms that are drawn at random.

A draw finds an unseen document with a known chance: the weight of the document's own terms over
the weight of the whole pool. So each find stands for the inverse of that chance (Horvitz and
Thompson). Only a find whose text holds the drawn term counts, which keeps this true on sources
that stem or show snippets. It needs no totals, and its finds are harvested like any other.
"""

from collections import deque
from dataclasses import dataclass, field

import numpy as np

from crawler.query import Ending
from crawler.strategy.arrays import Floats
from crawler.strategy.coverage.pool import pool_weights, weights
from crawler.strategy.history import AUDIT, Reading, Session
from crawler.strategy.interfaces import PageRequest
from crawler.strategy.knowledge import Knowledge
from crawler.strategy.vocabulary import DocumentTerms

DRAWS_KEPT = 2000
BATCH = 25
STALE = 1.02  # a batch is dropped once the documents have grown by this factor


@dataclass(slots=True)
class Draw:
    reading: Reading
    seen: int  # documents known when it was drawn
    holders: int  # those of them that hold its term
    largest: int  # the most known matches of a term in the pool
    pool: float  # the pool's weight
    pages: int = 0
    unlearned: int = 0  # finds whose terms are not known yet
    stands_for: float = 0  # the unseen documents that its other finds stand for
    recall: float | None = None  # the share of its holders that it returned, once it is over


@dataclass(frozen=True)
class Tally:
    """The draws that are over, as arrays."""

    since: Floats = field(default_factory=lambda: np.zeros(0))  # documents found since each
    recalls: Floats = field(default_factory=lambda: np.zeros(0))
    stands_for: Floats = field(default_factory=lambda: np.zeros(0))
    pool: float = 0


class Audit:
    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self.draws: deque[Draw] = deque(maxlen=DRAWS_KEPT)
        self._unlearned: dict[int, Draw] = {}
        self._batch: list[tuple[int, dict[str, int]]] = []
        self._filled_at = 0  # documents learned
        self.exhausted = False  # the pool was empty when it was last tried

    def observe(self, session: Session) -> None:
        note = session.ask.note
        if session.ask.purpose != AUDIT or session.answer.ending is Ending.FAILED:
            return
        if "pool" in note and not (self.draws and self.draws[-1].reading is session.reading):
            drawn = note["known"], note["largest"], note["pool"]
            self.draws.append(Draw(session.reading, session.known, *drawn))
        if self.draws and (draw := self.draws[-1]).reading is session.reading:
            draw.pages += 1
            draw.unlearned += session.new
            for document in range(session.known, session.known + session.new):
                self._unlearned[document] = draw

    def learn(self, document: int, terms: DocumentTerms) -> None:
        self.exhausted = False
        draw, knowledge = self._unlearned.pop(document, None), self._knowledge
        if draw is None:
            return
        draw.unlearned -= 1
        drawn = terms.ids == knowledge.term(draw.reading.query)
        if drawn.any():
            known = knowledge.sample.frequencies[terms.ids] - 1
            known *= knowledge.sample.plain[terms.ids] & ~knowledge.finished[terms.ids]
            known[drawn] = draw.holders
            draw.stands_for += draw.pool / weights(known, draw.largest, knowledge.paging.size).sum()

    def rest_of_draw(self) -> PageRequest | None:
        """A drawn term is read to its end, unless it has far more pages than it promised."""
        if not self.draws:
            return None
        draw = self.draws[-1]
        page, paging = draw.reading.next_page, self._knowledge.paging
        most = 2 + 3 * draw.largest // paging.size
        if page is None or draw.pages >= most or page > (paging.last_page or page):
            return None
        if len(draw.reading.pages.get(page - 1, ())) <= paging.size // 2:
            return None  # nearly always the last page, and `_recall` makes up for it where not
        return PageRequest(draw.reading.query, page, AUDIT)

    def draw(self, largest: int) -> PageRequest | None:
        knowledge = self._knowledge
        if len(knowledge.sample.learned) > STALE * self._filled_at:
            self._batch = []
        while self._batch or self._fill(largest):
            term, note = self._batch.pop()
            reading = knowledge.reading(term)
            if page := reading.next_page if reading else 1:
                known = int(knowledge.sample.frequencies[term])
                if known <= note["largest"]:
                    return PageRequest(knowledge.query(term), page, AUDIT, {**note, "known": known})
        return None

    def tally(self, own_weight: float) -> Tally:
        """A find that is not learned yet is taken to have `own_weight`."""
        draws = list(self.draws)[: -1 if self.rest_of_draw() else None]
        if not draws:
            return Tally()
        rows = [
            (
                draw.seen,
                self._recall(draw),
                draw.stands_for + draw.unlearned * draw.pool / own_weight,
            )
            for draw in draws
        ]
        seen, recalls, stands_for = np.array(rows).T
        return Tally(self._knowledge.sample.seen - seen, recalls, stands_for, draws[-1].pool)

    def _fill(self, largest: int) -> bool:
        pool = pool_weights(self._knowledge, largest)
        terms = np.flatnonzero(pool)
        self.exhausted, self._filled_at = not len(terms), len(self._knowledge.sample.learned)
        if len(terms):
            total, count = pool.sum(), min(BATCH, 1 + len(terms) // 50)
            drawn = self._knowledge.random.choice(terms, count, p=pool[terms] / total)
            note = {"largest": largest, "pool": round(total)}
            self._batch = [(term, note) for term in drawn.tolist()]
        return not self.exhausted

    def _recall(self, draw: Draw) -> float:
        """A draw that missed known documents would have missed unseen ones too."""
        if draw.recall is None:
            earlier = np.array([hit for hit in draw.reading.documents() if hit < draw.seen], int)
            terms = self._knowledge.sample.terms_in(earlier)
            returned = np.count_nonzero(terms == self._knowledge.term(draw.reading.query))
            draw.recall = min(1, int(returned) / draw.holders)
        return draw.recall
