"""The versions of documents that later ones replaced, with their files."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

import sqlalchemy as sa

from crawler.source import Attachment
from crawler.store.history import AnyRow
from crawler.store.responses import attachment_from
from crawler.store.schema import attachments, documents, now, versions

KEPT = ("version", "changed_at", "title", "fields", "text", "state", "error")
KEPT_OF_FILE = (
    "url",
    "name",
    "media_type",
    "bytes",
    "sha256",
    "text",
    "state",
    "error",
    "position",
    "ocr",
    "unread",
)


def keep_versions(connection: sa.Connection, source_id: int, numbers: Collection[int]) -> None:
    """Copies what these documents say, and begins their next versions. Call it before a change."""
    theirs = (documents.c.source_id == source_id) & documents.c.number.in_(numbers)
    present = sa.select(documents.c.id, sa.literal(now()), *documents.c[KEPT]).where(theirs)
    connection.execute(
        sa.insert(versions).from_select(["document_id", "replaced_at", *KEPT], present)
    )
    rows = sa.select(*documents.c["id", "version"], *attachments.c[KEPT_OF_FILE])
    rows = rows.join_from(documents, attachments).where(theirs).order_by(attachments.c.position)
    files: dict[tuple[int, int], list[dict[str, Any]]] = defaultdict(list)
    for id_, version, *values in connection.execute(rows):
        files[id_, version].append(dict(zip(KEPT_OF_FILE, values, strict=True)))
    for (id_, version), kept in files.items():
        its = (versions.c.document_id == id_) & (versions.c.version == version)
        connection.execute(sa.update(versions).where(its).values(attachments=kept))
    connection.execute(sa.update(documents).where(theirs).values(version=documents.c.version + 1))


def versions_of(
    connection: sa.Connection, source_id: int, numbers: Collection[int]
) -> dict[int, list[AnyRow]]:
    """Returns the earlier versions of each document that has any, the latest first."""
    rows = sa.select(documents.c.number, versions).join_from(documents, versions)
    rows = rows.where(documents.c.source_id == source_id, documents.c.number.in_(numbers))
    found = defaultdict(list)
    for row in sorted(connection.execute(rows), key=lambda row: -row.version):
        found[row.number].append(row)
    return dict(found)


def files_in(version: AnyRow) -> Sequence[Attachment]:
    return [attachment_from(file) for file in version.attachments or ()]
