"""Which unsent term to try next, and on which page."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from crawler.strategy.adaptive.duds import Duds
from crawler.strategy.adaptive.model import Row, YieldModel, noted
from crawler.strategy.adaptive.signals import SIGNALS, Signals, Singles
from crawler.strategy.arrays import Floats, Ints, largest
from crawler.strategy.history import Reading, Session
from crawler.strategy.interfaces import PageRequest
from crawler.strategy.knowledge import Knowledge

# Under a ranking by relevance the unseen matches tend to be at the front of a query's list.
# Under a static one they are at the back, which only a source that can jump lets us reach at once.
FRONT, BACK = "front", "back"
OPENING = "opening"
PLENTY, POOR_YIELD = 5000, 0.2
CREDIT = 1.5  # more than 1, since most of a query's sequels are read too late to be counted

# What a term's number of known documents says. The bends let the best number be anywhere.
SIZE_PRIORS = {
    "constant": (0, 1),
    "recent yield": (1, 0.3),
    "pages": (0.5, 0.4),
    "past a third of a page": (-0.2, 0.4),
    "past one page": (-0.2, 0.4),
    "past three pages": (0, 0.4),
    "past twelve pages": (0, 0.7),
    "near the limit": (-0.3, 0.7),
    "past the limit": (0, 0.7),
    "at the back": (0, 0.4),
    "at the back, by pages": (0, 0.4),
    "short of the back": (-0.3, 0.7),
    "room after the page": (0, 0.7),
}
PRIORS = (
    SIZE_PRIORS
    | dict.fromkeys(SIGNALS, (0.3, 0.5))
    | {f"{signal}, by size": (0, 0.2) for signal in SIGNALS}
)


@dataclass(frozen=True)
class Opening:
    drawn: float  # its score under the weights that were drawn
    expected: float
    term: int
    ask: PageRequest


class Openings:
    def __init__(self, knowledge: Knowledge, signals: Signals) -> None:
        self._knowledge, self._signals = knowledge, signals
        self._model = YieldModel(PRIORS)
        self._rows: dict[Reading, Row] = {}
        self._duds = Duds(knowledge)
        self._growths: deque[tuple[float, int]] = deque(maxlen=40)
        self._best: list[Opening] = []  # the best is last
        self.expected = 0.0  # the likely yield of the next few

    def observe(self, session: Session, found: float, now: int) -> None:
        """An opening is credited with its own page, and with what its sequels gain over the bar."""
        note, total = session.ask.note, session.answer.total
        self._duds.observe(session)
        if OPENING in note:
            row = self._rows[session.reading] = Row(note[OPENING], found, now)
            self._model.add(row)
            if not session.answer.documents:
                self._growths.extend([(1, 0)] * 3 * (session.ask.page > 1))
                self._best = []  # the others were chosen on the same mistaken grounds
            elif total and note["known"] > self._knowledge.paging.size / 2:
                self._growths.append((total.count / note["known"], session.known))
        elif "bar" in note and session.reading in self._rows:
            self._rows[session.reading].found += CREDIT * (found - note["bar"])

    def best(self) -> PageRequest | None:
        while self._best and self._knowledge.sent[self._best[-1].term]:
            self._best.pop()
        return self._best[-1].ask if self._best else None

    def rank(self, count: int, recent_yield: float, now: int) -> None:
        knowledge = self._knowledge
        terms = np.flatnonzero(knowledge.unsent & ~self._duds.suspects())
        repeated = terms[knowledge.sample.frequencies[terms] > 1]
        if len(repeated) > PLENTY and recent_yield > POOR_YIELD:
            terms = repeated  # half of all terms are in one document, and those are a last resort
        lifts = self._signals.lifts(terms)
        self._model.fit(now, knowledge.paging.size)
        weights = self._model.draw(knowledge.random)
        openings = self._rank(FRONT, terms, lifts, weights, count, recent_yield)
        if knowledge.controls.can_jump and knowledge.paging.deepest > 1:
            matches = knowledge.sample.frequencies[terms] * self._growth()
            long = matches > 1.3 * knowledge.paging.size
            openings += self._rank(BACK, terms[long], lifts[:, long], weights, count, recent_yield)
        self._best = sorted(openings, key=lambda opening: opening.drawn)[-count:]
        self.expected = sum(each.expected for each in self._best) / max(1, len(self._best))

    def _growth(self) -> float:
        """Matches per known match, on the low side: a page past the end would be wasted."""
        seen = self._knowledge.sample.seen
        growths = sorted(growth * then / seen for growth, then in self._growths)
        return max(1, growths[len(growths) // 5]) if len(growths) > 10 else 1

    def _rank(
        self,
        end: str,
        terms: Ints,
        lifts: Singles,
        weights: Floats,
        count: int,
        recent_yield: float,
    ) -> list[Opening]:
        if not len(terms):
            return []
        knowledge, model = self._knowledge, self._model
        known = knowledge.sample.frequencies[terms]
        pages, by_size = self._size_features(end, int(known.max()), recent_yield)
        bulk = np.clip(by_size[list(SIZE_PRIORS).index("pages")], -2.5, 2.5)[known - 1]
        for_size, for_lifts, for_both = np.split(weights, [len(SIZE_PRIORS), -len(SIGNALS)])
        scores = (for_size @ by_size)[known - 1] + for_lifts @ lifts + for_both @ lifts * bulk
        openings = []
        for i in largest(scores, count):
            term, size = int(terms[i]), int(known[i])
            features = np.concatenate([by_size[:, size - 1], lifts[:, i], lifts[:, i] * bulk[i]])
            note = {OPENING: noted(features.tolist()), "known": size}
            ask = PageRequest(knowledge.query(term), int(pages[size - 1]), note=note)
            openings.append(Opening(scores[i], model.predict(features), term, ask))
        return openings

    def _size_features(self, end: str, most: int, recent_yield: float) -> tuple[Ints, Floats]:
        """The page to ask for and SIZE_PRIORS' features, for 1 to `most` known matches."""
        paging = self._knowledge.paging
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
