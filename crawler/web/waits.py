"""Whether a response asks us to wait, and for how long.

Nothing inside a record or a document counts as such a request, since its author could write one.
"""

import re
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import mktime_tz, parsedate_tz

from crawler.messages import Response
from crawler.phrases.access import WRONG_PASSWORD
from crawler.phrases.waiting import COME_BACK, RATE_LIMIT, TEST_FOR_PEOPLE, TOO_MANY_REQUESTS
from crawler.web.durations import seconds_in, stated_waits
from crawler.web.notices import Notice, read_notice

LONGEST_PAUSE = 7 * 24 * 3600.0
UNSTATED_PAUSE = 5.0  # for a 429 that says nothing more
UNSTATED_LIMIT_PAUSE = 60.0  # for a rate limit with no time: the usual window
BARE_CHARACTERS = 200  # a sentence or two, with no site round them
FRAMED_CHARACTERS = 1500  # the same between a site's menus
NOT_ABOUT_RATES = (401, 404, 410)

# No wait is 31 years long, so larger numbers count from 1970: in seconds, then in milliseconds.
EPOCH_SECONDS, EPOCH_MILLISECONDS = 1e9, 1e12

_REMAINING = re.compile(r"rate-?limit.*remaining")
_RETRY_HEADER = re.compile(r"(x-[\w-]*)?(retry-(after|in)|backoff)(-ms|-seconds)?")
_UNIT = r"(s|secs?|seconds|ms|millis|milliseconds)?"
_FIELD = re.compile(rf"(backoff|retryafter)(in)?{_UNIT}")
_ERROR_FIELD = re.compile(
    rf"(backoff|retry(after|in|delay)|wait(time|for)?|reset(at)?)(in)?{_UNIT}"
)


@dataclass(frozen=True)
class Wait:
    seconds: float
    is_refusal: bool  # the request was not answered, and is to be sent again afterwards


@dataclass(frozen=True)
class _Allowance:
    is_spent: bool
    reset: str


def asked_wait(response: Response) -> Wait | None:
    status, headers, notice = response.status, response.headers, read_notice(response)
    allowances = list(_allowances(headers))
    resets = [("", allowance.reset) for allowance in allowances if allowance.is_spent]
    retry_after = [pair for pair in headers.items() if _RETRY_HEADER.fullmatch(pair[0])]
    # Some services put Retry-After on everything, to say when their window ends.
    has_spare = bool(allowances) and not resets
    is_told = bool(retry_after) and not has_spare
    complains = status not in NOT_ABOUT_RATES and _complains(notice, is_told)
    is_refusal = (
        complains
        or status in (420, 429, 503)
        or (status == 403 and bool(resets or is_told))
        or (is_told and (status == 202 or (status < 300 and notice.is_error)))
    )
    field = _ERROR_FIELD if is_refusal else _FIELD
    in_body = [pair for pair in notice.fields.items() if field.fullmatch(pair[0])]
    if has_spare and not is_refusal:
        in_body = [pair for pair in in_body if pair[0].startswith("backoff")]
    if not (is_refusal or resets or in_body or (is_told and status >= 400)):
        return None
    now = server_time(headers.get("date", ""))
    words = notice.text if complains or status == 429 else ""
    in_words = [("", duration) for duration in stated_waits(words)] if words else []
    told = retry_after if is_refusal or is_told else []
    for stated in ([*told, *in_body], resets, in_words):
        if (seconds := _longest(stated, now)) is not None:
            unanswered = is_refusal or (notice.is_error and status in (200, 403) and bool(in_body))
            return Wait(min(max(seconds, 0.0), LONGEST_PAUSE), unanswered)
    if status in (420, 429) and not RATE_LIMIT.search(notice.text.replace("_", " ")):
        return Wait(UNSTATED_PAUSE, True)
    is_over = complains or status in (420, 429) or (status == 403 and resets)
    return Wait(UNSTATED_LIMIT_PAUSE, True) if is_over else None


def _complains(notice: Notice, is_told: bool) -> bool:
    """Whether the body says that we ask too much. The less else shows it, the more it must say."""
    text = notice.text.replace("_", " ")  # as in the code RATE_LIMIT_EXCEEDED
    is_bare = len(text) <= BARE_CHARACTERS
    is_a_plea = is_bare and (notice.is_data or COME_BACK.search(text))
    if not (notice.is_error or is_told or is_a_plea):
        return False
    if len(text) > FRAMED_CHARACTERS or TEST_FOR_PEOPLE.search(text):
        return False
    if WRONG_PASSWORD.search(text):  # to wait would be to send it again
        return False
    is_over = bool(TOO_MANY_REQUESTS.search(text))
    if notice.is_error:
        has_time = stated_waits(text) or any(
            name.startswith("wait") and _ERROR_FIELD.fullmatch(name) for name in notice.fields
        )
        return is_over or bool(
            (notice.is_data and has_time) or (is_bare and RATE_LIMIT.search(text))
        )
    return is_over or (is_told and bool(COME_BACK.search(text)))


def _allowances(headers: Mapping[str, str]) -> Iterator[_Allowance]:
    for name, value in headers.items():
        if "limit" in name and _REMAINING.search(name) and (left := _count(value)) is not None:
            reset = name.replace("remaining", "reset")
            yield _Allowance(left < 1, headers.get(f"{reset}-after") or headers.get(reset, ""))
    if combined := headers.get("ratelimit"):
        # The IETF's drafts have `"a";r=0;t=9, "b";r=5;t=60`, and earlier `remaining=0, reset=9`.
        for policy in [combined] if "remaining" in combined else combined.split(","):
            values = dict(re.findall(r"\b(r|t|remaining|reset)=([\d.]+)", policy))
            if (left := _count(values.get("r") or values.get("remaining", ""))) is not None:
                yield _Allowance(left < 1, values.get("t") or values.get("reset", ""))


def _count(value: str) -> float | None:
    """A negative count is how some services say that there is no limit."""
    number = re.match(r"[0-9]+(\.[0-9]+)?", value)
    return float(number[0]) if number else None


def _longest(stated: Iterable[tuple[str, object]], now: float) -> float | None:
    times = (
        seconds_until(value, now, 0.001 if re.search("ms$|milli", name) else 1.0)
        for name, value in stated
    )
    return max((seconds for seconds in times if seconds is not None), default=None)


def server_time(date: str) -> float:
    """The server's own clock is the one that its dates refer to."""
    return _timestamp(date) or time.time()


def seconds_until(value: object, now: float, unit: float = 1.0) -> float | None:
    """`value` is a number of units, a duration with its own units, or a moment."""
    text = str(value).strip()
    if re.fullmatch(r"[0-9]+(\.[0-9]*)?", text):
        number = float(text)
        if number > EPOCH_MILLISECONDS:
            return number / 1000 - now
        return number - now if number > EPOCH_SECONDS else number * unit
    if (seconds := seconds_in(text)) is not None:
        return seconds
    moment = _timestamp(text)
    return None if moment is None else moment - now


def _timestamp(date: str) -> float | None:
    try:
        if parts := parsedate_tz(date):
            return mktime_tz(parts)
        moment = datetime.fromisoformat(date)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError, IndexError):
        return None
