"""`crawler harvest`: one source, in this process, until it stops."""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import replace

import sqlalchemy as sa
import trio

from crawler.errors import CrawlerError
from crawler.harvest.client import connect
from crawler.harvest.locking import StoredLedger, holding_locks, try_claim
from crawler.harvest.run import Refresh, Run, Watch
from crawler.harvest.state.writer import BatchWriter
from crawler.harvest.targets import Target
from crawler.kinds import check_selector, open_source
from crawler.settings.load import LoadedSource
from crawler.source import Source
from crawler.store import history, sources
from crawler.store.database import ConnectionLost, Database
from crawler.store.locks import Locks
from crawler.store.migrate import ensure_ready
from crawler.store.schema import Schedule
from crawler.store.threads import Store
from crawler.web.client import WebClient
from crawler.web.gate import Gate, Halted
from crawler.web.pacing import Pacer

log = logging.getLogger(__name__)

RECONNECT_SECONDS = (0.5, 1, 2, 4, 8, 15, 30)
CLAIM_ATTEMPTS = 4  # PostgreSQL takes a moment to notice that the last owner was killed


class Foreground:
    def __init__(
        self,
        database: Database,
        source: LoadedSource,
        refresh: bool,
        watch: Watch,
        file: str | None = None,
        afterwards: Callable[[Source, WebClient], Awaitable[None]] | None = None,
    ) -> None:
        """`afterwards` is shown a new source after its run, while its secrets are still known."""
        self._afterwards = afterwards
        self._store, self._source, self._watch = Store(database), source, watch
        self._listing = Target(source, file).listing()
        self._refresh = Refresh.NOW if refresh else Refresh.NEVER
        self._gate = Gate()
        self._is_draining = False
        self.name: str | None = None  # until the source is stored

    async def harvest(self) -> None:
        check_selector(self._source.settings)
        self._store.database.check_writable()
        try:
            await self._through_lost_connections()
        except Halted:
            if self._gate.spent:
                raise CrawlerError(
                    f"{self._gate.limit} requests are too few to learn how the site is "
                    "searched. Raise --max-requests"
                ) from None

    def drain(self) -> None:
        log.info("Finishing the requests in flight. A second Ctrl-C quits at once")
        self._is_draining = True
        self._gate.close()

    async def _through_lost_connections(self) -> None:
        pauses = iter(RECONNECT_SECONDS)
        while not self._is_draining:
            try:
                await self._attempt()
                return
            except ConnectionLost as lost:
                if self._gate.requests:  # it had got going, so this is a new outage
                    pauses = iter(RECONNECT_SECONDS)
                if self.name is None or self._is_draining or (pause := next(pauses, None)) is None:
                    raise
                log.warning("%s. Trying again in %s s", lost, pause)
                self._store.database.close()
                self._gate = Gate()
                await self._gate.sleep(pause)

    async def _attempt(self) -> None:
        store, settings, listing = self._store, self._source.settings, self._listing
        exists = store.database.is_ready()
        known = await store.read(sources.find, listing) if exists else None
        pacer = Pacer(StoredLedger(store) if exists else None)
        self._gate.limit = settings.max_requests
        async with connect(self._source, pacer, self._gate) as web:
            # A new source is looked at before anything is written, so a wrong one changes nothing.
            opened = await open_source(settings, web, None) if known is None else None
            ensure_ready(store.database)
            pacer.shared_limits = StoredLedger(store)
            async with holding_locks(store) as locks:
                claim = await self._claim(locks, await store.write(sources.register, listing))
                self.name, self._gate.check = claim.name, locks.check
                await store.write(_keep_settings, claim.source_id, listing)
                writer = await BatchWriter.open(store, claim, self._gate)
                await Run(writer, settings, web, self._refresh, self._watch).to_its_end(opened)
            if opened and self._afterwards:
                await self._afterwards(opened, web)

    async def _claim(self, locks: Locks, source_id: int) -> sources.Claim:
        for _ in range(CLAIM_ATTEMPTS):
            if claim := await try_claim(self._store, locks, source_id):
                return claim
            await trio.sleep(0.25)
        name = await self._store.read(sources.column_of, source_id, "name")
        worker = (await self._store.read(history.progress_of, source_id)).worker
        raise CrawlerError(
            f"{name} is already being harvested, by process {worker}. "
            "Watch it with `crawler status`, or end that process first"
        )


def _keep_settings(connection: sa.Connection, source_id: int, listing: sources.GivenSource) -> None:
    """The flags of one run must not become the daemon's settings."""
    if sources.column_of(connection, source_id, "schedule") in (Schedule.MANUAL, Schedule.REMOVED):
        refresh = dict(listing.settings.get("refresh", {}))
        if refresh.get("max_gone") == 1:  # accepting one loss must not end the guard for good
            del refresh["max_gone"]
            listing = replace(listing, settings={**listing.settings, "refresh": refresh})
        sources.keep_settings(connection, source_id, listing)
        sources.update(connection, source_id, {"schedule": Schedule.MANUAL})
