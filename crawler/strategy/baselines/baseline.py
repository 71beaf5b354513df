"""What the paper's methods share: they choose a query, and read it to its end."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable
from typing import Any

import numpy as np

from crawler.query import Ending, Query
from crawler.strategy.arrays import Floats, Ints, largest
from crawler.strategy.history import Session
from crawler.strategy.interfaces import HARVEST, PageRequest
from crawler.strategy.stats import SourceStats

PROBE = "probe"  # in a note: only this page is wanted
SHORTEST_PLAN = 20  # query sessions between two passes over the vocabulary
TERMS_PER_SESSION = 3000  # a larger vocabulary is passed over less often


class Baseline(ABC):
    def __init__(self, stats: SourceStats) -> None:
        self.stats = stats
        self._unfinished: dict[Query, dict[str, Any]] = {}  # each with its note
        self._failed: set[Query] = set()

    @abstractmethod
    def choose(self) -> PageRequest | None:
        """The next query, now that every earlier one is read."""

    def observe(self, session: Session) -> None:
        request = session.request
        if session.answer.ending is Ending.FAILED:
            self._failed.add(request.query)
        elif self._failed:
            self._failed.discard(request.query)
        if request.purpose != HARVEST:
            return
        if session.answer.ending is not Ending.MORE:
            self._unfinished.pop(request.query, None)
        elif PROBE not in request.note:
            self.read_on(request.query, **request.note)

    def propose(self) -> PageRequest | None:
        requests = (self.request(query, **note) for query, note in self._unfinished.items())
        return next(filter(None, requests), None) or self.choose()

    def read_on(self, query: Query, **note: Any) -> None:
        self._unfinished[query] = note

    def request(self, query: Query, **note: Any) -> PageRequest | None:
        """The query's first unread page, if it has one."""
        progress = self.stats.history.progress.get(query)
        page = progress.next_page if progress else 1
        return PageRequest(query, page, note=note) if page and query not in self._failed else None

    def first_unread(self, words: deque[str], **note: Any) -> PageRequest | None:
        """A word leaves the queue only once it is read, as a proposal may never be answered."""
        while words:
            if request := self.request(Query(words[0]), **note):
                return request
            words.popleft()
        return None

    def queue(self, terms: Iterable[int]) -> deque[str]:
        return deque(map(self.stats.vocabulary.words.__getitem__, terms))

    def unsent_terms(self) -> Ints:
        terms = np.flatnonzero(self.stats.unsent)
        failed = [self.stats.term(query) for query in self._failed]
        return np.setdiff1d(terms, [t for t in failed if t is not None], True) if failed else terms

    @property
    def sessions(self) -> int:
        return len(self.stats.history.sessions)

    @property
    def plan_length(self) -> int:
        return max(SHORTEST_PLAN, len(self.stats.vocabulary) // TERMS_PER_SESSION)


class Scoring(Baseline):
    """Sends the unsent term with the best score."""

    def __init__(self, stats: SourceStats) -> None:
        super().__init__(stats)
        self._best: deque[str] = deque()
        self._stale_at = 0

    @abstractmethod
    def scores(self, terms: Ints) -> Floats: ...

    def choose(self) -> PageRequest | None:
        if self.sessions < self._stale_at and (request := self.first_unread(self._best)):
            return request
        terms = self.unsent_terms()
        if not len(terms):
            return None
        self._best = self.queue(terms[largest(self.scores(terms), self.plan_length)])
        self._stale_at = self.sessions + self.plan_length
        return self.first_unread(self._best)
