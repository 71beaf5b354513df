"""The selector's yield, and a guess at the unseen documents from how far it has fallen.

The guess costs no query, and is steadier than a short audit. But the yield also falls when the
selector is merely stuck, so it is only a starting belief, for the audit or the totals to confirm.
"""

import math
from dataclasses import dataclass

from crawler.query import Ending
from crawler.strategy.history import Session
from crawler.strategy.interfaces import HARVEST

FEWEST_SESSIONS = 20
RECENT = 0.25  # of the selector's sessions
MOST_KEPT = 0.95  # of the mean yield; one that has not fallen says only that much is left
# Fitted to 28 sources of eight corpora, for the likelihood of the true number along the way.
FACTOR = 0.43
DEGREE_POWER = 0.5  # a high mean degree marks a tight return limit, under which finds trail off
ERROR, CHANCE = 0.38, 1.3  # on a log scale: between sources, and over the root of the finds


@dataclass(frozen=True)
class DeclineGuess:
    unseen: float
    spread: float  # its standard error, on a log scale


class SelectorYield:
    def __init__(self) -> None:
        self._found = [0]  # a running sum over its sessions
        self._answered: list[int] = []  # the places in that sum before each page with hits
        self._hits = 0

    @property
    def sessions(self) -> int:
        return len(self._found) - 1

    def observe(self, session: Session) -> None:
        if session.request.purpose == HARVEST and session.answer.ending is not Ending.FAILED:
            self._answered += [self.sessions] * bool(session.answer.documents)
            self._found.append(self._found[-1] + session.new)
            self._hits += len(session.answer.documents)

    def recent(self, sessions: int = 50) -> float:
        """Returns the new documents for each of its latest sessions."""
        sessions = min(sessions, self.sessions)
        return (self._found[-1] - self._found[-1 - sessions]) / max(1, sessions)

    def guess(self) -> DeclineGuess | None:
        """Leaves out empty pages: a source that has ceased to answer is not an exhausted one."""
        sessions, found = len(self._answered), self._found[-1]
        if sessions < FEWEST_SESSIONS or not found:
            return None
        recent = found - self._found[self._answered[int((1 - RECENT) * sessions)]]
        fallen = 1 - min(MOST_KEPT, recent / (RECENT * found))
        spread = math.hypot(ERROR / math.sqrt(fallen), CHANCE / math.sqrt(recent + 1))
        return DeclineGuess(FACTOR * (self._hits / found) ** DEGREE_POWER * recent / fallen, spread)
