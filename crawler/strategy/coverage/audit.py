"""Counts the unseen documents by sending small terms that are drawn at random.

A draw finds an unseen document with a known chance: the weight of the document's own terms over
the weight of the whole pool. So each find stands for the inverse of that chance (Horvitz and
Thompson). Only a find whose text holds the drawn term counts, which keeps this true on sources
that stem or show snippets. It needs no totals, and its finds are harvested like any other.

Where the source has OR, one query carries as many draws as its page has room for.
"""

from collections import deque
from dataclasses import dataclass, field
from itertools import takewhile

import numpy as np

from crawler.query import Ending
from crawler.strategy.arrays import Floats, Ints
from crawler.strategy.coverage.finds import SMALL_PAGES
from crawler.strategy.history import AUDIT, QueryProgress, Session
from crawler.strategy.interfaces import PageRequest
from crawler.strategy.limits import SHARE_OF_LIMIT
from crawler.strategy.stats import SourceStats
from crawler.strategy.vocabulary import DocumentTerms

DRAWS_KEPT = 2000  # bounds the time of an estimate; older draws have mostly faded
LATEST_FINDS = 10  # draws with finds; earlier finds were easier, and stood for fewer
BATCH = 25  # terms drawn at once, since weighing the pool takes a pass over every term
JOINED_FILL = 0.6  # of a page, for the known matches of joined draws; the rest is for unseen ones
STALE = 1.02  # a batch is dropped once the documents have grown by this factor


def weights(known: Ints, largest: int, page_size: int) -> Floats:
    """How likely terms with so many known matches are to be drawn: per page, they find the same."""
    return np.where(known <= largest, np.sqrt(np.minimum(known, page_size)), 0)


def pool_weights(stats: SourceStats, largest: int) -> Floats:
    """The weight of every term. One that was read to its end can find nothing more."""
    every = weights(stats.sample.frequencies, largest, stats.paging.size)
    return every * (stats.sample.plain & ~stats.finished)


@dataclass(frozen=True)
class PoolStats:
    """What the latest finds, which are the most like the unseen documents, show of the pool."""

    largest: int  # the most known matches that a term of the pool has
    own_weight: float  # of the pool's terms in an unseen document: the harmonic mean
    outside_pool: float  # unseen documents with no term in the pool, for each that has one

    @classmethod
    def of(cls, stats: SourceStats, documents: Ints) -> "PoolStats":
        sample, paging = stats.sample, stats.paging
        terms = sample.terms_in(documents)
        owners = np.repeat(np.arange(len(documents)), sample.lengths[documents])
        others = (sample.frequencies[terms] - 1) * sample.plain[terms]
        largest = max(SMALL_PAGES * paging.size, _rarest_shared(others, owners))
        largest = int(min(largest, SHARE_OF_LIMIT * (paging.limit or np.inf)))
        # The term that found a document counts as one of the pool's, and as no more than one.
        finders = np.array([stats.finder(document) for document in documents.tolist()])
        own = weights(others, largest, paging.size) * (terms != finders[owners])
        counts = 1 + np.bincount(owners, own > 0, len(documents))
        inverses = 1 / (1.5 + np.bincount(owners, own, len(documents)))
        # Chao's estimate, where a document's chance of being found grows with its count.
        by_words = counts[~stats.came_by_slices(documents.tolist())]
        ones, twos = np.count_nonzero(by_words == 1), np.count_nonzero(by_words == 2)
        outside_pool = float(ones * ones - ones) / (twos + 1) / (1 / counts).sum()
        return cls(largest, inverses.sum() / (inverses @ inverses), outside_pool)


def _rarest_shared(others: Ints, owners: Ints) -> int:
    """How large a pool's terms must be for four documents in five to share one with another."""
    shared = others > 0
    if not shared.any():
        return 0
    starts = np.flatnonzero(np.diff(owners[shared], prepend=-1))
    return int(np.quantile(np.minimum.reduceat(others[shared], starts), 0.8)) + 1


@dataclass(slots=True)
class Draw:
    progress: QueryProgress
    word: str
    seen: int  # documents known when it was drawn
    holders: int  # those of them that hold its term
    largest: int  # the most known matches of a term in the pool
    pool: float  # the pool's weight
    pages: int = 0
    finds: float = 0  # its share of those of its query
    unlearned: float = 0  # its share of the finds whose terms are not known yet
    stands_for: float = 0  # the unseen documents that its other finds stand for
    recall: float | None = None  # the share of its holders that it returned, once it is over


@dataclass(frozen=True)
class Tally:
    """The draws that are over, as arrays."""

    since: Floats = field(default_factory=lambda: np.zeros(0))  # documents found since each
    recalls: Floats = field(default_factory=lambda: np.zeros(0))
    stands_for: Floats = field(default_factory=lambda: np.zeros(0))
    pool: float = 0


