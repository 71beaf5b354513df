"""Documents' files, and what the site sent. Each body is compressed and stored once by its hash."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from datetime import datetime
from typing import Any

import sqlalchemy as sa
import zstandard

from crawler.messages import HIDDEN_COOKIE, Response
from crawler.source import Attachment, FileState
from crawler.store.history import STREAM, AnyRow
from crawler.store.schema import ResponseKind, attachments, bodies, now, responses

# Any other may carry a token or a session's id.
KEPT_HEADERS = (
    "content-type",
    "content-disposition",
    "content-language",
    "date",
    "etag",
    "last-modified",
)
ATTACHMENT_COLUMNS = tuple(field.name for field in fields(Attachment) if field.name != "response")

_IS_READABLE = (responses.c.kind != ResponseKind.ATTACHMENT) & responses.c.outdated_at.is_(None)
_INSERT_BODY, _INSERT_RESPONSE = sa.insert(bodies), sa.insert(responses)
_HELD_BODIES = sa.select(bodies.c.sha256).where(
    bodies.c.source_id == sa.bindparam("owner"),
    bodies.c.sha256.in_(sa.bindparam("hashes", expanding=True)),
)


@dataclass(frozen=True)
class KeptResponse:
    numbers: Sequence[int]  # of its documents
    kind: ResponseKind
    response: Response
    fetched_at: datetime


def write_responses(connection: sa.Connection, source_id: int, kept: list[KeptResponse]) -> None:
    """One that is withheld gets its row and no body, so that no older one passes for it."""
    unheld = {k.response.sha256: k.response for k in kept if not k.response.is_withheld}
    for sha256 in connection.scalars(_HELD_BODIES, {"owner": source_id, "hashes": list(unheld)}):
        unheld.pop(sha256, None)
    compress, small = zstandard.ZstdCompressor().compress, []
    for sha256, response in unheld.items():
        for number, part in enumerate(response.parts()):
            row = {"source_id": source_id, "sha256": sha256, "part": number}
            if response.file:
                connection.execute(_INSERT_BODY, row | {"compressed": compress(part)})
            else:
                small.append(row | {"compressed": compress(part)})
    if small:
        connection.execute(_INSERT_BODY, small)
    rows = [row for each in kept for row in _rows(source_id, each)]
    connection.execute(_INSERT_RESPONSE, rows)


def _rows(source_id: int, kept: KeptResponse) -> Iterator[dict[str, Any]]:
    response = kept.response
    headers = {name: response.headers[name] for name in KEPT_HEADERS if name in response.headers}
    row = {"source_id": source_id, "kind": kept.kind, "fetched_at": kept.fetched_at}
    row |= {"url": response.url, "status": response.status, "sha256": response.sha256}
    row["media_type"] = response.content_type.partition(";")[0].strip().lower()
    for place, number in enumerate(kept.numbers):
        yield row | {"document_number": number, "headers": None if place else headers}


def mark_outdated(connection: sa.Connection, source_id: int, numbers: Collection[int]) -> None:
    """Keeps these documents' responses from being read again as what the site says now."""
    theirs = (responses.c.source_id == source_id) & responses.c.document_number.in_(numbers)
    connection.execute(sa.update(responses).where(theirs, _IS_READABLE).values(outdated_at=now()))


def parts_of(connection: sa.Connection, source_id: int, sha256: str) -> Iterator[bytes]:
    mine = (bodies.c.source_id == source_id) & (bodies.c.sha256 == sha256)
    parts = sa.select(bodies.c.compressed).where(mine).order_by(bodies.c.part)
    return map(zstandard.decompress, connection.scalars(parts, execution_options={"yield_per": 1}))


def has_response(connection: sa.Connection, source_id: int, sha256: str) -> bool:
    mine = (responses.c.source_id == source_id) & (responses.c.sha256 == sha256)
    return bool(connection.scalar(sa.select(sa.exists().where(mine))))


def has_body(connection: sa.Connection, source_id: int, sha256: str) -> bool:
    mine = (bodies.c.source_id == source_id) & (bodies.c.sha256 == sha256)
    return bool(connection.scalar(sa.select(sa.exists().where(mine))))


