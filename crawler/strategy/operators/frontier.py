"""Which part to work on next: the one whose next page promises the most new documents."""

from collections.abc import Callable
from functools import partial
from heapq import heappop, heappush
from math import inf

from crawler.strategy.knowledge import Knowledge
from crawler.strategy.moves import Ask
from crawler.strategy.operators.parts import Kind, Part
from crawler.strategy.operators.splitter import Splitter
from crawler.strategy.operators.tree import PART, Tree
from crawler.strategy.operators.tuning import T

Move = tuple[float, Callable[[], Ask | None]]
LATEST = 12  # children by which a part's next child is judged


class Frontier:
    """Holds nothing that the tree does not: it is brought up to date when an ask is needed."""

    def __init__(self, knowledge: Knowledge, tree: Tree, splitter: Splitter) -> None:
        self._knowledge, self._tree, self._splitter = knowledge, tree, splitter
        self._paging = knowledge.paging
        self._heap: list[tuple[float, int]] = []
        self._promises: dict[int, float] = {}
        self._unsplittable: dict[Part, int] = {}  # no word was found, with so many documents known
        self._conditions: object = None

    def best(self, least: float) -> Ask | None:
        """The best ask, if it promises at least `least` new documents."""
        self._update()
        while self._heap:
            promise, number = -self._heap[0][0], -self._heap[0][1]
            if self._promises.get(number) != promise:
                heappop(self._heap)
                continue
            if promise < least:
                return None
            part = self._tree.numbered[number]
            if ask := self._move(part)[1]():
                return ask
            self._unsplittable[part] = len(self._knowledge.sample.learned)
            self._rate(part)
        return None

    def _update(self) -> None:
        tree, knowledge = self._tree, self._knowledge
        conditions = self._paging.limit, self._splitter.dialect, knowledge.controls
        if conditions != self._conditions:
            self._conditions = conditions
            tree.changed.update(tree.numbered.values())
        learned = len(knowledge.sample.learned)
        for part in [part for part, then in self._unsplittable.items() if learned > 1.05 * then]:
            del self._unsplittable[part]
            tree.changed.add(part)
        while tree.changed:
            self._rate(tree.changed.pop())

    def _rate(self, part: Part) -> None:
        # Among the parts that pay well the newest goes first, so that parts get finished.
        promise = self._move(part)[0]
        exact = part.exact and (not part.peels or self._splitter.is_exact(part))
        promise = (
            promise if promise == inf else min(promise, (T.cap + 0.1 * exact) * self._paging.size)
        )
        if promise != self._promises.get(part.number, 0):
            self._promises[part.number] = promise
            if promise:
                heappush(self._heap, (-promise, -part.number))

    def _move(self, part: Part) -> Move:
        nothing: Move = (0.0, lambda: None)
        if part.abandoned or (part.reading and part.reading.failed):
            return nothing
        reading = self._reading(part), partial(self._next_page, part)
        overflows = part.overflows
        if part.kind is Kind.REST:
            return nothing if overflows else reading
        if not overflows and (part.parent or reading[0]):
            return reading
        if not part.reading and self._splitter.dialect.listing:
            listing = self._splitter.dialect.listing
            return inf, lambda: Ask(listing, 1, PART, {"in": part.number})
        if ask := self._splitter.next_slice(part):
            # Two slices show whether the control narrows the query at all.
            promise = inf if len(part.slices) == 1 else self._promise(part, part.slices, 1.0)
            return promise, lambda: ask
        peeling = self._peeling(part)
        if part.slices or peeling > 0.3 * reading[0]:
            return peeling, partial(self._splitter.next_peel, part)
        return reading

    def _next_page(self, part: Part) -> Ask | None:
        reading, last = part.reading, self._paging.last_page
        if not reading or not reading.next_page:
            return None
        # With no total, the last page that the source would show tells whether a part overflows.
        blind = (
            not reading.total and reading.last_page is None and self._knowledge.controls.can_jump
        )
        if blind and last and last > 3 and len(reading.pages) == 1 and self._splitter.dialect.not_:
            return Ask(reading.query, last, PART)
        return Ask(reading.query, reading.next_page, PART)

    def _reading(self, part: Part) -> float:
        reading, paging = part.reading, self._paging
        page = reading and reading.next_page
        if not reading or not page or page > (paging.last_page or inf) + (not part.parent):
            return 0.0
        pages = len(reading.pages)
        if part.peels or part.slices:
            return 0.0
        if part.exact:
            return (reading.new + 10 * paging.size) / (pages + 10)
        if not reading.total:
            return (reading.new + 0.1 * paging.size) / (pages + 1)
        unread = max(1, reading.total.count - reading.hits)
        unseen = min(unread, max(0, reading.total.count - part.known - reading.new))
        by_total = unseen / -(-unread // paging.size)
        by_pages = reading.new / pages * min(1, unread / paging.size)
        return (3 * by_total + pages * by_pages) / (3 + pages)

    def _peeling(self, part: Part) -> float:
        splitter, paging = self._splitter, self._paging
        dialect, rest = splitter.dialect, part.rest
        if part in self._unsplittable or not splitter.can_peel(part):
            return 0.0
        if not part.parent:
            return inf if splitter.wants_sum() else self._peeling_the_root(part)
        if (rest and not rest.overflows) or (part.slices and not splitter.unsliced(part)):
            return 0.0
        if part.exact and part.count and part.left == 0:
            return 0.0
        if dialect.not_ and not part.slices and splitter.is_exact(part):
            return self._exact_promise(part)
        promise = self._promise(
            part, part.peels, 1.0 if dialect.not_ and not part.slices else T.pair
        )
        if not part.count:
            return promise
        return min(promise, max(0.1 * promise, part.size - part.known - part.new))

    def _exact_promise(self, part: Part) -> float:
        """Its first pages mislead: what a source ranks first is mostly known."""
        size = self._paging.size
        return (part.new + T.trust * size) / (len(part.pages) + T.trust) * 2

    def _peeling_the_root(self, root: Part) -> float:
        """With nothing to add to them, its peels would be the single terms of the selector."""
        dialect, controls = self._splitter.dialect, self._knowledge.controls
        sliceable = {*(span.name for span in controls.ranges), *controls.choices}
        sliceable = sliceable - self._tree.not_filters if self._paging.limit else set()
        if not (dialect.not_ or dialect.or_ or sliceable or (dialect.and_ and self._paging.limit)):
            return 0.0
        hope = 1.0 if dialect.not_ or sliceable else 0.2 if dialect.or_ else T.pair
        promise = self._promise(root, root.peels, hope)
        if dialect.not_ and self._splitter.is_exact(root) and not root.settled:
            promise = max(promise, self._exact_promise(root))
        return min(promise, 0.1 * self._paging.size) if root.slices else promise

    def _promise(self, part: Part, children: list[Part], hope: float) -> float:
        """What the latest children brought for each session, starting from `hope` of a page."""
        gain, cost = hope * self._paging.size * 2, 2.0
        for child in children[-LATEST:]:
            sessions = max(1, len(child.pages))
            weight = min(sessions, 5)
            gain = T.fade * gain + weight * child.new / sessions
            cost = T.fade * cost + weight
        return gain / cost
