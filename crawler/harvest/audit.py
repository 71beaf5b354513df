"""Coverage measured from outside: against documents that the user knows to exist."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from crawler.errors import CrawlerError
from crawler.harvest.state.documents import key_hash
from crawler.kinds import key_of_link_under
from crawler.settings.known_documents import HeldKeys, read_known
from crawler.store import history, sources
from crawler.store.database import Database

URL = re.compile(r"https?://", re.IGNORECASE)
Z_95 = 1.96


@dataclass(frozen=True)
class KnownCoverage:
    known: int
    found: int
    coverage: float
    coverage_low: float
    coverage_high: float
    estimate: float | None  # the crawler's own
    missing: list[str]


def audit_source(database: Database, name: str, path: Path, column: str | None) -> KnownCoverage:
    with database.reading() as connection:
        source_id = sources.source_id_of(connection, name)
        layout = sources.column_of(connection, source_id, "layout")
        estimate = history.progress_of(connection, source_id).coverage
        held = history.names_of_held(connection, source_id)
    if not held:
        raise CrawlerError(f"{name} has no documents yet. Harvest it first")
    key_of_link = key_of_link_under(layout["learned"])
    hashes = {hashed for row in held for hashed in (row.key_hash, row.hit_hash)}
    hashes |= {
        key_hash(_url_key(row.url, key_of_link)) for row in held if row.url not in (None, row.key)
    }

    @cache
    def is_held(entry: str) -> bool:
        return key_hash(entry) in hashes or key_hash(_url_key(entry, key_of_link)) in hashes

    keys = HeldKeys(is_held, _like([row.key for row in held]), held[0].key)
    entries = {_url_key(entry, key_of_link): entry for entry in read_known(path, column, keys)}
    missing = [entry for entry in entries.values() if not is_held(entry)]
    known, found = len(entries), len(entries) - len(missing)
    return KnownCoverage(
        known, found, found / known, *wilson_range(found, known), estimate, missing
    )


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
