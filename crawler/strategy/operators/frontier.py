"""Which part to work on next: the one that promises the most new documents."""

from collections.abc import Callable
from functools import partial
from heapq import heappop, heappush
from math import inf

from crawler.strategy.interfaces import PageRequest
from crawler.strategy.knowledge import Knowledge
from crawler.strategy.operators import promises
from crawler.strategy.operators.parts import Kind, Part
from crawler.strategy.operators.peels import Peeler
from crawler.strategy.operators.slices import Slicer
from crawler.strategy.operators.tree import PART, Tree

Move = tuple[float, Callable[[], PageRequest | None]]
NO_MOVE: Move = (0.0, lambda: None)
WELL_PAID, WELL_PAID_IF_EXACT = 0.5, 0.6  # of a page; parts that promise more count as equal
FAINT_HOPE = 0.03  # of a page, for pairs of words with nothing excluded


class Frontier:
    """Holds nothing that the tree does not: it is brought up to date when an ask is needed."""

    def __init__(self, knowledge: Knowledge, tree: Tree, peeler: Peeler) -> None:
        self._knowledge, self._tree, self._paging = knowledge, tree, knowledge.paging
        self._peeler, self._slicer = peeler, Slicer(knowledge, tree)
        self._heap: list[tuple[float, int]] = []
        self._promises: dict[int, float] = {}
        self._wordless: dict[Part, int] = {}  # no word was found, with so many documents known
        self._conditions: object = None

    def best(self, least: float) -> PageRequest | None:
        """The best ask, if it promises at least `least` new documents."""
        self._update()
        while self._heap:
            promise, number = -self._heap[0][0], -self._heap[0][1]
            part = self._tree.numbered[number]
            if self._promises.get(number) != promise:
                heappop(self._heap)
            elif promise < least:
                return None
            elif ask := self._move(part)[1]():
                return ask
            else:
                tried = part in self._wordless
                self._wordless[part] = len(self._knowledge.sample.learned)
                self._place(part, 0.0 if tried else self._promise(part))
        return None

    @property
    def can_slice(self) -> bool:
        return self._slicer.has_controls

    def within(self, whole: Part) -> PageRequest | None:
        """The next slice or page that it takes to see all of one part."""
        if whole.abandoned or not whole.reading or whole.reading.failed:
            return None
        if not whole.overflows:
            return self._next_page(whole)
        asks = filter(None, map(self.within, whole.slices))
        return self._slicer.next_slice(whole, words_will_do=False) or next(asks, None)

    def _update(self) -> None:
        tree, knowledge = self._tree, self._knowledge
        conditions = self._paging.limit, self._peeler.dialect, knowledge.controls
        if conditions != self._conditions:
            self._conditions = conditions
            tree.changed.update(tree.numbered.values())
        learned = len(knowledge.sample.learned)
        for part in [part for part, then in self._wordless.items() if learned > 1.05 * then]:
            del self._wordless[part]
            tree.changed.add(part)
        while tree.changed:
            part = tree.changed.pop()
            self._place(part, self._promise(part))

    def _promise(self, part: Part) -> float:
        promise = self._move(part)[0]
        if promise == inf or promise <= WELL_PAID * self._paging.size:
            return promise
        exact = part.exact and (not part.peels or self._peeler.peels_exactly(part))
        return min(promise, (WELL_PAID_IF_EXACT if exact else WELL_PAID) * self._paging.size)

    def _place(self, part: Part, promise: float) -> None:
        """Among equals the newest goes first, so that parts get finished."""
        if promise != self._promises.get(part.number, 0):
            self._promises[part.number] = promise
            if promise:
                heappush(self._heap, (-promise, -part.number))

    def _move(self, part: Part) -> Move:
        if part.abandoned or (part.reading and part.reading.failed):
            return NO_MOVE
        if not part.reading and (listing := self._peeler.dialect.listing):
            return inf, partial(PageRequest, listing, 1, PART, {"in": part.number})
        reading = promises.of_reading(part), partial(self._next_page, part)
        if not part.overflows and (part.parent or reading[0]):
            return reading
        if part.kind is Kind.REST:
            return NO_MOVE
        by_words = bool(self._peeler.dialect.not_) and self._peeler.can_peel(part)
        if ask := self._slicer.next_slice(part, by_words):
            # Two slices show whether the control narrows the query at all.
            second = len(part.slices) == 1
            return inf if second else promises.of_another(part, part.slices, 1), lambda: ask
        peeling = self._peeling(part)
        if reading[0] and not (by_words and peeling > 0.3 * reading[0]):
            return reading
        return peeling, partial(self._peeler.next_peel, part)

    def _next_page(self, part: Part) -> PageRequest | None:
        reading, last = part.reading, self._paging.last_page or 0
        if not reading or not reading.next_page:
            return None
        # With no total, the last page that the source would show tells whether a part overflows.
        blind = not reading.total and reading.last_page is None and len(reading.pages) == 1
        splits = self._peeler.dialect.not_ or self._slicer.has_controls
        jumps = blind and splits and last > 3 and self._knowledge.controls.can_jump
        return PageRequest(reading.query, last if jumps else reading.next_page, PART)

    def _peeling(self, part: Part) -> float:
        if part in self._wordless or not self._peeler.can_peel(part):
            return 0.0
        if not part.parent:
            return inf if self._peeler.wants_sum() else self._peeling_the_root(part)
        if part.rest_fits or (part.slices and not part.unsliced):
            return 0.0
        if part.exact and part.count and part.left == 0 and self._peeler.dialect.not_:
            return 0.0
        if self._peeler.peels_exactly(part) and not part.is_stubborn:
            return promises.of_exact_peel(part)
        hopeful = not part.slices and (self._peeler.dialect.not_ or not part.wanted)
        promise = promises.of_another(part, part.peels, 1 if hopeful else FAINT_HOPE)
        if not part.count:
            return promise
        unseen = part.size - part.known - part.new
        spent = part.exact and len(part.peels) and unseen <= 0
        return 0.0 if spent else min(promise, max(0.1 * promise, unseen))

    def _peeling_the_root(self, root: Part) -> float:
        """With nothing to add to them, its peels would be the single terms of the selector."""
        dialect, capped = self._peeler.dialect, bool(self._paging.limit)
        hopeful = dialect.not_ or dialect.or_ or (capped and self._slicer.has_controls)
        if not (hopeful or (capped and dialect.and_)) or (root.rest_fits and self._tree.added_size):
            return 0.0
        promise = promises.of_another(root, root.peels, 1 if hopeful else FAINT_HOPE)
        if root.slices or root.rest_fits:
            return min(promise, 0.1 * self._paging.size)
        if self._peeler.peels_exactly(root) and not (root.settled or root.is_stubborn):
            return max(promise, promises.of_exact_peel(root))
        return promise
