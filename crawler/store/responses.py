"""What the site sent. Each body is compressed, and stored once for its source."""

from collections.abc import Collection

import sqlalchemy as sa

from crawler.store.schema import ResponseKind, attachments, bodies, responses


def delete_files_and_responses(
    connection: sa.Connection, source_id: int, numbers: Collection[int]
) -> None:
    """Of these documents. A page of results that holds one of them goes for its others too."""
    mine = responses.c.source_id == source_id
    theirs = sa.select(*responses.c["kind", "sha256"]).where(mine)
    sent = connection.execute(theirs.where(responses.c.document_number.in_(numbers))).all()
    for table in (attachments, responses):
        owned = (table.c.source_id == source_id) & table.c.document_number.in_(numbers)
        connection.execute(sa.delete(table).where(owned))
    for kind, sha256 in set(map(tuple, sent)):
        same = mine & (responses.c.sha256 == sha256)
        if kind == ResponseKind.RESULTS:
            connection.execute(sa.delete(responses).where(same))
        body = (bodies.c.source_id == source_id) & (bodies.c.sha256 == sha256)
        connection.execute(sa.delete(bodies).where(body, ~sa.exists().where(same)))
