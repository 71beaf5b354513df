"""One source's strategy: what to ask next, how much is left, and when to stop."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from crawler.query import Controls, Query
from crawler.strategy.choosing import Planner
from crawler.strategy.coverage.assumptions import Assumptions
from crawler.strategy.coverage.belief import Unseen
from crawler.strategy.coverage.estimator import Estimator, to_estimate
from crawler.strategy.coverage.refresh import RefreshEstimator
from crawler.strategy.coverage.stopping import (
    AUDIT_WHEN_FAR,
    AUDIT_WHEN_NEAR,
    StopRule,
    final_verdict,
    is_close_enough,
)
from crawler.strategy.interfaces import (
    Estimate,
    IndexLoss,
    PageAnswer,
    PageRequest,
    Stop,
    StopReason,
    StrategySettings,
)
from crawler.strategy.operators.planner import OperatorPlanner
from crawler.strategy.other_languages import OtherLanguages
from crawler.strategy.revisit import RecordRevisit, requests_for_words
from crawler.strategy.seeds import GivenWords, Seeds
from crawler.strategy.selectors import SELECTORS
from crawler.strategy.stats import SourceStats
from crawler.strategy.vocabulary import DocumentTerms, Vocabulary

FIRST_SESSIONS = 20  # before these, too few terms are known to check anything with
# An estimate is slow to make, and a stop that comes this much too late costs little.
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
        settings: StrategySettings,
        vocabulary: Vocabulary,
        controls: Controls,
        *,
        checked: bool = True,
    ) -> None:
        self.target = settings.target
        self.stats = SourceStats(settings, vocabulary, controls)
        self._checked = checked
        self._operators = OperatorPlanner(self.stats)
        planned = checked and settings.selector == "adaptive"  # a baseline is measured on its own
        self._planners: list[Planner] = [self._operators] if planned else []
        self._refresh: RefreshEstimator | None = None
        self._given = GivenWords(self.stats)
        self._assumptions = Assumptions(self.stats)
        self._begin_round([])

    @property
    def controls(self) -> Controls:
        return self.stats.controls

    @controls.setter
    def controls(self, controls: Controls) -> None:
        self.stats.controls = controls

    @property
    def probing(self) -> bool:
        """Whether it is still finding out which operators the source has."""
        return bool(self._planners) and self._operators.probing

    def index_loss(self) -> IndexLoss:
        loss_check = self._assumptions.loss_check
        return IndexLoss(loss_check.evidence() if loss_check.is_short else None, loss_check.proofs)

    def search_for_records(self, documents: Sequence[int]) -> RecordRevisit:
        return RecordRevisit(self.stats, documents)

    def requests_for_words(self, words: Iterable[str]) -> list[PageRequest]:
        return requests_for_words(self.stats, words)

    def observe(self, request: PageRequest, answer: PageAnswer) -> None:
        if request.query.is_listing:
            self.stats.admit(request.query, answer.documents)
            return
        session = self.stats.record(request, answer)
        if self._languages.observe(session, is_late=bool(self._estimator.audit.draws)):
            self._estimator.start_again()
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
        self.stats.sample.learn(document, terms, partial)
        self._estimator.audit.learn(document, terms)

    def next_move(self) -> PageRequest | Stop:
        request = self._given.next() or (self._assumptions.propose() if self._checked else None)
        if request := request or self._plan(self._stop_rule.recent_yield()):
            return request
        for planner in self._planners:
            if (proof := planner.proof()) and not proof.most:
                return Stop(StopReason.COMPLETE, proof.detail)
            if proof and proof.shows(self.target, self.stats.sample.seen):
                return self._last_words() or Stop(StopReason.DIMINISHED, proof.detail)
        move = self._check() if self._checked else None
        move = move or self._selector.propose() or self._seeds.next() or self._last_resort()
        if isinstance(move, Stop) and self._checked:
            move = self._check_stop(move)
        if isinstance(move, PageRequest):
            return move
        if move.reason is StopReason.STALLED and (request := self._plan(0)):
            return request
        return self._last_words() or move

    def estimate(self) -> Estimate:
        judged, counter_evidence = self._believed()
        if counter_evidence and not judged:
            return Estimate(missing=f"an unknown number of documents: {counter_evidence}")
        return self._to_estimate(judged)

    def findings(self) -> dict[str, Any]:
        paging, accuracy = self.stats.paging, self._estimator.accuracy()
        counted = any(progress.total for progress in self.stats.history.progress.values())
        found: dict[str, Any] = {
            "page size": paging.size,
            "return limit": paging.limit,
            "totals": accuracy.describe() if accuracy else "not tested yet" if counted else "none",
        }
        judged, _ = self._believed()
        for planner in self._planners:
            found |= planner.findings(judged[0].most if judged else None)
        return found

    def new_round(self) -> None:
        """Searches a finished source again, for what it has published since."""
        stats, totals_estimator = self.stats, self._estimator.totals_estimator
        sessions = len(stats.history.sessions)
        first_sessions = max(sessions, self._refresh.first_sessions if self._refresh else 0)
        self._assumptions.recompute(afresh=True)
        judged, counted_queries = self._believed()[0], totals_estimator.queries()
        self._refresh = RefreshEstimator(
            stats, totals_estimator, judged[0] if judged else None, first_sessions
        )
        self._assumptions.end_round()
        stats.new_round()
        self._begin_round(counted_queries)
        for planner in self._planners:
            planner.new_round()

    def _begin_round(self, counted_queries: list[Query]) -> None:
        self._selector = SELECTORS[self.stats.settings.selector](self.stats)
        self._seeds, self._languages = Seeds(self.stats), OtherLanguages(self.stats)
        self._estimator = Estimator(self.stats, counted_queries)
        self._stop_rule = StopRule()
        self._review_due = 0

    def _unseen(self) -> Judged | None:
        """The narrowest judgement, if every assumption holds. It says when searching is spent."""
        if not self.stats.sample.seen:
            return None
        self._assumptions.recompute()
        judged = [] if self._assumptions.too_little_searched else [self._estimator.unseen()]
        judged += self._proven()
        if self._refresh and (carried := self._refresh.unseen(self._estimator.totals_estimator)):
            judged.append((carried, "the growth of the totals since the last round"))
        return _narrowest(judged)

    def _proven(self) -> list[Judged | None]:
        proofs = filter(None, (planner.proof() for planner in self._planners))
        return [(Unseen(p.fewest, p.left, p.most), p.method) for p in proofs]

    def _believed(self) -> tuple[Judged | None, str | None]:
        """The judgement that stands, and the evidence against any other. A proof always stands."""
        judged = self._unseen()
        most = judged[0].at_most(self.stats.sample.seen) if judged else math.inf
        counter_evidence = self._assumptions.counter_evidence(most)
        stands = not counter_evidence and not self._assumptions.in_doubt
        return judged if stands else _narrowest(self._proven()), counter_evidence

    def _to_estimate(self, judged: Judged | None) -> Estimate:
        if not judged:
            return Estimate()
        return to_estimate(self.stats, *judged, self.target, self._stop_rule.recent_yield())

    def _check_stop(self, stop: Stop) -> PageRequest | Stop:
        """The stop if the assumptions hold; else a query that may repair one, or a stall."""
        self._assumptions.recompute(afresh=True)
        if request := self._assumptions.propose() or self._assumptions.common_words.propose():
            return request
        judged, counter_evidence = self._believed()
        if stop.reason is StopReason.STALLED:  # then any gap that the target forbids explains it
            allowed = (1 - self.target) * self.stats.sample.seen
            counter_evidence = counter_evidence or self._assumptions.counter_evidence(allowed)
        if not counter_evidence or is_close_enough(self._to_estimate(judged), self.target):
            return stop
        cut_off = self._assumptions.cut_off()
        splits = (planner.split(query) for query in cut_off for planner in self._planners)
        if request := next(filter(None, splits), None):
            return request
        return Stop(StopReason.STALLED, f"queries find little more, but {counter_evidence}")

    def _last_words(self) -> PageRequest | None:
        return self._given.unfinished() or (self._languages.search() if self._checked else None)

    def _plan(self, selector_yield: float) -> PageRequest | None:
        requests = (each.propose(selector_yield, self.target) for each in self._planners)
        return next(filter(None, requests), None)

    def _check(self) -> PageRequest | Stop | None:
        """A stop, or a query that keeps the estimate true."""
        sessions = len(self.stats.history.sessions)
        if sessions < FIRST_SESSIONS:
            return None
        audit = self._estimator.audit
        if (
            request := audit.rest_of_draw()
            or self._languages.explore()
            or self._seeds.next_unmatched()
        ):
            return request
        if sessions >= self._review_due:
            if stop := self._review():
                return stop
            self._review_due = sessions + max(REVIEW_EVERY, sessions // 200)
        return (
            self._estimator.totals_estimator.propose()
            or self._assumptions.common_words.propose()
            or self._estimator.propose()
        )

    def _review(self) -> Stop | None:
        estimate = self._to_estimate(self._unseen())
        refresh, totals_estimator = self._refresh, self._estimator.totals_estimator
        if refresh and refresh.is_outstanding(totals_estimator):
            self._estimator.audit_share = AUDIT_WHEN_FAR if estimate.coverage else AUDIT_WHEN_NEAR
            return None
        if refresh and refresh.unseen(totals_estimator) and is_close_enough(estimate, self.target):
            return final_verdict(estimate, self.target, ROUND_OVER)
        self._estimator.audit_share = self._stop_rule.audit_share(estimate, self.target)
        return self._stop_rule.verdict(estimate, self.target)

    def _last_resort(self) -> PageRequest | Stop:
        if not self.stats.sample.seen:
            return Stop(StopReason.STALLED, NOTHING_FOUND)
        cause = "no query is left to send"
        if not self._checked:
            return Stop(StopReason.STALLED, cause)
        return self._estimator.draw() or final_verdict(
            self._to_estimate(self._unseen()), self.target, cause
        )


def _narrowest(judged: list[Judged | None]) -> Judged | None:
    return min(filter(None, judged), key=lambda j: j[0].most - j[0].fewest, default=None)
