"""Learns how a site writes its tables of hits."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from selectolax.lexbor import LexborNode

from crawler.reading.html import Page, ancestors
from crawler.reading.lists import ListLayout, has_link
from crawler.reading.table_hits import plain_columns, tables_of
from crawler.reading.table_records import ReadTable, TableHabits, TableRecord, read_table
from crawler.reading.table_shapes import Columns, filled, shape_of
from crawler.reading.table_sums import carries_a_total, sum_label

MOST_MARKS = 8  # of each kind, that a layout keeps
MOST_COPIES = 20_000  # cells, on a page that is learned from


def with_one_row_each(page: Page) -> Page:
    """Rewrites the page's tables in place, so that each record is one row with all its cells."""
    tables = page.tree.css("table")
    outer = {around.mem_id for table in tables for around in ancestors(table, 8)}
    copies = 0
    for node in (table for table in tables if table.mem_id not in outer):
        table = read_table(node, TableHabits(), lambda row: _has_anchor(row.node))
        if not table.has_headings and _has_anchor(node):
            continue
        for record in table.records:
            row, last = record.row, record.row.own[-1].node
            for cell in (cell for cell in row.cells if cell.row < row.number):
                if (copies := copies + 1) > MOST_COPIES:
                    return page
                right = next((own.node for own in row.own if own.column > cell.column), None)
                (right.insert_before if right else row.node.insert_child)(cell.node)
            said = [*record.groups, *(cell.text for line in record.lines for cell in line.own)]
            if said and not _has_anchor(row.node):
                last.insert_child(" ".join(["", *said]))
        lines = (line for r in table.records if not _has_anchor(r.row.node) for line in r.lines)
        for row in (*lines, *table.groups, *table.sums):
            row.node.decompose(recursive=False)
    return page


def with_table(
    layout: ListLayout, pages: Sequence[tuple[str, Page]], pins: Mapping[str, Any]
) -> ListLayout:
    """Adds the table's habits, and its columns as fields where the user has not placed the hits."""

    def read(habits: TableHabits) -> list[tuple[str, ReadTable]]:
        return [
            (query, table)
            for query, page in pages
            for linked in [partial(has_link, page, layout) if layout.link else None]
            for table in tables_of(page.select(layout.hits), habits, linked, needs_headings=False)
            if table.records
        ]

    tables = read(TableHabits())
    if plain := _plain_headings(tables):
        tables = read(TableHabits(plain))
    records = [r for _, table in tables for r in table.records]
    hits = [r for r in records if not layout.link or _has_anchor(r.row.node)]
    if not hits:
        return replace(layout, table=TableHabits())
    # A page whose entries all lack their second row does not show what its headings name.
    names = next((record for record in hits if record.line_names), hits[0]).names
    under_first = [record for record in hits if record.names is names]
    first = max(under_first, key=lambda record: len(filled(record.row.cells)))
    cells = first.row.cells
    headings = tuple(first.names.get(cell.column, "") for cell in cells) if len(cells) > 1 else ()
    given = plain_columns(layout.fields)
    if sorted(given.values()) == sorted(filter(None, headings)):  # as `probe` wrote them down
        headings = tuple(given.get(place, "") for place in range(len(headings)))
    layout = replace(layout, table=_habits([table for _, table in tables], headings))
    if "hits" in pins:
        return layout
    fields = _fields(first, headings) or layout.fields
    titles = (css for name, css in fields.items() if name.lower() in ("title", "name", "subject"))
    return replace(replace(layout, fields=fields, title=next(titles, layout.title)), **pins)


def _habits(tables: list[ReadTable], headings: tuple[str, ...]) -> TableHabits:
    def first(marks: list[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, marks)))[:MOST_MARKS]

    lines = [line for table in tables for record in table.records for line in record.lines]
    return TableHabits(
        headings if any(headings) else (),
        first([row.mark for table in tables for row in table.groups]),
        first([line.mark for line in lines]),
        first([sum_label(row) for table in tables for row in table.sums]),
        first([row.mark for table in tables for row in table.groups if carries_a_total(row)]),
    )


def _fields(record: TableRecord, headings: Sequence[str]) -> dict[str, str]:
    cells, names = record.row.cells, headings
    if not any(headings):
        # With no headings, cells that hold blocks only lay out a hit.
        if len(filled(cells)) < 3 or record.row.node.css_first("br, p, div, table"):
            return {}
        names = [f"column{n}" * bool(cell.text) for n, cell in enumerate(cells, 1)]
    return {
        name: f"{cell.node.tag}:nth-child({n})"
        for n, (name, cell) in enumerate(zip(names, cells, strict=True), 1)
        if name
    }


def _plain_headings(tables: list[tuple[str, ReadTable]]) -> tuple[str, ...]:
    """Returns the words of a first row that looks like a record, yet is there for any query."""
    firsts, is_shown = set(), False
    for query, table in tables:
        first, *rows = (record.row for record in table.records)
        texts = tuple(cell.text for cell in first.cells)
        if table.has_headings or any("9" in shape_of(text) for text in texts):
            return ()
        firsts.add(texts)
        if len(rows) > 1 and query.casefold() not in " ".join(texts).casefold():
            columns = Columns(rows)
            is_shown |= any(map(columns.is_coded, columns.used)) and not _has_anchor(first.node)
    return firsts.pop() if is_shown and len(firsts) == 1 else ()


def _has_anchor(node: LexborNode) -> bool:
    return node.css_first("a[href]") is not None
