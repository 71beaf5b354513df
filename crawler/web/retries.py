"""Which answers are worth asking for again, and after how long."""

from collections.abc import Awaitable, Callable

import tenacity

from crawler.errors import Unavailable
from crawler.messages import Response
from crawler.web.gate import Gate
from crawler.web.transport import TooSlow

ATTEMPTS = 5  # with the backoff, these outlast a fault of about six seconds
SLOW_ATTEMPTS = 2  # fewer, since each holds the server for the whole time limit
FIRST_BACKOFF = 0.4  # seconds, doubled after each attempt


def is_passing_fault(status: int) -> bool:
    return status in (408, 425, 429) or (status >= 500 and status not in (501, 505))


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
