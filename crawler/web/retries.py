"""Which answers are worth asking for again, and after how long."""

import time
from collections.abc import Awaitable, Callable
from email.utils import mktime_tz, parsedate_tz

import tenacity

from crawler.errors import Unavailable
from crawler.messages import Response
from crawler.web.gate import Gate
from crawler.web.wire import TooSlow

ATTEMPTS = 5
SLOW_ATTEMPTS = 2
FIRST_BACKOFF = 0.4
LONGEST_PAUSE = 7 * 24 * 3600.0
UNSTATED_PAUSE = 5.0  # for a 429 that does not say how long


def is_passing_fault(response: Response) -> bool:
    if response.status == 403:  # as some APIs report a spent rate limit
        return asked_pause(response) is not None
    return response.status in (408, 425, 429) or (
        response.status >= 500 and response.status not in (501, 505)
    )


def asked_pause(response: Response) -> float | None:
    """How many seconds the host asks us to stay away, if it does."""
    headers = response.headers
    seconds = None
    if response.status >= 400 and "retry-after" in headers:
        seconds = _seconds_until(headers["retry-after"], headers.get("date", ""))
    if seconds is None and headers.get("x-ratelimit-remaining") == "0":
        seconds = _seconds_until(headers.get("x-ratelimit-reset", ""), headers.get("date", ""))
    if seconds is None and response.status == 429:
        seconds = UNSTATED_PAUSE
    return None if seconds is None else min(max(seconds, 0.0), LONGEST_PAUSE)


def _seconds_until(value: str, server_date: str) -> float | None:
    # The server's own clock is the one that its dates refer to.
    now = _timestamp(server_date) or time.time()
    if value.strip().replace(".", "", 1).isdecimal():
        number = float(value)
        return number - now if number > 1e9 else number
    moment = _timestamp(value)
    return None if moment is None else moment - now


def _timestamp(date: str) -> float | None:
    try:
        parts = parsedate_tz(date)
        return mktime_tz(parts) if parts else None
    except (ValueError, OverflowError, IndexError):
        return None


def _enough(state: tenacity.RetryCallState) -> bool:
    slow = state.outcome is not None and isinstance(state.outcome.exception(), TooSlow)
    return state.attempt_number >= (SLOW_ATTEMPTS if slow else ATTEMPTS)


async def with_retries(attempt: Callable[[], Awaitable[Response]], gate: Gate) -> Response:
    try:
        return await attempt()  # nearly always, and then tenacity's bookkeeping is spared
    except Unavailable as fault:
        first = [fault]

    async def again() -> Response:
        if first:
            raise first.pop()
        return await attempt()

    return await tenacity.AsyncRetrying(
        retry=tenacity.retry_if_exception_type(Unavailable),
        stop=_enough,
        wait=tenacity.wait_exponential(FIRST_BACKOFF) + tenacity.wait_random(0, FIRST_BACKOFF),
        sleep=gate.sleep,
        reraise=True,
    )(again)
