"""Looks for islands: groups of documents that share hardly a word with the known ones.

No estimate can see them, so a source with a second language would be called done without it.
"""

import numpy as np

from crawler.query import Ending, Query
from crawler.strategy.history import Session
from crawler.strategy.interfaces import SCOUT, PageRequest
from crawler.strategy.knowledge import Knowledge
from crawler.strategy.seeds import SEED

AT_HOME = 10  # known documents with a word, from which on its language is no stranger
DOCUMENTS_PER_MATCH = 20  # a language's word is in at least one in so many of its documents
PAGES_UNCOUNTED = 5  # supposed, where a query has more pages and no total
FOOTHOLD = 200  # documents of an island, from which on the selector and the audit take over
PATIENCE = 8  # of the island's own terms that find nothing, in a row


class Scouts:
    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self._words = list(knowledge.brief.foreign_words)
        self._island: list[int] = []
        self._paying: Query | None = None
        self._fruitless = 0

    def observe(self, session: Session, is_late: bool) -> bool:
        """Returns whether it found an island, of which the evidence so far says nothing.

        `is_late`: there is such evidence. Until then, a seed word's finds are like any others.
        """
        ask, is_scout = session.ask, session.ask.purpose == SCOUT
        if is_scout and session.answer.ending is Ending.REJECTED and not _is_ascii(ask.query):
            self._words = list(filter(str.isascii, self._words))
        if not is_scout and not (is_late and SEED in ask.note):
            return False
        found = bool(session.new) and (not is_scout or self._may_be_many(session))
        if found and not self._is_exploring():
            self._island, self._fruitless = [], 0
        if found or self._is_exploring():
            self._island += range(session.known, session.known + session.new)
            is_try = is_scout and ask.query.text not in self._words
            self._fruitless = 0 if session.new else self._fruitless + is_try
            self._paying = ask.query if 2 * session.new > len(session.answer.documents) else None
        return found

    def search(self) -> PageRequest | None:
        """A common word of another language, for when the harvest would otherwise stop."""
        knowledge = self._knowledge
        for query in map(Query, self._words):
            if not knowledge.history.was_sent(query) and knowledge.known_matches(query) < AT_HOME:
                return PageRequest(query, purpose=SCOUT)
        return None

    def explore(self) -> PageRequest | None:
        """The island's own terms. Among all the known ones, the selector would overlook them."""
        if not self._is_exploring():
            return None
        knowledge, sample = self._knowledge, self._knowledge.sample
        if self._paying and (page := knowledge.history.readings[self._paying].next_page):
            return PageRequest(self._paying, page, SCOUT)
        terms, holders = np.unique(sample.terms_in(np.array(self._island)), return_counts=True)
        own = knowledge.unsent[terms] & (2 * holders > sample.frequencies[terms])
        if not own.any():
            return None
        return PageRequest(knowledge.query(int(terms[np.argmax(holders * own)])), purpose=SCOUT)

    def _is_exploring(self) -> bool:
        return 0 < len(self._island) < FOOTHOLD and self._fruitless < PATIENCE

    def _may_be_many(self, session: Session) -> bool:
        """Whether a scout's finds may stand for more than the target lets a harvest leave."""
        answer, hits = session.answer, len(session.answer.documents)
        matches = hits * (PAGES_UNCOUNTED if answer.ending is Ending.MORE else 1)
        if answer.total:
            matches = max(hits, answer.total.count)
        unseen = DOCUMENTS_PER_MATCH * matches * session.new / hits
        return unseen >= (1 - self._knowledge.brief.target) * session.known


def _is_ascii(query: Query) -> bool:
    return (query.text or "").isascii()
