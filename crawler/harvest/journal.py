"""Gathers what a harvest learns, and commits it. Tasks that commit together share a transaction."""

from collections.abc import Callable

import trio

from crawler.errors import Trouble
from crawler.store.batch import Batch, Row, write_batch
from crawler.store.schema import now
from crawler.store.sources import Claim
from crawler.store.threads import Store

# At a polite rate each response commits before the next request. At a high one, several share.
LINGER_SECONDS = 0.08
MOST_UNCOMMITTED = 24  # responses
SAVED_BYTES = 256 * 1024
SAVED_RESPONSES = 50  # in one run, beside the one that blocks it


class Journal:
    def __init__(self, store: Store, claim: Claim, progress: Row) -> None:
        self.store, self.claim = store, claim
        self.progress = progress  # as it will be after the next commit
        self.batch = Batch()
        self.before_commit: list[Callable[[], None]] = []
        self._written = dict(progress)
        self._turn = trio.StrictFIFOLock()
        self._failure: Exception | None = None
        self._responses = self._uncommitted = 0
        self._wanted = trio.Event()

    async def commit_soon(self) -> None:
        """Call this after each response. It waits only if the database has fallen behind."""
        self._uncommitted += 1
        self._wanted.set()
        if self._uncommitted >= MOST_UNCOMMITTED:
            await self.commit()

    async def keep_committing(self) -> None:
        while True:
            await self._wanted.wait()
            await trio.sleep(LINGER_SECONDS)
            self._wanted = trio.Event()
            await self.commit()

    async def commit(self) -> None:
        """Returns once all that was noted before the call is in the database."""
        mine = self.batch
        # Memory is ahead of the database by this batch, so a later one may never go without it.
        with trio.CancelScope(shield=True):
            async with self._turn:
                if self._failure:
                    raise self._failure
                if self.batch is mine:
                    await self._write()

    def note_trouble(self, kind: str, trouble: Trouble) -> None:
        response = trouble.response
        self._responses += 1
        saved = kind == "blocked" or self._responses <= SAVED_RESPONSES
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

    async def _write(self) -> None:
        for update in self.before_commit:
            update()
        batch, self.batch = self.batch, Batch()
        responses = self._uncommitted
        written, self._written = self._written, dict(self.progress)
        batch.progress = {k: value for k, value in self.progress.items() if value != written[k]}
        try:
            await self.store.write(write_batch, self.claim, batch)
        except Exception as failure:
            self._failure = failure
            raise
        self._uncommitted -= responses
