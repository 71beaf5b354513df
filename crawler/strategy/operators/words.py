"""Which words to peel a part with, and which to exclude, judged by the known documents."""

from collections import deque
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from crawler.query import Query
from crawler.strategy.arrays import Flags, Floats, Ints, largest
from crawler.strategy.knowledge import Knowledge
from crawler.strategy.operators.dialect import Group
from crawler.strategy.operators.parts import Kind, Part
from crawler.strategy.operators.tuning import T

CANDIDATES = 60
MOST_ENTRIES = 30_000  # terms of documents that one choice may look at
FEW_DOCUMENTS = 30


@dataclass(frozen=True)
class Exclusion:
    words: list[str]  # the most useful first
    foreign: int  # known matches that earlier parts hold, and that the words do not keep out
    own: int  # known matches that no earlier part holds


@dataclass
class _Peeled:
    """The term numbers of a part's peeled words, which can be thousands."""

    terms: Ints = field(default_factory=lambda: np.zeros(0, np.int64))

    def of(self, words: list[str], ids: dict[str, int]) -> Ints:
        kept = min(len(self.terms), len(words))
        if kept and self.terms[kept - 1] != ids.get(words[kept - 1], 0):
            kept = 0
        added = np.array([ids.get(word, 0) for word in words[kept:]], np.int64)
        self.terms = np.concatenate([self.terms[:kept], added])
        return self.terms


