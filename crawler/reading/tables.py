"""Lays out a table's cells as the HTML standard does, and names its columns."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from crawler.reading.html import attribute, squeeze, visible_text

MAX_COLSPAN, MAX_ROWSPAN = 1000, 65534  # the standard's
# Times that a table's cells reach into a later row: ten for each row of the longest page of hits.
MAX_REACHES = 200_000
MAX_HEADING_ROWS = 10

_SPAN = re.compile(r"[\t\n\f\r ]*(?:\+?0*([0-9]{1,9})|-0+(?![0-9]))")
_BOLD = "b, strong, h1, h2, h3, h4, h5, h6"
_STRIPE = re.compile(r"(?i)\S*(odd|even|alt|\d)\S*")  # classes that differ from row to row
_SORT_MARKS = " ▲▼↑↓"


class Cell(NamedTuple):
    node: LexborNode
    text: str
    row: int  # the first that it covers, counted from 0 as `column` is
    column: int
    width: int

    @property
    def is_bold(self) -> bool:
        if self.node.tag == "th":
            return True
        bold = self.node.css_first(_BOLD) if next(self.node.iter(), None) else None
        return bold is not None and len(squeeze(bold.text())) >= len(squeeze(self.node.text()))

    def covers(self, column: int) -> bool:
        return self.column <= column < self.column + self.width


@dataclass(frozen=True, eq=False)
class TableRow:
    node: LexborNode
    number: int
    section: str  # thead, tbody or tfoot
    cells: list[Cell]  # from the left, with those that reach down from the rows above
    own: list[Cell]

    @cached_property
    def is_bold(self) -> bool:
        """Whether all of its own text is."""
        return all(cell.is_bold for cell in self.own if cell.text)

    @cached_property
    def mark(self) -> str:
        """What is the same in the markup of rows that serve one purpose."""
        cell = next((cell for cell in self.own if cell.text), self.own[0])
        classes = _STRIPE.sub(
            "", f"{attribute(self.node, 'class')} {attribute(cell.node, 'class')}"
        )
        looks = f"{'wide' * (cell.width > 1)} {'bold' * self.is_bold}"
        return squeeze(f"{cell.column} {looks} {classes}")

    def at(self, column: int) -> Cell | None:
        """Returns the cell that starts in a column."""
        if column < len(self.cells) and self.cells[column].column == column:
            return self.cells[column]
        return next((cell for cell in self.cells if cell.column == column), None)


def lay_out(table: LexborNode) -> list[TableRow]:
    """Returns the table's rows, those of its footers last. A nested table is part of a cell."""
    rows: list[TableRow] = []
    reaches = 0
    for group in sorted(table.iter(), key=lambda node: node.tag == "tfoot"):
        reaching: list[tuple[Cell, int]] = []  # each with the first row that it does not cover
        for node in group.iter() if group.tag in ("thead", "tbody", "tfoot") else ():
            if node.tag != "tr":
                continue
            reaching = [pair for pair in reaching if pair[1] > len(rows)]
            if (reaches := reaches + len(reaching)) > MAX_REACHES:
                reaching = []
            above = sorted((cell for cell, _ in reaching), key=_column)
            placed = list(_place_cells(node, len(rows), above))
            own = [cell for cell, _ in placed]
            cells = sorted(above + own, key=_column) if above else own
            rows.append(TableRow(node, len(rows), group.tag or "", cells, own))
            reaching += [pair for pair in placed if pair[1] > len(rows)]
    return rows


def column_names(headings: Sequence[TableRow], rows: Sequence[TableRow]) -> dict[int, str]:
    """Returns a name for each column in which a cell starts: its headings, from the top down.

    No two are alike, but those under empty headings are empty.
    """
    starts = {cell.column for row in (*headings, *rows) for cell in row.own} if headings else ()
    above: dict[int, list[str]] = {column: [] for column in sorted(starts)[:MAX_COLSPAN]}
    for row in headings[:MAX_HEADING_ROWS]:
        cells = iter(row.own)
        cell = next(cells, None)
        for column, words in above.items():
            while cell and cell.column + cell.width <= column:
                cell = next(cells, None)
            if cell and cell.covers(column) and (text := heading_text(cell)) not in words:
                words.append(text)
    names: dict[int, str] = {}
    for number, (column, words) in enumerate(above.items(), 1):
        name = squeeze(" ".join(words)) if words else f"column{number}"
        while name and name in names.values():
            name = f"{name} {number}"
        names[column] = name
    return names


def heading_text(cell: Cell) -> str:
    return squeeze(cell.text).strip(_SORT_MARKS)


def _place_cells(row: LexborNode, number: int, above: list[Cell]) -> Iterator[tuple[Cell, int]]:
    column = passed = 0
    for node in row.iter():
        if node.tag not in ("td", "th"):
            continue
        while passed < len(above) and above[passed].column <= column:
            column = max(column, above[passed].column + above[passed].width)
            passed += 1
        width = height = 1
        if attributes := node.attributes:
            width = min(_span(attributes.get("colspan")) or 1, MAX_COLSPAN)
            height = min(_span(attributes.get("rowspan")) or MAX_ROWSPAN, MAX_ROWSPAN)
        yield Cell(node, visible_text(node), number, column, width), number + height
        column += width


def _span(written: str | None) -> int:
    found = _SPAN.match(written) if written else None
    return int(found[1] or 0) if found else 1


def _column(cell: Cell) -> int:
    return cell.column
