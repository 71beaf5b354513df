"""Which further page of a query that was already sent is worth reading."""

import heapq
import itertools
import math
from math import log

import numpy as np

from crawler.strategy.adaptive.model import FULL_PAGE, Row, YieldModel, noted
from crawler.strategy.adaptive.signals import SIGNALS, Signals
from crawler.strategy.history import Reading, Session
from crawler.strategy.interfaces import PageRequest
from crawler.strategy.knowledge import Knowledge
from crawler.strategy.matches import Matches

SEQUEL = "sequel"
PRIORS = {
    "constant": (0.5, 1),
    "recent yield": (0.2, 0.3),
    "fall in yield since it was left": (0, 0.5),
    "unseen per unread hit": (0.4, 0.4),
    "the same, were its hits typical": (0, 0.4),
    "no total": (0, 0.5),
    "literal share": (0, 0.5),
    "yield so far": (0.2, 0.3),
    "pages": (0, 0.5),
    "share within the limit": (0, 0.5),
    **dict.fromkeys(SIGNALS, (0, 0.5)),
    "yield of the nearest page": (0.3, 0.3),
    "far from that page": (0, 0.5),
    "step from that page": (0, 0.5),
    "fullness": (1, 0.3),
    "depth": (0, 0.5),
    "depth in the last quarter": (0, 0.5),
    "nearness to the front": (0, 0.5),
}
REVIEWS = 40  # the most queries that are weighed again in one turn


class Sequels:
    """Queries wait in a heap under their last known promise, which seldom rises."""

    def __init__(self, knowledge: Knowledge, signals: Signals) -> None:
        self._knowledge, self._signals = knowledge, signals
        self.model = YieldModel(PRIORS)
        self._heap: list[tuple[float, int, Reading]] = []
        self._places: dict[Reading, int] = {}  # the one entry of each query that counts
        self._order = itertools.count()
        self._left_at: dict[Reading, float] = {}  # the recent yield when it was last read
        self._latest: Reading | None = None

    def observe(self, session: Session, found: float, recent_yield: float, now: int) -> None:
        if SEQUEL in session.ask.note:
            self.model.add(Row(session.ask.note[SEQUEL], found, now))
        self._left_at[session.reading], self._latest = recent_yield, session.reading
        self._wait(session.reading, found + 1)

    def best(self, bar: float, recent_yield: float) -> PageRequest | None:
        """The most promising page, if it promises more than `bar`."""
        if self._latest:
            self._wait(self._latest, math.inf)
            self._latest = None
        reviews = 0
        while self._heap and -self._heap[0][0] > bar and (reviews < REVIEWS or not bar):
            _, place, reading = heapq.heappop(self._heap)
            if self._places[reading] != place or not (pages := self._weigh(reading, recent_yield)):
                continue
            reviews += 1
            promise, page, features = max(pages)
            rival = -self._heap[0][0] if self._heap and reviews < REVIEWS else 0
            self._wait(reading, promise)
            if promise > bar and promise >= 0.8 * rival:
                return PageRequest(
                    reading.query, page, note={SEQUEL: noted(features), "bar": round(bar, 2)}
                )
        return None

    def _wait(self, reading: Reading, promise: float) -> None:
        self._places[reading] = place = next(self._order)
        heapq.heappush(self._heap, (-promise, place, reading))

    def _weigh(self, reading: Reading, recent_yield: float) -> list[tuple[float, int, list[float]]]:
        knowledge, paging = self._knowledge, self._knowledge.paging
        if reading.next_page is None or not knowledge.sample.learned:
            return []
        term = knowledge.term(reading.query)
        if term is None:  # a seed word that no known text holds
            matches, lifts = Matches(None, 0, 0, 0, reading.hits), [0.0] * len(SIGNALS)
        else:
            matches = Matches.of(knowledge, term, reading)
            lifts = self._signals.lifts(np.array([term]))[:, 0].tolist()
        count = self._likely_count(reading, matches)
        shared = [
            1,
            log(recent_yield),
            log(recent_yield / self._left_at[reading]),
            *_unseen_features(reading, matches, count),
            log(matches.literal_share),
            _log_yield(reading.new, reading.hits, paging.size),
            log(count / paging.size) / 2,
            log(min(1, (paging.limit or count) / count)),
            *lifts,
        ]
        weighed = []
        for page in self._candidates(reading, matches.total or matches.known):
            features = shared + _page_features(reading, page, count, paging.size, matches.total)
            promise = self.model.predict(features)
            if not knowledge.controls.can_jump:
                promise = max(promise, self._rest(reading, matches, features, page))
            weighed.append((promise, page, features))
        return weighed

    def _rest(self, reading: Reading, matches: Matches, features: list[float], page: int) -> float:
        """The mean promise of the pages from this one on: poor ones may lead to good ones."""
        paging, count = self._knowledge.paging, self._likely_count(reading, matches)
        pages = math.ceil(count / paging.size)
        last = min(pages, paging.last_page or pages)
        if last <= page:
            return 0
        if matches.total is not None and last == pages:
            shown = min(1, reading.hits / ((page - 1) * paging.size)) if page > 1 else 1
            unseen = count * shown - matches.typically_known
            return FULL_PAGE * unseen / ((last - page + 1) * paging.size)
        later = np.linspace(page, last, 8)
        rows = np.tile(features, (len(later), 1))
        rows[:, -3:] = [_depth_features(p, count, paging.size) for p in later.tolist()]
        return min(FULL_PAGE, float(np.exp(rows @ self.model.weights).mean()))

    def _likely_count(self, reading: Reading, matches: Matches) -> float:
        paging, known = self._knowledge.paging, max(1, matches.known, reading.hits)
        count = known * (1 + (reading.new + 0.5) / (reading.hits + 1))
        if matches.total is not None:
            count = max(known, matches.total)
        if reading.last_page and reading.last_page < paging.deepest:
            return min(count, reading.last_page * paging.size)
        return count

    def _candidates(self, reading: Reading, matches: int) -> set[int]:
        """The unread pages at both ends of the list, and beside those that were read."""
        paging, pages = self._knowledge.paging, {reading.next_page or 1}
        last = min(reading.last_page or math.inf, paging.last_page or math.inf)
        if self._knowledge.controls.can_jump:
            filled = matches / paging.size
            back = int(min(last, paging.deepest, math.ceil(filled - 0.3)))
            beside = (page for first, end in reading.runs for page in (first - 1, end + 1))
            pages |= {p for p in (back, *beside) if p - 1 < filled or reading.pages.get(p - 1)}
        return {page for page in pages if 1 <= page <= last and page not in reading.pages}


def _unseen_features(reading: Reading, matches: Matches, count: float) -> list[float]:
    if matches.total is None:
        return [0, 0, 1]
    unread = max(1, count - reading.hits)
    knowns = matches.known, matches.typically_known
    shares = ((max(0, count - known) + 0.2) / unread for known in knowns)
    return [*(log(FULL_PAGE * share + 0.02) for share in shares), 0]


def _page_features(
    reading: Reading, page: int, count: float, size: int, total: int | None
) -> list[float]:
    ends = (end for run in reading.runs for end in run)
    near = min(ends, key=lambda end: (not reading.pages[end], abs(end - page)))
    depth, near_depth = (min(1, (p - 0.5) * size / count) for p in (page, near))
    fullness = min(1, max(0.5 if total is None else 0.1, count / size - page + 1))
    return [
        _log_yield(reading.finds[near], len(reading.pages[near]), size),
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
