"""One run on one source, and when its next is due. What goes wrong here stays with that source."""

import logging
import time
from datetime import datetime, timedelta

from crawler.daemon.budget import Allowance
from crawler.ending import Stop, StopReason
from crawler.errors import CrawlerError, Trouble
from crawler.harvest.client import connect
from crawler.harvest.locking import StoredLedger
from crawler.harvest.run import Refresh, Run
from crawler.harvest.state.progress import Progress
from crawler.harvest.state.writer import BatchWriter
from crawler.kinds import check_selector
from crawler.settings.load import restore_source
from crawler.store import sources
from crawler.store.database import DatabaseError
from crawler.store.schema import now
from crawler.store.threads import Store
from crawler.web.gate import Gate
from crawler.web.pacing import Pacer

log = logging.getLogger(__name__)

FIRST_RECHECK = timedelta(seconds=15)
LAST_RECHECK = timedelta(hours=6)
# Where sources queue for a worker. Long beside the seconds that reading a large one back takes.
TURN_SECONDS = 600
IDLE_TURN_SECONDS = 30  # for one that may not send, as outside its hours
LOGGED = ("documents", "requests", "query_sessions", "coverage", "stop_reason")


def recheck_after(times_blocked: int) -> timedelta:
    return min(LAST_RECHECK, FIRST_RECHECK * (1 << min(20, times_blocked - 1)))


class SourceTask:
    def __init__(self, store: Store, pacer: Pacer, due: sources.Due) -> None:
        self._store, self._pacer, self.due = store, pacer, due
        self.gate = Gate()
        self.allowance = Allowance(StoredLedger(store), self.gate)
        self.gate.allowance = self.allowance.wait
        self._period: timedelta | None = None
        self._began = time.monotonic()
        self._progress: Progress | None = None
        self._requests_before = 0

    def has_had_its_turn(self) -> bool:
        if self._progress is None:
            return False
        seconds = time.monotonic() - self._began
        if self.gate.waiting_for and self.gate.requests == self._requests_before:
            return seconds > IDLE_TURN_SECONDS
        # Until its first query session is stored, it would have to learn the site afresh.
        return seconds > TURN_SECONDS and self._progress.query_sessions > 0

    async def run(self, claim: sources.Claim) -> None:
        """Raises only DatabaseError."""
        name = claim.name
        log.info("%s: taken up", name, extra={"facts": {"source": name}})
        writer = await BatchWriter.open(self._store, claim, self.gate)
        self._progress, self._requests_before = writer.progress, writer.progress.requests
        try:
            stored = await self._store.read(sources.settings_of, name)
            source = restore_source(name, stored or {})
            check_selector(source.settings)
            self._period = source.settings.refresh.period
            async with connect(source, self._pacer, self.gate) as web:
                stop = await Run(writer, source.settings, web, Refresh.WHEN_DUE).to_its_end()
        except DatabaseError:
            raise
        except Exception as error:
            writer = await BatchWriter.open(
                self._store, claim, self.gate
            )  # the old one may be half-written
            stop = writer.note_block(Trouble(_in_words(error)))
            await writer.commit()
        _log_end(name, stop, writer.progress)
        if stop:
            await self._store.write(
                sources.run_next_at, self.due, self._next(stop, writer.progress)
            )

    def _next(self, stop: Stop, progress: Progress) -> datetime | None:
        if self.gate.refusal:  # each check would send the password again
            return None
        if stop.reason is StopReason.BLOCKED:
            return now() + recheck_after(progress.times_blocked)
        return now() + self._period if self._period else None


def _in_words(error: Exception) -> str:
    if isinstance(error, CrawlerError):
        return str(error)
    return f"a fault in the crawler itself ({type(error).__name__}: {error}). Please report it"


def _log_end(name: str, stop: Stop | None, progress: Progress) -> None:
    facts = {"source": name} | {key: getattr(progress, key) for key in LOGGED}
    level = logging.WARNING if stop and stop.reason is StopReason.BLOCKED else logging.INFO
    ending = f"{stop.reason}: {stop.detail}" if stop else "put down"
    log.log(level, "%s: %s", name, ending, extra={"facts": facts})
