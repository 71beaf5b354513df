"""Shares a daily budget among sources: most where a request brings most, and some for each."""

from collections.abc import Sequence

import trio

from crawler.store.hosts import DAY
from crawler.store.sources import Due
from crawler.web.gate import Gate
from crawler.web.pacing import LONG_WAIT, SharedHostLimits

EVEN_SHARE = 0.2  # of the budget goes to all alike, so that none starves
UNTRIED = float("inf")  # the yield of a source that has yet to show one
EVERY_HOST = "*"
ITS_SHARE = "its share of the daily budget"


def allot(daily_budget: int, sources: Sequence[Due]) -> dict[int, float]:
    """Requests a second for each source. Every worker works out the same, from the database."""
    left = daily_budget / DAY
    even = EVEN_SHARE * left / max(1, len(sources))
    rates = {source.source_id: min(even, source.rate or even) for source in sources}
    left -= sum(rates.values())
    for source in sorted(sources, key=lambda source: (-_expected_yield(source), source.source_id)):
        more = min(left, source.rate - rates[source.source_id]) if source.rate else left
        rates[source.source_id] += more
        left -= more
    return rates


def _expected_yield(source: Due) -> float:
    if source.waiting_for and source.waiting_for != ITS_SHARE:
        return -1.0  # it could not spend more if it had it
    return UNTRIED if source.documents_per_request is None else source.documents_per_request


class Allowance:
    """Spaces one source's requests to its share, and all sources' to the day's budget."""

    def __init__(self, shared_limits: SharedHostLimits, gate: Gate) -> None:
        self._shared_limits, self._gate = shared_limits, gate
        self._queue = trio.StrictFIFOLock()
        self._last = float("-inf")
        self.daily_budget: int | None = None
        self.rate = 0.0

    async def wait(self) -> None:
        if self.daily_budget is None:
            return
        async with self._queue:
            while seconds := await self._try():
                if seconds > LONG_WAIT:
                    self._gate.waiting_for = ITS_SHARE
                await trio.sleep(min(seconds, 1.0))  # the share may change at any time

    async def _try(self) -> float:
        if self.daily_budget is None:
            return 0.0
        if (early := self._last + 1 / self.rate - trio.current_time()) > 0:
            return early
        turn = await self._shared_limits.take_turn(EVERY_HOST, 0.0, self.daily_budget)
        if not turn.wait:
            self._last = trio.current_time()
        return turn.wait
