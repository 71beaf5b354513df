"""What the documents that were found suggest about those that were not."""

import math

import numpy as np

from crawler.strategy.arrays import Flags, Ints
from crawler.strategy.coverage.word_lists import CERTAIN, LISTS_THAT_SETTLE
from crawler.strategy.stats import SourceStats

SMALL_PAGES = 3  # a term with this many pages of known matches is small
# The latest finds stand in for the unseen documents. More would be steadier, but less like them.
RECENT = 200  # documents
# With this share of a group in several whole lists, Chao's estimate leaves about 4% in none.
SETTLED = 0.75
STUB_LINKS = 3  # shared terms; with 4, the short entries of a dictionary count as stubs
UNREACHABLE_FACTOR = 0.7  # Chao's bound has 0.5 here, and geometric counts would have 1


def recent_finds(stats: SourceStats) -> Ints:
    """Returns the latest finds, less those of a group that is nearly all found."""
    learned = stats.sample.learned
    count = span = min(RECENT, max(30, len(learned) // 15))
    latest = np.array(learned[-count:], np.int64)
    is_apart = _are_apart(stats, latest)
    if not is_apart.any():
        return latest
    while np.count_nonzero(~is_apart) < count and span < len(learned):
        span *= 4
        latest = np.array(learned[-span:], np.int64)
        is_apart = _are_apart(stats, latest)
    is_settled = _whole_lists(stats, latest[is_apart]) >= LISTS_THAT_SETTLE
    if is_settled.mean() >= SETTLED and not is_apart.all():
        latest = latest[~is_apart]
    return latest[-count:]


def _are_apart(stats: SourceStats, documents: Ints) -> Flags:
    """Returns for each whether it shares no small term with another."""
    holders = stats.sample.frequencies[stats.sample.terms_in(documents)]
    is_small = (holders > 1) & (holders <= SMALL_PAGES * stats.paging.size)
    is_apart: Flags = _count_by_document(stats, documents, is_small) == 0
    return is_apart


def _whole_lists(stats: SourceStats, documents: Ints) -> Ints:
    """Returns for each the number of its shared terms whose lists were read in full."""
    holders, terms = stats.sample.frequencies, stats.sample.terms_in(documents)
    is_whole = stats.finished & (holders > 1) & (holders < (stats.paging.limit or np.inf))
    for term in np.unique(terms[is_whole[terms]]).tolist():  # a stop word's list ends at once
        is_whole[term] = bool((progress := stats.progress(term)) and progress.hits)
    return _count_by_document(stats, documents, is_whole[terms])


def _count_by_document(stats: SourceStats, documents: Ints, counts: Flags) -> Ints:
    ends = stats.sample.lengths[documents].cumsum()
    return np.diff(np.flatnonzero(counts).searchsorted(ends), prepend=0)


def count_unreachable(stats: SourceStats) -> float:
    """Returns roughly how many unseen documents share no term under the limit with a known one."""
    sample, limit = stats.sample, stats.paging.limit
    if limit is None:
        return 0
    links = (sample.frequencies > 1) & (sample.frequencies < limit) & sample.plain
    counts = sample.sums(links.astype(np.float32))[sample.learned]
    by_words = counts[~stats.came_by_slices(sample.learned)]
    none, ones, twos = (int(np.count_nonzero(by_words == count)) for count in range(3))
    # Where most known documents are like that too, any number more may lie past the limit.
    unbounded = 1.5 * none * (none / len(counts)) ** 2
    return max(0, UNREACHABLE_FACTOR * ones * (ones - 1) / (twos + 1) - none, unbounded)


def count_unseen_stubs(stats: SourceStats) -> float:
    """Returns the most stubs that may be unseen, were the terms that were read a random choice.

    A stub that was found stands for the more, the less was read of terms as common as its own.
    """
    sample, frequencies = stats.sample, stats.sample.frequencies
    links = sample.plain & (frequencies > 1)
    read = np.zeros(len(links))
    for term, progress in stats.sent_terms():
        read[term] = min(1, progress.hits / max(1, frequencies[term]))
    bands = (2 * np.log2(frequencies[links])).astype(np.int64)
    chances = np.zeros(len(links), np.float32)
    chances[links] = (np.bincount(bands, read[links]) / np.bincount(bands).clip(1))[bands]
    found = -np.expm1(sample.sums(np.log1p(-CERTAIN * chances)))
    stubs = np.flatnonzero((sample.sums(links.astype(np.float32)) <= STUB_LINKS) & (found > 0))
    missed = [1 / float(found[stub]) - 1 for stub in stubs.tolist() if stats.finder(stub) >= 0]
    return sum(missed) + 2 * math.hypot(*missed)
