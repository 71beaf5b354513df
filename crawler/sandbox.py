"""Runs parsers in worker processes: a byte limit bounds neither their time nor their memory."""

import os
from collections.abc import Callable

import trio
from anyio import BrokenWorkerProcess
from anyio.to_process import current_default_process_limiter, run_sync
from trio.lowlevel import RunVar

from crawler.confinement import PARSE_MEGABYTES, PARSE_SECONDS, Arguments, Result, confined
from crawler.errors import Refused
from crawler.messages import Response

SLIGHT_BYTES = 8192
SLIGHT_TAGS = 300
TOO_DEEP = "the page is nested too deeply to read"

_workers: RunVar[trio.CapacityLimiter] = RunVar("workers")
# At least two, so that one heavy page does not hold up the rest.
WORKERS = min(4, max(2, os.cpu_count() or 1))


async def parsed(
    response: Response, function: Callable[[*Arguments], Result], *arguments: *Arguments
) -> Result:
    """Like `sandboxed`, but a page too slight to do harm is spared the trip, which costs more."""
    if not is_slight(response):
        return await sandboxed(function, *arguments)
    try:
        return function(*arguments)
    except RecursionError:
        raise Refused(TOO_DEEP) from None


def is_slight(response: Response) -> bool:
    """An HTML parser's work grows with the square of the tags at worst. A PDF's has no bound."""
    body = response.body
    is_html = response.content_type.startswith("text/html") and b"%PDF" not in body[:SLIGHT_BYTES]
    return is_html and len(body) <= SLIGHT_BYTES and body.count(b"<") <= SLIGHT_TAGS


async def sandboxed(function: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
    """Calls a module-level function within the limits, or raises Refused."""
    async with _limiter():  # so that the time limit leaves out the wait for a worker
        try:
            with trio.fail_after(PARSE_SECONDS):
                return await run_sync(confined, function, arguments, cancellable=True)
        except trio.TooSlowError:
            raise Refused(f"the page took over {PARSE_SECONDS} s to read") from None
        except (MemoryError, BrokenWorkerProcess):
            raise Refused(f"the page could not be read within {PARSE_MEGABYTES} MB") from None
        except RecursionError:
            raise Refused(TOO_DEEP) from None


def _limiter() -> trio.CapacityLimiter:
    try:
        return _workers.get()
    except LookupError:
        current_default_process_limiter().total_tokens = WORKERS
        _workers.set(trio.CapacityLimiter(WORKERS))
        return _workers.get()
