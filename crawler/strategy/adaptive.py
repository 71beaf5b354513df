"""The default selector."""

import numpy as np

from crawler.strategy.arrays import largest
from crawler.strategy.history import HARVEST, Session
from crawler.strategy.knowledge import Knowledge
from crawler.strategy.moves import Ask


class Adaptive:
    """Sends terms that are common in recent finds, and reads on while the pages pay."""

    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self._latest: Session | None = None
        self._yield = 0.0
        self._best: list[int] = []

    def observe(self, session: Session) -> None:
        if session.ask.purpose == HARVEST:
            self._latest = session
            self._yield += 0.03 * (session.new - self._yield)

    def propose(self) -> Ask | None:
        latest, knowledge = self._latest, self._knowledge
        if latest and latest.new > 0.6 * self._yield and (page := latest.reading.next_page):
            return Ask(latest.ask.query, page)
        self._best = [term for term in self._best if not knowledge.sent[term]] or self._rank()
        return Ask(knowledge.query(self._best[0])) if self._best else None

    def _rank(self) -> list[int]:
        sample, unsent = self._knowledge.sample, self._knowledge.unsent
        recent = sample.terms_in(np.array(sample.learned[-500:], np.int64))
        lift = (np.bincount(recent, minlength=len(unsent)) + 0.01) / (sample.frequencies + 5)
        return [int(term) for term in largest(lift * unsent, 10) if unsent[term]]
