"""Durations and hours of the day, as a source file writes them."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

DAY = 24 * 3600
UNITS = {"second": 1, "minute": 60, "hour": 3600, "day": DAY, "week": 7 * DAY}


def parse_duration(text: str) -> timedelta:
    match = re.fullmatch(r"(\d{1,4}(?:\.\d+)?) ?([a-z]+)", text.strip().lower())
    if match and float(match[1]):
        for unit, seconds in UNITS.items():
            if f"{unit}s".startswith(match[2]):
                return timedelta(seconds=float(match[1]) * seconds)
    raise ValueError('must be a duration, such as "12h", "7d" or "2 weeks"')


@dataclass(frozen=True)
class Hours:
    """A daily window, which may run past midnight. Its ends are in seconds of the local day."""

    opens: int
    closes: int
    zone: ZoneInfo

    @classmethod
    def parse(cls, text: str, timezone: str) -> "Hours":
        clock = r"([01]?\d|2[0-4])(?::([0-5]\d))?"
        match = re.fullmatch(rf"{clock} ?[-–] ?{clock}", text.strip())
        if not match:
            raise ValueError('must be two times of day, such as "22:00-06:00"')
        opens, closes = (3600 * int(match[at]) + 60 * int(match[at + 1] or 0) for at in (1, 3))
        return cls(opens % DAY, closes % DAY, ZoneInfo(timezone))

    def seconds_to_open(self, now: datetime | None = None) -> float:
        local = now.astimezone(self.zone) if now else datetime.now(self.zone)
        since_opening = (3600 * local.hour + 60 * local.minute + local.second - self.opens) % DAY
        length = (self.closes - self.opens) % DAY or DAY
        return 0.0 if since_opening < length else float(DAY - since_opening)


def today() -> str:
    """In UTC, as 2024-01-31."""
    return datetime.now(UTC).date().isoformat()
