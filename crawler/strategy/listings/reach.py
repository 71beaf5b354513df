"""What a listing shows of the documents that search cannot reach.

A listing that lacks a share of the searchable documents lacks about as many of the others, and no
estimate from searches alone can see those.
"""

from collections.abc import Set

import numpy as np

from crawler.strategy.common_words import IN_TEMPLATE
from crawler.strategy.stats import EVERYDAY, SourceStats

WORDS_THAT_TEST = 2  # one may stand in a part of the page that is not searched
FEWEST_TESTED = 20  # documents


def share_out_of_reach(stats: SourceStats, listed: Set[int], hit: Set[int]) -> float:
    """Returns the share of the listed that have no word in common, or that their words miss."""
    sample, limit = stats.sample, stats.paging.limit or np.inf
    holders, is_listed = sample.frequencies, np.zeros(sample.seen, np.bool_)
    is_listed[list(listed)] = True
    is_listed &= sample.lengths > 0
    is_shared = (holders > 1) & (holders < IN_TEMPLATE * sample.seen)
    isolated = is_listed & (sample.sums(is_shared.astype(np.float32)) == 0)
    was_read = np.zeros(len(holders), np.float32)
    was_read[[term for term, each in stats.sent_terms() if each.finished and each.hits < limit]] = 1
    was_read *= holders <= EVERYDAY * sample.seen  # a site may all but ignore the others
    tested = set(np.flatnonzero(is_listed & (sample.sums(was_read) >= WORDS_THAT_TEST)).tolist())
    missed = len(tested - hit) / len(tested) if len(tested) >= FEWEST_TESTED else 0
    return float(1 - (1 - missed) * (1 - isolated.sum() / max(1, is_listed.sum())))
