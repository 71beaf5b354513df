"""Which unsent term to try next, and on which page."""

import math
from collections import Counter, deque
from dataclasses import dataclass

import numpy as np

from crawler.strategy.adaptive.features import TERM_FEATURES, TermFeatures
from crawler.strategy.adaptive.likeness import Floats32
from crawler.strategy.adaptive.model import Row, YieldModel, noted
from crawler.strategy.arrays import Flags, Floats, Ints, grown, largest
from crawler.strategy.history import QueryProgress, Session
from crawler.strategy.interfaces import PageRequest
from crawler.strategy.stats import SourceStats

SHORT = 3  # letters; some engines index nothing shorter than 2, 3 or 4
COMMON_SHARE, COMMON_LETTERS = 0.08, 5  # what stop words look like in most languages
COMMON = 0  # stands for that kind among the lengths
MISSES = 2  # ignored terms of one kind; a single one may be chance


# Under a ranking by relevance the unseen matches tend to be at the front of a query's list.
# Under a static one they are at the back, which only a source that can jump lets us reach at once.
FRONT, BACK = "front", "back"
NEW_TERM = "opening"  # the key of its features in a stored note
# While so many terms are larger, and the yield is above this, terms of one document or of half a
# page are not ranked. They seldom fill a page, and ranking them takes time.
PLENTY, POOR_YIELD = 2500, 0.2
CREDIT = 1.5  # more than 1, since most of a query's later pages are read too late to be counted

# What a term's number of known documents says. The bends let the best number be anywhere.
SIZE_PRIORS = {
    "constant": (0, 1),
    "recent yield": (1, 0.3),
    "pages": (0.5, 0.4),
    "past a third of a page": (-0.2, 0.4),
    "past one page": (-0.2, 0.4),
    "past three pages": (0, 0.4),
    "past twelve pages": (0, 0.7),
    "near the limit": (0, 0.4),
    "past the limit": (0, 0.4),
    "at the back": (0, 0.4),
    "at the back, by pages": (0, 0.4),
    "short of the back": (-0.3, 0.7),
    "room after the page": (0, 0.7),
}
# From fits to the true yields of all unsent terms on `de`, `foldoc` and `ng20-bm25`, then raised a
# little, which did no worse on the first and the last.
TERM_PRIORS = {
    "short": (0.1, 0.3),
    "near unseen matches": (0.3, 0.4),
    "easily missed": (0.6, 0.2),
    "easily missed, within the limit": (0.8, 0.3),
    "unlike any query sent": (0.8, 0.3),
}
PRIORS = (
    SIZE_PRIORS
    | {feature: TERM_PRIORS[feature] for feature in TERM_FEATURES}
    | {f"{feature}, by size": (0, 0.15) for feature in TERM_FEATURES}
)


class IgnoredTerms:
    """The kinds of term that a source ignores, though its documents hold them."""

    def __init__(self, stats: SourceStats) -> None:
        self._stats = stats
        self._letters = np.zeros(0, np.int64)
        self._measured = 0
        self._balance: Counter[int] = Counter()  # for each kind: terms ignored, less terms answered

    def observe(self, session: Session) -> None:
        known = session.request.note.get("known")
        if known:
            letters = len(session.request.query.text or "")
            ignored = not session.answer.documents
            if letters <= COMMON_LETTERS and known > max(20, COMMON_SHARE * session.known):
                self._balance[COMMON] += ignored
            elif letters <= SHORT:
                self._balance[letters] += 1 if ignored else -MISSES

    def suspects(self) -> Flags:
        sample, words = self._stats.sample, self._stats.vocabulary.words
        self._letters = grown(self._letters, len(words))
        self._letters[self._measured : len(words)] = list(map(len, words[self._measured :]))
        self._measured = len(words)
        letters = self._letters[: len(words)]
        ignored = [kind for kind, balance in self._balance.items() if balance >= MISSES]
        suspects = letters <= max(ignored, default=0)
        if COMMON in ignored:
            common = sample.frequencies > max(20, COMMON_SHARE * sample.seen)
            suspects |= common & (letters <= COMMON_LETTERS)
        return suspects


@dataclass(frozen=True)
class NewTerm:
    drawn: float  # its score under the weights that were drawn
    expected: float
    term: int
    request: PageRequest


