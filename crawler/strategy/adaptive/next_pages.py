"""Which further page of a query that was already sent is worth reading."""

import heapq
import itertools
import math
from math import log

import numpy as np

from crawler.strategy.adaptive.features import TERM_FEATURES, TermFeatures
from crawler.strategy.adaptive.gaps import Gaps
from crawler.strategy.adaptive.model import FULL_PAGE, Row, YieldModel, noted
from crawler.strategy.adaptive.order import HitOrder
from crawler.strategy.history import QueryProgress, Session
from crawler.strategy.interfaces import PageRequest
from crawler.strategy.stats import Matches, SourceStats

NEXT_PAGE = "sequel"  # the key of its features in a stored note
PRIORS = {
    "constant": (0, 1),
    "recent yield": (0.2, 0.3),
    "fall in yield since it was left": (0, 0.5),
    "unseen per unread hit": (0.1, 0.3),
    "the same, were its hits typical": (0.1, 0.3),
    "no total": (0, 0.5),
    "literal share": (0, 0.5),
    "yield so far": (0.1, 0.3),
    "pages": (0, 0.5),
    "share within the limit": (0, 0.5),
    **dict.fromkeys(TERM_FEATURES, (0, 0.3)),
    # These two are near where learning ended on `de`, `foldoc` and `ng20-bm25`.
    "unseen per hit of its gap": (0.5, 0.3),
    "easily missed, near the page": (0.4, 0.3),
    "yield of the nearest page": (0.3, 0.3),
    "far from that page": (0, 0.5),
    "step from that page": (0, 0.5),
    "fullness": (1, 0.3),
    "depth": (0, 0.5),
    "depth in the last quarter": (0, 0.5),
    "nearness to the front": (0, 0.5),
}
REVIEWS = 40  # the most queries that are weighed again in one turn
MOST_ORDERED = 2000  # known matches; sorting more would cost more than the rest of a choice


