"""Finds the fields in which a type would make one value of two, such as `12` and `12.00`."""

import sqlite3

from crawler.columns.types import Notation, as_text

BATCH = 2000  # values that go to SQLite in one call; few enough to take no memory to speak of
TABLE = "CREATE TABLE seen (field, spelling, number, PRIMARY KEY (field, spelling)) WITHOUT ROWID"
ARE_MERGED = "SELECT count(DISTINCT meaning(spelling, number)) < count(*) FROM seen WHERE field = ?"


class Spellings:
    """The distinct values of numbered fields, in a database on disk that has no name."""

    def __init__(self) -> None:
        self._connection = sqlite3.connect("")
        self._connection.execute(TABLE)
        self._unwritten: list[tuple[int, str, object]] = []

    def add(self, field: int, value: object) -> None:
        """Adds a value that fits some notation."""
        is_whole = type(value) is float and value.is_integer()  # in JSON, 1.0 is 1
        spelling = f"{value:.0f}" if is_whole else as_text(value)
        self._unwritten.append((field, spelling, value if type(value) in (int, float) else None))
        if len(self._unwritten) == BATCH:
            self._write()

    def are_merged_by(self, field: int, notation: Notation) -> bool:
        def meaning(spelling: str, number: float | None) -> str | float:
            read = notation.read(spelling) if number is None else number
            return read if isinstance(read, int | float) else str(read)

        self._write()
        self._connection.create_function("meaning", 2, meaning)
        return bool(self._connection.execute(ARE_MERGED, (field,)).fetchone()[0])

    def close(self) -> None:
        self._connection.close()

    def _write(self) -> None:
        self._connection.executemany("INSERT OR IGNORE INTO seen VALUES (?, ?, ?)", self._unwritten)
        self._unwritten.clear()
