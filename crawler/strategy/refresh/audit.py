"""Reads a few random words to their ends, for new documents that stand where none should."""

import math

import numpy as np

from crawler.strategy.arrays import Floats
from crawler.strategy.history import QueryProgress, Session
from crawler.strategy.interfaces import PageRequest
from crawler.strategy.refresh.earlier import Earlier
from crawler.strategy.stats import SourceStats

SPOT_CHECK = "spot check"
SHORT_AUDIT = 4  # sessions
# An audit that is the only check goes on until it should have met so many new documents. Were a
# third of them out of order, it would notice six times in seven. The rest bounds its sessions.
NEW_MET = 6
HARVEST_SHARE, LONG_AUDIT = 0.01, (12, 100)
LONGEST = 3  # pages of known matches
OTHER_WORDS = 0.25  # their weight together, beside that of the words that were read whole before
MISSED_MARGIN = 3  # times the missed documents that its hits should hold, since that is a guess


class NewDocumentAudit:
    """It prefers words that an earlier round read whole, since any find of those is surely new."""

    def __init__(self, stats: SourceStats, earlier: Earlier) -> None:
        self._stats, self._earlier = stats, earlier
        self._latest: QueryProgress | None = None
        self._sessions = self.hits = 0
        self.finds: list[int] = []

    def observe(self, session: Session) -> None:
        if session.request.purpose == SPOT_CHECK:
            self._latest, self._sessions = session.progress, self._sessions + 1
            self.hits += len(session.answer.documents)
            self.finds += range(session.known, session.known + session.new)

    def are_too_many(self, finds: set[int]) -> bool:
        """Whether so many finds are more than the documents that were missed would explain."""
        if (left := self._earlier.left) is None:
            return False
        expected = MISSED_MARGIN * self.hits * left.likely / max(1, self._earlier.settled)
        return len(finds) > expected + 2 * math.sqrt(expected)

    def propose(self, new: int | None, chances: Floats) -> PageRequest | None:
        """`new` is the documents that an order has found, where nothing else checks that order."""
        stats, latest = self._stats, self._latest
        page, last = latest and latest.next_page, min(LONGEST + 1, stats.paging.last_page or np.inf)
        if latest and page and page <= last:
            return PageRequest(latest.query, page, SPOT_CHECK)
        most = np.clip(HARVEST_SHARE * self._earlier.first_sessions, *LONG_AUDIT)
        is_enough = new is None or self._sessions >= most
        is_enough |= self.hits * (new or 0) >= NEW_MET * stats.known_at_start
        if (is_enough and self._sessions >= SHORT_AUDIT) or self.hits >= stats.known_at_start:
            return None
        terms, size = len(chances), stats.paging.size
        matches = stats.sample.frequencies[:terms] * self._earlier.matches_per_holder
        fits = (matches >= 2) & (matches <= min(LONGEST * size, stats.paging.limit or np.inf))
        fill = matches / (matches // size + 1) / size
        weights = fill**3 * fits * chances * ~stats.sent[:terms]
        was_whole = np.isin(np.arange(terms), list(self._earlier.whole_terms))
        if (sure := weights[was_whole].sum()) and (others := weights[~was_whole].sum()):
            weights[~was_whole] *= min(1, OTHER_WORDS * max(sure, 1) / others)
        if not weights.any():
            return None
        term = int(stats.random.choice(terms, p=weights / weights.sum()))
        return PageRequest(stats.query(term), 1, SPOT_CHECK)
