"""The ways to see a query's newest matches first, and the trials that show which one works."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from crawler.query import Choice, Query, Range
from crawler.strategy.history import QueryProgress
from crawler.strategy.interfaces import BY_DATE, ORDER_TRIAL, PageRequest
from crawler.strategy.refresh.earlier import NEARLY_ALL, Earlier
from crawler.strategy.refresh.windows import OLD_IN_A_ROW, date_ranges, latest_window
from crawler.strategy.stats import SourceStats

BY_CHANCE = 0.02  # how often an order that ignores age may pass the trial
LONG_RUN = 8  # documents: a harvest that is nearly whole has not missed so many in a row
LATELY = 60  # days: a window that finds nothing new counts only if old documents are so recent


@dataclass(frozen=True)
class Head:
    """What a list shows before it comes to old documents."""

    recent: list[int]
    is_over: bool  # old documents follow
    first: list[int]  # the recent hits that no old one precedes, but one that may be pinned


@dataclass(frozen=True)
class Order:
    choices: tuple[Choice, ...] = ()
    window: Range | None = None  # all of its matches are read, in whatever order
    from_end: bool = False  # the site lists the oldest first

    def query(self, plain: Query) -> Query:
        return Query(plain.text, (self.window,) if self.window else (), self.choices)

    def __str__(self) -> str:
        if self.window:
            return f"at the latest dates of `{self.window.name}`"
        if chosen := " and ".join(f"`{each.name}={each.value}`" for each in self.choices):
            return f"first, with {chosen}"
        return "last" if self.from_end else "first"


class Orders:
    def __init__(self, stats: SourceStats, earlier: Earlier) -> None:
        self._stats, self._earlier = stats, earlier
        self._dated: set[Query] = set()  # whose first page stood by date, newest first

    def observe(self, request: PageRequest) -> None:
        if request.note.get(BY_DATE):
            self._dated.add(request.query)

    def find(self, plain: Query) -> Order | PageRequest | None:
        """Returns the order under which this query shows the newest first, or a page to try."""
        progress_of = self._stats.history.progress.get
        for order in self._candidates():
            if page := self.next_page(order, plain):
                return PageRequest(order.query(plain), page, ORDER_TRIAL)
            progress = progress_of(order.query(plain))
            is_all = progress and not _narrows(progress, progress_of(plain))
            if progress and is_all and self._shows_newest_first(order, progress):
                return order
        windows = (self._window(plain, whole) for whole in date_ranges(self._stats.controls))
        return next(filter(None, windows), None)

    def next_page(self, order: Order, plain: Query) -> int | None:
        """Returns the page to read on the way to the old documents."""
        if not self._stats.history.was_sent(order.query(plain)):
            return 1
        progress = self._stats.history.progress[order.query(plain)]
        if progress.failed or self.head(order, progress).is_over:
            return None
        if order.from_end:
            pages = range(self._last_page(progress), 0, -1)
            unread = (page for page in pages if not progress.pages.get(page))
            return None if (page := next(unread, None)) in progress.pages else page
        return self._stats.paging.next_page(progress)

    def head(self, order: Order, progress: QueryProgress) -> Head:
        hits, settled, old = self._hits(order, progress), self._earlier.settled, 0
        for place, document in enumerate(() if order.window else hits):
            old = old + 1 if document < settled else 0
            if old == OLD_IN_A_ROW:
                hits = hits[:place]
                break
        recent = [document for document in hits if document >= settled]
        first = recent if order.window else hits[_top_run([d >= settled for d in hits])]
        return Head(recent, old == OLD_IN_A_ROW, first)

    def _candidates(self) -> Iterator[Order]:
        yield Order()
        yield from map(Order, self._stats.controls.orders)
        if self._stats.controls.can_jump:
            yield Order(from_end=True)

    def _last_page(self, progress: QueryProgress) -> int:
        """Returns 0 where the end of the list cannot be reached."""
        paging = self._stats.paging
        total = self._earlier.exact_total(self._stats, progress) or 0
        return math.ceil(total / paging.size) if total <= (paging.limit or total) else 0

    def _hits(self, order: Order, progress: QueryProgress) -> list[int]:
        """Returns those that were read with no gap, from the end at which the newest should be."""
        page, step = (self._last_page(progress), -1) if order.from_end else (1, 1)
        hits: list[int] = []
        while progress.pages.get(page):
            hits += progress.pages[page][::step]
            page += step
        return hits

    def _shows_newest_first(self, order: Order, progress: QueryProgress) -> bool:
        """Whether the dates say so, or the new documents of this round and the last stand first."""
        earlier, hits = self._earlier, self._hits(order, progress)
        top = _top_run([d >= earlier.settled or d in earlier.latest for d in hits])
        run, below = top.stop - top.start, len(hits) - top.stop
        is_new = [
            d in earlier.published and (d >= earlier.settled or d in earlier.latest) for d in hits
        ]
        proven, misplaced = sum(is_new[top]), sum(is_new[top.stop :])
        if misplaced <= run / LONG_RUN:
            if progress.query in self._dated and not order.from_end:
                return True
            is_whole = earlier.left is not None and earlier.left.likely < 0.1 * earlier.settled
            if run >= LONG_RUN:
                return is_whole or 2 * proven >= run
        log_chance = misplaced * math.log(1 + below) - math.log(math.comb(run + below, run))
        return log_chance < math.log(BY_CHANCE) and bool(proven or earlier.was_listed)

    def _window(self, plain: Query, whole: Range) -> Order | PageRequest | None:
        stats, settled = self._stats, self._earlier.settled
        recent: set[int] = set()

        def first_page(window: Range) -> tuple[Sequence[int], bool] | None:
            if not stats.history.was_sent(query := Order(window=window).query(plain)):
                return None
            progress = stats.history.progress[query]
            recent.update(d for d in progress.pages.get(1, ()) if d >= settled)
            return progress.pages.get(1, ()), progress.last_page != 1

        today = stats.controls.today.toordinal()
        window, is_found = latest_window(whole, today, settled, first_page)
        if window is None:
            return None
        query = Order(window=window).query(plain)
        if not is_found:
            return PageRequest(query, 1, ORDER_TRIAL)
        progress, unfiltered = stats.history.progress[query], stats.history.progress[plain]
        filters = _narrows(progress, unfiltered) or progress.pages[1] != unfiltered.pages.get(1)
        is_telling = len(recent) >= OLD_IN_A_ROW or abs(today - window.low) <= LATELY
        return Order(window=window) if filters and is_telling else None


def _top_run(is_recent: list[bool]) -> slice:
    """Returns the places of the recent hits that come first, or after one that may be pinned."""
    start = int(is_recent[:3] == [False, True, True])
    return slice(start, [*is_recent, False].index(False, start))


def _narrows(progress: QueryProgress, plain: QueryProgress | None) -> bool:
    total, whole = progress.total, plain and plain.total
    return bool(total and whole and total.count < NEARLY_ALL * whole.count)
