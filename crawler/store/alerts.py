"""The alerts that were made. Each source's latest is what the user has been told of it."""

from collections.abc import Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from crawler.store.history import AnyRow
from crawler.store.schema import Schedule, alerts, now, progress, sources

FIGURES = ("source_id", "round", "documents", "stop_reason", "stop_detail")


def sources_with_last_alert(connection: sa.Connection) -> Sequence[AnyRow]:
    """The daemon's sources. The figures of each one's latest alert have `told_` in front."""
    latest = sa.select(sa.func.max(alerts.c.id)).where(alerts.c.source_id == progress.c.source_id)
    told = [column.label(f"told_{column.name}") for column in alerts.c["event", *FIGURES]]
    rows = sa.select(*progress.c[*FIGURES, "stopped_at"], *told).join_from(progress, sources)
    rows = rows.outerjoin(alerts, alerts.c.id == latest.correlate(progress).scalar_subquery())
    return connection.execute(rows.where(sources.c.schedule == Schedule.ACTIVE)).all()


def add(connection: sa.Connection, event: str, source: Mapping[str, Any]) -> None:
    """It replaces the source's closed alerts, so the table stays small."""
    mine = alerts.c.source_id == source["source_id"]
    connection.execute(sa.delete(alerts).where(mine, alerts.c.closed_at.is_not(None)))
    figures = {name: source[name] for name in FIGURES}
    connection.execute(sa.insert(alerts).values(event=event, made_at=now(), **figures))


def oldest_open(connection: sa.Connection) -> AnyRow | None:
    rows = sa.select(alerts, sources.c.name).join(sources).where(alerts.c.closed_at.is_(None))
    return connection.execute(rows.order_by(alerts.c.id).limit(1)).first()


def close(connection: sa.Connection, alert_id: int) -> None:
    connection.execute(sa.update(alerts).where(alerts.c.id == alert_id).values(closed_at=now()))
