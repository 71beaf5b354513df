"""A few searches that show what share of the search's hits a listing holds.

Uncommon words are drawn at random and read to their end, so that no ranking hides what is unlisted.
Their hits give the estimate. Other searches can only refute the listing: those of discovery, the
user's words, words of other languages, and common words, by their totals or their whole results.
"""

import math
from collections.abc import Set
from dataclasses import dataclass, field
from statistics import fmean, median

import numpy as np

from crawler.query import Ending, Query
from crawler.strategy.arrays import Ints
from crawler.strategy.interfaces import CHECK, PageAnswer, PageRequest, Unseen
from crawler.strategy.listings.reach import IN_TEMPLATE
from crawler.strategy.operators.list_check import FEW_HOLDERS
from crawler.strategy.sample import TITLE_WORDS
from crawler.strategy.stats import SourceStats

DRAWN, HOLDERS, READ_OUT = "drawn", "holders", "read out"  # in notes
METHOD = "the share of the search's hits that the listing holds"

COMMON_WORDS, EVERYDAY_WORDS = 8, 4  # whose totals are compared
COMMON = 0.3  # of the documents: a word in more is an everyday one, which a site may ignore
WORDS_READ_OUT, PAGES_READ_OUT = 2, 20  # common words, unless totals account for their matches
WORDS_TO_JUDGE = 8  # drawn ones, which show whether only titles are searched
FEWEST_WORDS, MOST_WORDS = 20, 150  # that are drawn
ENOUGH_HITS = 150  # with none unlisted, they put the unlisted under 2% of the source
MOST_PAGES = 3  # of one drawn word
FEWEST_HOLDERS = 3
UNLIKE = 1.25  # unlisted documents are often on newer subjects, and so harder to hit


