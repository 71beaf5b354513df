"""Reading back what a source committed, so that a new process can go on from there."""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, timedelta
from typing import Any, TypeVar

import sqlalchemy as sa

from crawler.source import AWAITS_OCR, UNREAD, FileState
from crawler.store.schema import (
    HELD,
    DocumentState,
    attachments,
    documents,
    estimates,
    progress,
    sessions,
    terms,
)

AnyRow = sa.Row[*tuple[Any, ...]]
Result = TypeVar("Result")
GONE_FOR_GOOD = timedelta(days=90)
STREAM: dict[str, Any] = {"yield_per": 2000}
FOR_FETCH = documents.c[
    "number",
    "state",
    "key",
    "url",
    "title",
    "text",
    "fields",
    "terms",
    "etag",
    "last_modified",
    "media_type",
    "error",
    "hit",
    "read_under",
]
FILE_CHARACTERS = (  # null where the document has no file
    sa.select(sa.func.sum(sa.func.coalesce(sa.func.length(attachments.c.text), 0)))
    .where(attachments.c.source_id == documents.c.source_id)
    .where(attachments.c.document_number == documents.c.number)
    .label("file_characters")
)


def progress_of(connection: sa.Connection, source_id: int) -> AnyRow:
    return connection.execute(sa.select(progress).where(progress.c.source_id == source_id)).one()


def terms_of(connection: sa.Connection, source_id: int) -> Iterable[AnyRow]:
    rows = sa.select(terms.c.term, terms.c.document_frequency).where(terms.c.source_id == source_id)
    return connection.execute(rows.order_by(terms.c.number), execution_options=STREAM)


def sessions_of(connection: sa.Connection, source_id: int) -> Iterable[AnyRow]:
    columns = [column for column in sessions.c if column.name not in ("cursor", "sent_at")]
    rows = sa.select(*columns).where(sessions.c.source_id == source_id)
    return connection.execute(rows.order_by(sessions.c.number), execution_options=STREAM)


def documents_of(connection: sa.Connection, source_id: int) -> Iterable[AnyRow]:
    columns = documents.c[
        "state", "key_hash", "hit_hash", "content_hash", "terms", "vanished_at", "title", "error"
    ]
    with_unread_file = sa.select(attachments.c.document_number).where(
        attachments.c.source_id == source_id,
        attachments.c.state.in_(UNREAD) | attachments.c.unread.is_not(None),
    )
    has_link, has_unread = documents.c.url.is_not(None), documents.c.number.in_(with_unread_file)
    lack = has_link, has_unread, documents.c.media_type
    rows = sa.select(*columns, *lack).where(documents.c.source_id == source_id)
    return connection.execute(rows.order_by(documents.c.number), execution_options=STREAM)


def fields_of(connection: sa.Connection, source_id: int) -> Iterable[AnyRow]:
    rows = sa.select(documents.c.number, documents.c.fields)
    rows = rows.where(documents.c.source_id == source_id).order_by(documents.c.number)
    return connection.execute(rows, execution_options=STREAM)


def document(connection: sa.Connection, source_id: int, number: int) -> AnyRow:
    return connection.execute(_fetches(source_id).where(documents.c.number == number)).one()


def documents_numbered(
    connection: sa.Connection, source_id: int, numbers: Sequence[int]
) -> dict[int, AnyRow]:
    rows = connection.execute(_fetches(source_id).where(documents.c.number.in_(numbers)))
    return {row.number: row for row in rows}


def each_document(
    connection: sa.Connection, source_id: int, judge: Callable[[AnyRow], Result]
) -> list[tuple[int, Result]]:
    """What `judge` makes of each document, where that is anything."""
    rows = connection.execute(_fetches(source_id).order_by("number"), execution_options=STREAM)
    return [(row.number, result) for row in rows if (result := judge(row))]


