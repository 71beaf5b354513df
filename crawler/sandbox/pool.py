"""Runs parsers in other processes: a byte limit bounds neither their time nor their memory.

The processes are kept between calls. A library's pool took as long as reading the page.
"""

import atexit
import os
import pickle
import re
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any, TypeVar, TypeVarTuple, cast

import trio
from selectolax.lexbor import SelectolaxError
from trio.lowlevel import RunVar, wait_readable, wait_writable

from crawler.errors import Refused
from crawler.messages import Response
from crawler.sandbox import process
from crawler.sandbox.descriptors import DescriptorPath
from crawler.sandbox.hiding import hide_in_error, without_secrets
from crawler.sandbox.process import PARSE_MEGABYTES, PARSE_SECONDS

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")

SMALL_BYTES = 32 << 10
SMALL_TAGS = 2000
SMALL_JSON_BYTES = 2 << 20  # parsed, JSON takes up to 35 times its size
# A parser copies each unclosed <b> or <font> into every later block. Any tag but these may be one.
_MAY_BE_COPIED = re.compile(rb"<(?!/|(?:a|li|div|span|p|td|tr|ul|br|h[1-6]|option|input|img)[ >])")
_FILE_STARTS = (b"PK", b"{\\rtf", b"\xd0\xcf")
SMALL_COPIES = 45_000
# After a page that held up this process, all go to the sandbox for so many times as long.
SANDBOX_ALL_FACTOR = 100
TOO_DEEP = "the page is nested too deeply to read"

# At least two, so that one heavy page does not hold up the rest.
PROCESSES = min(4, max(2, os.cpu_count() or 1))
SLOW_SECONDS = 0.05

_sandbox_all_until: RunVar[float] = RunVar("sandbox all until", 0.0)
_slots: RunVar[tuple[trio.Semaphore, trio.Semaphore] | None] = RunVar("slots", None)

RECEIVE_BYTES = 1 << 16

_idle: list["_Parser"] = []


async def parsed(
    response: Response, function: Callable[[*Arguments], Result], *arguments: *Arguments
) -> Result:
    """Like `sandboxed`, but a page too small to do harm is read here, which is cheaper."""
    started = trio.current_time()
    if started < _sandbox_all_until.get() or not is_harmless(response):
        return await _sandboxed(function, arguments, response)
    used = time.thread_time()  # by the clock, a busy machine would make any page seem slow
    try:
        return without_secrets(function(*arguments), response)
    except RecursionError:
        raise Refused(TOO_DEEP) from None
    except Exception as error:
        hide_in_error(error)
        raise
    finally:
        if (spent := time.thread_time() - used) > SLOW_SECONDS:
            _sandbox_all_until.set(started + SANDBOX_ALL_FACTOR * spent)


def is_harmless(response: Response) -> bool:
    """Whether it is HTML on which a parser's work is bounded, as on a PDF it never is."""
    body = response.body
    if len(body) > SMALL_BYTES or not response.content_type.startswith("text/html"):
        return False
    if b"%PDF" in body or body.startswith(_FILE_STARTS) or (tags := body.count(b"<")) > SMALL_TAGS:
        return False
    return tags * len(_MAY_BE_COPIED.findall(body)) <= SMALL_COPIES


async def sandboxed(function: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
    """Calls a module-level function within the limits, or raises Refused.

    Its result and its errors have markers in place of the source's secrets.
    """
    return await _sandboxed(function, arguments, *arguments)


async def _sandboxed(
    function: Callable[..., Result], arguments: tuple[object, ...], *sources: object
) -> Result:
    slot = await _take_slot()  # first, so that the time limit leaves out the wait for a process
    try:
        with trio.move_on_after(PARSE_SECONDS):
            read = cast(Result, await _call_in_parser(function, arguments))
            return without_secrets(read, *sources)
        raise Refused(f"the page took over {PARSE_SECONDS} s to read")
    except (MemoryError, ConnectionError, SelectolaxError):
        raise Refused(f"the page could not be read within {PARSE_MEGABYTES} MB") from None
    except RecursionError:
        raise Refused(TOO_DEEP) from None
    finally:
        slot.release()


async def _take_slot() -> trio.Semaphore:
    """One busy process takes less CPU than two half idle ones, so the others are for a backlog."""
    if (slots := _slots.get()) is None:
        _slots.set(slots := (trio.Semaphore(1), trio.Semaphore(PROCESSES - 1)))
    usual, spare = slots
    free = usual
    while not free.value:
        with trio.move_on_after(SLOW_SECONDS):
            await usual.acquire()
            return usual
        free = usual if usual.value else spare
    free.acquire_nowait()
    return free


class _Parser:
    def __init__(self) -> None:
        self._connection, theirs = socket.socketpair()
        self._connection.setblocking(False)
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", process.__name__],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,  # libraries may print a site's raw text
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                process_group=0,  # out of reach of Ctrl-C, also while it starts
            )

    def is_alive(self) -> bool:
        return self._process.poll() is None

    async def exchange(self, call: bytes, files: list[int]) -> bytearray:
        """Raises ConnectionError if the process dies."""
        unsent = memoryview(process.framed(call))
        connection = self._connection
        sent = socket.send_fds(connection, [unsent], files) if files else connection.send(unsent)
        while unsent := unsent[sent:]:
            await wait_writable(connection)
            sent = connection.send(unsent)
        answer, head = bytearray(), process.LENGTH_BYTES
        while len(answer) < head + int.from_bytes(answer[:head]):
            await wait_readable(self._connection)
            if not (received := self._connection.recv(RECEIVE_BYTES)):
                raise ConnectionError
            answer += received
        return answer[head:]

    def end(self) -> None:
        self._process.kill()
        self._process.wait()
        self._connection.close()


async def _call_in_parser(function: Callable[..., Any], arguments: tuple[object, ...]) -> Any:
    """Cancelling this ends the process."""
    call, parser = pickle.dumps((function, arguments)), _take_parser()
    files = [each.descriptor for each in arguments if isinstance(each, DescriptorPath)]
    try:
        result, error = pickle.loads(await parser.exchange(call, files))
    except BaseException:
        parser.end()
        raise
    if isinstance(error, MemoryError):  # it may have left half of the call unread
        parser.end()
    else:
        _idle.append(parser)
    if error:
        hide_in_error(error)
        raise error
    return result


def _take_parser() -> _Parser:
    while _idle:
        if (parser := _idle.pop()).is_alive():
            return parser
        parser.end()
    return _Parser()


@atexit.register
def _end_parsers() -> None:
    while _idle:
        _idle.pop().end()
