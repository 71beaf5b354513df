"""Notices stubs: values that many documents lose in one way, which is no news about any of them.

One document cannot tell a stub from an edit. So a revision that loses a value waits for others.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from crawler.errors import Trouble
from crawler.harvest.likeness import resembles
from crawler.harvest.state.crawl import Crawl
from crawler.harvest.state.records import TEXT, TITLE, Record, changes_between
from crawler.harvest.stored_files import successors
from crawler.reading.data import flattened
from crawler.reading.terms import split_words
from crawler.source import Attachment, FileState
from crawler.store.history import AnyRow

FEW = 5  # documents, as for those that are gone
FEW_SHARE = 0.05  # of those checked, so that a large source's edits do not add up to many
MOST_WAITING = 50  # revisions, each with its responses: ten times what it takes to show a stub
MUCH_SHORTER = 0.7  # of the stored text; a teaser is seldom over half
PARAGRAPH = 200  # characters: a short abstract, which counts however long the rest is
_DATE = re.compile(r".{0,40}\b(?:19|20)\d\d(?!\d).{0,40}")  # the edits of one day all get its date
FILE = "file"


class Way(StrEnum):
    EMPTY = "is now missing"
    CUT = "is now only the start of the stored one"
    SAME = "now says"


@dataclass(frozen=True)
class Loss:
    """How a value has lost what it said. It is equal for the documents that one fault has hit."""

    name: str
    way: Way
    opening: str = ""  # of what it now says

    def __str__(self) -> str:
        said = f" {self.opening!r}" if self.opening else ""
        return f"`{self.name.removeprefix('.')}` {self.way}{said}, as in many documents"


@dataclass(frozen=True)
class _Lost:
    loss: Loss
    before: int  # a hash of the stored value
    places: tuple[int, int] | None = None  # of a file, and of the stored one
    is_known: bool = False  # as a stub, from an earlier run


# Is given why the page or record is a stub, if it is, and the same for files by their two places.
Decide = Callable[[str | None, dict[tuple[int, int], str]], object]


class Stubs:
    def __init__(self, crawl: Crawl) -> None:
        self._crawl = crawl
        self.waiting: dict[int, tuple[AnyRow, list[_Lost], Decide]] = {}
        self._values: dict[Loss, set[int]] = defaultdict(set)  # the distinct ones that were lost
        self._suspects: set[int] = set()

    def judge(
        self,
        stored: AnyRow,
        found: Record,
        decide: Decide,
        files: Sequence[Attachment] = (),
        held: Sequence[Attachment] = (),
    ) -> None:
        """Calls `decide`: at once if nothing is lost, and otherwise when others have been seen."""
        self.waiting.pop(stored.number, None)
        is_guarded = self._is_guarded(stored)
        lost = [*self._lost_by(stored, found), *_lost_files(held, files)] if is_guarded else []
        if not lost:
            decide(None, {})
            return
        for each in lost:
            self._values[each.loss].add(each.before)
        self._suspects.add(stored.number)
        self.waiting[stored.number] = stored, lost, decide
        if len(self.waiting) > MOST_WAITING:
            self._decide(next(iter(self.waiting)))

    def settle(self) -> None:
        """Decides all that wait."""
        for number in list(self.waiting):
            self._decide(number)

    def keep_stored(self, stored: AnyRow, why: str) -> None:
        cause = f"{stored.key[:200]} stays as it was stored: {why}"
        self._crawl.note_trouble("document", Trouble(cause))
        self._crawl.documents.note_unchecked(stored.number)

    def _decide(self, number: int) -> None:
        stored, lost, decide = self.waiting.pop(number)
        few = max(FEW, FEW_SHARE * (self._crawl.documents.unchanged + len(self._suspects)))
        stubs = [each for each in lost if each.is_known or len(self._values[each.loss]) > few]
        if self._crawl.documents.state_of(number) == stored.state:
            why = next((str(each.loss) for each in stubs if not each.places), None)
            decide(why, {each.places: str(each.loss) for each in stubs if each.places})

    def _is_guarded(self, stored: AnyRow) -> bool:
        """Not where the user accepts any loss, or has chosen other values by new settings."""
        crawl, refresh = self._crawl, self._crawl.settings.refresh
        is_reread = stored.read_under not in (None, crawl.originals.read_under)
        return not (is_reread or crawl.has_new_settings or refresh.max_gone == 1)

    def _lost_by(self, stored: AnyRow, found: Record) -> Iterator[_Lost]:
        rules = self._crawl.rules
        before, after = _values(stored), _values(found)
        optional = {f".{name}" for name in self._crawl.settings.optional_fields}
        for name in set(changes_between(stored, found, rules.varying)) - optional:
            old, new = before.get(name, ""), after.get(name, "")
            if loss := _loss_of_text(name, old, new) if name == TEXT else _loss(name, old, new):
                is_emptied_field = loss.way is Way.EMPTY and name != TEXT
                yield _Lost(loss, stored.number if is_emptied_field else hash(_less(old, new)))


def _values(record: Record) -> dict[str, str]:
    fields = {f".{path}": str(v) for path, v in flattened(record.fields) if v not in (None, [])}
    return {TITLE: record.title, TEXT: record.text or ""} | fields


def _lost_files(held: Sequence[Attachment], files: Sequence[Attachment]) -> Iterator[_Lost]:
    before, after = ({file.sha256 for file in each} for each in (held, files))
    old = {at: file for at, file in enumerate(held) if file.text and file.sha256 not in after}
    read = (FileState.READ, FileState.COPY)  # two stubs in one document are a file and its copy
    new = {at: f for at, f in enumerate(files) if f.state in read and f.sha256 not in before}
    texts = {file.sha256: file.text for file in files if file.text}
    for at, place in successors(new, old):
        text = old[place].text or ""
        if loss := _loss_of_text(FILE, text, texts.get(new[at].sha256, "")):
            yield _Lost(loss, hash(text), (at, place), old[place].error == str(loss))


def _loss_of_text(name: str, old: str, new: str) -> Loss | None:
    """Goes by the lines that differ, since a stub leaves the title and the labels standing."""
    lost = _less(old, new)
    is_much = len(lost) > min(PARAGRAPH, (1 - MUCH_SHORTER) * len(old))
    return _loss(name, lost, _less(new, old)) if is_much else None


def _less(text: str, other: str) -> str:
    lines = set(other.split("\n"))
    return "\n".join(line for line in text.split("\n") if line not in lines)


def _loss(name: str, old: str, new: str) -> Loss | None:
    old, new = old.strip(), new.strip()
    if not (old and new):
        return Loss(name, Way.EMPTY) if old else None
    shared = next((at for at, letter in enumerate(new) if old[at : at + 1] != letter), len(new))
    is_short = len(new) < MUCH_SHORTER * len(old) or new[shared:].strip() in ("...", "…")
    if is_short and shared > len(new) / 2:
        return Loss(name, Way.CUT)
    if _DATE.fullmatch(old) and _DATE.fullmatch(new):
        return None
    is_edit = resembles(set(split_words(old)), set(split_words(new)))
    return None if is_edit else Loss(name, Way.SAME, new[:80])
