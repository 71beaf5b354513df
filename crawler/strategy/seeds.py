"""Words to send that come from outside the documents."""

from crawler.query import Query
from crawler.strategy.history import Session
from crawler.strategy.knowledge import Knowledge
from crawler.strategy.moves import Ask
from crawler.strategy.sample import is_plain

SEED = "seed"  # marks their notes
ALWAYS_TRIED = 20  # the first ones, among which are the user's own
PATIENCE = 15  # fruitless seed words in a row, once some document is known
FIRST_PATIENCE = 150  # the same, while none is


class Seeds:
    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self._queries = [Query(word) for word in knowledge.brief.seed_words if is_plain(word)]
        self._first = self._queries[:ALWAYS_TRIED]
        self._fruitless = 0

    def observe(self, session: Session) -> None:
        if session.new:
            self._fruitless = 0
        elif SEED in session.ask.note:
            self._fruitless += 1

    def stranger(self) -> Ask | None:
        """One of the first seed words that no known document holds: it may lead to an island."""
        words, history = self._knowledge.vocabulary.ids, self._knowledge.history
        self._first = [
            query
            for query in self._first
            if (query.text or "").lower() not in words and not history.was_sent(query)
        ]
        return Ask(self._first[0], note={SEED: True}) if self._first else None

    def next(self) -> Ask | None:
        """A word for when the selector has none."""
        knowledge = self._knowledge
        if self._fruitless >= (PATIENCE if knowledge.sample.seen else FIRST_PATIENCE):
            return self.stranger()
        unsent = (query for query in self._queries if not knowledge.history.was_sent(query))
        return next((Ask(query, note={SEED: True}) for query in unsent), None)
