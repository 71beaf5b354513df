"""This process's hold on the database: its locks, and the hosts' ledger."""

import os
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import trio

from crawler.nursery import plain_nursery
from crawler.store import hosts, sources
from crawler.store.locks import RENEW_SECONDS, Locks, open_locks
from crawler.store.threads import Store
from crawler.web.pacing import Turn


class StoredLedger:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def take_turn(self, host: str, interval: float, daily_quota: int | None) -> Turn:
        return Turn(*await self._store.write(hosts.take_turn, host, interval, daily_quota))

    async def pause(self, host: str, seconds: float) -> None:
        await self._store.write(hosts.pause, host, seconds)


@asynccontextmanager
async def holding_locks(store: Store) -> AsyncIterator[Locks]:
    """Raises ConnectionLost, cancelling the body, as soon as the locks cannot be renewed."""
    locks = await trio.to_thread.run_sync(open_locks, store.database)

    async def renew() -> None:
        while True:
            await trio.sleep(RENEW_SECONDS)
            await trio.to_thread.run_sync(locks.renew)

    try:
        async with plain_nursery() as nursery:
            nursery.start_soon(renew)
            yield locks
            nursery.cancel_scope.cancel()
    finally:
        locks.close()


async def try_claim(store: Store, locks: Locks, source_id: int) -> sources.Claim | None:
    if not await trio.to_thread.run_sync(locks.acquire, source_id):
        return None
    return await store.write(sources.claim, source_id, f"{socket.gethostname()}:{os.getpid()}")
