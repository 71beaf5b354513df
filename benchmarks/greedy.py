"""A selector that knows the whole corpus, as a yardstick."""

import heapq

import numpy as np

from benchmarks.engine import Engine
from crawler.query import Query
from crawler.strategy.arrays import Flags, Ints


def greedy_curve(engine: Engine, coverage: float) -> list[int]:
    """The documents found after each query session, by always reading the best run of pages.

    A run starts at a term's first unread page, and is best if it has most new documents a page.
    """
    size, limit = engine.behaviour.page_size, engine.behaviour.limit
    unread = [engine.matches(Query(word))[:limit] for word in engine.terms]
    heap = [(-float(min(size, len(hits))), term) for term, hits in enumerate(unread)]
    heapq.heapify(heap)
    unseen, curve = np.ones(len(engine.corpus), np.bool_), [0]
    while heap and curve[-1] < coverage * engine.size:
        _, term = heapq.heappop(heap)
        gain, pages = _best_run(unread[term], unseen, size)
        if gain and (not heap or gain >= -heap[0][0]):
            for _ in range(pages):
                page, unread[term] = unread[term][:size], unread[term][size:]
                curve.append(curve[-1] + int(unseen[page].sum()))
                unseen[page] = False
            gain = size
        if gain:
            heapq.heappush(heap, (-gain, term))
    return curve[1:]


def _best_run(hits: Ints, unseen: Flags, size: int) -> tuple[float, int]:
    if len(hits) <= size:
        return int(np.count_nonzero(unseen[hits])), 1
    found = np.add.reduceat(unseen[hits], np.arange(0, len(hits), size), dtype=int).cumsum()
    gains = found / np.arange(1, len(found) + 1)
    return float(gains.max()), int(gains.argmax()) + 1
