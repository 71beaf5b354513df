"""Gathers what a harvest learns, and commits it. Tasks that commit together share a transaction."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import trio

from crawler.ending import Stop, StopReason
from crawler.errors import Trouble
from crawler.harvest.state.progress import Progress
from crawler.store import history
from crawler.store.batch import Batch, write_batch
from crawler.store.schema import now
from crawler.store.sources import Claim
from crawler.store.threads import Store
from crawler.web.gate import Gate

# At a polite rate each response commits before the next request. At a high one, several share.
LINGER_SECONDS = 0.15
MOST_UNCOMMITTED = 24  # responses
SAVED_BYTES = 256 * 1024
SAVED_RESPONSES = 50  # in one run, beside the one that blocks it


class BatchWriter:
    def __init__(self, store: Store, claim: Claim, gate: Gate, progress: Progress) -> None:
        self.store, self.claim, self._gate = store, claim, gate
        self.progress = progress  # as it will be after the next commit
        self.batch = Batch()
        self._written = dict(vars(progress))
        self._turn = trio.StrictFIFOLock()
        self._failure: Exception | None = None
        self._troubles = self._uncommitted = 0
        self._wanted = trio.Event()

    @classmethod
    async def open(cls, store: Store, claim: Claim, gate: Gate) -> "BatchWriter":
        row = await store.read(history.progress_of, claim.source_id)
        return cls(store, claim, gate, Progress.of(row))

    def note_response(self) -> None:
        self._uncommitted += 1
        self._wanted.set()

    @property
    def is_behind(self) -> bool:
        """Whether so many responses are uncommitted that no further request should be sent."""
        return self._uncommitted >= MOST_UNCOMMITTED

    async def wait_until_due(self) -> None:
        await self._wanted.wait()
        await trio.sleep(LINGER_SECONDS)
        self._wanted = trio.Event()

    async def commit(self) -> None:
        """For a source that is not open. `Crawl.commit` also brings its figures up to date."""
        async with self.turn() as is_due:
            if is_due:
                await self.write()

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[bool]:
        """Yields False if another task's commit has written all that was noted before the call."""
        mine = self.batch
        # Memory is ahead of the database by this batch, so a later one may never go without it.
        with trio.CancelScope(shield=True):
            async with self._turn:
                if self._failure:
                    raise self._failure
                yield self.batch is mine

    async def write(self) -> None:
        """Call it only during a `turn`."""
        self.count_requests()
        batch, self.batch = self.batch, Batch()
        responses = self._uncommitted
        written, self._written = self._written, dict(vars(self.progress))
        batch.progress = {k: value for k, value in self._written.items() if value != written[k]}
        try:
            await self.store.write(write_batch, self.claim, batch)
        except Exception as failure:
            self._failure = failure
            raise
        self._uncommitted -= responses

    def count_requests(self) -> None:
        self.progress.requests = max(self.progress.requests, self._gate.requests)
        self.progress.waiting_for = self._gate.waiting_for

    def note_block(self, trouble: Trouble) -> Stop:
        stop = Stop(StopReason.BLOCKED, str(trouble))
        self.note_trouble("blocked", trouble)
        self.progress.times_blocked += 1
        self.progress.note_stop(stop)
        return stop

    def note_trouble(self, kind: str, trouble: Trouble) -> None:
        response = trouble.response
        self._troubles += 1
        saved = kind == "blocked" or self._troubles <= SAVED_RESPONSES
        saved &= not (response and response.is_withheld)
        self.batch.troubles.append(
            {
                "met_at": now(),
                "kind": kind,
                "message": str(trouble),
                "url": response and response.url,
                "status": response and response.status,
                "content_type": response and response.content_type,
                "response": response.body[:SAVED_BYTES] if response and saved else None,
            }
        )
