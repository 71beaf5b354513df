"""What is stored that says which documents are likeliest to have changed."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from crawler.store.schema import DocumentState, documents


def hits_numbered(
    connection: sa.Connection, source_id: int, numbers: Sequence[int]
) -> dict[int, dict[str, Any]]:
    """Returns what each one's hit said, where that was kept."""
    rows = sa.select(documents.c.number, documents.c.hit).where(documents.c.source_id == source_id)
    found = connection.execute(rows.where(documents.c.number.in_(numbers)))
    return {row.number: row.hit for row in found if row.hit}


def changed_before(
    connection: sa.Connection, source_id: int, before: datetime, most: int
) -> list[int]:
    """Returns the documents that have changed and had no turn since `before`, the latest first."""
    checked, passed, changed = documents.c["checked_at", "passed_over_at", "changed_at"]
    numbers = sa.select(documents.c.number).where(
        documents.c.source_id == source_id,
        documents.c.state.in_((DocumentState.INLINE, DocumentState.FETCHED)),
        documents.c.version > 1,
        checked < before,
        passed.is_(None) | (passed < checked),
    )
    return list(connection.scalars(numbers.order_by(changed.desc(), "number").limit(most)))