def first_found(connection: sa.Connection, source_id: int, most: int) -> Sequence[AnyRow]:
    """With the query and the page that found each, and only the opening of its text."""
    found = (sessions.c.source_id == source_id) & (sessions.c.number == documents.c.session_number)
    opening = sa.func.substr(documents.c.text, 1, 200).label("text")
    rows = sa.select(*documents.c["key", "title"], opening, *sessions.c["query", "filters", "page"])
    rows = rows.join_from(documents, sessions, found).where(documents.c.source_id == source_id)
    return connection.execute(rows.where(documents.c.number < most)).all()


def finder_of(connection: sa.Connection, source_id: int, number: int) -> AnyRow:
    """The query and the page that first hit a document."""
    mine = (documents.c.source_id == source_id) & (documents.c.number == number)
    session = sa.select(documents.c.session_number).where(mine).scalar_subquery()
    found = (sessions.c.source_id == source_id) & (sessions.c.number == session)
    return connection.execute(sa.select(*sessions.c["query", "filters", "page"]).where(found)).one()


def snippets_with_links(connection: sa.Connection, source_id: int) -> list[int]:
    """Those that were never tried come first, and then the longest untried."""
    linked = (documents.c.state == DocumentState.SNIPPET) & documents.c.url.is_not(None)
    numbers = sa.select(documents.c.number).where(documents.c.source_id == source_id, linked)
    return list(connection.scalars(numbers.order_by(documents.c.passed_over_at.nulls_first())))


def unfetched(connection: sa.Connection, source_id: int) -> Sequence[AnyRow]:
    waiting = documents.c.state.in_((DocumentState.PENDING, DocumentState.FAILED))
    return connection.execute(_fetches(source_id).where(waiting).order_by("number")).all()


def longest_unchecked(
    connection: sa.Connection, source_id: int, before: datetime, most: int, retry: bool
) -> list[int]:
    """One that could not be checked waits for its next turn like the rest, unless `retry`."""
    lately_gone = (documents.c.state == DocumentState.GONE) & (
        documents.c.changed_at > before - GONE_FOR_GOOD
    )
    lately_gone &= documents.c.media_type.is_not(None)  # a deleted record has no page to ask for
    comparable = documents.c.state.in_(set(HELD) - {DocumentState.SNIPPET}) | lately_gone
    checked, passed = documents.c["checked_at", "passed_over_at"]
    last_turn = sa.case((passed > checked, passed), else_=checked)
    numbers = sa.select(documents.c.number).where(documents.c.source_id == source_id, comparable)
    numbers = numbers.where(last_turn < before).order_by(checked if retry else last_turn, "number")
    return list(connection.scalars(numbers.limit(most)))


def dates_of(connection: sa.Connection, source_id: int) -> dict[int, AnyRow]:
    rows = sa.select(*documents.c["number", "hit", "checked_at", "changed_at"])
    rows = rows.where(documents.c.source_id == source_id)
    return {row.number: row for row in connection.execute(rows, execution_options=STREAM)}


def checked_since(connection: sa.Connection, source_id: int, moment: datetime) -> int:
    held = (documents.c.source_id == source_id) & documents.c.state.in_(HELD)
    counted = sa.select(sa.func.count()).where(held, documents.c.checked_at >= moment)
    return connection.execute(counted).scalar_one()


def pages_checked_before(connection: sa.Connection, source_id: int, moment: datetime) -> set[int]:
    is_page = documents.c.media_type.contains("html") & (documents.c.state == DocumentState.FETCHED)
    numbers = sa.select(documents.c.number).where(documents.c.source_id == source_id, is_page)
    return set(connection.scalars(numbers.where(documents.c.checked_at < moment)))


def passed_over_since(connection: sa.Connection, source_id: int, moment: datetime) -> list[int]:
    """Returns the documents whose last check since then has failed."""
    checked, passed = documents.c["checked_at", "passed_over_at"]
    failed = (documents.c.source_id == source_id) & (passed >= moment) & (passed > checked)
    return list(connection.scalars(sa.select(documents.c.number).where(failed)))


