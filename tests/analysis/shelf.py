"""Writes chosen documents and figures through the store, as a harvest would."""

from contextlib import closing

from crawler.harvest.state.documents import key_hash
from crawler.store import sources
from crawler.store.batch import Batch, write_batch
from crawler.store.database import Database
from crawler.store.migrate import ensure_ready
from crawler.store.schema import now


def store(db, name, url="http://127.0.0.1/search", **parts):
    """`parts` are those of a Batch."""
    with closing(ensure_ready(Database(str(db)))) as database, database.writing() as connection:
        source_id = sources.register(connection, sources.GivenSource(name, name, url, {}))
        write_batch(connection, sources.claim(connection, source_id, "test"), Batch(**parts))


def shelve(db, texts, name="shelf", first=0):
    """`texts` are (title, text) pairs. Each document's key is its number."""
    store(db, name, documents=[document(n, *pair) for n, pair in enumerate(texts, first)])


def document(number, title, text, **columns):
    hashed = key_hash(str(number))
    row = {"number": number, "state": "inline", "session_number": 1, "version": 1}
    row |= {"key": str(number), "key_hash": hashed, "hit_hash": hashed, "change_number": None}
    return row | {"title": title, "text": text, "found_at": now(), "changed_at": now()} | columns