@dataclass
class _Search:
    is_drawn: bool = False
    is_read_out: bool = False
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
        self._totals: dict[Query, int] = {}  # of common words
        self._everyday_totals: dict[Query, int] = {}
        self._latest: Query | None = None

    def observe(self, request: PageRequest, answer: PageAnswer) -> None:
        search = self._searches.setdefault(request.query, _Search())
        search.documents.update(answer.documents)
        if request.purpose == CHECK:
            search.is_drawn, self._latest = DRAWN in request.note, request.query
            search.is_read_out = READ_OUT in request.note
            search.pages, search.ending = request.page, answer.ending
        if HOLDERS in request.note and answer.total and not answer.total.approximate:
            is_everyday = request.note[HOLDERS] > COMMON * len(self._listed)
            totals = self._everyday_totals if is_everyday else self._totals
            totals[request.query] = answer.total.count

    def _excess(self, totals: dict[Query, int]) -> dict[Query, float]:
        """Each total, over the documents that hold its word or have yet to be fetched."""
        stats = self._stats
        waiting = stats.sample.seen - len(stats.sample.learned)
        return {q: total / max(1, stats.known_matches(q) + waiting) for q, total in totals.items()}

    def _hits(self) -> set[int]:
        return set[int]().union(*(search.documents for search in self._searches.values()))

    def sighted(self) -> Sighted:
        hits = self._hits()
        return Sighted(len(hits & self._listed), len(hits - self._listed))

    def unseen(self) -> Unseen | None:
        """None until enough has been drawn."""
        drawn = [search.documents for search in self._searches.values() if search.counts]
        hits = set[int]().union(*drawn)
        # Each word was drawn because some listed document holds it, so that hit shows nothing.
        chance = 1 - len(drawn) / max(1, sum(map(len, drawn)))
        listed = chance * len(hits & self._listed)
        if len(drawn) < FEWEST_WORDS or listed < max(1, min(ENOUGH_HITS, len(self._listed) / 4)):
            return None
        rate = -math.log(1 - listed / len(self._listed))  # of hits, for an average document
        weights = self._weights(self._hits() - self._listed)
        # For each, how many like it were missed for one that was hit.
        missed = {document: 1 / math.expm1(rate / weight) for document, weight in weights.items()}
        found = [missed[document] for document in hits - self._listed]
        likely, spread = sum(found), 2 * math.hypot(*found)
        usual = fmean(missed.values()) if missed else 1 / math.expm1(rate)
        most = UNLIKE * (likely + spread + 3 * usual)
        return Unseen(int(max(0, likely - spread)), round(likely), round(most), METHOD)

    def _weights(self, documents: Set[int]) -> dict[int, float]:
        """How many times harder than the average each is to hit: a stub has few words to draw."""
        if not documents:
            return {}
        sample, holders = self._stats.sample, self._holders()
        drawable = sample.plain & (holders >= FEWEST_HOLDERS) & (holders <= self._most_holders())
        average = holders[drawable].sum() / max(1, len(sample.learned))
        searched = TITLE_WORDS if self.finds_only_titles() else None
        terms = {document: sample.terms_of(document).ids[:searched] for document in documents}
        return {
            document: max(1, average / max(1, drawable[own].sum())) if len(own) else 1
            for document, own in terms.items()
        }

    def is_refuted(self, target: float) -> bool:
        sighted, excess = self.sighted(), sorted(self._excess(self._totals).values())
        allowed = (1 - target) * (sighted.listed + sighted.unlisted)
        # The lower quartile, since a site that stems has higher totals for some words anyway.
        is_short = len(excess) >= COMMON_WORDS / 2 and excess[len(excess) // 4] > 1 / target
        # A site may ignore an everyday word, and count few matches or none.
        everyday = [each for each in self._excess(self._everyday_totals).values() if each > target]
        is_short |= len(everyday) >= EVERYDAY_WORDS / 2 and min(everyday) > 1 / target
        finds_a_group = any(
            2 * len(search.documents - self._listed) > len(search.documents) > 2
            for search in self._searches.values()
            if not search.is_drawn
        )
        return is_short or finds_a_group or sighted.unlisted > allowed + 2 * math.sqrt(allowed) + 1

    def required(self) -> PageRequest | None:
        """The next page of a drawn word, or a search that must come before any stop."""
        stats, query = self._stats, self._latest
        if query and (search := self._searches[query]).ending is Ending.MORE:
            if search.is_drawn and search.pages < MOST_PAGES:
                return PageRequest(query, search.pages + 1, CHECK, {DRAWN: True})
            if search.is_read_out and search.pages < 2 * PAGES_READ_OUT:
                return PageRequest(query, search.pages + 1, CHECK, {READ_OUT: True})
        if request := self._common_word():
            return request
        foreign = (Query(w) for w in stats.settings.foreign_words if w not in stats.vocabulary.ids)
        return next((PageRequest(q, 1, CHECK) for q in foreign if q not in self._searches), None)

    def _common_word(self) -> PageRequest | None:
        """Only such words lead to a group that shares no uncommon one, and it may rank last."""
        stats, size = self._stats, len(self._listed)
        counted = sum(HOLDERS in s.request.note for s in stats.history.sessions)
        read_out = sum(search.is_read_out for search in self._searches.values())
        has_totals = len(self._totals) >= COMMON_WORDS / 2
        if counted < COMMON_WORDS:
            purpose, most = HOLDERS, COMMON * size
        elif has_totals and counted < COMMON_WORDS + EVERYDAY_WORDS:
            purpose, most = HOLDERS, IN_TEMPLATE * size
        elif read_out >= WORDS_READ_OUT:
            return None
        elif has_totals:  # a few matches too many may be those of many stubs
            totals = self._totals | self._everyday_totals
            unread = (
                query
                for query, excess in self._excess(totals).items()
                if excess > 1 and totals[query] <= PAGES_READ_OUT * self._page_size
                if self._searches[query].pages == 1 and self._searches[query].ending is Ending.MORE
            )
            query = min(unread, key=totals.__getitem__, default=None)
            return PageRequest(query, 2, CHECK, {READ_OUT: True}) if query else None
        else:
            purpose, most = READ_OUT, min(size / 2, PAGES_READ_OUT * self._page_size)
        holders = stats.sample.frequencies
        if not (usable := stats.unsent & (holders <= most)).any():
            return None
        term = int(np.argmax(holders * usable))
        return PageRequest(stats.query(term), 1, CHECK, {purpose: int(holders[term])})

    def finds_only_titles(self) -> bool:
        drawn = [(q, s) for q, s in self._searches.items() if s.is_drawn][:WORDS_TO_JUDGE]
        shares = [len(s.documents) / max(1, self._stats.known_matches(q)) for q, s in drawn]
        return len(shares) == WORDS_TO_JUDGE and median(shares) < FEW_HOLDERS

    def _holders(self) -> Ints:
        """For each term, the known documents that a search for it should return."""
        sample = self._stats.sample
        return sample.title_counts() if self.finds_only_titles() else sample.frequencies

    def _most_holders(self) -> float:
        most = max(FEWEST_HOLDERS, 0.7 * self._page_size)
        return min(most, max(2 * FEWEST_HOLDERS, len(self._listed) / 20))

    def draw(self) -> PageRequest | None:
        """A word whose matches should nearly fill one page."""
        stats = self._stats
        if sum(search.is_drawn for search in self._searches.values()) >= MOST_WORDS:
            return None
        holders, most = self._holders(), self._most_holders()
        last_resort = 2 if self.finds_only_titles() else FEWEST_HOLDERS  # titles share few words
        for fewest in (max(FEWEST_HOLDERS, most / 2), FEWEST_HOLDERS, last_resort):
            terms = np.flatnonzero(stats.unsent & (holders >= fewest) & (holders <= most))
            if len(terms):
                term = int(stats.random.choice(terms))
                return PageRequest(stats.query(term), 1, CHECK, {DRAWN: True})
        return None
