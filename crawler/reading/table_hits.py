"""Reads the hits that are rows of tables, each under its own table's headings."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from selectolax.lexbor import LexborNode

from crawler.reading.cards import labelled_values
from crawler.reading.html import is_hidden, squeeze
from crawler.reading.table_records import ReadTable, TableHabits, TableRecord, read_table
from crawler.reading.table_shapes import filled
from crawler.reading.tables import Cell, TableRow

GROUP_FIELD, LINE_FIELD = "group", "details"

_COLUMN = re.compile(r"t[dh]:nth-child\(([1-9][0-9]{0,3})\)((?:(?:::| )[^,+~]*)?)")


@lru_cache(maxsize=256)
def column_in(selector: str) -> tuple[int, str] | None:
    """Returns the column, from 0, that a selector starts with, and the rest of it."""
    found = _COLUMN.fullmatch(selector)
    return (int(found[1]) - 1, found[2]) if found else None


def plain_columns(fields: Mapping[str, str]) -> dict[int, str]:
    """Returns the names of the fields that are whole columns."""
    places = ((column_in(selector), name) for name, selector in fields.items())
    return {place[0]: name for place, name in places if place and not place[1]}


def _table_of(row: LexborNode) -> LexborNode | None:
    table = row.parent.parent if row.tag == "tr" and row.parent else None
    return table if table and table.tag == "table" else None


class Headings:
    """A table's own headings, beside those under which the layout's selectors were learned."""

    def __init__(self, record: TableRecord, learned: Mapping[int, str]) -> None:
        self.names, self._places = dict(record.names), record.columns.places
        self._learned = learned
        for place, column in enumerate(self._places):
            own, known = self.names.get(column), learned.get(place)
            is_new = own not in learned.values() and known not in self.names.values()
            # The column that the rows are sorted by may say so.
            if own and known and is_new and (own.startswith(known) or known.startswith(own)):
                self.names[column] = known
        self.columns = {name: column for column, name in self.names.items() if name}
        self.are_in_place = all(self.columns.get(name, n) == n for n, name in learned.items())

    def cell(self, row: TableRow, place: int, is_linked: bool) -> Cell | None:
        """Returns the cell under the heading that was learned there, or else that in its place."""
        if (column := self.columns.get(self._learned.get(place, ""))) is not None:
            return row.at(column)
        if not is_linked and any(cell.width > 1 for cell in row.cells):
            cell = row.at(self._places[place]) if place < len(self._places) else None
        else:
            cell = row.cells[place] if place < len(row.cells) else None
        name = self.names.get(cell.column) if cell else None
        has_moved = place in self._learned and name and name in self._learned.values()
        return None if has_moved else cell


@dataclass(frozen=True)
class TableHit:
    record: TableRecord
    headings: Headings
    is_linked: bool

    def within(self, selector: str) -> tuple[LexborNode, str] | None:
        """Returns the row and the selector that now lead to a selector's column."""
        row = self.record.row
        if not (place := column_in(selector)):
            return row.node, selector
        cell = self.headings.cell(row, place[0], self.is_linked)
        if cell is None or (parent := cell.node.parent) is None:
            return None
        position = [node.mem_id for node in parent.iter()].index(cell.node.mem_id) + 1
        return parent, f"{cell.node.tag}:nth-child({position}){place[1]}"

    def is_in_place(self) -> bool:
        """Whether each of its cells is where the layout's selectors say."""
        row = self.record.row
        is_plain = len(row.own) == len(row.cells) and all(cell.width == 1 for cell in row.cells)
        return is_plain and self.headings.are_in_place

    def single_rows(self, title: str | None) -> Iterator[tuple[str, str]]:
        """Yields the title and text that its `tr` alone has on other pages.

        A cell that it shares is in its `tr` only where it is the first of those that share it.
        """
        cells, place = self.record.row.cells, column_in(title) if title else None
        unshared = [cell for cell in cells if cell.node.attributes.get("rowspan") in (None, "1")]
        for kept in (cells, cells[1:], cells[2:], unshared):
            text = "\n".join(cell.text for cell in kept if cell.text)
            named = kept[place[0]].text if place and place[0] < len(kept) else ""
            yield named.partition("\n")[0] or text.partition("\n")[0][:200], text

    def text(self) -> str:
        cells = [*self.record.row.cells, *(c for line in self.record.lines for c in line.own)]
        return "\n".join(cell.text for cell in cells if cell.text and not is_hidden(cell.node))

    def column_value(self, place: int, name: str, is_heading: bool) -> str:
        """Returns a field that is a whole column. A heading never names another's values."""
        cell = self.headings.cell(self.record.row, place, self.is_linked)
        is_other = is_heading and cell and self.headings.names.get(cell.column, name) != name
        return cell.text if cell and not is_other else ""

    def named_values(self) -> dict[str, str]:
        """Returns its cells under their headings."""
        row, names = self.record.row, self.headings.names
        if len(row.cells) < 2:
            return {}
        values = dict.fromkeys(filter(None, names.values()), "")
        return values | {name: c.text for c in row.cells if (name := names.get(c.column))}

    def add_lines_and_groups(self, fields: dict[str, str]) -> None:
        for name, value in self._line_values():
            fields[name] = f"{fields[name]}\n{value}" if fields.get(name) else value
        for heading in self.record.groups:
            names = (GROUP_FIELD + f" {n}" * (n > 1) for n in range(1, len(fields) + 2))
            fields[next(name for name in names if name not in fields)] = heading

    def _line_values(self) -> Iterator[tuple[str, str]]:
        record = self.record
        for at, line in enumerate(record.lines):
            cells = filled(line.own)
            is_joined = len(line.own) < len(line.cells) and all(c.width == 1 for c in cells)
            names = record.line_names[at] if record.line_names else self.headings.names
            if record.line_names or (is_joined and names):
                yield from ((names.get(c.column) or LINE_FIELD, c.text) for c in cells)
                continue
            text = " ".join(cell.text for cell in cells)
            labelled = labelled_values(text)
            if labelled and text.startswith(labelled[0][0]):
                if len(labelled) == 1:
                    labelled = [(labelled[0][0], text.partition(":")[2].strip())]
                yield from ((squeeze(name), value.strip()) for name, value in labelled)
            elif not self.is_linked:  # under a link it may be a snippet
                yield LINE_FIELD, text


