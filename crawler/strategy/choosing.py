"""What a way of choosing queries must offer to the strategy.

Both kinds are built from the shared `SourceStats`, which has recorded each session before they see
it. After a restart every session is observed again and nothing is proposed in between, and a
proposal may never be answered. So lasting state comes from `observe` alone, which must be cheap
(some 10 microseconds), and what a choice needs to remember goes in its `PageRequest.note`.
"""

from dataclasses import dataclass
from typing import Any, Protocol

from crawler.query import Query
from crawler.strategy.history import Session
from crawler.strategy.interfaces import PageRequest


class Selector(Protocol):
    """Chooses plain queries, with the purpose "harvest". Each round gets a new one."""

    def observe(self, session: Session) -> None:
        """Sees every session, also those that others asked for."""

    def propose(self) -> PageRequest | None:
        """The next page to ask for. With None, the strategy tries a seed word or stops."""


@dataclass(frozen=True)
class Proof:
    """What a source's own totals, or its list, show of the documents that are still unseen."""

    left: int  # the likeliest number
    fewest: int
    most: int  # 0 ends the crawl as complete
    detail: str  # for the user: what was proven, or which parts could not be split
    method: str = "the source's own totals"
    is_checked: bool = False  # a crawl may end on it, once `most` is within the target

    def shows(self, target: float, seen: int) -> bool:
        return self.is_checked and seen >= target * (seen + self.most)


class Planner(Protocol):
    """Chooses queries that use operators, ranges or choices, in competition with the selector.

    Its requests have purposes of their own. That keeps them out of the selector's yield and the
    recent mean degree, which says nothing where a query excludes known documents.
    """

    def observe(self, session: Session) -> None:
        """Sees every session, also those that others asked for."""

    def propose(self, selector_yield: float, target: float) -> PageRequest | None:
        """Offered every turn first: a request that should beat the selector, or None.

        `selector_yield` is the new documents per session that single terms brought of late. Before
        the strategy stalls it offers one more turn, at a yield of 0.
        """

    def split(self, query: Query) -> PageRequest | None:
        """Takes on a word whose list is cut off with no way round, if it has the means."""

    def proof(self) -> Proof | None:
        """Read every turn, so it must be cheap. It overrides the strategy's own estimate."""

    def findings(self, most_unseen: int | None) -> dict[str, Any]:
        """What it has learned of the source, as JSON with readable keys."""

    def new_round(self) -> None:
        """Every query may be sent again, and nothing is proven any more."""
