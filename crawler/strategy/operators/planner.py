"""Probes a source, then competes with single terms for each query session."""

from dataclasses import replace
from typing import Any

from crawler.query import Query
from crawler.strategy.choosing import Proof
from crawler.strategy.history import Session
from crawler.strategy.interfaces import ASIDES, PROBE, PageRequest
from crawler.strategy.knowledge import Knowledge, word_of
from crawler.strategy.operators.census import Census
from crawler.strategy.operators.frontier import Frontier
from crawler.strategy.operators.peels import Peeler
from crawler.strategy.operators.probes import Probes
from crawler.strategy.operators.report import unsplit
from crawler.strategy.operators.rivalry import Rivalry
from crawler.strategy.operators.tree import PART, Tree
from crawler.strategy.sample import is_plain

SUSPICION = 3  # parts that misbehave, close together, before the source is probed again
MOST_ATTEMPTS = 3
SECOND_LOOK = 10  # times the documents that were known when the probes settled nothing
THOROUGH_TERMS = 8  # with fewer in a query, peels soon overlap too much
STILL_WORKING = 3  # sessions since the latest on a part


class Operators:
    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self._probes = Probes(knowledge, 0)
        self._tree = Tree(knowledge.paging)
        self._changed = False  # whether an operator turned out otherwise than first probed
        self._known_when_probed = 0
        self.new_round()

    @property
    def probing(self) -> bool:
        return not self._probes.done

    def new_round(self) -> None:
        self._plant()
        self._census = Census(self._knowledge, self._tree)

    def observe(self, session: Session) -> None:
        if session.ask.purpose not in ASIDES:
            self._follow(session)
        self._census.observe(session)

    def propose(self, rival_yield: float) -> PageRequest | None:
        if self.probing and (ask := self._probes.propose()):
            return ask
        if self._census.holds_all():
            return self._census.check()
        bar = self._rivalry.bar(rival_yield, self._knowledge.paging.size, self._is_thorough())
        return None if bar is None else self._frontier.best(bar)

    def split(self, query: Query) -> PageRequest | None:
        """Makes the word a part, and then slices it whatever single terms have brought."""
        if self.probing or not query.text:
            return None
        if part := self._tree.parts.get(query):
            return self._frontier.within(part)
        if not self._frontier.can_slice:
            return None
        known = self._knowledge.known_matches(query)
        note = {"in": self._tree.root.number, "words": [query.text], "share": 0, "known": known}
        return PageRequest(query, 1, PART, note)

    def proof(self) -> Proof | None:
        return self._census.proof(working=self._rivalry.idle < STILL_WORKING)

    def findings(self, most_unseen: int | None) -> dict[str, Any]:
        if self.probing and not self._probes.attempt:
            return {}
        notable = {
            "operators changed during the crawl": self._changed,
            "documents by the source's totals": self._census.size,
            "counts documents that it does not show": self._census.withholds,
            "controls that do not filter": sorted(self._tree.not_filters),
            "parts that could not be split": unsplit(
                self._tree, self._knowledge.controls.dates, most_unseen
            ),
        }
        return self._peeler.dialect.describe() | {key: it for key, it in notable.items() if it}

    def _follow(self, session: Session) -> None:
        purpose = session.ask.purpose
        self._probes.observe(session)
        self._tree.observe(session)
        self._rivalry.observe(session)
        if purpose == PROBE:
            self._take_dialect()
        if purpose != PART:
            self._notice_exhaustion(session)
        elif self._tree.suspicion >= SUSPICION and self._probes.done:
            self._doubt()
        if not self._probes.attempt and self._probes.done and not self._probes.is_conclusive:
            self._known_when_probed = self._known_when_probed or session.known
            if session.known > SECOND_LOOK * self._known_when_probed:
                self._probes = Probes(self._knowledge, 1)

    def _plant(self) -> None:
        knowledge = self._knowledge
        self._tree = Tree(knowledge.paging, self._tree.next_number)
        self._peeler = Peeler(knowledge, self._tree, self._probes.dialect)
        self._frontier = Frontier(knowledge, self._tree, self._peeler)
        self._rivalry = Rivalry()

    def _is_thorough(self) -> bool:
        dialect, root = self._peeler.dialect, self._tree.root
        if root.slices or (dialect.listing and not root.peels):
            return True
        if not self._knowledge.paging.limit:
            return bool(dialect.not_) and dialect.max_terms >= THOROUGH_TERMS
        return bool(dialect.not_ and dialect.and_) and dialect.max_terms >= THOROUGH_TERMS

    def _take_dialect(self) -> None:
        probes, before = self._probes, self._peeler.dialect
        if probes.attempt and not probes.done:
            return
        self._peeler.dialect = probes.dialect
        # The characters that were seen to work vary with the words of the probe.
        alike = replace(before, max_characters=probes.dialect.max_characters) == probes.dialect
        if probes.attempt and not alike:
            self._changed |= probes.doubting
            self._plant()
            self._census.tree = self._tree
        elif probes.listed:
            self._adopt(probes.listed)

    def _adopt(self, listed: Session) -> None:
        """Saves asking again for the list's first page, if a probe of this round has read it."""
        current = self._knowledge.history.readings.get(listed.ask.query) is listed.reading
        if current and not self._tree.root.reading:
            self._tree.list_with(listed)
            self._tree.observe(listed)

    def _notice_exhaustion(self, session: Session) -> None:
        last = session.reading.last_page
        whole = last and last < self._knowledge.paging.deepest and session.reading.finished
        if whole and (word := word_of(session.ask.query)) and is_plain(word):
            self._peeler.excluder.exhausted.append(word)

    def _doubt(self) -> None:
        self._census.trusts_sums = False
        self._tree.suspicion = 0
        if self._probes.attempt + 1 < MOST_ATTEMPTS:
            self._probes = Probes(self._knowledge, self._probes.attempt + 1, doubting=True)