class NewTerms:
    def __init__(self, stats: SourceStats, term_features: TermFeatures) -> None:
        self._stats, self._term_features = stats, term_features
        self._model = YieldModel(PRIORS)
        self._rows: dict[QueryProgress, Row] = {}
        self._ignored = IgnoredTerms(stats)
        self._growths: deque[tuple[float, int]] = deque(maxlen=40)
        self._best: list[NewTerm] = []  # the best is last
        self.expected = 0.0  # the likely yield of the next few

    def observe(self, session: Session, found: float, now: int) -> None:
        """A term is credited with its first page, and its later pages' gain over the threshold."""
        note, total = session.request.note, session.answer.total
        self._ignored.observe(session)
        if NEW_TERM in note:
            row = self._rows[session.progress] = Row(note[NEW_TERM], found, now)
            self._model.add(row)
            if not session.answer.documents:
                self._growths.extend([(1, 0)] * 3 * (session.request.page > 1))
                self._best = []  # the others were chosen on the same mistaken grounds
            elif total and note["known"] > self._stats.paging.size / 2:
                self._growths.append((total.count / note["known"], session.known))
        elif "bar" in note and session.progress in self._rows:
            self._rows[session.progress].found += CREDIT * (found - note["bar"])

    def best(self) -> PageRequest | None:
        while self._best and self._stats.sent[self._best[-1].term]:
            self._best.pop()
        return self._best[-1].request if self._best else None

    def rank(self, count: int, recent_yield: float, now: int) -> None:
        stats = self._stats
        terms = np.flatnonzero(stats.unsent & ~self._ignored.suspects())
        for few in (1, stats.paging.size // 2) if recent_yield > POOR_YIELD else ():
            larger = terms[stats.sample.frequencies[terms] > few]
            terms = larger if len(larger) > PLENTY else terms
        lifts = self._term_features.lifts(terms)
        self._model.fit(now, stats.paging.size)
        weights = self._model.draw(stats.random)
        new_terms = self._rank(FRONT, terms, lifts, weights, count, recent_yield)
        if stats.controls.can_jump and stats.paging.deepest > 1:
            matches = stats.sample.frequencies[terms] * self._growth()
            long = matches > 1.3 * stats.paging.size
            new_terms += self._rank(BACK, terms[long], lifts[:, long], weights, count, recent_yield)
        self._best = sorted(new_terms, key=lambda new_term: new_term.drawn)[-count:]
        self.expected = sum(each.expected for each in self._best) / max(1, len(self._best))

    def _growth(self) -> float:
        """Matches per known match, on the low side: a page past the end would be wasted."""
        seen = self._stats.sample.seen
        growths = sorted(growth * then / seen for growth, then in self._growths)
        return max(1, growths[len(growths) // 5]) if len(growths) > 10 else 1

    def _rank(
        self,
        end: str,
        terms: Ints,
        lifts: Floats32,
        weights: Floats,
        count: int,
        recent_yield: float,
    ) -> list[NewTerm]:
        if not len(terms):
            return []
        stats, model = self._stats, self._model
        known = stats.sample.frequencies[terms]
        pages, by_size = self._size_features(end, int(known.max()), recent_yield)
        bulk = np.clip(by_size[list(SIZE_PRIORS).index("pages")], -2.5, 2.5)[known - 1]
        for_size, for_lifts, for_both = np.split(weights, [len(SIZE_PRIORS), -len(TERM_FEATURES)])
        scores = (for_size @ by_size)[known - 1] + for_lifts @ lifts + for_both @ lifts * bulk
        new_terms = []
        for i in largest(scores, count):
            term, size = int(terms[i]), int(known[i])
            features = np.concatenate([by_size[:, size - 1], lifts[:, i], lifts[:, i] * bulk[i]])
            note = {NEW_TERM: noted(features.tolist()), "known": size}
            request = PageRequest(stats.query(term), int(pages[size - 1]), note=note)
            new_terms.append(NewTerm(scores[i], model.predict(features), term, request))
        return new_terms

    def _size_features(self, end: str, most: int, recent_yield: float) -> tuple[Ints, Floats]:
        """The page to ask for and SIZE_PRIORS' features, for 1 to `most` known matches."""
        paging = self._stats.paging
        known = np.arange(1, most + 1)
        ones, size = np.ones(most), np.log(known / paging.size)
        to_limit = np.log(known / (paging.limit or 1e9))
        pages, back = ones, np.zeros((4, most))
        if end == BACK:
            likely = known * self._growth() / paging.size
            pages = np.clip(np.ceil(likely - 0.3), 1, paging.last_page or paging.deepest)
            short, room = np.log(np.maximum(1, likely / pages)), np.clip(likely - pages, -1, 1)
            back = np.array([ones, np.log(pages), short, room])
        bends = np.maximum([size + 1, size, size - 1.2, size - 2.5, to_limit + 0.5, to_limit], 0)
        features = [ones, ones * math.log(recent_yield), size, *bends, *back]
        return pages.astype(np.int64), np.array(features)
