"""Runs parsers in worker processes: a byte limit bounds neither their time nor their memory."""

import os
import resource
import signal
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import TypeVar, TypeVarTuple

import anyio
from anyio.lowlevel import RunVar
from anyio.to_process import run_sync

from crawler.errors import Refused

PARSE_SECONDS = 20
PARSE_MEGABYTES = 560

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")
_workers: RunVar[anyio.CapacityLimiter] = RunVar("workers")


async def sandboxed(function: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
    """Calls a module-level function within the limits, or raises Refused."""
    if _workers.get(None) is None:
        # At least two, so that one heavy page does not hold up the rest.
        _workers.set(anyio.CapacityLimiter(max(2, min(4, os.cpu_count() or 1))))
    async with _workers.get():
        try:
            with anyio.fail_after(PARSE_SECONDS):
                return await run_sync(_confined, function, arguments, cancellable=True)
        except TimeoutError:
            raise Refused(f"the page took over {PARSE_SECONDS} s to read") from None
        except (MemoryError, anyio.BrokenWorkerProcess):
            raise Refused(f"the page could not be read within {PARSE_MEGABYTES} MB") from None
        except RecursionError:
            raise Refused("the page is nested too deeply to read") from None


def _confined(function: Callable[[*Arguments], Result], arguments: tuple[*Arguments]) -> Result:
    _confine()
    # Ends a runaway parse even when the parent, which would have ended it, was killed.
    signal.alarm(2 * PARSE_SECONDS)
    try:
        return function(*arguments)
    finally:
        signal.alarm(0)


@cache
def _confine() -> None:
    # Ctrl-C reaches the whole process group, and the parent needs its workers while it drains.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    with suppress(ValueError):  # macOS refuses this limit
        resource.setrlimit(resource.RLIMIT_DATA, (PARSE_MEGABYTES << 20,) * 2)
