"""What the columns of a table hold, apart from what their words mean."""

import re
from collections.abc import Sequence
from functools import cached_property

from crawler.reading.tables import Cell, TableRow

_DIGITS, _WORDS = re.compile(r"\d+"), re.compile(r"[^\W\d]+(?: [^\W\d]+)*")


def shape_of(text: str) -> str:
    """Returns `a-9` for `AB-1204`."""
    return _DIGITS.sub("9", _WORDS.sub("a", text[:60]))


def filled(cells: Sequence[Cell]) -> list[Cell]:
    return [cell for cell in cells if cell.text]


class Columns:
    """What a table's fullest rows hold."""

    def __init__(self, rows: Sequence[TableRow]) -> None:
        counts = [len(filled(row.cells)) for row in rows]
        self.count = max(counts)
        self.fullest = [row for row, n in zip(rows, counts, strict=True) if n == self.count]
        self._is_full = set(self.fullest).__contains__
        self._shapes: dict[int, set[str]] = {}

    @cached_property
    def places(self) -> list[int]:
        """The column of each cell of such a row."""
        return [cell.column for cell in self.fullest[0].cells]

    @cached_property
    def used(self) -> list[int]:
        return [cell.column for cell in filled(self.fullest[0].cells)]

    @cached_property
    def are_bold(self) -> bool:
        return self.fullest[0].is_bold

    @cached_property
    def key(self) -> int:
        """The first column whose values all differ."""
        for column in self.used:
            cells = {(cell.row, cell.text) for row in self.fullest if (cell := row.at(column))}
            if len({text for _, text in cells}) == len(cells):
                return column
        return self.used[0]

    def lacking(self, row: TableRow) -> list[int]:
        """Returns the columns that such rows fill, and this one does not."""
        if self._is_full(row):
            return []
        has = {cell.column for cell in filled(row.cells)}
        return [column for column in self.used if column not in has]

    def shapes(self, column: int) -> set[str]:
        if column not in self._shapes:
            self._shapes[column] = set(map(shape_of, self._values(column)))
        return self._shapes[column]

    def is_coded(self, column: int) -> bool:
        """Whether all its values have digits, as numbers and dates do."""
        return all("9" in shape for shape in self.shapes(column))

    def _values(self, column: int) -> list[str]:
        return [cell.text if (cell := row.at(column)) else "" for row in self.fullest]
