"""A search engine in memory, which answers requests as the search layer would."""

from dataclasses import dataclass
from datetime import date
from functools import lru_cache

import numpy as np

from benchmarks.corpus import Corpus, site_words, stem
from crawler.query import Choice, Controls, Ending, Query, Range, Total
from crawler.strategy.arrays import Floats, Ints

RANKINGS = ("length", "id", "newest", "random", "bm25")


@dataclass(frozen=True)
class Behaviour:
    """How a source answers.

    Syntaxes: `single` reads the first word only; `all` needs every word; `minus` also knows
    `-word`; `lucene` takes any word, and knows AND, OR and NOT.
    """

    ranking: str = "length"  # longest first
    limit: int | None = None
    page_size: int = 10
    totals: str = "exact"  # or none, rounded, capped or guessed
    stemming: bool = False
    snippets: bool = False  # the crawler sees only the start of each document
    titles_only: bool = False  # it searches no other text, though it shows all
    syntax: str = "single"
    max_terms: int = 32  # further terms are dropped without a word
    can_jump: bool = True
    withheld: int = 0  # every such document is counted, but left off its page
    endless: bool = False  # always offers a next page, and past the end shows the last again
    lists_with: str | None = None  # the query that matches every document: "*" or ""
    days: int = 0  # if any, a range named "day" can be asked for; later days have more documents
    shelves: int = 0  # if any, a select named "shelf" has so many options
    sorts: bool = False  # a select named "order" offers the oldest first, and the newest


@dataclass(frozen=True)
class Page:
    documents: list[int]  # places in the corpus
    total: Total | None
    ending: Ending


