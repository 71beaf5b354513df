"""The list of sources: finding, adding, scheduling, claiming and deleting them."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from difflib import get_close_matches
from itertools import count
from typing import Any

import sqlalchemy as sa

from crawler.errors import SettingsError
from crawler.store.schema import Schedule, now, progress, shared, sources


@dataclass(frozen=True)
class Listing:
    """A source as the user gives it."""

    name: str | None
    suggested_name: str
    url: str
    settings: Mapping[str, Any]


@dataclass(frozen=True)
class Claim:
    """The right to write a source, until someone else claims it."""

    source_id: int
    name: str
    epoch: int


@dataclass(frozen=True)
class Due:
    """A source that the daemon should be harvesting now."""

    source_id: int
    name: str
    settings_revision: int
    documents_per_request: float | None
    waiting_for: str | None
    rate: float


def source_id_of(connection: sa.Connection, name: str) -> int:
    source_id = connection.scalar(sa.select(sources.c.id).where(sources.c.name == name))
    if source_id is None:
        close = get_close_matches(name, list(connection.scalars(sa.select(sources.c.name))), 1)
        advice = f"Did you mean {close[0]}?" if close else "`crawler status` lists them"
        raise SettingsError(f"There is no source named {name}. {advice}")
    return int(source_id)


def settings_of(connection: sa.Connection, name: str) -> dict[str, Any] | None:
    row = connection.execute(sa.select(sources.c.settings).where(sources.c.name == name)).first()
    return row.settings if row else None


def find(connection: sa.Connection, listing: Listing) -> int | None:
    """The stored source that this one continues. Two collections never share a name unasked."""
    rows = sa.select(sources.c.id, sources.c.url, progress.c.documents, progress.c.stop_reason)
    rows = rows.join(progress).order_by(sources.c.id)
    if listing.name is None:
        row = connection.execute(rows.where(sources.c.url == listing.url)).first()
        return row.id if row else None
    row = connection.execute(rows.where(sources.c.name == listing.name)).first()
    if row and row.url != listing.url and row.documents and row.stop_reason != "blocked":
        raise SettingsError(
            f"{listing.name} already holds the documents of {row.url}. "
            "Give this source another name, with --name or `name` in its file"
        )
    return row.id if row else None


def enlist(connection: sa.Connection, listing: Listing) -> int:
    """The source's id, after adding it if it is new."""
    connection.execute(sa.select(shared).with_for_update())  # two processes may both be adding it
    if (known := find(connection, listing)) is not None:
        return known
    taken = set(connection.scalars(sa.select(sources.c.name)))
    stem = listing.name or listing.suggested_name
    name = next(n for at in count(1) if (n := stem if at == 1 else f"{stem}-{at}") not in taken)
    values = {"name": name, "url": listing.url, "settings": listing.settings, "added_at": now()}
    added = sa.insert(sources).values(schedule=Schedule.MANUAL, **values).returning(sources.c.id)
    source_id: int = connection.execute(added).scalar_one()
    connection.execute(sa.insert(progress).values(source_id=source_id))
    return source_id


def add_to_daemon(connection: sa.Connection, listing: Listing) -> str:
    source_id = enlist(connection, listing)
    row = connection.execute(sa.select(sources).where(sources.c.id == source_id)).one()
    if row.settings != listing.settings:
        revision = row.settings_revision + 1
        change = {"url": listing.url, "settings": listing.settings, "settings_revision": revision}
        update(connection, source_id, change | {"next_run_at": now()})
    if row.schedule in (Schedule.MANUAL, Schedule.REMOVED):
        set_schedule(connection, source_id, Schedule.ACTIVE)
    return str(row.name)


def set_schedule(connection: sa.Connection, source_id: int, schedule: Schedule) -> None:
    update(connection, source_id, {"schedule": schedule, "next_run_at": now()})


def update(connection: sa.Connection, source_id: int, values: Mapping[str, Any]) -> None:
    connection.execute(sa.update(sources).where(sources.c.id == source_id).values(**values))


def column_of(connection: sa.Connection, source_id: int, name: str) -> Any:
    return connection.scalar(sa.select(sources.c[name]).where(sources.c.id == source_id))


def claim(connection: sa.Connection, source_id: int, worker: str) -> Claim:
    """Call this only while holding the source's lock."""
    taken = sa.update(progress).where(progress.c.source_id == source_id)
    taken = taken.values(epoch=progress.c.epoch + 1, worker=worker, waiting_for=None)
    epoch = connection.scalar(taken.returning(progress.c.epoch))
    if epoch is None:
        raise SettingsError("The source was deleted just now. Run the command again")
    return Claim(source_id, column_of(connection, source_id, "name"), epoch)


def due(connection: sa.Connection) -> list[Due]:
    rate = sa.func.coalesce(sources.c.settings["rate"].as_float(), 1.0)
    columns = sources.c["id", "name", "settings_revision"]
    chosen = sa.select(*columns, *progress.c["documents_per_request", "waiting_for"], rate)
    chosen = chosen.join(progress).where(_is_due()).order_by(sources.c.next_run_at)
    return [Due(*row) for row in map(list, connection.execute(chosen))]


def is_due(connection: sa.Connection, source_id: int) -> bool:
    return bool(connection.scalar(sa.select(_is_due()).where(sources.c.id == source_id)))


def _is_due() -> sa.ColumnElement[bool]:
    return (sources.c.schedule == Schedule.ACTIVE) & (sources.c.next_run_at <= now())


def run_next_at(connection: sa.Connection, due: Due, moment: datetime | None) -> None:
    """Leaves a source due if its settings changed meanwhile."""
    same = (sources.c.id == due.source_id) & (sources.c.settings_revision == due.settings_revision)
    connection.execute(sa.update(sources).where(same).values(next_run_at=moment))


def delete(connection: sa.Connection, source_id: int) -> None:
    connection.execute(sa.delete(sources).where(sources.c.id == source_id))


def daily_budget(connection: sa.Connection) -> int | None:
    budget: int | None = connection.scalar(sa.select(shared.c.daily_budget))
    return budget


def set_daily_budget(connection: sa.Connection, requests: int | None) -> None:
    connection.execute(sa.update(shared).values(daily_budget=requests))
