"""Notices an index that has shrunk, with no totals: held documents go missing from their words.

A site that searches only part of its text also misses such documents. So a suspicion is settled by
asking again for first pages that showed them.
"""

from dataclasses import dataclass

import numpy as np

from crawler.query import Ending, Query
from crawler.strategy.arrays import Flags, grown
from crawler.strategy.coverage.word_lists import WordLists, name_of
from crawler.strategy.history import QueryProgress, Session
from crawler.strategy.interfaces import ASIDES, CANARY, DISCOVERY, PageRequest
from crawler.strategy.stats import SourceStats

MISSED = "missed"  # in the note of a page asked for again: those of its hits that are suspected
LISTS = 300  # the latest whole lists that are tested, which bounds the time
SHRUNK = 0.12  # of the documents; less would move an estimate by under 10 points
FEWEST_MISSED, FEWEST_LOST = 8, 5  # fewer may be ordinary edits and removals
MOST_RECHECKS = 6  # pages requested again for one suspicion, which bounds its cost
RECHECK_LASTS = 1.5  # times the sessions so far: it costs about 3% where some text is not searched


@dataclass(frozen=True)
class Recheck:
    session: int
    request: PageRequest
    checked: set[int]  # the suspects on which the page can speak
    lost: set[int]


class TotalsFall:
    """Whether the site has counted far fewer matches for a query than earlier in the round."""

    def __init__(self) -> None:
        self._first: dict[Query, int] = {}
        self.has_fallen = False

    def observe(self, session: Session) -> None:
        request, total = session.request, session.answer.total
        if (
            total
            and session.answer.documents
            and request.page == 1
            and request.purpose != DISCOVERY
        ):
            first = self._first.setdefault(request.query, total.count)
            kept = 1 - SHRUNK * (2 if total.approximate else 1)
            self.has_fallen |= total.count < min(kept * first, first - FEWEST_LOST / 2)


class IndexLossCheck:
    """Covers one round, since documents may well be removed between two."""

    def __init__(self, stats: SourceStats, lists: WordLists) -> None:
        self._stats, self._lists = stats, lists
        self._hit_at = np.zeros((2, 0), np.int64)  # each document's first and last session, or 0
        self._begun_at: dict[QueryProgress, int] = {}
        self._sessions = 0  # that those two cover
        self._suspected: list[PageRequest] = []  # first pages with suspects, the most telling first
        self._rechecks: list[Recheck] = []
        self._proofs: list[Recheck] = []
        self._lost: set[int] = set()
        self._returned: set[int] = set()

    @property
    def is_short(self) -> bool:
        """Whether the index is known to have shrunk, and has not been seen to recover."""
        return 2 * len(self._returned) < len(self._lost)

    @property
    def proofs(self) -> list[PageRequest]:
        """The pages that showed it to have shrunk in this round. They also show it recover."""
        return [proof.request for proof in self._proofs]

    @property
    def in_doubt(self) -> bool:
        """Whether a suspicion is open. One that was cleared is not, though it is checked again."""
        is_cleared = bool(self._rechecks) and not self._rechecks[-1].lost
        return not is_cleared and self.propose() is not None

    def observe(self, session: Session) -> None:
        if self._proofs:
            self._returned |= self._lost.intersection(session.answer.documents)
        elif MISSED in session.request.note:
            checked = set(session.request.note[MISSED] if _can_be_compared(session) else ())
            number, lost = (
                len(self._stats.history.sessions),
                checked - {*session.answer.documents},
            )
            self._rechecks.append(Recheck(number, session.request, checked, lost))
            checked = set().union(*(each.checked for each in self._recent()))
            lost = set().union(*(each.lost for each in self._recent()))
            if len(lost) >= max(FEWEST_LOST, len(checked) / 2):
                self._proofs, self._lost = [each for each in self._recent() if each.lost], lost

    def propose(self) -> PageRequest | None:
        if self._proofs or not self._suspected:
            return None
        recent = self._recent()
        if len(recent) >= MOST_RECHECKS or sum(len(r.checked) for r in recent) >= FEWEST_MISSED:
            return None
        asked = {each.request.query for each in recent}
        return next((request for request in self._suspected if request.query not in asked), None)

    def evidence(self) -> str | None:
        if not self._proofs:
            return None
        worst = max(self._proofs, key=lambda proof: len(proof.lost))
        return (
            "the site no longer returns many held documents for their own words, among them "
            f"{len(worst.lost):,} that it gave for {name_of(worst.request.query)} before"
        )

    def recompute(self) -> None:
        self._catch_up()
        self._suspected = []
        tested, missed = self._latest_tests()
        # Only those found before the loss can be missed, and they may be few beside the later ones.
        by_age = np.flatnonzero(tested)[np.argsort(self._hit_at[0, np.flatnonzero(tested)])]
        misses = np.cumsum(missed[by_age])
        if np.any(misses >= np.maximum(FEWEST_MISSED, SHRUNK * np.arange(1, len(misses) + 1))):
            self._suspected = self._pages_with(set(np.flatnonzero(missed).tolist()))

    def _recent(self) -> list[Recheck]:
        now = len(self._stats.history.sessions)
        return [
            each for each in self._rechecks if RECHECK_LASTS * each.session + MOST_RECHECKS >= now
        ]

    def _catch_up(self) -> None:
        sessions = self._stats.history.sessions
        first, last = self._hit_at = grown(self._hit_at, self._stats.sample.seen)
        for number, session in enumerate(sessions[self._sessions :], self._sessions + 1):
            hits = np.array(session.answer.documents, np.int64)
            first[hits[first[hits] == 0]] = last[hits] = number
            if session.request.purpose not in ASIDES:
                self._begun_at.setdefault(session.progress, number)
        self._sessions = len(sessions)

    def _latest_tests(self) -> tuple[Flags, Flags]:
        """The documents that a whole list should have shown, and those not hit since."""
        sample, (first, last) = self._stats.sample, self._hit_at
        tested, missed = np.zeros((2, len(first)), np.bool_)
        for each in self._lists.whole[-LISTS:]:
            holders, begun = sample.holders(each.term), self._begun_at[each.progress]
            due = holders[(first[holders] > 0) & (first[holders] < begun)]
            tested[due] = missed[due[last[due] < begun]] = True
        return tested, missed

    def _pages_with(self, missed: set[int]) -> list[PageRequest]:
        pages: list[tuple[int, Query, list[int]]] = []
        for progress in self._stats.history.progress.values():
            if suspects := sorted(missed.intersection(progress.pages.get(1, ()))):
                # A list of one page can be compared whatever its order.
                worth = len(suspects) * (3 if progress.last_page == 1 else 1)
                pages.append((worth, progress.query, suspects))
        pages.sort(key=lambda page: -page[0])
        return [
            PageRequest(q, 1, CANARY, {MISSED: hits}) for _, q, hits in pages[: 2 * MOST_RECHECKS]
        ]


def _can_be_compared(session: Session) -> bool:
    """Whether a hit that a first page lacks is gone, and not merely ranked lower than it was."""
    hits, before = session.answer.documents, set(session.progress.pages.get(1, ()))
    kept = before.intersection(hits)
    is_whole = session.answer.ending is Ending.LAST and len(hits) < len(before)
    return bool(hits) and (is_whole or (bool(kept) and kept == set(hits[: len(kept)])))
