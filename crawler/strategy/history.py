"""What was asked in this round, and what came back."""

from dataclasses import dataclass, field

from crawler.query import Ending, Query, Total, surer
from crawler.strategy.interfaces import ASIDES, HARVEST, PageAnswer, PageRequest

AUDIT, TOTAL, GIVEN = "audit", "total", "given"
PLAIN_PURPOSES = frozenset({HARVEST, AUDIT, TOTAL, GIVEN})  # these exclude no known document


@dataclass(slots=True, eq=False)
class QueryProgress:
    """How far one query has been read."""

    query: Query
    total: Total | None = None
    pages: dict[int, tuple[int, ...]] = field(default_factory=dict)  # the hits on each page read
    finds: dict[int, int] = field(default_factory=dict)  # how many of them were new
    runs: list[tuple[int, int]] = field(default_factory=list)  # of pages read: first and last
    last_page: int | None = None  # no page after this one has hits; None while that is unknown
    failed: int | None = None  # a page that could not be had, and so holds the query up
    hits: int = 0
    new: int = 0

    @property
    def next_page(self) -> int | None:
        """The first unread page; None when the query is read to its end, or held up."""
        if self.failed:
            return None
        page = self.runs[0][1] + 1 if 1 in self.pages else 1
        return page if self.last_page is None or page <= self.last_page else None

    @property
    def finished(self) -> bool:
        """Whether every page that the source gives was read."""
        return not self.failed and self.next_page is None

    def documents(self) -> set[int]:
        return set().union(*self.pages.values())

    def add(self, page: int, answer: PageAnswer, new: int) -> None:
        if answer.ending is Ending.FAILED:
            self.failed = page
            return
        if self.failed == page:
            self.failed = None
        if page not in self.pages:
            self._extend_runs(page)
        self.hits += len(answer.documents) - len(self.pages.get(page, ()))
        self.pages[page] = answer.documents
        self.finds[page] = new
        self.new += new
        if answer.ending is not Ending.MORE:
            end = page if answer.documents else page - 1
            self.last_page = end if self.last_page is None else min(end, self.last_page)

    def _extend_runs(self, page: int) -> None:
        first = next((first for first, last in self.runs if last == page - 1), page)
        last = next((last for first, last in self.runs if first == page + 1), page)
        others = [run for run in self.runs if not first <= run[0] <= last]
        self.runs = sorted([*others, (first, last)])


@dataclass(frozen=True, slots=True)
class Session:
    """One query session, as the strategy has recorded it."""

    request: PageRequest
    answer: PageAnswer
    progress: QueryProgress
    known: int  # how many documents were known before it: those numbered from here on are new
    new: int


class History:
    def __init__(self) -> None:
        self.progress: dict[Query, QueryProgress] = {}
        self.sessions: list[Session] = []
        self.hits = 0
        self.inner_pages = self.inner_hits = 0  # the pages that offer another, and their hits

    def record(self, request: PageRequest, answer: PageAnswer, known: int) -> Session:
        progress = self.progress.get(request.query)
        if progress is None:
            progress = self.progress[request.query] = QueryProgress(request.query)
        new = max(0, max(answer.documents, default=-1) + 1 - known)
        # A page past the end often says "0 results", whatever the query matches.
        if answer.total and (answer.total.count or (request.page == 1 and not progress.hits)):
            progress.total = surer(answer.total, progress.total)
        if request.purpose not in ASIDES:
            progress.add(request.page, answer, new)
            if answer.documents and answer.ending is Ending.MORE:
                self.inner_pages += 1
                self.inner_hits += len(answer.documents)
        session = Session(request, answer, progress, known, new)
        self.sessions.append(session)
        self.hits += len(answer.documents)
        return session

    def was_sent(self, query: Query) -> bool:
        progress = self.progress.get(query)
        return progress is not None and bool(progress.pages or progress.failed)
