"""The small terms that an audit draws from, and how well they reach the documents."""

from dataclasses import dataclass

import numpy as np

from crawler.strategy.arrays import Floats, Ints
from crawler.strategy.knowledge import Knowledge

SMALL_PAGES = 3  # a term with this many pages of known matches is small
SHARE_OF_LIMIT = 0.85
RECENT = 200  # documents
STRANDED = 0.7  # Chao's bound has 0.5 here, and geometric counts would have 1


def weights(known: Ints, largest: int, page_size: int) -> Floats:
    """How likely terms with so many known matches are to be drawn: per page, they find the same."""
    return np.where(known <= largest, np.sqrt(np.minimum(known, page_size)), 0)


def pool_weights(knowledge: Knowledge, largest: int) -> Floats:
    """The weight of every term. One that was read to its end can find nothing more."""
    every = weights(knowledge.sample.frequencies, largest, knowledge.paging.size)
    return every * (knowledge.sample.plain & ~knowledge.finished)


@dataclass(frozen=True)
class Reach:
    """What the latest finds, which are the most like the unseen documents, show of the pool."""

    largest: int  # the most known matches that a term of the pool has
    own_weight: float  # of the pool's terms in an unseen document: the harmonic mean
    blindness: float  # unseen documents with no term in the pool, for each that has one

    @classmethod
    def of(cls, knowledge: Knowledge) -> "Reach":
        sample, paging = knowledge.sample, knowledge.paging
        documents = recent_finds(knowledge)
        terms = sample.terms_in(documents)
        owners = np.repeat(np.arange(len(documents)), sample.lengths[documents])
        others = (sample.frequencies[terms] - 1) * sample.plain[terms]
        largest = max(SMALL_PAGES * paging.size, _rarest_shared(others, owners))
        largest = int(min(largest, SHARE_OF_LIMIT * (paging.limit or np.inf)))
        # The term that found a document counts as one of the pool's, and as no more than one.
        finders = np.array([knowledge.finder(document) for document in documents.tolist()])
        own = weights(others, largest, paging.size) * (terms != finders[owners])
        counts = 1 + np.bincount(owners, own > 0, len(documents))
        inverses = 1 / (1.5 + np.bincount(owners, own, len(documents)))
        # Chao's estimate, where a document's chance of being found grows with its count.
        by_words = counts[~knowledge.came_by_slices(documents.tolist())]
        ones, twos = np.count_nonzero(by_words == 1), np.count_nonzero(by_words == 2)
        blindness = float(ones * ones - ones) / (twos + 1) / (1 / counts).sum()
        return cls(largest, inverses.sum() / (inverses @ inverses), blindness)


def recent_finds(knowledge: Knowledge) -> Ints:
    sample = knowledge.sample
    count = min(RECENT, max(30, len(sample.learned) // 15))
    return np.array(sample.learned[-count:], np.int64)


def stranded(knowledge: Knowledge) -> float:
    """Roughly how many unseen documents share no term under the return limit with a known one."""
    sample, limit = knowledge.sample, knowledge.paging.limit
    if limit is None:
        return 0
    links = (sample.frequencies > 1) & (sample.frequencies < limit) & sample.plain
    counts = sample.sums(links.astype(np.float32))[sample.learned]
    by_words = counts[~knowledge.came_by_slices(sample.learned)]
    none, ones, twos = (int(np.count_nonzero(by_words == count)) for count in range(3))
    # Where most known documents are like that too, any number more may lie past the limit.
    unbounded = 1.5 * none * (none / len(counts)) ** 2
    return max(0, STRANDED * ones * (ones - 1) / (twos + 1) - none, unbounded)


def _rarest_shared(others: Ints, owners: Ints) -> int:
    """How large a pool's terms must be for four documents in five to share one with another."""
    shared = others > 0
    if not shared.any():
        return 0
    starts = np.flatnonzero(np.diff(owners[shared], prepend=-1))
    return int(np.quantile(np.minimum.reduceat(others[shared], starts), 0.8)) + 1
