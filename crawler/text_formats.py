"""Values as JSON and CSV that can steer neither a terminal nor a spreadsheet."""

import csv
import json
import re
from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any, TextIO

from crawler.wording import CONTROLS, clean

FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
# JSON allows these raw, but many readers of lines would end a line there.
LINE_SEPARATORS = {"\u2028": "\\u2028", "\u2029": "\\u2029"}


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


def write_json_lines(columns: Sequence[str], rows: Iterable[Sequence[Any]], out: TextIO) -> None:
    for row in rows:
        line = as_json(dict(zip(columns, row, strict=True)))
        for raw, escaped in LINE_SEPARATORS.items():
            line = line.replace(raw, escaped)
        out.write(line + "\n")
