"""Asks what the trials need, one query at a time."""

from dataclasses import astuple, replace

from crawler.query import Query
from crawler.strategy.history import Session
from crawler.strategy.interfaces import PROBE, PageAnswer, PageRequest
from crawler.strategy.knowledge import Knowledge
from crawler.strategy.operators.dialect import Dialect
from crawler.strategy.operators.trials import Trials, Unasked
from crawler.strategy.operators.witness import Witness, common_word, find_witness

MOST_WITNESSES = 12  # queries spent on finding one
CHOOSY_TRIES = 3  # in a large source no word may be rare enough for one page
PATIENCE = 8  # sessions to wait for the terms of a common word's hits


class Probes:
    """One attempt at learning the dialect. `attempt` counts from 0 and marks its asks.

    When `doubting`, even what the user has pinned is put to the test.
    """

    def __init__(self, knowledge: Knowledge, attempt: int, doubting: bool = False) -> None:
        self._knowledge, self.attempt, self.doubting = knowledge, attempt, doubting
        self._answers: dict[Query, PageAnswer] = {}
        self._sessions: dict[Query, Session] = {}
        self._common: str | None = None
        self._witness: Witness | None = None
        self._tries = 0
        self._waited = 0
        self._needed: Query | None = None
        self.dialect = Dialect()  # has no operators until the probes are done
        self.done = False
        self._deduce()

    @property
    def listed(self) -> Session | None:
        """The probe that read the first page of the list of everything."""
        return self._sessions.get(self.dialect.listing) if self.dialect.listing else None

    @property
    def is_conclusive(self) -> bool:
        """If not, a larger sample may hold a word that is rare enough to settle the matter."""
        dialect, witness = self.dialect, self._witness
        if witness is None:
            return not self._tries
        return witness.sure or bool(dialect.not_) or not (dialect.and_ or dialect.or_)

    def observe(self, session: Session) -> None:
        ask, hits = session.ask, session.answer.documents
        self._waited += 1
        if ask.purpose != PROBE or ask.note.get("attempt") != self.attempt:
            return
        self._answers[ask.query], self._sessions[ask.query] = session.answer, session
        if not self._witness and ("common" in ask.note or "witness" in ask.note):
            self._tries, self._waited = self._tries + 1, 0
            if "witness" in ask.note:
                self._confirm(Witness(*ask.note["witness"]), hits)
            elif len(hits) > 1:
                self._common = ask.query.text
        self._deduce()

    def propose(self) -> PageRequest | None:
        """None while it waits for other queries to bring documents to work with."""
        note = {"attempt": self.attempt}
        if self._needed:
            return PageRequest(self._needed, 1, PROBE, note)
        if self._common:
            hits = self._answers[Query(self._common)].documents
            if witness := find_witness(self._knowledge, self._common, hits, self._tries):
                return PageRequest(
                    Query(witness.rare), 1, PROBE, note | {"witness": [*astuple(witness)]}
                )
            if self._waited < PATIENCE:
                return None
        word = common_word(self._knowledge)
        return PageRequest(Query(word), 1, PROBE, note | {"common": True}) if word else None

    def _confirm(self, witness: Witness, hits: tuple[int, ...]) -> None:
        among = self._answers[Query(witness.common)].documents
        few = len(hits) < len(among)
        fits = witness.outside not in hits and (witness.inside in hits or not few)
        if fits and (few or self._tries > CHOOSY_TRIES):
            self._witness = replace(witness, sure=few)
        elif self._tries % 4 == 0:
            self._common = None

    def _deduce(self) -> None:
        trials = Trials(self._knowledge.brief.pins, self._answers, self._witness, self.doubting)
        try:
            self.dialect = Dialect(listing=trials.listing())
            self.dialect, self.done = trials.dialect(), True
        except Unasked as unasked:
            self._needed = unasked.query
            self.done = not unasked.query and self._tries >= MOST_WITNESSES