def with_unconfirmed_files(connection: sa.Connection, source_id: int) -> set[int]:
    """Returns the documents with a file that stays as it was stored, since its check failed."""
    kept = attachments.c.error.is_not(None) & (attachments.c.state != FileState.FAILED)
    return set(connection.scalars(_with_files(source_id).where(kept)))


def with_unopened_archives(connection: sa.Connection, source_id: int) -> set[int]:
    unopened = (attachments.c.state == FileState.RECORDED) & attachments.c.sha256.is_(None)
    numbers = _with_files(source_id).where(unopened, attachments.c.media_type == "application/zip")
    return set(connection.scalars(numbers))


def awaiting_ocr(connection: sa.Connection, source_id: int) -> list[int]:
    waiting = _with_files(source_id).where(attachments.c.unread.startswith(AWAITS_OCR))
    return sorted(set(connection.scalars(waiting)))


def languages_of_ocr(connection: sa.Connection, source_id: int) -> Sequence[AnyRow]:
    """Returns the number of a document, and the languages, for each file that OCR has read."""
    rows = _with_files(source_id).add_columns(attachments.c.ocr)
    return connection.execute(rows.where(attachments.c.ocr.is_not(None))).all()


def with_files_checked(connection: sa.Connection, source_id: int, since: datetime) -> set[int]:
    return set(connection.scalars(_with_files(source_id).where(documents.c.checked_at >= since)))


def _with_files(source_id: int) -> sa.Select[int]:
    numbers = sa.select(documents.c.number).join_from(attachments, documents)
    return numbers.where(attachments.c.source_id == source_id, documents.c.state.in_(HELD))


def worth_refreshing(connection: sa.Connection, source_id: int, read_under: str) -> set[int]:
    """Returns the documents that a refresh checks, and has not yet tried under these settings."""
    checked, passed = documents.c["checked_at", "passed_over_at"]
    numbers = sa.select(documents.c.number).where(
        documents.c.source_id == source_id,
        documents.c.state != DocumentState.SNIPPET,
        documents.c.read_under.is_distinct_from(read_under),
        passed.is_(None) | (passed <= checked),
    )
    return set(connection.scalars(numbers))


def last_fetched(connection: sa.Connection, source_id: int, most: int) -> Sequence[AnyRow]:
    fetched = _fetches(source_id).where(documents.c.state == DocumentState.FETCHED)
    return connection.execute(fetched.order_by(documents.c.number.desc()).limit(most)).all()


def names_of_held(connection: sa.Connection, source_id: int) -> Sequence[AnyRow]:
    """Every name by which a held document is known, those of its duplicates included."""
    names = sa.select(*documents.c["key", "url", "key_hash", "hit_hash"])
    held = documents.c.state.in_((*HELD, DocumentState.DUPLICATE))
    return connection.execute(names.where(documents.c.source_id == source_id, held)).all()


def stop_of_round(connection: sa.Connection, source_id: int, number: int) -> str | None:
    mine = (estimates.c.source_id == source_id) & (estimates.c.round == number)
    latest = sa.select(estimates.c.stop_reason).where(mine).order_by(estimates.c.id.desc())
    reason: str | None = connection.scalar(latest.limit(1))
    return reason


def cursor_after(connection: sa.Connection, source_id: int, query: int, page: int) -> str | None:
    mine = (sessions.c.source_id == source_id) & (sessions.c.query_number == query)
    cursors = sa.select(sessions.c.number, sessions.c.cursor)
    cursors = cursors.where(mine, sessions.c.page == page, sessions.c.cursor.is_not(None))
    # Sorted here: an ORDER BY would have SQLite scan the source's sessions by their number.
    return max(connection.execute(cursors), default=(0, None))[1]


def _fetches(source_id: int) -> sa.Select[*tuple[Any, ...]]:
    return sa.select(*FOR_FETCH, FILE_CHARACTERS).where(documents.c.source_id == source_id)
