"""Words to send that come from outside the documents."""

from crawler.query import Query
from crawler.strategy.history import GIVEN, Reading, Session
from crawler.strategy.interfaces import ASIDES, HARVEST, PageRequest
from crawler.strategy.knowledge import Knowledge
from crawler.strategy.sample import is_plain

SEED = "seed"  # marks their notes
ALWAYS_TRIED = 20  # the first ones, in every round
PATIENCE = 15  # fruitless seed words in a row, once some document is known
FIRST_PATIENCE = 150  # the same, while none is
DRY_PAGES = 2  # in a row with nothing new, after which a given word is left


class GivenWords:
    """The user's own words. Each is sent once in a source's life, whatever it looks like."""

    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self._given = dict.fromkeys(Query(w) for w in knowledge.brief.given_words if w.strip())
        self._unsent = self._given.copy()
        self._latest: Session | None = None

    def observe(self, session: Session) -> None:
        if session.ask.purpose not in ASIDES:
            self._unsent.pop(session.ask.query, None)
            self._latest = session

    def next(self) -> PageRequest | None:
        """More of the latest one while most of its hits are new, or else one that is unsent."""
        latest = self._latest
        pays = latest and 2 * latest.new > len(latest.answer.documents)
        if latest and pays and latest.ask.purpose == GIVEN and (ask := self._more(latest.reading)):
            return ask
        return next((PageRequest(query, 1, GIVEN, {SEED: True}) for query in self._unsent), None)

    def unfinished(self) -> PageRequest | None:
        """More of one that was still finding documents, for when the harvest would stop."""
        readings = filter(None, map(self._knowledge.history.readings.get, self._given))
        return next(filter(None, map(self._more, readings)), None)

    def _more(self, reading: Reading) -> PageRequest | None:
        page = reading.next_page
        if page is None or page > (self._knowledge.paging.last_page or page):
            return None
        if not any(reading.finds.get(page - back, 1) for back in range(1, DRY_PAGES + 1)):
            return None
        return PageRequest(reading.query, page, GIVEN, {SEED: True})


class Seeds:
    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self._queries = [Query(word) for word in knowledge.brief.seed_words if is_plain(word)]
        self._first = self._queries[:ALWAYS_TRIED]
        self._fruitless = 0

    def observe(self, session: Session) -> None:
        if session.new:
            self._fruitless = 0
        elif SEED in session.ask.note and session.ask.purpose == HARVEST:
            self._fruitless += 1

    def stranger(self) -> PageRequest | None:
        """One of the first seed words that no known document holds: it may lead to an island."""
        words, history = self._knowledge.vocabulary.ids, self._knowledge.history
        self._first = [
            query
            for query in self._first
            if (query.text or "").lower() not in words and not history.was_sent(query)
        ]
        return PageRequest(self._first[0], note={SEED: True}) if self._first else None

    def next(self) -> PageRequest | None:
        """A word for when the selector has none."""
        knowledge = self._knowledge
        if self._fruitless >= (PATIENCE if knowledge.sample.seen else FIRST_PATIENCE):
            return self.stranger()
        unsent = (query for query in self._queries if not knowledge.history.was_sent(query))
        return next((PageRequest(query, note={SEED: True}) for query in unsent), None)
