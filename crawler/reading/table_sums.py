"""Finds the rows of a table that add up others, in whatever language.

Such a row has no number or date like those of the other rows, and its amounts add up the rows
above it. One that also counts other pages must be set apart too, as by `tfoot` or a spanned label.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from decimal import Decimal
from itertools import takewhile

from crawler.reading.table_shapes import Columns, shape_of
from crawler.reading.tables import Cell, TableRow

# A record's amount may by chance be the sum of fewer or smaller ones above it.
TELLING_TERMS, TELLING_SUM = 3, 100
MOST_LABELS = 2  # such as "Subtotal" and the name of its group

_UNIT = r"(?:[^\W\d]{0,3}[$¢-¥₠-₿]|(?:[A-Z]{3}|[^\W\d]{1,2}\.?)\s)"
_AMOUNT = re.compile(
    rf"([-−(]?){_UNIT}?\s?([-−]?)"
    r"(\d{1,3}(?:,\d\d)*(?:[,.'’\s]\d{3}){1,6}|\d{1,18})(?:[.,](\d{1,4})|[.,]-)?"
    r"\s?(?:[^\W\d]{1,3}\.?|[$¢-¥₠-₿%])?\)?"
)

Amounts = dict[int, Decimal]  # by column


def amount_in(text: str) -> Decimal | None:
    if not (found := _AMOUNT.fullmatch(text)):
        return None
    sign = "-" if found[1] or found[2] else ""
    return Decimal(f"{sign}{''.join(filter(str.isdecimal, found[3]))}.{found[4] or 0}")


def sum_label(row: TableRow) -> str:
    """Returns the row's words, which a sum has again on other pages."""
    labels = _parts(row)[0]
    # The label before a count may name the group.
    labels = labels[1:] if _count_in(labels) is not None else labels
    return " ".join(re.findall(r"[^\W\d]+", " ".join(cell.text for cell in labels)))


def find_sums(rows: Sequence[TableRow], columns: Columns, labels: Collection[str]) -> set[TableRow]:
    """Returns the totals and subtotals. `labels` are those of the sums on other pages."""
    suspects = {row for row in rows if _may_be_a_sum(row, columns, row is rows[-1])}
    sums: set[TableRow] = set()
    whole, since_sum, since_heading = _Run(), _Run(), _Run()
    for row in rows if suspects else ():
        runs = (since_heading, since_sum, whole)
        if row in suspects and _is_sum(row, runs, columns, labels, row is rows[-1]):
            sums.add(row)
            since_sum = _Run()
        elif len(row.cells) == 1 and row.is_bold:
            since_heading = _Run()
        elif len(row.cells) > 1:
            amounts = _parts(row)[1]
            for run in runs:
                run.add(amounts)
    # A group of one row proves little, but its subtotal is made like those of the others.
    proven = {_make(row) for row in sums}
    return sums | {row for row in suspects if _make(row) in proven and sum_label(row)}


def find_summing_headings(
    rows: Sequence[TableRow], columns: Columns, marks: Collection[str]
) -> set[TableRow]:
    """Returns the rows that head a group and add it up. `marks` are theirs on other pages."""
    first, found = rows[0], set[TableRow]()
    if len(first.cells) > 1 and columns.lacking(first):
        sums = find_sums(rows[::-1], columns, ())
        group = [first, *takewhile(lambda row: row.mark != first.mark, rows[1:])]
        if first in sums or first in find_sums(group[::-1], columns, ()):
            found, marks = {row for row in sums if row.mark == first.mark}, {*marks, first.mark}
    # A page may begin or end within a group.
    alike = (row for row in rows if marks and row.mark in marks and carries_a_total(row))
    found.update(row for row in alike if _may_be_a_sum(row, columns, is_last=False))
    return found - {rows[-1]}


def carries_a_total(row: TableRow) -> bool:
    """Returns whether it has an amount, and is set apart by bold type or a spanned label."""
    return (row.is_bold or row.own[0].width > 1) and bool(_parts(row)[1])


