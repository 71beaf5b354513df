"""The grid of a table, and the names of its columns."""

import random
from itertools import product

import pytest

from crawler.reading.tables import MAX_REACHES, column_names, lay_out
from tests.reading.markup import page


def rows_of(html):
    return lay_out(page(f"<table>{html}</table>").tree.css_first("table"))


def grid(html):
    return [[(cell.text, cell.column, cell.width) for cell in row.cells] for row in rows_of(html)]


def tiling(chance, name):
    """A row group cut into rectangles: its markup, and the cell in each slot."""
    height, width = chance.randint(1, 6), chance.randint(1, 6)
    slots, html = {}, ""
    for y, x in product(range(height), range(width)):
        html += "<tr>" * (x == 0)
        if (y, x) in slots:
            continue
        free = next(n for n in range(1, 8) if x + n == width or (y, x + n) in slots)
        wide, high, text = chance.randint(1, free), chance.randint(1, height - y), f"{name}{y}{x}"
        slots |= dict.fromkeys(product(range(y, y + high), range(x, x + wide)), text)
        written = chance.choice([high, 0, 99]) if y + high == height else high
        html += f"<{chance.choice(['td', 'th'])} colspan={wide} rowspan={written}>{text}"
    return html, [[slots[y, x] for x in range(width)] for y in range(height)]


def test_any_tiling_is_laid_out_as_it_was_cut():
    chance = random.Random(1)
    for _ in range(200):
        (head, top), (foot, bottom), (body, middle) = (tiling(chance, name) for name in "hfb")
        rows = rows_of(f"<thead>{head}<tfoot>{foot}<tbody>{body}")
        slots = [[cell.text for cell in row.cells for _ in range(cell.width)] for row in rows]
        assert slots == top + middle + bottom
        assert all(row.at(cell.column) is cell for row in rows for cell in row.cells)


@pytest.mark.parametrize(
    ("written", "width"),
    [("2", 2), (" +02px", 2), ("0", 1), ("-3", 1), ("", 1), ("x", 1), ("٢", 1), ("9" * 5000, 1000)],
    ids=range(8),
)
def test_a_span_is_parsed_as_the_standard_says(written, width):
    assert grid(f'<tr><td colspan="{written}">a<td>b') == [[("a", 0, width), ("b", width, 1)]]


def test_cells_may_overlap_and_a_nested_table_is_part_of_its_cell():
    html = "<tr><td>a<td rowspan=2>b<tr><td colspan=3>c<td><table><tr><td>d</table>"
    assert grid(html)[1:] == [[("c", 0, 3), ("b", 1, 1), ("d", 3, 1)]]


def test_huge_spans_are_bounded_and_lose_no_cell():
    rows = rows_of("<tr><td rowspan=0 colspan=1000>x" * 2000)
    assert sum(len(row.own) for row in rows) == 2000
    assert sum(len(row.cells) for row in rows) <= 2000 + MAX_REACHES


def test_a_column_is_named_by_all_the_headings_above_it():
    *headings, row = rows_of(
        "<tr><th rowspan=2>Name ▲<th colspan=2>Dates<th rowspan=2 colspan=2>Place<th>"
        "<tr><th>from<th>valid<br>until<th><tr>" + "<td>x" * 7
    )
    names = ["Name", "Dates from", "Dates valid until", "Place", "Place 5", "", "column7"]
    assert list(column_names(headings, [row]).values()) == names
