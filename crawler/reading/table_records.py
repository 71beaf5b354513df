"""Tells a table's records from its headings, second lines and sums. A row in doubt is a record."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import groupby

from selectolax.lexbor import LexborNode

from crawler.reading.table_entries import entries_built_like
from crawler.reading.table_shapes import Columns, filled, shape_of
from crawler.reading.table_sums import amount_in, find_summing_headings, find_sums
from crawler.reading.tables import Cell, TableRow, column_names, heading_text, lay_out
from crawler.reading.totals import states_total

DEEPEST_GROUP = 5


@dataclass(frozen=True)
class TableHabits:
    """What a site's first pages showed, and a page with few rows may not."""

    headings: tuple[str, ...] = ()  # one for each cell of a row
    groups: tuple[str, ...] = ()  # the marks of rows that head a group, the outermost first
    lines: tuple[str, ...] = ()  # the marks of an entry's further lines
    sums: tuple[str, ...] = ()  # the labels of totals
    summing: tuple[str, ...] = ()  # the marks of those groups' headings that carry a total


@dataclass(eq=False)
class TableRecord:
    row: TableRow
    names: dict[int, str]  # by column
    columns: Columns
    lines: list[TableRow] = field(default_factory=list)
    line_names: list[dict[int, str]] = field(default_factory=list)  # where they have headings
    groups: tuple[str, ...] = ()


@dataclass
class ReadTable:
    records: list[TableRecord] = field(default_factory=list)
    groups: list[TableRow] = field(default_factory=list)
    sums: list[TableRow] = field(default_factory=list)
    frame: list[TableRow] = field(default_factory=list)  # headings, pagers and counts of the hits
    has_headings: bool = False


def read_table(
    node: LexborNode, habits: TableHabits, is_hit: Callable[[TableRow], bool] = lambda row: False
) -> ReadTable:
    """Sorts the table's rows. Those that `is_hit` picks are records, whatever they look like."""
    table = ReadTable()
    rows = [row for row in lay_out(node) if filled(row.own)]
    parts = list(_parts(rows, habits, table))
    table.has_headings = any(headings for headings, _ in parts)
    parts = [part for part in parts if part[1]]
    for headings, body in parts:
        if headings and len(parts) == 1:  # what stands above them is then the table's title
            titles = {row for row in body if row.number < headings[0].number and not is_hit(row)}
            table.frame += titles
            body = [row for row in body if row not in titles]
        if body:
            _Body(body, habits, is_hit, table).read(headings)
    return table


def _parts(
    rows: list[TableRow], habits: TableHabits, table: ReadTable
) -> Iterator[tuple[list[TableRow], list[TableRow]]]:
    """Yields each run of headings with the rows under it."""
    headings: list[TableRow] = []
    body: list[TableRow] = []
    is_top = True
    for row, following in zip(rows, [*rows[1:], None], strict=False):
        in_head = row.section == "thead" and rows[-1].section != "thead"  # or it was never closed
        is_first = is_top and not (
            headings and headings[-1].own[-1].node.tag != row.own[-1].node.tag
        )
        is_first = is_first and not (headings and _is_label_with_figures(row, headings[-1]))
        if in_head and len(row.cells) == 1:
            table.frame.append(row)
        elif in_head or _is_heading(row, following, is_first, habits):
            if body:  # a title, or a group's name, may stand above the headings
                is_title = len(body[-1].cells) == 1 and body[-1].is_bold
                titles = body if is_top else body[-1:] * is_title
                yield headings, body[: len(body) - len(titles)]
                headings, body = [], titles
            headings.append(row)
            table.frame.append(row)
        else:
            is_top = is_top and len(row.cells) == 1
            body.append(row)
    yield headings, body


def _is_heading(
    row: TableRow, following: TableRow | None, is_top: bool, habits: TableHabits
) -> bool:
    """`is_top` says that no record stands above it."""
    cells = filled(row.own)
    if len(row.cells) < 2:
        return False
    if len(cells) > 1 and all(heading_text(cell) in habits.headings for cell in cells):
        return True
    if any(cell.node.tag != "th" for cell in cells):
        if not (is_top and following and len(cells) > 1 and row.is_bold):
            return False
        return not (_has_digits(row) or _has_controls(row) or _is_bold_record(following))
    if is_top and all(cell.node.tag == "th" for cell in row.own[1:]):
        return True
    return 2 * len(cells) > len(row.cells) and not _has_digits(row)