@dataclass
class TableHits:
    """What the rows of a page's tables are, each by its `mem_id`."""

    hits: dict[int, TableHit] = field(default_factory=dict)
    parts: dict[int, LexborNode] = field(default_factory=dict)  # lines, groups' headings and sums
    frame: set[int] = field(default_factory=set)

    def is_no_record(self, row: LexborNode) -> bool:
        return row.mem_id in self.parts or row.mem_id in self.frame


def tables_of(
    items: Sequence[LexborNode],
    habits: TableHabits,
    has_link: Callable[[LexborNode], bool] | None,
    needs_headings: bool,
) -> Iterator[ReadTable]:
    """Yields the tables whose records are among the items. Others only lay out a page."""
    chosen = {item.mem_id for item in items}
    nodes = {around.mem_id: around for item in items if (around := _table_of(item))}

    def is_hit(row: TableRow) -> bool:
        return has_link is not None and row.node.mem_id in chosen and has_link(row.node)

    for node in nodes.values():
        if needs_headings and not (habits.headings or node.css_first("th, thead")):
            continue
        table = read_table(node, habits, is_hit)
        has_chosen = any(record.row.node.mem_id in chosen for record in table.records)
        if (table.has_headings or not needs_headings) and (has_chosen or not table.records):
            yield table


def read_table_hits(
    items: Sequence[LexborNode],
    fields: Mapping[str, str],
    habits: TableHabits,
    has_link: Callable[[LexborNode], bool] | None,
) -> TableHits:
    found, columns = TableHits(), plain_columns(fields)
    learned = {n: name for n, name in enumerate(habits.headings) if name} or columns
    for table in tables_of(items, habits, has_link, needs_headings=not columns):
        headings: dict[int, Headings] = {}
        for record in table.records:
            if (key := id(record.names)) not in headings:
                headings[key] = Headings(record, learned)
            hit = TableHit(record, headings[key], has_link is not None)
            found.hits[record.row.node.mem_id] = hit
        lines = (line for record in table.records for line in record.lines)
        found.parts |= {row.node.mem_id: row.node for row in (*lines, *table.groups, *table.sums)}
        found.frame.update(row.node.mem_id for row in table.frame)
    return found
