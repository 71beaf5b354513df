"""Reads both ends of the lists of the commonest words.

An audit draws small terms only, and the selector expects nothing of large ones. So neither meets a
mass of documents, such as form letters, that shares only everyday words with the rest.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from crawler.omissions import Effect, Omission
from crawler.strategy.arrays import Flags, largest
from crawler.strategy.coverage.word_lists import WordLists, name_of
from crawler.strategy.history import AUDIT, QueryProgress, Session
from crawler.strategy.interfaces import PageRequest
from crawler.strategy.limits import SHARE_OF_LIMIT
from crawler.strategy.stats import SourceStats, whole_total

COMMON_WORD = "sweep"  # marks the notes of their first pages
FAR_END = "far end"  # the purpose of their last pages
COMMON_WORDS = 24  # under 1% of a harvest of 20,000 documents at ten a page
STOP_WORDS = 25  # the language's first, which most engines ignore
LIKELIER = 3  # in a form letter: the language's next words, over the source's own
SHORTEST = 3  # letters of ASCII: engines ignore shorter words
CANDIDATES = 100

# What far ends that show nothing may cost: benchmarks.calibration's last column shows a change.
SHARE_OF_SESSIONS, FEWEST_SESSIONS = 0.15, 20
LISTS_AFFORDED = 4  # where each is read from its start: several short ones beat one long one
MOSTLY_NEW, FEWEST_NEW = 0.8, 5  # a page that shows a group; by the stop, about 1 hit in 20 is new

UNREAD_ADVICE = (
    "If a kind of document is missing, give one of its rarer words with --seed-word, "
    "or declare a range of dates or numbers under [[ranges]]"
)


class FirstPages:
    """Sends the commonest words once, before any estimate is given."""

    def __init__(self, stats: SourceStats) -> None:
        self._stats = stats
        self._left = COMMON_WORDS

    def observe(self, session: Session) -> None:
        self._left -= COMMON_WORD in session.request.note

    def propose(self) -> PageRequest | None:
        stats = self._stats
        if self._left <= 0 or (term := next(_commonest(stats, stats.unsent), None)) is None:
            return None
        return PageRequest(stats.query(term), 1, AUDIT, {COMMON_WORD: True})


class FarEnds:
    """Reads the last pages of the commonest words, where no totals would show what ranks last."""

    def __init__(self, stats: SourceStats, lists: WordLists) -> None:
        self._stats, self._lists = stats, lists
        self._begun: dict[QueryProgress, None] = {}  # in order
        self._group_pages: dict[QueryProgress, list[int]] = {}
        self._spent = 0  # sessions that showed no group

    def observe(self, session: Session) -> bool:
        """Returns whether the page shows a group, of which the evidence so far says nothing."""
        if session.request.purpose != FAR_END:
            return False
        self._begun[session.progress] = None
        hits = len(session.answer.documents)
        is_new = session.new >= MOSTLY_NEW * hits > 0
        if is_new:
            self._group_pages.setdefault(session.progress, []).append(session.request.page)
        self._spent += not is_new
        return is_new and session.new >= FEWEST_NEW

    def rest_of_list(self) -> PageRequest | None:
        latest = next(reversed(self._begun), None)
        page = latest and self._page_of(latest)
        return PageRequest(latest.query, page, FAR_END) if latest and page else None

    def propose(self) -> PageRequest | None:
        """Returns more of the latest list, or else a page of the next that it can afford."""
        stats = self._stats
        if request := self.rest_of_list():
            return request
        budget = max(FEWEST_SESSIONS, SHARE_OF_SESSIONS * len(stats.history.sessions))
        if self._spent >= budget or len(self._begun) >= COMMON_WORDS:
            return None
        most = SHARE_OF_LIMIT * (stats.paging.limit or np.inf)
        if not stats.controls.can_jump:
            pages = max(FEWEST_SESSIONS, budget / LISTS_AFFORDED)
            most = min(most, pages * stats.paging.size)
        usable = ~stats.finished & (stats.sample.frequencies <= most)
        for term in _commonest(stats, usable, stats.settings.seed_words):
            progress = stats.progress(term)
            if page := progress not in self._begun and (self._page_of(progress) if progress else 1):
                return PageRequest(stats.query(term), page, FAR_END)
        return None

    def unread(self) -> Omission | None:
        """Returns the commonest words whose lists were not seen to end, if there are any."""
        stats, limit = self._stats, self._stats.paging.limit or np.inf
        terms = list(_commonest(stats, stats.sent))[:COMMON_WORDS]
        unread = [
            progress.query
            for term in terms
            if (progress := stats.progress(term)) and progress.hits
            if stats.sample.frequencies[term] >= limit or progress.last_page not in progress.pages
        ]
        if not unread:
            return None
        example = (
            f"too few exact totals were seen, and what ranks last for {name_of(unread[0])} and "
            "other common words was not seen"
        )
        return Omission("unread ends", len(unread), example, UNREAD_ADVICE, Effect.UNTRIED)

    def _page_of(self, progress: QueryProgress) -> int | None:
        """Returns the next page to read of a list, or None once its end has shown all it can."""
        stats, size = self._stats, self._stats.paging.size
        if progress.next_page is None or progress.next_page > (stats.paging.last_page or math.inf):
            return None
        holders, total = stats.known_matches(progress.query), whole_total(stats, progress)
        if total and total <= holders and progress.total and not progress.total.approximate:
            return None
        if not stats.controls.can_jump or not progress.hits:
            return progress.next_page
        farthest, bound = _end_of(progress)
        last = min(bound or math.inf, stats.paging.last_page or math.inf)
        for page in reversed(self._group_pages.get(progress, ())):
            for beside in (page + 1, page - 1):
                if 1 <= beside <= last and beside not in progress.pages:
                    return beside
        if farthest >= last:  # its length is as good as a total, and may show a group in its middle
            unseen = (farthest - 1) * size * self._lists.fill - holders - stats.sample.waiting
            allowed = (1 - stats.settings.target) * stats.sample.seen
            return progress.next_page if self._lists.are_literal and unseen > allowed / 2 else None
        if bound:
            return int(farthest + last + 1) // 2
        # The steps double from where the known matches end, since a site that stems lists far more.
        expected = math.ceil(holders / size)
        return int(min(last, max(expected, farthest + 1, 2 * farthest - expected)))


def _end_of(progress: QueryProgress) -> tuple[int, int | None]:
    """Returns the deepest page with hits of its own, and a bound on such pages, if one is known."""
    firsts: dict[tuple[int, ...], int] = {}
    for page, hits in sorted(progress.pages.items()):
        if not hits or hits in firsts:  # past the end, some sites show an earlier page again
            return max(firsts.values(), default=0), min(page - 1, progress.last_page or page)
        firsts[hits] = page
    return max(firsts.values()), progress.last_page


def _commonest(stats: SourceStats, usable: Flags, everyday: Sequence[str] = ()) -> Iterator[int]:
    """Yields the terms that such a group is likeliest to hold, the likeliest first."""
    ids, frequencies = stats.vocabulary.ids, stats.sample.frequencies
    scores = frequencies * (usable & stats.sample.plain & (frequencies > 1))
    stop_words = stats.settings.function_words[:STOP_WORDS]
    for word in {*stats.settings.function_words, *everyday}:
        if word in ids:
            scores[ids[word]] *= 0 if word in stop_words else LIKELIER
    for term in largest(scores.astype(float), CANDIDATES).tolist():
        word = stats.vocabulary.words[term]
        if scores[term] and (len(word) >= SHORTEST or not word.isascii()):
            yield term
