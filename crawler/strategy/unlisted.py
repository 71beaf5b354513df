"""How many documents a list of everything may lack, if other queries found none outside it."""

from collections.abc import Sequence, Set
from math import ceil, log

from crawler.strategy.interfaces import Unseen

FEWEST_QUERIES = 6  # one query keeps to one subject
END_OF_LIST = 0.2  # the share of the list that stands in for what may lie past its end
# With so many unlisted documents expected among the matches, none comes one time in 20, and in 2.
RARELY_MISSED, OFTEN_MISSED = log(20), log(2)
HARDER = 2  # an unlisted document may be so many times harder to hit: shorter, or on other subjects


def unlisted(listed: Sequence[int], matches: Sequence[Set[int]]) -> Unseen | None:
    """Returns None for too little evidence. `matches` has every match of each query, in no order.

    How often the queries hit a listed document tells how often they would hit another. Each was
    taken from a listed document, so one of its matches is no evidence.
    """
    if len(matches) < FEWEST_QUERIES:
        return None
    hit = set[int]().union(*matches)
    groups = listed, listed[-ceil(END_OF_LIST * len(listed)) :]
    share = min(len(hit.intersection(group)) / (len(group) + 1) for group in groups)
    rate = -log(1 - share) * (1 - len(matches) / sum(map(len, matches)))
    if not rate:
        return None
    return Unseen(0, round(OFTEN_MISSED / rate), ceil(HARDER * RARELY_MISSED / rate))
