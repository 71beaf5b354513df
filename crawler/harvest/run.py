"""One run on a claimed source, from taking up its state to recording why it ended."""

from collections.abc import Callable
from dataclasses import replace
from enum import Enum, auto

import sqlalchemy as sa
import trio

from crawler.ending import Stop, StopReason
from crawler.errors import Blocked, CrawlerError, Trouble, Unavailable
from crawler.harvest.health.answers import AnswerEvidence
from crawler.harvest.health.searching import SearchHealth
from crawler.harvest.intake import PageIntake
from crawler.harvest.loop import Loop
from crawler.harvest.state.crawl import Crawl
from crawler.harvest.state.progress import Progress
from crawler.harvest.state.writer import BatchWriter
from crawler.kinds import open_source
from crawler.nursery import plain_nursery
from crawler.omissions import RUN_AGAIN
from crawler.settings.source import SourceSettings
from crawler.source import Source
from crawler.store import sources
from crawler.store.schema import DocumentState, now
from crawler.strategy.interfaces import LEAST_ROUND
from crawler.web.client import WebClient
from crawler.web.gate import Halted

DRAIN_SECONDS = 8
FINISHED = set(StopReason) - {StopReason.BLOCKED}
NOT_REFRESHED = "no stored document was checked for changes, since the harvest must finish first"

Watch = Callable[[Progress], None]


class Refresh(Enum):
    """When a run on a finished source begins a new round."""

    NEVER = auto()
    WHEN_DUE = auto()
    NOW = auto()


