"""Reads a user's list of keys or URLs: one a line, or a column of a CSV file."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from crawler.errors import SettingsError
from crawler.settings.files import read_text

FILE_BYTES = 100 << 20
DELIMITERS = ",;\t|"
WHOLE_LINE = "\x1f"  # a delimiter that no file holds
RIVAL_SHARE = 0.2  # of the best column's matches makes another column a candidate
REFORMATTED = re.compile(r"\d[\d.,]*(E\+?\d+)?", re.IGNORECASE)
HEADING = re.compile(r"(?i)(\w+[ _-])?(id|key|url|link|identifier)s?")


@dataclass(frozen=True)
class Column:
    position: int
    cells: list[tuple[int, str]]  # each with its line; none is blank


@dataclass(frozen=True)
class HeldKeys:
    """What the harvest can say of an entry."""

    is_held: Callable[[str], bool]
    could_be_one: Callable[[str], bool]
    example: str


def read_list(path: Path) -> str:
    return read_text(path, FILE_BYTES)


def entries_of(text: str, path: Path, column: str | None, keys: HeldKeys) -> list[str]:
    """The distinct entries, without the titles, headings and footers round them."""
    columns = _best_split(text, column, keys)
    if not columns:
        cause = f"has no column {column}. Give a heading or a number" if column else "is empty"
        raise SettingsError(f"{path} {cause}")
    return _entries(path, _choose(path, columns, keys, column is not None), keys)


def count_held(text: str, column: str | None, keys: HeldKeys) -> int:
    """How many entries of its best column are held."""
    return max((len(_held(each, keys)) for each in _best_split(text, column, keys)), default=0)


def _best_split(text: str, column: str | None, keys: HeldKeys) -> list[Column]:
    splits = [WHOLE_LINE, *(delimiter for delimiter in DELIMITERS if delimiter in text)]
    layouts = [_named(list(_columns(text, delimiter)), column) for delimiter in splits]
    return max(layouts, key=lambda each: max((len(_held(c, keys)) for c in each), default=-1))


def _columns(text: str, delimiter: str) -> Iterator[Column]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    found: dict[int, list[tuple[int, str]]] = {}
    try:
        for row in reader:
            if row and not row[0].startswith("# "):
                for position, cell in enumerate(row, 1):
                    if value := _plain(cell):
                        found.setdefault(position, []).append((reader.line_num, value))
    except csv.Error:
        return
    yield from (Column(position, cells) for position, cells in found.items())


def _plain(cell: str) -> str:
    """A cell without what a spreadsheet adds to it."""
    return re.sub(r"^(\d+)[.,]0+$", r"\1", cell.strip().strip(",;").removeprefix("'"))


def _named(columns: list[Column], name: str | None) -> list[Column]:
    if name is None:
        return columns
    if name.isdecimal():
        return [column for column in columns if column.position == int(name)]
    for column in columns:
        for at, (_, value) in enumerate(column.cells[:20]):
            if value.casefold() == name.strip().casefold():
                return [Column(column.position, column.cells[at + 1 :])]
    return []


def _held(column: Column, keys: HeldKeys) -> set[int]:
    return {line for line, value in column.cells if keys.is_held(value)}


def _choose(path: Path, columns: list[Column], keys: HeldKeys, named: bool) -> Column:
    best = max(columns, key=lambda column: len(_held(column, keys)))
    lines = _held(best, keys)
    if not lines and not named:
        raise SettingsError(
            f"Nothing in {path} matches a harvested document, whose keys look like {keys.example}. "
            "If its entries are of that kind, name their column with --column (1 for a plain list)"
        )
    for other in columns:
        theirs = _held(other, keys)
        if theirs != lines and len(theirs) > RIVAL_SHARE * len(lines):
            first, second = sorted((best.position, other.position))
            raise SettingsError(
                f"Columns {first} and {second} of {path} could both be keys. Name one with --column"
            )
    return best


def _entries(path: Path, column: Column, keys: HeldKeys) -> list[str]:
    cells = _below_heading(column.cells, keys)
    cells = [(line, value) for line, value in cells if not _is_heading(value, keys)]
    lines = [line for line, value in cells if keys.could_be_one(value)]
    if not lines:
        raise SettingsError(f"{path} lists no URL, and no key like {keys.example}")
    for line, value in cells:
        # Words above or below the list are its title or footer. Anything else is a damaged entry.
        is_entry = lines[0] <= line <= lines[-1] or REFORMATTED.fullmatch(value)
        if is_entry and not keys.could_be_one(value):
            raise SettingsError(
                f"{path}, line {line}: {value[:80]!r} is neither a URL nor a key like "
                f"{keys.example}. Correct or delete it; a spreadsheet may have reformatted it"
            )
    return list(dict.fromkeys(value for _, value in cells if keys.could_be_one(value)))


def _below_heading(cells: list[tuple[int, str]], keys: HeldKeys) -> list[tuple[int, str]]:
    for at, (_, value) in enumerate(cells):
        if keys.is_held(value):
            break
        if _is_heading(value, keys):
            return cells[at:]
    return cells


def _is_heading(value: str, keys: HeldKeys) -> bool:
    return bool(HEADING.fullmatch(value)) and not keys.is_held(value)
