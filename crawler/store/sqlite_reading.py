"""Reads a SQLite database without writing to it or beside it."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from crawler.errors import CrawlerError

BUSY_SECONDS = 60


def is_read_only(path: Path) -> bool:
    return path.exists() and not (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK))


@contextmanager
def connected_to_read(path: Path) -> Iterator[sqlite3.Connection]:
    """Yields a connection that sees all that was committed, also in a WAL file.

    SQLite locks through a -shm file. Where there is none and we may make none, it reads with no
    locks. Its owner could still begin to write, so this raises if the files have changed.
    """
    log, index, journal = (Path(f"{path}-{part}") for part in ("wal", "shm", "journal"))
    before = _stamp(path), _stamp(log)
    has_log = before[1] is not None
    can_lock = has_log and (os.access(index, os.R_OK) or os.access(path.parent, os.W_OK))
    if can_lock or not is_read_only(path) or journal.exists():
        options, watched = "", []
    elif not has_log:
        options, watched = "&immutable=1", [path]  # which would pass over a log
    else:
        options, watched = "&vfs=unix-none", [path, log]

    def unless_changed(_: object = None, row: object = None) -> object:
        if any(_stamp(file) != stamp for file, stamp in zip(watched, before, strict=False)):
            raise CrawlerError(
                f"{path} was written while it was read with no right to lock it, so the reading "
                "was broken off. Run the command again"
            )
        return row

    uri = f"{path.as_uri()}?mode=ro{options}"
    opened = sqlite3.connect(
        uri, BUSY_SECONDS, isolation_level=None, check_same_thread=False, uri=True
    )
    with closing(opened) as connection:
        if watched:
            connection.row_factory = unless_changed
        if log in watched:
            connection.execute("PRAGMA locking_mode = EXCLUSIVE")  # indexes the log in memory
        try:
            yield connection
        finally:  # also in place of the errors that half-written pages cause
            unless_changed()


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        found = path.stat()
    except FileNotFoundError:
        return None
    return found.st_size, found.st_mtime_ns
