"""The parts that were asked for in this round, rebuilt from their sessions alone."""

from crawler.query import Ending, Query
from crawler.strategy.history import Session
from crawler.strategy.knowledge import Knowledge
from crawler.strategy.operators.parts import Kind, Part, Ruler

PART = "part"
NO_SPLIT = 0.92  # a peel that takes this share of what was left has split nothing
SHARED = 0.3  # parts that should be disjoint and share this much show that something is wrong
FORGIVENESS = 0.9  # what is left of the suspicion after each part that behaves


class Tree:
    """The first ask for a part describes it in its note; see `Splitter`."""

    def __init__(self, knowledge: Knowledge, first_number: int = 0) -> None:
        self._paging = knowledge.paging
        self._ruler = Ruler(knowledge.paging)
        self.root = Part(self._ruler, first_number, Kind.ROOT)
        self.numbered = {first_number: self.root}
        self.parts: dict[Query, Part] = {}
        self.changed = {self.root}  # since the frontier last looked
        self.not_filters: set[str] = set()  # ranges and selects that do not narrow a query
        self.duds: set[str] = set()  # words whose exact peel split nothing
        self.proven: set[str] = set()  # words whose peel did split
        self.suspicion = 0.0  # that the operators do not work as probed
        self.counted = self.shown = 0  # over the settled parts: their totals, and their documents
        self.sums: list[int] = []  # the size of the source, each time it was added up
        self._settled: set[int] = set()

    @property
    def next_number(self) -> int:
        return self.root.number + len(self.numbered)

    def observe(self, session: Session) -> None:
        if total := session.answer.total:
            self._ruler.highest = max(self._ruler.highest, total.count)
        part = self.parts.get(session.ask.query) or self._add(session)
        if part is None:
            return
        first = not part.pages
        if session.answer.ending is not Ending.FAILED:
            self._credit(part, session.answer.documents, session.new)
            if first:
                self._judge(part, session)
            self._weigh(part)
            self._settle(part)
        self.changed.add(part)

    def list_with(self, session_reading: Session) -> None:
        """Gives the root the query that lists everything, whose first page a probe has read."""
        self.root.reading = session_reading.reading
        self.parts[session_reading.ask.query] = self.root
        self.observe(session_reading)

    def _add(self, session: Session) -> Part | None:
        note = session.ask.note
        parent = self.numbered.get(note.get("in", -1)) if session.ask.purpose == PART else None
        if parent is None:
            return None
        if not note.get("words") and not note.get("cut") and not note.get("rest"):
            self.list_with(session)
            return None
        part = Part(
            self._ruler, self.next_number, Kind.REST, parent, session.reading, parent.wanted
        )
        part.exact = parent.exact and "known" not in note
        part.foreign, part.known = note.get("foreign", 0), note.get("known", 0)
        part.position = len(parent.peeled)
        if "cut" in note:
            part.kind, parent.cut = Kind.SLICE, tuple(note["cut"])
            parent.slices.append(part)
        elif "words" in note:
            part.kind, part.wanted = Kind.PEEL, (*parent.wanted, tuple(note["words"]))
            part.expected = note["share"]
            part.exact &= not parent.slices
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

    def _judge(self, part: Part, session: Session) -> None:
        """Holds a new part's first page to what its parent's said."""
        parent, rejected = part.parent, session.answer.ending is Ending.REJECTED
        if parent is None:
            return
        self.suspicion += rejected and bool(part.wanted) and part.kind is not Kind.SLICE
        if part.kind is Kind.SLICE:
            self._judge_slice(part, parent)
        elif part.kind is Kind.PEEL:
            self._judge_peel(part, parent)
        else:
            parent.rest, parent.taken = part, 0.0
            if parent is self.root:
                self._add_up(part)

    def _judge_slice(self, part: Part, parent: Part) -> None:
        whole = parent.count
        for other in parent.slices[:3]:
            same_total = whole and part.count == other.count == whole
            same_hits = part.pages[0] and other.pages[:1] == part.pages[:1]
            if other is not part and parent.cut and (same_total or same_hits):
                self.not_filters.add(parent.cut[0])
                for each in parent.slices:
                    each.abandoned = True
                parent.cut, parent.slices = None, []

    def _judge_peel(self, part: Part, parent: Part) -> None:
        paging, words = self._paging, part.wanted[-1]
        count, left = part.count, parent.left
        sure = part.exact and bool(parent.wanted) and bool((parent.rest or parent).count)
        if count == 0 or (sure and part.overflows and (count or 0) >= NO_SPLIT * left):
            # Excluding a word that the source ignores would only waste a place in later queries.
            part.abandoned = True
            parent.useless.update(words)
            self.duds.update(words if left >= 30 or not parent.wanted else ())
            if len(parent.peeled) == part.position + len(words):
                del parent.peeled[part.position :]
        else:
            if len(words) == 1 and (
                not parent.wanted or (sure and (count or left) < NO_SPLIT * left)
            ):
                self.proven.update(words)
            elif sure and count == left >= 15:
                self.duds.update(words)

    def _weigh(self, part: Part) -> None:
        """Takes a peel from what is left of its parent. Without totals, each page tells more."""
        parent = part.parent
        if part.kind is Kind.PEEL and parent and not part.abandoned:
            weight = max(0, part.size - part.foreign)
            if not parent.rest or parent.rest.number < part.number:
                parent.taken += weight - part.weight
            part.weight = weight

    def _add_up(self, rest: Part) -> None:
        pieces = [rest, *(peel for peel in self.root.peels if not peel.abandoned)]
        counts = [piece.count if piece.exact else None for piece in pieces]
        known = [count for count in counts if count is not None]
        # Rounded totals can add up by chance, and an empty rest may be one that was not understood.
        if len(known) == len(pieces) and known[0] and any(count % 10 for count in known):
            self.sums.append(sum(known))

    def _settle(self, part: Part) -> None:
        reading, paging = part.reading, self._paging
        if part.settled or not reading or reading.last_page is None or not reading.finished:
            return
        may_be_cut_off = reading.last_page >= paging.deepest and not paging.limit
        if part.overflows or (may_be_cut_off and not part.count):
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
