"""Decides page by page between a new term and more of an old one."""

from crawler.query import Ending
from crawler.strategy.adaptive.model import FULL_PAGE
from crawler.strategy.adaptive.openings import Openings
from crawler.strategy.adaptive.sequels import Sequels
from crawler.strategy.adaptive.signals import Signals
from crawler.strategy.adaptive.sounding import Sounding
from crawler.strategy.history import PLAIN_PURPOSES, Session
from crawler.strategy.interfaces import HARVEST, PageRequest
from crawler.strategy.knowledge import Knowledge

# A new term also shows its total, and so which of its other pages pay: it is worth more than
# its own page yields.
OPENING_PREMIUM = 1.1
LEAST_SHARE = 0.9  # of the recent yield; below it, a new term is tried whatever it promises
GOOD_ENOUGH = 0.8 * FULL_PAGE
RANKING_LASTS = 30  # sessions; more on a large source, where it costs more and ages slowly


class Adaptive:
    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self._signals = Signals(knowledge)
        self._openings = Openings(knowledge, self._signals)
        self._sequels = Sequels(knowledge, self._signals)
        self._sounding = Sounding(knowledge)
        self._sessions = 0
        self._ranking_due = 0
        self._yield = float(FULL_PAGE)

    def observe(self, session: Session) -> None:
        if session.ask.purpose not in PLAIN_PURPOSES or session.answer.ending is Ending.FAILED:
            return
        found = FULL_PAGE * session.new / self._knowledge.paging.size
        if session.ask.purpose == HARVEST:
            self._sessions += 1
            self._yield += max(0.02, 3 / (3 + self._sessions)) * (found + 0.01 - self._yield)
            self._openings.observe(session, found, self._sessions)
        self._sequels.observe(session, found, self._yield, self._sessions)
        self._sounding.observe(session)

    def propose(self) -> PageRequest | None:
        if ask := self._sounding.propose():
            return ask
        if self._sessions >= self._ranking_due or not self._openings.best():
            self._rank()
        opening = self._openings.best()
        worth = max(OPENING_PREMIUM * self._openings.expected, LEAST_SHARE * self._yield)
        return self._sequels.best(min(GOOD_ENOUGH, worth) if opening else 0, self._yield) or opening

    def _rank(self) -> None:
        lasts = min(RANKING_LASTS + self._knowledge.sample.seen // 2000, 2 + self._sessions // 40)
        self._ranking_due = self._sessions + lasts
        self._signals.update()
        self._sequels.model.fit(self._sessions, self._knowledge.paging.size)
        self._openings.rank(lasts, self._yield, self._sessions)
