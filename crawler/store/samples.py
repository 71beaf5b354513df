"""A few of a source's documents, to show the user how it is read."""

from collections.abc import Sequence

import sqlalchemy as sa

from crawler.store.schema import HELD, ResponseKind, documents, responses, sessions


def spread(connection: sa.Connection, source_id: int, count: int) -> Sequence[int]:
    """Returns the numbers of documents that have their responses, from all over the harvest."""
    has_response = sa.exists().where(
        responses.c.source_id == source_id,
        responses.c.document_number == documents.c.number,
        responses.c.kind.in_((ResponseKind.DOCUMENT, ResponseKind.RESULTS)),
        responses.c.outdated_at.is_(None),
    )
    held = sa.select(documents.c.number).order_by(documents.c.number)
    held = held.where(documents.c.source_id == source_id, documents.c.state.in_(HELD), has_response)
    numbers = connection.scalars(held).all()
    return numbers[:: len(numbers) // count or 1][:count]


def greatest_total(connection: sa.Connection, source_id: int) -> int:
    """Returns the most matches that the site has counted for one query."""
    exact = (sessions.c.source_id == source_id) & ~sessions.c.approximate
    return connection.scalar(sa.select(sa.func.max(sessions.c.total)).where(exact)) or 0
