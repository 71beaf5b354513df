"""A part of a source: the documents that one query matches."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import chain

from crawler.query import Query
from crawler.strategy.history import Reading
from crawler.strategy.operators.dialect import Group
from crawler.strategy.paging import Paging

FULL_PAGE = 0.8  # of the page size; sources leave some hits off
ROUNDING = 1.1  # a total may be this much too high
DRY_PEELS = 4
STOP_WORD = 0.15  # a word that is in this share of the documents, and finds nothing
UNCOUNTED = 2  # return limits: the size assumed for a part that overflows by an unknown amount


class Kind(StrEnum):
    ROOT = "root"  # the whole source; it has a query only where one lists everything
    SLICE = "slice"  # its parent, within a narrower range or one choice
    PEEL = "peel"  # what is left of its parent and holds one of some words
    REST = "rest"  # what is left of its parent


@dataclass(slots=True)
class Ruler:
    """What all the parts of a source are measured against."""

    paging: Paging
    highest: int = 0  # of the totals; some sources stop counting at the return limit


@dataclass(eq=False, slots=True)
class Part:
    """A part that overflows is cut into slices, or peeled word by word until the rest fits.

    Each peel excludes the words peeled before it, here and further up. Once they are more than the
    source reads, a peel excludes the most useful of them, and is no longer `exact`.
    """

    ruler: Ruler
    number: int
    kind: Kind
    parent: "Part | None" = None
    reading: Reading | None = None
    wanted: tuple[Group, ...] = ()
    exact: bool = True  # it shares no document with the parts beside it
    position: int = 0  # how many words its parent had peeled before it
    share: float = 0.0  # of what was left of its parent, that its words were thought to hold
    known: int = 0  # if not exact: about how many of its matches were known at first
    foreign: int = 0  # and how many of those belong to earlier parts
    weight: float = 0.0  # the matches that it has taken from its parent

    cut: tuple[str, int] | None = None  # the range or select that slices it, and into how many
    slices: list["Part"] = field(default_factory=list)
    peels: list["Part"] = field(default_factory=list)
    rest: "Part | None" = None  # the latest
    peeled: list[str] = field(default_factory=list)
    useless: set[str] = field(default_factory=set)  # words that failed to split it
    taken: float = 0.0  # matches that went to peels since its rest was last asked for

    abandoned: bool = False
    outgrown: bool = False  # it seemed to list everything, until other documents turned up
    settled: bool = False  # it fits, and was read to its end
    pages: list[tuple[int, ...]] = field(default_factory=list)  # its own and its descendants'
    new: int = 0  # documents that those pages brought

    @property
    def query(self) -> Query:
        return self.reading.query if self.reading else Query(None)

    @property
    def latest(self) -> "Part":
        """The part whose total last told how much is left of this one."""
        return self.rest or self

    @property
    def count(self) -> int | None:
        """Its number of matches, where the source states it and gives no cause for doubt."""
        reading = self.reading
        if not reading or not reading.total:
            return 0 if reading and reading.last_page == 0 else None
        total, ruler = reading.total, self.ruler
        stuck = total.count == ruler.highest and total.count == ruler.paging.limit
        return None if total.approximate or stuck or self.outgrown else total.count

    @property
    def overflows(self) -> bool:
        """Whether it is known to have more matches than the source will show."""
        reading, paging = self.reading, self.ruler.paging
        if reading is None or self.outgrown:
            return True
        total, last, limit = reading.total, reading.last_page, paging.limit
        if last is not None and last < (paging.last_page or paging.deepest):
            return False
        if total and not limit:
            return last is not None and total.count > ROUNDING * last * paging.size
        if limit and (count := self.count) is not None:
            return count > limit
        if limit and total and total.count >= limit:
            return True
        room = min(paging.size, (limit or 0) % paging.size or paging.size)
        return len(reading.pages.get(paging.last_page or 0, ())) >= FULL_PAGE * room

    @property
    def size(self) -> int:
        """A guess at its number of matches."""
        reading = self.reading
        stated = reading.total.count if reading and reading.total else 0
        if self.count is None and self.overflows:
            return max(stated, UNCOUNTED * (self.ruler.paging.limit or stated))
        return max(stated, reading.hits if reading else 0)

    @property
    def left(self) -> float:
        """A guess at the number of its own matches that no peel has taken."""
        latest = self.latest
        left = latest.size - latest.foreign - self.taken
        if self.parent and latest.count is None:
            peels = [peel for peel in self.peels[-2:] if peel.number > latest.number]
            if len(peels) == 2:
                return min(left, size_shown_by(peels))
        return left

    @property
    def met_a_stop_word(self) -> bool:
        """Whether it is a peel that should have held much, and so is empty for another reason."""
        return self.share > STOP_WORD and not self.size

    @property
    def rest_fits(self) -> bool:
        return self.rest is not None and not self.rest.overflows

    @property
    def is_stubborn(self) -> bool:
        """Whether its latest peels took next to nothing, as among documents that are all alike."""
        latest = self.peels[-DRY_PEELS:]
        if len(latest) < DRY_PEELS or any(peel.met_a_stop_word for peel in latest):
            return False
        return sum(peel.size for peel in latest) <= max(DRY_PEELS, self.ruler.paging.size // 8)

    @property
    def unsliced(self) -> int | None:
        """How many of its matches are in none of its slices, where the totals tell."""
        whole, counts = self.count, [each.count for each in self.slices]
        return None if whole is None or None in counts else whole - sum(filter(None, counts))

    def lineage(self) -> Iterator["Part"]:
        part: Part | None = self
        while part:
            yield part
            part = part.parent

    def documents(self) -> set[int]:
        return set(chain.from_iterable(self.pages))


def size_shown_by(peels: list[Part]) -> float:
    """How much was left of a part, if these peels held the shares that they were thought to."""
    return (1 + sum(peel.size for peel in peels)) / max(1e-6, sum(peel.share for peel in peels))
