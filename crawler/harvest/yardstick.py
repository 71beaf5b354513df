"""A site that loses part of its index still answers well, and the rest would soon look complete."""

from crawler.query import Query
from crawler.strategy.history import DISCOVERY
from crawler.strategy.moves import Answer, Ask

CHOSEN_AMONG = 40  # the round's first queries
LEAST_TOTAL = 20
SHRUNK = 0.85
SHRUNK_ROUGHLY = 0.7  # for a total that the site itself calls an estimate


class Yardstick:
    """The largest query of a round's beginning, to be asked again at its end."""

    def __init__(self) -> None:
        self.query: Query | None = None
        self.first_total = self.latest_total = 0
        self.has_shrunk = False  # at any time in this round
        self.is_current = False  # the latest session measured it
        self._queries, self._least_share = 0, SHRUNK

    @property
    def is_short(self) -> bool:
        return self.latest_total < self._least_share * self.first_total

    def evidence(self) -> str | None:
        if not self.query or not self.is_short:
            return None
        return (
            f"the site now counts {self.latest_total:,} matches for {self.query.text!r}, "
            f"down from {self.first_total:,}"
        )

    def observe(self, ask: Ask, answer: Answer) -> None:
        self.is_current = False
        if ask.page > 1 or answer.total is None or not answer.documents:
            return
        if ask.query == self.query:
            self.latest_total, self.is_current = answer.total.count, True
            self.has_shrunk |= self.is_short
        elif self._queries < CHOSEN_AMONG and ask.purpose != DISCOVERY:
            self._queries += 1
            if answer.total.count > max(self.first_total, LEAST_TOTAL):
                self.query = ask.query
                self._least_share = SHRUNK_ROUGHLY if answer.total.approximate else SHRUNK
                self.first_total = self.latest_total = answer.total.count
