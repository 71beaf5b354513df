"""Notices that a field which was always filled has gone empty, as it does when a layout changes."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from crawler.errors import Trouble
from crawler.harvest.state.crawl import Crawl
from crawler.harvest.state.records import may_depend_on_query
from crawler.omissions import Omission
from crawler.reading.data import leaves
from crawler.store.history import AnyRow

log = logging.getLogger(__name__)

FILLED_IN_A_ROW = 30  # a field that one record in ten lacks gets so far once in 24 sources
EMPTY_IN_A_ROW = 20  # and then is empty so often in a row only if records come sorted by kind
KEPT_THAT_STALL = 10  # so many documents do not lose one field by their own edits
FILLED_FOR_EACH_EDIT = 10  # records that still have a field, to show that the layout still holds
ADVICE = "Give their new place with `fields` in the source file, or list them in `optional_fields`"
Fields = Mapping[str, Any] | None


class FilledFields:
    """For one `place` where fields are read: the hits, or the documents' own pages."""

    def __init__(self, crawl: Crawl, place: str) -> None:
        self._crawl, self._place = crawl, place
        self._candidates: set[str] | None = None
        self._seen: set[str] = set()
        self._empty: Counter[str] = Counter()  # in a row, for each field
        self._filled: Counter[str] = Counter()  # in this run
        self._lost: Counter[str] = Counter()  # by stored documents
        self._kept: dict[int, set[str]] = {}  # by number, with what each would lose
        self._revisions: dict[int, tuple[AnyRow, Callable[[], object]]] = {}  # of the first few
        self._warned: set[str] = set()

    def notice(self, records: Iterable[tuple[str, Fields, bool]]) -> None:
        """Takes each record's key and fields, and whether it is new."""
        known = self._crawl.rules.always_filled
        # Later, gaps are what a new layout on only some of the pages looks like.
        is_learning = self._crawl.sessions.round == 1 or self._candidates is not None
        for key, fields, is_new in records:
            filled = _filled(fields)
            self._filled.update(filled.intersection(known.get(self._place, ())))
            if self._place not in known:
                self._learn(key, filled)
                is_learning = True
                continue
            if not (is_new or is_learning):
                continue
            # Back after a short gap: some records simply have none.
            optional = {name for name in filled if 0 < self._empty.pop(name, 0) < EMPTY_IN_A_ROW}
            if optional and is_learning:
                known[self._place] = sorted(set(known[self._place]) - optional)
            for name in self._watched() - filled:
                self._empty[name] += 1
                if self._empty[name] == EMPTY_IN_A_ROW:
                    self._warn(name, key)

    def keeps_stored(self, stored: AnyRow, fields: Fields, revise: Callable[[], object]) -> bool:
        """Whether the stored document must stay as it is, since these fields would empty one.

        `accept_edits` calls `revise` if that turns out to be the document's own edit.
        """
        self._lost.subtract(self._kept.pop(stored.number, ()))
        self._revisions.pop(stored.number, None)
        if not (lost := (self._watched() & _filled(stored.fields)) - _filled(fields)):
            return False
        self._kept[stored.number] = lost
        self._lost.update(lost)
        self._crawl.documents.note_unchecked(stored.number)
        if common := [name for name in lost if self._lost[name] >= KEPT_THAT_STALL]:
            for name in common:
                self._warn(name, stored.key)
        else:
            self._revisions[stored.number] = stored, revise
        return True

    def accept_edits(self) -> bool:
        """Revises the few documents that lost what many others still have. Returns whether any."""
        rare = {
            name
            for name, times in self._lost.items()
            if times < KEPT_THAT_STALL and times * FILLED_FOR_EACH_EDIT <= self._filled[name]
        }
        edited = [number for number in self._revisions if self._kept[number] <= rare]
        for number in edited:
            stored, revise = self._revisions.pop(number)
            self._lost.subtract(self._kept.pop(number))
            if self._crawl.documents.state_of(number) == stored.state:
                revise()
        return bool(edited)

    def omissions(self) -> Iterator[Omission]:
        watched = self._watched()
        kept = [lost & watched for lost in self._kept.values() if lost & watched]
        names = {name for name, times in self._empty.items() if times >= EMPTY_IN_A_ROW}
        if not (names := names.union(*kept)):
            return
        example = (
            f"fields that were always filled are now empty: {', '.join(sorted(names))}. The site's "
            "layout has probably changed"
        )
        if kept:
            example += (
                f". Stored documents that would lose them are left as they were ({len(kept):,})"
            )
        stale = None if len(kept) >= KEPT_THAT_STALL else 0  # so may all the unvisited ones be
        yield Omission("empty field", len(names), example, ADVICE, documents=stale)

    def _warn(self, name: str, key: str) -> None:
        if name not in self._warned:
            self._warned.add(name)
            warning = f"the field `{name}` was always filled, and is now empty"
            log.warning("%s: %s", self._crawl.name, warning)
            self._crawl.note_trouble("field", Trouble(f"{warning} in {key[:200]}"))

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
