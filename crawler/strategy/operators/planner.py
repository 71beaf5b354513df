"""Probes a source, then competes with single terms for each query session."""

from typing import Any

from crawler.query import Ending
from crawler.strategy.history import ASIDES, HARVEST, Session
from crawler.strategy.knowledge import Knowledge, word_of
from crawler.strategy.moves import Ask
from crawler.strategy.operators.census import Census
from crawler.strategy.operators.frontier import Frontier
from crawler.strategy.operators.probes import PROBE, Probes
from crawler.strategy.operators.splitter import Splitter
from crawler.strategy.operators.tree import PART, Tree
from crawler.strategy.operators.tuning import T
from crawler.strategy.seams import Proof

SUSPICION = 3  # parts that misbehave, close together, before the source is probed again
MOST_ATTEMPTS = 3
LEAST_YIELD, CHEAP = 0.05, 0.5


class Operators:
    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self._probes = Probes(knowledge, 0)
        self._tree = Tree(knowledge)
        self.new_round()

    @property
    def probing(self) -> bool:
        return not self._probes.done

    def new_round(self) -> None:
        knowledge = self._knowledge
        self._tree = Tree(knowledge, self._tree.next_number)
        self._splitter = Splitter(knowledge, self._tree, self._probes.dialect)
        self._frontier = Frontier(knowledge, self._tree, self._splitter)
        self._census = Census(knowledge, self._tree)
        self._gain = self._cost = 0.0
        self._idle = 0
        self._rival, self._rival_sessions = 0.0, 0

    def observe(self, session: Session) -> None:
        ask = session.ask
        self._census.observe(session)
        if ask.purpose in ASIDES:
            return
        self._probes.observe(session)
        if ask.purpose == PROBE:
            self._take_dialect()
        self._tree.observe(session)
        self._idle += 1
        if ask.purpose == PART and session.answer.ending is not Ending.FAILED:
            self._gain += session.new - T.own * self._gain
            self._cost += 1 - T.own * self._cost
            self._idle = 0
            if self._tree.suspicion >= SUSPICION and self._probes.done:
                self._doubt()
        elif ask.purpose == HARVEST:
            self._rival_sessions += 1
            self._rival += (session.new - self._rival) / min(self._rival_sessions, 8)
            self._gain *= 0.99
            self._cost *= 0.99
        if ask.purpose != PART and (word := word_of(ask.query)):
            reading = session.reading
            if (
                reading.last_page
                and reading.finished
                and reading.last_page < self._knowledge.paging.deepest
            ):
                self._splitter.words.exhausted.append(word)

    def propose(self, rival_yield: float) -> Ask | None:
        if self.probing and (ask := self._probes.propose()):
            return ask
        if self._census.holds_all():
            return self._census.check()
        size = self._knowledge.paging.size
        own = (self._gain + size) / (self._cost + 1)
        rival = min(self._rival, rival_yield) if self._rival_sessions else size
        bar = max(LEAST_YIELD, min(rival, T.hold * size))
        # Once its pages are dear it leaves every other turn, so that the crawl can be stopped.
        if own < bar or (own < CHEAP and not self._idle):
            return None
        return self._frontier.best(0.5 * bar)

    def proof(self) -> Proof | None:
        return self._census.proof(working=self._idle < 3)

    def findings(self) -> dict[str, Any]:
        return self._probes.dialect.describe() if self._probes.done else {}

    def _take_dialect(self) -> None:
        probes, before = self._probes, self._splitter.dialect
        if probes.attempt and not probes.done:
            return
        self._splitter.dialect = probes.dialect
        if probes.attempt and probes.dialect != before:
            self.new_round()
        listing, root = probes.dialect.listing, self._tree.root
        if listing and not root.reading:
            for session in reversed(self._knowledge.history.sessions[-10:]):
                if session.ask.query == listing and session.ask.purpose == PROBE:
                    self._tree.list_with(session)
                    break

    def _doubt(self) -> None:
        self._census.trusts_sums = False
        self._tree.suspicion = 0
        if self._probes.attempt + 1 < MOST_ATTEMPTS:
            self._probes = Probes(self._knowledge, self._probes.attempt + 1)
