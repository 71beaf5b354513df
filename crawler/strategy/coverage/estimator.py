"""The best estimate of coverage, and the queries that it takes."""

from collections.abc import Sequence

from crawler.query import Query
from crawler.strategy.arrays import Floats
from crawler.strategy.coverage.audit import Audit
from crawler.strategy.coverage.gauge import Gauge
from crawler.strategy.coverage.pool import Reach, stranded
from crawler.strategy.coverage.totals import Trust
from crawler.strategy.coverage.unseen import (
    Unseen,
    gauge_likelihood,
    none_visible,
    prior,
    visible,
    with_blind_spot,
)
from crawler.strategy.history import AUDIT, Session
from crawler.strategy.interfaces import HARVEST, PageRequest
from crawler.strategy.knowledge import Knowledge

FEWEST_DRAWS = 20
ANSWERED_SHARE = 0.4
MOST_BLINDNESS = 20  # past this it rests on a few documents, and has read 0.2% at a true 64%


class Estimator:
    def __init__(self, knowledge: Knowledge, gauged_by: Sequence[Query] = ()) -> None:
        self._knowledge = knowledge
        self.audit, self.gauge = Audit(knowledge), Gauge(knowledge, gauged_by)
        self.audit_share = 0.0  # of the query sessions; the stop rule sets it
        self._credit = 0.0  # audit sessions that are due
        self._reach: Reach | None = None
        self._trust: Trust | None = None
        self._stranded = 0.0
        self._survey_due = 0.0

    def observe(self, session: Session) -> None:
        self.audit.observe(session)
        self.gauge.observe(session)
        if session.ask.purpose in (AUDIT, HARVEST):
            self._credit += self.audit_share - (session.ask.purpose == AUDIT)
            self._credit = min(max(self._credit, -10), 10)

    def propose(self) -> PageRequest | None:
        """A query for the audit, if one is due."""
        return self.draw() if self._credit > 0 else None

    def draw(self) -> PageRequest | None:
        if not self._knowledge.sample.learned:
            return None
        self._reach = self._reach or Reach.of(self._knowledge)
        return self.audit.rest_of_draw() or self.audit.draw(self._reach.largest)

    def trust(self) -> Trust | None:
        self._survey()
        return self._trust

    def unseen(self) -> tuple[Unseen, str] | None:
        """How many documents are unseen and how that was judged; None while it is too early."""
        sample = self._knowledge.sample
        if not sample.learned:
            return None
        self._survey()
        belief, methods = prior(sample.seen), []
        if (audited := self._audited()) is not None:
            belief, methods = audited, ["an audit with random terms"]
        gauged = self.gauge.read(self._trust) if self._trust else None
        if gauged and gauged.error < max(0.02 * sample.seen, gauged.unseen):
            # Should the audit be blind in a way that nothing shows, the totals can overrule it.
            doubt = prior(sample.seen) / prior(sample.seen).sum() * 1e-3
            belief = (belief / belief.sum() + doubt) * gauge_likelihood(gauged)
            methods.append("the totals of common terms")
        return (Unseen.of(belief), " and ".join(methods)) if methods else None

    def _audited(self) -> Floats | None:
        reach = self._reach = Reach.of(self._knowledge)
        if reach.blindness > MOST_BLINDNESS:
            return None
        tally = self.audit.tally(reach.own_weight)
        if self.audit.exhausted and self._answers():
            belief = none_visible()
        elif tally.recalls.sum() >= FEWEST_DRAWS:
            belief = visible(tally, reach.own_weight, self._knowledge.sample.seen)
        else:
            return None
        return with_blind_spot(belief, reach.blindness, self._stranded)

    def _answers(self) -> bool:
        """Whether terms that were read to their end brought hits: a dead source ends them all."""
        finished = int(self._knowledge.finished.sum())
        return sum(1 for _ in self._knowledge.term_readings()) >= ANSWERED_SHARE * finished

    def _survey(self) -> None:
        """Takes the measures that are slow to take and slow to change."""
        knowledge = self._knowledge
        work = len(knowledge.history.sessions) + len(knowledge.sample.learned) / 10
        if work >= self._survey_due and knowledge.sample.learned:
            self._trust, self._stranded = Trust.of(knowledge), stranded(knowledge)
            self._survey_due = 1.08 * work