def _is_label_with_figures(row: TableRow, above: TableRow) -> bool:
    """Whether it is like `Gard | 40166`. A further row of headings would name no fewer columns."""
    label, *figures = filled(row.own)
    is_short = label.column == 0 and len(figures) + 1 < len(filled(above.cells))
    return is_short and bool(figures) and all("9" in shape_of(cell.text) for cell in figures)


def _has_digits(row: TableRow) -> bool:
    return any("9" in shape_of(cell.text) for cell in row.own)


def _is_bold_record(row: TableRow) -> bool:
    return len(filled(row.own)) > 1 and row.is_bold


@dataclass
class _Groups:
    """The groups that the next row is in."""

    marks: list[str]  # of their headings, the outermost first
    _by_level: dict[int, str] = field(default_factory=dict)

    @property
    def open(self) -> tuple[str, ...]:
        return tuple(self._by_level.values())

    def begin(self, heading: TableRow) -> None:
        if (mark := heading.mark) not in self.marks:
            self.marks.append(mark)
        cells = filled(heading.own)
        words = [cell for cell in cells[1:] if amount_in(cell.text) is None]
        level = min(self.marks.index(mark), DEEPEST_GROUP)
        self._by_level = {n: text for n, text in self._by_level.items() if n < level}
        self._by_level[level] = " ".join(heading_text(c) for c in cells[:1] + words)


class _Body:
    """The rows under one run of headings."""

    def __init__(
        self,
        rows: list[TableRow],
        habits: TableHabits,
        is_hit: Callable[[TableRow], bool],
        table: ReadTable,
    ) -> None:
        self._rows, self._habits, self._is_hit, self._table = rows, habits, is_hit, table
        self._columns, self._summing = Columns(rows), set[TableRow]()

    def read(self, headings: list[TableRow]) -> None:
        columns, table = self._columns, self._table
        summing = find_summing_headings(self._rows, columns, self._habits.summing)
        self._summing = {row for row in summing if not self._is_hit(row)}
        sums = find_sums(self._rows, columns, self._habits.sums) - self._summing
        table.sums += [row for row in self._rows if row in sums and not self._is_hit(row)]
        sums.intersection_update(table.sums)
        rows = [row for row in self._rows if row not in sums]
        entries = entries_built_like(headings, rows, self._habits.headings)
        if entries and not any(self._is_hit(line) for entry in entries for line in entry[1:]):
            names, *others = (column_names([row], ()) for row in headings)
            columns = Columns([entry[0] for entry in entries])
            for first, *lines in entries:
                table.records.append(TableRecord(first, names, columns, lines, others))
        else:
            table.records += self._records(rows, column_names(headings, rows))

    def _records(self, rows: list[TableRow], names: dict[int, str]) -> list[TableRecord]:
        keyless = self._keyless(rows) | self._summing
        runs = [(key, list(run)) for key, run in groupby(rows, keyless.__contains__)]
        if len(runs) <= 1:
            return [TableRecord(row, names, self._columns) for row in rows]
        top = runs.pop(0)[1] if runs[0][0] else []
        end = runs.pop()[1] if runs[-1][0] else []
        inner = [row for is_keyless, run in runs if is_keyless for row in run]
        frame = {row for row in top if self._is_frame_above(row, inner)}
        self._table.frame += frame
        top = [row for row in top if row not in frame]
        groups = _Groups(list(dict.fromkeys([*self._habits.groups, *(row.mark for row in top)])))
        each_has_a_line = all(is_keyless or len(run) == 1 for is_keyless, run in runs) and any(
            row.mark == last.mark for last in end[:1] for row in inner
        )
        records: list[TableRecord] = []
        for is_keyless, run in [(True, top), *runs]:
            if not is_keyless:
                records += (TableRecord(r, names, self._columns, groups=groups.open) for r in run)
                continue
            for row in run:
                mark = row.mark
                is_line = each_has_a_line or mark in self._habits.lines
                is_line = is_line and (row is run[0] or mark not in groups.marks)
                is_bold = row.is_bold and len(filled(row.cells)) == 1
                if records and (is_line or not (is_bold or mark in groups.marks)):
                    records[-1].lines.append(row)
                else:
                    groups.begin(row)
                    self._table.groups.append(row)
        return records + [TableRecord(r, names, self._columns) for r in self._after(records, end)]

    def _is_frame_above(self, row: TableRow, inner: list[TableRow]) -> bool:
        """Whether it is a pager or a count, where the rows that are like it are none."""
        alike = [other for other in inner if other.mark == row.mark]
        if _counts_hits(row):
            return not any(map(_counts_hits, alike))
        may_head = any(map(_has_controls, alike)) if alike else row.mark in self._habits.groups
        return _has_controls(row) and not may_head

    def _after(self, records: list[TableRecord], end: list[TableRow]) -> Iterator[TableRow]:
        """Gives the last record its lines, and yields the rows after it that are in doubt."""
        lines = [line for record in records for line in record.lines]
        marks = {*self._habits.lines, *(line.mark for line in lines)}
        most = max(len(record.lines) for record in records) or len(end)
        has_controls = any(map(_has_controls, lines))
        for at, row in enumerate(end):
            is_like = row.mark in marks and at < most and row.section != "tfoot"
            is_joined = len(row.own) < len(row.cells)
            may_have_controls = is_like and (has_controls or not (lines or at))
            if not is_joined and (
                _counts_hits(row) or (_has_controls(row) and not may_have_controls)
            ):
                self._table.frame.append(row)
            elif is_like or is_joined:
                records[-1].lines.append(row)
            else:
                yield row

    def _keyless(self, rows: list[TableRow]) -> set[TableRow]:
        """Returns the rows that lack the others' columns and have no key of their own."""
        columns = self._columns
        short = [row for row in rows if len(filled(row.own)) < columns.count]
        short = [row for row in short if not self._has_key(row) and not self._is_hit(row)]
        wide = {row for row in short if _is_wide(row, columns) or _adds_values(row, columns)}
        # A record may leave cells empty too, but not after every other record.
        sparse = [row for row in short if row not in wide and _is_sparse(row, columns)]
        is_regular = len(sparse) > 1 and 2 * len(sparse) >= len(rows) - len(wide)
        known = {*self._habits.lines, *self._habits.groups}
        lines = {row for row in sparse if is_regular or row.mark in known}
        labels = {row for row in short if _is_bold_label(row, columns) and row is not rows[-1]}
        return wide | lines | labels

    def _has_key(self, row: TableRow) -> bool:
        columns = self._columns
        cell, shapes = row.at(columns.key), columns.shapes(columns.key)
        if cell is None or cell.row != row.number or not cell.text or cell.text.endswith(":"):
            return False
        if cell.width > 1 and len(filled(row.own)) == 1:  # "AB-1204 was withdrawn"
            first = shape_of(cell.text.split(maxsplit=1)[0])
            return first in shapes and "9" in first and "a" in first
        if columns.is_coded(columns.key):
            return "9" in shape_of(cell.text)
        return not _is_bold_label(row, columns)


