"""The list of sources: finding, adding, scheduling, claiming and deleting them."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from difflib import get_close_matches
from itertools import count
from typing import Any

import sqlalchemy as sa

from crawler.errors import SettingsError
from crawler.store import source_matching
from crawler.store.schema import Schedule, documents, now, progress, shared, sources
from crawler.store.source_matching import GivenSource as GivenSource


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
    return source_matching.without_file(row.settings) if row else None


def has_url(connection: sa.Connection, url: str) -> bool:
    return bool(_stored(connection, sources.c.url == url))


def find(connection: sa.Connection, given: GivenSource) -> int | None:
    """The stored source that this one continues. Two collections never share a name unasked."""
    if given.name is None:
        stored = source_matching.continued_by(
            given, _stored(connection, sources.c.url == given.url)
        )
        return stored.id if stored else None
    stored = next(iter(_stored(connection, sources.c.name == given.name)), None)
    if stored and stored.documents and not stored.is_blocked:
        is_anothers = source_matching.belongs_to_another_file(given, stored)
        if is_anothers or stored.url != given.url:
            raise SettingsError(
                f"{given.name} already holds the documents of "
                f"{stored.file if is_anothers else stored.url}. "
                "Give this source another name, with --name or `name` in its file"
            )
    return stored.id if stored else None


def _stored(
    connection: sa.Connection, chosen: sa.ColumnElement[bool]
) -> list[source_matching.StoredSource]:
    is_blocked = progress.c.stop_reason.is_not_distinct_from("blocked")
    rows = sa.select(*sources.c["id", "name", "url", "settings"], progress.c.documents, is_blocked)
    rows = rows.join(progress).where(chosen).order_by(sources.c.id)
    return [source_matching.StoredSource(*row) for row in map(list, connection.execute(rows))]


def register(connection: sa.Connection, given: GivenSource) -> int:
    """The source's id, after adding it if it is new."""
    connection.execute(sa.select(shared).with_for_update())  # two processes may both be adding it
    if (known := find(connection, given)) is not None:
        return known
    taken = set(connection.scalars(sa.select(sources.c.name)))
    stem = given.name or given.suggested_name
    name = next(n for at in count(1) if (n := stem if at == 1 else f"{stem}-{at}") not in taken)
    settings = source_matching.settings_to_store(given, {})
    values = {"name": name, "url": given.url, "settings": settings, "added_at": now()}
    added = sa.insert(sources).values(schedule=Schedule.MANUAL, **values).returning(sources.c.id)
    source_id: int = connection.execute(added).scalar_one()
    connection.execute(sa.insert(progress).values(source_id=source_id))
    return source_id


def unchanged_first(connection: sa.Connection, listings: list[GivenSource]) -> list[GivenSource]:
    """So that each of those takes its own source before another can pass for its edit."""
    stored = list(
        map(source_matching.without_file, connection.scalars(sa.select(sources.c.settings)))
    )
    return sorted(listings, key=lambda given: given.settings not in stored)


def add_to_daemon(connection: sa.Connection, given: GivenSource) -> str:
    source_id = register(connection, given)
    row = connection.execute(sa.select(sources).where(sources.c.id == source_id)).one()
    keep_settings(connection, source_id, given)
    if source_matching.without_file(row.settings) != given.settings:
        revision = row.settings_revision + 1
        update(connection, source_id, {"settings_revision": revision, "next_run_at": _at_once()})
    if row.schedule in (Schedule.MANUAL, Schedule.REMOVED):
        set_schedule(connection, source_id, Schedule.ACTIVE)
    return str(row.name)


def keep_settings(connection: sa.Connection, source_id: int, given: GivenSource) -> None:
    settings = source_matching.settings_to_store(
        given, column_of(connection, source_id, "settings")
    )
    update(connection, source_id, {"url": given.url, "settings": settings})


def set_schedule(connection: sa.Connection, source_id: int, schedule: Schedule) -> None:
    update(connection, source_id, {"schedule": schedule, "next_run_at": _at_once()})


def _at_once() -> sa.ColumnElement[datetime]:
    """Returns a `next_run_at` that is due however the clock is set: none later than the stop."""
    stop = sa.select(progress.c.stopped_at).where(progress.c.source_id == sources.c.id)
    return sa.func.coalesce(stop.scalar_subquery(), now())


def have_put_down(connection: sa.Connection, source_id: int) -> None:
    """A worker puts down a source whose settings seem to have changed, and takes it up again."""
    update(connection, source_id, {"settings_revision": sources.c.settings_revision + 1})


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
    _undo_future_times(connection, source_id)
    return Claim(source_id, column_of(connection, source_id, "name"), epoch)


def _undo_future_times(connection: sa.Connection, source_id: int) -> None:
    """Replaces the times that a clock which was set back has yet to reach.

    A refresh would wait for them, and take documents as checked in its own round.
    """
    present = now()
    before = present - timedelta(microseconds=1)
    wait = sa.select(progress.c.stopped_at, sources.c.next_run_at).join_from(sources, progress)
    stop, next_run = connection.execute(wait.where(sources.c.id == source_id)).one()
    if stop and next_run and stop > present:  # the wait begins again, at the length that it had
        update(connection, source_id, {"next_run_at": present + (next_run - stop)})
    for column in progress.c["stopped_at", "round_started_at"]:
        future = (progress.c.source_id == source_id) & (column > present)
        connection.execute(sa.update(progress).where(future).values({column: present}))
    turns = documents.c["checked_at", "passed_over_at"]
    future = (documents.c.source_id == source_id) & sa.or_(*(turn > present for turn in turns))
    past = {turn: sa.case((turn > present, before), else_=turn) for turn in turns}
    connection.execute(sa.update(documents).where(future).values(past))


def due(connection: sa.Connection) -> list[Due]:
    rate = sa.func.coalesce(sources.c.settings["rate"].as_float(), 1.0)
    columns = sources.c["id", "name", "settings_revision"]
    chosen = sa.select(*columns, *progress.c["documents_per_request", "waiting_for"], rate)
    chosen = chosen.join(progress).where(due_now()).order_by(sources.c.next_run_at)
    return [Due(*row) for row in map(list, connection.execute(chosen))]


def is_due(connection: sa.Connection, source_id: int) -> bool:
    answer = sa.select(due_now()).join_from(sources, progress)
    return bool(connection.scalar(answer.where(sources.c.id == source_id)))


def due_now() -> sa.ColumnElement[bool]:
    """Returns the condition that a source is due. It waits only from its stop to its next run.

    So a clock that is set back holds up no running source. One that seems to stop in the future
    is due for a `claim`, which corrects its times.
    """
    present, stop, next_run = now(), progress.c.stopped_at, sources.c.next_run_at
    is_waiting = stop.is_not(None) & (stop <= present) & (present < next_run)
    return (sources.c.schedule == Schedule.ACTIVE) & next_run.is_not(None) & ~is_waiting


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
