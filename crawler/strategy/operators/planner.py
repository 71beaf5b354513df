"""Probes a source, then competes with single terms for each query session."""

from collections import deque
from dataclasses import replace
from typing import Any

from crawler.query import Ending, Query
from crawler.strategy.history import Session
from crawler.strategy.interfaces import ASIDES, HARVEST, PROBE, PageRequest, Unseen
from crawler.strategy.operators.completeness import CompletenessCheck, describe_unsplit
from crawler.strategy.operators.detection import OperatorProbes
from crawler.strategy.operators.frontier import Frontier
from crawler.strategy.operators.term_splits import TermSplitter
from crawler.strategy.operators.tree import PART, STOP_WORD, Tree
from crawler.strategy.sample import is_plain
from crawler.strategy.stats import SourceStats, word_of

SUSPICION = 3  # parts that misbehave, close together, before the source is probed again
MOST_ATTEMPTS = 3  # at probing; each costs about 20 sessions
SECOND_LOOK = 10  # times the documents that were known when the probes settled nothing
THOROUGH_TERMS = 8  # with fewer in a query, term splits soon overlap too much
STILL_WORKING = 3  # sessions since the latest on a part


# Splitting pays unevenly, so it is judged over many sessions, and single terms over few. A poor
# record fades, so that splitting is tried again when single terms have become worse.
OWN_MEMORY, SELECTOR_MEMORY, FORGETTING = 65, 8, 500  # sessions
TRIES, THOROUGH_TRIES = 4, 30  # sessions of credit, for parts that were not tried of late
GOOD_ENOUGH = 0.2  # of a page
# A plan that is not thorough waits until single terms fill under this share of a page, and must
# then yield so many times as much.
LATE, ADVANTAGE = 0.3, 2
LEAST, CHEAP = 0.05, 0.5  # new documents a session
CHEAP_SHARE = 0.02  # of a page, where that is more
DRY_WAIT = 6  # sessions between two on parts; 1 took 10% more in benchmarks.until_the_stop
LATEST = 16  # sessions on parts; the first large pages would hide a dry spell for hundreds more


class OperatorPlanner:
    """Chooses queries that use operators, ranges or choices, in competition with the selector.

    Its requests have purposes of their own. That keeps them out of the selector's yield and the
    recent mean degree, which says nothing where a query excludes known documents.
    """

    def __init__(self, stats: SourceStats) -> None:
        self._stats = stats
        self._probes = OperatorProbes(stats, 0)
        self._tree = Tree(stats.paging)
        self._changed = False  # whether an operator turned out otherwise than first probed
        self._known_when_probed = 0
        self.new_round()

    @property
    def probing(self) -> bool:
        return not self._probes.done

    def new_round(self) -> None:
        self._new_tree()
        self._completeness = CompletenessCheck(self._stats, self._tree)

    def observe(self, session: Session) -> None:
        if session.request.purpose not in ASIDES:
            self._follow(session)
        self._completeness.observe(session)

    def propose(self, selector_yield: float, target: float) -> PageRequest | None:
        """Returns a request that should beat the new documents a session of single terms."""
        if self.probing and (request := self._probes.propose()):
            return request
        completeness, page_size = self._completeness, self._stats.paging.size
        if completeness.holds_all():
            return completeness.check() or completeness.check_list(target)
        if request := completeness.check_list(target):
            return request
        if self.cause_to_stop(target):
            threshold = self._turns.threshold_past_target(page_size)
        else:
            threshold = self._turns.threshold(selector_yield, page_size, self._is_thorough())
        return None if threshold is None else self._frontier.best(threshold)

    def split(self, query: Query) -> PageRequest | None:
        """Makes the word a part, and then slices it whatever single terms have brought."""
        if self.probing or not query.text:
            return None
        if part := self._tree.parts.get(query):
            return self._frontier.within(part)
        if not self._frontier.can_slice:
            return None
        known = self._stats.known_matches(query)
        note = {"in": self._tree.root.number, "words": [query.text], "share": 0, "known": known}
        return PageRequest(query, 1, PART, note)

    def unseen(self) -> Unseen | None:
        """Returns what the source's own totals or list show. It is read every turn, so is cheap."""
        return self._completeness.unseen(working=self._turns.idle < STILL_WORKING)

    def cause_to_stop(self, target: float) -> str | None:
        return self._completeness.cause_to_stop(target)

    def findings(self, most_unseen: float | None) -> dict[str, Any]:
        if self.probing and not self._probes.attempt:
            return {}
        notable = {
            "operators changed during the crawl": self._changed,
            "documents by the source's totals": self._completeness.size,
            "counts documents that it does not show": self._completeness.withholds,
            "controls that do not filter": sorted(self._tree.not_filters),
            "parts that could not be split": describe_unsplit(
                self._tree, self._stats.controls.dates, most_unseen
            ),
        }
        return self._splitter.dialect.describe() | {key: it for key, it in notable.items() if it}

    def _follow(self, session: Session) -> None:
        purpose = session.request.purpose
        self._probes.observe(session)
        self._tree.observe(session)
        self._turns.observe(session)
        if purpose == PROBE:
            self._take_dialect()
        if purpose != PART:
            self._notice_exhaustion(session)
        elif self._tree.suspicion >= SUSPICION and self._probes.done:
            self._doubt()
        if not self._probes.attempt and self._probes.done and not self._probes.is_conclusive:
            self._known_when_probed = self._known_when_probed or session.known
            if session.known > SECOND_LOOK * self._known_when_probed:
                self._probes = OperatorProbes(self._stats, 1)

    def _new_tree(self) -> None:
        stats = self._stats
        self._tree = Tree(stats.paging, self._tree.next_number)
        self._splitter = TermSplitter(stats, self._tree, self._probes.dialect)
        self._frontier = Frontier(stats, self._tree, self._splitter)
        self._turns = TurnPolicy()

    def _is_thorough(self) -> bool:
        dialect, root = self._splitter.dialect, self._tree.root
        if root.slices or (dialect.listing and not root.term_splits):
            return True
        if not self._stats.paging.limit:
            return bool(dialect.not_) and dialect.max_terms >= THOROUGH_TERMS
        return bool(dialect.not_ and dialect.and_) and dialect.max_terms >= THOROUGH_TERMS

    def _take_dialect(self) -> None:
        probes, before = self._probes, self._splitter.dialect
        if probes.attempt and not probes.done:
            return
        self._splitter.dialect = self._stats.dialect = probes.dialect
        # The characters that were seen to work vary with the words of the probe.
        alike = replace(before, max_characters=probes.dialect.max_characters) == probes.dialect
        if probes.attempt and not alike:
            self._changed |= probes.doubting
            self._new_tree()
            self._completeness.tree = self._tree
        elif probes.listed:
            self._adopt(probes.listed)

    def _adopt(self, listed: Session) -> None:
        """Saves asking again for the list's first page, if a probe of this round has read it."""
        current = self._stats.history.progress.get(listed.request.query) is listed.progress
        if current and not self._tree.root.progress:
            self._tree.list_with(listed)
            self._tree.observe(listed)

    def _notice_exhaustion(self, session: Session) -> None:
        last = session.progress.last_page
        whole = last and last < self._stats.paging.deepest and session.progress.finished
        if whole and (word := word_of(session.request.query)) and is_plain(word):
            self._splitter.excluder.exhausted.append(word)

    def _doubt(self) -> None:
        self._completeness.trusts_sums = False
        self._tree.suspicion = 0
        if self._probes.attempt + 1 < MOST_ATTEMPTS:
            self._probes = OperatorProbes(self._stats, self._probes.attempt + 1, doubting=True)


