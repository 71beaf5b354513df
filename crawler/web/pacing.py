"""When a request may go to a host, and how many at once."""

import random
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import trio

from crawler.web.gate import Gate

AT_ONCE = 8  # requests to one host: about as many as a browser makes
GREATEST_SLOWDOWN = 16  # four doublings, so that a source still moves while its host is in trouble
RECOVERY = 0.9  # of the slowdown is left after each good answer
LONG_WAIT = 10.0  # seconds from which a wait is shown to the user
LOOK_AGAIN = 60.0  # a long wait is cut into these, since clocks jump and machines sleep
FREE_RUN = 1.0  # how long a host that nobody limits is used without asking the database
RATE = "the host's rate"
PAUSE = "the pause that the host asked for"


@dataclass(frozen=True)
class Pace:
    """What one source allows itself."""

    interval: float  # seconds between requests to a host
    daily_quota: int | None = None
    seconds_to_open: Callable[[], float] = lambda: 0.0  # until the allowed hours begin


@dataclass(frozen=True)
class Turn:
    wait: float  # 0: the turn is taken, and the request goes now
    cause: str = RATE
    unlimited: bool = False


class SharedHostLimits(Protocol):
    """What is known of hosts beyond this process."""

    async def take_turn(self, host: str, interval: float, daily_quota: int | None) -> Turn: ...

    async def pause(self, host: str, seconds: float) -> None: ...


class Host:
    def __init__(self) -> None:
        self.slots = trio.CapacityLimiter(AT_ONCE)
        self.queue = trio.StrictFIFOLock()
        self.slowdown = 1.0
        self._after_waits: float | None = None  # the slowdown that the next answer goes back to
        self.usual_seconds: float | None = None
        self.last_sent = self.paused_until = self.free_until = float("-inf")

    def is_free(self, pace: Pace) -> bool:
        """Whether a request can go with no queueing at all."""
        if pace.interval or pace.daily_quota or self.slots.available_tokens < 1:
            return False
        now = trio.current_time()
        return self.paused_until <= now < self.free_until and not pace.seconds_to_open()

    def answered(self, seconds: float) -> None:
        if self._after_waits:
            self.slowdown, self._after_waits = min(self.slowdown, self._after_waits), None
        usual = seconds if self.usual_seconds is None else self.usual_seconds
        self.usual_seconds = 0.98 * usual + 0.02 * seconds
        self._scale(1.5 if seconds > max(1.0, 4 * usual) else RECOVERY)

    def failed(self, asked_to_wait: bool = False) -> None:
        """Halves the pace. Once the host answers again, the waits in a row count as one failure.

        The host has had the time that it asked for. One that goes on refusing, or soon refuses
        again, still slows us each time.
        """
        self._scale(2)
        if not asked_to_wait:
            self._after_waits = self._after_waits and 2 * self._after_waits
        elif not self._after_waits:
            self._after_waits = self.slowdown

    def _scale(self, factor: float) -> None:
        self.slowdown = min(GREATEST_SLOWDOWN, max(1.0, self.slowdown * factor))
        self.slots.total_tokens = max(1, round(AT_ONCE / self.slowdown))


class Pacer:
    """One for all the sources of a process."""

    def __init__(self, shared_limits: SharedHostLimits | None = None) -> None:
        self.shared_limits = shared_limits
        self.hosts: defaultdict[str, Host] = defaultdict(Host)

    async def wait_turn(self, name: str, pace: Pace, gate: Gate) -> None:
        """Returns at the moment when the request may go, holding one of the host's slots."""
        host = self.hosts[name]
        if host.is_free(pace):
            host.slots.acquire_nowait()
            return
        while True:
            await host.slots.acquire()
            try:
                turn = await self._queue_up(name, host, pace, gate)
            except BaseException:
                host.slots.release()
                raise
            if not turn.wait:
                return
            # A long wait may be this source's alone, so it holds up no other.
            host.slots.release()
            await trio.sleep(min(turn.wait, LOOK_AGAIN))

    async def pause(self, name: str, seconds: float, gate: Gate) -> None:
        host = self.hosts[name]
        host.paused_until = max(host.paused_until, trio.current_time() + seconds)
        gate.note_wait(f"{PAUSE} ({name})", seconds)
        if self.shared_limits:
            await self.shared_limits.pause(name, seconds)

    async def _queue_up(self, name: str, host: Host, pace: Pace, gate: Gate) -> Turn:
        async with host.queue:
            while (turn := await self._try_turn(name, host, pace)).wait:
                if turn.cause != RATE or turn.wait >= LONG_WAIT:
                    gate.note_wait(f"{turn.cause} ({name})", turn.wait)
                if turn.wait >= LONG_WAIT:
                    break
                await trio.sleep(turn.wait)
            return turn

    async def _try_turn(self, name: str, host: Host, pace: Pace) -> Turn:
        now = trio.current_time()
        if closed_for := pace.seconds_to_open():
            return Turn(closed_for, "the allowed hours")
        if now < host.paused_until:
            return Turn(host.paused_until - now, PAUSE)
        if now < (due := host.last_sent + pace.interval * host.slowdown):
            return Turn(due - now)
        if self.shared_limits and (pace.interval or pace.daily_quota or now >= host.free_until):
            turn = await self.shared_limits.take_turn(name, pace.interval, pace.daily_quota)
            if turn.wait:  # the jitter lets workers that share the host win in turn
                return Turn(turn.wait + random.uniform(0, 0.02), turn.cause)
            if turn.unlimited:
                host.free_until = now + FREE_RUN
            if (paused_for := host.paused_until - trio.current_time()) > 0:
                return Turn(paused_for, PAUSE)
        host.last_sent = trio.current_time()
        return Turn(0)
