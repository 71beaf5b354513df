"""Tables and JSON on their way to a terminal or a pipe."""

import sys
import unicodedata
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any

from crawler.text_formats import as_json, as_text, write_csv
from crawler.wording import one_line

CELL_WIDTH = 80


def print_json(value: object) -> None:
    print(as_json(value, indent=2))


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
