"""Where every source stands, read without disturbing any."""

from collections import Counter
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from crawler.source import FileState
from crawler.store.database import Database
from crawler.store.locks import DAEMON, open_locks
from crawler.store.schema import (
    LACKS_TEXT,
    NEW_DOCUMENTS,
    Schedule,
    attachments,
    documents,
    estimates,
    progress,
    sources,
    troubles,
)
from crawler.store.sources import daily_budget, due_now, source_id_of

Status = dict[str, Any]
INTERNAL = {"source_id", "epoch", "round_budget", "times_blocked"}
COUNTED_FILES = {"failed_files": FileState.FAILED, "scanned_files": FileState.SCAN}
SHOWN = ("kind", "effect", "count", "example", "advice")  # of an omission
FROM_SOURCE = sources.c["id", "name", "url", "schedule", "next_run_at", "findings"]


@dataclass(frozen=True)
class Overview:
    sources: list[Status]
    daemons: int  # that are not frozen
    frozen_daemons: int
    daily_budget: int | None

    @property
    def daemon_is_missed(self) -> bool:
        has_work = any(source["schedule"] == Schedule.ACTIVE for source in self.sources)
        return not self.daemons and (has_work or self.frozen_daemons > 0)


def read_overview(database: Database, name: str | None = None) -> Overview:
    # The locks first: a harvest that ends in between then shows its stop, not an interruption.
    with closing(open_locks(database)) as locks:
        frozen = Counter(locks.unrenewed())
        held = Counter(locks.holders()) - frozen
    columns = [column for column in progress.c if column.name not in INTERNAL]
    rows = sa.select(*FROM_SOURCE, *columns, due_now().label("is_due"))
    rows = rows.join_from(sources, progress).order_by(sources.c.name)
    lacking = sa.select(documents.c.source_id, sa.func.count()).where(LACKS_TEXT)
    with database.reading() as connection:
        if name is not None:
            source_id = source_id_of(connection, name)
            rows = rows.where(sources.c.id == source_id)
            lacking = lacking.where(documents.c.source_id == source_id)
        counts = {row[0]: row[1] for row in connection.execute(lacking.group_by("source_id"))}
        files = _count_files(connection)
        daemons = held[DAEMON]
        found = [
            _status(row._asdict(), counts.get(row.id, 0), row.id in held, daemons)
            | {key: files.get((row.id, state), 0) for key, state in COUNTED_FILES.items()}
            for row in connection.execute(rows)
        ]
        return Overview(found, daemons, frozen[DAEMON], daily_budget(connection))


def _count_files(connection: sa.Connection) -> dict[tuple[int, str], int]:
    kinds = attachments.c["source_id", "state"]
    counted = attachments.c.state.in_(COUNTED_FILES.values())
    rows = sa.select(*kinds, sa.func.count()).where(counted).group_by(*kinds)
    return {(row[0], row[1]): row[2] for row in connection.execute(rows)}


def coverage_curve(connection: sa.Connection, name: str) -> list[tuple[int, int]]:
    """Query sessions and documents, over the whole crawl."""
    points = sa.select(*estimates.c["query_sessions", "documents"])
    points = points.where(estimates.c.source_id == source_id_of(connection, name))
    return [(row[0], row[1]) for row in connection.execute(points.order_by(estimates.c.id))]


def latest_troubles(connection: sa.Connection, name: str, most: int) -> list[Mapping[str, Any]]:
    columns = troubles.c["id", "met_at", "kind", "status", "message", "url"]
    rows = sa.select(*columns, sa.func.length(troubles.c.response).label("saved_bytes"))
    rows = rows.where(troubles.c.source_id == source_id_of(connection, name))
    return [
        r._asdict() for r in connection.execute(rows.order_by(troubles.c.id.desc()).limit(most))
    ]


def saved_response(connection: sa.Connection, name: str, trouble_id: int) -> bytes | None:
    mine = (troubles.c.source_id == source_id_of(connection, name)) & (troubles.c.id == trouble_id)
    saved: bytes | None = connection.scalar(sa.select(troubles.c.response).where(mine))
    return saved


def latest_queries(
    connection: sa.Connection, name: str | None, most: int
) -> sa.Result[*tuple[Any, ...]]:
    names = "source", "number", "query", "filters", "total", "query_sessions", "hits"
    columns = [sa.column(name, sa.types.NullType()) for name in (*names, "new_documents")]
    queries = sa.table("queries", *columns, sa.column("last_sent_at", sa.DateTime))
    latest = sa.select(queries).order_by(queries.c.last_sent_at.desc(), queries.c.number.desc())
    if name is not None:
        source_id_of(connection, name)
        latest = latest.where(queries.c.source == name)
    return connection.execute(latest.limit(most))


def _status(row: Status, lacking_text: int, is_held: bool, daemons: int) -> Status:
    state = _state(row, is_held)
    del row["id"], row["is_due"]
    if not is_held:
        row.update(worker=None, waiting_for=None)
    if row["schedule"] != Schedule.ACTIVE:
        row["next_run_at"] = None
    if row["stop_reason"] in ("diminished", "complete"):
        row["requests_left"] = 0
    left, pace = row["requests_left"], row["requests_per_second"]
    size = row["estimated_size"]
    row["new_documents"], row["new_share"] = (row["findings"] or {}).pop(NEW_DOCUMENTS, [None] * 2)
    return (
        {"name": row["name"], "state": state}
        | row
        | {
            "documents_lacking_text": lacking_text,
            "documents_left": None if size is None else max(0, size - row["documents"]),
            "seconds_left": round(left / pace) if left is not None and pace else None,
            "daemons": daemons,
            "omissions": [{key: each[key] for key in SHOWN} for each in row["omissions"] or ()],
        }
    )


def _state(row: Status, is_held: bool) -> str:
    if is_held and row["stop_reason"] is None:
        return "waiting" if row["waiting_for"] else "running"
    if row["schedule"] in (Schedule.PAUSED, Schedule.REMOVED):
        return str(row["schedule"])
    if row["stop_reason"] == "blocked":
        return "blocked"
    if row["is_due"]:
        return "queued"
    return "stopped" if row["stop_reason"] else "interrupted"
