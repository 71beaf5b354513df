"""Whether parts or single terms should have the next query session, by what each has brought."""

from crawler.query import Ending
from crawler.strategy.history import Session
from crawler.strategy.interfaces import HARVEST
from crawler.strategy.operators.parts import STOP_WORD
from crawler.strategy.operators.tree import PART

OWN_MEMORY, RIVAL_MEMORY, FORGETTING = 65, 8, 500  # sessions
TRIES, THOROUGH_TRIES = 4, 30  # sessions of credit, for parts that were not tried of late
GOOD_ENOUGH = 0.2  # of a page
LATE, EDGE = 0.3, 2
LEAST, CHEAP = 0.05, 0.5  # new documents a session


class Rivalry:
    """A plan that is `thorough` will hit nearly every document once, whoever found it before.

    So it keeps the turn while it fills a fair share of each page. Any other plan finds mostly what
    single terms would have hit anyway. It waits until those flag, and must then clearly beat them.
    """

    def __init__(self) -> None:
        self._gain = self._cost = self._rival = 0.0
        self._rival_sessions = 0
        self.idle = 0  # sessions since the latest that was spent on a part

    def observe(self, session: Session) -> None:
        if session.answer.ending is Ending.FAILED:
            return
        self.idle += 1
        if session.ask.purpose == PART:
            self._gain += session.new - self._gain / OWN_MEMORY
            counts = session.answer.documents or session.ask.note.get("share", 0) < STOP_WORD
            self._cost += bool(counts) - self._cost / OWN_MEMORY
            self.idle = 0
        elif session.ask.purpose == HARVEST:
            self._rival_sessions += 1
            self._rival += (session.new - self._rival) / min(self._rival_sessions, RIVAL_MEMORY)
            self._gain -= self._gain / FORGETTING
            self._cost -= self._cost / FORGETTING

    def bar(self, rival_yield: float, page_size: int, thorough: bool) -> float | None:
        """The least that a part must promise to get this turn. None gives the turn away."""
        yields = (self._rival, rival_yield) if self._rival_sessions else (page_size,)
        if thorough:
            bar = max(LEAST, min(GOOD_ENOUGH * page_size, *yields))
        elif max(yields) <= LATE * page_size:
            bar = max(LEAST, EDGE * max(yields))
        else:
            return None
        own = (self._gain + (THOROUGH_TRIES if thorough else TRIES) * bar) / (self._cost + 1)
        # Once pages are dear every other turn is left, so that the crawl can be checked and ended.
        if own < bar or (self._gain < CHEAP * (self._cost - TRIES) and not self.idle):
            return None
        return bar / 2 if thorough else bar
