"""The searches that show what share of the search's hits a listing holds.

Uncommon words are drawn at random, since a listing may lack a few documents and still do. Their
hits give the estimate. Other searches can only refute the listing: those of discovery, the user's
words, words of other languages, and common words.
"""

import math
from collections import defaultdict
from collections.abc import Set
from dataclasses import dataclass, replace

import numpy as np

from crawler.query import Query
from crawler.strategy.common_words import CommonWords
from crawler.strategy.history import Session
from crawler.strategy.interfaces import CHECK, PageRequest, Unseen
from crawler.strategy.list_check import WordReader, estimate_unlisted, share_by_chance
from crawler.strategy.sample import TITLE_WORDS
from crawler.strategy.stats import SourceStats

DRAWN = "drawn"  # in the notes of its words
METHOD = "the share of the search's hits that the listing holds"

FEWEST_WORDS, MOST_WORDS = 20, 150  # that are drawn
ENOUGH_HITS = 150  # with none unlisted, they put the unlisted under 2% of the source
FEWEST_HOLDERS = 3
# Unlisted documents are often on newer subjects, and so harder to hit. Their lengths need no
# margin here, since they are measured.
UNLIKE = 1.25


@dataclass(frozen=True)
class Sighted:
    """Distinct hits."""

    listed: int
    unlisted: int


class DrawnWords:
    """`listed` is filled by its owner, with the documents that the listing has given."""

    def __init__(self, stats: SourceStats, listed: Set[int], page_size: int) -> None:
        self._stats, self._listed, self._page_size = stats, listed, page_size
        self._reader = WordReader(stats, DRAWN)
        self._common_words = CommonWords(stats, is_thorough=True)
        self._hits: set[int] = set()
        self._undrawn: defaultdict[Query, set[int]] = defaultdict(set)  # hits, by their search

    def observe(self, session: Session) -> None:
        request, documents = session.request, session.answer.documents
        self._reader.observe(session)
        self._common_words.observe(session)
        self._hits.update(documents)
        # A last page alone shows the few newest documents, which any listing may lack.
        if DRAWN not in request.note and (request.page == 1 or request.query in self._undrawn):
            self._undrawn[request.query].update(documents, session.progress.documents())

    def sighted(self) -> Sighted:
        return Sighted(len(self._hits & self._listed), len(self._hits - self._listed))

    def unseen(self) -> Unseen | None:
        """Returns what is neither listed nor hit, or None until enough has been drawn."""
        matches, listed = self._reader.matches(), self._listed
        evidence = share_by_chance(matches) * len(set[int]().union(*matches) & listed)
        if len(matches) < FEWEST_WORDS or evidence < max(1, min(ENOUGH_HITS, len(listed) / 4)):
            return None
        left = estimate_unlisted(matches, [listed], self._hardness(self._hits - listed), UNLIKE)
        return left and replace(left, method=METHOD)

    def is_refuted(self, target: float) -> bool:
        """Whether the searches so far show that the listing lacks more than the target allows."""
        sighted = self.sighted()
        allowed = (1 - target) * (sighted.listed + sighted.unlisted)
        return (
            sighted.unlisted > allowed + 2 * math.sqrt(allowed) + 1
            or any(2 * len(hits - self._listed) > len(hits) > 2 for hits in self._undrawn.values())
            or self._common_words.count_too_many(len(self._listed))
        )

    def required(self) -> PageRequest | None:
        """Returns the next page of a drawn word, or a search that must come before any stop."""
        stats = self._stats
        if request := self._reader.rest_of_word() or self._common_words.propose(len(self._listed)):
            return request
        foreign = (Query(w) for w in stats.settings.foreign_words if w not in stats.vocabulary.ids)
        return next((PageRequest(q, 1, CHECK) for q in foreign if q not in self._undrawn), None)

    def draw(self) -> PageRequest | None:
        """Returns a request for a word whose matches should nearly fill one page."""
        stats = self._stats
        if len(self._reader.words) >= MOST_WORDS:
            return None
        holders, most = stats.searched_holders(), self._most_holders()
        last_resort = (
            2 if stats.searches_only_titles() else FEWEST_HOLDERS
        )  # titles share few words
        for fewest in (max(FEWEST_HOLDERS, most / 2), FEWEST_HOLDERS, last_resort):
            terms = np.flatnonzero(stats.unsent & (holders >= fewest) & (holders <= most))
            if len(terms):
                return self._reader.request(int(stats.random.choice(terms)))
        return None

    def _hardness(self, documents: Set[int]) -> dict[int, float]:
        """Returns how many times harder than the average each is to hit: a stub has few words."""
        if not documents:
            return {}
        sample, holders = self._stats.sample, self._stats.searched_holders()
        drawable = sample.plain & (holders >= FEWEST_HOLDERS) & (holders <= self._most_holders())
        average = holders[drawable].sum() / max(1, len(sample.learned))
        searched = TITLE_WORDS if self._stats.searches_only_titles() else None
        terms = {document: sample.terms_of(document).ids[:searched] for document in documents}
        return {
            document: max(1, average / max(1, drawable[own].sum())) if len(own) else 1
            for document, own in terms.items()
        }

    def _most_holders(self) -> float:
        most = max(FEWEST_HOLDERS, 0.7 * self._page_size)
        return min(most, max(2 * FEWEST_HOLDERS, len(self._listed) / 20))
