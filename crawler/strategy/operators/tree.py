"""The parts of a source that were requested in this round, rebuilt from their sessions alone.

A part is the set of documents that one query matches.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import chain

from crawler.limits import may_be_rounded
from crawler.query import Ending, Query
from crawler.strategy.history import QueryProgress, Session
from crawler.strategy.limits import PageLimits
from crawler.strategy.operators.dialect import Group

FULL_PAGE = 0.8  # of the page size; sources leave some hits off
ROUNDING = 1.1  # a total may be this much too high
EMPTY_SPLITS = 4  # in a row, since one or two may be badly chosen words
SMALL = 3  # return limits; in a larger part, words that take all of it are likelier stop words
STOP_WORD = 0.15  # a word that is in this share of the documents, and finds nothing
UNCOUNTED = 2  # return limits: the size assumed for a part that overflows by an unknown amount


PART = "part"
NO_SPLIT = 0.92  # a term split that takes this share of what was left has split nothing
TELLING = 20  # matches; in a smaller part any word may be in all of them, or in none
SHARED = 0.3  # parts that should be disjoint and share this much show that something is wrong
SUSPICION_DECAY = 0.9  # what is left of the suspicion after each part that behaves


class Kind(StrEnum):
    ROOT = "root"  # the whole source; it has a query only where one lists everything
    SLICE = "slice"  # its parent, within a narrower range or one choice
    TERM_SPLIT = "term split"  # what is left of its parent and holds one of some words
    REST = "rest"  # what is left of its parent


@dataclass(slots=True)
class PartLimits:
    """What all the parts of a source are measured against."""

    paging: PageLimits
    highest: int = 0  # of the totals; some sources stop counting at the return limit


@dataclass(eq=False, slots=True)
class Part:
    """A part that overflows is cut into slices, or split word by word until the rest fits.

    Each term split excludes the words of the splits before it, here and further up. Once they are
    more than the source reads, it excludes the most useful of them, and is no longer `exact`.
    """

    limits: PartLimits
    number: int
    kind: Kind
    parent: "Part | None" = None
    progress: QueryProgress | None = None
    wanted: tuple[Group, ...] = ()
    exact: bool = True  # it shares no document with the parts beside it
    position: int = 0  # how many words its parent had split off before it
    share: float = 0.0  # of what was left of its parent, that its words were thought to hold
    known: int = 0  # if not exact: about how many of its matches were known at first
    foreign: int = 0  # and how many of those belong to earlier parts
    weight: float = 0.0  # the matches that it has taken from its parent

    cut: tuple[str, int] | None = None  # the range or select that slices it, and into how many
    slices: list["Part"] = field(default_factory=list)
    term_splits: list["Part"] = field(default_factory=list)
    rest: "Part | None" = None  # the latest
    split_words: list[str] = field(default_factory=list)
    useless: set[str] = field(default_factory=set)  # words that failed to split it
    taken: float = 0.0  # matches that went to term splits since its rest was last asked for

    abandoned: bool = False
    outgrown: bool = False  # it seemed to list everything, until other documents turned up
    settled: bool = False  # it fits, and was read to its end
    pages: list[tuple[int, ...]] = field(default_factory=list)  # its own and its descendants'
    new: int = 0  # documents that those pages brought

    @property
    def query(self) -> Query:
        return self.progress.query if self.progress else Query(None)

    @property
    def latest(self) -> "Part":
        """The part whose total last told how much is left of this one."""
        return self.rest or self

    @property
    def count(self) -> int | None:
        """Its number of matches, where the source states it and gives no cause for doubt."""
        progress = self.progress
        if not progress or not progress.total:
            return 0 if progress and progress.last_page == 0 else None
        total, limits = progress.total, self.limits
        stuck = total.count == limits.highest and total.count == limits.paging.limit
        return None if total.approximate or stuck or self.outgrown else total.count

    @property
    def overflows(self) -> bool:
        """Whether it is known to have more matches than the source will show."""
        progress, paging = self.progress, self.limits.paging
        if progress is None or self.outgrown:
            return True
        total, last, limit = progress.total, progress.last_page, paging.limit
        if last is not None and last < (paging.last_page or paging.deepest):
            return False
        if total and not limit:
            return last is not None and total.count > ROUNDING * last * paging.size
        if limit and (count := self.count) is not None:
            return count > limit
        if limit and total and total.count >= limit:
            return True
        room = min(paging.size, (limit or 0) % paging.size or paging.size)
        return len(progress.pages.get(paging.last_page or 0, ())) >= FULL_PAGE * room

    @property
    def size(self) -> int:
        """A guess at its number of matches."""
        progress = self.progress
        stated = progress.total.count if progress and progress.total else 0
        if self.count is None and self.overflows:
            return max(stated, UNCOUNTED * (self.limits.paging.limit or stated))
        return max(stated, progress.hits if progress else 0)

    @property
    def left(self) -> float:
        """A guess at the number of its own matches that no term split has taken."""
        latest = self.latest
        left = latest.size - latest.foreign - self.taken
        if self.parent and latest.count is None:
            term_splits = [split for split in self.term_splits[-2:] if split.number > latest.number]
            if len(term_splits) == 2:
                return min(left, size_shown_by(term_splits))
        return left

    @property
    def met_a_stop_word(self) -> bool:
        """Whether it is a split that should have held much, and so is empty for another reason."""
        return self.share > STOP_WORD and not self.size

    @property
    def rest_fits(self) -> bool:
        return self.rest is not None and not self.rest.overflows

    @property
    def is_unsplittable(self) -> bool:
        """Whether its latest splits took all or next to nothing, as among documents all alike."""
        latest = self.term_splits[-EMPTY_SPLITS:]
        if len(latest) < EMPTY_SPLITS or any(split.met_a_stop_word for split in latest):
            return False
        paging = self.limits.paging
        if all(split.abandoned for split in latest) and self.size <= SMALL * (paging.limit or 0):
            return True
        return sum(split.size for split in latest) <= max(EMPTY_SPLITS, paging.size // 8)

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


def size_shown_by(term_splits: list[Part]) -> float:
    """Returns how much was left of a part, if these splits held the shares expected of them."""
    return (1 + sum(split.size for split in term_splits)) / max(
        1e-6, sum(split.share for split in term_splits)
    )


class Tree:
    """The note of a part's first request describes it.

    "in" is its parent's number. With that goes "cut" for a slice, "words" and "share" for a term
    split, "rest", or nothing for the root's own query. A part that is not exact has "known" and
    "foreign".
    """

    def __init__(self, paging: PageLimits, first_number: int = 0) -> None:
        self._paging, self._limits = paging, PartLimits(paging)
        self.root = Part(self._limits, first_number, Kind.ROOT)
        self.numbered = {first_number: self.root}
        self.parts: dict[Query, Part] = {}
        self.changed = {self.root}  # since the frontier last looked
        self.not_filters: set[str] = set()  # ranges and selects that do not narrow a query
        self.failed_words: set[str] = set()  # words whose term split split nothing
        self.proven: set[str] = set()  # words whose term split did split
        self.suspicion = 0.0  # that the operators do not work as probed
        self.counted = self.shown = 0  # over the settled parts: their totals, and their documents
        self._sums: list[int] = []  # the size of the source, each time it was added up
        self._settled: set[int] = set()

    @property
    def next_number(self) -> int:
        return self.root.number + len(self.numbered)

    @property
    def added_size(self) -> int | None:
        """The size of the source, if several ways of counting it all gave the same number."""
        sums = self._sums
        agree = len(set(sums)) == 1 and (len(sums) > 1 or sums[0] == self.root.count)
        return sums[0] if agree and sums[0] >= (self.root.count or 0) else None

    def observe(self, session: Session) -> None:
        if total := session.answer.total:
            self._limits.highest = max(self._limits.highest, total.count)
        part = self.parts.get(session.request.query) or self._add(session)
        if part is None:
            return
        self.changed.add(part)
        if session.answer.ending is not Ending.FAILED:
            first = not part.pages
            self._credit(part, session.answer.documents, session.new)
            if first and part.parent:
                self._judge(part, part.parent, session.answer.ending is Ending.REJECTED)
            self._weigh(part)
            self._settle(part)

    def hold_list_to(self, hit: int) -> None:
        """Marks the list of everything as outgrown, if it ended short of the documents hit."""
        root = self.root
        ended = root.progress and root.progress.last_page and not root.overflows
        if ended and hit > root.size and root.progress and root.progress.finished:
            root.outgrown = True
            self.changed.add(root)

    def list_with(self, session: Session) -> Part:
        """Gives the root the query that lists everything."""
        self.root.progress = session.progress
        self.parts[session.request.query] = self.root
        return self.root

    def _add(self, session: Session) -> Part | None:
        note = session.request.note
        parent = self.numbered.get(note.get("in", -1)) if session.request.purpose == PART else None
        if parent is None or len(note) == 1:
            return parent and self.list_with(session)
        part = Part(self._limits, self.next_number, Kind.REST, parent, session.progress)
        part.wanted, part.position = parent.wanted, len(parent.split_words)
        part.exact = parent.exact and "known" not in note
        part.known, part.foreign = note.get("known", 0), note.get("foreign", 0)
        if "cut" in note:
            part.kind, parent.cut = Kind.SLICE, tuple(note["cut"])
            parent.slices.append(part)
        elif "words" in note:
            part.kind, part.wanted = Kind.TERM_SPLIT, (*parent.wanted, tuple(note["words"]))
            part.share = note["share"]
            part.exact = part.exact and not (parent.slices or parent.rest_fits)
            parent.term_splits.append(part)
            parent.split_words += note["words"]
        self.numbered[part.number] = self.parts[session.request.query] = part
        self.changed.add(parent)
        return part

    def _credit(self, part: Part, hits: tuple[int, ...], new: int) -> None:
        above: Part | None = part
        while above:
            above.pages.append(hits)
            above.new += new
            self.changed.add(above)
            above = above.parent

    def _judge(self, part: Part, parent: Part, rejected: bool) -> None:
        """Holds a new part's first page to what its parent's said."""
        self.suspicion += rejected and bool(part.wanted) and part.kind is not Kind.SLICE
        if part.kind is Kind.SLICE:
            self._judge_slice(part, parent)
        elif part.kind is Kind.TERM_SPLIT:
            self._judge_term_split(part, parent)
        elif not rejected and part.number > (parent.term_splits or [parent])[-1].number:
            parent.rest, parent.taken = part, 0.0
            if parent is self.root:
                self._add_up(part)

    def _judge_slice(self, part: Part, parent: Part) -> None:
        """Drops a control that gives two slices the same results: it sorts, or does nothing."""
        whole = parent.count
        for other in parent.slices[:3]:
            same_total = whole and part.count == other.count == whole
            same_hits = part.pages[0] and other.pages[:1] == part.pages[:1]
            if other is not part and parent.cut and (same_total or same_hits):
                self.not_filters.add(parent.cut[0])
                for each in parent.slices:
                    each.abandoned = True
                self.changed.update(parent.slices)
                parent.cut, parent.slices = None, []

    def _judge_term_split(self, part: Part, parent: Part) -> None:
        words, count, left = part.wanted[-1], part.count, parent.left
        comparable = part.exact and bool(parent.wanted and parent.latest.count and count)
        took_all = comparable and (count or 0) >= NO_SPLIT * left
        if count == 0 or took_all:
            self.failed_words.update(words if left >= TELLING or not parent.wanted else ())
        elif len(words) == 1 and (comparable or not parent.wanted):
            self.proven.update(words)
        if count == 0 or (took_all and part.overflows):
            # Excluding a word that the source ignores would only waste a place in later queries.
            part.abandoned = True
            parent.useless.update(words)
            if part is parent.term_splits[-1]:
                del parent.split_words[part.position :]

    def _weigh(self, part: Part) -> None:
        """Takes a split from what is left of its parent. Without totals, each page tells more."""
        parent = part.parent
        if part.kind is Kind.TERM_SPLIT and parent and not part.abandoned:
            weight = max(0, part.size - part.foreign)
            if parent.latest.number < part.number:
                parent.taken += weight - part.weight
            part.weight = weight

    def _add_up(self, rest: Part) -> None:
        pieces = [rest, *(split for split in self.root.term_splits if not split.abandoned)]
        counts = [piece.count or 0 for piece in pieces if piece.exact]
        # Rounded totals can add up by chance, and an empty rest may be one that was not understood.
        telling = len(counts) == len(pieces) and min(counts) >= TELLING
        if telling and not all(map(may_be_rounded, counts)):
            self._sums.append(sum(counts))

    def _settle(self, part: Part) -> None:
        progress, paging = part.progress, self._paging
        if part.settled or not progress or progress.last_page is None or not progress.finished:
            return
        may_be_cut_off = progress.last_page >= paging.deepest and not paging.limit
        unsure = not part.count or (part.parent and part.count == self._limits.highest)
        if part.overflows or (may_be_cut_off and unsure):
            return
        part.settled = True
        documents = progress.documents()
        if count := part.count:
            self.counted, self.shown = self.counted + count, self.shown + len(documents)
        # A document can have several options of a select.
        if part.exact and part.parent and len(documents) > 1 and not part.query.choices:
            shared = len(documents & self._settled) > SHARED * len(documents)
            self.suspicion = self.suspicion + 1 if shared else self.suspicion * SUSPICION_DECAY
            self._settled |= documents