def _is_wide(row: TableRow, columns: Columns) -> bool:
    """Whether its text runs across columns that other rows keep apart."""
    cells = filled(row.own)
    runs_across = any(sum(map(cell.covers, columns.places)) > 1 for cell in cells if cell.width > 1)
    runs_across = runs_across or (len(row.cells) == 1 and columns.count > 2)
    return runs_across and len(cells) <= 2 and not any(_is_code(cell, columns) for cell in cells)


def _adds_values(row: TableRow, columns: Columns) -> bool:
    """Whether it shares the key and most cells of the row above, and has only words of its own."""
    key, cells = row.at(columns.key), filled(row.own)
    is_shared = key is not None and key.row < row.number and columns.is_coded(columns.key)
    is_words = not any("9" in shape_of(cell.text) for cell in cells)
    return is_shared and is_words and 2 * len(cells) < len(row.cells)


def _is_sparse(row: TableRow, columns: Columns) -> bool:
    cells = filled(row.own)
    is_few = len(row.own) == len(row.cells) and 2 * len(cells) <= columns.count
    return is_few and not any(_is_code(cell, columns) for cell in cells)


def _is_bold_label(row: TableRow, columns: Columns) -> bool:
    cells = filled(row.cells)
    if len(cells) > 1 or columns.count < 3 or cells[0].column != columns.places[0]:
        return False
    return row.is_bold and not columns.fullest[0].cells[0].is_bold


def _is_code(cell: Cell, columns: Columns) -> bool:
    """Whether it holds a number or a date, written as the others of its column are."""
    shape = shape_of(cell.text) if cell.width == 1 else ""
    return (
        cell.width == 1 and columns.is_coded(cell.column) and shape in columns.shapes(cell.column)
    )


def _has_controls(row: TableRow) -> bool:
    return row.node.css_first("a[href], input, select, button") is not None


def _counts_hits(row: TableRow) -> bool:
    return states_total(" ".join(cell.text for cell in row.own))