def response_of(connection: sa.Connection, row: AnyRow) -> Response:
    same = (responses.c.source_id == row.source_id) & (responses.c.sha256 == row.sha256)
    first = sa.select(responses.c.headers).where(same, responses.c.headers.is_not(None)).limit(1)
    headers = row.headers or connection.scalar(first) or {"content-type": row.media_type}
    head = Response(row.url, row.status, headers, b"")
    response = head.with_parts(parts_of(connection, row.source_id, row.sha256))
    if (not response.body and response.sha256 != row.sha256) or _is_altered_file(response):
        response.withhold()
    return response


def _is_altered_file(response: Response) -> bool:
    """Format 2 put markers for cookies into files too, which then no longer read as they did."""
    is_file = b"%PDF" in response.body[:1024] or response.body.startswith((b"PK", b"\xd0\xcf"))
    return is_file and any(HIDDEN_COOKIE.encode() in part for part in response.parts())


def _unless_withheld(response: Response) -> Response | None:
    return None if response.is_withheld else response


def response_with(connection: sa.Connection, source_id: int, sha256: str) -> Response | None:
    mine = (responses.c.source_id == source_id) & (responses.c.sha256 == sha256)
    rows = sa.select(responses).where(mine, responses.c.headers.is_not(None))
    row = connection.execute(rows.limit(1)).first()
    return _unless_withheld(response_of(connection, row)) if row else None


def present_rows(connection: sa.Connection, source_id: int, number: int) -> Sequence[AnyRow]:
    """The response that a document was last read from, and then those of its later pages."""
    mine = (responses.c.source_id == source_id) & (responses.c.document_number == number)
    rows = sa.select(responses).where(mine, _IS_READABLE)
    found = connection.execute(rows.order_by(responses.c.id)).all()
    firsts = [place for place, row in enumerate(found) if row.kind != ResponseKind.LATER_PAGE]
    return found[firsts[-1] :] if firsts else ()


def present_responses(
    connection: sa.Connection, source_id: int, number: int, kind: str
) -> list[Response]:
    """Returns those of `present_rows`, or none if one is withheld or they are of another kind."""
    rows = present_rows(connection, source_id, number)
    sent = [response_of(connection, row) for row in rows if rows[0].kind == kind]
    return [] if any(response.is_withheld for response in sent) else sent


def present_hashes(connection: sa.Connection, source_id: int) -> dict[int, tuple[str, str]]:
    """Returns the kind and hash of the response that each document was last read from."""
    rows = sa.select(*responses.c["document_number", "kind", "sha256"]).order_by(responses.c.id)
    is_first = _IS_READABLE & (responses.c.kind != ResponseKind.LATER_PAGE)
    rows = rows.where(responses.c.source_id == source_id, is_first)
    found = connection.execute(rows, execution_options=STREAM)
    return {number: (kind, sha256) for number, kind, sha256 in found}


def downloads_of(connection: sa.Connection, source_id: int, number: int) -> Sequence[AnyRow]:
    """Returns the URL and hash of every file that was ever kept for a document, latest first."""
    mine = (responses.c.source_id == source_id) & (responses.c.document_number == number)
    rows = sa.select(*responses.c["id", "url", "sha256"])
    rows = rows.where(mine, responses.c.kind == ResponseKind.ATTACHMENT)
    return sorted(connection.execute(rows), reverse=True)


def response_of_document(connection: sa.Connection, source_id: int, number: int) -> Response | None:
    rows = present_rows(connection, source_id, number)
    is_its_own = len(rows) == 1 and rows[0].kind == ResponseKind.DOCUMENT
    return _unless_withheld(response_of(connection, rows[0])) if is_its_own else None


def attachments_of(connection: sa.Connection, source_id: int, number: int) -> list[Attachment]:
    return _attachments(connection, source_id, attachments.c.document_number == number, None)


