"""The words that test a list of everything which was read to its end, with no need of a total."""

from collections.abc import Sequence
from math import ceil

import numpy as np

from crawler.limits import is_a_usual_limit, may_be_a_limit
from crawler.omissions import Effect, Omission
from crawler.strategy.history import Session
from crawler.strategy.interfaces import Estimate, PageRequest, Unseen
from crawler.strategy.limits import SHARE_OF_LIMIT
from crawler.strategy.list_check import WordReader, estimate_unlisted, whole_and_end
from crawler.strategy.stats import SourceStats

METHOD = "the source's list, checked with words"
WHOLE = "whole"  # in the notes of its words

PAGES = 1.9  # that a word's matches should fill
MOST_SESSIONS = 40  # and half of what the list took; then the usual estimate is left to decide
# Every other word comes from this share at the end of the list, which is most like what may lie
# past it. Those documents are then left out of the evidence.
LAST = 0.025


class ListWords:
    """Its methods take the list's documents in order, and hold only while no other was hit."""

    def __init__(self, stats: SourceStats) -> None:
        self._stats, self._reader = stats, WordReader(stats, WHOLE)
        self._judged: tuple[tuple[int, int], Unseen | None] | None = None

    def observe(self, session: Session) -> None:
        self._reader.observe(session)

    def propose(self, listed: Sequence[int]) -> PageRequest | None:
        """Returns the next request of the test, or None once it has cost too much."""
        reader, paging = self._reader, self._stats.paging
        if request := reader.rest_of_word():
            return request
        if not self._stats.sample.learned:
            return None
        if reader.sessions >= MOST_SESSIONS + len(listed) / paging.size / 2:
            return None
        # Where only a further request shows a list's end, longer lists waste fewer of those.
        pages = PAGES + any(each.hits and () in each.pages.values() for each in reader.words)
        most = min(pages * paging.size, SHARE_OF_LIMIT * (paging.limit or len(listed)))
        for among in (listed[-_last_count(listed) :] if len(reader.words) % 2 else (), ()):
            if (term := largest_term(self._stats, most, to_its_end=True, among=among)) is not None:
                return reader.request(term)
        return None

    def proof(self, listed: Sequence[int], unshown: int) -> Unseen | None:
        """Returns what the list may lack. `unshown` is by how much its total exceeds its length."""
        state = self._reader.sessions, len(listed)
        if not self._judged or self._judged[0] != state:
            self._judged = state, self._judge(listed, unshown)
        return self._judged[1]

    def _judge(self, listed: Sequence[int], unshown: int) -> Unseen | None:
        others = listed[: -_last_count(listed)]
        left = estimate_unlisted(self._reader.matches(), whole_and_end(others))
        if not left:
            return None
        return Unseen(0, max(left.likely, unshown), unshown + left.most, METHOD, is_proof=True)


def unchecked_end(estimate: Estimate) -> Omission | None:
    """Returns what words cannot show of a list that ended where sites often cut one off."""
    if estimate.method != METHOD or not is_a_usual_limit(estimate.seen):
        return None
    example = (
        f"the list ended at {estimate.seen:,}, which may be the site's limit. Any later documents "
        "that share no searched word with those are not counted"
    )
    advice = "If such documents are missing, give words of theirs with --seed-word"
    return Omission("unchecked listing", 1, example, advice, Effect.UNTRIED)


def largest_term(
    stats: SourceStats, most: float, to_its_end: bool = False, among: Sequence[int] = ()
) -> int | None:
    """Returns the unsent term with the most matches up to `most`, of any document or those `among`.

    One that is to be read `to_its_end` must have a number of matches that looks like no limit.
    """
    counts = stats.searched_holders()
    usable = stats.unsent & (counts <= max(1, most / max(1, stats.matches_per_holder())))
    if to_its_end:
        usable &= np.isin(counts, [n for n in range(2, int(most) + 1) if not may_be_a_limit(n)])
    if among:
        usable &= np.bincount(stats.sample.terms_in(np.array(among)), None, len(usable)) > 0
    counts = counts * usable
    return int(np.argmax(counts)) if counts.any() else None


def _last_count(listed: Sequence[int]) -> int:
    return ceil(LAST * len(listed))
