"""The first Ctrl-C or SIGTERM stops a harvest. The second quits, which loses nothing committed."""

import os
import signal
import threading
from typing import Self


class StopOnSignal:
    def __init__(self) -> None:
        self.stop = threading.Event()
        self.exit_code = 0

    def __enter__(self) -> Self:
        self._before = {n: signal.signal(n, self._handle) for n in (signal.SIGINT, signal.SIGTERM)}
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._before.items():
            signal.signal(number, handler)

    def _handle(self, number: int, _: object) -> None:
        if self.exit_code:
            os._exit(128 + number)
        self.exit_code = 128 + number
        self.stop.set()
