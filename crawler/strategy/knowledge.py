"""Everything that is known of a source, shared by whatever chooses, estimates or stops."""

from collections.abc import Iterator

import numpy as np

from crawler.query import Controls, Query
from crawler.strategy.arrays import Flags, grown
from crawler.strategy.history import ASIDES, History, Reading, Session
from crawler.strategy.moves import Answer, Ask, Brief
from crawler.strategy.paging import Paging
from crawler.strategy.sample import Sample
from crawler.strategy.vocabulary import Vocabulary


class Knowledge:
    def __init__(self, brief: Brief, vocabulary: Vocabulary, controls: Controls) -> None:
        self.brief, self.vocabulary, self.controls = brief, vocabulary, controls
        self.random = np.random.default_rng(brief.random_seed)
        self.sample = Sample(vocabulary)
        self.paging = Paging(brief.pins.return_limit)
        self.new_round()

    def new_round(self) -> None:
        """Forgets what was asked, and keeps the documents."""
        self.history = History()
        self.known_at_start = self.sample.seen
        self._sent = np.zeros(0, np.bool_)
        self._checked = 0  # terms below this number are up to date in `_sent`
        self._strangers: set[str] = set()  # words sent that `_sent` has no place for yet

    def record(self, ask: Ask, answer: Answer) -> Session:
        session = self.history.record(ask, answer, self.sample.seen)
        self.sample.seen += session.new
        self.paging.observe(session)
        word = word_of(ask.query)
        if word is not None and ask.purpose not in ASIDES:
            term = self.vocabulary.ids.get(word, self._checked)
            if term < self._checked:
                self._sent[term] = True
            else:
                self._strangers.add(word)
        return session

    @property
    def sent(self) -> Flags:
        """For each term, whether it was sent alone in this round."""
        words = self.vocabulary.words
        if self._checked < len(words):
            self._sent = grown(self._sent, len(words))
            for word in self._strangers.intersection(words[self._checked :]):
                self._sent[self.vocabulary.ids[word]] = True
                self._strangers.remove(word)
            self._checked = len(words)
        return self._sent[: len(words)]

    @property
    def unsent(self) -> Flags:
        """For each term, whether it is in a known document, may be sent, and has not been."""
        return self.sample.plain & ~self.sent & (self.sample.frequencies > 0)

    def query(self, term: int) -> Query:
        return Query(self.vocabulary.words[term])

    def term(self, query: Query) -> int | None:
        """The known term that a query consists of, if it is one."""
        word = word_of(query)
        return None if word is None else self.vocabulary.ids.get(word)

    def term_readings(self) -> Iterator[tuple[int, Reading]]:
        """The known terms that were sent alone and had hits, the latest first."""
        for reading in reversed(self.history.readings.values()):
            if reading.hits and (term := self.term(reading.query)) is not None:
                yield term, reading

    def reading(self, term: int) -> Reading | None:
        return self.history.readings.get(self.query(term))


def word_of(query: Query) -> str | None:
    """The text of a query that is nothing but one word."""
    if query.ranges or query.choices or not query.text or " " in query.text:
        return None
    return query.text