class Words:
    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self._peeled: dict[Part, _Peeled] = {}
        self._ranked: dict[Part, tuple[int, list[tuple[str, float]]]] = {}
        self.exhausted: list[str] = []  # words whose every match was read by a plain query
        self._exhausted = _Peeled()
        self.ignored: set[str] = set()  # words that hits held although their query excluded them
        self._excluded: deque[tuple[Query, list[str]]] = deque(maxlen=8)

    def expect(self, query: Query, unwanted: list[str]) -> None:
        self._excluded.append((query, unwanted))

    def review(self) -> None:
        """Looks in the hits of the latest queries for the words that they excluded."""
        sample, ids = self._knowledge.sample, self._knowledge.vocabulary.ids
        for query, unwanted in list(self._excluded):
            reading = self._knowledge.history.readings.get(query)
            hits = np.array(reading.pages.get(1, ()) if reading else (), np.int64)
            if reading and sample.lengths[hits].all():
                self._excluded.remove((query, unwanted))
                terms = sample.terms_in(hits)
                terms, counts = np.unique(
                    terms[
                        np.isin(terms, np.array([ids[w] for w in unwanted], np.int64), kind="table")
                    ],
                    return_counts=True,
                )
                words = self._knowledge.vocabulary.words
                self.ignored.update(words[term] for term in terms[counts >= 2])

    def candidates(self, part: Part, share: float) -> list[tuple[str, float]]:
        """Words that about `share` of what is left of a part should hold, with their own shares."""
        ranked_at, ranked = self._ranked.get(part, (0, []))
        if not ranked or len(part.peels) - ranked_at > min(T.cache, len(part.peels) // 20):
            ranked = self._rank(part, share)
            if len(part.peels) >= 20:
                self._ranked[part] = len(part.peels), ranked
        return ranked

    def forget(self, part: Part) -> None:
        self._ranked.pop(part, None)

    def exclusion(self, part: Part, wanted: tuple[Group, ...], room: int) -> Exclusion:
        """The earlier words that keep the most known documents out of a query within `part`."""
        sample, earlier = self._knowledge.sample, self._earlier(part)
        matches = self._known_matches(part, wanted)
        chosen: list[int] = []
        # While the matches are many, a few of them show which word keeps most out.
        while len(chosen) < room and (entries := sample.lengths[matches].sum()) > MOST_ENTRIES:
            best, _, _ = self._cover(matches[:: 1 + entries // (MOST_ENTRIES // 4)], earlier, 1)
            if not best:
                break
            chosen += best
            matches = matches[~self._flags(sample.holders(best[0]))[matches]]
        step = 1 + int(sample.lengths[matches].sum()) // MOST_ENTRIES
        best, foreign, own = self._cover(matches[::step], earlier, room - len(chosen))
        words = [self._knowledge.vocabulary.words[term] for term in chosen + best]
        return Exclusion(words, step * foreign, step * own)

    def _cover(self, documents: Ints, earlier: Flags, room: int) -> tuple[list[int], int, int]:
        """Greedy set cover: the terms, the documents that it missed, and those it cannot reach."""
        sample = self._knowledge.sample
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
        sample, ids = self._knowledge.sample, self._knowledge.vocabulary.ids
        matching = sample.lengths > 0
        # Only the source knows which documents lie in a range, or have an option.
        if sliced := next((each for each in part.lineage() if each.kind is Kind.SLICE), None):
            matching &= self._flags(list(sliced.documents()))
        for group in wanted:
            holders = [sample.holders(ids[word]) for word in group if word in ids]
            matching &= self._flags(np.concatenate(holders) if holders else [])
        return np.flatnonzero(matching)

    def _flags(self, documents: object) -> Flags:
        flags = np.zeros(self._knowledge.sample.seen, np.bool_)
        flags[np.asarray(documents, np.int64)] = True
        return flags

    def _earlier(self, part: Part) -> Flags:
        """For each term, whether the documents that hold it are not in what is left of `part`."""
        ids = self._knowledge.vocabulary.ids
        earlier = np.zeros(len(ids) + 1, np.bool_)
        earlier[self._exhausted.of(self.exhausted, ids)] = True
        end = len(part.peeled)
        for each in part.lineage():
            if end:
                earlier[self._peeled.setdefault(each, _Peeled()).of(each.peeled, ids)[:end]] = True
            end = each.position
        earlier[[ids[word] for word in self.ignored]] = False
        return earlier

    def _rank(self, part: Part, wanted_share: float) -> list[tuple[str, float]]:
        sample, words = self._knowledge.sample, self._knowledge.vocabulary.words
        documents, weights = self._evidence(part)
        if not len(documents):
            return []
        lengths, terms = sample.lengths[documents], sample.terms_in(documents)
        earlier = self._earlier(part)
        # What is left resembles the documents that few of the earlier words have taken.
        takers = np.add.reduceat(earlier[terms], np.cumsum(lengths) - lengths, dtype=np.int64)
        weights = weights * T.rho ** np.minimum(takers, T.takers)
        # Many sources rank long documents first, and those hold every word.
        usual = np.median(sample.lengths[sample.learned[-T.recent :]])
        parts = weights / weights.sum() * np.minimum(1, T.usual * usual / lengths)
        held = np.bincount(terms, np.repeat(parts, lengths))
        present = np.flatnonzero(held > 0)
        present = present[sample.plain[present] & ~earlier[present]]
        overall = sample.frequencies[present] / len(sample.learned)
        prior = T.prior / (T.prior + weights.sum() ** 2 / (weights**2).sum())
        shares: Floats = (1 - prior) * held[present] + prior * overall * T.overall
        scores = np.minimum(shares / wanted_share, (1 - shares) / (1 - wanted_share + 1e-9))
        if not part.exact or len(part.peeled) > 8:
            scores = (
                scores
                / (1 + T.leak * sample.frequencies[present] / self._knowledge.paging.size)
                ** T.power
            )
        best = largest(scores, CANDIDATES + len(part.useless))
        return [(words[present[place]], float(shares[place])) for place in best]

    def _evidence(self, part: Part) -> tuple[Ints, Floats]:
        """Hits within a part and, with less weight, the latest documents, which lie near it."""
        sample = self._knowledge.sample
        lengths, latest = sample.lengths, np.array(sample.learned[-T.recent :], np.int64)
        most = T.entries / max(1.0, lengths[latest].sum() / max(1, len(latest)))
        count = max(1, int(most / self._knowledge.paging.size))
        pages = part.pages[-count:]
        if len(part.peels) < 50:
            pages = part.pages[:1] + part.pages[:: -(1 + len(part.pages) // count)]
        own = np.unique(np.fromiter(chain.from_iterable(pages), np.int64))
        documents = np.concatenate([own, latest])
        weights = np.repeat([1, T.near], [len(own), len(latest)])
        return documents[lengths[documents] > 0], weights[lengths[documents] > 0]
