"""Coverage measured from outside: against documents that the user knows to exist."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from crawler.columns.types import as_text, is_empty
from crawler.errors import CrawlerError, SettingsError
from crawler.harvest.state.documents import key_hash
from crawler.kinds import key_of_link_under
from crawler.reading.data import flattened
from crawler.settings.known_documents import HeldKeys, count_held, entries_of, read_list
from crawler.store import history, sources
from crawler.store.database import Database
from crawler.store.export import fields_of_changes

URL = re.compile(r"https?://", re.IGNORECASE)
Z_95 = 1.96
DISTINCT_SHARE = 0.95  # of a field's values: a register may list a few numbers twice
LONGEST_NAME = 300  # characters; a longer value is a text, and not worth holding in memory


@dataclass(frozen=True)
class KnownCoverage:
    known: int
    found: int
    coverage: float
    coverage_low: float
    coverage_high: float
    estimate: float | None  # the crawler's own
    missing: list[str]
    field: str | None  # that the entries were matched on, if not on keys and URLs


@dataclass(frozen=True)
class _Matching:
    keys: HeldKeys
    spelling: Callable[[str], str]  # the same for all entries that name one document


def audit_source(
    database: Database, name: str, path: Path, column: str | None, field: str | None = None
) -> KnownCoverage:
    with database.reading() as connection:
        source_id = sources.source_id_of(connection, name)
        estimate = history.progress_of(connection, source_id).coverage
        if not (held := history.names_of_held(connection, source_id)):
            raise CrawlerError(f"{name} has no documents yet. Harvest it first")
        text = read_list(path)
        if field is None:
            matching = _on_keys(held, sources.column_of(connection, source_id, "layout"))
            if not count_held(text, column, matching.keys):
                field = _likeliest_field(connection, name, text, column)
        if field is not None:
            matching = _on_field(field, _values_by_field(connection, name, field)[field], name)
    entries = {matching.spelling(e): e for e in entries_of(text, path, column, matching.keys)}
    missing = [entry for entry in entries.values() if not matching.keys.is_held(entry)]
    known, found = len(entries), len(entries) - len(missing)
    low, high = wilson_range(found, known)
    return KnownCoverage(known, found, found / known, low, high, estimate, missing, field)


def _on_keys(held: Sequence[history.AnyRow], layout: Mapping[str, Any]) -> _Matching:
    key_of_link = key_of_link_under(layout["learned"])
    hashes = {hashed for row in held for hashed in (row.key_hash, row.hit_hash)}
    hashes |= {
        key_hash(_url_key(row.url, key_of_link)) for row in held if row.url not in (None, row.key)
    }

    @cache
    def is_held(entry: str) -> bool:
        return key_hash(entry) in hashes or key_hash(_url_key(entry, key_of_link)) in hashes

    keys = HeldKeys(is_held, _like([row.key for row in held]), held[0].key)
    return _Matching(keys, lambda entry: _url_key(entry, key_of_link))


def _on_field(field: str, values: list[str], name: str) -> _Matching:
    if not values:
        raise SettingsError(
            f"No document of {name} has a value in {field}. `crawler fields {name}` lists them"
        )
    held = set(map(_loosely, values))
    return _Matching(HeldKeys(lambda e: _loosely(e) in held, _like(values), values[0]), _loosely)


def _likeliest_field(
    connection: sa.Connection, name: str, text: str, column: str | None
) -> str | None:
    """Of the fields that name a document. One such as a town would make any list seem held."""
    matches = {
        field: count_held(text, column, _on_field(field, values, name).keys)
        for field, values in _values_by_field(connection, name, None).items()
        if len(set(values)) >= DISTINCT_SHARE * len(values)
    }
    return max(filter(matches.get, matches), key=matches.__getitem__, default=None)


def _values_by_field(
    connection: sa.Connection, name: str, only: str | None
) -> dict[str, list[str]]:
    values = defaultdict(list)
    for _, change, fields in fields_of_changes(connection, name):
        for field, value in flattened(fields if change != "gone" else None):
            for each in value if isinstance(value, list) else [value]:
                is_short = not is_empty(each) and len(text := as_text(each)) <= LONGEST_NAME
                if is_short and only in (None, field):
                    values[field].append(text)
    return values


def _loosely(value: str) -> str:
    """Without its spaces, its case, and the leading zeros that a spreadsheet drops."""
    return "".join(value.split()).casefold().lstrip("0")


def wilson_range(found: int, known: int) -> tuple[float, float]:
    centre = found + Z_95**2 / 2
    spread = Z_95 * math.sqrt(found * (known - found) / known + Z_95**2 / 4)
    scale = known + Z_95**2
    return max(0.0, (centre - spread) / scale), min(1.0, (centre + spread) / scale)


def _url_key(entry: str, key_of_link: Callable[[str], str]) -> str:
    with suppress(ValueError):
        return key_of_link(entry) if URL.match(entry) else entry
    return entry


def _like(keys: list[str]) -> Callable[[str], bool]:
    """Tells entries that could name a document from headings and remarks."""
    shapes = (r"\d+", r"https?://.*", r"\S*\d\S*", r"\S+", r"(?s).*")
    shape = next(s for s in map(re.compile, shapes) if all(map(s.fullmatch, keys)))
    return lambda entry: bool(URL.match(entry) or shape.fullmatch(entry))
