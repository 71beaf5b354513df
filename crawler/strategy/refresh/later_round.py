"""A later round of the word strategy: when it seeks only what is new, and when all again."""

from typing import Any

from crawler.strategy.history import GIVEN, Session
from crawler.strategy.interfaces import (
    ASIDES,
    CHECK,
    DISCOVERY,
    REVISIT,
    SCOUT,
    Estimate,
    NewDocuments,
    PageRequest,
    Unseen,
)
from crawler.strategy.refresh.earlier import Earlier
from crawler.strategy.refresh.search import PURPOSES, NewDocumentSearch
from crawler.strategy.stats import SourceStats

NO_HARVEST = PURPOSES | ASIDES | {REVISIT, GIVEN, CHECK, SCOUT}


class LaterRound:
    """Its coverage builds on the last round's, unless the word strategy harvests the source again.

    That is for where the last estimate was short of the target or is refuted, and for a source
    whose own list is short enough to be read in every round.
    """

    def __init__(self, stats: SourceStats, earlier: Earlier) -> None:
        self._stats, self._earlier = stats, earlier
        self._search = NewDocumentSearch(stats, earlier)
        self.harvests_again = False
        self._is_rediscovered = False

    def conclude(self, unseen: Unseen | None, is_refuted: bool, had_whole_index: bool) -> Earlier:
        """Returns what the round leaves for the next. `unseen` is the estimate that stands."""
        if self._stats.history.sessions and had_whole_index:
            is_enough = _share(self.new_documents(unseen)) >= self._stats.settings.target
            is_afresh = is_refuted or (self.harvests_again and unseen is not None)
            left = unseen if is_afresh else self.unseen()
            self._search.evidence.conclude(left, is_afresh, is_enough)
        return self._earlier

    def observe(self, session: Session) -> bool:
        """Returns False if the round turns out to go on with a first harvest."""
        purpose, earlier = session.request.purpose, self._earlier
        if purpose == DISCOVERY and not self._is_rediscovered:
            # Under other settings a query may match other documents, so no old answer compares.
            was_done = Estimate(earlier.settled, earlier.left).reaches(self._stats.settings.target)
            if not was_done:
                return False
            self._earlier, self._is_rediscovered = earlier.without_answers(), True
            self._search = NewDocumentSearch(self._stats, self._earlier)
        self.harvests_again |= purpose not in NO_HARVEST
        self._search.observe(session)
        return True

    @property
    def wants_harvest(self) -> bool:
        """Whether one has begun, or is due even if the round has found enough."""
        earlier = self._earlier
        is_short = earlier.first_sessions <= self._stats.settings.round_sessions
        is_cheap = earlier.was_listed and is_short and not self._search.is_quick
        return self.harvests_again or self._is_rediscovered or is_cheap

    def propose(self) -> PageRequest | None:
        """Returns a request that comes before any harvest."""
        if self.harvests_again or self._is_rediscovered:
            return None
        request = self._search.quick_request()
        return request or (None if self.wants_harvest else self._search.further_request())

    def last_request(self) -> PageRequest | None:
        """Returns one for the new documents that a harvest has left."""
        return self._search.quick_request() or self._search.further_request()

    def unseen(self) -> Unseen | None:
        return self._search.evidence.unseen()

    def new_documents(self, unseen: Unseen | None) -> NewDocuments:
        """`unseen` is all that is left, which bounds the new documents that are."""
        new = self._search.evidence.new_documents()
        if unseen and self.harvests_again and (least := unseen.share_beside(new.found)):
            return max(new, NewDocuments(new.found, least, unseen.method), key=_share)
        return new

    def findings(self) -> dict[str, Any]:
        evidence = self._search.evidence
        if not evidence.order:
            return {} if evidence.trial else {"new documents stand": "anywhere among the hits"}
        doubt = "" if evidence.trusts_order else ", but not all of them"
        return {"new documents stand": f"{evidence.order}{doubt}"}


def _share(new: NewDocuments) -> float:
    return new.share or 0
