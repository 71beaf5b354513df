"""When to stop searching, and how much checking that takes.

Returns have diminished once the paper's Equation 8, applied to recent hits only, reaches the
target. The estimate must then show it too, with a margin.
"""

from collections import deque

from crawler.query import Ending
from crawler.strategy.coverage.decline import SelectorYield
from crawler.strategy.equations import equation_8
from crawler.strategy.history import AUDIT, PLAIN_PURPOSES, Session
from crawler.strategy.interfaces import HARVEST, Estimate

# At a target of 95%, 1,000 hits hold about 50 new documents, which is enough for a steady ratio.
# The bounds in sessions are for very large and very small pages.
RECENT_HITS, FEWEST_SESSIONS, RECENT_SESSIONS = 1000, 30, 150  # for the recent mean degree
# Below this, each further document costs over 30 requests.
PAYING_YIELD = 0.03  # new documents a session
PATIENCE, LEAST_PATIENCE = 600, 100  # sessions over which that is judged

# What the likeliest figure and the range's low end may leave unseen, over what the target allows.
# benchmarks.calibration chose them: the soonest stops with none below 93% at a target of 95%.
LIKELY_LEFT, MOST_LEFT = 0.85, 1.2
MOST_SHORT = 0.01  # of the source: however low the target, the range may start only so far below

# The audit's share of the query sessions.
AUDIT_WHEN_FAR = 0.02  # enough for a rough figure
AUDIT_WHEN_NEAR = 0.12  # while the range is vague or reaches the target
AUDIT_WHEN_DIMINISHED = 0.4  # once returns have diminished; 0.8 stopped later
AUDIT_AT_THE_END = 0.9  # once no other query pays, or only the width of the range is in the way
LITTLE_LEFT = 0.65  # of what the target allows; benchmarks.calibration shows a change
VAGUE = 0.35  # a range wider than this tells the user little, so the audit gets more sessions
# How many audit sessions that last stage takes, if the range is short of the target or spans it.
LAST_AUDIT, LAST_AUDIT_IN_DOUBT = 150, 800


class StopRule:
    def __init__(self) -> None:
        self.selector_yield = SelectorYield()
        self._recent: deque[tuple[int, int]] = deque(maxlen=RECENT_SESSIONS)  # hits, and new ones
        self._patience = LEAST_PATIENCE
        self._dry_audits: int | None = None  # audit sessions since the selector ceased to pay

    def observe(self, session: Session) -> None:
        self.selector_yield.observe(session)
        purpose = session.request.purpose
        if purpose not in PLAIN_PURPOSES or session.answer.ending is Ending.FAILED:
            return
        self._recent.append((len(session.answer.documents), session.new))
        if purpose == AUDIT and self._dry_audits is not None:
            self._dry_audits += 1
        if purpose == HARVEST:
            self._patience = min(PATIENCE, max(LEAST_PATIENCE, session.known // 5))
            found = self.selector_yield.recent(self._patience)
            if self.selector_yield.sessions >= self._patience and found < PAYING_YIELD:
                self._dry_audits = self._dry_audits or 0
            elif found > 1.5 * PAYING_YIELD:
                self._dry_audits = None

    @property
    def recent_degree(self) -> float:
        """Hits for each new document, over the latest queries that excluded nothing."""
        all_hits = all_new = 0
        for sessions, (hits, new) in enumerate(reversed(self._recent), 1):
            all_hits, all_new = all_hits + hits, all_new + new
            if sessions >= FEWEST_SESSIONS and all_hits >= RECENT_HITS:
                break
        return all_hits / max(1, all_new)

    def audit_share(self, estimate: Estimate, target: float) -> float:
        low, high = estimate.low or 0, estimate.high or 1
        if self._dry_audits is not None:
            return AUDIT_AT_THE_END
        if estimate.coverage is None and not self._has_diminished(target):
            return 2 * AUDIT_WHEN_NEAR
        if high >= target and self._has_diminished(target):
            coverage = estimate.coverage or 1
            if 1 - coverage <= LITTLE_LEFT * (1 - target):
                return AUDIT_AT_THE_END
            return AUDIT_WHEN_DIMINISHED if coverage >= target else 2 * AUDIT_WHEN_NEAR
        return AUDIT_WHEN_NEAR if high >= target or high - low > VAGUE else AUDIT_WHEN_FAR

    def cause_to_stop(self, estimate: Estimate, target: float, is_audited: bool) -> str | None:
        """Returns why further queries do not pay, if that is so."""
        is_near = (estimate.low or 0) >= target - MOST_SHORT
        is_shown = is_near and estimate.reaches(target, LIKELY_LEFT, MOST_LEFT)
        if is_shown and is_audited and self._has_diminished(target):
            return f"recent queries took {self.recent_degree:,.0f} hits for each new document"
        in_doubt = (estimate.high or 1) >= target
        if (self._dry_audits or 0) >= (LAST_AUDIT_IN_DOUBT if in_doubt else LAST_AUDIT):
            found = round(self.selector_yield.recent(self._patience) * self._patience)
            return f"the last {self._patience} query sessions that it chose found {found} more"
        return None

    def _has_diminished(self, target: float) -> bool:
        return len(self._recent) >= FEWEST_SESSIONS and equation_8(self.recent_degree) >= target