class NextPages:
    """Queries wait in a heap under their last known expected yield, which seldom rises."""

    def __init__(self, stats: SourceStats, term_features: TermFeatures, order: HitOrder) -> None:
        self._stats, self._term_features, self._hit_order = stats, term_features, order
        self.model = YieldModel(PRIORS)
        self._heap: list[tuple[float, int, QueryProgress]] = []
        self._places: dict[QueryProgress, int] = {}  # the one entry of each query that counts
        self._order = itertools.count()
        self._left_at: dict[QueryProgress, float] = {}  # the recent yield when it was last read
        self._latest: QueryProgress | None = None

    def observe(self, session: Session, found: float, recent_yield: float, now: int) -> None:
        if NEXT_PAGE in session.request.note:
            self.model.add(Row(session.request.note[NEXT_PAGE], found, now))
        self._left_at[session.progress], self._latest = recent_yield, session.progress
        self._wait(session.progress, found + 1)

    def best(self, threshold: float, recent_yield: float) -> PageRequest | None:
        """The page with the best expected yield, if that is above `threshold`."""
        if self._latest:
            self._wait(self._latest, math.inf)
            self._latest = None
        reviews = 0
        while self._heap and -self._heap[0][0] > threshold and (reviews < REVIEWS or not threshold):
            _, place, progress = heapq.heappop(self._heap)
            if self._places[progress] != place or not (
                pages := self._weigh(progress, recent_yield)
            ):
                continue
            reviews += 1
            expected, page, features = max(pages)
            runner_up = -self._heap[0][0] if self._heap and reviews < REVIEWS else 0
            self._wait(progress, expected)
            # The heap's figures are stale, so coming near the next best is enough.
            if expected > threshold and expected >= 0.8 * runner_up:
                return PageRequest(
                    progress.query,
                    page,
                    note={NEXT_PAGE: noted(features), "bar": round(threshold, 2)},
                )
        return None

    def _wait(self, progress: QueryProgress, expected: float) -> None:
        self._places[progress] = place = next(self._order)
        heapq.heappush(self._heap, (-expected, place, progress))

    def _weigh(
        self, progress: QueryProgress, recent_yield: float
    ) -> list[tuple[float, int, list[float]]]:
        stats, paging = self._stats, self._stats.paging
        if progress.next_page is None or not stats.sample.learned:
            return []
        term = stats.term(progress.query)
        gaps = None if term is None else self._gaps(term, progress)
        if term is None:  # a seed word that no known text holds
            matches, lifts = Matches(None, 0, 0, 0, progress.hits), [0.0] * len(TERM_FEATURES)
        else:
            matches = gaps.matches if gaps else Matches.of(stats, term, progress)
            lifts = self._term_features.lifts(np.array([term]))[:, 0].tolist()
        count = self._likely_count(progress, matches)
        unseen = _unseen_features(progress, matches, count)
        so_far = _log_yield(progress.new, progress.hits, paging.size)
        of_the_list = so_far if matches.total is None else unseen[1]
        shared = [
            1,
            log(recent_yield),
            log(recent_yield / self._left_at[progress]),
            *unseen,
            log(matches.literal_share),
            so_far,
            log(count / paging.size) / 2,
            log(min(1, (paging.limit or count) / count)),
            *lifts,
        ]
        weighed = []
        for page in self._candidates(progress, matches.total or matches.known):
            share, lift = gaps.around(page, count) if gaps else (None, 0)
            features = [*shared, of_the_list if share is None else _log_share(share), lift]
            features += _page_features(progress, page, count, paging.size, matches.total)
            expected = self.model.predict(features)
            if not stats.controls.can_jump:
                expected = max(expected, self._rest(progress, matches, features, page))
            weighed.append((expected, page, features))
        return weighed

    def _gaps(self, term: int, progress: QueryProgress) -> Gaps | None:
        if max(self._stats.sample.frequencies[term], progress.hits) > MOST_ORDERED:
            return None
        holders = self._hit_order.holders(term)
        return Gaps(self._stats, progress, holders, self._term_features.easily_missed(holders))

    def _rest(
        self, progress: QueryProgress, matches: Matches, features: list[float], page: int
    ) -> float:
        """The mean yield of the pages from this one on: poor ones may lead to good ones."""
        paging, count = self._stats.paging, self._likely_count(progress, matches)
        pages = math.ceil(count / paging.size)
        last = min(pages, paging.last_page or pages)
        if last <= page:
            return 0
        if matches.total is not None and last == pages:
            shown = min(1, progress.hits / ((page - 1) * paging.size)) if page > 1 else 1
            unseen = count * shown - matches.typically_known
            return FULL_PAGE * unseen / ((last - page + 1) * paging.size)
        later = np.linspace(page, last, 8)
        rows = np.tile(features, (len(later), 1))
        rows[:, -3:] = [_depth_features(p, count, paging.size) for p in later.tolist()]
        return min(FULL_PAGE, float(np.exp(rows @ self.model.weights).mean()))

    def _likely_count(self, progress: QueryProgress, matches: Matches) -> float:
        paging, known = self._stats.paging, max(1, matches.known, progress.hits)
        count = known * (1 + (progress.new + 0.5) / (progress.hits + 1))
        if matches.total is not None:
            count = max(known, matches.total)
        if progress.last_page and progress.last_page < paging.deepest:
            return min(count, progress.last_page * paging.size)
        return count

    def _candidates(self, progress: QueryProgress, matches: int) -> set[int]:
        """The unread pages at both ends of the list, and beside those that were read."""
        paging, pages = self._stats.paging, {progress.next_page or 1}
        last = min(progress.last_page or math.inf, paging.last_page or math.inf)
        if self._stats.controls.can_jump:
            filled = matches / paging.size
            back = int(min(last, paging.deepest, math.ceil(filled - 0.3)))
            beside = (page for first, end in progress.runs for page in (first - 1, end + 1))
            pages |= {p for p in (back, *beside) if p - 1 < filled or progress.pages.get(p - 1)}
        return {page for page in pages if 1 <= page <= last and page not in progress.pages}


def _unseen_features(progress: QueryProgress, matches: Matches, count: float) -> list[float]:
    if matches.total is None:
        return [0, 0, 1]
    unread = max(1, count - progress.hits)
    knowns = matches.known, matches.typically_known
    shares = ((max(0, count - known) + 0.2) / unread for known in knowns)
    return [*map(_log_share, shares), 0]


def _log_share(unseen: float) -> float:
    return log(FULL_PAGE * unseen + 0.02)


def _page_features(
    progress: QueryProgress, page: int, count: float, size: int, total: int | None
) -> list[float]:
    ends = (end for run in progress.runs for end in run)
    near = min(ends, key=lambda end: (not progress.pages[end], abs(end - page)))
    depth, near_depth = (min(1, (p - 0.5) * size / count) for p in (page, near))
    fullness = min(1, max(0.5 if total is None else 0.1, count / size - page + 1))
    return [
        _log_yield(progress.finds[near], len(progress.pages[near]), size),
        abs(near - page) > 1,
        depth - near_depth,
        log(fullness),
        *_depth_features(page, count, size),
    ]


def _depth_features(page: float, count: float, size: int) -> list[float]:
    depth = min(1, (page - 0.5) * size / count)
    return [depth, 3 * max(0, depth - 0.75), 1 / page]


def _log_yield(new: int, hits: int, size: int) -> float:
    return log((FULL_PAGE * new / size + 0.7) / (hits / size + 0.1))
