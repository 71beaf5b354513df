"""What every request of one source passes last: it is counted there, or halted."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress

import trio


class Halted(Exception):
    """The gate is closed. This is no fault of the site's, so it is not a Trouble."""


class Gate:
    def __init__(self) -> None:
        self.requests = 0
        self.limit: int | None = None
        self.closed = False
        self.spent = False  # closed by the limit
        self.waiting_for: str | None = None  # why no request can go for a long while
        # Raises when this process may no longer send for the source.
        self.check: Callable[[], None] = lambda: None
        # Waits for the source's share of a budget that it has with others.
        self.allowance: Callable[[], Awaitable[None]] | None = None
        self._waits: set[trio.CancelScope] = set()

    def admit(self) -> None:
        self.check()
        if not self.closed and self.limit is not None and self.requests >= self.limit:
            self.spent = True
            self.close()
        if self.closed:
            raise Halted
        self.requests += 1
        self.waiting_for = None

    def close(self) -> None:
        """Ends every wait. Requests that are already on their way may finish."""
        self.closed = True
        for scope in self._waits:
            scope.cancel()

    @contextmanager
    def waiting(self) -> Iterator[None]:
        if self.closed:
            raise Halted
        with trio.CancelScope() as scope:
            self._waits.add(scope)
            try:
                yield
            finally:
                self._waits.discard(scope)
        if scope.cancelled_caught:
            raise Halted

    async def wait_closed(self) -> None:
        with suppress(Halted), self.waiting():
            await trio.sleep_forever()

    async def sleep(self, seconds: float) -> None:
        with self.waiting():
            await trio.sleep(seconds)
