"""Who owns a source. A lock ends with its process, so nothing is ever left to clean up."""

import fcntl
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Protocol

import sqlalchemy as sa

from crawler.store.database import IDLE_WRITE_SECONDS, ConnectionLost, Database, DatabaseError

RENEW_SECONDS = 3
LEASE_SECONDS = 15  # we stop sending this long after the last renewal
IDLE_SECONDS = 25  # and PostgreSQL frees our locks only after this long
DAEMON = 0  # the lock that daemons hold; sources' ids start at 1
ALERTS = 2**31 - 1  # held by the one worker that sends alerts; no source's id gets so high


class Locks(Protocol):
    def acquire(self, source_id: int) -> bool: ...

    def release(self, source_id: int) -> None:
        """Does nothing to a lock that we do not hold."""

    def join_daemons(self) -> bool:
        """False where this database can have only one, and has it."""

    def renew(self) -> None: ...

    def check(self) -> None:
        """Raises ConnectionLost if others may have our locks by now. Does no I/O."""

    def holders(self) -> list[int]:
        """The locks that any process holds, once for each holder."""

    def unrenewed(self) -> list[int]:
        """Those among `holders` whose process has renewed nothing for a whole lease."""

    def close(self) -> None: ...


def open_locks(database: Database) -> Locks:
    return FileLocks(database.path) if database.path else AdvisoryLocks(database)


class FileLocks:
    def __init__(self, database_path: Path) -> None:
        self._folder = database_path.with_name(f"{database_path.name}-locks")
        self._held: dict[int, int] = {}

    def acquire(self, source_id: int) -> bool:
        descriptor = self._open(str(source_id))
        for _ in range(5):  # `holders` in another process takes the lock for an instant
            if _try_lock(descriptor, fcntl.LOCK_EX):
                self._held[source_id] = descriptor
                _touch(descriptor)
                return True
            time.sleep(0.01)
        os.close(descriptor)
        return False

    def release(self, source_id: int) -> None:
        if source_id in self._held:
            os.close(self._held.pop(source_id))

    def join_daemons(self) -> bool:
        return self.acquire(DAEMON)

    def renew(self) -> None:
        """A frozen process keeps its locks, so their files' times show that this one runs."""
        for descriptor in list(self._held.values()):
            _touch(descriptor)

    def check(self) -> None:
        """The operating system keeps these locks for as long as the process lives."""

    def holders(self) -> list[int]:
        held = list(self._held)
        for path in self._folder.glob("[0-9]*"):
            if int(path.name) not in held:
                with suppress(OSError), path.open("rb") as file:
                    if not _try_lock(file.fileno(), fcntl.LOCK_SH):
                        held.append(int(path.name))
        return held

    def unrenewed(self) -> list[int]:
        renewed = {n: (self._folder / str(n)).stat().st_mtime for n in self.holders()}
        # A time in the future is from before the clock was set back.
        return [n for n, moment in renewed.items() if abs(time.time() - moment) > LEASE_SECONDS]

    def close(self) -> None:
        for source_id in list(self._held):
            self.release(source_id)

    @contextmanager
    def waiting_for(self, name: str) -> Iterator[None]:
        descriptor = self._open(name)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)

    def _open(self, name: str) -> int:
        try:
            self._folder.mkdir(exist_ok=True)
            return os.open(self._folder / name, os.O_RDONLY | os.O_CREAT, 0o666)
        except OSError as error:
            raise DatabaseError(
                f"Cannot make a lock in {self._folder}: {error.strerror}. "
                "Check that the folder is writable and the disk is not full"
            ) from None


def _touch(descriptor: int) -> None:
    with suppress(OSError):  # another thread may have released it just now
        os.utime(descriptor, (time.time(),) * 2)


def _try_lock(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


class AdvisoryLocks:
    """All on one connection, which the server ends when a frozen process leaves it idle."""

    # The table's own number keeps apart two harvests in two schemas of one database.
    _SPACE = "'crawler_sources'::regclass::oid"
    _IDLE_SECONDS = "abs(extract(epoch FROM now() - state_change))"  # the clock may be set back
    _HELD = (
        "SELECT objid::bigint FROM pg_locks WHERE locktype = 'advisory' AND granted"
        f" AND classid = {_SPACE} AND objsubid = 2"
        " AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
    )

    def __init__(self, database: Database) -> None:
        self._database = database
        self._turn = threading.Lock()
        self._renewed, self._lost = time.monotonic(), False
        with database.translated_errors():
            self._connection = database.engine.connect()
            self._connection.execution_options(isolation_level="AUTOCOMMIT")
        self._run(f"SELECT set_config('idle_session_timeout', '{IDLE_SECONDS}s', false)")

    def acquire(self, source_id: int) -> bool:
        return bool(self._run(f"SELECT pg_try_advisory_lock({self._SPACE}::int, {source_id:d})")[0])

    def release(self, source_id: int) -> None:
        with suppress(ConnectionLost):  # then the lock went with the connection
            self._run(f"SELECT pg_advisory_unlock({self._SPACE}::int, {source_id:d})")

    def join_daemons(self) -> bool:
        self._run(f"SELECT pg_advisory_lock_shared({self._SPACE}::int, {DAEMON})")
        return True

    def renew(self) -> None:
        """Also ends the writes that frozen workers have left half sent.

        The server counts those as active, so no time-out of its own would ever free their rows.
        """
        for backend in self._run(
            "SELECT pid FROM pg_stat_activity WHERE datname = current_database()"
            " AND usename = session_user AND application_name = current_setting('application_name')"
            " AND backend_xid IS NOT NULL AND wait_event_type = 'Client'"
            f" AND {self._IDLE_SECONDS} > {IDLE_WRITE_SECONDS}"
        ):
            self._run(f"SELECT pg_terminate_backend({backend:d})")

    def check(self) -> None:
        if self._lost or time.monotonic() - self._renewed > LEASE_SECONDS:
            self._lost = True
            raise ConnectionLost(f"The locks in {self._database.name} have lapsed")

    def holders(self) -> list[int]:
        return self._run(self._HELD)

    def unrenewed(self) -> list[int]:
        return self._run(
            f"{self._HELD} AND pid IN (SELECT pid FROM pg_stat_activity"
            f" WHERE {self._IDLE_SECONDS} > {LEASE_SECONDS})"
        )

    def close(self) -> None:
        with self._turn:
            self._lost = True
            self._connection.invalidate()
            self._connection.close()

    def _run(self, statement: str) -> list[Any]:
        with self._turn:
            self.check()  # SQLAlchemy would connect again, without the locks
            started = time.monotonic()
            try:
                with self._database.translated_errors():
                    values = list(self._connection.scalars(sa.text(statement)))
            except DatabaseError:
                self._lost = True
                raise
            self._renewed = started
            return values
