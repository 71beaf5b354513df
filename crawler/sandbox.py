"""Runs parsers in worker processes: a byte limit bounds neither their time nor their memory."""

import os
import re
from collections.abc import Callable
from typing import TypeVar, TypeVarTuple, cast

import trio
from selectolax.lexbor import SelectolaxError
from trio.lowlevel import RunVar

from crawler.confinement import PARSE_MEGABYTES, PARSE_SECONDS
from crawler.errors import Refused
from crawler.messages import Response
from crawler.parsers import call_in_parser

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")

SLIGHT_BYTES = 32 << 10
SLIGHT_TAGS = 2000
SLIGHT_JSON_BYTES = 2 << 20  # parsed, JSON takes up to 35 times its size
# A parser copies each unclosed <b> or <font> into every later block. Any tag but these may be one.
_MAY_BE_COPIED = re.compile(rb"<(?!/|(?:a|li|div|span|p|td|tr|ul|br|h[1-6]|option|input|img)[ >])")
SLIGHT_COPIES = 45_000
WARINESS = 100  # after a page that held up the process, workers read all for so many times as long
TOO_DEEP = "the page is nested too deeply to read"

# At least two, so that one heavy page does not hold up the rest.
WORKERS = min(4, max(2, os.cpu_count() or 1))
PATIENCE_SECONDS = 0.05

_wary_until: RunVar[float] = RunVar("wary until", 0.0)
_seats: RunVar[tuple[trio.Semaphore, trio.Semaphore] | None] = RunVar("seats", None)


async def parsed(
    response: Response, function: Callable[[*Arguments], Result], *arguments: *Arguments
) -> Result:
    """Like `sandboxed`, but a page too slight to do harm is spared the trip, which costs more."""
    started = trio.current_time()
    if started < _wary_until.get() or not is_slight(response):
        return await sandboxed(function, *arguments)
    try:
        return function(*arguments)
    except RecursionError:
        raise Refused(TOO_DEEP) from None
    finally:
        if (spent := trio.current_time() - started) > PATIENCE_SECONDS:
            _wary_until.set(started + WARINESS * spent)


def is_slight(response: Response) -> bool:
    """Whether it is HTML on which a parser's work is bounded, as on a PDF it never is."""
    body = response.body
    if len(body) > SLIGHT_BYTES or not response.content_type.startswith("text/html"):
        return False
    if b"%PDF" in body or (tags := body.count(b"<")) > SLIGHT_TAGS:
        return False
    return tags * len(_MAY_BE_COPIED.findall(body)) <= SLIGHT_COPIES


async def sandboxed(function: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
    """Calls a module-level function within the limits, or raises Refused."""
    seat = await _take_seat()  # first, so that the time limit leaves out the wait for a worker
    try:
        with trio.move_on_after(PARSE_SECONDS):
            return cast(Result, await call_in_parser(function, arguments))
        raise Refused(f"the page took over {PARSE_SECONDS} s to read")
    except (MemoryError, ConnectionError, SelectolaxError):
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
