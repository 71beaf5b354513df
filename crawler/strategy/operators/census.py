"""What the totals prove about the size of a source, and the spot checks before "complete"."""

import numpy as np

from crawler.query import Ending
from crawler.strategy.history import Session
from crawler.strategy.knowledge import Knowledge
from crawler.strategy.moves import Ask
from crawler.strategy.operators.parts import Part
from crawler.strategy.operators.slices import slices
from crawler.strategy.operators.splitter import agreed
from crawler.strategy.operators.tree import Tree
from crawler.strategy.seams import Proof

CHECK = "check"
CHECKED_HITS = 60  # with none of so many outside the list, under 5% of the source can be
CHECKED_HITS_IF_ROUND = 300  # a round total may be a limit on counting
MOST_CHECKS = 40
WITHHELD = 0.99  # below this share of their totals, parts that were read in full prove nothing


class Census:
    """A size counts only from a query that lists everything, and "everything" is put to the test.

    Holding that many distinct documents is then the proof. It does not rest on the parts being
    disjoint, and a document that the size leaves out overturns it as soon as it is hit.
    """

    def __init__(self, knowledge: Knowledge, tree: Tree) -> None:
        self._knowledge, self._tree, self._paging = knowledge, tree, knowledge.paging
        self.trusts_sums = True
        self._hit: set[int] = set()
        self._checks = self._checked_hits = 0
        self._recounted = False
        self._verdict = (-1, False)

    def observe(self, session: Session) -> None:
        before = len(self._hit)
        self._hit.update(session.answer.documents)
        if len(self._hit) > before:
            self._checks = self._checked_hits = 0
            self._recounted = False
        elif session.ask.purpose == CHECK and session.answer.ending is not Ending.FAILED:
            self._checks += 1
            if session.ask.query == self._tree.root.query:
                self._recounted = True
            else:
                self._checked_hits += len(session.answer.documents)

    @property
    def size(self) -> int | None:
        """The size by adding up parts, which shows that the list leaves no word's matches out."""
        tree = self._tree
        size = agreed(tree.root, tree.sums) if self.trusts_sums else None
        stated = tree.root.reading and tree.root.reading.total
        if size and stated and not stated.approximate and stated.count > size:
            size = stated.count  # it has grown since
        sound = tree.shown >= WITHHELD * tree.counted
        return size if size and sound and len(self._hit) <= size else None

    def proof(self, working: bool) -> Proof | None:
        held = len(self._hit)
        if self.holds_all():
            if self._is_checked():
                return Proof(0, 0, 0, f"the source counts {held:,} documents, and all were hit")
            return Proof(0, 0, held, "checking that the source's list leaves nothing out")
        if size := self.size:
            left = size - held
            return Proof(left, left, left, f"the source's totals add up to {size:,} documents")
        listed = self._tree.root.count or 0
        if working and listed > held:
            left = listed - held
            return Proof(left, 0, left + listed, f"the source lists {listed:,} documents")
        return None

    def check(self) -> Ask | None:
        """Once all seems to be held: the list's total again, then words of few known documents."""
        if self._is_checked():
            return None
        if not self._recounted:
            return Ask(self._tree.root.query, 1, CHECK)
        terms = self._check_terms()
        return Ask(self._knowledge.query(int(terms[0])), 1, CHECK) if len(terms) else None

    def _check_terms(self) -> np.ndarray:
        """Words whose known matches leave room on the first page for any that are unknown."""
        frequencies = self._knowledge.sample.frequencies
        usable = self._knowledge.unsent & (frequencies <= max(1, 0.8 * self._paging.size))
        terms = np.flatnonzero(usable)
        return terms[np.argsort(-frequencies[terms], kind="stable")[:1]]

    def _is_checked(self) -> bool:
        held = len(self._hit)
        enough = CHECKED_HITS if held % 50 else CHECKED_HITS_IF_ROUND
        enough = min(enough, 2 * held)
        done = self._checks > 3 and self._checked_hits >= enough
        return self._recounted and (
            done or (self._checks >= MOST_CHECKS and self._checked_hits > 0)
        )

    def holds_all(self) -> bool:
        root, held = self._tree.root, len(self._hit)
        if not held or not root.reading or not root.reading.total:
            return False
        if held == self.size:
            return True
        if held < root.reading.total.count or (held > (root.count or held)):
            return False
        sessions = len(root.pages) + held
        if self._verdict[0] != sessions:
            self._verdict = sessions, self._is_whole(root) and len(root.documents()) == held
        return self._verdict[1]

    def _is_whole(self, part: Part) -> bool:
        """Whether as many documents were hit within a part as it has matches."""
        count = part.count
        if part.slices and count is None:
            return self._covers_its_range(part) and all(map(self._is_whole, part.slices))
        if part.slices:
            counts = [each.count or 0 for each in part.slices]
            return (
                sum(counts) >= (count or 0) == len(set().union(*map(Part.documents, part.slices)))
            )
        if part.settled:
            return part.reading is not None and count == len(part.reading.documents())
        return bool(part.wanted or part.query.ranges or part.query.choices) and count == len(
            part.documents()
        )

    def _covers_its_range(self, part: Part) -> bool:
        """Options may leave documents out, with nothing to show it where the total is unsure."""
        if not part.cut or not part.reading or not part.reading.total:
            return False
        expected = slices(part.query, self._knowledge.controls, *part.cut)
        by_range = part.cut[0] not in self._knowledge.controls.choices
        return by_range and set(expected) == {each.query for each in part.slices}
