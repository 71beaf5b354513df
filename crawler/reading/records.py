"""Reads the hits of a JSON or XML response by a layout that is already known."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from crawler.messages import Response
from crawler.reading.api_metadata import error_in, find_next, read_total, says_last
from crawler.reading.data import parse_data, squeezed, strings
from crawler.reading.html import web_url
from crawler.reading.listing import (
    Entry,
    Listing,
    Verdict,
    blames_query,
    check_hit_count,
    is_cut_short,
)
from crawler.reading.selectors import value_at

_TAG = re.compile(r"</?([a-zA-Z][\w:]*)[^<>]*>")
_INLINE_TAGS = frozenset({"a", "b", "em", "i", "mark", "span", "strong", "sub", "sup", "u"})
_NOT_PROSE = re.compile(r"https?://\S+|[\d\W_TZ]*|[0-9a-f-]{16,}")
_BOOKKEEPING = re.compile(
    r"index|type|score|version|highlights?|explanation|record(schema|packing)"
)


@dataclass(frozen=True)
class RecordLayout:
    """JMESPaths: `hits`, `total`, `next` and `columns` from the top, the rest from a record."""

    hits: str
    keyed: bool = False  # the records are an object's values, under their ids
    columns: str | None = None  # the names, where a record is an array
    id: str | None = None
    link: str | None = None
    title: str | None = None
    text: str | None = None  # None: all of the record's prose
    fields: dict[str, str] = field(default_factory=dict)
    total: str | None = None
    next: str | None = None
    cursor_parameter: str | None = None
    required: tuple[str, ...] = ()  # the paths that every record had when they were learned
    inline: bool = True
    markup: bool = False  # the text is HTML
    nothing: str | None = None  # the outline of "nothing found", where that has no list of hits


def read_records(response: Response, layout: RecordLayout | None, query: str | None) -> Listing:
    data = parse_data(response)
    if data is None:
        return Listing(Verdict.UNKNOWN, message="it is not valid JSON or XML")
    if layout is None:
        return Listing(Verdict.UNKNOWN, message=error_in(data, response.status))
    records = records_in(data, layout)
    total = read_total(data, layout.total, response.headers)
    following = find_next(data, response, layout.next, layout.cursor_parameter)
    if records:
        entries = tuple(_entry(record, layout, response.url) for record in records)
        if lost := _lost_path(records, layout):
            return Listing(Verdict.UNKNOWN, message=f"its records have no `{lost}`")
        return Listing(Verdict.HITS, entries, total, following, says_last(data))
    if records is None and outline(data, query) == layout.nothing:
        return Listing(Verdict.NOTHING, total=total)
    if error := error_in(data, response.status):
        return Listing(Verdict.REJECTED if blames_query(error) else Verdict.UNKNOWN, message=error)
    if records is None and not (total and total.count == 0):
        return Listing(Verdict.UNKNOWN, message=f"it has no `{layout.hits}`")
    return Listing(Verdict.NOTHING, total=total, next=following)


def records_in(data: Any, layout: RecordLayout) -> list[Any] | None:
    """None where the place for them is missing."""
    found = value_at(layout.hits, data)
    if isinstance(found, dict) and layout.keyed:
        found = [{"key": key} | _named(record, None) for key, record in found.items()]
    elif isinstance(found, dict):  # XML cannot tell a list of one from its only member
        found = [found] if found else []
    if not isinstance(found, list):
        return None
    check_hit_count(len(found))
    names = value_at(layout.columns, data)
    return [_named(record, names) for record in found if record is not None]


def outline(data: Any, query: str | None) -> str:
    """The top-level keys and any error, which stay the same from one empty answer to the next."""
    if not isinstance(data, dict):
        return ""
    error = error_in(data, 200).replace(query or "\0", "")
    return " ".join([*sorted(data), error]).strip()


def text_of(value: Any, markup: bool = False) -> str:
    text = value if isinstance(value, str) else "\n".join(strings(value))
    if isinstance(value, int | float):
        text = str(value)
    if markup:
        text = html.unescape(_TAG.sub(lambda tag: "" if tag[1] in _INLINE_TAGS else "\n", text))
    return text.strip()


def _named(record: Any, names: Any) -> dict[str, Any]:
    if isinstance(record, dict):
        return record
    if not isinstance(record, list):
        return {"value": record}
    if isinstance(names, list) and len(names) == len(record):
        labels = (name.get("name") if isinstance(name, dict) else name for name in names)
        return dict(zip(map(str, labels), record, strict=True))
    return {f"column{number}": value for number, value in enumerate(record, 1)}


def _lost_path(records: list[Any], layout: RecordLayout) -> str | None:
    """A renamed key would otherwise turn every hit into a new or an empty document."""
    for path in layout.required if len(records) >= 5 else layout.required[:1]:
        if all(value_at(path, record) is None and path not in record for record in records):
            return path
    return None


def _entry(record: dict[str, Any], layout: RecordLayout, base: str) -> Entry:
    identifier = text_of(value_at(layout.id, record)) or None
    link = next(strings(value_at(layout.link, record)), None)
    title = " ".join(text_of(value_at(layout.title, record), layout.markup).split())
    if layout.text:
        text = text_of(value_at(layout.text, record), layout.markup)
    else:
        parts = dict.fromkeys(_prose(record))
        text = text_of([p for p in parts if p not in (identifier, link, title)], layout.markup)
    url = web_url(base, link) if link else None
    named = {name: value_at(path, record) for name, path in layout.fields.items()}
    whole = layout.inline and not (url and is_cut_short(text))
    return Entry(identifier, url, title, text, whole, record | named if named else record)


def _prose(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        if not _NOT_PROSE.fullmatch(value):
            yield value
    elif isinstance(value, list):
        for item in value:
            yield from _prose(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            if not _BOOKKEEPING.fullmatch(squeezed(key)):
                yield from _prose(item)
