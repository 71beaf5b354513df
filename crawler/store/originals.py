"""Finds the stored body of one document, or of one of its files."""

import sqlalchemy as sa

from crawler.errors import CrawlerError, SettingsError
from crawler.source import FileState
from crawler.store.responses import attachments_of, present_rows
from crawler.store.schema import HELD, DocumentState, bodies, documents
from crawler.store.sources import source_id_of


def find_original(
    connection: sa.Connection, name: str, key: str, position: int | None
) -> tuple[int, str, str]:
    """The source's id, the body's hash and its URL. Position 0 is the document's own response."""
    source_id = source_id_of(connection, name)
    number = _number_of(connection, source_id, key)
    pages = present_rows(connection, source_id, number)[:1]
    files = attachments_of(connection, source_id, number)
    if (position or 0) > len(files):
        raise SettingsError(
            f"--attachment is {position}, and the document has {len(files)}. "
            "The view `attachments` lists each with its position"
        )
    own = [(page.sha256, page.url) for page in pages]
    theirs = [(file.sha256, file.url) for file in files]
    if position is not None:
        wanted = [theirs[position - 1]] if position else own
    else:
        is_file = pages and not pages[0].media_type.endswith(("html", "xml", "json"))
        has_failed = any(file.state is FileState.FAILED for file in files)
        wanted = own if is_file else theirs if has_failed else theirs + own  # no cover in its place
    for sha256, url in wanted:
        is_stored = sa.exists().where(bodies.c.source_id == source_id, bodies.c.sha256 == sha256)
        if sha256 and connection.scalar(sa.select(is_stored)):
            return source_id, sha256, url
    raise CrawlerError(
        "That response is not stored: it was not downloaded, or was fetched with keep_responses = "
        "false or by version 0.1.0. A refresh stores those of the documents that it checks"
    )


def _number_of(connection: sa.Connection, source_id: int, key: str) -> int:
    is_stored = documents.c.state.in_((*HELD, DocumentState.GONE))
    numbers = sa.select(documents.c.number).where(documents.c.source_id == source_id, is_stored)
    names = documents.c.key, documents.c.url, sa.cast(documents.c.id, sa.Text)
    for column in names:
        if (number := connection.scalar(numbers.where(column == key).limit(1))) is not None:
            return int(number)
    raise SettingsError(
        f"No document has the key, URL or id {key[:200]}. `crawler search` finds one"
    )
