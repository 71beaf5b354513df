"""One source's strategy: what to ask next, how much is left, and when to stop."""

from typing import Any

from crawler.query import Controls, Query
from crawler.strategy.equations import equation_8
from crawler.strategy.history import HARVEST, PLAIN_PURPOSES
from crawler.strategy.knowledge import Knowledge
from crawler.strategy.moves import Answer, Ask, Brief, Estimate, Stop, StopReason
from crawler.strategy.sample import is_plain
from crawler.strategy.seams import Planner
from crawler.strategy.selectors import SELECTORS
from crawler.strategy.vocabulary import DocumentTerms, Vocabulary


class Strategy:
    """All its lasting state comes from `observe`, `learn` and `new_round`: replay them to resume.

    With `checked` off it sends the selector's queries alone and never stops early, which is how
    benchmarks compare selectors.
    """

    def __init__(
        self, brief: Brief, vocabulary: Vocabulary, controls: Controls, *, checked: bool = True
    ) -> None:
        self.target = brief.target
        self.knowledge = Knowledge(brief, vocabulary, controls)
        self._checked = checked
        self._selector = SELECTORS[brief.selector](self.knowledge)
        self._planners: list[Planner] = []
        self._yield = 0.0

    @property
    def controls(self) -> Controls:
        return self.knowledge.controls

    @controls.setter
    def controls(self, controls: Controls) -> None:
        self.knowledge.controls = controls

    def observe(self, ask: Ask, answer: Answer) -> None:
        session = self.knowledge.record(ask, answer)
        if ask.purpose == HARVEST:
            self._yield += 0.05 * (session.new - self._yield)
        self._selector.observe(session)
        for planner in self._planners:
            planner.observe(session)

    def learn(self, document: int, terms: DocumentTerms, partial: bool) -> None:
        self.knowledge.sample.learn(document, terms, partial)

    def next_move(self) -> Ask | Stop:
        for planner in self._planners:
            if (proof := planner.proof()) and not proof.most:
                return Stop(StopReason.COMPLETE, proof.detail)
        if self._checked and (self.estimate().low or 0) >= self.target:
            return Stop(StopReason.DIMINISHED, "recent queries bring few new documents")
        ask = self._plan(self._yield) or self._selector.propose() or self._seed() or self._plan(0)
        return ask or Stop(StopReason.STALLED, "no query is left to send; add some: --seed-word")

    def estimate(self) -> Estimate:
        sessions = self.knowledge.history.sessions[-150:]
        recent = [session for session in sessions if session.ask.purpose in PLAIN_PURPOSES]
        if len(recent) < 50:
            return Estimate()
        hits = sum(len(session.answer.documents) for session in recent)
        coverage = equation_8(hits / (1 + sum(session.new for session in recent)))
        return Estimate(coverage, coverage**1.5, coverage**0.5, "Equation 8 on recent queries")

    def findings(self) -> dict[str, Any]:
        paging = self.knowledge.paging
        found: dict[str, Any] = {"page size": paging.size, "return limit": paging.limit}
        for planner in self._planners:
            found |= planner.findings()
        return found

    def new_round(self) -> None:
        self.knowledge.new_round()
        self._selector = SELECTORS[self.knowledge.brief.selector](self.knowledge)
        for planner in self._planners:
            planner.new_round()

    def _plan(self, rival_yield: float) -> Ask | None:
        return next(filter(None, (each.propose(rival_yield) for each in self._planners)), None)

    def _seed(self) -> Ask | None:
        queries = (Query(word) for word in self.knowledge.brief.seed_words if is_plain(word))
        return next((Ask(q) for q in queries if not self.knowledge.history.was_sent(q)), None)
