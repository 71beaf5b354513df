"""Queries that bring known records back, since one with no page of its own cannot be fetched."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from crawler.query import Query
from crawler.strategy.interfaces import REVISIT, PageRequest
from crawler.strategy.limits import SHARE_OF_LIMIT
from crawler.strategy.sample import is_plain
from crawler.strategy.stats import SourceStats

MOST_PAGES = 5  # of known matches; a larger term costs too much for one record
TRIES = 3  # terms for each record
MISSES = 2  # of them that show it to have vanished


class RecordRevisit:
    def __init__(self, stats: SourceStats, wanted: Sequence[int]) -> None:
        self._stats, self._absent = stats, set(wanted)
        terms = stats.sample.terms_in(np.array(wanted, np.int64))
        self._holders = np.bincount(terms, minlength=len(stats.vocabulary))  # absent ones
        self.vanished: list[int] = []

    def requests_for(self, document: int) -> Iterator[PageRequest]:
        """Each must be answered and observed before the next is taken."""
        stats, misses = self._stats, 0
        terms = self._best_terms(document) if document in self._absent else []
        for term in terms:
            for _ in range(2 * MOST_PAGES):
                progress = stats.progress(term)
                page = progress.next_page if progress else 1
                if document not in self._absent or page is None:
                    break
                yield PageRequest(stats.query(term), page, REVISIT)
                self._mark_found(stats.history.progress[stats.query(term)].documents())
            if document not in self._absent:
                return
            misses += self._would_have_shown(term, document)
            if misses == min(MISSES, len(terms)):
                self.vanished.append(document)
                return

    def _mark_found(self, documents: set[int]) -> None:
        for document in self._absent.intersection(documents):
            self._absent.remove(document)
            self._holders[self._stats.sample.terms_of(document).ids] -= 1

    def _best_terms(self, document: int) -> list[int]:
        """Those that bring the most absent records on each page."""
        sample, paging = self._stats.sample, self._stats.paging
        terms = sample.terms_of(document).ids
        most = min(MOST_PAGES * paging.size, SHARE_OF_LIMIT * (paging.limit or np.inf))
        terms = terms[sample.plain[terms] & (sample.frequencies[terms] <= most)]
        finder = self._stats.finder(document)
        known = sample.frequencies[terms]
        # A term that other documents share can show that the site searches for it.
        worth = self._holders[terms] / np.ceil(known / paging.size) + (known > 1) / 2
        best = list(map(int, terms[np.argsort(-worth, kind="stable")[:TRIES]]))
        if finder < 0:
            return best
        # The site may search only part of a record, and the term that found it is in that part.
        return list(dict.fromkeys([*best[:1], finder, *best[1:]]))

    def _would_have_shown(self, term: int, document: int) -> bool:
        """Whether the term was read to its end, and is one that the site is seen to search for."""
        stats = self._stats
        progress, limit = stats.progress(term), stats.paging.limit or np.inf
        if not progress or not progress.finished or progress.hits >= limit:
            return False
        if progress.total and progress.total.count > progress.hits:
            return False
        others = set(stats.sample.holders(term).tolist()) - {document}
        shows_others = 2 * len(others & progress.documents()) >= len(others) > 0
        return shows_others or term == stats.finder(document)


def requests_for_words(stats: SourceStats, words: Iterable[str]) -> list[PageRequest]:
    """For those that the fewest known documents hold, and of these the longest."""
    queries = (Query(word) for word in sorted(words) if is_plain(word))
    rarest = sorted(queries, key=lambda q: (stats.known_matches(q), -len(q.text or "")))
    return [PageRequest(query, purpose=REVISIT) for query in rarest[:TRIES]]
