"""Sends common words, and compares their numbers of matches with the documents held.

Only such words lead to a group that shares no uncommon one with the rest, such as form letters.
Their lists are long and the group may rank last. So each list is counted, by its total or its last
page, and is read only where the count is too high or cannot be had.
"""

from collections.abc import Callable
from math import ceil

import numpy as np

from crawler.query import Ending, Query
from crawler.strategy.arrays import largest
from crawler.strategy.history import QueryProgress, Session
from crawler.strategy.interfaces import CHECK, PageRequest
from crawler.strategy.stats import EVERYDAY, Matches, SourceStats

HOLDERS, READ_OUT = "holders", "read out"  # in the notes of words that are counted, and read

IN_TEMPLATE = 0.9  # of the documents: a word in more is likely in the page around the text
EVERYDAY_WORDS = 5  # that find something; they add about 5% to the cost of a list of 100 pages
MOST_WORDS = 13  # with those that the site ignores, and those of a thorough check
SHORTEST = 3  # letters of ASCII: a site that ignores some words ignores shorter ones
CANDIDATES = 200  # more than the words that may be passed over
FEWEST_EVERYDAY, FEWEST_COMMON = 2, 4  # totals that can refute a list with no page read
WORDS_READ_OUT, PAGES_READ_OUT = 2, 20  # longer lists are read only for a count far too high

Fit = Callable[[str, str], bool]  # whether a document's word matches a query's
LOOSE_FITS: tuple[Fit, ...] = (str.__contains__, str.startswith)


