"""The many ways in which a server says how long to wait."""

import re
import time
from datetime import UTC, datetime
from email.utils import mktime_tz, parsedate_tz

# No wait is 31 years long, so larger numbers count from 1970: in seconds, then in milliseconds.
EPOCH_SECONDS, EPOCH_MILLISECONDS = 1e9, 1e12

_UNITS = {"ms": 0.001, "mil": 0.001, "s": 1.0, "sec": 1.0, "m": 60.0, "min": 60.0}
_UNITS |= {"h": 3600.0, "hou": 3600.0}
_PART = re.compile(
    r"(\d{1,12}(?:\.\d{1,9})?|an?(?= )|one) ?"
    r"(milliseconds?|ms|seconds?|secs?|s|minutes?|mins?|m|hours?|h)(?![a-z])",
    re.IGNORECASE | re.ASCII,
)
DURATION = rf"(?:(?:{_PART.pattern})(?:,? and |,? )?){{1,3}}"  # "6m0s", "1 minute and 5 seconds"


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
    if re.fullmatch(DURATION, text, re.IGNORECASE | re.ASCII):
        parts = _PART.findall(text.lower())
        return sum((float(n) if n[0].isdigit() else 1) * _UNITS[name[:3]] for n, name in parts)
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
