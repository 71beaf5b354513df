"""Notices that a field which was always filled has gone empty, as it does when a layout changes."""

import logging
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from crawler.errors import Trouble
from crawler.harvest.state.crawl import Crawl
from crawler.harvest.state.records import may_depend_on_query
from crawler.reading.data import leaves
from crawler.store.history import AnyRow
from crawler.strategy.interfaces import Stop, StopReason

log = logging.getLogger(__name__)

FILLED_IN_A_ROW = 30  # a field that one record in ten lacks gets so far once in 24 sources
EMPTY_IN_A_ROW = 20  # and then is empty so often in a row only if records come sorted by kind
KEPT_THAT_STALL = 10  # so many documents do not lose one field by their own edits
Fields = Mapping[str, Any] | None


class FilledFields:
    """For one `place` where fields are read: the hits, or the documents' own pages."""

    def __init__(self, crawl: Crawl, place: str) -> None:
        self._crawl, self._place = crawl, place
        self._candidates: set[str] | None = None
        self._seen: set[str] = set()
        self._empty: Counter[str] = Counter()  # in a row, for each field
        self._kept: dict[int, set[str]] = {}  # by number, with what each would lose

    def notice(self, records: Iterable[tuple[str, Fields]]) -> None:
        """Takes each record's key and fields."""
        known = self._crawl.rules.always_filled
        for key, fields in records:
            filled = _filled(fields)
            if self._place not in known:
                self._learn(key, filled)
                continue
            # Back after a short gap: some records simply have none.
            optional = {name for name in filled if 0 < self._empty.pop(name, 0) < EMPTY_IN_A_ROW}
            if optional:
                known[self._place] = sorted(set(known[self._place]) - optional)
            for name in self._watched() - filled:
                self._empty[name] += 1
                if self._empty[name] == EMPTY_IN_A_ROW:
                    warning = f"the field `{name}` was always filled, and is now empty"
                    log.warning("%s: %s", self._crawl.name, warning)
                    self._crawl.note_trouble("field", Trouble(f"{warning} in {key[:200]}"))

    def keeps_stored(self, stored: AnyRow, fields: Fields) -> bool:
        """Whether the stored document must stay as it is, since these fields would empty one."""
        if lost := (self._watched() & _filled(stored.fields)) - _filled(fields):
            self._kept[stored.number] = lost
            self._crawl.documents.note_unchecked(stored.number)
        return bool(lost)

    def qualify(self, stop: Stop) -> Stop:
        watched = self._watched()
        kept = [lost & watched for lost in self._kept.values() if lost & watched]
        names = {name for name, times in self._empty.items() if times >= EMPTY_IN_A_ROW}
        if not (names := names.union(*kept)):
            return stop
        left = f"Stored documents that would lose them are left as they were ({len(kept):,}). "
        detail = (
            f"{stop.detail}; but fields that were always filled are now empty: "
            f"{', '.join(sorted(names))}. The site's layout has probably changed. "
            f"{left if kept else ''}Give their new place with `fields` in the source file, or list "
            "them in `optional_fields`"
        )
        return Stop(StopReason.STALLED if len(kept) >= KEPT_THAT_STALL else stop.reason, detail)

    def _learn(self, key: str, filled: set[str]) -> None:
        self._candidates = filled if self._candidates is None else self._candidates & filled
        self._seen.add(key)
        if len(self._seen) == FILLED_IN_A_ROW:
            names = (name for name in self._candidates if not may_depend_on_query(name))
            self._crawl.rules.always_filled[self._place] = sorted(names)

    def _watched(self) -> set[str]:
        rules = self._crawl.rules
        varying = (name.removeprefix(".") for name in rules.varying or ())
        names = set(rules.always_filled.get(self._place, ()))
        return names.difference(varying, self._crawl.settings.optional_fields)


def _filled(fields: Fields) -> set[str]:
    return {
        ".".join(keys) for keys, value in leaves(dict(fields or {})) if value not in (None, "", [])
    }