class Engine:
    def __init__(self, corpus: Corpus, behaviour: Behaviour) -> None:
        self.corpus, self.behaviour = corpus, behaviour
        self.present = np.ones(len(corpus), np.bool_)
        indexed = corpus.stemmed if behaviour.stemming else corpus.indexed
        if behaviour.titles_only:
            indexed = corpus.titles
        self.terms = indexed.vocabulary.ids
        self._lengths = np.array([int(terms.counts.sum()) for terms in indexed.documents])
        self._mean_length = self._lengths.sum() / max(1, len(corpus))
        self._ranks = self._static_ranks()
        self._ages = np.arange(len(corpus))  # the newest has the highest
        self._days = (np.sqrt(self._ages / len(corpus)) * behaviour.days).astype(np.int64)
        nothing = [np.zeros(0, np.uint8)]
        terms = np.concatenate([each.ids for each in indexed.documents] or nothing)
        counts = np.concatenate([each.counts for each in indexed.documents] or nothing)
        owners = np.repeat(np.arange(len(corpus)), [len(each.ids) for each in indexed.documents])
        order = np.argsort(terms, kind="stable")
        self._owners, self._counts = owners[order], counts[order]
        self._starts = np.concatenate([[0], np.cumsum(np.bincount(terms))])
        self._ranked = lru_cache(maxsize=512)(self._rank)

    @property
    def size(self) -> int:
        """The number of documents that it is willing to show."""
        return len(self.shown(np.flatnonzero(self.present)))

    @property
    def controls(self) -> Controls:
        days, shelves = self.behaviour.days, tuple(map(str, range(self.behaviour.shelves)))
        ranges = (Range("day", 0, days - 1),) if days else ()
        orders = tuple((Choice("order", each),) for each in ("old", "new") if self.behaviour.sorts)
        choices, dates = {"shelf": shelves} if shelves else {}, frozenset(["day"] * bool(days))
        today = date.fromordinal(max(1, days))
        return Controls(self.behaviour.can_jump, ranges, choices, dates, today=today, orders=orders)

    def hold_back(self, documents: Ints, keeps_dates: bool = False) -> None:
        """Hides documents until `publish`. They are then the newest, or keep their dates."""
        self.present[documents] = False
        if keeps_dates:
            return
        self._ages[documents] = self._ages.max() + 1 + np.arange(len(documents))
        self._days[documents] = self.behaviour.days - 1
        if step := {"id": 1, "newest": -1}.get(self.behaviour.ranking):
            self._ranks = step * self._ages
        self._ranked.cache_clear()

    def publish(self, documents: Ints | slice = slice(None)) -> None:
        self.present[documents] = True

    def matches(self, query: Query) -> Ints:
        """Every match in the order of the ranking, however many there are."""
        ranked = self._ranked(query.text or "")
        for span in query.ranges:
            ranked = ranked[(span.low <= self._days[ranked]) & (self._days[ranked] <= span.high)]
        for choice in query.choices:
            if choice.name == "order":
                ranked = ranked[np.argsort(self._ages[ranked])][
                    :: -1 if choice.value == "new" else 1
                ]
            else:
                ranked = ranked[ranked % self.behaviour.shelves == int(choice.value)]
        return ranked[self.present[ranked]]

    def shown(self, documents: Ints) -> Ints:
        every = self.behaviour.withheld
        return documents[(documents + 1) % every > 0] if every else documents

    def search(self, query: Query, page: int) -> Page:
        matches, size = self.matches(query), self.behaviour.page_size
        returned = matches[: self.behaviour.limit]
        last = -(-len(returned) // size)
        ending = Ending.MORE if page < last else Ending.LAST
        if self.behaviour.endless and last:
            page, ending = min(page, last), Ending.MORE
        documents = self.shown(returned[(page - 1) * size : page * size])
        return Page(documents.tolist(), self._total(len(matches), page >= last), ending)

    def _total(self, matches: int, at_end: bool) -> Total | None:
        match self.behaviour.totals:
            case "none":
                return None
            case "rounded":
                return Total(int(float(f"{matches:.2g}")))
            case "capped":
                return Total(min(matches, self.behaviour.limit or matches))
            case "guessed" if not at_end:
                return Total(round(matches * (0.8 + matches * 7 % 11 / 25)), approximate=True)
        return Total(matches)

    def _static_ranks(self) -> Ints:
        places = np.arange(len(self.corpus))
        match self.behaviour.ranking:
            case "length":
                return np.argsort(np.argsort(-self._lengths, kind="stable"))
            case "newest":
                return -places
            case "random":
                return np.random.default_rng(0).permutation(places)
        return places

    def _rank(self, text: str) -> Ints:
        clauses = self._parse(text)
        wanted = [self._span(word) for operator, word in clauses if operator != "NOT"]
        lists = text.partition(" ")[0] == self.behaviour.lists_with
        if not wanted and not lists:
            return np.zeros(0, np.int64)
        found = np.arange(len(self.corpus)) if lists else self._owners[wanted[0]]
        for operator, word in clauses if lists or len(clauses) > 1 else ():
            holders = self._owners[self._span(word)]
            if operator == "OR":
                found = np.union1d(found, holders)
            else:
                found = found[np.isin(found, holders, invert=operator == "NOT", kind="table")]
        bm25 = self.behaviour.ranking == "bm25"
        keys = -self._scores(found, wanted) if bm25 else self._ranks[found]
        return found[np.argsort(keys, kind="stable")]

    def _parse(self, text: str) -> list[tuple[str, str]]:
        syntax = self.behaviour.syntax
        usual = "OR" if syntax == "lucene" else "AND"
        clauses: list[tuple[str, str]] = []
        before = ""
        for token in text.split():
            operator = before if syntax == "lucene" and before in ("AND", "NOT") else usual
            if syntax == "minus" and token[0] == "-":
                operator = "NOT"
            clauses += [(operator, word) for word in site_words(token)]
            before = token
        return clauses[: 1 if syntax == "single" else self.behaviour.max_terms]

    def _span(self, word: str) -> slice:
        term = self.terms.get(stem(word) if self.behaviour.stemming else word)
        return slice(0, 0) if term is None else slice(*self._starts[term : term + 2])

    def _scores(self, found: Ints, wanted: list[slice]) -> Floats:
        scores = np.zeros(len(found))
        for span in wanted:
            owners, counts = self._owners[span], self._counts[span]
            _, here, there = np.intersect1d(found, owners, assume_unique=True, return_indices=True)
            damping = 0.3 + 0.9 * self._lengths[found[here]] / self._mean_length
            scores[here] += counts[there] / (counts[there] + damping)
        return scores
