"""Sends query sessions, and finds the way to each page."""

import logging
from contextlib import suppress
from dataclasses import dataclass, replace

from crawler.errors import CursorExpired, Trouble
from crawler.harvest.health.searching import SearchHealth
from crawler.harvest.intake import PageIntake
from crawler.harvest.state.crawl import Crawl
from crawler.query import Ending
from crawler.source import ResultPage
from crawler.store import history
from crawler.strategy.interfaces import RESTART, PageAnswer, PageRequest

log = logging.getLogger(__name__)

LONG_CURSOR = 500  # characters


@dataclass(frozen=True)
class _Latest:
    request: PageRequest
    page: ResultPage
    session: int


class QueryRunner:
    def __init__(self, crawl: Crawl, intake: PageIntake, health: SearchHealth) -> None:
        self._crawl, self._source, self._intake, self._health = crawl, crawl.source, intake, health
        self._latest: _Latest | None = None
        self.hit_changes = intake.hit_changes

    async def send(self, request: PageRequest) -> PageAnswer:
        """Records an answer, if only that the page failed. Raises Blocked for a broken site."""
        try:
            try:
                answer = await self._read(request)
            except CursorExpired:
                answer = await self._read_from_start(request)
        except Trouble as trouble:
            answer = await self._fail(request, trouble)
        await self._health.check_if_due()
        await self._crawl.commit_soon()
        return answer

    async def _read(self, request: PageRequest) -> PageAnswer:
        cursor, before = await self._cursor_for(request), self._before(request)
        page = await self._health.believed_page(request, cursor, before.page if before else None)
        session = self._crawl.sessions.count + 1
        answer = await self._intake.take(request, page, cursor)
        # A form's state can run to 100 KB a page, and is of no use once the next page is read.
        if before and len(before.page.cursor or "") > LONG_CURSOR:
            self._crawl.sessions.forget_cursor(before.session)
        self._latest = _Latest(request, page, session)
        return answer

    async def _read_from_start(self, request: PageRequest) -> PageAnswer:
        """Sends the search again. Its page's old link may then serve, or else each page is read."""
        for number in range(1, request.page):
            if number == 2:
                with suppress(CursorExpired):
                    return await self._read(request)
            answer = await self._read(PageRequest(request.query, number, RESTART))
            if answer.ending is not Ending.MORE and self._latest:  # the results have shrunk
                empty = replace(self._latest.page, hits=(), ending=Ending.LAST)
                return await self._intake.take(request, empty)
        return await self._read(request)

    async def _cursor_for(self, request: PageRequest) -> str | None:
        if request.page == 1:
            return None
        before, crawl = self._before(request), self._crawl
        cursor = before.page.cursor if before else None
        if cursor is not None or (self._source.controls.can_jump and not request.query.is_listing):
            return cursor
        if query := crawl.sessions.number_of(request.query):
            cursor = await crawl.read(history.cursor_after, query, request.page - 1)
        if cursor is None:
            raise CursorExpired(f"the way to page {request.page} is no longer known")
        return cursor

    def _before(self, request: PageRequest) -> _Latest | None:
        """The latest page, if it is the one before this."""
        latest = self._latest and self._latest.request
        follows = latest and (latest.query, latest.page + 1) == (request.query, request.page)
        return self._latest if follows else None

    async def _fail(self, request: PageRequest, trouble: Trouble) -> PageAnswer:
        crawl, text = self._crawl, request.query.text or ""
        session = crawl.sessions.write(request, None)
        answer = PageAnswer((), None, await self._health.ending_after(request, trouble))
        log.warning("%s: page %d of %r failed: %s", crawl.name, request.page, text, trouble)
        crawl.note_trouble("query", trouble)
        crawl.sessions.settle_as(session, request, answer)
        crawl.strategy.observe(request, answer)
        return answer
