"""Sends the strategy's query sessions, and never lets failure pass for the end of the results."""

import logging
import random
from collections import defaultdict
from dataclasses import replace

from crawler.errors import Blocked, CursorExpired, Disallowed, Trouble
from crawler.harvest.crawl import Crawl
from crawler.harvest.doubts import EmptyPages
from crawler.harvest.intake import Intake
from crawler.query import Ending, Total
from crawler.source import ResultPage, Source
from crawler.store import history
from crawler.strategy.history import CANARY, RECHECK, RESTART, REVISIT, SCOUT
from crawler.strategy.moves import Answer, Ask
from crawler.strategy.operators.probes import PROBE
from crawler.web.gate import Gate

log = logging.getLogger(__name__)

FAILURES_IN_A_ROW = 12  # even while a known query works, as it may from a cache
FAILURES_UNWITNESSED = 3
FAILURES_THAT_SHOW_A_LIMIT = 3
SHORT_PAUSE = 0.3
WITNESS_PAUSE = 1.5
LONG_CURSOR = 500


class Asker:
    def __init__(self, crawl: Crawl, search: Source, gate: Gate, intake: Intake) -> None:
        self._crawl, self._search, self._gate, self._intake = crawl, search, gate, intake
        self._rejections: set[str] = (
            set()
        )  # the words with which the site was seen to reject a query
        self._latest: tuple[Ask, ResultPage, int] | None = None  # with its session's number
        self._empty_pages: defaultdict[bool, EmptyPages] = defaultdict(EmptyPages)
        self._failures = self._deepest = self._failures_deeper = 0

    async def send(self, ask: Ask) -> None:
        """Records an answer to `ask`, if only that it failed. Raises Blocked for a broken site."""
        try:
            try:
                await self._read(ask)
            except CursorExpired:
                await self._read_from_start(ask)
        except Trouble as trouble:
            await self._fail(ask, trouble)
        if self._crawl.doubts.need_checking:
            await self.confirm_health()
        await self._crawl.journal.commit_soon()

    async def confirm_health(self, trouble: Trouble | None = None) -> None:
        """Repeats queries that are known to have hits, and raises Blocked if none has any."""
        crawl, witnesses = self._crawl, self._crawl.doubts.witnesses()
        for attempt, witness in enumerate(witnesses):
            await self._gate.sleep(attempt * WITNESS_PAUSE * random.uniform(0.5, 1.5))
            ask = Ask(witness.query, purpose=CANARY)
            try:
                page = await self._search.page(ask.query, 1, None)
            except Trouble as again:
                crawl.logbook.write(ask, None)
                trouble = again
                continue
            answer = await self._intake.take(ask, page)
            if not crawl.doubts.sessions and answer.documents:
                return
            finds = "the same hits for every query" if answer.documents else "nothing"
            cause = f"the site finds {finds}, even for {ask.query.text!r}, which had hits before"
            trouble = Trouble(cause, page.response)
        if witnesses and trouble:
            raise self._block(trouble) from trouble

    def _block(self, trouble: Trouble) -> Blocked:
        for number, hits in self._crawl.doubts.sessions:
            self._crawl.logbook.disown(number, hits)
        return Blocked(str(trouble), trouble.response)

    async def _read(self, ask: Ask) -> ResultPage:
        cursor = await self._cursor_for(ask)
        page = await self._search.page(ask.query, ask.page, cursor)
        if ask.page > 1 and _is_empty(page):
            page = await self._insist(ask, cursor, page)
        if page.unexplained:
            page = await self._confirm_rejection(ask, page)
        await self._intake.take(ask, page, cursor)
        self._forget_cursor_before(ask)
        self._latest, self._failures = (ask, page, self._crawl.logbook.sessions), 0
        if page.hits and ask.page > self._deepest:
            self._deepest, self._failures_deeper = ask.page, 0
        return page

    async def _confirm_rejection(self, ask: Ask, page: ResultPage) -> ResultPage:
        """An outage looks the same. It is a rejection if it comes again while the site works."""
        if ask.purpose == PROBE and page.unexplained in self._rejections:
            return page
        self._crawl.logbook.write(ask, None)
        await self.confirm_health()
        page = await self._search.page(ask.query, ask.page, None)
        self._rejections.update(filter(None, [page.unexplained]))
        return page

    async def _insist(self, ask: Ask, cursor: str | None, page: ResultPage) -> ResultPage:
        before = self._page_before(ask)
        habit = self._empty_pages[before is not None and _promises_more(before, ask.page - 1)]
        retries, doubted = habit.retries(), []
        for attempt in range(retries):
            doubted.append(self._crawl.logbook.write(ask, None))
            await self._gate.sleep(SHORT_PAUSE * 2**attempt * random.uniform(0.5, 1.5))
            page = await self._search.page(ask.query, ask.page, cursor)
            if not _is_empty(page):
                break
        for number in doubted if _is_empty(page) else ():  # it was the true answer after all
            self._crawl.logbook.amend(number, outcome=Ending.LAST, purpose=RECHECK, note=None)
        if retries:
            habit.learn(was_false=bool(page.hits))
        return page

    async def _read_from_start(self, ask: Ask) -> None:
        for number in range(1, ask.page):
            page = await self._read(Ask(ask.query, number, RESTART))
            if page.ending is not Ending.MORE:  # the results have shrunk
                await self._crawl.record(ask, replace(page, hits=(), ending=Ending.LAST))
                return
        await self._read(ask)

    async def _cursor_for(self, ask: Ask) -> str | None:
        if ask.page == 1:
            return None
        before, crawl = self._page_before(ask), self._crawl
        cursor = before.cursor if before else None
        if cursor is not None or self._search.controls.can_jump:
            return cursor
        if query := crawl.logbook.query_numbers.get(ask.query):
            cursor = await crawl.read(history.cursor_after, query, ask.page - 1)
        if cursor is None:
            raise CursorExpired(f"the way to page {ask.page} is no longer known")
        return cursor

    def _page_before(self, ask: Ask) -> ResultPage | None:
        if self._latest is None:
            return None
        latest, page, _ = self._latest
        return page if (latest.query, latest.page + 1) == (ask.query, ask.page) else None

    def _forget_cursor_before(self, ask: Ask) -> None:
        """A form's state can run to 100 KB a page, and is of no use once the next page is read."""
        before = self._page_before(ask)
        if self._latest and before and len(before.cursor or "") > LONG_CURSOR:
            self._crawl.logbook.amend(self._latest[2], cursor=None)

    async def _fail(self, ask: Ask, trouble: Trouble) -> None:
        crawl = self._crawl
        number = crawl.logbook.write(ask, None)
        self._failures_deeper += ask.page > max(1, self._deepest)
        # Pages that are forbidden, or never work, are the source's return limit by another name.
        is_limit = ask.page > max(1, self._deepest) and (
            isinstance(trouble, Disallowed) or self._failures_deeper > FAILURES_THAT_SHOW_A_LIMIT
        )
        self._failures += (ask.query, ask.page) not in crawl.logbook.failed
        patience = FAILURES_IN_A_ROW if crawl.doubts.witnesses() else FAILURES_UNWITNESSED
        if self._failures >= patience:
            raise self._block(trouble) from trouble
        await self.confirm_health(trouble)
        log.warning(
            "%s: page %d of %r failed: %s",
            crawl.journal.claim.name,
            ask.page,
            ask.query.text or "",
            trouble,
        )
        crawl.journal.note_trouble("query", trouble)
        # These only try something, so failure is their answer and leaves no page unread.
        is_answer = is_limit or ask.purpose in (PROBE, SCOUT, REVISIT)
        answer = Answer((), None, Ending.REJECTED if is_answer else Ending.FAILED)
        crawl.logbook.settle_as(number, ask, answer)
        crawl.strategy.observe(ask, answer)


def _is_empty(page: ResultPage) -> bool:
    return not page.hits and page.ending is Ending.LAST


def _promises_more(page: ResultPage, number: int) -> bool:
    return (page.total or Total(0)).count > number * len(page.hits)
