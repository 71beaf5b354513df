"""Decides page by page between a new term and more of an old one.

No fixed rule suits every source, so each move's new documents are predicted by a regression that
is refitted as the crawl goes. A query is left as soon as something else looks better, and may be
taken up again later.
"""

from crawler.query import Ending
from crawler.strategy.adaptive.depth import DepthSearch
from crawler.strategy.adaptive.features import TermFeatures
from crawler.strategy.adaptive.model import FULL_PAGE
from crawler.strategy.adaptive.new_terms import NewTerms
from crawler.strategy.adaptive.next_pages import NextPages
from crawler.strategy.adaptive.order import HitOrder
from crawler.strategy.history import PLAIN_PURPOSES, Session
from crawler.strategy.interfaces import HARVEST, PageRequest
from crawler.strategy.stats import SourceStats

# A new term also shows its total, and so which of its other pages pay: it is worth more than
# its own page yields.
NEW_TERM_PREMIUM = 1.1
LEAST_SHARE = 0.9  # of the recent yield; below it, a new term is tried whatever it should yield
GOOD_ENOUGH = 0.8 * FULL_PAGE  # a page this good is read at once: a new term could add little
RANKING_LASTS = 30  # sessions; more on a large source, where it costs more and ages slowly


class AdaptiveSelector:
    def __init__(self, stats: SourceStats) -> None:
        self._stats = stats
        order = HitOrder(stats)
        self._term_features = TermFeatures(stats, order)
        self._new_terms = NewTerms(stats, self._term_features)
        self._next_pages = NextPages(stats, self._term_features, order)
        self._depth_search = DepthSearch(stats)
        self._sessions = 0
        self._ranking_due = 0
        self._yield = float(FULL_PAGE)

    def observe(self, session: Session) -> None:
        if session.request.purpose not in PLAIN_PURPOSES or session.answer.ending is Ending.FAILED:
            return
        found = FULL_PAGE * session.new / self._stats.paging.size
        if session.request.purpose == HARVEST:
            self._sessions += 1
            # A mean of about the last 50 sessions. The 0.01 keeps its logarithm finite.
            self._yield += max(0.02, 3 / (3 + self._sessions)) * (found + 0.01 - self._yield)
            self._new_terms.observe(session, found, self._sessions)
        self._next_pages.observe(session, found, self._yield, self._sessions)
        self._depth_search.observe(session)

    def propose(self) -> PageRequest | None:
        if request := self._depth_search.propose():
            return request
        if self._sessions >= self._ranking_due or not self._new_terms.best():
            self._rank()
        new_term = self._new_terms.best()
        worth = max(NEW_TERM_PREMIUM * self._new_terms.expected, LEAST_SHARE * self._yield)
        return (
            self._next_pages.best(min(GOOD_ENOUGH, worth) if new_term else 0, self._yield)
            or new_term
        )

    def _rank(self) -> None:
        lasts = min(RANKING_LASTS + self._stats.sample.seen // 2000, 2 + self._sessions // 40)
        self._ranking_due = self._sessions + lasts
        self._term_features.update()
        self._next_pages.model.fit(self._sessions, self._stats.paging.size)
        self._new_terms.rank(lasts, self._yield, self._sessions)
