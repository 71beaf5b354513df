"""What the queries of one round have shown, and the return limit that follows from it."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from crawler.query import Ending, Query, Total, surer
from crawler.strategy.interfaces import ASIDES, CHECK, HARVEST, REVISIT, PageAnswer, PageRequest

Requests = Iterator[PageRequest]  # each is answered before the next is taken

NEARLY = 0.96  # of the limit: rows that are listed twice make a full list look shorter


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
        self.longest = 0  # the most hits that a query has given
        self._times_longest = 0
        self._is_cut = False  # a total was above the longest list
        self._largest_total = 0
        self.pinned_limit: int | None = None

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
        self._measure_limit(results)

    def read(
        self,
        query: Query,
        is_worth_more: Callable[[Results], bool],
        first_page: int = 1,
        note: Mapping[str, Any] | None = None,
    ) -> Requests:
        """Goes on from the pages that were read before, if any were."""
        if query not in self.results:
            yield PageRequest(query, first_page, HARVEST, note or {})
        results = self.results[query]
        while results.ending is Ending.MORE and is_worth_more(results):
            yield PageRequest(query, results.page + 1)

    @property
    def limit(self) -> int | None:
        """The return limit, once there is evidence of it."""
        is_shown = self._is_cut or self._times_longest >= (3 if self.longest % 5 else 2)
        return self.pinned_limit or (self.longest if is_shown and self.longest > 2 else None)

    @property
    def room(self) -> int:
        """The hits that a query can be counted on to give."""
        return self.limit or max(self.longest, 4 * self.page_size, 10)

    def count(self, results: Results) -> int | None:
        """The query's matches, where the site counts them exactly. A count may stop at a limit."""
        total = results.total
        if total is None or total.approximate or total.count < results.shown:
            return None
        is_largest = total.count >= self._largest_total > 0
        may_be_capped = is_largest and (total.count % 10 == 0 or total.count == self.limit)
        return None if may_be_capped and not self._is_past_a_cap(total.count) else total.count

    def is_whole(self, results: Results) -> bool:
        """Whether the site has listed every match."""
        if not results.has_ended or results.is_rejected or results.ending is Ending.TOO_MANY:
            return False
        is_full = results.shown >= NEARLY * (self.pinned_limit or self.longest) > 0
        if (count := self.count(results)) is not None:
            return count == results.shown or (not is_full and NEARLY * count <= results.shown + 1)
        return not is_full and (results.total is None or results.total.count <= 2 * results.shown)

    def overflows(self, results: Results) -> bool:
        """Whether it is known, before the last page, that some matches will not be listed."""
        return bool(results.total and self.limit and results.total.count > self.limit)

    def _is_past_a_cap(self, count: int) -> bool:
        """Counts stop at the return limit, or at a number such as 1,000 or 2,500."""
        return count > self.longest and count % 50 != 0

    def _measure_limit(self, results: Results) -> None:
        total = results.total.count if results.total else 0
        self._largest_total = max(self._largest_total, total)
        if results.shown > self.longest:
            self.longest, self._times_longest, self._is_cut = results.shown, 0, False
        if results.has_ended and results.shown == self.longest:
            self._times_longest += 1
            self._is_cut |= NEARLY * total > results.shown + 1
