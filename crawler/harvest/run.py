"""One run on a claimed source, from taking up its state to recording why it ended."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import asdict, dataclass
from enum import Enum, auto

import trio

from crawler.errors import Blocked, CrawlerError, Trouble, Unavailable
from crawler.harvest.accounts import Accounts
from crawler.harvest.asking import Asker
from crawler.harvest.crawl import Crawl
from crawler.harvest.fetching import Fetcher
from crawler.harvest.intake import Intake
from crawler.harvest.journal import Journal
from crawler.harvest.loop import Loop
from crawler.harvest.opening import brief_for, layout_of, open_search
from crawler.harvest.records import RecordRules
from crawler.nursery import plain_nursery
from crawler.settings.source import SourceSettings
from crawler.source import Source
from crawler.store import history, sources
from crawler.store.batch import Row
from crawler.store.schema import now
from crawler.store.threads import Store
from crawler.strategy.moves import Stop, StopReason
from crawler.web.client import WebClient
from crawler.web.gate import Halted

DRAIN_SECONDS = 8
FINISHED = set(StopReason) - {StopReason.BLOCKED}
LEAST_ROUND = 300  # query sessions


class Refresh(Enum):
    """When a run on a finished source begins a new round."""

    NEVER = auto()
    WHEN_DUE = auto()
    NOW = auto()


@dataclass(frozen=True)
class Assignment:
    store: Store
    claim: sources.Claim
    settings: SourceSettings
    web: WebClient
    refresh: Refresh = Refresh.NEVER
    watch: Callable[[Row], None] = lambda progress: None


async def open_journal(store: Store, claim: sources.Claim) -> Journal:
    return Journal(store, claim, (await store.read(history.progress_of, claim.source_id))._asdict())


def note_block(journal: Journal, trouble: Trouble) -> Stop:
    journal.note_trouble("blocked", trouble)
    journal.progress["times_blocked"] += 1
    return note_stop(journal, Stop(StopReason.BLOCKED, str(trouble)))


def note_stop(journal: Journal, stop: Stop) -> Stop:
    journal.progress.update(stop_reason=stop.reason, stop_detail=stop.detail, stopped_at=now())
    return stop


class Run:
    def __init__(self, assignment: Assignment, journal: Journal) -> None:
        self._job, self._journal = assignment, journal
        self._settings, self._gate = assignment.settings, assignment.web.gate
        self._progress = journal.progress
        self._accounts: Accounts | None = None
        self._crawl: Crawl | None = None
        self._fetcher: Fetcher | None = None
        self._before = dict(self._progress)
        self._gate.requests += self._progress["requests"]
        self._gate.name = assignment.claim.name
        self._gate.limit = self._settings.max_requests
        self._count_requests()
        journal.before_commit.append(self._count_requests)

    async def to_its_end(self, search: Source | None = None) -> Stop | None:
        """Returns None if it was halted. `search` is one that was opened before the claim."""
        outcome: Stop | Trouble | None = None
        async with plain_nursery() as nursery:
            nursery.start_soon(self._tick, nursery.cancel_scope)
            nursery.start_soon(self._journal.keep_committing)
            async with plain_nursery() as fetches:
                try:
                    outcome = await self._harvest(search, fetches)
                except Trouble as trouble:
                    outcome = trouble
                except Halted:
                    pass
                self._gate.close()
            nursery.cancel_scope.cancel()
        blocked = self._fetcher.blocked if self._fetcher else None
        return await self._conclude(self._gate.refusal or outcome or blocked)

    async def _tick(self, run: trio.CancelScope) -> None:
        """Shows each wait in `status` as it begins and ends, and bounds the drain."""
        while not self._gate.closed:
            await self._gate.wait_for_change()
            if not self._gate.closed:
                await self._journal.commit()
        run.deadline = trio.current_time() + DRAIN_SECONDS

    async def _harvest(self, opened: Source | None, fetches: trio.Nursery) -> Stop:
        job = self._job
        layout = await job.store.read(sources.column_of, job.claim.source_id, "layout")
        search = opened or await open_search(self._settings, job.web, layout)
        brief = await trio.to_thread.run_sync(
            brief_for, self._settings, search, self._progress["query_sessions"]
        )
        rules = RecordRules(**(layout or {}).get("records", {}))
        crawl = self._crawl = await job.store.read(
            Crawl, self._journal, brief, search.controls, rules
        )
        if self._progress["stop_reason"] == StopReason.BLOCKED and not search.opening_pages:
            search = await self._recheck(crawl, search)
        if search.opening_pages and crawl.catalog.states:
            await self._check_keys(crawl, search)
            crawl.next_round()  # its pages may be of another size, and its cursors are void
        self._begin(crawl)
        intake = Intake(crawl, search)
        self._accounts = Accounts(crawl, search, self._settings.target)
        self._journal.before_commit.append(self._accounts.update)
        self._keep_layout_of(search, rules)
        await intake.take_probes(search.opening_pages)
        self._journal.before_commit.append(lambda: job.watch(self._progress))
        await self._journal.commit()
        self._fetcher = Fetcher(crawl, search, self._gate, fetches, self._settings)
        await self._fetcher.load_queue()
        asker = Asker(crawl, search, self._gate, intake)
        return await Loop(self._settings, search, crawl, asker, self._fetcher, self._accounts).run()

    async def _recheck(self, crawl: Crawl, search: Source) -> Source:
        """A source that was blocked may be back as it was, or with another layout."""
        try:
            await Asker(crawl, search, self._gate, Intake(crawl, search)).confirm_health()
        except Blocked as blocked:
            if isinstance(blocked.__cause__, Unavailable):
                raise
            try:
                return await open_search(self._settings, self._job.web)
            except CrawlerError:
                raise blocked from None
        return search

    async def _check_keys(self, crawl: Crawl, search: Source) -> None:
        """Under a layout that spells keys otherwise, every document would be stored again."""
        if crawl.rules.key_from:
            return  # the layout's keys are not used
        pages = [page for _, _, page in search.opening_pages]
        for witness in crawl.doubts.witnesses():
            if any(crawl.catalog.number_of(h.key) is not None for p in pages for h in p.hits):
                return
            pages = [await search.page(witness.query, 1, None)]
        if not any(crawl.catalog.number_of(hit.key) is not None for hit in pages[-1].hits):
            raise Blocked(
                "the site's hits no longer match any stored document. If it has changed how it "
                "names them, harvest it as a new source, with another --name",
                pages[-1].response,
            )

    def _begin(self, crawl: Crawl) -> None:
        if self._wants_new_round(crawl):
            crawl.next_round()
            usual = max(LEAST_ROUND, crawl.logbook.first_round_sessions // 4)
            budget = self._settings.refresh.max_query_sessions or usual
            self._progress.update(round_started_at=now(), round_budget=budget)
            self._progress.update(round_revisits=0, doubted_gone=0)
        elif self._job.refresh is Refresh.NEVER and self._progress["stop_reason"] in FINISHED:
            self._progress["round_budget"] = None  # the user asks for more than the round allowed
        self._progress.update(stop_reason=None, stop_detail=None, stopped_at=None)

    def _wants_new_round(self, crawl: Crawl) -> bool:
        progress, period = self._progress, self._settings.refresh.period
        reason, limit = progress["stop_reason"], self._gate.limit
        if reason == StopReason.BLOCKED and crawl.index_is_short:
            return self._job.refresh is Refresh.NOW
        unfinished = reason not in FINISHED or (
            reason == StopReason.BUDGET and progress["round_budget"] is None
        )
        if unfinished or (limit is not None and self._gate.requests >= limit):
            return False
        is_due = period is not None and now() >= progress["stopped_at"] + period
        return self._job.refresh is Refresh.NOW or (
            self._job.refresh is Refresh.WHEN_DUE and is_due
        )

    def _keep_layout_of(self, search: Source, rules: RecordRules) -> None:
        saved = None

        def keep() -> None:
            nonlocal saved
            if (search.revision, rules) != saved:
                saved = search.revision, deepcopy(rules)
                layout = layout_of(self._settings, search)
                self._journal.batch.source["layout"] = layout | {"records": asdict(rules)}

        self._journal.before_commit.append(keep)

    def _has_changed_nothing(self, stop: Stop) -> bool:
        """Then an old harvest must not pass for today's."""
        if stop.reason is StopReason.BUDGET or stop.reason != self._before["stop_reason"]:
            return False
        return bool(self._gate.requests == self._before["requests"])

    def _count_requests(self) -> None:
        self._progress.update(requests=self._gate.requests, waiting_for=self._gate.waiting_for)

    async def _conclude(self, outcome: Stop | Trouble | None) -> Stop | None:
        stop = None
        self._gate.waiting_for = None
        if outcome is None and self._gate.spent:
            outcome = Stop(
                StopReason.BUDGET,
                f"the limit of {self._gate.limit:,} requests is reached (--max-requests)",
            )
        if isinstance(outcome, Trouble):
            stop = note_block(self._journal, outcome)
        elif outcome:
            stop = note_stop(self._journal, outcome)
            self._progress["times_blocked"] = 0
            if self._has_changed_nothing(stop):
                self._progress.update(
                    {key: self._before[key] for key in ("stop_detail", "stopped_at")}
                )
        if self._accounts and self._crawl:
            if not isinstance(outcome, Trouble) and not self._crawl.doubts.sessions:
                self._accounts.review(force=True)
            else:
                self._accounts.add_point()
            self._crawl.catalog.lexicon.flush()
        await self._journal.commit()
        return stop
