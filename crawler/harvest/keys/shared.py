"""Tests that a key names one document, and gives a finer key to records that share one.

Two hits with one key may be two records, one record that was edited, or one record with a score
for each query. They are two only if the first comes back unchanged when it is asked for again.
"""

import re
from collections import Counter, OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import blake2b
from urllib.parse import quote

from crawler.harvest.likeness import resembles
from crawler.harvest.state.records import (
    FRAGMENT,
    PATH,
    TEXT,
    TITLE,
    Record,
    RecordRules,
    Values,
    differences,
    field_values,
    may_depend_on_query,
    values_of,
)
from crawler.phrases.parameters import MAY_TELL_RECORDS_APART
from crawler.query import Query
from crawler.reading.terms import split_words
from crawler.source import Content, Hit, KeyKind

REMEMBERED = 1000  # the latest keys: one page of the largest size
# A value varies with the query if it did in one of five repeated hits. One that varies at all does
# so in most of them, and edits within a round are far rarer.
COMPARED_FIRST, VARYING_SHARE, FEWEST_VARIATIONS = 20, 0.2, 3
LONGEST_PART = 80  # characters; a longer value goes into a key as its digest

_FRACTION = re.compile(r"-?\d*\.\d+(e-?\d+)?")
_TIME = re.compile(r"(?i)date|time|modified|updated")


@dataclass(frozen=True)
class PageAddress:
    query: Query
    number: int = 1
    cursor: str | None = None


@dataclass(frozen=True, slots=True)
class _Sighting:
    page: PageAddress
    answer: int  # counts the pages of results
    title: str
    hashes: dict[str, int]


@dataclass(frozen=True)
class Conflict:
    """A hit whose key is held by what seems to be another record."""

    hit: Hit
    holder: dict[str, int]  # the hashes of that record's values
    page: PageAddress  # where it was seen


class SharedKeys:
    def __init__(self, rules: RecordRules) -> None:
        self._rules = rules
        self._latest: OrderedDict[str, _Sighting] = OrderedDict()
        self._answers = self._compared = 0
        self._variations: Counter[str] = Counter()
        self.inseparable: set[str] = set()  # keys of several records that no value tells apart

    def forget_sightings(self) -> None:
        self._latest.clear()

    def notice(self, page: PageAddress, hits: Sequence[Hit]) -> list[Conflict]:
        """Compares each hit with the last one that had its key."""
        conflicts, self._answers = [], self._answers + 1
        for hit in hits:
            if not (hit.title or hit.text or field_values(hit) or page.query.is_listing):
                continue  # the site went straight to its only hit, so there is nothing to compare
            hashes, last = _hashes(hit), self._latest.pop(hit.key, None)
            sighting = _Sighting(page, self._answers, hit.title, hashes)
            if last and last.hashes != hashes and self._may_be_another(last, page, hit, hashes):
                conflicts.append(Conflict(hit, last.hashes, last.page))
                sighting = last
            elif last and last.page.query != page.query:
                self._count_variations(differences(last.hashes, hashes))
            self._latest[hit.key] = sighting
            if len(self._latest) > REMEMBERED:
                self._latest.popitem(last=False)
        return conflicts

    def conflict_with(self, stored: Record, hit: Hit) -> Conflict | None:
        """For a key that was not seen lately. Its holder is looked for by its longest word."""
        words = split_words(stored.title or stored.text or "")
        if hit.key in self._latest or not words or not _is_unlike(stored, hit):
            return None
        if hit.content is Content.LINKED and hit.url == stored.url:
            return None
        return Conflict(hit, _hashes(stored), PageAddress(Query(max(words, key=len))))

    def settle(self, conflict: Conflict, again: Sequence[Hit], page: Sequence[Hit]) -> bool:
        """Learns a finer key if the holder is among the hits `again`. Says whether it did."""
        hit, theirs = conflict.hit, _hashes(conflict.hit)
        for holder in (other for other in again if other.key == hit.key):
            hashes = _hashes(holder)
            lasting = [
                n for n in differences(hashes, theirs) if hashes.get(n) == conflict.holder.get(n)
            ]
            if hit.content is Content.LINKED and hashes[TITLE] != theirs[TITLE]:
                lasting = differences(hashes, theirs)  # its stored title and link are its page's
            lasting = [n for n in lasting if not _repeats_query(n, holder, conflict.page.query)]
            parts = [name for name in lasting if self._could_be_part(name, holder, hit, page)]
            if parts:
                self._rules.key_parts.append(min(parts, key=lambda n: _unfitness(n, holder, hit)))
                self._variations.clear()  # it was other records that differed
                self._rules.varying, self._compared = None, 0
                return True
            if TEXT in lasting and hit.key_kind is KeyKind.WORDS:
                self.inseparable.add(hit.key)
        return False

    def _may_be_another(
        self, last: _Sighting, page: PageAddress, hit: Hit, hashes: dict[str, int]
    ) -> bool:
        names = differences(last.hashes, hashes)
        if hit.content is Content.LINKED and hit.key_kind is not KeyKind.WORDS:
            names = [name for name in names if name[0] in "?/"]
        if last.page.query == page.query and (last.page != page or last.answer == self._answers):
            return any(not may_depend_on_query(name) for name in names)
        return bool(names) and _differ(last.title, hit.title)

    def _count_variations(self, names: list[str]) -> None:
        self._compared += 1
        self._variations.update(names)
        if self._compared >= COMPARED_FIRST and (names or self._rules.varying is None):
            least = max(FEWEST_VARIATIONS, VARYING_SHARE * self._compared)
            found = {name for name, times in self._variations.items() if times >= least}
            self._rules.varying = sorted(found.union(self._rules.varying or ()))

    def _could_be_part(self, name: str, holder: Hit, hit: Hit, page: Sequence[Hit]) -> bool:
        """A value that depends on the query would give one record ever more keys."""
        varying, is_namesake = self._rules.varying, not _differ(holder.title, hit.title)
        column = [values_of(each).get(name, "") for each in page]
        if name in self._rules.key_parts or may_depend_on_query(name) or _is_rank(column):
            return False
        if hit.content is Content.LINKED and name[0] not in "?/":
            return False  # one link is one document
        if name in (TITLE, TEXT):
            is_fixed = name not in (varying or ()) and (varying is not None or not is_namesake)
            return is_fixed and (hit.key_kind is not KeyKind.ID or not is_namesake)
        if name[0] in "?/" and is_namesake:  # a collection or a year, and not a click's number
            return name not in (varying or ()) and 2 * len(set(column)) <= len(column)
        value = values_of(hit).get(name, "")
        is_prose = len(value) > LONGEST_PART and name[0] == "."
        return not (is_prose or _FRACTION.fullmatch(value) or "</" in value)


