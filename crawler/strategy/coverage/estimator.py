"""The best estimate of coverage, and the queries that it takes."""

from collections.abc import Sequence

import numpy as np

from crawler.query import Query
from crawler.strategy.coverage.audit import Audit
from crawler.strategy.coverage.gauge import Gauge
from crawler.strategy.coverage.pool import Reach
from crawler.strategy.coverage.totals import Trust
from crawler.strategy.coverage.unseen import Unseen, audit_likelihood, gauge_likelihood
from crawler.strategy.history import AUDIT, HARVEST, Session
from crawler.strategy.knowledge import Knowledge
from crawler.strategy.moves import Ask

FEWEST_DRAWS = 20


class Estimator:
    def __init__(self, knowledge: Knowledge, gauged_by: Sequence[Query] = ()) -> None:
        self._knowledge = knowledge
        self.audit, self.gauge = Audit(knowledge), Gauge(knowledge, gauged_by)
        self.audit_share = 0.0  # of the query sessions; the stop rule sets it
        self._credit = 0.0  # audit sessions that are due
        self._reach: Reach | None = None
        self._trust: Trust | None = None
        self._trust_due = 0.0

    def observe(self, session: Session) -> None:
        self.audit.observe(session)
        self.gauge.observe(session)
        if session.ask.purpose in (AUDIT, HARVEST):
            self._credit += self.audit_share - (session.ask.purpose == AUDIT)
            self._credit = min(max(self._credit, -10), 10)

    def propose(self) -> Ask | None:
        """A query for the estimate, if one is due."""
        if not self._knowledge.sample.learned:
            return None
        return self.gauge.propose() or (self.draw() if self._credit > 0 else None)

    def draw(self) -> Ask | None:
        if not self._knowledge.sample.learned:
            return None
        self._reach = self._reach or Reach.of(self._knowledge)
        return self.audit.rest_of_draw() or self.audit.draw(self._reach.largest)

    def trust(self) -> Trust | None:
        sessions = len(self._knowledge.history.sessions)
        if sessions >= self._trust_due:
            self._trust, self._trust_due = Trust.of(self._knowledge), 1.1 * sessions
        return self._trust

    def unseen(self) -> tuple[Unseen, str] | None:
        """How many documents are unseen and how that was judged; None while it is too early."""
        sample = self._knowledge.sample
        if not sample.learned:
            return None
        reach = self._reach = Reach.of(self._knowledge)
        tally, exhausted = self.audit.tally(reach.own_weight), self.audit.exhausted
        likelihoods = {}
        if exhausted or tally.recalls.sum() >= FEWEST_DRAWS:
            audited = audit_likelihood(tally, reach, sample.seen, exhausted)
            likelihoods["an audit with random terms"] = audited
        gauged = self.gauge.read(trust) if (trust := self.trust()) else None
        if gauged and gauged.error < max(0.02 * sample.seen, gauged.unseen):
            likelihoods["the totals of common terms"] = gauge_likelihood(gauged)
        if not likelihoods:
            return None
        together = np.prod([*likelihoods.values()], axis=0) + 1e-200
        return Unseen.of(together, sample.seen), " and ".join(likelihoods)
