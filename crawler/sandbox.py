"""Runs parsers in worker processes: a byte limit bounds neither their time nor their memory."""

import os
from collections.abc import Callable
from typing import TypeVar, TypeVarTuple, cast

import trio
from trio.lowlevel import RunVar

from crawler.confinement import PARSE_MEGABYTES, PARSE_SECONDS
from crawler.errors import Refused
from crawler.messages import Response
from crawler.parsers import call_in_parser

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")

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
                return cast(Result, await call_in_parser(function, arguments))
        except trio.TooSlowError:
            raise Refused(f"the page took over {PARSE_SECONDS} s to read") from None
        except (MemoryError, ConnectionError):
            raise Refused(f"the page could not be read within {PARSE_MEGABYTES} MB") from None
        except RecursionError:
            raise Refused(TOO_DEEP) from None


def _limiter() -> trio.CapacityLimiter:
    try:
        return _workers.get()
    except LookupError:
        _workers.set(trio.CapacityLimiter(WORKERS))
        return _workers.get()
