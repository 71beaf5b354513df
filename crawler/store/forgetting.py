"""Emptying documents. Each keeps its row, so that a later round knows not to store it again."""

import struct
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from crawler.store.history import STREAM, AnyRow
from crawler.store.responses import delete_files_and_responses, delete_results, mark_outdated
from crawler.store.schema import (
    HELD,
    DocumentState,
    documents,
    fingerprints,
    now,
    progress,
    sessions,
    shared,
    terms,
    versions,
)

EMPTIED: dict[str, Any] = {
    **dict.fromkeys(("text", "fields", "hit", "content_hash", "etag", "error", "vanished_at")),
    **{"state": DocumentState.FORGOTTEN, "title": "", "terms": b""},
}
_TO_EMPTY = sa.select(
    *documents.c["id", "number", "state", "terms", "change_number", "vanished_at"]
)
COUNTED_IN: dict[DocumentState, tuple[str, ...]] = {
    **dict.fromkeys(HELD, ("documents", "estimated_size")),
    DocumentState.PENDING: ("pending_documents",),
    DocumentState.FAILED: ("failed_documents",),
    DocumentState.GONE: ("gone_documents",),
}


def named(connection: sa.Connection, source_id: int, key: str, hashed: bytes) -> Sequence[AnyRow]:
    """The document with this key, or else those with this URL."""
    rows = _TO_EMPTY.where(documents.c.source_id == source_id)
    by_key = rows.where(
        documents.c.key_hash == hashed, documents.c.state != DocumentState.DUPLICATE
    )
    by_url = rows.where(documents.c.url == key, documents.c.state != DocumentState.DUPLICATE)
    return connection.execute(by_key).all() or connection.execute(by_url).all()


def numbered(connection: sa.Connection, source_id: int, numbers: list[int]) -> Sequence[AnyRow]:
    theirs = (documents.c.source_id == source_id) & documents.c.number.in_(numbers)
    return connection.execute(_TO_EMPTY.where(theirs)).all()


def terms_and_fields(connection: sa.Connection, source_id: int) -> Iterable[AnyRow]:
    rows = sa.select(*documents.c["number", "state", "terms", "fields"])
    rows = rows.where(documents.c.source_id == source_id)
    return connection.execute(rows, execution_options=STREAM)


def queries_finding_others(
    connection: sa.Connection, source_id: int, numbers: set[int]
) -> set[str]:
    """Returns, in lower case, the queries that have returned any document but these."""
    pages = sa.select(*sessions.c["query", "document_numbers"])
    pages = pages.where(sessions.c.source_id == source_id, sessions.c.query.is_not(None))
    rows = connection.execute(pages, execution_options=STREAM)
    return {page.query.lower() for page in rows if not numbers.issuperset(_hits_on(page))}


def keep_fingerprints(
    connection: sa.Connection, source_id: int, hashes: Collection[dict[str, Any]]
) -> None:
    rows = [{"source_id": source_id, "hashes": each} for each in hashes]
    connection.execute(sa.insert(fingerprints), rows)


def fingerprints_of(connection: sa.Connection, source_id: int) -> Sequence[dict[str, Any]]:
    rows = sa.select(fingerprints.c.hashes).where(fingerprints.c.source_id == source_id)
    return connection.scalars(rows).all()


def overwrite_what_is_deleted(connection: sa.Connection) -> None:
    """Has SQLite write zeros over it. PostgreSQL has no such setting."""
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("PRAGMA secure_delete = ON")


def empty(
    connection: sa.Connection, source_id: int, row: AnyRow, term_numbers: Iterable[int]
) -> None:
    """Call this only while holding the source's lock."""
    delete_files_and_responses(connection, source_id, [row.number])
    connection.execute(sa.delete(versions).where(versions.c.document_id == row.id))
    values = dict(EMPTIED)
    if row.change_number is not None:  # no load has seen the others
        taken = sa.update(shared).values(change_number=shared.c.change_number + 1)
        values["change_number"] = connection.scalar(taken.returning(shared.c.change_number))
    emptied = sa.update(documents).where(documents.c.id == row.id)
    connection.execute(emptied.values(changed_at=now(), **values))
    if lowered := [{"at": number} for number in term_numbers]:
        term = (terms.c.source_id == source_id) & (terms.c.number == sa.bindparam("at"))
        less = sa.update(terms).values(document_frequency=terms.c.document_frequency - 1)
        connection.execute(less.where(term, terms.c.document_frequency > 0), lowered)
    counts = [*COUNTED_IN.get(row.state, ()), *["vanished_documents"] * bool(row.vanished_at)]
    for count in counts:
        mine = sa.update(progress).where(progress.c.source_id == source_id)
        connection.execute(mine.values({count: progress.c[count] - 1}))


def delete_results_showing(connection: sa.Connection, source_id: int, numbers: set[int]) -> None:
    """A page is kept for its new and its changed records, but shows all its other hits too."""
    pages = sa.select(*sessions.c["number", "round", "sent_at", "document_numbers"])
    pages = pages.where(sessions.c.source_id == source_id).order_by(sessions.c.number)
    showing, ends = [], {}
    for page in connection.execute(pages, execution_options=STREAM):
        ends[page.round] = page.sent_at
        if not numbers.isdisjoint(hits := _hits_on(page)):
            showing.append((page, hits))
    mine = documents.c.source_id == source_id
    for page, hits in showing:
        new = sa.select(documents.c.number).where(mine, documents.c.number.in_(hits))
        found = connection.scalars(new.where(documents.c.session_number == page.number)).all()
        bare = delete_results(connection, source_id, found, datetime.min)
        if page.round > 1:  # it may be kept for any record that had changed, or lacked a response
            began = max((at for n, at in ends.items() if n < page.round), default=datetime.min)
            bare |= delete_results(connection, source_id, hits, began)
        mark_outdated(connection, source_id, bare)
        theirs = sa.update(documents).where(mine, documents.c.number.in_(bare))
        connection.execute(theirs.values(read_under=None))  # so that `reparse` advises a refresh


def _hits_on(page: AnyRow) -> list[int]:
    return [number for (number,) in struct.iter_unpack("<I", page.document_numbers)]