class TurnPolicy:
    """A plan that is `thorough` will hit nearly every document once, whoever found it before.

    So it keeps the turn while it fills a fair share of each page. Any other plan finds mostly what
    single terms would have hit anyway. It waits until those yield little, and must then
    clearly beat them.
    """

    def __init__(self) -> None:
        self._gain = self._cost = self._selector_yield = 0.0
        self._selector_sessions = 0
        self._latest: deque[int] = deque(maxlen=LATEST)  # new documents
        self.idle = 0  # sessions since the latest that was spent on a part

    def observe(self, session: Session) -> None:
        if session.answer.ending is Ending.FAILED:
            return
        self.idle += 1
        if session.request.purpose == PART:
            self._gain += session.new - self._gain / OWN_MEMORY
            counts = session.answer.documents or session.request.note.get("share", 0) < STOP_WORD
            self._cost += bool(counts) - self._cost / OWN_MEMORY
            self._latest.extend([session.new] * bool(counts))
            self.idle = 0
        elif session.request.purpose == HARVEST:
            self._selector_sessions += 1
            self._selector_yield += (session.new - self._selector_yield) / min(
                self._selector_sessions, SELECTOR_MEMORY
            )
            self._gain -= self._gain / FORGETTING
            self._cost -= self._cost / FORGETTING

    def threshold(self, selector_yield: float, page_size: int, thorough: bool) -> float | None:
        """Returns the least yield with which a part gets this turn. None gives the turn away."""
        yields = (self._selector_yield, selector_yield) if self._selector_sessions else (page_size,)
        if thorough:
            threshold = max(LEAST, min(GOOD_ENOUGH * page_size, *yields))
        elif max(yields) <= LATE * page_size:
            threshold = max(LEAST, ADVANTAGE * max(yields))
        else:
            return None
        own = (self._gain + (THOROUGH_TRIES if thorough else TRIES) * threshold) / (self._cost + 1)
        # At a low yield turns are given away, so that the crawl can be checked and ended.
        is_low = self._gain < CHEAP * (self._cost - TRIES)
        if own < threshold or self.idle < (DRY_WAIT if self._is_dry(page_size) else is_low):
            return None
        return threshold / 2 if thorough else threshold

    def threshold_past_target(self, page_size: int) -> float | None:
        """Returns that yield once the target is shown to be reached. None ends the crawl."""
        return None if self._is_dry(page_size) else CHEAP

    def _is_dry(self, page_size: int) -> bool:
        cheap = max(CHEAP, CHEAP_SHARE * page_size)
        return len(self._latest) == LATEST and sum(self._latest) < cheap * LATEST
