"""Which part to work on next: the one that should yield the most new documents."""

from collections.abc import Callable
from functools import partial
from heapq import heappop, heappush
from math import inf

from crawler.strategy.interfaces import PageRequest
from crawler.strategy.operators.slices import Slicer
from crawler.strategy.operators.term_splits import TermSplitter
from crawler.strategy.operators.tree import PART, Kind, Part, Tree
from crawler.strategy.stats import SourceStats

Move = tuple[float, Callable[[], PageRequest | None]]
NO_MOVE: Move = (0.0, lambda: None)
HIGH_YIELD, HIGH_YIELD_IF_EXACT = 0.5, 0.6  # of a page; higher yields count as equal
LOW_YIELD = 0.03  # of a page, for pairs of words with nothing excluded


LATEST, FADING = 12, 0.8  # a part's next child is judged by so many, each older one weighing less
PRIOR_PAGES = 10  # full pages that an exact part is credited with


class Frontier:
    """Holds nothing that the tree does not: it is brought up to date when a request is needed."""

    def __init__(self, stats: SourceStats, tree: Tree, splitter: TermSplitter) -> None:
        self._stats, self._tree, self._paging = stats, tree, stats.paging
        self._splitter, self._slicer = splitter, Slicer(stats, tree)
        self._heap: list[tuple[float, int]] = []
        self._yields: dict[int, float] = {}
        self._wordless: dict[Part, int] = {}  # no word was found, with so many documents known
        self._conditions: object = None

    def best(self, least: float) -> PageRequest | None:
        """Returns the best request, if it should yield at least `least` new documents."""
        self._update()
        while self._heap:
            expected, number = -self._heap[0][0], -self._heap[0][1]
            part = self._tree.numbered[number]
            if self._yields.get(number) != expected:
                heappop(self._heap)
            elif expected < least:
                return None
            elif request := self._move(part)[1]():
                return request
            else:
                tried = part in self._wordless
                self._wordless[part] = len(self._stats.sample.learned)
                self._place(part, 0.0 if tried else self._expected_yield(part))
        return None

    @property
    def can_slice(self) -> bool:
        return self._slicer.has_controls

    def within(self, whole: Part) -> PageRequest | None:
        """Returns the next slice or page that it takes to see all of one part."""
        if whole.abandoned or not whole.progress or whole.progress.failed:
            return None
        if not whole.overflows:
            return self._next_page(whole)
        requests = filter(None, map(self.within, whole.slices))
        return self._slicer.next_slice(whole, words_will_do=False) or next(requests, None)

    def _update(self) -> None:
        tree, stats = self._tree, self._stats
        conditions = self._paging.limit, self._splitter.dialect, stats.controls
        if conditions != self._conditions:
            self._conditions = conditions
            tree.changed.update(tree.numbered.values())
        learned = len(stats.sample.learned)
        for part in [part for part, then in self._wordless.items() if learned > 1.05 * then]:
            del self._wordless[part]
            tree.changed.add(part)
        while tree.changed:
            part = tree.changed.pop()
            self._place(part, self._expected_yield(part))

    def _expected_yield(self, part: Part) -> float:
        expected = self._move(part)[0]
        if expected == inf or expected <= HIGH_YIELD * self._paging.size:
            return expected
        exact = part.exact and (not part.term_splits or self._splitter.splits_exactly(part))
        return min(expected, (HIGH_YIELD_IF_EXACT if exact else HIGH_YIELD) * self._paging.size)

    def _place(self, part: Part, expected: float) -> None:
        """Queues a part by its yield. Among equals the newest goes first, so that parts end."""
        if expected != self._yields.get(part.number, 0):
            self._yields[part.number] = expected
            if expected:
                heappush(self._heap, (-expected, -part.number))

    def _move(self, part: Part) -> Move:
        if part.abandoned or (part.progress and part.progress.failed):
            return NO_MOVE
        if not part.progress and (listing := self._splitter.dialect.listing):
            return inf, partial(PageRequest, listing, 1, PART, {"in": part.number})
        read_on = _yield_of_next_page(part), partial(self._next_page, part)
        if not part.overflows and (part.parent or read_on[0]):
            return read_on
        if part.kind is Kind.REST:
            return NO_MOVE
        by_words = bool(self._splitter.dialect.not_) and self._splitter.can_split(part)
        if request := self._slicer.next_slice(part, by_words):
            # Two slices show whether the control narrows the query at all.
            second = len(part.slices) == 1
            return inf if second else _yield_of_another(part, part.slices, 1), lambda: request
        split_yield = self._split_yield(part)
        if read_on[0] and not (by_words and split_yield > 0.3 * read_on[0]):
            return read_on
        return split_yield, partial(self._splitter.next_split, part)

    def _next_page(self, part: Part) -> PageRequest | None:
        progress, last = part.progress, self._paging.last_page or 0
        if not progress or not progress.next_page:
            return None
        # With no total, the last page that the source would show tells whether a part overflows.
        uncounted = not progress.total and progress.last_page is None and len(progress.pages) == 1
        splits = self._splitter.dialect.not_ or self._slicer.has_controls
        jumps = uncounted and splits and last > 3 and self._stats.controls.can_jump
        return PageRequest(progress.query, last if jumps else progress.next_page, PART)

    def _split_yield(self, part: Part) -> float:
        if part in self._wordless or not self._splitter.can_split(part):
            return 0.0
        if not part.parent:
            return inf if self._splitter.wants_sum() else self._root_split_yield(part)
        if part.rest_fits or (part.slices and not part.unsliced):
            return 0.0
        if part.exact and part.count and part.left == 0 and self._splitter.dialect.not_:
            return 0.0
        if self._splitter.splits_exactly(part) and not part.is_unsplittable:
            return _yield_of_exact_split(part)
        may_pay = not part.slices and (self._splitter.dialect.not_ or not part.wanted)
        expected = _yield_of_another(part, part.term_splits, 1 if may_pay else LOW_YIELD)
        if not part.count:
            return expected
        unseen = part.size - part.known - part.new
        if unseen > expected and self._splitter.unknown_rest(part):
            return min(unseen, self._paging.size)
        spent = part.exact and len(part.term_splits) and unseen <= 0
        return 0.0 if spent else min(expected, max(0.1 * expected, unseen))

    def _root_split_yield(self, root: Part) -> float:
        """Returns the yield of a split of the whole source: 0 where it is only a single term."""
        dialect, capped = self._splitter.dialect, bool(self._paging.limit)
        may_pay = dialect.not_ or dialect.or_ or (capped and self._slicer.has_controls)
        if not (may_pay or (capped and dialect.and_)) or (root.rest_fits and self._tree.added_size):
            return 0.0
        expected = _yield_of_another(root, root.term_splits, 1 if may_pay else LOW_YIELD)
        if root.slices or root.rest_fits:
            return min(expected, 0.1 * self._paging.size)
        if self._splitter.splits_exactly(root) and not (root.settled or root.is_unsplittable):
            return max(expected, _yield_of_exact_split(root))
        return expected


