"""Emptying documents. Each keeps its row, so that a later round knows not to store it again."""

import struct
from collections.abc import Iterable, Sequence

import sqlalchemy as sa

from crawler.store.history import STREAM, AnyRow
from crawler.store.responses import delete_files_and_responses, delete_results
from crawler.store.schema import (
    HELD,
    DocumentState,
    documents,
    now,
    progress,
    sessions,
    shared,
    terms,
    versions,
)

EMPTIED = dict.fromkeys(("text", "fields", "hit", "content_hash", "etag", "error", "vanished_at"))
COUNTED_IN: dict[DocumentState, tuple[str, ...]] = {
    **dict.fromkeys(HELD, ("documents", "estimated_size")),
    DocumentState.PENDING: ("pending_documents",),
    DocumentState.FAILED: ("failed_documents",),
    DocumentState.GONE: ("gone_documents",),
}


def named(connection: sa.Connection, source_id: int, key: str, hashed: bytes) -> Sequence[AnyRow]:
    """The document with this key, or else those with this URL."""
    rows = sa.select(*documents.c["id", "number", "state", "terms", "change_number", "vanished_at"])
    rows = rows.where(documents.c.source_id == source_id)
    by_key = rows.where(
        documents.c.key_hash == hashed, documents.c.state != DocumentState.DUPLICATE
    )
    by_url = rows.where(documents.c.url == key, documents.c.state != DocumentState.DUPLICATE)
    return connection.execute(by_key).all() or connection.execute(by_url).all()


def empty(
    connection: sa.Connection, source_id: int, row: AnyRow, term_numbers: Iterable[int]
) -> None:
    """Call this only while holding the source's lock."""
    delete_files_and_responses(connection, source_id, [row.number])
    connection.execute(sa.delete(versions).where(versions.c.document_id == row.id))
    values = EMPTIED | {"state": DocumentState.FORGOTTEN, "title": "", "terms": b""}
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
    pages = sa.select(*sessions.c["number", "round", "document_numbers"])
    pages = pages.where(sessions.c.source_id == source_id)
    showing = []
    for page in connection.execute(pages, execution_options=STREAM):
        hits = [number for (number,) in struct.iter_unpack("<I", page.document_numbers)]
        if not numbers.isdisjoint(hits):
            showing.append((page, hits))
    for page, hits in showing:
        may_be_changed = (documents.c.version > 1) if page.round > 1 else sa.false()
        kept_for = sa.select(documents.c.number).where(
            documents.c.source_id == source_id,
            documents.c.number.in_(hits),
            (documents.c.session_number == page.number) | may_be_changed,
        )
        delete_results(connection, source_id, list(connection.scalars(kept_for)))