class RandomAudit:
    def __init__(self, stats: SourceStats) -> None:
        self._stats = stats
        self.draws: deque[Draw] = deque(maxlen=DRAWS_KEPT)
        self._unlearned: dict[int, list[Draw]] = {}
        self._batch: list[tuple[int, dict[str, int]]] = []
        self._filled_at = 0  # documents learned
        self.exhausted = False  # the pool was empty when it was last tried

    def observe(self, session: Session) -> None:
        note = session.request.note
        if session.request.purpose != AUDIT or session.answer.ending is Ending.FAILED:
            return
        if "pool" in note and not (self.draws and self.draws[-1].progress is session.progress):
            pool = note["largest"], note["pool"]
            for word, known in note.get("joined") or [(session.request.query.text, note["known"])]:
                self.draws.append(Draw(session.progress, word, session.known, known, *pool))
        draws = list(takewhile(lambda d: d.progress is session.progress, reversed(self.draws)))
        for draw in draws:
            draw.pages += 1
            draw.finds += session.new / len(draws)
            draw.unlearned += session.new / len(draws)
        self._unlearned |= dict.fromkeys(range(session.known, session.known + session.new), draws)

    def learn(self, document: int, terms: DocumentTerms) -> None:
        self.exhausted = False
        for draw in (draws := self._unlearned.pop(document, [])):
            draw.unlearned = max(0, draw.unlearned - 1 / len(draws))
            self._count_find(draw, terms)

    def _count_find(self, draw: Draw, terms: DocumentTerms) -> None:
        stats = self._stats
        drawn = terms.ids == stats.vocabulary.ids.get(draw.word)
        if drawn.any():
            known = stats.sample.frequencies[terms.ids] - 1
            known *= stats.sample.plain[terms.ids] & ~stats.finished[terms.ids]
            known[drawn] = draw.holders
            draw.stands_for += draw.pool / weights(known, draw.largest, stats.paging.size).sum()

    def rest_of_draw(self) -> PageRequest | None:
        """A drawn term is read to its end, unless it has far more pages than expected."""
        if not self.draws:
            return None
        draw, paging = self.draws[-1], self._stats.paging
        most = 2 + 3 * draw.largest // paging.size
        if (page := paging.next_page(draw.progress)) is None or draw.pages >= most:
            return None
        if len(draw.progress.pages.get(page - 1, ())) <= paging.size // 2:
            return None  # nearly always the last page, and `_recall` makes up for it where not
        return PageRequest(draw.progress.query, page, AUDIT)

    def draw(self, largest: int) -> PageRequest | None:
        stats = self._stats
        if len(stats.sample.learned) > STALE * self._filled_at:
            self._batch = []
        while self._batch or self._fill(largest):
            term, note = self._batch.pop()
            progress = stats.progress(term)
            if page := progress.next_page if progress else 1:
                known = int(stats.sample.frequencies[term])
                if known <= note["largest"]:
                    alone = PageRequest(stats.query(term), page, AUDIT, {**note, "known": known})
                    return alone if progress else self._joined(term, note) or alone
        return None

    def _joined(self, first: int, note: dict[str, int]) -> PageRequest | None:
        """Adds the next draws to one that was made, for as long as they fit."""
        stats, words, query = self._stats, self._stats.vocabulary.words, None
        frequencies, terms = stats.sample.frequencies, [first]
        room = JOINED_FILL * min(stats.paging.size, stats.paging.limit or np.inf)
        while stats.dialect.or_ and (self._batch or self._fill(note["largest"])):
            more = [*terms, self._batch[-1][0]]
            longer = stats.dialect.any_of([words[term] for term in more])
            if not longer or frequencies[more].sum() > room or longer in stats.history.progress:
                break
            self._batch.pop()
            terms, query = more, longer
        joined = [[words[term], int(frequencies[term])] for term in terms]
        return PageRequest(query, 1, AUDIT, {**note, "joined": joined}) if query else None

    def tally(self, own_weight: float) -> Tally:
        """A find that is not learned yet counts as the latest did, or as one of `own_weight`."""
        unfinished = self.draws[-1].progress if self.rest_of_draw() else None
        draws = [draw for draw in self.draws if draw.progress is not unfinished]
        if not draws:
            return Tally()
        rows = [
            (d.seen, self._recall(d), d.stands_for, d.pool, d.finds, d.unlearned) for d in draws
        ]
        seen, recalls, stands_for, pools, finds, unlearned = np.array(rows).T
        latest = np.flatnonzero(finds > unlearned)[-LATEST_FINDS:]
        share = (stands_for / pools)[latest].sum() + 1 / own_weight
        share /= (finds - unlearned)[latest].sum() + 1
        stands_for += unlearned * share * pools
        return Tally(self._stats.sample.seen - seen, recalls, stands_for, draws[-1].pool)

    def _fill(self, largest: int) -> bool:
        pool = pool_weights(self._stats, largest)
        terms = np.flatnonzero(pool)
        self.exhausted, self._filled_at = not len(terms), len(self._stats.sample.learned)
        if len(terms):
            total, count = pool.sum(), min(BATCH, 1 + len(terms) // 50)
            drawn = self._stats.random.choice(terms, count, p=pool[terms] / total)
            note = {"largest": largest, "pool": round(total)}
            self._batch = [(term, note) for term in drawn.tolist()]
        return not self.exhausted

    def _recall(self, draw: Draw) -> float:
        """A draw that missed known documents would have missed unseen ones too."""
        if draw.recall is None:
            earlier = np.array([hit for hit in draw.progress.documents() if hit < draw.seen], int)
            terms = self._stats.sample.terms_in(earlier)
            returned = np.count_nonzero(terms == self._stats.vocabulary.ids.get(draw.word))
            draw.recall = min(1, int(returned) / draw.holders)
        return draw.recall
