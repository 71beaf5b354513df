"""The loop itself: ask, fetch, learn, and stop only when the site has been seen to work."""

from dataclasses import replace

import trio

from crawler.ending import Limit, Stop, StopReason
from crawler.errors import Blocked
from crawler.harvest.fetching import FetchQueue
from crawler.harvest.health.searching import SearchHealth
from crawler.harvest.intake import PageIntake
from crawler.harvest.queries import QueryRunner
from crawler.harvest.refresh import Revisits
from crawler.harvest.saving import DocumentSaver
from crawler.harvest.state.crawl import Crawl
from crawler.query import Ending, Query
from crawler.store import history
from crawler.store.schema import DocumentState
from crawler.strategy.interfaces import NoRequest, PageRequest
from crawler.web.gate import Gate, Halted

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
        self._health, self._saver = health, DocumentSaver(crawl, intake.stubs)
        self._queries = QueryRunner(crawl, intake, health)
        self._fetches = FetchQueue(crawl, self._saver, gate, nursery)
        self._revisits = Revisits(crawl, self._queries, health, self._fetches, self._saver)
        self._gate = gate
        self._retried: set[tuple[Query, int]] = set()
        crawl.tracker.reporters += [
            intake.fields.omissions,
            self._saver.fields.omissions,
            self._fetches.omissions,
            self._revisits.omissions,
        ]

    @property
    def blocked(self) -> Blocked | None:
        """Why the fetches closed the gate, if they did."""
        return self._fetches.blocked

    async def run(self, may_revisit: bool) -> Stop:
        await self._fetches.load()
        await self._intake.take_opening_pages()
        await self._crawl.commit()
        try:
            return await self.finish_round(may_revisit)
        except Halted:
            if self._gate.spent:
                await self._fetches.settle_layout()
            raise

    async def finish_round(self, may_revisit: bool = True) -> Stop:
        why = await self._search_until_stop()
        if may_revisit and self._crawl.progress.round_budget is not None and not self._is_full():
            revisited = await self._revisits.make()
            if (
                self._settings.refresh.max_revisits is None
                and await self._fetches.fetch_late_parts()
            ):
                await self._fetches.finish(retry=False)
            if isinstance(why, NoRequest) and not self._crawl.strategy.estimate().unseen:
                why = await self._search_until_stop()  # to settle what the revisits put in doubt
            why = replace(why, cause=f"{why.cause}; {revisited}")
        if self._intake.fields.accept_edits():
            await self._fetches.finish(retry=False)  # their files
        self._intake.stubs.settle()
        self._saver.fields.accept_edits()
        await self._fetches.settle_layout()
        await self._revisits.count_unconfirmed()
        if isinstance(why, Limit) and why.ends_refresh:
            before = await self._crawl.read(history.stop_of_round, self._crawl.sessions.round - 1)
            why = replace(why, follows_stall=before == StopReason.STALLED)
        return self._crawl.tracker.conclude(why)

    async def _search_until_stop(self) -> NoRequest | Limit:
        crawl, fetches = self._crawl, self._fetches
        is_listing = not crawl.has_checked_listing  # a listing's next page is due
        while True:
            if not (is_listing and self._reads_ahead()):
                is_early = crawl.documents.held < FIRST_DOCUMENTS
                await fetches.catch_up(0 if is_early else FETCH_BACKLOG)
            if self._is_full(fetches.backlog + fetches.undecided):
                await fetches.finish(retry=False)
                if self._is_full() and not await fetches.fetch_late_parts():
                    limit = f"the limit of {self._settings.max_documents:,} documents is reached"
                    return Limit(f"{limit} (--max-documents)")
                continue
            if not self._health.is_in_doubt:
                crawl.tracker.review()
            move = self._next_move()
            if isinstance(move, PageRequest):
                answer = await self._queries.send(move)
                is_listing = move.query.is_listing and answer.ending is Ending.MORE
            elif await self._do_what_is_left():
                continue
            elif isinstance(move, Limit):
                return move
            elif not await self._health.index_was_whole(self._queries.send):
                crawl.next_round()  # a part of the index was missing for a while, and is back
            elif not isinstance(move := self._next_move(), PageRequest):
                return move  # it stands after the answers to that check too

    def _reads_ahead(self) -> bool:
        """Returns whether documents must wait, since a token would expire while they came."""
        offer, documents = self._crawl.listing, self._crawl.documents
        waiting = documents.count(DocumentState.PENDING)
        return bool(offer and offer.tokens_expire) and not self._is_full(waiting)

    def _next_move(self) -> PageRequest | NoRequest | Limit:
        crawl, budget = self._crawl, self._crawl.progress.round_budget
        crawl.strategy.controls = crawl.source.controls
        move = crawl.strategy.next_move()
        is_spent = budget is not None and crawl.sessions.round_searches >= budget
        if is_spent and isinstance(move, PageRequest):
            return Limit(f"this round's {budget:,} query sessions are spent", ends_refresh=True)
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
