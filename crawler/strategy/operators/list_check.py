"""Tests a list that was read to its end, with no need of a total: do words find anything else?

Only a word whose own list was read to its end is evidence. A first page shows what the source ranks
highest, and that may be just what its list of the latest or the featured documents holds.
"""

from collections.abc import Sequence
from math import ceil, inf
from statistics import median

import numpy as np

from crawler.strategy.history import QueryProgress, Session
from crawler.strategy.interfaces import CHECK, PageRequest, Unseen
from crawler.strategy.limits import LIMIT_STEP, SHARE_OF_LIMIT
from crawler.strategy.stats import SourceStats
from crawler.strategy.unlisted import unlisted

METHOD = "the source's list, checked with words"

# A source searches only titles if most of so many words return under this share of their holders.
WORDS_TO_JUDGE, FEW_HOLDERS = 3, 0.35

PAGES, MOST_PAGES = 1.9, 4  # that a word's matches should fill, and that are read of them
MOST_SESSIONS = 40  # and half of what the list took; then the usual estimate is left to decide
# Every other word comes from this share at the end of the list, which is most like what may lie
# past it. Those documents are then left out of the evidence.
LAST = 0.025


class CheckWords:
    """Chooses words that have as many matches as a check can read."""

    def __init__(self, stats: SourceStats) -> None:
        self._stats = stats
        self._sent: list[tuple[QueryProgress, int]] = []  # with their known holders

    def observe(self, session: Session) -> None:
        note = session.request.note
        # A common word that finds nothing is a stop word.
        if known := note.get("known") or (session.answer.documents and note.get("holders")):
            self._sent.append((session.progress, known))

    @property
    def finds_only_titles(self) -> bool:
        return len(self._sent) >= WORDS_TO_JUDGE and self._matches_per_holder() < FEW_HOLDERS

    def request(
        self, most: float, whole: bool = False, among: Sequence[int] = ()
    ) -> PageRequest | None:
        """For the word with the most matches up to `most`, of all documents or those `among`.

        `whole`: it is to be read to its end.
        """
        stats, by_titles = self._stats, self.finds_only_titles
        counts = stats.sample.title_counts() if by_titles else stats.sample.frequencies
        usable = stats.unsent & (counts <= max(1, most / max(1, self._matches_per_holder())))
        if whole:
            usable &= (counts > 1) & (counts % LIMIT_STEP > 0)
        if among:
            usable &= np.bincount(stats.sample.terms_in(np.array(among)), None, len(usable)) > 0
        term = int(np.argmax(counts * usable))
        if not (usable[term] and counts[term]):
            return None
        note = ({} if by_titles else {"known": int(counts[term])}) | ({"whole": 1} if whole else {})
        return PageRequest(stats.query(term), 1, CHECK, note)

    def _matches_per_holder(self) -> float:
        ratios = [(p.total.count if p.total else p.hits) / known for p, known in self._sent]
        return median(ratios or [1])


class ListCheck:
    """Its methods take the list's documents in order, and hold only while no other was hit."""

    def __init__(self, stats: SourceStats, words: CheckWords) -> None:
        self._stats, self._words = stats, words
        self._lists: dict[QueryProgress, None] = {}
        self._sessions = 0
        self._judged: tuple[tuple[int, int], Unseen | None] | None = None

    def observe(self, session: Session) -> None:
        if "whole" in session.request.note:
            self._lists[session.progress] = None
            self._sessions += 1

    def propose(self, listed: Sequence[int]) -> PageRequest | None:
        paging, latest = self._stats.paging, next(reversed(self._lists), None)
        if latest and (page := latest.next_page) and page <= MOST_PAGES:
            return PageRequest(latest.query, page, CHECK, {"whole": 1})
        if self._sessions >= MOST_SESSIONS + len(listed) / paging.size / 2:
            return None
        most = min(PAGES * paging.size, SHARE_OF_LIMIT * (paging.limit or len(listed)))
        if not self._stats.sample.learned:
            return None
        last = listed[-_last_count(listed) :] if len(self._lists) % 2 else ()
        return self._words.request(most, True, last) or self._words.request(most, True)

    def proof(self, listed: Sequence[int], unshown: int) -> Unseen | None:
        """`unshown` is by how much the list's total exceeds its length."""
        state = self._sessions, len(listed)
        if not self._judged or self._judged[0] != state:
            self._judged = state, self._judge(listed, unshown)
        return self._judged[1]

    def _judge(self, listed: Sequence[int], unshown: int) -> Unseen | None:
        lists = [each.documents() for each in self._lists if self._is_whole(each)]
        others = listed[: -_last_count(listed)]
        if not (left := unlisted(others, lists)):
            return None
        return Unseen(0, max(left.likely, unshown), unshown + left.most, METHOD, is_proof=True)

    def _is_whole(self, progress: QueryProgress) -> bool:
        """A limit that is not known yet would be round, or whole pages."""
        paging, total, hits = self._stats.paging, progress.total, progress.hits
        is_round = not (hits % LIMIT_STEP and hits % paging.size)
        is_short = total and not total.approximate and total.count > hits
        return progress.finished and not (is_short or is_round) and hits < (paging.limit or inf)


def _last_count(listed: Sequence[int]) -> int:
    return ceil(LAST * len(listed))
