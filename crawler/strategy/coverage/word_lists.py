"""Which words' lists were whole and which were cut off, judged again by all that is known now."""

import math
from dataclasses import dataclass, replace

import numpy as np

from crawler.query import Query, Total
from crawler.strategy.arrays import Flags, Floats, Ints
from crawler.strategy.history import QueryProgress
from crawler.strategy.stats import SourceStats, whole_total

NEARLY_FULL = 0.8  # of a page or a list; sources leave some hits off
SHORTEST_CUT = 20  # hits: a shorter list that ends on a full page does so by chance
HITS_TO_JUDGE, LITERAL = 100, 0.98  # a site that stems falls short of this share over so many hits
CERTAIN = 0.999  # not 1, so that the logarithm of a miss stays finite
# Documents that one whole list holds may be a sample of many more. Two lists would then differ.
LISTS_THAT_SETTLE = 2
NO_LINK = np.iinfo(np.int64).max


@dataclass(frozen=True, slots=True)
class WordList:
    term: int
    progress: QueryProgress
    holders: int  # known documents whose text holds the word

    @property
    def total(self) -> Total | None:
        return self.progress.total

    @property
    def is_searched(self) -> bool:
        """Whether the site finds documents by this word, once its list is read to the end."""
        return 2 * self.progress.hits >= self.holders

    @property
    def known(self) -> int:
        """Held documents that match."""
        return max(self.progress.hits, self.holders)

    @property
    def unseen(self) -> int:
        """The matches that its total counts beyond those."""
        return max(0, self.total.count - self.known) if self.total else 0


@dataclass(frozen=True, slots=True)
class CutList(WordList):
    past_the_cut: float  # its unseen matches; infinite where no total tells


