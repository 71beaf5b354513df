"""The database from under trio: one whole synchronous transaction for each trip to a thread."""

from collections.abc import Callable
from typing import TypeVar, TypeVarTuple

import sqlalchemy as sa
import trio

from crawler.store.database import Database

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")


class Store:
    def __init__(self, database: Database) -> None:
        self.database = database
        self._writers = trio.CapacityLimiter(1 if database.path else 4)
        self._readers = trio.CapacityLimiter(3)

    async def write(
        self, work: Callable[[sa.Connection, *Arguments], Result], *arguments: *Arguments
    ) -> Result:
        def transaction() -> Result:
            with self.database.writing() as connection:
                return work(connection, *arguments)

        return await trio.to_thread.run_sync(transaction, limiter=self._writers)

    async def read(
        self, work: Callable[[sa.Connection, *Arguments], Result], *arguments: *Arguments
    ) -> Result:
        def transaction() -> Result:
            with self.database.reading() as connection:
                return work(connection, *arguments)

        return await trio.to_thread.run_sync(transaction, limiter=self._readers)
