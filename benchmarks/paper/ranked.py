"""Section 6.1: what words reach on a source that ranks the longest documents first."""

from collections.abc import Iterable

import numpy as np
from wordfreq import top_n_list

from benchmarks.corpus import Corpus
from benchmarks.engine import Behaviour, Engine
from benchmarks.paper.random_queries import Growth
from crawler.query import Query
from crawler.strategy.arrays import Ints

DICTIONARY_SIZE = 50_000
POPULAR_WORDS = 190
POPULAR_MATCHES = range(1000, 5001)


class RankedSource:
    def __init__(self, corpus: Corpus, seed: int = 0) -> None:
        self.size = len(corpus)
        self._engine = Engine(corpus, Behaviour(ranking="length"))
        words = [word for word in top_n_list("en", DICTIONARY_SIZE) if word.isalpha()]
        self.random_words: list[str] = np.random.default_rng(seed).permutation(words).tolist()
        popular = (word for word in self.random_words if len(self.matches(word)) in POPULAR_MATCHES)
        self.popular_words = list(popular)[:POPULAR_WORDS]

    def matches(self, word: str) -> Ints:
        return self._engine.matches(Query(word))

    def crawl(self, words: Iterable[str], limit: int | None) -> Growth:
        return Growth.of((self.matches(word)[:limit] for word in words), self.size)

    def new_documents(self, words: Iterable[str], limit: int) -> list[int]:
        """What each word adds to those before it."""
        seen: set[int] = set()
        sizes = [0]
        for word in words:
            seen.update(self.matches(word)[:limit].tolist())
            sizes.append(len(seen))
        return [int(new) for new in np.diff(sizes)]
