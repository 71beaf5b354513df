"""Reads a table within a record, such as a docket, as a list of objects under its heading."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from crawler.phrases.documents import VALUE_COLUMN
from crawler.reading.html import Page, ancestors, attribute, squeeze, visible_text
from crawler.reading.page_regions import in_margin
from crawler.reading.table_hits import Headings, TableHit
from crawler.reading.table_records import ReadTable, TableHabits, read_table

UNNAMED = "table"
LONGEST_HEADING = 60  # characters
_HEADINGS = "h2, h3, h4, h5, h6, legend, summary, dt, th, b, strong"
_UNSEEN = ("script", "style", "template")
_VALUE_COLUMN = re.compile(VALUE_COLUMN.anywhere, re.IGNORECASE)
_DIGIT, _COLONS = re.compile(r"\d"), (":", "：")
_ROWS_COMPARED = 6
_REACH = 3  # wrappers round a table, and notes between it and its heading


class RecordTable(NamedTuple):
    heading: str
    rows: list[dict[str, str]]


def record_table(page: Page, node: LexborNode, rows: list[list[LexborNode]]) -> RecordTable | None:
    """Returns None for a table that lays out the page, or that sets labels beside their values.

    `rows` are its cells as they are written.
    """
    rows = [row for row in rows if len(row) > 1]
    if len(rows) < 2 or attribute(node, "role") in ("presentation", "none"):
        return None
    unmarked = () if _is_marked_as_headings(rows[0]) else _unmarked_headings(rows)
    if unmarked is None:
        return None
    table = read_table(node, TableHabits(unmarked))
    if not (table.has_headings and table.records) or _has_labels(table) or in_margin(node):
        return None
    heading = _heading(page, node, table)
    if not heading and (unmarked or len(table.records) == 1):  # one row has its labels above it
        return None
    found, headings = [], {}
    for record in table.records:
        if id(record.names) not in headings:
            names = {at: name or f"column{at + 1}" for at, name in record.names.items()}
            headings[id(record.names)] = Headings(record, {})
            headings[id(record.names)].names = names
        row = TableHit(record, headings[id(record.names)], is_linked=False)
        values = row.named_values() or {"details": row.text()}
        row.add_lines_and_groups(values)
        found.append(values)
    return RecordTable(heading or UNNAMED, found)


def _is_marked_as_headings(cells: list[LexborNode]) -> bool:
    """A quick test, since most tables have none and laying one out is slow."""
    row = cells[0].parent
    if row is not None and row.parent is not None and row.parent.tag == "thead":
        return True
    return cells[1].tag == "th" or cells[1].css_first("b, strong") is not None


def _unmarked_headings(rows: list[list[LexborNode]]) -> tuple[str, ...] | None:
    """Returns the first row's words, if it alone has no number or date in some column."""
    top, *below = ([squeeze(cell.text()) for cell in row] for row in rows[:_ROWS_COMPARED])
    if any(_DIGIT.search(word) or word.endswith(_COLONS) for word in top) or not all(top):
        return None
    columns = list(zip(*below, strict=False))[: len(top) if len(top) > 2 else 1]
    are_alike = len(below) > 1 and all(len(row) == len(top) for row in below)
    has_figures = any(all(map(_DIGIT.search, column)) for column in columns)
    return tuple(top) if are_alike and has_figures else None


def _has_labels(table: ReadTable) -> bool:
    names = list(table.records[0].names.values())
    firsts = [record.row.cells[0].text for record in table.records]
    if len(names) in (2, 3) and _VALUE_COLUMN.fullmatch(names[1]):
        return not all(map(_DIGIT.search, firsts))  # as under "Date | Details"
    return len(names) == 2 and all(text.endswith(_COLONS) for text in firsts)


def _heading(page: Page, node: LexborNode, table: ReadTable) -> str:
    caption = next((child for child in node.iter() if child.tag == "caption"), None)
    first = table.records[0].row.number
    titles = (
        row.cells[0].text for row in table.frame if len(row.cells) == 1 and row.number < first
    )
    said = [visible_text(caption) if caption else "", attribute(node, "aria-label"), *titles]
    for words in (*said, _heading_above(node)):
        # A count or the record's own number would give each document another field.
        name = " ".join(word for word in words.split() if not any(map(str.isdigit, word)))
        is_title = page.title.startswith(squeeze(words))
        if any(map(str.isalpha, name)) and len(name) <= LONGEST_HEADING and not is_title:
            return name
    return ""


def _heading_above(table: LexborNode) -> str:
    for node, words in islice(_blocks_above(table), _REACH):
        if node.css_first("h1, table, dl"):
            break
        heading = node.css_first(_HEADINGS)
        if heading is None or len(words) > 2 * LONGEST_HEADING:
            continue
        said = visible_text(heading)
        if said == words or (words.startswith(said) and heading.tag not in ("b", "strong")):
            return said
    return ""


def _blocks_above(table: LexborNode) -> Iterator[tuple[LexborNode, str]]:
    """Yields the elements before it that have words, the nearest first."""
    for around in (table, *ancestors(table, _REACH)):
        node = around.prev
        while node is not None:
            if node.is_element_node and node.tag not in _UNSEEN and (words := visible_text(node)):
                yield node, words
            node = node.prev
