"""The first Ctrl-C or SIGTERM drains. The second quits, which loses nothing committed."""

import logging
import os
import signal
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import trio

from crawler.nursery import plain_nursery

log = logging.getLogger(__name__)


@asynccontextmanager
async def draining_on_signal(drain: Callable[[signal.Signals], None]) -> AsyncIterator[None]:
    async def listen(signals: AsyncIterator[int]) -> None:
        drain(signal.Signals(await anext(signals)))
        log.info("Finishing the requests in flight. A second Ctrl-C quits at once")
        os._exit(128 + await anext(signals))

    with trio.open_signal_receiver(signal.SIGINT, signal.SIGTERM) as signals:
        async with plain_nursery() as nursery:
            nursery.start_soon(listen, signals)
            yield
            nursery.cancel_scope.cancel()
