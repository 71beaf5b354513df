"""Words to send that come from outside the documents."""

from crawler.query import Query
from crawler.strategy.history import GIVEN, QueryProgress, Session
from crawler.strategy.interfaces import ASIDES, HARVEST, PageRequest
from crawler.strategy.sample import is_plain
from crawler.strategy.stats import SourceStats

SEED = "seed"  # marks their notes
ALWAYS_TRIED = 20  # the first ones, in every round
PATIENCE = 15  # fruitless seed words in a row, once some document is known
FIRST_PATIENCE = 150  # the same, while none is
DRY_PAGES = 2  # in a row with nothing new, after which a given word is left


class GivenWords:
    """The user's own words. Each is sent once in a source's life, whatever it looks like."""

    def __init__(self, stats: SourceStats) -> None:
        self._stats = stats
        self._given = dict.fromkeys(Query(w) for w in stats.settings.given_words if w.strip())
        self._unsent = self._given.copy()
        self._latest: Session | None = None

    def observe(self, session: Session) -> None:
        if session.request.purpose not in ASIDES:
            self._unsent.pop(session.request.query, None)
            self._latest = session

    def next(self) -> PageRequest | None:
        """More of the latest one while most of its hits are new, or else one that is unsent."""
        latest = self._latest
        pays = latest and 2 * latest.new > len(latest.answer.documents)
        if (
            latest
            and pays
            and latest.request.purpose == GIVEN
            and (request := self._more(latest.progress))
        ):
            return request
        return next((PageRequest(query, 1, GIVEN, {SEED: True}) for query in self._unsent), None)

    def unfinished(self) -> PageRequest | None:
        """More of one that was still finding documents, for when the harvest would stop."""
        all_progress = filter(None, map(self._stats.history.progress.get, self._given))
        return next(filter(None, map(self._more, all_progress)), None)

    def _more(self, progress: QueryProgress) -> PageRequest | None:
        if (page := self._stats.paging.next_page(progress)) is None:
            return None
        if not any(progress.finds.get(page - back, 1) for back in range(1, DRY_PAGES + 1)):
            return None
        return PageRequest(progress.query, page, GIVEN, {SEED: True})


class Seeds:
    def __init__(self, stats: SourceStats) -> None:
        self._stats = stats
        self._queries = [Query(word) for word in stats.settings.seed_words if is_plain(word)]
        self._first = self._queries[:ALWAYS_TRIED]
        self._fruitless = 0

    def observe(self, session: Session) -> None:
        if session.new:
            self._fruitless = 0
        elif SEED in session.request.note and session.request.purpose == HARVEST:
            self._fruitless += 1

    def next_unmatched(self) -> PageRequest | None:
        """An early seed word that no known document holds. It may lead to an isolated group."""
        words = self._stats.vocabulary.ids
        self._first = [
            query
            for query in self._first
            if (query.text or "").lower() not in words and self._is_due(query)
        ]
        return PageRequest(self._first[0], note={SEED: True}) if self._first else None

    def next(self) -> PageRequest | None:
        """A word for when the selector has none."""
        stats = self._stats
        if self._fruitless >= (PATIENCE if stats.sample.seen else FIRST_PATIENCE):
            return self.next_unmatched()
        unsent = filter(self._is_due, self._queries)
        return next((PageRequest(query, note={SEED: True}) for query in unsent), None)

    def _is_due(self, query: Query) -> bool:
        stats = self._stats
        return not stats.history.was_sent(query) and stats.sample.may_send(query.text or "")
