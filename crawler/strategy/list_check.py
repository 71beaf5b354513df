"""Whether a list leaves anything out: a list of everything, a register's, or a site's listing.

Queries whose matches are all known give the estimate. A first page is no evidence: it shows what
the source ranks highest, and that may be just what its list of the latest documents holds. The
caller chooses the queries, which are words or pieces of a register's values. Uncommon words cannot
show a group that has none of them, so those who use words also wait for `CommonWords`.
"""

from collections.abc import Collection, Mapping, Sequence, Set
from math import ceil, expm1, hypot, log
from statistics import fmean

from crawler.strategy.history import QueryProgress, Session
from crawler.strategy.interfaces import CHECK, PageRequest, Unseen
from crawler.strategy.stats import SourceStats

FEWEST_QUERIES = 6  # one query keeps to one subject
MOST_PAGES = 4  # of one word; its known matches should fill fewer
END_OF_LIST = 0.2  # the share of the list that stands in for what may lie past its end
# With so many unlisted documents expected among the matches, none comes one time in 20, and in 2.
RARELY_MISSED, OFTEN_MISSED = log(20), log(2)
HARDER = 2  # an unlisted document may be so many times harder to hit: shorter, or on other subjects


def estimate_unlisted(
    matches: Sequence[Set[int]],
    parts: Sequence[Collection[int]],
    unlisted: Mapping[int, float] | None = None,
    margin: float = HARDER,
) -> Unseen | None:
    """Returns how many documents were neither listed nor hit, or None for too little evidence.

    `matches` has every match of each query. How often they hit the listed documents tells how often
    they would hit another: of the list's `parts`, the least hit decides. `unlisted` has the other
    documents that are known, with how many times harder than the average each is to hit.
    """
    if len(matches) < FEWEST_QUERIES:
        return None
    hit, unlisted = set[int]().union(*matches), unlisted or {}
    share = min(len(hit.intersection(part)) / (len(part) + 1) for part in parts)
    rate = -log(1 - share) * share_by_chance(matches)  # of hits, for an average document
    if not rate:
        return None
    # For each that the queries hit, how many like it they missed.
    missed = [1 / expm1(rate / unlisted[document]) for document in hit & unlisted.keys()]
    likely, spread = sum(missed), 2 * hypot(*missed)
    unnoticed = RARELY_MISSED * fmean(unlisted.values() or [1]) / rate
    most = max(1, int(margin * (likely + spread + unnoticed)))
    return Unseen(int(max(0, likely - spread)), round(max(likely, OFTEN_MISSED / rate)), most)


def share_by_chance(matches: Sequence[Set[int]]) -> float:
    """Returns the share of the matches that are evidence: each query was taken from one of its."""
    return 1 - len(matches) / max(1, sum(map(len, matches)))


def whole_and_end(listed: Sequence[int]) -> tuple[Sequence[int], Sequence[int]]:
    """Returns the parts to judge by, where a list is in the site's order and may be cut off."""
    return listed, listed[-ceil(END_OF_LIST * len(listed)) :]


class WordReader:
    """Reads the words that its caller chooses to their end.

    `mark` is the key in the notes of the caller's words.
    """

    def __init__(self, stats: SourceStats, mark: str) -> None:
        self._stats, self._mark = stats, mark
        self.words: dict[QueryProgress, None] = {}  # the caller's, in the order they were sent
        self.sessions = 0  # spent on those

    def observe(self, session: Session) -> None:
        if self._mark in session.request.note:
            self.words[session.progress] = None
            self.sessions += 1

    def request(self, term: int) -> PageRequest:
        """Returns the request for a chosen word's first page."""
        return PageRequest(self._stats.query(term), 1, CHECK, {self._mark: True})

    def rest_of_word(self) -> PageRequest | None:
        """Returns the request for the latest word's next page, unless its list is too long."""
        latest = next(reversed(self.words), None)
        if latest and (page := latest.next_page) and page <= MOST_PAGES:
            return PageRequest(latest.query, page, CHECK, {self._mark: True})
        return None

    def matches(self) -> list[set[int]]:
        """Returns the matches of each word that has some, and whose list is surely whole."""
        paging = self._stats.paging
        return [each.documents() for each in self.words if each.hits and paging.is_whole(each)]
