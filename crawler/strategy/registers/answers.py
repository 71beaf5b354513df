"""What the queries of one round have shown."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from crawler.query import Ending, Query, Total, surer
from crawler.strategy.interfaces import ASIDES, CHECK, HARVEST, REVISIT, PageAnswer, PageRequest
from crawler.strategy.limits import RegisterLimit

Requests = Iterator[PageRequest]  # each is answered before the next is taken


@dataclass
class Results:
    """The pages of one query that were read."""

    query: Query
    note: Mapping[str, Any]
    skipped: int = 0  # the hits before the first page that was read
    documents: dict[int, None] = field(default_factory=dict)  # in the site's order
    total: Total | None = None
    page: int = 0
    ending: Ending = Ending.MORE
    new: list[int] = field(default_factory=list)  # in this round
    new_on_last_page: int = 0

    @property
    def shown(self) -> int:
        return self.skipped + len(self.documents)

    @property
    def has_ended(self) -> bool:
        """Whether the site has given all the hits that it will."""
        return self.ending not in (Ending.MORE, Ending.FAILED) and self.page > 0

    @property
    def is_rejected(self) -> bool:
        return self.ending is Ending.REJECTED and not self.documents


class Answers:
    def __init__(self) -> None:
        self.results: dict[Query, Results] = {}
        self.in_order: list[Results] = []
        self.checks: dict[Query, PageAnswer] = {}  # single pages, which no walk goes on from
        self.seen: list[int] = []  # the documents, by their first hit
        self.hits: Counter[int] = Counter()
        self.sessions = self.page_size = 0
        self._limit = RegisterLimit()
        self.standing: set[Query] = set()  # whose results are those of an earlier round
        self.asked_again: set[Query] = set()  # and those that were, until this round sent them

    def take_over(self, earlier: "Answers", results: Mapping[Query, Results]) -> None:
        """Begins with some results of the round before."""
        self.results, self.in_order = dict(results), list(results.values())
        self.standing, self.page_size, self._limit = set(results), earlier.page_size, earlier._limit

    def drop_standing(self) -> None:
        self.results = {q: each for q, each in self.results.items() if q not in self.standing}
        self.in_order, self.standing = list(self.results.values()), set()

    def observe(self, request: PageRequest, answer: PageAnswer) -> None:
        new = [document for document in answer.documents if document not in self.hits]
        self.seen += new
        self.hits.update(answer.documents)
        if request.purpose in ASIDES or request.purpose == REVISIT:
            return
        self.sessions += 1
        if request.purpose == CHECK:
            self.checks[request.query] = answer
            return
        if request.query in self.standing:  # it keeps its place, by which a sweep resumes
            self.standing.remove(request.query)
            self.asked_again.add(request.query)
            self.results[request.query] = Results(request.query, self.results[request.query].note)
            self.in_order = list(self.results.values())
        if (results := self.results.get(request.query)) is None:
            skipped = (request.page - 1) * self.page_size
            results = self.results[request.query] = Results(request.query, request.note, skipped)
            results.page = request.page - 1
            self.in_order.append(results)
        results.ending = answer.ending
        if answer.ending is Ending.FAILED:
            return
        results.page, results.total = request.page, surer(results.total, answer.total)
        results.documents |= dict.fromkeys(answer.documents)
        results.new += new
        results.new_on_last_page = len(new)
        self.page_size = max(self.page_size, len(answer.documents))
        self._limit.observe(results.shown, results.total, results.has_ended)

    def read(
        self,
        query: Query,
        is_worth_more: Callable[[Results], bool],
        first_page: int = 1,
        note: Mapping[str, Any] | None = None,
        afresh: bool = False,
    ) -> Requests:
        """Yields requests for a query's unread pages. With `afresh`, only this round's count."""
        if query not in self.results or (afresh and query in self.standing):
            yield PageRequest(query, first_page, HARVEST, note or {})
        results = self.results[query]
        while results.ending is Ending.MORE and is_worth_more(results):
            yield PageRequest(query, results.page + 1)

    @property
    def limit(self) -> int | None:
        """The return limit, once there is evidence of it."""
        return self._limit.limit

    @property
    def pinned_limit(self) -> int | None:
        return self._limit.pinned

    @pinned_limit.setter
    def pinned_limit(self, limit: int | None) -> None:
        self._limit.pinned = limit

    @property
    def longest(self) -> int:
        """The most hits that a query has given."""
        return self._limit.longest

    @property
    def room(self) -> int:
        """The hits that a query can be counted on to give."""
        return self.limit or max(self.longest, 4 * self.page_size, 10)

    def count(self, results: Results) -> int | None:
        """Returns the query's matches, where the site counts them exactly."""
        return self._limit.count(results.shown, results.total)

    def is_whole(self, results: Results) -> bool:
        """Whether the site has listed every match."""
        if not results.has_ended or results.is_rejected or results.ending is Ending.TOO_MANY:
            return False
        return self._limit.is_whole(results.shown, results.total)

    def overflows(self, results: Results) -> bool:
        """Whether it is known, before the last page, that some matches will not be listed."""
        return bool(results.total and self.limit and results.total.count > self.limit)
