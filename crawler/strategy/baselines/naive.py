"""Methods that weigh no query against another (sections 1, 2 and 6.1).

The paper uses Webster's dictionary, and does not list its popular words. Here both are wordfreq's
list for the source's language.
"""

from collections import deque

import numpy as np

from crawler.strategy.arrays import Floats, Ints
from crawler.strategy.baselines.baseline import Baseline, Scoring
from crawler.strategy.interfaces import PageRequest
from crawler.strategy.sample import is_plain
from crawler.strategy.stats import SourceStats


class BruteForce(Scoring):
    """Every term of every document, in the order they were met."""

    def scores(self, terms: Ints) -> Floats:
        return -terms.astype(np.float64)


class PopularWords(Baseline):
    """The dictionary, commonest word first."""

    def __init__(self, stats: SourceStats) -> None:
        super().__init__(stats)
        self.words = deque(filter(is_plain, stats.settings.dictionary()))

    def choose(self) -> PageRequest | None:
        return self.first_unread(self.words)


class RandomWords(PopularWords):
    """The dictionary, shuffled the same way after every restart."""

    def __init__(self, stats: SourceStats) -> None:
        super().__init__(stats)
        words = list(self.words)
        np.random.default_rng(stats.settings.random_seed).shuffle(words)
        self.words = deque(words)
