"""Text on its way to a terminal, a pipe or a spreadsheet."""

import csv
import json
import re
import sys
import unicodedata
from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any, TextIO

from crawler.wording import CONTROLS, clean, one_line

FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
CELL_WIDTH = 80


def plain(value: object) -> object:
    """What JSON has no type for."""
    if isinstance(value, datetime):
        moment = value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)
        return moment.isoformat(timespec="seconds").replace("+00:00", "Z")
    if isinstance(value, Decimal):
        return int(value) if value.is_finite() and value == int(value) else float(value)
    if isinstance(value, bytes | memoryview):
        return value.hex()
    return value.isoformat() if isinstance(value, date) else str(value)


def as_json(value: object, indent: int | None = None) -> str:
    text = json.dumps(value, indent=indent, ensure_ascii=False, default=plain)
    return CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def print_json(value: object) -> None:
    print(as_json(value, indent=2))


def as_text(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, dict | list):
        return as_json(value)
    return str(value if isinstance(value, str | int | float) else plain(value))


def write_csv(columns: Sequence[str], rows: Iterable[Sequence[Any]], out: TextIO) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""

    def cell(value: object) -> str:
        text = clean(as_text(value))
        return f"'{text}" if isinstance(value, str) and FORMULA.match(text) else text

    # Quoted throughout, since a spreadsheet that splits at semicolons would begin a cell there.
    writer = csv.writer(out, quoting=csv.QUOTE_ALL)
    writer.writerow(map(cell, columns))
    writer.writerows(map(cell, row) for row in rows)


def print_table(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Long cells are cut only on a terminal."""
    values = [list(row) for row in rows]
    cells = [[_cell(value) for value in row] for row in [columns, *values]]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    numeric = [
        any(isinstance(row[at], int | float | Decimal) for row in values)
        for at in range(len(columns))
    ]
    for row in cells:
        gaps = (" " * (width - _width(text)) for text, width in zip(row, widths, strict=True))
        aligned = (
            gap + text if right else text + gap
            for text, gap, right in zip(row, gaps, numeric, strict=True)
        )
        print("  ".join(aligned).rstrip())


def _cell(value: object) -> str:
    text = one_line(as_text(value))
    return text[: CELL_WIDTH - 1] + "…" if len(text) > CELL_WIDTH and sys.stdout.isatty() else text


def _width(text: str) -> int:
    if text.isascii():
        return min(len(text), CELL_WIDTH)
    wide = sum(unicodedata.east_asian_width(letter) in "WF" for letter in text)
    return min(len(text) + wide, CELL_WIDTH)


def print_rows(columns: Sequence[str], rows: Iterable[Sequence[Any]], form: str) -> None:
    """`form` is table, csv or json."""
    if form == "table":
        print_table(columns, rows)
    elif form == "csv":
        write_csv(columns, rows, sys.stdout)
    else:
        from crawler.store.readonly import distinct_names

        names = distinct_names(columns)
        print("[", end="")
        for at, row in enumerate(rows):
            print(
                "," * bool(at), "\n  ", as_json(dict(zip(names, row, strict=True))), sep="", end=""
            )
        print("\n]")
