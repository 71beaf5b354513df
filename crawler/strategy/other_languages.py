"""Looks for isolated groups: documents that share hardly a word with the known ones.

No estimate can see them, so a source with a second language would be called done without it.
"""

from dataclasses import replace

import numpy as np

from crawler.query import Ending, Query
from crawler.strategy.history import QueryProgress, Session
from crawler.strategy.interfaces import SCOUT, PageRequest
from crawler.strategy.stats import SourceStats

# These numbers trade a few sessions at the stop against a missed language. No benchmark has two
# languages: the tests in tests/strategy/test_stopping.py show a change.
KNOWN_LANGUAGE = 10  # known documents with a word, from which on its language counts as found
DOCUMENTS_PER_MATCH = 20  # a language's word is in at least one in so many of its documents
PAGES_UNCOUNTED = 5  # supposed, where a query has more pages and no total
ENOUGH_OF_GROUP = (
    200  # documents of an isolated group, from which on the selector and the audit take over
)
PATIENCE = 8  # of the group's own terms that find nothing, in a row
OF_FINDS = "of finds"  # in a note: a replay must count it, though it has no group yet
JOINED_PAGES = 5  # of words joined by OR; a longer list is left, and they are sent one by one
# New words that set a find apart. German among English has four fifths, and English a tenth.
UNLIKE_SHARE, UNLIKE_WORDS = 2 / 3, 10


class OtherLanguages:
    def __init__(self, stats: SourceStats) -> None:
        self._stats = stats
        self._words = list(stats.settings.foreign_words)
        self._group: list[int] = []
        self._paying: Query | None = None
        self._fruitless = 0
        self._joined: Session | None = None  # the first page of the latest words that were joined

    def observe(self, session: Session, is_unforeseen: bool) -> bool:
        """Returns whether it found an isolated group, of which the evidence so far says nothing.

        `is_unforeseen`: its finds are of such a group, though another part chose the query.
        """
        request, is_own = session.request, session.request.purpose == SCOUT
        if is_own and "joined" in request.note:
            self._joined = session
        if self._joined and self._joined.progress is session.progress:
            self._drop_joined_words(self._joined)
        elif is_own and session.answer.ending is Ending.REJECTED and not _is_ascii(request.query):
            self._words = list(filter(str.isascii, self._words))
        if not is_own and not is_unforeseen:
            return False
        found = bool(session.new) and (not is_own or self._may_be_many(session))
        if found and not self._is_exploring():
            self._group, self._fruitless = [], 0
        if found or self._is_exploring() or OF_FINDS in request.note:
            self._group += range(session.known, session.known + session.new)
            is_try = is_own and request.query.text not in self._words
            self._fruitless = 0 if session.new else self._fruitless + is_try
            self._paying = (
                request.query if 2 * session.new > len(session.answer.documents) else None
            )
        return found

    def search(self) -> PageRequest | None:
        """A common word of another language, for when the harvest would otherwise stop."""
        stats = self._stats
        words = [
            word
            for word in self._words
            if not stats.history.was_sent(Query(word))
            and stats.known_matches(Query(word)) < KNOWN_LANGUAGE
        ]
        return (self._join(words) or PageRequest(Query(words[0]), 1, SCOUT)) if words else None

    def explore(self) -> PageRequest | None:
        """The group's own terms. Among all the known ones, the selector would overlook them."""
        if not self._is_exploring():
            return None
        stats, sample = self._stats, self._stats.sample
        if self._paying and (page := stats.history.progress[self._paying].next_page):
            return PageRequest(self._paying, page, SCOUT)
        terms, holders = np.unique(sample.terms_in(np.array(self._group)), return_counts=True)
        own = stats.unsent[terms] & (2 * holders > sample.frequencies[terms])
        if not own.any():
            return None
        return PageRequest(stats.query(int(terms[np.argmax(holders * own)])), purpose=SCOUT)

    def explore_finds(self) -> PageRequest | None:
        """The terms of a later round's finds, where hardly any is in an earlier document."""
        sample = self._stats.sample
        if not self._group and len(finds := np.arange(self._stats.known_at_start, sample.seen)):
            terms, lengths = sample.terms_in(finds), sample.lengths[finds]
            is_new = np.bincount(terms)[terms] == sample.frequencies[terms]
            new = np.bincount(np.repeat(np.arange(len(finds)), lengths), is_new, len(finds))
            self._group = finds[new >= np.maximum(UNLIKE_WORDS, UNLIKE_SHARE * lengths)].tolist()
        request = self.explore()
        return request and replace(request, note={OF_FINDS: True})

    def _join(self, words: list[str]) -> PageRequest | None:
        """Many at once, with OR. A known word goes last, to show that the source read them all."""
        stats = self._stats
        if self._joined:
            progress = self._joined.progress
            page = progress.next_page
            goes_on = page and page <= JOINED_PAGES and not progress.new
            return PageRequest(progress.query, page, SCOUT) if page and goes_on else None
        if not stats.dialect.or_ or not (known := self._rarest_sent()):
            return None
        words = words[: stats.dialect.max_terms - 1]
        query = stats.dialect.any_of([*words, stats.vocabulary.words[known[0]]])
        if not query or len(words) <= 2 or stats.history.was_sent(query):
            return None
        return PageRequest(query, 1, SCOUT, {"joined": words, "expected": known[1].pages[1][0]})

    def _rarest_sent(self) -> tuple[int, QueryProgress] | None:
        whole = (each for each in self._stats.sent_terms() if each[1].finished)
        return min((e for e in whole if e[1].pages[1]), key=lambda e: e[1].hits, default=None)

    def _drop_joined_words(self, first: Session) -> None:
        """Their whole list holds nothing new. Any other answer has them sent one by one."""
        progress, note = first.progress, first.request.note
        is_whole = self._stats.paging.is_whole(progress)
        if is_whole and not progress.new and note["expected"] in progress.documents():
            self._words = [word for word in self._words if word not in note["joined"]]
            self._joined = None

    def _is_exploring(self) -> bool:
        return 0 < len(self._group) < ENOUGH_OF_GROUP and self._fruitless < PATIENCE

    def _may_be_many(self, session: Session) -> bool:
        """Whether a word's finds may stand for more than the target lets a harvest leave."""
        answer, hits = session.answer, len(session.answer.documents)
        matches = hits * (PAGES_UNCOUNTED if answer.ending is Ending.MORE else 1)
        if answer.total:
            matches = max(hits, answer.total.count)
        unseen = DOCUMENTS_PER_MATCH * matches * session.new / hits
        return unseen >= (1 - self._stats.settings.target) * session.known


def _is_ascii(query: Query) -> bool:
    return (query.text or "").isascii()
