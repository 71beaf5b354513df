"""Answers that a broken site would also give, and the known queries that can tell the two apart."""

from collections import deque
from dataclasses import dataclass

from crawler.query import Ending, Query
from crawler.strategy.history import CANARY
from crawler.strategy.moves import Answer, Ask

FIRST_PATIENCE = 8
MOST_PATIENCE = 16
WITNESSES = 3


@dataclass(frozen=True)
class Witness:
    """A query that is known to have hits."""

    query: Query
    documents: tuple[int, ...]


class Doubts:
    def __init__(self) -> None:
        self.sessions: list[tuple[int, int]] = []  # the number and hits of each doubtful one
        self.echo: tuple[int, ...] = ()  # the latest first page, which a broken site may repeat
        self._patience = FIRST_PATIENCE
        self._first: Witness | None = None
        self._latest: deque[Witness] = deque(maxlen=WITNESSES - 1)

    @property
    def need_checking(self) -> bool:
        return len(self.sessions) >= self._patience

    def observe(self, number: int, ask: Ask, answer: Answer, new: int) -> None:
        documents = answer.documents
        if answer.ending is Ending.FAILED:
            return
        if ask.purpose == CANARY and self.is_vouched_for(ask.query, documents):
            self._patience = min(MOST_PATIENCE, self._patience + 2 * self.need_checking)
            self.sessions.clear()
        elif (
            not documents or documents == self.echo or (ask.page > 1 and self.sessions and not new)
        ):
            self.sessions.append((number, len(documents)))
        else:
            self.sessions.clear()
            if ask.page == 1:
                self.echo = documents
                self._latest.appendleft(Witness(ask.query, documents))
                self._first = self._first or self._latest[0]

    def witnesses(self) -> list[Witness]:
        """Those to ask in turn. One whose answer was the echo could not expose it."""
        known = [*self._latest, self._first] if self._first else []
        telling = [witness for witness in known if witness.documents != self.echo] or known
        return (telling * WITNESSES)[:WITNESSES]

    def is_vouched_for(self, query: Query, documents: tuple[int, ...]) -> bool:
        if documents != self.echo:
            return bool(documents)
        return Witness(query, documents) in self.witnesses()


class EmptyPages:
    """Whether an empty page, where one with hits was offered, is worth asking for again.

    Some sites drop a page now and then, and others lead on to empty pages as a matter of course.
    """

    TRUSTED_AFTER = 4
    SPOT_CHECK = 12

    def __init__(self) -> None:
        self._seen = self._confirmed = self._false = 0

    def retries(self) -> int:
        self._seen += 1
        if self._false and self._confirmed <= self.TRUSTED_AFTER * self._false:
            return 2
        return int(self._confirmed < self.TRUSTED_AFTER or self._seen % self.SPOT_CHECK == 0)

    def learn(self, was_false: bool) -> None:
        self._false += was_false
        self._confirmed += not was_false
