"""Counts the unseen documents by how many queries would have found each known one.

It is for sources that search only a few words of each document, where an audit finds too little.
"""

from collections.abc import Iterable, Sequence
from math import sqrt

from crawler.strategy.interfaces import Unseen

METHOD = "how often the same documents were found again"
MOST_BELIEVED = 0.1  # of the known documents: a larger count of the unseen may be far too low
FEW = 2  # documents: a count of none may as well have been so many


def unseen_by_recapture(ways: Iterable[int]) -> Unseen | None:
    """Returns how many documents no query finds, from those that just one or two would have.

    `ways` has, for each known document, the queries that found it and would have been sent had it
    been unknown. The figure is twice Chao's lower bound, as it is for geometric counts. It still
    runs low where much is unseen, so it is then None.
    """
    counts = list(ways)
    return if_believed(count_unseen(counts), len(counts))


def count_unseen(ways: Sequence[int]) -> Unseen:
    """Returns that count, however large."""
    ones, twos = ways.count(1), ways.count(2)
    likely = ones * (ones - 1) / (twos + 1)
    most_ones = ones + sqrt(ones) + FEW
    most = max(likely, most_ones * max(0.5, most_ones / (twos + FEW))) + FEW
    return Unseen(0, likely, most, METHOD)


def if_believed(unseen: Unseen, known: int) -> Unseen | None:
    """Returns None for a count that is too large beside the known documents."""
    return unseen if unseen.most <= MOST_BELIEVED * known else None
