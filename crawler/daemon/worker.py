"""`crawler run`: keeps its share of the due sources running. The database decides who owns what."""

import logging
import math
import resource
import signal
import time
from contextlib import suppress

import sqlalchemy as sa
import trio

from crawler.daemon.alerts import Alerter
from crawler.daemon.budget import allot
from crawler.daemon.signals import draining_on_signal
from crawler.daemon.source_task import SourceTask
from crawler.errors import CrawlerError
from crawler.harvest.locking import StoredLedger, holding_locks, try_claim
from crawler.nursery import plain_nursery
from crawler.store import sources
from crawler.store.database import ConnectionLost, Database, DatabaseError
from crawler.store.locks import DAEMON, Locks
from crawler.store.threads import Store
from crawler.web.pacing import Pacer

log = logging.getLogger(__name__)

POLL_SECONDS = 1
RECONNECT_SECONDS = 3
UNWRITABLE_SECONDS = 30
HEALTHY_SECONDS = 30
GROUP_WAIT_PER_SOURCE = 0.0002  # seconds; the more sources, the more writes can share a commit
LONGEST_GROUP_WAIT = 0.04  # since every commit of every source waits this long

WANTED_FILES = 1 << 16
RESERVED_FILES = 128  # for the database, the parsers and the monitor
# Its lock, and a connection for a search and eight fetches to each of two hosts.
FILES_PER_SOURCE = 20


class Worker:
    def __init__(self, database: Database, notify: str | None = None) -> None:
        self._store = Store(database)
        self._alerter = Alerter(self._store, notify) if notify else None
        self._pacer = Pacer(StoredLedger(self._store))
        self._tasks: dict[int, SourceTask] = {}
        self._capacity = make_room_for_sources()
        self._last_turns: dict[int, float] = {}
        self._was_full = False
        self._stopping = trio.Event()
        self._polled_at = time.monotonic()
        self._unwritable_until = 0.0

    def is_healthy(self) -> bool:
        return self._unwritable_until < time.monotonic() < self._polled_at + HEALTHY_SECONDS

    async def serve(self) -> None:
        async with draining_on_signal(self._drain):
            while not self._stopping.is_set():
                try:
                    await self._serve_while_connected()
                except ConnectionLost as lost:
                    log.warning("%s. Connecting again in %d s", lost, RECONNECT_SECONDS)
                    self._store.database.close()
                    await self._rest(RECONNECT_SECONDS)
        log.info("Stopped")

    def _drain(self, _: signal.Signals) -> None:
        self._stopping.set()
        for task in self._tasks.values():
            task.gate.close()

    async def _rest(self, seconds: float) -> None:
        with trio.move_on_after(seconds):
            await self._stopping.wait()

    async def _serve_while_connected(self) -> None:
        database = self._store.database
        await trio.to_thread.run_sync(database.require)  # it may have been upgraded meanwhile
        async with holding_locks(self._store) as locks, plain_nursery() as nursery:
            if not await trio.to_thread.run_sync(locks.join_daemons):
                raise CrawlerError(
                    f"A daemon is already running on {database.name}, and SQLite serves only "
                    "one. Stop that one, or give --db a PostgreSQL URL for several workers"
                )
            log.info("Working on %s", database.name)
            if self._alerter:
                nursery.start_soon(self._alerter.serve, locks, self._stopping)
            while not self._stopping.is_set():
                await self._poll(locks, nursery)
                await self._rest(POLL_SECONDS)

    async def _poll(self, locks: Locks, nursery: trio.Nursery) -> None:
        due, budget = await self._store.read(_read_work)
        held = await trio.to_thread.run_sync(locks.holders)
        self._polled_at = time.monotonic()
        share = math.ceil(len(due) / max(1, held.count(DAEMON)))
        self._put_down_unwanted(due, share)
        taken = {*held, *self._tasks}
        queue = [source for source in due if source.source_id not in taken]
        queue.sort(key=lambda source: self._last_turns.get(source.source_id, -math.inf))
        room = max(0, min(share, self._capacity) - len(self._tasks))
        if share > self._capacity:
            self._take_turns(len(queue) - room)
        if not self._stopping.is_set() and time.monotonic() > self._unwritable_until:
            for source in queue[:room]:
                task = self._tasks[source.source_id] = SourceTask(self._store, self._pacer, source)
                task.gate.check = locks.check
                nursery.start_soon(self._run_task, locks, task)
        self._store.group_wait = min(LONGEST_GROUP_WAIT, GROUP_WAIT_PER_SOURCE * len(self._tasks))
        if share > self._capacity:  # those in the queue cannot spend a share
            taken.update(self._tasks)
            due = [source for source in due if source.source_id in taken]
        rates = allot(budget, due) if budget else {}
        for source_id, task in self._tasks.items():
            task.allowance.daily_budget = budget
            task.allowance.rate = rates.get(source_id, task.allowance.rate or 1.0)

    def _put_down_unwanted(self, due: list[sources.Due], share: int) -> None:
        revisions = {source.source_id: source.settings_revision for source in due}
        for source_id, task in self._tasks.items():
            if revisions.get(source_id) != task.due.settings_revision:
                task.gate.close()
        running = [task for task in self._tasks.values() if not task.gate.closed]
        # One over is left alone, since moving a source costs reading it back.
        for task in running[share + 1 :]:
            task.gate.close()

    def _take_turns(self, queued: int) -> None:
        if not self._was_full:
            self._was_full = True
            log.warning(
                "The limit on open files lets this worker run %d sources at once, so they take "
                "turns. Raise it (ulimit -n) to run more",
                self._capacity,
            )
        leaving = sum(task.gate.closed for task in self._tasks.values())
        done = [t for t in self._tasks.values() if not t.gate.closed and t.has_had_its_turn()]
        for task in done[: max(0, queued - leaving)]:
            task.gate.close()

    async def _run_task(self, locks: Locks, task: SourceTask) -> None:
        source_id = task.due.source_id
        try:
            claim = await try_claim(self._store, locks, source_id)
            # It may have been paused, or finished by another, since the list was read.
            is_due = await self._store.read(sources.is_due, source_id)
            if claim and is_due:
                await task.run(claim)
        except CrawlerError as error:
            log.error("%s: %s", task.due.name, error)
            if isinstance(error, DatabaseError) and not isinstance(error, ConnectionLost):
                self._unwritable_until = time.monotonic() + UNWRITABLE_SECONDS
        finally:
            with trio.CancelScope(shield=True):
                await trio.to_thread.run_sync(locks.release, source_id)
            del self._tasks[source_id]
            self._last_turns[source_id] = time.monotonic()


def _read_work(connection: sa.Connection) -> tuple[list[sources.Due], int | None]:
    return sources.due(connection), sources.daily_budget(connection)


def make_room_for_sources() -> int:
    """Raises the limit on open files as far as is allowed, and says how many sources fit."""
    soft, hard = (
        WANTED_FILES if limit == resource.RLIM_INFINITY else limit
        for limit in resource.getrlimit(resource.RLIMIT_NOFILE)
    )
    with suppress(ValueError, OSError):  # macOS allows less than its hard limit says
        wanted = max(soft, min(hard, WANTED_FILES))
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
        soft = wanted
    return max(1, (soft - RESERVED_FILES) // FILES_PER_SOURCE)
