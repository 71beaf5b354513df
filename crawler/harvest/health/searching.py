"""Checks that the search still works, and raises Blocked where it does not."""

import random
from collections import defaultdict
from collections.abc import Awaitable, Callable

from crawler.errors import Blocked, Disallowed, Trouble
from crawler.harvest.health.answers import AnswerEvidence, EmptyPages
from crawler.harvest.intake import PageIntake
from crawler.harvest.state.crawl import Crawl
from crawler.query import Ending, Query, Total
from crawler.source import ResultPage
from crawler.strategy.interfaces import CANARY, PROBE, REVISIT, SCOUT, PageRequest
from crawler.web.gate import Gate

FAILURES_IN_A_ROW = 12  # even while a known query works, as it may from a cache
FAILURES_WITH_NO_KNOWN_QUERY = 3
QUERIES_THAT_SHOW_A_LIMIT = 3  # that fail at one page, deeper than any that has had hits
EMPTY_PAGE_PAUSE, KNOWN_QUERY_PAUSE = 0.3, 1.5  # seconds


class SearchHealth:
    def __init__(
        self, crawl: Crawl, evidence: AnswerEvidence, intake: PageIntake, gate: Gate
    ) -> None:
        self._crawl, self._source, self._intake, self._gate = crawl, crawl.source, intake, gate
        self._evidence, self._suspects = evidence, evidence.suspects
        self._rejections: set[str] = set()  # the words with which the site has rejected a query
        self._empty_pages: defaultdict[bool, EmptyPages] = defaultdict(EmptyPages)
        self._failures = 0
        self._failing_at: defaultdict[int, set[Query]] = defaultdict(set)  # by page

    @property
    def is_in_doubt(self) -> bool:
        """Whether a broken site would have given the latest answers too."""
        return bool(self._suspects.sessions)

    async def check_if_due(self) -> None:
        if self._suspects.need_checking:
            await self.check()

    async def check_if_in_doubt(self) -> bool:
        """Returns whether it sent anything."""
        if is_due := bool(self.is_in_doubt and self._suspects.known_queries()):
            await self.check()
        return is_due

    async def check(self, trouble: Trouble | None = None) -> None:
        """Repeats queries that are known to have hits, and raises Blocked if none has any."""
        known_queries = self._suspects.known_queries()
        for attempt, known in enumerate(known_queries):
            await self._pause(attempt * KNOWN_QUERY_PAUSE)
            request = PageRequest(known.query, purpose=CANARY)
            try:
                page = await self._source.page(request.query, 1, None)
                if page.unexplained and not attempt:  # a rejection only if it comes again
                    self._crawl.sessions.write(request, None)
                    page = await self._source.page(request.query, 1, None)
            except Trouble as again:
                self._crawl.sessions.write(request, None)
                trouble = again
                continue
            answer = await self._intake.take(request, page)
            if not self.is_in_doubt and answer.documents:
                return
            finds = "the same hits for every query" if answer.documents else "nothing"
            cause = f"the site finds {finds}, even for {known.query.text!r}, which had hits before"
            trouble = Trouble(cause, page.response)
        if known_queries and trouble:
            raise self._block(trouble) from trouble

    async def believed_page(
        self, request: PageRequest, cursor: str | None, before: ResultPage | None
    ) -> ResultPage:
        """The page, asked for again where a passing fault would look the same."""
        page = await self._source.page(request.query, request.page, cursor)
        if request.page > 1 and _is_empty(page):
            is_promised = before is not None and _promises_more(before, request.page - 1)
            page = await self._confirm_empty(request, cursor, page, self._empty_pages[is_promised])
        if page.unexplained:
            page = await self._confirm_rejection(request, page)
        self._failures = 0
        return page

    async def ending_after(self, request: PageRequest, trouble: Trouble) -> Ending:
        """What a failure means for its page. Raises Blocked unless it was that page's alone."""
        if request.query.is_listing:  # no later page can be reached without it
            raise self._block(trouble) from trouble
        self._failures += not self._crawl.sessions.has_failed(request)
        has_known = bool(self._suspects.known_queries())
        if self._failures >= (FAILURES_IN_A_ROW if has_known else FAILURES_WITH_NO_KNOWN_QUERY):
            raise self._block(trouble) from trouble
        await self.check(trouble)
        is_answer = self._is_past_the_limit(request, trouble) or _only_tries(request)
        return Ending.REJECTED if is_answer else Ending.FAILED

    def missing_from_index(self) -> str | None:
        """The evidence that part of the site's index is missing now, if there is any."""
        by_totals = self._evidence.index_in(self._crawl.sessions.round).evidence()
        return by_totals or self._crawl.strategy.index_loss().evidence

    async def index_was_whole(self, send: Callable[[PageRequest], Awaitable[object]]) -> bool:
        """For the end of a round. Raises Blocked if a part of the index is missing even now."""
        crawl = self._crawl
        totals, loss = self._evidence.index_in(crawl.sessions.round), crawl.strategy.index_loss()
        requests = list(loss.proofs) if loss.evidence else []
        if totals.query and (totals.evidence() or not totals.is_current):
            requests.append(PageRequest(totals.query, purpose=CANARY))
        for request in requests:
            await send(request)
        if requests:
            await self.check_if_in_doubt()
        if evidence := self.missing_from_index():
            crawl.tracker.withdraw_estimate()
            raise Blocked(
                f"{evidence}, so part of its index seems to be missing. If that is for good, "
                "harvest it with --refresh"
            )
        return not (totals.has_shrunk or crawl.strategy.index_loss().proofs)

    async def check_new_layout(self) -> None:
        """Under a layout that spells keys otherwise, every document would be stored again."""
        if self._crawl.rules.key_from:
            return  # the layout's keys are not used

        def is_recognised(pages: list[ResultPage]) -> bool:
            number_of = self._crawl.documents.number_of
            return any(number_of(hit.key) is not None for page in pages for hit in page.hits)

        pages = [page for _, _, page in self._source.opening_pages]
        for known in self._suspects.known_queries():
            if is_recognised(pages):
                return
            pages = [await self._source.page(known.query, 1, None)]
        if not is_recognised(pages[-1:]):
            raise Blocked(
                "the site's hits no longer match any stored document. If it has changed how it "
                "names them, harvest it as a new source, with another --name",
                pages[-1].response,
            )

    def _is_past_the_limit(self, request: PageRequest, trouble: Trouble) -> bool:
        """Pages that are forbidden, or never work, are the return limit by another name."""
        if request.page <= self._evidence.deepest_page:
            return False
        failing = self._failing_at[request.page]
        failing.add(request.query)
        return isinstance(trouble, Disallowed) or len(failing) >= QUERIES_THAT_SHOW_A_LIMIT

    async def _confirm_empty(
        self, request: PageRequest, cursor: str | None, page: ResultPage, habit: EmptyPages
    ) -> ResultPage:
        sessions, retries, doubted = self._crawl.sessions, habit.retries(), []
        for attempt in range(retries):
            doubted.append(sessions.write(request, None))
            await self._pause(EMPTY_PAGE_PAUSE * 2**attempt)
            page = await self._source.page(request.query, request.page, cursor)
            if not _is_empty(page):
                break
        for number in doubted if _is_empty(page) else ():
            sessions.accept_as_empty(number)
        if retries:
            habit.learn(was_false=bool(page.hits))
        return page

    async def _confirm_rejection(self, request: PageRequest, page: ResultPage) -> ResultPage:
        """An outage looks the same. It is a rejection if it comes again while the site works."""
        if request.purpose == PROBE and page.unexplained in self._rejections:
            return page
        self._crawl.sessions.write(request, None)
        await self.check()
        page = await self._source.page(request.query, request.page, None)
        self._rejections.update(filter(None, [page.unexplained]))
        return page

    def _block(self, trouble: Trouble) -> Blocked:
        while self._suspects.sessions:
            self._crawl.sessions.reject_as_trouble(self._suspects.sessions.pop())
        return Blocked(str(trouble), trouble.response)

    async def _pause(self, seconds: float) -> None:
        await self._gate.sleep(seconds * random.uniform(0.5, 1.5))


def _only_tries(request: PageRequest) -> bool:
    """Returns whether failure is the request's answer, and leaves no page unread."""
    if request.purpose == SCOUT:  # a site may not take other alphabets, or words joined by OR
        text = request.query.text or ""
        return request.page == 1 and not (text.isascii() and text.isalnum())
    return request.purpose in (PROBE, REVISIT)


def _is_empty(page: ResultPage) -> bool:
    return not page.hits and page.ending is Ending.LAST


def _promises_more(page: ResultPage, number: int) -> bool:
    return (page.total or Total(0)).count > number * len(page.hits)
