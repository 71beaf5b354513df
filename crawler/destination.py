"""Where an export or a page goes: stdout, or a file that is either whole or left as it was."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, TextIO

from crawler.errors import SettingsError
from crawler.files import written_whole

if TYPE_CHECKING:
    from crawler.store.database import Database

STDOUT = (Path("-"), Path("/dev/stdout"))
SQLITE_HEADER = b"SQLite format 3\0"
SQLITE_PARTS = ("wal", "shm", "journal")


@contextmanager
def writing_to(path: Path, database: "Database", file_encoding: str = "utf-8") -> Iterator[TextIO]:
    if path in STDOUT:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="")
        yield sys.stdout
        sys.stdout.flush()  # a closed pipe or a full disk must show before success is told
        return
    with (
        draft_of(path, database) as draft,
        draft.open("w", encoding=file_encoding, newline="") as out,
    ):
        yield out


@contextmanager
def writing_bytes_to(path: Path, database: "Database") -> Iterator[IO[bytes]]:
    if path in STDOUT:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    with draft_of(path, database) as draft, draft.open("wb") as out:
        yield out


@contextmanager
def draft_of(path: Path, database: "Database") -> Iterator[Path]:
    path = path.expanduser()
    if _is_a_database(path.resolve(), database):
        raise SettingsError(
            f"{path} is a database or a part of one, and was left untouched. "
            "Give --output another name"
        )
    with written_whole(path) as draft:
        yield draft


def _is_a_database(path: Path, database: "Database") -> bool:
    if database.path:
        parts = {database.path, *(Path(f"{database.path}-{part}") for part in SQLITE_PARTS)}
        both_exist = path.exists() and database.path.exists()  # a preview needs no database
        # Told without opening it: closing any handle on a file drops this process's locks on it.
        if path in parts or (both_exist and path.samefile(database.path)):
            return True
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(SQLITE_HEADER)) == SQLITE_HEADER
