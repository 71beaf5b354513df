"""Opening a database, and running one whole transaction on it."""

import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from crawler.errors import CrawlerError, SettingsError
from crawler.store.location import parse_location
from crawler.store.schema import OLDEST_USABLE, REVISION, VERSION_TABLE, storable_json
from crawler.store.sqlite_reading import BUSY_SECONDS, connected_to_read, is_read_only

OLDEST_SQLITE = (3, 35)  # the first with RETURNING
# A frozen worker must not hold rows that others wait for.
IDLE_WRITE_SECONDS = 15
POSTGRES_DEFAULTS = {
    "connect_timeout": "10",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "tcp_user_timeout": "30000",
    "client_encoding": "utf8",
    "application_name": "deepweb-crawler",
}


class DatabaseError(CrawlerError):
    """The database could not be read or written. What was committed is safe."""


class ConnectionLost(DatabaseError):
    """A server that may come back."""


class Database:
    def __init__(self, location: str) -> None:
        """`location` is a SQLite path or a database URL. Nothing is opened or created yet."""
        url = parse_location(location)
        self.url = url
        self.path = Path(url.database or "") if url.drivername == "sqlite" else None
        if self.path and sqlite3.sqlite_version_info < OLDEST_SQLITE:
            raise SettingsError(
                f"This Python has SQLite {sqlite3.sqlite_version}, and the crawler needs "
                f"{'.'.join(map(str, OLDEST_SQLITE))} or later. Install it with a newer Python, "
                "such as one from `uv python install`, or give --db a PostgreSQL URL"
            )
        shown = sa.URL.create("postgresql", url.username, None, url.host, url.port, url.database)
        self.name = shown.render_as_string() if self.path is None else location
        if self.path is None:
            url = url.set(query=POSTGRES_DEFAULTS | dict(url.query))
        self.engine = sa.create_engine(
            url,
            json_serializer=storable_json,
            hide_parameters=True,
            pool_size=8,
            max_overflow=-1,
            connect_args={"timeout": BUSY_SECONDS, "isolation_level": None} if self.path else {},
        )
        sa.event.listen(self.engine, "connect", _prepare_sqlite if self.path else _prepare_postgres)

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        """One consistent view, for as long as it takes."""
        with self.translated_errors(), self._connected_to_read() as connection:
            if self.path:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.exec_driver_sql(
                    "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY;"
                    "SET LOCAL idle_in_transaction_session_timeout = 0"
                )
            yield connection

    @contextmanager
    def _connected_to_read(self) -> Iterator[sa.Connection]:
        with ExitStack() as stack:
            engine = self.engine
            if self.path and is_read_only(self.path):  # never pooled: its files may come and go
                opened = stack.enter_context(connected_to_read(self.path))
                engine = sa.create_engine(
                    self.url, creator=lambda: opened, poolclass=sa.NullPool, hide_parameters=True
                )
            yield stack.enter_context(engine.connect())

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        with self.translated_errors(), self.engine.begin() as connection:
            if self.path:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def translated_errors(self) -> Iterator[None]:
        try:
            yield
        except sa.exc.DBAPIError as error:
            raise self._explain(error) from None
        except sqlite3.Error as error:
            raise self._explain(sa.exc.DBAPIError(None, None, error)) from None

    def revision(self) -> int | None:
        """None where there is nothing yet. Refuses a database that is not ours, or is newer."""
        if self.path and not self.path.exists():
            return None
        with self.reading() as connection:
            tables = set(sa.inspect(connection).get_table_names())
            if not tables:
                return None
            if VERSION_TABLE not in tables:
                raise SettingsError(
                    f"{self.name} holds tables that are not the crawler's, such as {min(tables)}. "
                    "It was left untouched. Give --db a new file or an empty database"
                )
            found = str(connection.scalar(sa.text(f"SELECT version_num FROM {VERSION_TABLE}")))
        if not found.isdecimal() or int(found) > REVISION:
            raise DatabaseError(
                f"{self.name} was written by a newer crawler (schema {found}). "
                "It was left untouched. Upgrade the crawler"
            )
        return int(found)

    def is_ready(self) -> bool:
        """Whether it holds a schema that we can use, as opposed to nothing."""
        revision = self.revision()
        if revision is not None and revision < OLDEST_USABLE:
            raise DatabaseError(f"{self.name} has an older schema. Run: crawler db upgrade")
        return revision is not None

    def require(self) -> "Database":
        if not self.is_ready():
            raise CrawlerError(
                f"There is no harvest in {self.name}. "
                "Name another database with --db, or start one with: crawler harvest URL"
            )
        return self

    def check_writable(self) -> None:
        if self.path and (is_read_only(self.path) or not os.access(self.path.parent, os.W_OK)):
            raise SettingsError(
                f"Cannot write {self.name}: its folder is missing, or it is read-only. "
                "Create the folder or allow writing, or give --db another path"
            )

    def close(self) -> None:
        self.engine.dispose()

    def _explain(self, error: sa.exc.DBAPIError) -> CrawlerError:
        cause = str(error.orig).strip().partition("\n")[0]
        if self.path and is_read_only(self.path) and "readonly database" in cause:
            return DatabaseError(
                f"Cannot write {self.name}: it or its folder is read-only. "
                "Allow writing, or give --db the path of a copy"
            )
        if self.path and re.search("not a database|unable to open", cause):
            return SettingsError(
                f"{self.name} cannot be opened as a SQLite database ({cause}). "
                "It was left untouched. Give --db another path"
            )
        if re.search("disk is full|disk I/O|No space left", cause):
            return DatabaseError(
                f"Cannot write to {self.name}: {cause}. What was committed is safe. "
                "Free some disk space, and run the same command again"
            )
        if not self.path and (
            error.connection_invalidated or isinstance(error, sa.exc.OperationalError)
        ):
            return ConnectionLost(
                f"Cannot use {self.name}: {cause}. Check the server and the URL in --db"
            )
        return DatabaseError(
            f"{self.name}: {cause}. What was committed is safe. "
            "Remove the cause, and run the same command again"
        )


def _prepare_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA synchronous = NORMAL")
    # Gives the space back once a long reader has let the log be checkpointed.
    connection.execute(f"PRAGMA journal_size_limit = {64 << 20}")


def _prepare_postgres(connection: Any, _: object) -> None:
    connection.execute(
        f"SET idle_in_transaction_session_timeout = '{IDLE_WRITE_SECONDS}s'; SET timezone = 'UTC'"
    )
    connection.commit()
