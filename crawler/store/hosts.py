"""Each host's rate, quota and pause, shared by every source and worker, and kept over restarts."""

import time
from typing import Any

import sqlalchemy as sa

from crawler.store.schema import hosts

DAY = 24 * 3600
STRICTEST_LASTS = 30  # seconds after the source that wanted it was last heard from

_ROW = sa.select(hosts).where(hosts.c.host == sa.bindparam("name")).with_for_update()
_ADD = sa.text("INSERT INTO crawler_hosts (host) VALUES (:name) ON CONFLICT DO NOTHING")
_SET = sa.update(hosts).where(hosts.c.host == sa.bindparam("name"))
_SERVER_CLOCK = sa.text("SELECT extract(epoch FROM clock_timestamp())::float8")


def take_turn(
    connection: sa.Connection, host: str, interval: float, daily_quota: int | None
) -> tuple[float, str, bool]:
    """The seconds to wait (0: the turn is taken), their cause, and whether nothing limits it."""
    row, now = _lock(connection, host)
    changes: dict[str, float] = {}
    if interval >= row.strictest_interval or now >= row.strictest_until:
        changes = {
            "strictest_interval": interval,
            "strictest_until": now + interval + STRICTEST_LASTS,
        }
    else:
        interval = row.strictest_interval
    today = int(now // DAY)
    sent = row.sent_today if row.day == today else 0
    spent = daily_quota is not None and sent >= daily_quota
    wait, cause = max(
        (0.0, ""),
        (row.paused_until - now, "the pause that the host asked for"),
        ((today + 1) * DAY - now if spent else -1.0, "the next day's quota"),
        (min(row.last_sent + interval - now, interval), "the host's rate"),
    )
    if not wait:
        changes |= {"last_sent": now, "day": today, "sent_today": sent + 1}
    if changes:
        connection.execute(_SET, {"name": host, **changes})
    return wait, cause, not interval


def pause(connection: sa.Connection, host: str, seconds: float) -> None:
    row, now = _lock(connection, host)
    connection.execute(_SET, {"name": host, "paused_until": max(row.paused_until, now + seconds)})


def _lock(connection: sa.Connection, host: str) -> tuple[sa.Row[*tuple[Any, ...]], float]:
    while (row := connection.execute(_ROW, {"name": host}).first()) is None:
        connection.execute(_ADD, {"name": host})
    on_sqlite = connection.dialect.name == "sqlite"
    return row, time.time() if on_sqlite else connection.execute(_SERVER_CLOCK).scalar_one()
