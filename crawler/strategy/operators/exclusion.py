"""Which of the words that are done a query should exclude, when it cannot exclude them all."""

from collections import defaultdict, deque
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from crawler.query import Query
from crawler.strategy.arrays import Flags, Ints
from crawler.strategy.operators.dialect import Group
from crawler.strategy.operators.tree import Kind, Part
from crawler.strategy.stats import SourceStats

MOST_ENTRIES = 30_000  # terms of documents that one step may look at
MOST_DOCUMENTS, RARE = 2000, 5  # to look through for rare words, and their most holders
AWAITED = 8  # queries whose hits may be waiting for their terms


@dataclass(frozen=True)
class Exclusion:
    words: list[str]  # the most useful first
    known: int  # known documents that the query should still match
    foreign: int  # those of them that earlier parts hold


class Excluder:
    def __init__(self, stats: SourceStats) -> None:
        self._stats = stats
        self.exhausted: list[str] = []  # words whose every match was read by a plain query
        self.ignored: set[str] = set()  # words that hits held although their query excluded them
        self._awaited: deque[tuple[Query, list[str]]] = deque(maxlen=AWAITED)
        self._numbered: dict[Part | None, Ints] = defaultdict(lambda: np.zeros(0, np.int64))

    def earlier(self, part: Part) -> Flags:
        """Returns, for each term, whether its holders are outside what is left of `part`."""
        ids = self._stats.vocabulary.ids
        earlier = np.zeros(len(ids) + 1, np.bool_)
        earlier[self._terms(None, self.exhausted)] = True
        end = len(part.split_words)
        for each in part.lineage():
            if end:
                earlier[self._terms(each, each.split_words)[:end]] = True
            end = each.position
        earlier[[ids[word] for word in self.ignored]] = False
        return earlier

    def choose(self, part: Part, wanted: tuple[Group, ...], room: int) -> Exclusion:
        """Returns the earlier words that keep most known documents out of a query in `part`."""
        sample, earlier = self._stats.sample, self.earlier(part)
        matches = self._known_matches(part, wanted)
        chosen: list[int] = []
        # While the matches are many, a few of them show which word keeps most out.
        while len(chosen) < room and (entries := sample.lengths[matches].sum()) > MOST_ENTRIES:
            best, _, _ = self._cover(matches[:: 1 + 4 * entries // MOST_ENTRIES], earlier, 1)
            if not best:
                break
            chosen += best
            matches = matches[~self._flags(sample.holders(best[0]))[matches]]
        step = 1 + int(sample.lengths[matches].sum()) // MOST_ENTRIES
        best, foreign, own = self._cover(matches[::step], earlier, room - len(chosen))
        words = [self._stats.vocabulary.words[term] for term in chosen + best]
        return Exclusion(words, step * (foreign + own), step * foreign)

    def rarest_words(self, part: Part) -> list[str]:
        """Returns, for each known document left in a part, a word that few others hold."""
        sample, earlier = self._stats.sample, self.earlier(part)
        frequencies, plain = sample.frequencies, sample.plain
        chosen: dict[str, None] = {}
        for document in self._known_matches(part, part.wanted)[-MOST_DOCUMENTS:].tolist():
            terms = sample.terms_of(document).ids
            if not earlier[terms].any() and len(terms := terms[plain[terms]]):
                term = terms[frequencies[terms].argmin()]
                if frequencies[term] <= RARE:
                    chosen[self._stats.vocabulary.words[term]] = None
        return list(chosen)

    def expect(self, query: Query, unwanted: list[str]) -> None:
        if unwanted:
            self._awaited.append((query, unwanted))

    def review(self) -> None:
        """Looks in the hits of the latest queries for the words that they excluded."""
        sample, vocabulary = self._stats.sample, self._stats.vocabulary
        for query, unwanted in list(self._awaited):
            progress = self._stats.history.progress.get(query)
            hits = np.array(progress.pages.get(1, ()) if progress else (), np.int64)
            if progress and sample.lengths[hits].all():
                self._awaited.remove((query, unwanted))
                terms = sample.terms_in(hits)
                excluded = [vocabulary.ids.get(word, -1) for word in unwanted]
                held = terms[np.isin(terms.astype(np.int64), excluded, kind="table")]
                held, holders = np.unique(held, return_counts=True)
                self.ignored.update(vocabulary.words[term] for term in held[holders > 1])

    def _cover(self, documents: Ints, earlier: Flags, room: int) -> tuple[list[int], int, int]:
        """Returns a greedy set cover's terms, the documents it missed, and those out of reach."""
        sample = self._stats.sample
        terms = sample.terms_in(documents)
        owners = np.repeat(np.arange(len(documents)), sample.lengths[documents])[earlier[terms]]
        distinct, places = np.unique(terms[earlier[terms]], return_inverse=True)
        alive = np.zeros(len(documents), np.bool_)
        alive[owners] = True
        unreachable = len(documents) - int(alive.sum())
        chosen: list[int] = []
        while len(chosen) < room and len(owners):
            best = np.bincount(places).argmax()
            chosen.append(int(distinct[best]))
            alive[owners[places == best]] = False
            kept = alive[owners]
            owners, places = owners[kept], places[kept]
        return chosen, int(alive.sum()), unreachable

    def _known_matches(self, part: Part, wanted: tuple[Group, ...]) -> Ints:
        sample, ids = self._stats.sample, self._stats.vocabulary.ids
        matching = sample.lengths > 0
        # Only the source knows which documents lie in a range, or have an option.
        if sliced := next((each for each in part.lineage() if each.kind is Kind.SLICE), None):
            matching &= self._flags(list(sliced.documents()))
        for group in wanted:
            holders = [sample.holders(ids[word]) for word in group if word in ids]
            matching &= self._flags(np.concatenate(holders) if holders else [])
        return np.flatnonzero(matching)

    def _flags(self, documents: ArrayLike) -> Flags:
        flags = np.zeros(self._stats.sample.seen, np.bool_)
        flags[np.asarray(documents, np.int64)] = True
        return flags

    def _terms(self, owner: Part | None, words: list[str]) -> Ints:
        """Returns the term numbers of a list of words that grows, and can come to thousands."""
        ids, terms = self._stats.vocabulary.ids, self._numbered[owner]
        kept = min(len(terms), len(words))
        if kept and terms[kept - 1] != ids.get(words[kept - 1], -1):
            kept = 0
        added = np.array([ids.get(word, -1) for word in words[kept:]], np.int64)
        terms = self._numbered[owner] = np.concatenate([terms[:kept], added])
        return terms