def attachment_at(connection: sa.Connection, source_id: int, url_hash: bytes) -> Attachment | None:
    """As any document of the source has it."""
    is_good = attachments.c.state.not_in((FileState.FAILED, FileState.COPY))
    found = _attachments(connection, source_id, (attachments.c.url_hash == url_hash) & is_good, 1)
    return replace(found[0], error=None) if found else None


def read_by_ocr(
    connection: sa.Connection, source_id: int, url_hash: bytes, sha256: str, languages: str
) -> Attachment | None:
    """Returns the file as another document has it, if OCR has read it there."""
    same = (attachments.c.url_hash == url_hash) & (attachments.c.sha256 == sha256)
    is_read = (attachments.c.ocr == languages) & attachments.c.text.is_not(None)
    return next(iter(_attachments(connection, source_id, same & is_read, 1)), None)


def _attachments(
    connection: sa.Connection, source_id: int, chosen: sa.ColumnElement[bool], most: int | None
) -> list[Attachment]:
    rows = sa.select(*attachments.c[ATTACHMENT_COLUMNS], attachments.c.position)
    rows = rows.where(attachments.c.source_id == source_id, chosen).limit(most)
    found = sorted(connection.execute(rows), key=lambda row: row.position)
    return [attachment_from(row._asdict()) for row in found]


def attachment_from(stored: Mapping[str, Any]) -> Attachment:
    values = {name: stored[name] for name in ATTACHMENT_COLUMNS if name in stored}
    values["state"] = FileState(stored["state"])
    return Attachment(**values)


def delete_files_and_responses(
    connection: sa.Connection, source_id: int, numbers: Collection[int]
) -> None:
    """Of these documents. A page of results that holds one of them goes for its others too."""
    mine = responses.c.source_id == source_id
    theirs = sa.select(*responses.c["kind", "sha256"]).where(mine)
    sent = connection.execute(theirs.where(responses.c.document_number.in_(numbers))).all()
    _hand_over_shared_files(connection, source_id, numbers)
    for table in (attachments, responses):
        owned = (table.c.source_id == source_id) & table.c.document_number.in_(numbers)
        connection.execute(sa.delete(table).where(owned))
    for kind, sha256 in set(map(tuple, sent)):
        same = mine & (responses.c.sha256 == sha256)
        if kind == ResponseKind.RESULTS:
            connection.execute(sa.delete(responses).where(same))
        body = (bodies.c.source_id == source_id) & (bodies.c.sha256 == sha256)
        connection.execute(sa.delete(bodies).where(body, ~sa.exists().where(same)))


def _hand_over_shared_files(
    connection: sa.Connection, source_id: int, numbers: Collection[int]
) -> None:
    """A file that several documents have is kept for only one of them."""
    other = sa.select(sa.func.min(attachments.c.document_number)).where(
        attachments.c.source_id == source_id,
        attachments.c.sha256 == responses.c.sha256,
        attachments.c.document_number.not_in(numbers),
    )
    theirs = sa.update(responses).where(
        responses.c.source_id == source_id,
        responses.c.document_number.in_(numbers),
        responses.c.kind == ResponseKind.ATTACHMENT,
        other.scalar_subquery().is_not(None),
    )
    connection.execute(theirs.values(document_number=other.scalar_subquery()))


def delete_results(
    connection: sa.Connection, source_id: int, numbers: Collection[int], since: datetime
) -> set[int]:
    """Deletes these documents' pages of results from a time on. Returns those that had any."""
    mine = responses.c.source_id == source_id
    theirs = (responses.c.kind == ResponseKind.RESULTS) & responses.c.document_number.in_(numbers)
    deleted = sa.delete(responses).where(mine, theirs, responses.c.fetched_at >= since)
    rows = connection.execute(deleted.returning(*responses.c["document_number", "sha256"])).all()
    for sha256 in {row.sha256 for row in rows}:
        is_used = sa.exists().where(mine, responses.c.sha256 == sha256)
        body = (bodies.c.source_id == source_id) & (bodies.c.sha256 == sha256)
        connection.execute(sa.delete(bodies).where(body, ~is_used))
    return {row.document_number for row in rows}
