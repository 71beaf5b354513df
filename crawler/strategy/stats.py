"""Everything that is known of a source, shared by whatever chooses, estimates or stops."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from crawler.query import Controls, Ending, Query
from crawler.strategy.arrays import Flags, Ints, grown
from crawler.strategy.history import History, QueryProgress, Session
from crawler.strategy.interfaces import ASIDES, PageAnswer, PageRequest, StrategySettings
from crawler.strategy.limits import SHARE_OF_LIMIT, PageLimits
from crawler.strategy.operators.dialect import Dialect
from crawler.strategy.sample import Sample
from crawler.strategy.vocabulary import Vocabulary

HITS_COMPARED = 200
EVERYDAY = 0.3  # of the documents: a word in more is an everyday one, which a site may ignore
# A source searches only titles if so many words return under this share of their other holders.
WORDS_TO_JUDGE, LEAST_RECALL = 5, 0.35


class SourceStats:
    def __init__(
        self, settings: StrategySettings, vocabulary: Vocabulary, controls: Controls
    ) -> None:
        self.settings, self.vocabulary, self.controls = settings, vocabulary, controls
        self.random = np.random.default_rng(settings.random_seed)
        self.sample = Sample(vocabulary)
        self.paging = PageLimits(settings.pins.return_limit, self.known_matches)
        self.dialect = Dialect()  # the operator planner sets it, once its probes are done
        self._finders: list[Query] = []
        self.new_round()

    def new_round(self) -> None:
        """Forgets what was asked, and keeps the documents."""
        self.history = History()
        self.known_at_start = self.sample.seen
        self._marks = np.zeros((2, 0), np.bool_)  # for each term: sent, and read to its end
        self._marked = 0  # the terms that `_marks` has a place for
        self._unnumbered: dict[str, QueryProgress] = {}  # words sent that it has none for yet

    def record(self, request: PageRequest, answer: PageAnswer) -> Session:
        session = self.history.record(request, answer, self.sample.seen)
        self.sample.seen += session.new
        self._finders += [request.query] * session.new
        self.paging.observe(session)
        word = word_of(request.query)
        if word is not None and answer.documents:
            self.sample.short_words.note_hits(word)
        elif word is not None and request.page == 1 and answer.ending is Ending.REJECTED:
            self.sample.short_words.note_refusal(word)
        if word is not None and request.purpose not in ASIDES:
            self._mark(word, session.progress)
        return session

    def admit(self, query: Query, documents: Sequence[int]) -> None:
        """Counts documents that came by no search."""
        new = max(0, max(documents, default=-1) + 1 - self.sample.seen)
        self.sample.seen += new
        self._finders += [query] * new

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
        """Returns the known term that a query consists of, if it is one."""
        word = word_of(query)
        return None if word is None else self.vocabulary.ids.get(word)

    def known_matches(self, query: Query) -> int:
        """Returns the known documents that hold a query's one term; 0 for any other query."""
        term = self.term(query)
        return 0 if term is None else int(self.sample.frequencies[term])

    def text_recall(self, fewest_words: int = WORDS_TO_JUDGE) -> float | None:
        """Returns the share of the documents with a word past their title that it finds.

        Titles are left out, so that sending their words does not raise it. None for too few words.
        """
        terms, matches = self._counted_terms()
        in_titles = self.sample.title_counts()[terms]
        others = self.sample.frequencies[terms] - in_titles
        if np.count_nonzero(others) < fewest_words:
            return None
        # Labels return nothing, and a few of those must not outweigh all other words.
        weights = np.sqrt(np.minimum(others, 2 * self.paging.size))
        shares = np.clip((matches - in_titles) / np.maximum(1, others), 0, 1)
        return float(np.average(shares, weights=weights))

    def searches_only_titles(self) -> bool:
        """Whether words fail to return the documents that hold them in their text."""
        return (recall := self.text_recall()) is not None and recall < LEAST_RECALL

    def searched_holders(self) -> Ints:
        """Returns, for each term, the number of known documents that it should find."""
        sample = self.sample
        return sample.title_counts() if self.searches_only_titles() else sample.frequencies

    def matches_per_holder(self) -> float:
        """Returns a usual word's matches over its known holders. Stemming and snippets raise it."""
        terms, matches = self._counted_terms()
        return float(np.median(matches / self.sample.frequencies[terms])) if len(terms) else 1

    def _counted_terms(self) -> tuple[Ints, Ints]:
        """Returns the terms whose number of matches a total or a whole list shows, and those."""
        frequencies, limit = self.sample.frequencies, self.paging.limit or np.inf
        counted = {}
        for query, progress in self.history.progress.items():
            if (term := self.term(query)) is None or not (holders := frequencies[term]):
                continue
            is_read = progress.finished and holders < SHARE_OF_LIMIT * limit
            count = progress.hits if is_read else whole_total(self, progress)
            if count or (is_read and holders <= EVERYDAY * self.sample.seen):
                counted[term] = count
        return np.array(list(counted), np.int64), np.array(list(counted.values()), np.int64)

    def finder(self, document: int) -> int:
        """Returns the term that first found a document, or -1 if that was no single known term."""
        term = self.term(self._finders[document])
        return -1 if term is None else term

    def came_by_slices(self, documents: Sequence[int]) -> Flags:
        """Returns, for each, whether a slice under the limit found it, and so any like it too."""
        limit, progress = self.paging.limit or np.inf, self.history.progress
        finders = (self._finders[document] for document in documents)
        are_slices = (
            bool(query.ranges or query.choices)
            and query in progress
            and progress[query].hits < limit
            for query in finders
        )
        return np.fromiter(are_slices, np.bool_, len(documents))

    def sent_terms(self) -> Iterator[tuple[int, QueryProgress]]:
        """Yields the known terms that were sent alone and had hits, the latest first."""
        for progress in reversed(self.history.progress.values()):
            if progress.hits and (term := self.term(progress.query)) is not None:
                yield term, progress

    def progress(self, term: int) -> QueryProgress | None:
        return self.history.progress.get(self.query(term))

    def _mark(self, word: str, progress: QueryProgress) -> None:
        term = self.vocabulary.ids.get(word, self._marked)
        if term < self._marked:
            self._marks[0, term] = True
            self._marks[1, term] = self.paging.next_page(progress) is None
        else:
            self._unnumbered[word] = progress

    def _current_marks(self) -> tuple[Flags, Flags]:
        words = self.vocabulary.words
        if self._marked < len(words):
            self._marks = grown(self._marks, len(words))
            met, self._marked = self._unnumbered.keys() & words[self._marked :], len(words)
            for word in met:
                self._mark(word, self._unnumbered.pop(word))
        return self._marks[0, : len(words)], self._marks[1, : len(words)]