class _Run:
    """The sums of some rows in a row."""

    def __init__(self) -> None:
        self.sums: Amounts = {}
        self.terms: Counter[int] = Counter()
        self.rows = 0

    def add(self, amounts: Amounts) -> None:
        self.rows += 1
        for column, amount in amounts.items():
            self.sums[column] = self.sums.get(column, 0) + amount
            self.terms[column] += bool(amount)


def _parts(row: TableRow) -> tuple[list[Cell], Amounts]:
    """Returns the row's labels and its amounts. A number in the first column names the row."""
    labels, amounts = [], {}
    for cell in row.own:
        if cell.column and (amount := amount_in(cell.text)) is not None:
            amounts[cell.column + cell.width - 1] = amount
        elif any(map(str.isalnum, cell.text)):
            labels.append(cell)
    return labels, amounts


def _count_in(labels: list[Cell]) -> int | None:
    """Returns the 12 of `Total Rhone | 12 files`."""
    found = re.fullmatch(r"\D*(\d{1,6})\D*", labels[1].text) if len(labels) == 2 else None
    return int(found[1]) if found else None


def _amount_after_label(row: TableRow) -> Decimal | None:
    """Returns that of "Total: 1,204.50", written across the table."""
    return amount_in(row.cells[0].text.rpartition(":")[2].strip())


def _make(row: TableRow) -> tuple[object, ...]:
    return sum_label(row), row.is_bold, *((c.column, bool(c.text)) for c in row.own)


def _may_be_a_sum(row: TableRow, columns: Columns, is_last: bool) -> bool:
    if not (is_last or columns.lacking(row) or len(row.cells) <= 2):
        return False
    if len(row.cells) == 1:
        return _amount_after_label(row) is not None
    labels, amounts = _parts(row)
    has_amount = any("9" in shape for column in amounts for shape in columns.shapes(column))
    return has_amount and len(labels) <= MOST_LABELS and not _has_code(row, labels, columns)


def _has_code(row: TableRow, labels: list[Cell], columns: Columns) -> bool:
    """Whether it has a number or a date that is written as those of other rows are."""
    coded = (cell for cell in labels if cell.width == 1 and "9" in shape_of(cell.text))
    return any(shape_of(cell.text) in columns.shapes(cell.column) for cell in coded)


def _is_sum(
    row: TableRow, runs: Sequence[_Run], columns: Columns, known: Collection[str], is_last: bool
) -> bool:
    labels, amounts = _parts(row)
    if len(row.cells) == 1:
        said = _amount_after_label(row)
        least = 1 if sum_label(row) in known else 2
        return any(s == said and r.terms[c] >= least for r in runs for c, s in r.sums.items())
    equal = [(run, c) for run in runs for c in amounts if run.sums.get(c) == amounts[c]]
    # It may also count the rows of other pages.
    covers = equal or all(amounts[c] >= runs[0].sums.get(c, 0) for c in amounts)
    lacking = columns.lacking(row)
    is_lone = len(labels) <= 1 or any(run.rows == _count_in(labels) for run, _ in equal)
    if covers and sum_label(row) in known and (lacking or is_last):
        return True
    is_spanned = any(cell.width > 1 for cell in labels) and bool(lacking)
    in_foot = row.section == "tfoot" != columns.fullest[0].section
    is_apart = in_foot or (row.is_bold and not columns.are_bold)
    replaces_code = is_lone and any(columns.is_coded(cell.column) for cell in labels)
    if not equal:
        lacks_code = any(map(columns.is_coded, lacking))
        signs = is_apart + is_spanned + (replaces_code and bool(lacking)) + lacks_code
        is_larger = bool(covers and runs[-1].sums.keys() & amounts.keys())
        return is_larger and is_lone and (in_foot or signs + is_last >= 3)
    is_telling = any(
        run.terms[c] >= (2 if lacking else TELLING_TERMS) and abs(amounts[c]) >= TELLING_SUM
        for run, c in equal
    )
    return is_apart or (is_lone and (is_telling or is_spanned or replaces_code or not labels))
