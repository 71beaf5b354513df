"""One source's strategy: what to ask next, and how much is left."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from crawler.omissions import Effect, Omission
from crawler.query import Controls
from crawler.strategy.coverage.assumptions import Assumptions
from crawler.strategy.coverage.belief import plausibly_most
from crawler.strategy.coverage.estimator import Estimator, to_estimate
from crawler.strategy.coverage.index_loss import TotalsFall
from crawler.strategy.coverage.stopping import StopRule
from crawler.strategy.interfaces import (
    Estimate,
    IndexLoss,
    NoRequest,
    PageAnswer,
    PageRequest,
    StrategySettings,
    Unseen,
)
from crawler.strategy.operators.list_words import unchecked_end
from crawler.strategy.operators.planner import OperatorPlanner
from crawler.strategy.other_languages import OtherLanguages
from crawler.strategy.refresh.earlier import Earlier
from crawler.strategy.refresh.later_round import LaterRound
from crawler.strategy.refresh.records import RecordRevisit, requests_for_words
from crawler.strategy.seeds import SEED, GivenWords, Seeds
from crawler.strategy.selectors import SELECTORS
from crawler.strategy.stats import SourceStats
from crawler.strategy.titles import UNMENTIONED_TITLES, TitleSearch
from crawler.strategy.vocabulary import DocumentTerms, Vocabulary

FIRST_SESSIONS = 20  # before these, too few terms are known to check anything with
# An estimate is slow to make, and a stop that comes this much too late costs little.
REVIEW_EVERY = 20  # query sessions
ROUND_OVER = "looking further for new documents does not pay"
NOTHING_FOUND = Omission(
    "out of reach",
    1,
    "no seed word found a document",
    "Give words that the source holds with --seed-word",
)
SEED_ADVICE = "Words from what is missing may help: give them with --seed-word"
NEW_UNFOUND = Omission(
    "out of reach",
    1,
    "no further word would find enough of the new documents",
    SEED_ADVICE,
    documents=0,
)


class WordStrategy:
    """All its lasting state comes from `observe`, `learn` and `new_round`: replay to resume."""

    def __init__(
        self, settings: StrategySettings, vocabulary: Vocabulary, controls: Controls
    ) -> None:
        self.target = settings.target
        self.stats = SourceStats(settings, vocabulary, controls)
        self._planner = None if settings.is_baseline else OperatorPlanner(self.stats)
        self._later: LaterRound | None = None  # None in a first harvest
        self._untried: tuple[Omission, ...] = ()  # by the harvest that a later round builds on
        self._given = GivenWords(self.stats)
        self._assumptions = Assumptions(self.stats)
        self._begin_round()

    @property
    def controls(self) -> Controls:
        return self.stats.controls

    @controls.setter
    def controls(self, controls: Controls) -> None:
        self.stats.controls = controls

    @property
    def probing(self) -> bool:
        """Whether it is still finding out which operators the source has."""
        return bool(self._planner and self._planner.probing)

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
        # Until the audit has begun, a seed word's finds are like any others.
        is_late_seed = SEED in request.note and bool(self._estimator.audit.draws)
        shows_group = self._assumptions.far_ends.observe(session)
        if self._languages.observe(session, is_late_seed or shows_group):
            self._estimator.start_again()
            self._stop_rule = StopRule()
        self._selector.observe(session)
        self._seeds.observe(session)
        self._titles.observe(session)
        self._given.observe(session)
        self._estimator.observe(session)
        self._assumptions.observe(session)
        self._stop_rule.observe(session)
        if self._planner:
            self._planner.observe(session)
        self._totals_fall.observe(session)
        if self._later and not self._later.observe(session):
            self._later = None

    def learn(self, document: int, terms: DocumentTerms, partial: bool) -> None:
        self.stats.sample.learn(document, terms, partial)
        self._estimator.audit.learn(document, terms)

    def next_move(self) -> PageRequest | NoRequest:
        if not (later := self._later):
            return self._harvest()
        if (
            request := self._given.next()
            or self._assumptions.loss_check.propose()
            or later.propose()
        ):
            return request
        move: PageRequest | NoRequest = NoRequest(ROUND_OVER)
        if later.wants_harvest or not self._is_round_done():
            move = self._harvest()
        else:
            move = self._languages.explore_finds() or move
        if isinstance(move, PageRequest) or self._has_enough_new():
            return move if isinstance(move, PageRequest) else self._given.unfinished() or move
        return later.last_request() or replace(move, omissions=(*move.omissions, NEW_UNFOUND))

    def _is_round_done(self) -> bool:
        self._assumptions.recompute(afresh=True)
        return self._has_enough_new() and self.estimate().reaches(self.target)

    def _has_enough_new(self) -> bool:
        new = self.estimate().new
        return new is not None and new.reaches(self.stats.settings.target)

    def _harvest(self) -> PageRequest | NoRequest:
        """Returns the next move in the search for all that is unseen, new or not."""
        request = self._given.next() or self._assumptions.propose()
        if request := request or self._plan(self._stop_rule.selector_yield.recent()):
            return request
        if self._planner and (proven := self._planner.cause_to_stop(self.target)):
            is_all = (unseen := self._planner.unseen()) and unseen.is_none
            return (None if is_all else self._last_words()) or NoRequest(proven)
        move = self._by_titles() or self._check() or self._selector.propose() or self._seeds.next()
        if isinstance(move := move or self._last_resort(), NoRequest):
            move = self._check_stop(move)
        if isinstance(move, PageRequest):
            return move
        if not self.estimate().reaches(self.target) and (request := self._plan(0)):
            return request
        return self._last_words() or self._far_end() or move

    def estimate(self) -> Estimate:
        unseen, counter_evidence = self._believed()
        new = self._later.new_documents(unseen) if self._later else None
        if counter_evidence and not unseen:
            return Estimate(omissions=(counter_evidence,), new=new)
        estimate = replace(self._to_estimate(unseen), new=new)
        if self._later and not self._later.harvests_again:
            return replace(estimate, omissions=self._untried)
        if estimate.reaches(self.target) and (unchecked := unchecked_end(estimate)):
            return replace(estimate, omissions=(unchecked,))
        is_claim = estimate.reaches(self.target) and not self._by_source()
        if is_claim and self._assumptions.too_little_searched:
            return replace(estimate, omissions=(UNMENTIONED_TITLES,))
        if is_claim and self._lacks_totals() and (unread := self._assumptions.far_ends.unread()):
            return replace(estimate, omissions=(unread,))
        return estimate

    def findings(self) -> dict[str, Any]:
        paging, accuracy = self.stats.paging, self._estimator.accuracy()
        counted = any(progress.total for progress in self.stats.history.progress.values())
        found: dict[str, Any] = {
            "page size": paging.size,
            "return limit": paging.limit,
            "totals": accuracy.describe() if accuracy else "not tested yet" if counted else "none",
        }
        found |= self._later.findings() if self._later else {}
        unseen, _ = self._believed()
        most = unseen.most if unseen else None
        return found | self._planner.findings(most) if self._planner else found

    def new_round(self) -> None:
        """Searches a finished source again, for what it has published since."""
        self._assumptions.recompute(afresh=True)
        is_whole = not (self._totals_fall.has_fallen or self._assumptions.loss_check.proofs)
        (unseen, counter_evidence), earlier = self._believed(), None
        self._untried = tuple(o for o in self.estimate().omissions if o.effect is Effect.UNTRIED)
        if self._later:
            earlier = self._later.conclude(unseen, not unseen and bool(counter_evidence), is_whole)
        elif is_whole and self._planner and self.stats.sample.learned:
            # Otherwise the harvest is repeated: what an index lacked for a while is not new.
            earlier = Earlier.of_harvest(self.stats, unseen)
        self._assumptions.end_round()
        self.stats.new_round()
        self._begin_round()
        self._later = LaterRound(self.stats, earlier) if earlier else None
        if self._planner:
            self._planner.new_round()

    def _begin_round(self) -> None:
        self._selector = SELECTORS[self.stats.settings.selector](self.stats)
        self._seeds, self._languages = Seeds(self.stats), OtherLanguages(self.stats)
        self._stop_rule, self._titles = StopRule(), TitleSearch(self.stats)
        selector_yield = self._stop_rule.selector_yield
        self._estimator: Estimator = Estimator(self.stats, selector_yield)
        self._totals_fall = TotalsFall()
        self._review_due = 0

    def _unseen(self) -> Unseen | None:
        """The narrowest judgement, if every assumption holds. It says when searching is spent."""
        if not self.stats.sample.seen:
            return None
        self._assumptions.recompute()
        if self._later and not self._later.harvests_again:
            return self._later.unseen()
        if self._assumptions.too_little_searched:  # a later round sends too few words to count by
            by_words = self._titles.unseen() or (self._later.unseen() if self._later else None)
        else:
            by_words = self._estimator.unseen()
        judged = [by_words, self._by_source()]
        return min(filter(None, judged), key=lambda each: each.most - each.fewest, default=None)

    def _by_source(self) -> Unseen | None:
        return self._planner.unseen() if self._planner else None

    def _believed(self) -> tuple[Unseen | None, Omission | None]:
        """The judgement that stands, and the evidence against any other. A proof always stands."""
        unseen = self._unseen()
        most = plausibly_most(unseen, self.stats.sample.seen) if unseen else math.inf
        counter_evidence = self._assumptions.counter_evidence(most)
        # The words that a harvest has left unread were judged at the time.
        rests_on_earlier = self._later and not self._later.harvests_again
        doubts = self._assumptions.loss_check if rests_on_earlier else self._assumptions
        stands = not counter_evidence and not doubts.in_doubt
        return unseen if stands else self._by_source(), counter_evidence

    def _to_estimate(self, unseen: Unseen | None) -> Estimate:
        if not unseen:
            return Estimate()
        return to_estimate(self.stats, unseen, self.target, self._stop_rule.selector_yield.recent())

    def _check_stop(self, stop: NoRequest) -> PageRequest | NoRequest:
        """Returns a query that may repair an assumption, or the stop with what it leaves."""
        self._assumptions.recompute(afresh=True)
        if request := self._assumptions.propose() or self._assumptions.first_pages.propose():
            return request
        estimate, seen = self.estimate(), self.stats.sample.seen
        if estimate.reaches(self.target):
            return stop
        # Short of the target, any gap that the target forbids explains it.
        cause = self._believed()[1] or self._assumptions.too_little_searched
        cause = cause or self._assumptions.counter_evidence((1 - self.target) * seen)
        if not cause:
            return replace(
                stop, omissions=(_shortfall(estimate, self.target) if seen else NOTHING_FOUND,)
            )
        if self._planner:
            splits = map(self._planner.split, self._assumptions.cut_off())
            if request := next(filter(None, splits), None):
                return request
        counted = replace(cause, documents=0)  # the estimate has them among its unseen
        return NoRequest("queries find little more", () if estimate.omissions else (counted,))

    def _last_words(self) -> PageRequest | None:
        return self._given.unfinished() or self._languages.search()

    def _far_end(self) -> PageRequest | None:
        return self._assumptions.far_ends.propose() if self._lacks_totals() else None

    def _lacks_totals(self) -> bool:
        return not self._estimator.totals_estimator.exact_totals()

    def _plan(self, selector_yield: float) -> PageRequest | None:
        return self._planner.propose(selector_yield, self.target) if self._planner else None

    def _by_titles(self) -> PageRequest | NoRequest | None:
        """Returns the next move where only titles are searched, and otherwise None."""
        if self.stats.settings.is_baseline or not self._assumptions.too_little_searched:
            return None
        request = self._seeds.next_unmatched() or self._titles.propose(self.target)
        return request or NoRequest("the likeliest words of titles find little more")

    def _check(self) -> PageRequest | NoRequest | None:
        """A stop, or a query that keeps the estimate true."""
        sessions = len(self.stats.history.sessions)
        if sessions < FIRST_SESSIONS:
            return None
        audit = self._estimator.audit
        if (
            request := audit.rest_of_draw()
            or self._assumptions.far_ends.rest_of_list()
            or self._languages.explore()
            or self._seeds.next_unmatched()
        ):
            return request
        if sessions >= self._review_due:
            if cause := self._review():
                return NoRequest(cause)
            self._review_due = sessions + max(REVIEW_EVERY, sessions // 200)
        return (
            self._estimator.totals_estimator.propose()
            or self._assumptions.first_pages.propose()
            or self._estimator.propose()
        )

    def _review(self) -> str | None:
        """Returns a cause to stop, if there is one, and sets how much to audit."""
        estimate = self._to_estimate(self._unseen())
        self._estimator.audit_share = self._stop_rule.audit_share(estimate, self.target)
        return self._stop_rule.cause_to_stop(estimate, self.target, self._estimator.is_audited)

    def _last_resort(self) -> PageRequest | NoRequest:
        return self._estimator.draw() or NoRequest("no query is left to send")


def _shortfall(estimate: Estimate, target: float) -> Omission:
    """Returns what is known of the rest, where no query pays and no assumption is refuted."""
    if estimate.unseen is None:
        example = "the documents share too few words to show how many are out of sight"
        return Omission("out of reach", 1, example, SEED_ADVICE)
    example = f"what is left is probably {estimate.missing}"
    if (estimate.coverage or 0) >= target or not estimate.missing:
        example = "the range is too wide to be sure that the target is reached"
    return Omission(
        "out of reach", round(estimate.unseen.likely), example, SEED_ADVICE, documents=0
    )
