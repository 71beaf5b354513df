"""A few searches that show what share of the search's hits a listing holds.

Uncommon words are drawn at random and read to their end, so that no ranking hides what is unlisted.
Their hits give the estimate. Other searches can only refute the listing: those of discovery, the
user's words, words of other languages, and the totals of common words.
"""

import math
from collections.abc import Set
from dataclasses import dataclass, field

import numpy as np

from crawler.query import Ending, Query
from crawler.strategy.coverage.belief import Unseen
from crawler.strategy.interfaces import PageAnswer, PageRequest
from crawler.strategy.stats import SourceStats

CHECK = "check"
DRAWN, HOLDERS = "drawn", "holders"  # in notes

COMMON_WORDS = 8
COMMONEST_SKIPPED = 0.3  # of the documents: a word in more is often ignored, or in a template
FEWEST_WORDS, MOST_WORDS = 20, 150  # that are drawn
ENOUGH_HITS = 150  # with none unlisted, they put the unlisted under 2% of the source
MOST_PAGES = 3  # of one drawn word
FEWEST_HOLDERS = 3
UNLIKE = 1.25  # unlisted documents are often on newer subjects, and so harder to hit


@dataclass
class _Search:
    is_drawn: bool
    documents: set[int] = field(default_factory=set)
    pages: int = 0
    ending: Ending = Ending.MORE

    @property
    def counts(self) -> bool:
        return self.is_drawn and self.ending is Ending.LAST and bool(self.documents)


@dataclass(frozen=True)
class Sighted:
    """Distinct hits."""

    listed: int
    unlisted: int


class ListingCheck:
    """`listed` is filled by its owner, with the documents that the listing has given."""

    def __init__(self, stats: SourceStats, listed: Set[int], page_size: int) -> None:
        self._stats, self._listed, self._page_size = stats, listed, page_size
        self._searches: dict[Query, _Search] = {}
        self._excess: dict[Query, float] = {}  # a common word's total, over the documents with it
        self._latest: Query | None = None

    def observe(self, request: PageRequest, answer: PageAnswer) -> None:
        search = self._searches.setdefault(request.query, _Search(False))
        search.documents.update(answer.documents)
        if request.purpose == CHECK:
            search.is_drawn, self._latest = DRAWN in request.note, request.query
            search.pages, search.ending = request.page, answer.ending
        if HOLDERS in request.note and answer.total and not answer.total.approximate:
            self._excess[request.query] = answer.total.count / request.note[HOLDERS]

    def sighted(self) -> Sighted:
        hits = set[int]().union(*(search.documents for search in self._searches.values()))
        return Sighted(len(hits & self._listed), len(hits - self._listed))

    def unseen(self) -> Unseen | None:
        """None until enough has been drawn."""
        drawn = [search.documents for search in self._searches.values() if search.counts]
        hits = set[int]().union(*drawn)
        # Each word was drawn because some listed document holds it, so that hit shows nothing.
        chance = 1 - len(drawn) / max(1, sum(map(len, drawn)))
        listed, unlisted = chance * len(hits & self._listed), len(hits - self._listed)
        if len(drawn) < FEWEST_WORDS or listed < max(1, min(ENOUGH_HITS, len(self._listed) / 4)):
            return None
        scale, spread = (len(self._listed) - listed) / listed, 2 * math.sqrt(unlisted)
        most = UNLIKE * (unlisted + spread + 3) * scale
        return Unseen(int(max(0, unlisted - spread) * scale), round(unlisted * scale), round(most))

    def is_refuted(self, target: float) -> bool:
        sighted, excess = self.sighted(), sorted(self._excess.values())
        allowed = (1 - target) * (sighted.listed + sighted.unlisted)
        # The lower quartile, since a site that stems has higher totals for some words anyway.
        is_short = len(excess) >= COMMON_WORDS / 2 and excess[len(excess) // 4] > 1 / target
        finds_a_group = any(
            2 * len(search.documents - self._listed) > len(search.documents) > 2
            for search in self._searches.values()
            if not search.is_drawn
        )
        return is_short or finds_a_group or sighted.unlisted > allowed + 2 * math.sqrt(allowed) + 1

    def required(self) -> PageRequest | None:
        """The next page of a drawn word, or a search that must come before any stop."""
        stats, query = self._stats, self._latest
        search = self._searches[query] if query else _Search(False)
        if query and search.is_drawn and search.ending is Ending.MORE and search.pages < MOST_PAGES:
            return PageRequest(query, search.pages + 1, CHECK, {DRAWN: True})
        if sum(HOLDERS in s.request.note for s in stats.history.sessions) < COMMON_WORDS:
            holders = stats.sample.frequencies
            usable = stats.unsent & (holders <= COMMONEST_SKIPPED * len(self._listed))
            if usable.any():
                term = int(np.argmax(holders * usable))
                return PageRequest(stats.query(term), 1, CHECK, {HOLDERS: int(holders[term])})
        foreign = (Query(w) for w in stats.settings.foreign_words if w not in stats.vocabulary.ids)
        return next((PageRequest(q, 1, CHECK) for q in foreign if q not in self._searches), None)

    def draw(self) -> PageRequest | None:
        """A word whose matches should nearly fill one page."""
        stats = self._stats
        if sum(search.is_drawn for search in self._searches.values()) >= MOST_WORDS:
            return None
        holders, most = stats.sample.frequencies, max(FEWEST_HOLDERS, 0.7 * self._page_size)
        most = min(most, max(2 * FEWEST_HOLDERS, len(self._listed) / 20))
        for fewest in (max(FEWEST_HOLDERS, most / 2), FEWEST_HOLDERS):
            terms = np.flatnonzero(stats.unsent & (holders >= fewest) & (holders <= most))
            if len(terms):
                term = int(stats.random.choice(terms))
                return PageRequest(stats.query(term), 1, CHECK, {DRAWN: True})
        return None
