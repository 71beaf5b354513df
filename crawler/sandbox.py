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

# At least two, so that one heavy page does not hold up the rest.
WORKERS = min(4, max(2, os.cpu_count() or 1))
PATIENCE_SECONDS = 0.05

_seats: RunVar[tuple[trio.Semaphore, trio.Semaphore] | None] = RunVar("seats", None)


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
    seat = await _take_seat()  # first, so that the time limit leaves out the wait for a worker
    try:
        with trio.move_on_after(PARSE_SECONDS):
            return cast(Result, await call_in_parser(function, arguments))
        raise Refused(f"the page took over {PARSE_SECONDS} s to read")
    except (MemoryError, ConnectionError):
        raise Refused(f"the page could not be read within {PARSE_MEGABYTES} MB") from None
    except RecursionError:
        raise Refused(TOO_DEEP) from None
    finally:
        seat.release()


async def _take_seat() -> trio.Semaphore:
    """One busy worker takes less CPU than two half idle ones, so the others are for a backlog."""
    if (seats := _seats.get()) is None:
        _seats.set(seats := (trio.Semaphore(1), trio.Semaphore(WORKERS - 1)))
    usual, spare = seats
    free = usual
    while not free.value:
        with trio.move_on_after(PATIENCE_SECONDS):
            await usual.acquire()
            return usual
        free = usual if usual.value else spare
    free.acquire_nowait()
    return free
