"""The loop itself: ask, fetch, learn, and stop only when the site has been seen to work."""

import trio

from crawler.errors import Blocked
from crawler.harvest.fetching import FetchQueue
from crawler.harvest.health.searching import SearchHealth
from crawler.harvest.intake import PageIntake
from crawler.harvest.queries import QueryRunner
from crawler.harvest.refresh import Revisits
from crawler.harvest.saving import DocumentSaver
from crawler.harvest.state.crawl import Crawl
from crawler.query import Query
from crawler.store import history
from crawler.strategy.interfaces import PageRequest, Stop, StopReason
from crawler.web.gate import Gate

FETCH_BACKLOG = 16  # how far searching may run ahead of fetching: twice the fetches in flight
FIRST_DOCUMENTS = 50  # until so many are held, every term counts, and it does not run ahead at all


class Loop:
    def __init__(
        self,
        crawl: Crawl,
        intake: PageIntake,
        health: SearchHealth,
        gate: Gate,
        nursery: trio.Nursery,
    ) -> None:
        self._crawl, self._settings, self._intake = crawl, crawl.settings, intake
        self._health, self._saver = health, DocumentSaver(crawl)
        self._queries = QueryRunner(crawl, intake, health)
        self._fetches = FetchQueue(crawl, self._saver, gate, nursery)
        self._revisits = Revisits(crawl, self._queries, health, self._fetches, self._saver)
        self._retried: set[tuple[Query, int]] = set()

    @property
    def blocked(self) -> Blocked | None:
        """Why the fetches closed the gate, if they did."""
        return self._fetches.blocked

    async def run(self) -> Stop:
        await self._fetches.load()
        await self._intake.take_opening_pages()
        await self._crawl.commit()
        return await self.finish_round()

    async def finish_round(self) -> Stop:
        stop = await self._search_until_stop()
        if self._crawl.progress.round_budget is not None and not self._is_full():
            stop = await self._still_stalled(stop)
            stop = Stop(stop.reason, f"{stop.detail}; {await self._revisits.make()}")
        self._saver.fields.accept_edits()
        if self._intake.fields.accept_edits():
            await self._fetches.finish(retry=False)  # their files
        stop = self._crawl.tracker.qualify(stop)
        return self._saver.fields.qualify(self._intake.fields.qualify(stop))

    async def _still_stalled(self, stop: Stop) -> Stop:
        """A round that merely spends its budget does not mend a source that had stalled."""
        if stop.reason is not StopReason.BUDGET:
            return stop
        crawl = self._crawl
        before = await crawl.read(history.stop_of_round, crawl.sessions.round - 1)
        if before == StopReason.STALLED and (crawl.progress.coverage or 0) < self._settings.target:
            return Stop(StopReason.STALLED, f"{stop.detail}, and the target is still not reached")
        return stop

    async def _search_until_stop(self) -> Stop:
        crawl, fetches = self._crawl, self._fetches
        while True:
            await fetches.catch_up(FETCH_BACKLOG if crawl.documents.held >= FIRST_DOCUMENTS else 0)
            if self._is_full(fetches.backlog + fetches.undecided):
                await fetches.finish(retry=False)
                if self._is_full():
                    limit = f"the limit of {self._settings.max_documents:,} documents is reached"
                    return Stop(StopReason.BUDGET, f"{limit} (--max-documents)")
                continue
            if not self._health.is_in_doubt:
                crawl.tracker.review()
            move = self._next_move()
            if isinstance(move, PageRequest):
                await self._queries.send(move)
            elif await self._do_what_is_left():
                continue
            elif move.reason is StopReason.BUDGET or await self._health.index_was_whole(
                self._queries.send
            ):
                return move
            else:  # a part of the index was missing for a while, and is back
                crawl.next_round()

    def _next_move(self) -> PageRequest | Stop:
        crawl, budget = self._crawl, self._crawl.progress.round_budget
        crawl.strategy.controls = crawl.source.controls
        move = crawl.strategy.next_move()
        is_spent = budget is not None and crawl.sessions.round_searches >= budget
        if is_spent and isinstance(move, PageRequest):
            return Stop(StopReason.BUDGET, f"this round's {budget:,} query sessions are spent")
        return move

    async def _do_what_is_left(self) -> bool:
        """Does what could still overturn a stop. Returns whether there was any such thing."""
        if await self._fetches.finish(retry=False) or await self._fetches.finish(retry=True):
            self._crawl.tracker.review(force=True)
            return True
        failed = self._crawl.sessions.failed_pages()
        if unread := [each for each in failed if (each.query, each.page) not in self._retried]:
            self._retried.update((each.query, each.page) for each in unread)
            for request in unread:
                await self._queries.send(request)
            return True
        return await self._health.check_if_in_doubt()

    def _is_full(self, coming: int = 0) -> bool:
        most = self._settings.max_documents
        return most is not None and self._crawl.documents.held + coming >= most
