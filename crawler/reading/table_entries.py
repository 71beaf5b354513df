"""Finds the entries of a table that has a row of headings for each row of an entry."""

import re

from crawler.reading.table_shapes import filled, shape_of
from crawler.reading.tables import TableRow, column_names


def entries_built_like(
    headings: list[TableRow], rows: list[TableRow], known: tuple[str, ...]
) -> list[list[TableRow]]:
    """Returns the rows of each entry, or nothing where the headings are stacked.

    `known` are the names of the columns on other pages.
    """
    if len(headings) < 2 or not rows:
        return []
    builds = list(map(_build, headings))
    entries: list[list[TableRow]] = []
    for row in rows:
        if entries and len(entries[-1]) < len(builds) and _build(row) == builds[len(entries[-1])]:
            entries[-1].append(row)
        elif _build(row) == builds[0]:
            entries.append([row])
        else:
            return []
    firsts, seconds = [e[0] for e in entries], [e[1] for e in entries if len(e) > 1]
    are_full = len(rows) == len(entries) * len(headings)
    if builds[0] == builds[1]:
        only_first = set.intersection(*map(_coded, firsts)).difference(*map(_coded, seconds))
        is_named = all(len(filled(row.own)) == len(row.own) for row in headings)
        return entries if are_full and is_named and only_first else []
    is_known = tuple(column_names(headings[:1], ()).values()) == known
    # Second rows that hold what the first do may be records that share a cell.
    usual = set().union(*map(_shapes, firsts))
    are_unlike = 2 * sum(not _shapes(row) <= usual for row in seconds) > len(seconds)
    return entries if are_full or is_known or are_unlike else []


def _build(row: TableRow) -> list[tuple[int, int]]:
    return [(cell.column, cell.width) for cell in row.own]


def _coded(row: TableRow) -> set[int]:
    return {c.column for c in row.own if 3 * len(re.findall(r"\d", c.text)) >= len(c.text) > 0}


def _shapes(row: TableRow) -> set[tuple[int, str]]:
    """Returns how its numbers and dates are written, and where it has words instead."""
    coded = _coded(row)
    return {(c.column, shape_of(c.text) if c.column in coded else "") for c in filled(row.own)}
