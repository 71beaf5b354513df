"""What every request of one source passes last: it is counted there, or halted."""

import logging
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress

import trio

from crawler.errors import PasswordRefused

log = logging.getLogger(__name__)

SAME_WAIT_SECONDS = 2  # each request that meets a wait works out its end a little differently


class Halted(Exception):
    """The gate is closed. This is no fault of the site's, so it is not a Trouble."""


class Gate:
    def __init__(self) -> None:
        self.requests = 0
        self.limit: int | None = None
        self.closed = False
        self.spent = False  # closed by the limit
        self.name: str | None = None  # the source's, once it has one
        self.refusal: PasswordRefused | None = None  # once set, the password is sent no more
        # Raises when this process may no longer send for the source.
        self.check: Callable[[], None] = lambda: None
        # Waits for the source's share of a budget that it has with others.
        self.allowance: Callable[[], Awaitable[None]] | None = None
        self._waits: set[trio.CancelScope] = set()
        self._waiting_for: str | None = None
        self._wait_ends = self._clock_offset = 0.0
        self._changed = trio.Event()

    @property
    def waiting_for(self) -> str | None:
        """Why requests are held back, beyond the usual gap between them."""
        return self._waiting_for

    @waiting_for.setter
    def waiting_for(self, cause: str | None) -> None:
        if cause != self._waiting_for:
            self._waiting_for = cause
            self._changed.set()
            if cause:
                log.info("%swaiting for %s", f"{self.name}: " if self.name else "", cause)

    def note_wait(self, cause: str, seconds: float) -> None:
        """Of several waits at once, the one that ends last is shown."""
        now = time.time()
        is_shown = self._waiting_for and self._seconds_left() > 0
        if not is_shown or now + seconds > self._wait_ends + SAME_WAIT_SECONDS:
            self._wait_ends, self._clock_offset = now + seconds, now - time.monotonic()
            until = time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime(self._wait_ends))
            self.waiting_for = f"{cause}, until {until}"

    def _seconds_left(self) -> float:
        """Returns 0 once the clock has been set, since the end that is shown is then wrong."""
        now = time.time()
        was_set = abs(now - time.monotonic() - self._clock_offset) > SAME_WAIT_SECONDS
        return 0.0 if was_set else self._wait_ends - now

    async def wait_for_change(self) -> None:
        """Returns when `waiting_for` has changed since it last returned, or the gate is closed."""
        with suppress(Halted), self.waiting():
            await self._changed.wait()
            self._changed = trio.Event()

    def admit(self) -> None:
        self.check()
        if not self.closed and self.limit is not None and self.requests >= self.limit:
            self.spent = True
            self.close()
        if self.closed:
            raise Halted
        self.requests += 1
        if self._waiting_for and self._seconds_left() <= SAME_WAIT_SECONDS:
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

    async def sleep(self, seconds: float) -> None:
        with self.waiting():
            await trio.sleep(seconds)
