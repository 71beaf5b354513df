"""A parser process. It imports little, so that it starts quickly."""

import gc
import os
import pickle
import resource
import signal
import socket
from contextlib import suppress

from crawler.sandbox.descriptors import DescriptorPath

PARSE_SECONDS = 20
PARSE_MEGABYTES = 560
LENGTH_BYTES = 8


def serve(connection: socket.socket) -> None:
    """Answers each pickled call with its result and its error, until the parent is gone."""
    _confine()
    calls = connection.makefile("rb")
    while True:
        head, files, _, _ = socket.recv_fds(connection, LENGTH_BYTES, 1)
        if not head:
            return
        # Ends a runaway parse even when the parent, which would have ended it, was killed.
        signal.alarm(2 * PARSE_SECONDS)
        try:
            function, arguments = pickle.loads(calls.read(int.from_bytes(head)))
            for file in files:
                os.lseek(file, 0, os.SEEK_SET)  # macOS opens the path at the shared position
                path = DescriptorPath.of(file)
                arguments = [path if isinstance(a, DescriptorPath) else a for a in arguments]
            answer = pickle.dumps((function(*arguments), None))
        except Exception as error:
            answer = pickle.dumps((None, error))
        signal.alarm(0)
        for file in files:
            os.close(file)
        connection.sendall(framed(answer))


def framed(message: bytes) -> bytes:
    return len(message).to_bytes(LENGTH_BYTES) + message


def _confine() -> None:
    gc.set_threshold(5000)
    # A service manager signals every process, and the parent needs its processes while it drains.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    with suppress(ValueError):  # macOS refuses this limit
        resource.setrlimit(resource.RLIMIT_DATA, (PARSE_MEGABYTES << 20,) * 2)


if __name__ == "__main__":
    serve(socket.socket(fileno=0))