def usual_budget(first_sessions: int) -> int:
    """Returns the most query sessions of a refresh. Only a site with no order by age needs them.

    With a third of the first harvest's, four rounds find 95% there in benchmarks.freshness.
    """
    return max(LEAST_ROUND, first_sessions // 3)


class Run:
    """`watch` is shown the progress as it is committed, for display."""

    def __init__(
        self,
        writer: BatchWriter,
        settings: SourceSettings,
        web: WebClient,
        refresh: Refresh,
        watch: Watch = lambda progress: None,
    ) -> None:
        self._writer, self._settings, self._web = writer, settings, web
        self._refresh, self._watch = refresh, watch
        self._gate, self._progress = web.gate, writer.progress
        self._before = replace(self._progress)
        self._evidence = AnswerEvidence()
        self._crawl: Crawl | None = None
        self._loop: Loop | None = None
        self._owes_refresh = False  # one was asked for, and an unfinished round comes first
        self._gate.requests += self._progress.requests
        self._gate.name, self._gate.limit = writer.claim.name, settings.max_requests
        writer.count_requests()

    async def to_its_end(self, opened: Source | None = None) -> Stop | None:
        """Returns None if it was halted. `opened` is a source that was opened before the claim."""
        outcome: Stop | Trouble | None = None
        async with plain_nursery() as nursery:
            nursery.start_soon(self._show_waits, nursery.cancel_scope)
            nursery.start_soon(self._keep_committing)
            async with plain_nursery() as fetches:
                try:
                    self._loop = await self._prepare(opened or await self._open(), fetches)
                    stop = await self._loop.run(may_revisit=not self._owes_refresh)
                    outcome = await self._refreshed_if_owed(stop)
                except Trouble as trouble:
                    outcome = trouble
                except Halted:
                    pass
                self._gate.close()
            nursery.cancel_scope.cancel()
        blocked = self._loop.blocked if self._loop else None
        return await self._conclude(self._gate.refusal or outcome or blocked)

    async def _keep_committing(self) -> None:
        while True:
            await self._writer.wait_until_due()
            await self._commit()

    async def _show_waits(self, run: trio.CancelScope) -> None:
        """Shows each wait in `status` as it begins and ends, and bounds the drain."""
        while not self._gate.closed:
            await self._gate.wait_for_change()
            if not self._gate.closed:
                await self._commit()
        run.deadline = trio.current_time() + DRAIN_SECONDS

    async def _commit(self) -> None:
        await (self._crawl or self._writer).commit()
        if self._loop:
            self._watch(self._progress)

    async def _open(self) -> Source:
        """A stored layout serves for as long as the settings that it was learned under."""
        store, claim = self._writer.store, self._writer.claim
        layout = await store.read(sources.column_of, claim.source_id, "layout")
        fits = layout is not None and layout["settings"] == self._settings.layout_settings()
        source = await open_source(self._settings, self._web, layout["learned"] if fits else None)
        has_stalled = fits and self._progress.stop_reason == StopReason.STALLED
        if has_stalled and any(each.advice == RUN_AGAIN for each in source.omissions()):
            return await open_source(self._settings, self._web, None)
        return source

    async def _prepare(self, source: Source, fetches: trio.Nursery) -> Loop:
        crawl = self._crawl = await self._writer.store.read(self._replay, source)
        if self._progress.stop_reason == StopReason.BLOCKED and not source.opening_pages:
            crawl.source = await self._reopened_if_changed(crawl)
        intake = PageIntake(crawl, self._evidence)
        health = SearchHealth(crawl, self._evidence, intake, self._gate)
        if has_new_layout := bool(crawl.source.opening_pages and len(crawl.documents)):
            await health.check_new_layout()
            crawl.next_round()  # its pages may be of another size, and its cursors are void
        if self._wants_new_round(health):
            self._begin_refresh(crawl, has_round=has_new_layout)
        elif self._refresh is Refresh.NEVER and self._progress.stop_reason in FINISHED:
            self._progress.round_budget = None  # the user asks for more than the round allowed
        elif self._refresh is Refresh.NOW:
            self._join_unfinished_round(crawl)
        crawl.begin()
        return Loop(crawl, intake, health, self._gate, fetches)

    def _join_unfinished_round(self, crawl: Crawl) -> None:
        """Its searching stands, but not its checks, which are from before the user asked.

        A round reads each record and each page of a listing once, so those need a further round.
        """
        if self._progress.round_budget is None:
            self._owes_refresh = bool(crawl.documents)
        elif self._progress.stop_reason not in FINISHED:
            self._progress.begin_checks()
            reads_once = crawl.documents.count(DocumentState.INLINE) or crawl.listing
            self._owes_refresh = bool(reads_once and crawl.sessions.round_documents)

    def _begin_refresh(self, crawl: Crawl, has_round: bool = False) -> None:
        if not has_round:
            crawl.next_round()
        usual = usual_budget(crawl.sessions.first_round_sessions)
        self._progress.begin_refresh(self._settings.refresh.max_query_sessions or usual)

    async def _refreshed_if_owed(self, stop: Stop) -> Stop:
        """Returns the stop of the refresh that follows a round which had to finish first."""
        crawl, loop = self._crawl, self._loop
        is_cut_short = stop.reason is StopReason.BUDGET and self._progress.round_budget is None
        if not (crawl and loop and self._owes_refresh) or is_cut_short:
            return stop
        self._progress.note_stop(stop)
        crawl.tracker.review(force=True)  # the view `rounds` shows how each round ended
        self._progress.clear_stop()
        self._owes_refresh = False
        self._begin_refresh(crawl)
        return await loop.finish_round()

    def _replay(self, connection: sa.Connection, source: Source) -> Crawl:
        crawl = Crawl(connection, self._writer, self._settings, source)
        for session in crawl.replay(connection):
            self._evidence.observe(session)
        return crawl

    async def _reopened_if_changed(self, crawl: Crawl) -> Source:
        """A source that was blocked may be back as it was, or with another layout."""
        intake = PageIntake(crawl, self._evidence)
        try:
            await SearchHealth(crawl, self._evidence, intake, self._gate).check()
        except Blocked as blocked:
            if isinstance(blocked.__cause__, Unavailable):
                raise
            try:
                return await open_source(self._settings, self._web, None)
            except CrawlerError:
                raise blocked from None
        return crawl.source

    def _wants_new_round(self, health: SearchHealth) -> bool:
        progress, period = self._progress, self._settings.refresh.period
        reason, limit = progress.stop_reason, self._gate.limit
        if reason == StopReason.BLOCKED and health.missing_from_index():
            return self._refresh is Refresh.NOW
        unfinished = reason not in FINISHED or (
            reason == StopReason.BUDGET and progress.round_budget is None
        )
        if unfinished or (limit is not None and self._gate.requests >= limit):
            return False
        is_due = period is not None and now() >= (progress.stopped_at or now()) + period
        return self._refresh is Refresh.NOW or (self._refresh is Refresh.WHEN_DUE and is_due)

    async def _conclude(self, outcome: Stop | Trouble | None) -> Stop | None:
        self._gate.waiting_for = None
        if outcome is None and self._gate.spent:
            limit = f"the limit of {self._gate.limit:,} requests is reached"
            outcome = Stop(StopReason.BUDGET, f"{limit} (--max-requests)")
        if isinstance(outcome, Stop) and self._owes_refresh:
            outcome = replace(outcome, detail=f"{outcome.detail}; {NOT_REFRESHED}")
        if isinstance(outcome, Trouble):
            stop: Stop | None = self._writer.note_block(outcome)
        elif stop := outcome:
            self._note_stop(stop)
        if not (self._crawl and self._crawl.has_begun):
            await self._writer.commit()
            return stop
        if isinstance(outcome, Trouble) or self._evidence.suspects.sessions:
            self._crawl.tracker.add_point()
        else:
            self._crawl.tracker.review(force=True)
        await self._crawl.commit_last()
        self._watch(self._progress)
        return stop

    def _note_stop(self, stop: Stop) -> None:
        progress, before = self._progress, self._before
        progress.note_stop(stop)
        progress.times_blocked = 0
        is_the_same = stop.reason is not StopReason.BUDGET and stop.reason == before.stop_reason
        if is_the_same and self._gate.requests == before.requests:
            # An old harvest must not pass for today's.
            progress.stop_detail, progress.stopped_at = before.stop_detail, before.stopped_at
