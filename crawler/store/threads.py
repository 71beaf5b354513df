"""The database from under trio: whole synchronous transactions, run in threads."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar, TypeVarTuple, cast

import sqlalchemy as sa
import trio

from crawler.store.database import Database

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")
Work = Callable[[sa.Connection], Any]


@dataclass
class _WriteGroup:
    """Writes that go to the thread together. Each outcome is a result or an exception."""

    works: list[Work] = field(default_factory=list)
    outcomes: list[object] = field(default_factory=list)
    done: trio.Event = field(default_factory=trio.Event)


class Store:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.group_wait = 0.0  # seconds that a write waits for others to join its group
        self._writers = trio.CapacityLimiter(1 if database.path else 4)
        self._readers = trio.CapacityLimiter(3)
        self._open_group: _WriteGroup | None = None

    async def write(
        self, work: Callable[[sa.Connection, *Arguments], Result], *arguments: *Arguments
    ) -> Result:
        """`work` may be run again after a rollback."""
        await trio.lowlevel.checkpoint_if_cancelled()
        group = self._open_group = self._open_group or _WriteGroup()
        index = len(group.works)
        group.works.append(lambda connection: work(connection, *arguments))
        with trio.CancelScope(shield=True):
            await (group.done.wait() if index else self._write_group(group))
        if isinstance(outcome := group.outcomes[index], Exception):
            raise outcome
        return cast(Result, outcome)

    async def read(
        self, work: Callable[[sa.Connection, *Arguments], Result], *arguments: *Arguments
    ) -> Result:
        def transaction() -> Result:
            with self.database.reading() as connection:
                return work(connection, *arguments)

        return await trio.to_thread.run_sync(transaction, limiter=self._readers)

    async def _write_group(self, group: _WriteGroup) -> None:
        if self.group_wait:
            await trio.sleep(self.group_wait)
        async with self._writers:
            self._open_group = None
            group.outcomes = await trio.to_thread.run_sync(self._write_all, group.works)
        group.done.set()

    def _write_all(self, works: list[Work]) -> list[object]:
        # One transaction for several sources could deadlock with another worker's on PostgreSQL.
        if self.database.path and len(works) > 1:
            # After any failure each is tried alone, so that only its own caller hears of it.
            with suppress(Exception), self.database.writing() as connection:
                return [work(connection) for work in works]
        return [self._write_one(work) for work in works]

    def _write_one(self, work: Work) -> object:
        try:
            with self.database.writing() as connection:
                return work(connection)
        except Exception as error:
            return error
