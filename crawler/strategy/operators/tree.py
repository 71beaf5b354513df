"""The parts that were asked for in this round, rebuilt from their sessions alone."""

from crawler.query import Ending, Query
from crawler.strategy.history import Session
from crawler.strategy.operators.parts import Kind, Part, Ruler
from crawler.strategy.paging import Paging

PART = "part"
NO_SPLIT = 0.92  # a peel that takes this share of what was left has split nothing
TELLING = 20  # matches; in a smaller part any word may be in all of them, or in none
SHARED = 0.3  # parts that should be disjoint and share this much show that something is wrong
FORGIVENESS = 0.9  # what is left of the suspicion after each part that behaves


class Tree:
    """The note of a part's first ask describes it.

    "in" is its parent's number. With that goes "cut" for a slice, "words" and "share" for a peel,
    "rest", or nothing for the root's own query. A part that is not exact has "known" and "foreign".
    """

    def __init__(self, paging: Paging, first_number: int = 0) -> None:
        self._paging, self._ruler = paging, Ruler(paging)
        self.root = Part(self._ruler, first_number, Kind.ROOT)
        self.numbered = {first_number: self.root}
        self.parts: dict[Query, Part] = {}
        self.changed = {self.root}  # since the frontier last looked
        self.not_filters: set[str] = set()  # ranges and selects that do not narrow a query
        self.duds: set[str] = set()  # words whose peel split nothing
        self.proven: set[str] = set()  # words whose peel did split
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
            self._ruler.highest = max(self._ruler.highest, total.count)
        part = self.parts.get(session.ask.query) or self._add(session)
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
        """A list that ended short of the documents hit stops at a limit, or shows the latest."""
        root = self.root
        ended = root.reading and root.reading.last_page and not root.overflows
        if ended and hit > root.size and root.reading and root.reading.finished:
            root.outgrown = True
            self.changed.add(root)

    def list_with(self, session: Session) -> Part:
        """Gives the root the query that lists everything."""
        self.root.reading = session.reading
        self.parts[session.ask.query] = self.root
        return self.root

    def _add(self, session: Session) -> Part | None:
        note = session.ask.note
        parent = self.numbered.get(note.get("in", -1)) if session.ask.purpose == PART else None
        if parent is None or len(note) == 1:
            return parent and self.list_with(session)
        part = Part(self._ruler, self.next_number, Kind.REST, parent, session.reading)
        part.wanted, part.position = parent.wanted, len(parent.peeled)
        part.exact = parent.exact and "known" not in note
        part.known, part.foreign = note.get("known", 0), note.get("foreign", 0)
        if "cut" in note:
            part.kind, parent.cut = Kind.SLICE, tuple(note["cut"])
            parent.slices.append(part)
        elif "words" in note:
            part.kind, part.wanted = Kind.PEEL, (*parent.wanted, tuple(note["words"]))
            part.share = note["share"]
            part.exact = part.exact and not (parent.slices or parent.rest_fits)
            parent.peels.append(part)
            parent.peeled += note["words"]
        self.numbered[part.number] = self.parts[session.ask.query] = part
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
        elif part.kind is Kind.PEEL:
            self._judge_peel(part, parent)
        elif not rejected and part.number > (parent.peels or [parent])[-1].number:
            parent.rest, parent.taken = part, 0.0
            if parent is self.root:
                self._add_up(part)

    def _judge_slice(self, part: Part, parent: Part) -> None:
        """Two slices that are the same show a control that sorts, or does nothing."""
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

    def _judge_peel(self, part: Part, parent: Part) -> None:
        words, count, left = part.wanted[-1], part.count, parent.left
        comparable = part.exact and bool(parent.wanted and parent.latest.count and count)
        took_all = comparable and (count or 0) >= NO_SPLIT * left
        if count == 0 or took_all:
            self.duds.update(words if left >= TELLING or not parent.wanted else ())
        elif len(words) == 1 and (comparable or not parent.wanted):
            self.proven.update(words)
        if count == 0 or (took_all and part.overflows):
            # Excluding a word that the source ignores would only waste a place in later queries.
            part.abandoned = True
            parent.useless.update(words)
            if part is parent.peels[-1]:
                del parent.peeled[part.position :]

    def _weigh(self, part: Part) -> None:
        """Takes a peel from what is left of its parent. Without totals, each page tells more."""
        parent = part.parent
        if part.kind is Kind.PEEL and parent and not part.abandoned:
            weight = max(0, part.size - part.foreign)
            if parent.latest.number < part.number:
                parent.taken += weight - part.weight
            part.weight = weight

    def _add_up(self, rest: Part) -> None:
        pieces = [rest, *(peel for peel in self.root.peels if not peel.abandoned)]
        counts = [piece.count or 0 for piece in pieces if piece.exact]
        # Rounded totals can add up by chance, and an empty rest may be one that was not understood.
        telling = len(counts) == len(pieces) and min(counts) >= TELLING
        if telling and any(count % 10 for count in counts):
            self._sums.append(sum(counts))

    def _settle(self, part: Part) -> None:
        reading, paging = part.reading, self._paging
        if part.settled or not reading or reading.last_page is None or not reading.finished:
            return
        may_be_cut_off = reading.last_page >= paging.deepest and not paging.limit
        unsure = not part.count or (part.parent and part.count == self._ruler.highest)
        if part.overflows or (may_be_cut_off and unsure):
            return
        part.settled = True
        documents = reading.documents()
        if count := part.count:
            self.counted, self.shown = self.counted + count, self.shown + len(documents)
        # A document can have several options of a select.
        if part.exact and part.parent and len(documents) > 1 and not part.query.choices:
            shared = len(documents & self._settled) > SHARED * len(documents)
            self.suspicion = self.suspicion + 1 if shared else self.suspicion * FORGIVENESS
            self._settled |= documents