class WordLists:
    def __init__(self, stats: SourceStats) -> None:
        self._stats = stats
        self._earlier: dict[Query, QueryProgress] = {}  # a later round reads few of them again
        self._progress: dict[Query, QueryProgress] = {}
        self.whole: list[WordList] = []  # those of this round that had hits, the latest last
        self.cut: list[CutList] = []
        self.unfinished: list[WordList] = []  # those with hits that are cut off or not read out
        self._read: list[WordList] = []  # to their end, and not cut off
        self.limit: int | None = None  # the return limit, or the length that may be one
        self.fill = 1.0  # how full the pages are that offer another
        self._shown: float | None = None  # the share of the matches whose text shows the word

    @property
    def are_literal(self) -> bool:
        """Whether the site matches just the words that it shows, so that holders are matches."""
        return (self._shown or 0) >= LITERAL

    def end_round(self) -> None:
        self._earlier = self._latest_progress()

    def judge(self) -> None:
        stats, self._progress = self._stats, self._latest_progress()
        frequencies, current = stats.sample.frequencies, stats.history.progress
        self.limit, self.fill = stats.paging.limit or self._possible_limit(), self._fill()
        self.whole, self.cut, self.unfinished, self._read = [], [], [], []
        for query, progress in self._progress.items():
            if (term := stats.term(query)) is None:
                continue
            each = WordList(term, progress, int(frequencies[term]))
            past_the_cut = self._past_the_cut(each)
            if progress.hits and (past_the_cut or progress.next_page):
                self.unfinished.append(each)
            if past_the_cut is not None:
                self.cut.append(CutList(term, progress, each.holders, past_the_cut))
            elif progress.finished:
                self._read.append(each)
                if current.get(query) is progress and self._ended_by_itself(progress):
                    self.whole.append(each)
        self._shown = self._shown_share()
        if self._shown and not self.are_literal:  # then held documents match without showing it
            unshown = 1 / self._shown - 1
            self.cut = [
                replace(each, past_the_cut=max(0, each.past_the_cut - unshown * each.holders))
                for each in self.cut
            ]

    def unreachable(self) -> Floats:
        """For each document, the chance that no list but a cut one would have led to it."""
        sample = self._stats.sample
        links = self._shared() & (sample.frequencies < (self.limit or np.inf))
        links[[each.term for each in self.cut]] = False
        tried = {each.term: each.is_searched for each in self._read if links[each.term]}
        leads = np.full(len(links), (sum(tried.values()) + 1) / (len(tried) + 1))
        leads[list(tried)] = list(tried.values())
        misleads = np.log1p(-CERTAIN * leads * links).astype(np.float32)
        return np.where(self._in_whole_parts(), 0.0, np.exp(sample.sums(misleads)))

    def rarest_links(self) -> Ints:
        """Returns the rarest unread term that each document shares, unless lists settle it."""
        sample, links = self._stats.sample, self._shared()
        read = np.zeros(len(links), np.float32)
        for each in self._read:
            read[each.term] = links[each.term] = links[each.term] and each.is_searched
        links &= read == 0
        is_open = (sample.sums(read) < LISTS_THAT_SETTLE) & ~self._in_whole_parts()
        documents = np.flatnonzero(is_open & (sample.lengths > 0))
        lengths, size = sample.lengths[documents], len(links)
        ranks = np.where(links, sample.frequencies * size + np.arange(size), NO_LINK)
        rarest = np.minimum.reduceat(ranks[sample.terms_in(documents)], lengths.cumsum() - lengths)
        terms: Ints = rarest[rarest < NO_LINK] % size
        return terms

    def _shown_share(self) -> float | None:
        # A word that pages show and the site does not search must not make up for the reverse.
        hits = sum(each.progress.hits for each in self._read)
        holders = sum(min(each.holders, each.progress.hits) for each in self._read)
        return holders / hits if hits >= HITS_TO_JUDGE else None

    def _shared(self) -> Flags:
        """For each term, whether one document that holds it can lead to another."""
        return self._stats.sample.plain & (self._stats.sample.frequencies > 1)

    def _latest_progress(self) -> dict[Query, QueryProgress]:
        current = self._stats.history.progress
        kept = {q: r for q, r in self._earlier.items() if q in current and not current[q].finished}
        return self._earlier | current | kept

    def _possible_limit(self) -> int | None:
        length = self._stats.paging.round_end
        return length if length and length >= SHORTEST_CUT else None

    def _fill(self) -> float:
        history, size = self._stats.history, self._stats.paging.size
        return min(1, history.inner_hits / history.inner_pages / size) if history.inner_pages else 1

    def _past_the_cut(self, each: WordList) -> float | None:
        """How many unseen matches lie past the limit; None if nothing shows that it overflows."""
        progress, limit = each.progress, self.limit
        if not limit or not progress.hits or self._ended_by_itself(progress):
            return None
        if (total := whole_total(self._stats, progress)) and total != limit:
            return each.unseen if total > limit else None
        is_full = progress.hits >= (1 - (1 - self.fill) / NEARLY_FULL) * limit
        is_counted_out = each.total and each.total.count >= limit
        return math.inf if is_counted_out or is_full or each.holders >= limit else None

    def _ended_by_itself(self, progress: QueryProgress) -> bool:
        """After a full page, the end may as well be a limit or a passing fault."""
        paging, last = self._stats.paging, progress.last_page
        if not last or not progress.finished:
            return False
        hits = len(progress.pages.get(last, ()))
        if last < paging.deepest:
            return 0 < hits < paging.size
        return last == 1 and 0 < hits < NEARLY_FULL * paging.size

    def _in_whole_parts(self) -> Flags:
        """For each document, whether operators or a range brought it in a list that was not cut."""
        stats, limit = self._stats, self.limit or np.inf
        found = np.zeros(stats.sample.seen, np.bool_)
        for query, progress in self._progress.items():
            is_part = query.ranges or query.choices or (" " in (query.text or "") and progress.new)
            if is_part and progress.finished and progress.hits < self.fill * limit:
                found[list(progress.documents())] = True
        return found


def name_of(query: Query) -> str:
    return repr(query.text[:80]) if query.text else "an empty query"
