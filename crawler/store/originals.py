"""Finds the stored body of one document, or of one of its files."""

import sqlalchemy as sa

from crawler.errors import CrawlerError, SettingsError
from crawler.source import FileState
from crawler.store.responses import attachments_of, has_body, present_rows
from crawler.store.schema import HELD, DocumentState, documents, responses
from crawler.store.sources import source_id_of


def find_original(
    connection: sa.Connection, name: str, key: str, position: int | None, sha256: str | None
) -> tuple[int, str, str]:
    """The source's id, the body's hash and its URL. Position 0 is the document's own response."""
    source_id = source_id_of(connection, name)
    number = _number_of(connection, source_id, key)
    if sha256 is not None:
        if position is not None:
            raise SettingsError("Give either --attachment or --sha256")
        return source_id, sha256, _url_of(connection, source_id, sha256)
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
        has_file = any(file.sha256 or file.state is FileState.FAILED for file in files)
        wanted = own if is_file else theirs if has_file else theirs + own  # no cover in its place
    for hashed, url in wanted:
        if hashed and has_body(connection, source_id, hashed):
            return source_id, hashed, url
    raise CrawlerError(
        "That response is not stored: it holds one of your secrets, was not downloaded, or was "
        "fetched with keep_responses = false or by version 0.1.0. In the last two cases, a refresh "
        "stores those of the documents that it checks"
    )


def _url_of(connection: sa.Connection, source_id: int, sha256: str) -> str:
    """Among all of the source's responses, since a shared file is kept for one of its documents."""
    mine = (responses.c.source_id == source_id) & (responses.c.sha256 == sha256)
    url = connection.scalar(sa.select(responses.c.url).where(mine).limit(1))
    if url is None or not has_body(connection, source_id, sha256):
        raise SettingsError(
            f"No stored response has the hash {sha256[:100]}. The view `responses` lists them"
        )
    return str(url)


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