class CommonWords:
    """In its methods, `size` is the number of documents in the list that is tested.

    One that `is_thorough` also takes less common words. Where each document costs a request of its
    own, they add little.
    """

    def __init__(self, stats: SourceStats, is_thorough: bool) -> None:
        self._stats, self._is_thorough = stats, is_thorough
        self._counted: dict[QueryProgress, None] = {}
        self._read_out: dict[QueryProgress, None] = {}
        self._beside_finds: list[tuple[QueryProgress, int]] = []  # pages
        self._jump_worked = self._jump_failed = False  # past a return limit, a page is empty
        self._fitting: dict[tuple[Fit, str], tuple[int, int]] = {}  # documents learned, and holders

    def observe(self, session: Session) -> None:
        request, progress, hits = session.request, session.progress, session.answer.documents
        if READ_OUT in request.note:
            self._read_out[progress] = None
        elif HOLDERS in request.note:
            self._counted[progress] = None
            if request.page > 1 and progress.hits:  # with none, the site may ignore the word
                self._jump_worked |= bool(hits) and self._stats.controls.can_jump
                self._jump_failed |= not hits
        else:
            return
        if hits and hits[0] >= session.known and request.page > 1:
            self._beside_finds.append((progress, request.page - 1))
        if hits and hits[-1] >= session.known and session.answer.ending is Ending.MORE:
            self._beside_finds.append((progress, request.page + 1))

    def commonest(self, most: float) -> PageRequest | None:
        """Returns a request for the unsent word with the most known holders, up to `most`."""
        term = self._commonest_term(most)
        return None if term is None else self._counting(self._stats.query(term), 1)

    def propose(self, size: int) -> PageRequest | None:
        """Returns a request that must be answered before a list is believed, if one is left."""
        request = self.rest_of_group() or self._last_page() or self._next_word(size)
        if request:
            return request
        is_uncounted = self._lacks_totals and not self._jump_worked
        return self._read_uncounted(size) if is_uncounted else self._read_doubted(size)

    def rest_of_group(self) -> PageRequest | None:
        """Returns a request for the page beside one that began or ended with a new document."""
        for progress, page in reversed(self._beside_finds):
            if page not in progress.pages and not progress.failed:
                return self._counting(progress.query, page)
        return None

    def count_too_many(self, size: int) -> bool:
        """Whether the totals as a rule exceed the known holders by more than the target allows."""
        stats, target = self._stats, self._stats.settings.target
        common, everyday = list[float](), list[float]()
        loosely = self._loose_holders()
        for progress in self._counted:
            if total := _exact_total(progress):
                holders = loosely.get(progress) or stats.known_matches(progress.query)
                excess = total / max(1, holders + stats.sample.waiting)
                if holders <= EVERYDAY * size:
                    common.append(excess)
                elif excess > target:  # a site may ignore an everyday word, and count few matches
                    everyday.append(excess)
        # The lower quartile, since a site that stems has higher totals for some words anyway.
        if len(common) >= FEWEST_COMMON and sorted(common)[len(common) // 4] > 1 / target:
            return True
        return len(everyday) >= FEWEST_EVERYDAY and min(everyday) > 1 / target

    @property
    def _found(self) -> list[QueryProgress]:
        """The counted words that the site does not ignore, the commonest first."""
        return [progress for progress in self._counted if progress.hits]

    @property
    def _lacks_totals(self) -> bool:
        return 2 * sum(bool(_exact_total(progress)) for progress in self._found) < len(self._found)

    def _loose_holders(self) -> dict[QueryProgress, int]:
        """Returns each word's known matches, where the site finds a word within longer ones.

        It does if some hit lacks its word, and that way of matching exceeds none of the totals.
        """
        stats = self._stats
        counted = ((each, stats.term(each.query)) for each in self._found if _exact_total(each))
        terms = {progress: term for progress, term in counted if term is not None}
        if any(Matches.of(stats, term, progress).foreign for progress, term in terms.items()):
            for fit in LOOSE_FITS:
                holders = {each: self._holders(fit, each.query.text or "") for each in terms}
                if all(count <= (_exact_total(each) or 0) for each, count in holders.items()):
                    return holders
        return {}

    def _holders(self, fit: Fit, word: str) -> int:
        sample = self._stats.sample
        learned, count = self._fitting.get((fit, word), (0, 0))
        if learned != len(sample.learned):
            fits = np.array([fit(each, word) for each in sample.vocabulary.words], np.float32)
            count = int(np.count_nonzero(sample.sums(fits)))
            self._fitting[fit, word] = len(sample.learned), count
        return count

    def _counting(self, query: Query, page: int) -> PageRequest:
        """Returns a request whose note has the most matches that known documents account for."""
        holders = self._stats.known_matches(query) + self._stats.sample.waiting
        return PageRequest(query, page, CHECK, {HOLDERS: holders})

    def _commonest_term(self, most: float) -> int | None:
        stats = self._stats
        holders = stats.sample.frequencies
        scores = holders * (stats.unsent & (holders <= max(1, most)))
        has_stop_words = len(self._found) < len(self._counted)
        for term in largest(scores.astype(float), CANDIDATES).tolist():
            word = stats.vocabulary.words[term]
            is_short = len(word) < SHORTEST and word.isascii()
            may_be_ignored = has_stop_words and (is_short or word in stats.settings.function_words)
            if scores[term] and not may_be_ignored:
                return int(term)
        return None

    def _next_word(self, size: int) -> PageRequest | None:
        is_everyday = len(self._found) < EVERYDAY_WORDS
        if len(self._counted) >= MOST_WORDS or not (is_everyday or self._is_thorough):
            return None
        if (
            term := self._commonest_term((IN_TEMPLATE if is_everyday else EVERYDAY) * size)
        ) is None:
            return None
        # With no total, a first page would tell nothing that the last does not.
        last = self._lacks_totals and self._page_of(self._stats.sample.frequencies[term])
        return self._counting(self._stats.query(term), last or 1)

    def _page_of(self, match: int) -> int | None:
        """Returns the page of a list's nth match, if it can be jumped to."""
        paging, can_jump = self._stats.paging, self._stats.controls.can_jump
        page = ceil(match / paging.size)
        is_shown = page <= (paging.last_page or page)
        return page if can_jump and is_shown and not self._jump_failed else None

    def _last_page(self) -> PageRequest | None:
        """Returns a request for the end of a list that has no total, or one that is too high."""
        for progress in self._found:
            total, holders = _exact_total(progress), self._stats.known_matches(progress.query)
            is_open = progress.last_page is None and not progress.failed
            if is_open and (not total or self._surplus(progress) > 0):
                for page in map(self._page_of, [total] if total else [holders, holders + 1]):
                    if page and page > max(progress.pages):
                        return self._counting(progress.query, page)
        return None

    def _read_doubted(self, size: int) -> PageRequest | None:
        """Returns a request within the list that the known documents account for least."""
        stats, doubts = self._stats, {}
        may_begin = len(self._read_out) < WORDS_READ_OUT
        for progress in self._found if may_begin else self._read_out:
            if progress.next_page and (surplus := self._surplus(progress)) > 0:
                count = self._count(progress)
                if progress in self._read_out:
                    return _reading_on(progress)
                # In a short list, a few matches too many may be those of many stubs.
                is_short = count <= PAGES_READ_OUT * stats.paging.size
                may_be_more = not _exact_total(progress) and progress.last_page is None
                if is_short or may_be_more or surplus > (1 - stats.settings.target) * size:
                    doubts[progress] = surplus / count
        return _reading_on(max(doubts, key=doubts.__getitem__)) if doubts else None

    def _read_uncounted(self, size: int) -> PageRequest | None:
        """Returns a request within the commonest word's list, and if thorough in a shorter one."""
        stats, lists = self._stats, dict.fromkeys([self._found[0], *self._read_out])
        if unread := next((progress for progress in lists if progress.next_page), None):
            return _reading_on(unread)
        if not self._is_thorough or len(lists) >= WORDS_READ_OUT:
            return None
        term = self._commonest_term(min(size / 2, PAGES_READ_OUT * stats.paging.size))
        return None if term is None else PageRequest(stats.query(term), 1, CHECK, {READ_OUT: True})

    def _count(self, progress: QueryProgress) -> int:
        """Returns a word's total, or else the matches up to the farthest page that was read."""
        size = self._stats.paging.size
        ends = ((page - 1) * size + len(hits) for page, hits in progress.pages.items() if hits)
        return _exact_total(progress) or max(ends, default=0)

    def _surplus(self, progress: QueryProgress) -> int:
        """Returns the matches beyond the known documents, allowing for a site that stems."""
        stats = self._stats
        if (term := stats.term(progress.query)) is None:
            return 0
        matches = Matches.of(stats, term, progress)
        known = ceil(matches.typically_known) - matches.pending
        known = self._loose_holders().get(progress, known)
        return self._count(progress) - known - stats.sample.waiting


def _exact_total(progress: QueryProgress) -> int | None:
    return progress.total.count if progress.total and not progress.total.approximate else None


def _reading_on(progress: QueryProgress) -> PageRequest:
    return PageRequest(progress.query, progress.next_page or 1, CHECK, {READ_OUT: True})
