"""The kinds of term that a source ignores, though its documents hold them."""

from collections import Counter

import numpy as np

from crawler.strategy.arrays import Flags, grown
from crawler.strategy.history import Session
from crawler.strategy.knowledge import Knowledge

SHORT = 3  # letters; some engines index nothing shorter than 2, 3 or 4
COMMON_SHARE, COMMON_LETTERS = 0.08, 5  # what stop words look like in most languages
COMMON = 0  # stands for that kind among the lengths
MISSES = 2


class Duds:
    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self._letters = np.zeros(0, np.int64)
        self._measured = 0
        self._balance: Counter[int] = Counter()  # for each kind: terms ignored, less terms answered

    def observe(self, session: Session) -> None:
        known = session.ask.note.get("known")
        if known:
            letters = len(session.ask.query.text or "")
            ignored = not session.answer.documents
            if letters <= COMMON_LETTERS and known > max(20, COMMON_SHARE * session.known):
                self._balance[COMMON] += ignored
            elif letters <= SHORT:
                self._balance[letters] += 1 if ignored else -MISSES

    def suspects(self) -> Flags:
        sample, words = self._knowledge.sample, self._knowledge.vocabulary.words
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
