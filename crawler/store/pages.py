"""Finds the stored documents that are web pages, for a harvest to compare or to read again."""

from collections.abc import Collection

import sqlalchemy as sa

from crawler.store.history import STREAM
from crawler.store.schema import HELD, documents


def held_pages(
    connection: sa.Connection, source_id: int, media_types: Collection[str]
) -> dict[int, str | None]:
    """Returns their numbers in order, each with what it was read under."""
    rows = sa.select(*documents.c["number", "read_under"]).order_by(documents.c.number)
    is_page = documents.c.state.in_(HELD) & documents.c.media_type.in_(media_types)
    rows = rows.where(documents.c.source_id == source_id, is_page)
    return {
        row.number: row.read_under for row in connection.execute(rows, execution_options=STREAM)
    }


def latest_titles(connection: sa.Connection, source_id: int, most: int) -> list[str]:
    """Returns those of the documents that were hit last, also if they are not fetched yet."""
    titles = sa.select(documents.c.title).where(documents.c.source_id == source_id)
    return list(
        filter(None, connection.scalars(titles.order_by(documents.c.number.desc()).limit(most)))
    )
