"""Everything that is known of a source, shared by whatever chooses, estimates or stops."""

from collections.abc import Iterator, Sequence

import numpy as np

from crawler.query import Controls, Query
from crawler.strategy.arrays import Flags, grown
from crawler.strategy.history import History, Reading, Session
from crawler.strategy.interfaces import ASIDES, PageAnswer, PageRequest, StrategySettings
from crawler.strategy.paging import Paging
from crawler.strategy.sample import Sample
from crawler.strategy.vocabulary import Vocabulary


class Knowledge:
    def __init__(self, brief: StrategySettings, vocabulary: Vocabulary, controls: Controls) -> None:
        self.brief, self.vocabulary, self.controls = brief, vocabulary, controls
        self.random = np.random.default_rng(brief.random_seed)
        self.sample = Sample(vocabulary)
        self.paging = Paging(brief.pins.return_limit, self.known_matches)
        self._finders: list[Query] = []
        self.new_round()

    def new_round(self) -> None:
        """Forgets what was asked, and keeps the documents."""
        self.history = History()
        self.known_at_start = self.sample.seen
        self._marks = np.zeros((2, 0), np.bool_)  # for each term: sent, and read to its end
        self._marked = 0  # the terms that `_marks` has a place for
        self._strangers: dict[str, Reading] = {}  # words sent that it has none for yet

    def record(self, ask: PageRequest, answer: PageAnswer) -> Session:
        session = self.history.record(ask, answer, self.sample.seen)
        self.sample.seen += session.new
        self._finders += [ask.query] * session.new
        self.paging.observe(session)
        word = word_of(ask.query)
        if word is not None and ask.purpose not in ASIDES:
            self._mark(word, session.reading)
        return session

    @property
    def sent(self) -> Flags:
        """For each term, whether it was sent alone in this round."""
        return self._current_marks()[0]

    @property
    def finished(self) -> Flags:
        """For each term, whether no page is left to ask for."""
        return self._current_marks()[1]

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

    def known_matches(self, query: Query) -> int:
        """The known documents that hold a query's one term; 0 for any other query."""
        term = self.term(query)
        return 0 if term is None else int(self.sample.frequencies[term])

    def finder(self, document: int) -> int:
        """The term that first found a document, or -1 if that was no single known term."""
        term = self.term(self._finders[document])
        return -1 if term is None else term

    def came_by_slices(self, documents: Sequence[int]) -> Flags:
        """For each, whether a slice under the limit found it, and so any others like it too."""
        limit, readings = self.paging.limit or np.inf, self.history.readings.values()
        slices = {
            r.query for r in readings if r.hits < limit and (r.query.ranges or r.query.choices)
        }
        return np.array([bool(slices) and self._finders[d] in slices for d in documents], np.bool_)

    def term_readings(self) -> Iterator[tuple[int, Reading]]:
        """The known terms that were sent alone and had hits, the latest first."""
        for reading in reversed(self.history.readings.values()):
            if reading.hits and (term := self.term(reading.query)) is not None:
                yield term, reading

    def reading(self, term: int) -> Reading | None:
        return self.history.readings.get(self.query(term))

    def _mark(self, word: str, reading: Reading) -> None:
        term = self.vocabulary.ids.get(word, self._marked)
        if term < self._marked:
            page = reading.next_page
            self._marks[0, term] = True
            self._marks[1, term] = page is None or page > (self.paging.last_page or page)
        else:
            self._strangers[word] = reading

    def _current_marks(self) -> tuple[Flags, Flags]:
        words = self.vocabulary.words
        if self._marked < len(words):
            self._marks = grown(self._marks, len(words))
            met, self._marked = self._strangers.keys() & words[self._marked :], len(words)
            for word in met:
                self._mark(word, self._strangers.pop(word))
        return self._marks[0, : len(words)], self._marks[1, : len(words)]


def word_of(query: Query) -> str | None:
    """The text of a query that is nothing but one word."""
    if query.ranges or query.choices or not query.text or " " in query.text:
        return None
    return query.text
