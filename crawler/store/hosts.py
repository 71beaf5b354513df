"""Each host's rate, quota and pause, shared by every source and worker, and kept over restarts."""

import time
from dataclasses import dataclass

import sqlalchemy as sa

from crawler.store.schema import hosts

DAY = 24 * 3600
STRICTEST_LASTS = 30  # seconds after the source that wanted it was last heard from

_STATE = [column for column in hosts.c if not column.primary_key]
_ROW = sa.select(*_STATE).where(hosts.c.host == sa.bindparam("name")).with_for_update()
_ADD = sa.text("INSERT INTO crawler_hosts (host) VALUES (:name) ON CONFLICT DO NOTHING")
_SET = sa.update(hosts).where(hosts.c.host == sa.bindparam("name"))
_SERVER_CLOCK = sa.text("SELECT extract(epoch FROM clock_timestamp())::float8")


@dataclass
class _Host:
    last_sent: float
    paused_until: float
    strictest_interval: float
    strictest_until: float
    day: int
    sent_today: int

    def follow_clock(self, now: float) -> None:
        """Moves its times back with a clock that was set back, as if no time had passed since."""
        last_asked = self.strictest_until - self.strictest_interval - STRICTEST_LASTS
        set_back = max(0.0, self.last_sent - now, last_asked - now)
        self.last_sent -= set_back
        self.paused_until -= set_back
        self.strictest_until -= set_back
        today = int(now // DAY)
        if self.day < today:  # only a later day brings a new quota
            self.sent_today = 0
        self.day = today


def take_turn(
    connection: sa.Connection, host: str, interval: float, daily_quota: int | None
) -> tuple[float, str, bool]:
    """The seconds to wait (0: the turn is taken), their cause, and whether nothing limits it."""
    row, now = _lock(connection, host)
    if interval >= row.strictest_interval or now >= row.strictest_until:
        row.strictest_interval, row.strictest_until = interval, now + interval + STRICTEST_LASTS
    interval = row.strictest_interval
    spent = daily_quota is not None and row.sent_today >= daily_quota
    wait, cause = max(
        (0.0, ""),
        (row.paused_until - now, "the pause that the host asked for"),
        ((row.day + 1) * DAY - now if spent else -1.0, "the next day's quota"),
        (row.last_sent + interval - now if interval else -1.0, "the host's rate"),
    )
    if not wait:
        row.last_sent, row.sent_today = now, row.sent_today + 1
    connection.execute(_SET, {"name": host, **vars(row)})
    return wait, cause, not interval


def pause(connection: sa.Connection, host: str, seconds: float) -> None:
    row, now = _lock(connection, host)
    row.last_sent = now  # so that the pause can be told from a clock that is set back later
    row.paused_until = max(row.paused_until, now + seconds)
    connection.execute(_SET, {"name": host, **vars(row)})


def _lock(connection: sa.Connection, host: str) -> tuple[_Host, float]:
    while (stored := connection.execute(_ROW, {"name": host}).first()) is None:
        connection.execute(_ADD, {"name": host})
    row, now = _Host(**stored._asdict()), _clock(connection)
    row.follow_clock(now)
    return row, now


def _clock(connection: sa.Connection) -> float:
    on_sqlite = connection.dialect.name == "sqlite"
    return time.time() if on_sqlite else connection.execute(_SERVER_CLOCK).scalar_one()
