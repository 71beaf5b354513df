"""Makes one document of a record's first page and its further parts."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import dropwhile
from typing import Any

from crawler.messages import Response
from crawler.reading.documents import DocumentText
from crawler.source import Document

SHORTEST_OPENING = 40  # characters of a line that a later part may repeat and go on from


def joined(first: Document, parts: Sequence[tuple[Response, DocumentText]]) -> Document:
    if not parts:
        return first
    lines = (first.text or "").splitlines()
    fields, files = dict(first.fields), {file.url: file for file in first.files}
    for _, part in parts:
        own = own_lines(part, [first.title, *lines])
        lines = [line for line in lines if not _is_opening_of(line, own)] + own
        for name, value in part.fields.items():
            fields[name] = _both(fields[name], value) if name in fields else value
        files |= {file.url: file for file in part.files if file.url not in files}
    said = replace(first, text="\n".join(lines), fields=fields, files=tuple(files.values()))
    return replace(said, later_pages=tuple(response for response, _ in parts))


def own_lines(part: DocumentText, earlier: Sequence[str]) -> list[str]:
    """Returns its lines, less those at either end that earlier parts have.

    One in the middle stays, since it may be a cell of a table.
    """
    is_held = set(earlier).__contains__
    lines = list(dropwhile(is_held, (part.text or "").splitlines()))
    return list(dropwhile(is_held, reversed(lines)))[::-1]


def _is_opening_of(line: str, later: list[str]) -> bool:
    opening = line.rstrip(".… ")
    return len(opening) >= SHORTEST_OPENING and any(each.startswith(opening) for each in later[:5])


def _both(earlier: Any, later: Any) -> Any:
    """A table that goes on over pages gets all its rows. Of other values, the first holds."""
    if not all(isinstance(each, list) and isinstance(each[0], dict) for each in (earlier, later)):
        return earlier
    return earlier + [row for row in later if row not in earlier]
