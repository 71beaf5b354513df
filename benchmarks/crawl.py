"""Runs the real strategy against an engine in memory, as the harvest loop would."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from wordfreq import top_n_list

from benchmarks.engine import Engine
from benchmarks.selector_alone import SelectorAlone
from crawler.ending import Evidence, Stop, conclude
from crawler.query import Ending, Query
from crawler.search.language import FUNCTION_WORDS, WORDS_OF_MANY_LANGUAGES
from crawler.strategy.interfaces import (
    NoRequest,
    PageAnswer,
    PageRequest,
    Strategy,
    StrategySettings,
)
from crawler.strategy.vocabulary import DocumentTerms, Vocabulary
from crawler.strategy.word_strategy import WordStrategy


def settings_for(
    selector: str = "adaptive", seed: int = 0, target: float = 0.95, language: str = "en"
) -> StrategySettings:
    """Settings with a language's common words to start from, in an order that the seed decides."""
    words = top_n_list(language, 50_000)
    first = np.random.default_rng(seed).permutation(words[:200]).tolist()
    settings = StrategySettings(
        selector, target, tuple(first), lambda: words, WORDS_OF_MANY_LANGUAGES, random_seed=seed
    )
    return replace(settings, function_words=tuple(words[:FUNCTION_WORDS]))


def stop_of(strategy: Strategy, why: NoRequest) -> Stop | None:
    """Returns the ending, for a source whose documents can all be fetched."""
    estimate = strategy.estimate()
    evidence = Evidence(estimate, estimate.seen, round_finds=estimate.new and estimate.new.found)
    return conclude(evidence, strategy.target, why).stop


class Crawl:
    """`lag` is how many documents may wait to be fetched before their terms are learned.

    With `checked` off, only the selector's queries are sent.
    """

    def __init__(
        self, engine: Engine, settings: StrategySettings, lag: int = 0, checked: bool = True
    ) -> None:
        self.engine, self.lag = engine, lag
        self.vocabulary = Vocabulary()
        kind = WordStrategy if checked else SelectorAlone
        self.strategy = kind(settings, self.vocabulary, engine.controls)
        self.numbers: dict[int, int] = {}  # a document's number, by its place in the corpus
        self.log: list[tuple[PageRequest, PageAnswer]] = []
        self.terms: list[DocumentTerms] = []  # by number
        self.found: list[int] = []  # documents known after each query session
        self.stop: Stop | None = None
        self.choosing_seconds = 0.0
        self._rounds: set[int] = set()  # the sessions with which later rounds begin
        self._unfetched: deque[int] = deque()
        self._latest: dict[Query, tuple[int, list[int]]] = {}

    @property
    def coverage(self) -> float:
        return len(self.numbers) / max(1, self.engine.size)

    def sessions_to(self, coverage: float) -> int | None:
        sessions = int(np.searchsorted(self.found, coverage * self.engine.size))
        return sessions + 1 if sessions < len(self.found) else None

    def run(
        self,
        coverage: float = 2.0,
        sessions: int = 10**9,
        watch: Callable[["Crawl"], None] | None = None,
    ) -> "Crawl":
        """Goes on until the strategy stops, or the true coverage or the sessions are reached."""
        enough, self.stop = coverage * max(1, self.engine.size), None
        while len(self.numbers) < enough and len(self.log) < sessions and not self.stop:
            started = time.process_time()
            move = self.strategy.next_move()
            self.choosing_seconds += time.process_time() - started
            if isinstance(move, PageRequest):
                self.send(move)
                if watch:
                    watch(self)
            elif self._unfetched:
                self._fetch(leave=0)
            else:
                self.stop = stop_of(self.strategy, move)
        return self

    def new_round(self) -> None:
        self._rounds.add(len(self.log))
        self._latest.clear()
        self.strategy.new_round()

    def replayed(self) -> WordStrategy:
        """A strategy rebuilt from the log, as after a restart."""
        strategy = WordStrategy(self.strategy.stats.settings, self.vocabulary, self.engine.controls)
        partial, known = self.engine.behaviour.snippets, 0
        for session, (request, answer) in enumerate(self.log):
            if session in self._rounds:
                strategy.new_round()
            strategy.observe(request, answer)
            for document in range(known, min(self.found[session], len(self.terms))):
                strategy.learn(document, self.terms[document], partial)
            known = self.found[session]
        return strategy

    def replayed_stop(self) -> Stop | None:
        """The ending that a restart would give at once, if it would send nothing."""
        move = (strategy := self.replayed()).next_move()
        return stop_of(strategy, move) if isinstance(move, NoRequest) else None

    def send(self, request: PageRequest) -> None:
        page = self.engine.search(request.query, request.page)
        latest, shown = self._latest.get(request.query, (0, []))
        if not self.engine.behaviour.can_jump and request.page not in (1, latest + 1):
            raise ValueError(
                f"page {request.page} of {request.query} does not follow page {latest}"
            )
        if request.page > 1 or not latest:  # a first page asked for again loses no place
            self._latest[request.query] = request.page, page.documents
        for place in page.documents:
            if place not in self.numbers:
                self.numbers[place] = len(self.numbers)
                self._unfetched.append(place)
        answer = PageAnswer(tuple(self.numbers[p] for p in page.documents), page.total, page.ending)
        if shown and shown == page.documents and request.page > latest:
            answer = PageAnswer((), page.total, Ending.REPEATED)
        self.log.append((request, answer))
        self.found.append(len(self.numbers))
        self.strategy.observe(request, answer)
        self._fetch(leave=self.lag)

    def _fetch(self, leave: int) -> None:
        corpus, partial = self.engine.corpus, self.engine.behaviour.snippets
        texts = corpus.snippets if partial else corpus.crawled
        while len(self._unfetched) > leave:
            place = self._unfetched.popleft()
            self.terms.append(self.vocabulary.encode(texts.counts(place)))
            self.strategy.learn(self.numbers[place], self.terms[-1], partial)