def _yield_of_next_page(part: Part) -> float:
    """Returns the new documents expected of a part's next page."""
    progress, paging = part.progress, part.limits.paging
    page = progress and progress.next_page
    if (
        not progress
        or not page
        or page > (paging.last_page or inf)
        or part.term_splits
        or part.slices
    ):
        return 0.0
    pages = len(progress.pages)
    if part.exact:
        return (progress.new + PRIOR_PAGES * paging.size) / (pages + PRIOR_PAGES)
    if not progress.total:
        return (progress.new + 0.1 * paging.size) / (pages + 1)
    unread = max(1, progress.total.count - progress.hits)
    unseen = min(unread, max(0, progress.total.count - part.known - progress.new))
    by_total = unseen / -(-unread // paging.size)
    by_pages = progress.new / pages * min(1, unread / paging.size)
    return (3 * by_total + pages * by_pages) / (3 + pages)


def _yield_of_exact_split(part: Part) -> float:
    """Returns twice a part's yield so far, since what a source ranks first is mostly known."""
    return (
        2
        * (part.new + 2 * PRIOR_PAGES * part.limits.paging.size)
        / (len(part.pages) + 2 * PRIOR_PAGES)
    )


def _yield_of_another(part: Part, children: list[Part], prior_share: float) -> float:
    """Returns the yield of one more child like the latest, or `prior_share` of a page."""
    gain, cost = 2 * prior_share * part.limits.paging.size, 2.0
    for child in children[-LATEST:]:
        sessions = max(1, len(child.pages))
        weight = min(sessions, 5)
        gain = FADING * gain + weight * child.new / sessions
        cost = FADING * cost + weight
    return gain / cost