def word_of(query: Query) -> str | None:
    """Returns the text of a query that is nothing but one word."""
    if query.ranges or query.choices or not query.text or " " in query.text:
        return None
    return query.text


@dataclass(frozen=True, slots=True)
class Matches:
    """The matches of one term that was sent."""

    total: int | None  # None where the source gives none, or one that cannot be the whole count
    holders: int  # known documents whose text holds the term
    literal: int  # hits whose text holds it
    foreign: int  # hits whose text does not: the source stems, or indexes more than it shows
    pending: int  # hits whose text is not known yet

    @classmethod
    def of(cls, stats: SourceStats, term: int, progress: QueryProgress) -> "Matches":
        sample = stats.sample
        latest = (hit for page in reversed(progress.pages.values()) for hit in page)
        hits = np.array(list(set(islice(latest, HITS_COMPARED))), np.int64)
        learned = int(np.count_nonzero(sample.lengths[hits]))
        literal = int(np.count_nonzero(sample.terms_in(hits) == term))
        holders = int(sample.frequencies[term])
        total = whole_total(stats, progress)
        return cls(total, holders, literal, learned - literal, len(hits) - learned)

    @property
    def known(self) -> int:
        """Known documents that surely match."""
        return self.holders + self.foreign + self.pending

    @property
    def typically_known(self) -> float:
        """Known documents that match, if as many lack the term as among the hits."""
        return max(self.known, (self.holders + self.pending) / self.literal_share)

    @property
    def literal_share(self) -> float:
        return (self.literal + 1) / (self.literal + self.foreign + 1)


def whole_total(stats: SourceStats, progress: QueryProgress) -> int | None:
    """Returns a query's total, unless it looks like the number at which counting stops."""
    total, paging = progress.total, stats.paging
    return (
        None if total is None or total.count in (paging.limit, paging.count_limit) else total.count
    )
