"""`crawler forget`: takes documents out for good, also while the daemon harvests their source."""

from collections.abc import Sequence

import sqlalchemy as sa

from crawler.daemon.admin import holding_source
from crawler.daemon.own_words import own_words_of
from crawler.errors import SettingsError
from crawler.harvest.state.documents import key_hash
from crawler.store import forgetting, sources
from crawler.store.database import Database
from crawler.store.history import AnyRow
from crawler.store.schema import HELD, DocumentState
from crawler.store.traces import Traces
from crawler.strategy.vocabulary import DocumentTerms


def forget_documents(database: Database, name: str, keys: Sequence[str]) -> int:
    """Forgets them all, or none. Returns how many were not forgotten before."""
    with database.reading() as connection:
        source_id = sources.source_id_of(connection, name)
        _find(connection, source_id, name, keys)  # a wrong key should disturb no harvest
    with holding_source(database, name, source_id), database.writing() as connection:
        sources.claim(connection, source_id, "forget")  # a frozen worker's writes now fail
        if rows := _find(connection, source_id, name, keys):
            _forget(connection, source_id, rows)
    return len(rows)


def _forget(connection: sa.Connection, source_id: int, rows: list[AnyRow]) -> None:
    own = own_words_of(connection, source_id, {row.number for row in rows})
    rows = [*rows, *forgetting.numbered(connection, source_id, own.copies)]
    forgetting.overwrite_what_is_deleted(connection)
    forgetting.delete_results_showing(connection, source_id, {row.number for row in rows})
    for row in rows:
        counted = DocumentTerms.unpack(row.terms if row.state in HELD else b"")
        forgetting.empty(connection, source_id, row, counted.ids.tolist())
    forgetting.keep_fingerprints(connection, source_id, own.fingerprints)
    Traces(connection, source_id, own.words, rows[0].number).remove(own.links)


def _find(
    connection: sa.Connection, source_id: int, name: str, keys: Sequence[str]
) -> list[AnyRow]:
    found: dict[int, AnyRow] = {}
    for key in keys:
        if not (rows := forgetting.named(connection, source_id, key, key_hash(key))):
            raise SettingsError(
                f"{name} has no document with the key or URL {key[:200]!r}, so nothing was "
                "forgotten. `crawler search WORDS --json` shows the keys of documents"
            )
        found |= {row.id: row for row in rows if row.state != DocumentState.FORGOTTEN}
    return list(found.values())
