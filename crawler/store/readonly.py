"""Runs one statement that a user typed, with no way to write."""

import re
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from crawler.errors import CrawlerError
from crawler.store.database import Database
from crawler.store.sqlite_reading import connected_to_read

Rows = tuple[list[str], Iterable[tuple[Any, ...]]]
UNKNOWN_NAME = re.compile("no such (column|table)|does not exist")


@contextmanager
def read_only(database: Database, statement: str) -> Iterator[Rows]:
    with (_on_sqlite if database.path else _on_postgres)(database, statement) as cursor:
        names = [column[0] for column in cursor.description or ()]
        yield names, cursor if names else ()


def distinct_names(columns: Sequence[str]) -> list[str]:
    """A join can give two columns one name, and a dict would keep only the last."""
    return [f"{name}_{at + 1}" if name in columns[:at] else name for at, name in enumerate(columns)]


@contextmanager
def _on_sqlite(database: Database, statement: str) -> Iterator[Any]:
    assert database.path
    try:
        with connected_to_read(database.path) as connection:
            connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)  # ATTACH and VACUUM INTO write
            connection.execute("PRAGMA query_only = ON")
            yield connection.execute(statement)
    except sqlite3.Error as error:
        raise _explained(database, error) from None


@contextmanager
def _on_postgres(database: Database, statement: str) -> Iterator[Any]:
    import psycopg  # slow to import, and not needed on SQLite

    with database.reading() as connection:
        driver = connection.connection.driver_connection
        assert driver is not None
        try:
            # Either way it is sent as one statement, so "COMMIT; DROP ..." cannot get through.
            if re.match(r"(?i)\s*(select|with|table)\b", statement):
                with driver.cursor("streamed") as cursor:
                    yield cursor.execute(statement)
            else:
                yield driver.execute(statement, prepare=True)
        except psycopg.Error as error:
            raise _explained(database, error) from None


def _explained(database: Database, error: Exception) -> CrawlerError:
    cause = str(error).partition("\n")[0].rstrip(".")
    advice = "`crawler sql` runs one statement and only reads"
    if UNKNOWN_NAME.search(cause):
        advice = "`crawler sql --help` lists the views, and how to see their columns"
    return CrawlerError(f"{database.name}: {cause}. {advice}")