def finer_keys(key: str, values: Values, parts: Sequence[str]) -> list[str]:
    """The key, and then the same with each further part."""
    keys = [key]
    for name in parts:
        value = values.get(name, "")
        if len(value) > LONGEST_PART:
            value = blake2b(value.encode(errors="replace"), digest_size=8).hexdigest()
        if name == FRAGMENT:
            keys.append(f"{keys[-1]}#{value}")
            continue
        mark = "#" if name[0] != "?" else "&" if "?" in keys[-1] else "?"
        label = "link" if name == PATH else name.lstrip(".?")
        keys.append(f"{keys[-1]}{mark}{label}={quote(value, safe=':/ ', errors='replace')}")
    return keys


def has_parts_of(holder: Record, hit: Hit, parts: Sequence[str]) -> bool:
    """Whether the holder of a key is this hit's record."""
    held, values = values_of(holder), values_of(hit)
    if all(held.get(name) == values.get(name) for name in parts):
        return True
    # A fetched document is stored under its page's address, which may lack a part.
    is_silent = all(held.get(name) in (None, values.get(name)) for name in parts if name != PATH)
    return hit.content is Content.LINKED and is_silent and not _is_unlike(holder, hit)


def _hashes(record: Record) -> dict[str, int]:
    return {name: hash(value) for name, value in values_of(record).items()}


def _differ(one: str, other: str) -> bool:
    """A title may start with its rank, or be cut short."""
    if one == other:
        return False
    mine, theirs = (re.sub(r"^\d+[.)] |</?\w+>|[….]+$", "", title) for title in (one, other))
    is_cut = any(title.endswith(("…", "...")) for title in (one, other))
    return not (mine.startswith(theirs) or theirs.startswith(mine)) if is_cut else mine != theirs


def _is_unlike(stored: Record, hit: Hit) -> bool:
    held = set(split_words(f"{stored.title} {stored.text or ''}"))
    said = set(split_words(f"{hit.title} {hit.text}"))
    return (not hit.title or _differ(stored.title, hit.title)) and not resembles(said, held)


def _repeats_query(name: str, hit: Hit, query: Query) -> bool:
    """Whether a parameter of the hit's link only says what was searched for."""
    value = values_of(hit).get(name, "").casefold()
    return name[0] == "?" and value == (query.text or "").casefold() != ""


def _is_rank(column: list[str]) -> bool:
    if len(column) < 4 or not all(re.fullmatch(r"[0-9]{1,5}", value) for value in column):
        return False
    return len({int(value) - place for place, value in enumerate(column)}) == 1


def _unfitness(name: str, holder: Hit, hit: Hit) -> tuple[bool, ...]:
    """Least for the value that an edit is least likely to change."""
    is_lacking = not (values_of(hit).get(name) and values_of(holder).get(name))
    return (
        name == TEXT,
        name == TITLE,
        is_lacking,
        bool(_TIME.search(name)),
        name != FRAGMENT,
        not MAY_TELL_RECORDS_APART.search(name),
        name[0] == ".",
    )
