"""What a selector must offer to the word strategy.

It is built from the shared `SourceStats`, which has recorded each session before the selector sees
it. After a restart every session is observed again and nothing is proposed in between, and a
proposal may never be answered. So lasting state comes from `observe` alone, which must be cheap
(some 10 microseconds), and what a choice needs to remember goes in its `PageRequest.note`.
"""

from typing import Protocol

from crawler.strategy.history import Session
from crawler.strategy.interfaces import PageRequest


class Selector(Protocol):
    """Chooses plain queries, with the purpose "harvest". Each round gets a new one."""

    def observe(self, session: Session) -> None:
        """Sees every session, also those that others asked for."""

    def propose(self) -> PageRequest | None:
        """The next page to ask for. With None, the strategy tries a seed word or stops."""
