"""Tells the user when a source becomes blocked, stalls, recovers or finishes.

One worker at a time holds the lock ALERTS. It compares each source with its last alert, whichever
worker harvested it. An alert is stored before it is sent, so that a restart loses none.
"""

import logging
import time
from datetime import timedelta

import trio

from crawler.daemon.recipient import Recipient, message_of
from crawler.ending import StopReason
from crawler.store import alerts
from crawler.store.database import ConnectionLost, DatabaseError
from crawler.store.history import AnyRow
from crawler.store.locks import ALERTS, Locks
from crawler.store.schema import now
from crawler.store.threads import Store

log = logging.getLogger(__name__)

POLL_SECONDS = 1
FIRST_RETRY_SECONDS, LAST_RETRY_SECONDS = 2, 300
SEND_SECONDS = 20
GIVE_UP_AFTER = timedelta(days=1)
# A recheck of a blocked source may store a few documents before it is blocked again.
RECOVERY_SECONDS = 120
OLD_NEWS = timedelta(hours=1)  # so that turning alerts on does not report every finished source
BAD = (StopReason.BLOCKED, StopReason.STALLED)


def event_of(source: AnyRow, seconds_running: float) -> str | None:
    """What is new since the source's last alert."""
    reason: str | None = source.stop_reason
    if reason in BAD:
        return None if reason == source.told_event else reason
    if reason is None:
        is_back = seconds_running >= RECOVERY_SECONDS and source.told_event == StopReason.BLOCKED
        return "recovered" if is_back and source.documents > source.told_documents else None
    if source.told_event in BAD:
        return "recovered"
    if source.told_event is None and source.stopped_at < now() - OLD_NEWS:
        return None
    is_told = (source.round, reason) == (source.told_round, source.told_stop_reason)
    return None if is_told else "finished"


class Alerter:
    def __init__(self, store: Store, url: str) -> None:
        self._store, self._recipient = store, Recipient(url)
        self._running_since: dict[int, float] = {}
        self._retry_at, self._retry_seconds = 0.0, FIRST_RETRY_SECONDS

    async def serve(self, locks: Locks, stopping: trio.Event) -> None:
        is_mine = False
        while not stopping.is_set():
            is_mine = is_mine or await trio.to_thread.run_sync(locks.acquire, ALERTS)
            if is_mine:
                await self._look(locks, stopping)
            with trio.move_on_after(POLL_SECONDS):
                await stopping.wait()

    async def _look(self, locks: Locks, stopping: trio.Event) -> None:
        try:
            await self._note_events(locks)
            while time.monotonic() >= self._retry_at and not stopping.is_set():
                if not (alert := await self._store.read(alerts.oldest_open)):
                    return
                locks.check()
                await self._send(alert)
        except ConnectionLost:
            raise
        except DatabaseError as error:  # such as a full disk
            log.error("Cannot record an alert: %s", error)
            with trio.move_on_after(LAST_RETRY_SECONDS):
                await stopping.wait()

    async def _note_events(self, locks: Locks) -> None:
        found, moment = await self._store.read(alerts.sources_with_last_alert), time.monotonic()
        running = (source.source_id for source in found if source.stop_reason is None)
        self._running_since = {each: self._running_since.get(each, moment) for each in running}
        for source in found:
            if event := event_of(
                source, moment - self._running_since.get(source.source_id, moment)
            ):
                locks.check()
                await self._store.write(alerts.add, event, source._asdict())

    async def _send(self, alert: AnyRow) -> None:
        failure: str | None = f"no answer came in {SEND_SECONDS} s"
        with trio.move_on_after(SEND_SECONDS):
            failure = await trio.to_thread.run_sync(
                self._recipient.send, message_of(alert), abandon_on_cancel=True
            )
        if failure and now() < alert.made_at + GIVE_UP_AFTER:
            seconds = self._retry_seconds
            log.warning(
                "%s: an alert failed: %s. Trying again in %d s", alert.name, failure, seconds
            )
            self._retry_at = time.monotonic() + seconds
            self._retry_seconds = min(LAST_RETRY_SECONDS, 2 * seconds)
            return
        if failure:
            log.error("%s: an alert is dropped: %s. Check --notify", alert.name, failure)
        self._retry_seconds = FIRST_RETRY_SECONDS
        await self._store.write(alerts.close, alert.id)
