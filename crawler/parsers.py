"""Worker processes, kept between calls. A library's pool took as long as reading the page."""

import atexit
import os
import pickle
import socket
import subprocess
import sys
from collections.abc import Callable
from typing import Any

from trio.lowlevel import wait_readable, wait_writable

from crawler import confinement

RECEIVE_BYTES = 1 << 16

_idle: list["Parser"] = []


class Parser:
    def __init__(self) -> None:
        self._line, theirs = socket.socketpair()
        self._line.setblocking(False)
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", confinement.__name__],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,  # libraries may print a site's raw text
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                process_group=0,  # out of reach of Ctrl-C, also while it starts
            )

    def is_alive(self) -> bool:
        return self._process.poll() is None

    async def exchange(self, call: bytes) -> bytearray:
        """Raises ConnectionError if the process dies."""
        unsent = memoryview(confinement.framed(call))
        while unsent := unsent[self._line.send(unsent) :]:
            await wait_writable(self._line)
        answer, head = bytearray(), confinement.LENGTH_BYTES
        while len(answer) < head + int.from_bytes(answer[:head]):
            await wait_readable(self._line)
            if not (received := self._line.recv(RECEIVE_BYTES)):
                raise ConnectionError
            answer += received
        return answer[head:]

    def end(self) -> None:
        self._process.kill()
        self._process.wait()
        self._line.close()


async def call_in_parser(function: Callable[..., Any], arguments: tuple[object, ...]) -> Any:
    """Cancelling this ends the process."""
    call, parser = pickle.dumps((function, arguments)), _take_parser()
    try:
        result, error = pickle.loads(await parser.exchange(call))
    except BaseException:
        parser.end()
        raise
    if isinstance(error, MemoryError):  # it may have left half of the call unread
        parser.end()
    else:
        _idle.append(parser)
    if error:
        raise error
    return result


def _take_parser() -> Parser:
    while _idle:
        if (parser := _idle.pop()).is_alive():
            return parser
        parser.end()
    return Parser()


@atexit.register
def _end_parsers() -> None:
    while _idle:
        _idle.pop().end()
