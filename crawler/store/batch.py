"""What a harvest commits at once: query sessions, their hits, documents and the place to resume."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import sqlalchemy as sa

from crawler.store import schema, sources
from crawler.store.database import ConnectionLost
from crawler.store.responses import (
    KeptResponse,
    delete_files_and_responses,
    mark_outdated,
    write_responses,
)
from crawler.store.schema import attachments, documents, progress, sessions, shared, terms
from crawler.store.versions import keep_versions

Row = dict[str, Any]
CHANGE = "change_number"  # a document's row has this key where readers must hear of the change


class OwnershipLost(ConnectionLost):
    """Another process has claimed the source."""


@dataclass
class Batch:
    progress: Row = field(default_factory=dict)
    source: Row = field(default_factory=dict)
    sessions: list[Row] = field(default_factory=list)
    session_changes: dict[int, Row] = field(default_factory=dict)  # by number
    documents: list[Row] = field(default_factory=list)
    replaced: list[int] = field(default_factory=list)  # documents whose present text is kept
    document_changes: dict[int, Row] = field(default_factory=dict)
    attachments: dict[int, list[Row]] = field(default_factory=dict)  # all of each document's
    responses: list[KeptResponse] = field(default_factory=list)
    outdated: list[int] = field(default_factory=list)  # documents whose responses no longer hold
    kept_out: list[int] = field(default_factory=list)  # forgotten documents under new keys
    terms: list[tuple[int, str]] = field(default_factory=list)
    frequencies: list[tuple[int, int]] = field(default_factory=list)  # (frequency, term number)
    estimates: list[Row] = field(default_factory=list)
    troubles: list[Row] = field(default_factory=list)


def _update_by_number(table: sa.Table) -> sa.Update:
    mine = table.c.source_id == sa.bindparam("owner")
    return sa.update(table).where(mine, table.c.number == sa.bindparam("at"))


_FENCED = sa.update(progress).where(
    progress.c.source_id == sa.bindparam("owner"), progress.c.epoch == sa.bindparam("claimed")
)
_TAKE_CHANGES = (
    sa.update(shared)
    .values(change_number=shared.c.change_number + sa.bindparam("wanted"))
    .returning(shared.c.change_number)
)
_INSERTS = {table: sa.insert(table) for table in schema.metadata.tables.values()}
_UPDATES = {table: _update_by_number(table) for table in (sessions, documents)}


def write_batch(connection: sa.Connection, claim: sources.Claim, batch: Batch) -> None:
    owner = claim.source_id
    fence = {"owner": owner, "claimed": claim.epoch, "updated_at": schema.now()}
    if not connection.execute(_FENCED, batch.progress | fence).rowcount:
        raise OwnershipLost(f"Another process has taken over {claim.name}")
    if batch.source:
        sources.update(connection, owner, batch.source)
    _insert(connection, sessions, owner, batch.sessions)
    _change(connection, sessions, owner, batch.session_changes)
    _insert(connection, schema.estimates, owner, batch.estimates)
    _insert(connection, schema.troubles, owner, batch.troubles)
    _write_terms(connection, owner, batch)
    _number_changes(connection, [*batch.documents, *batch.document_changes.values()])
    _insert(connection, documents, owner, batch.documents)
    if batch.replaced:
        keep_versions(connection, owner, batch.replaced)
    _change(connection, documents, owner, batch.document_changes)
    if batch.outdated:
        mark_outdated(connection, owner, batch.outdated)
    if batch.attachments:
        theirs = attachments.c.document_number.in_(batch.attachments)
        connection.execute(sa.delete(attachments).where(attachments.c.source_id == owner, theirs))
        _insert(connection, attachments, owner, list(chain(*batch.attachments.values())))
    if batch.responses:
        write_responses(connection, owner, batch.responses)
    if batch.kept_out:
        delete_files_and_responses(connection, owner, batch.kept_out)


def _number_changes(connection: sa.Connection, rows: list[Row]) -> None:
    # The counter's row stays locked until the commit. So numbers appear in order, whichever
    # worker wrote them, and a reader that has seen one can never miss a lower one.
    if changed := [row for row in rows if CHANGE in row]:
        last = connection.execute(_TAKE_CHANGES, {"wanted": len(changed)}).scalar_one()
        for number, row in enumerate(changed, last - len(changed) + 1):
            row[CHANGE] = number


def _insert(connection: sa.Connection, table: sa.Table, owner: int, rows: list[Row]) -> None:
    for alike in _by_columns([row | {"source_id": owner} for row in rows]):
        connection.execute(_INSERTS[table], alike)


def _change(connection: sa.Connection, table: sa.Table, owner: int, rows: dict[int, Row]) -> None:
    for alike in _by_columns([row | {"owner": owner, "at": at} for at, row in rows.items()]):
        connection.execute(_UPDATES[table], alike)


def _by_columns(rows: list[Row]) -> list[list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(row)].append(row)
    return list(groups.values())


def _write_terms(connection: sa.Connection, owner: int, batch: Batch) -> None:
    # Terms outnumber all other rows, so they go to the driver as they are.
    mark = "?" if connection.dialect.name == "sqlite" else "%s"
    if batch.terms:
        connection.exec_driver_sql(
            f"INSERT INTO {terms.name} (source_id, number, term)"
            f" VALUES ({owner:d}, {mark}, {mark})",
            batch.terms,
        )
    if batch.frequencies:
        connection.exec_driver_sql(
            f"UPDATE {terms.name} SET document_frequency = {mark}"
            f" WHERE source_id = {owner:d} AND number = {mark}",
            batch.frequencies,
        )
