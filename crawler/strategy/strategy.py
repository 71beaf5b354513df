"""One source's strategy: what to ask next, how much is left, and when to stop."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from crawler.query import Controls, Query
from crawler.strategy.choosing import Planner
from crawler.strategy.coverage.account import account
from crawler.strategy.coverage.assumptions import Assumptions
from crawler.strategy.coverage.estimator import Estimator
from crawler.strategy.coverage.renewal import Renewal
from crawler.strategy.coverage.stopping import (
    NEARING,
    WATCHING,
    StopRule,
    is_close_enough,
    last_word,
)
from crawler.strategy.coverage.unseen import Unseen
from crawler.strategy.interfaces import (
    Estimate,
    IndexLoss,
    PageAnswer,
    PageRequest,
    Stop,
    StopReason,
    StrategySettings,
)
from crawler.strategy.knowledge import Knowledge
from crawler.strategy.operators import Operators
from crawler.strategy.roll_call import RollCall, asks_by_words
from crawler.strategy.scouts import Scouts
from crawler.strategy.seeds import GivenWords, Seeds
from crawler.strategy.selectors import SELECTORS
from crawler.strategy.vocabulary import DocumentTerms, Vocabulary

FIRST_SESSIONS = 20  # before these, too few terms are known to check anything with
REVIEW_EVERY = 20  # query sessions
ROUND_OVER = "looking further for new documents does not pay"
NOTHING_FOUND = "no seed word found a document; give words that the source holds with --seed-word"

Judged = tuple[Unseen, str]  # how many documents are unseen, and by which method


class WordStrategy:
    """All its lasting state comes from `observe`, `learn` and `new_round`: replay them to resume.

    With `checked` off it sends the selector's queries alone and never stops early, which is how
    benchmarks compare selectors.
    """

    def __init__(
        self,
        brief: StrategySettings,
        vocabulary: Vocabulary,
        controls: Controls,
        *,
        checked: bool = True,
    ) -> None:
        self.target = brief.target
        self.knowledge = Knowledge(brief, vocabulary, controls)
        self._checked = checked
        self._operators = Operators(self.knowledge)
        planned = checked and brief.selector == "adaptive"  # a baseline is measured on its own
        self._planners: list[Planner] = [self._operators] if planned else []
        self._renewal: Renewal | None = None
        self._given = GivenWords(self.knowledge)
        self._assumptions = Assumptions(self.knowledge)
        self._begin_round([])

    @property
    def controls(self) -> Controls:
        return self.knowledge.controls

    @controls.setter
    def controls(self, controls: Controls) -> None:
        self.knowledge.controls = controls

    @property
    def probing(self) -> bool:
        """Whether it is still finding out which operators the source has."""
        return bool(self._planners) and self._operators.probing

    def index_loss(self) -> IndexLoss:
        absences = self._assumptions.absences
        return IndexLoss(absences.evidence() if absences.is_short else None, absences.proofs)

    def search_for_records(self, documents: Sequence[int]) -> RollCall:
        return RollCall(self.knowledge, documents)

    def requests_for_words(self, words: Iterable[str]) -> list[PageRequest]:
        return asks_by_words(self.knowledge, words)

    def observe(self, ask: PageRequest, answer: PageAnswer) -> None:
        session = self.knowledge.record(ask, answer)
        if self._scouts.observe(session, is_late=bool(self._estimator.audit.draws)):
            self._estimator.audit.draws.clear()
            self._stop_rule = StopRule()
        self._selector.observe(session)
        self._seeds.observe(session)
        self._given.observe(session)
        self._estimator.observe(session)
        self._assumptions.observe(session)
        self._stop_rule.observe(session)
        for planner in self._planners:
            planner.observe(session)

    def learn(self, document: int, terms: DocumentTerms, partial: bool) -> None:
        self.knowledge.sample.learn(document, terms, partial)
        self._estimator.audit.learn(document, terms)

    def next_move(self) -> PageRequest | Stop:
        ask = self._given.next() or (self._assumptions.propose() if self._checked else None)
        if ask := ask or self._plan(self._stop_rule.recent_yield()):
            return ask
        for planner in self._planners:
            if (proof := planner.proof()) and not proof.most:
                return Stop(StopReason.COMPLETE, proof.detail)
        move = self._check() if self._checked else None
        move = move or self._selector.propose() or self._seeds.next() or self._last_resort()
        if isinstance(move, Stop) and self._checked:
            move = self._put_to_the_test(move)
        if isinstance(move, PageRequest):
            return move
        if move.reason is StopReason.STALLED and (ask := self._plan(0)):
            return ask
        return (
            self._given.unfinished() or (self._scouts.search() if self._checked else None) or move
        )

    def estimate(self) -> Estimate:
        judged, refutation = self._believed()
        if refutation and not judged:
            return Estimate(missing=f"an unknown number of documents: {refutation}")
        return self._account(judged)

    def findings(self) -> dict[str, Any]:
        paging, trust = self.knowledge.paging, self._estimator.trust()
        counted = any(reading.total for reading in self.knowledge.history.readings.values())
        found: dict[str, Any] = {
            "page size": paging.size,
            "return limit": paging.limit,
            "totals": trust.describe() if trust else "not tested yet" if counted else "none",
        }
        judged, _ = self._believed()
        for planner in self._planners:
            found |= planner.findings(judged[0].most if judged else None)
        return found

    def new_round(self) -> None:
        """Searches a finished source again, for what it has published since."""
        knowledge, gauge = self.knowledge, self._estimator.gauge
        sessions = len(knowledge.history.sessions)
        first_sessions = max(sessions, self._renewal.first_sessions if self._renewal else 0)
        self._assumptions.survey(afresh=True)
        judged, gauged_by = self._believed()[0], gauge.queries()
        self._renewal = Renewal(knowledge, gauge, judged[0] if judged else None, first_sessions)
        self._assumptions.end_round()
        knowledge.new_round()
        self._begin_round(gauged_by)
        for planner in self._planners:
            planner.new_round()

    def _begin_round(self, gauged_by: list[Query]) -> None:
        self._selector = SELECTORS[self.knowledge.brief.selector](self.knowledge)
        self._seeds, self._scouts = Seeds(self.knowledge), Scouts(self.knowledge)
        self._estimator = Estimator(self.knowledge, gauged_by)
        self._stop_rule = StopRule()
        self._review_due = 0

    def _unseen(self) -> Judged | None:
        """The narrowest judgement, if every assumption holds. It says when searching is spent."""
        if not self.knowledge.sample.seen:
            return None
        self._assumptions.survey()
        judged = [] if self._assumptions.too_little_searched else [self._estimator.unseen()]
        judged += self._proven()
        if self._renewal and (carried := self._renewal.unseen(self._estimator.gauge)):
            judged.append((carried, "the growth of the totals since the last round"))
        return _narrowest(judged)

    def _proven(self) -> list[Judged | None]:
        proofs = filter(None, (planner.proof() for planner in self._planners))
        return [(Unseen(p.fewest, p.left, p.most), "the source's own totals") for p in proofs]

    def _believed(self) -> tuple[Judged | None, str | None]:
        """The judgement that stands, and the evidence against any other. A proof always stands."""
        judged = self._unseen()
        most = judged[0].at_most(self.knowledge.sample.seen) if judged else math.inf
        refutation = self._assumptions.refutation(most)
        stands = not refutation and not self._assumptions.in_doubt
        return judged if stands else _narrowest(self._proven()), refutation

    def _account(self, judged: Judged | None) -> Estimate:
        if not judged:
            return Estimate()
        return account(self.knowledge, *judged, self.target, self._stop_rule.recent_yield())

    def _put_to_the_test(self, stop: Stop) -> PageRequest | Stop:
        """The stop if the assumptions hold; else a query that may repair one, or a stall."""
        self._assumptions.survey(afresh=True)
        if ask := self._assumptions.propose() or self._assumptions.sweep.propose():
            return ask
        judged, refutation = self._believed()
        if stop.reason is StopReason.STALLED:  # then any gap that the target forbids explains it
            allowed = (1 - self.target) * self.knowledge.sample.seen
            refutation = refutation or self._assumptions.refutation(allowed)
        if not refutation or is_close_enough(self._account(judged), self.target):
            return stop
        cut_off = self._assumptions.cut_off()
        splits = (planner.split(query) for query in cut_off for planner in self._planners)
        if ask := next(filter(None, splits), None):
            return ask
        return Stop(StopReason.STALLED, f"queries find little more, but {refutation}")

    def _plan(self, rival_yield: float) -> PageRequest | None:
        return next(filter(None, (each.propose(rival_yield) for each in self._planners)), None)

    def _check(self) -> PageRequest | Stop | None:
        """A stop, or a query that keeps the estimate true."""
        sessions = len(self.knowledge.history.sessions)
        if sessions < FIRST_SESSIONS:
            return None
        audit = self._estimator.audit
        if ask := audit.rest_of_draw() or self._scouts.explore() or self._seeds.stranger():
            return ask
        if sessions >= self._review_due:
            if stop := self._review():
                return stop
            self._review_due = sessions + max(REVIEW_EVERY, sessions // 200)
        return (
            self._estimator.gauge.propose()
            or self._assumptions.sweep.propose()
            or self._estimator.propose()
        )

    def _review(self) -> Stop | None:
        estimate = self._account(self._unseen())
        renewal, gauge = self._renewal, self._estimator.gauge
        if renewal and renewal.is_outstanding(gauge):
            self._estimator.audit_share = WATCHING if estimate.coverage else NEARING
            return None
        if renewal and renewal.unseen(gauge) and is_close_enough(estimate, self.target):
            return last_word(estimate, self.target, ROUND_OVER)
        self._estimator.audit_share = self._stop_rule.audit_share(estimate, self.target)
        return self._stop_rule.verdict(estimate, self.target)

    def _last_resort(self) -> PageRequest | Stop:
        if not self.knowledge.sample.seen:
            return Stop(StopReason.STALLED, NOTHING_FOUND)
        cause = "no query is left to send"
        if not self._checked:
            return Stop(StopReason.STALLED, cause)
        return self._estimator.draw() or last_word(
            self._account(self._unseen()), self.target, cause
        )


def _narrowest(judged: list[Judged | None]) -> Judged | None:
    return min(filter(None, judged), key=lambda j: j[0].most - j[0].fewest, default=None)
