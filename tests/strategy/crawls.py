"""Generated corpora, and crawls of them in memory."""

from dataclasses import replace
from functools import cache

from benchmarks.corpus import Corpus
from benchmarks.crawl import Crawl
from benchmarks.engine import Behaviour, Engine
from crawler.strategy.interfaces import StrategySettings
from tests.support.library import COMMON, generate_books

SETTINGS = StrategySettings(seed_words=tuple(COMMON))


def texts(count, seed=0):
    """A third of the documents are short, and so hard to find."""
    long = generate_books(count - count // 3, seed, words=30)
    short = generate_books(count // 3, seed + 1, words=5)
    return [f"{title}\n{text}" for title, text in (*long.values(), *short.values())]


def in_cyrillic(count):
    letters = str.maketrans("abdefghiklmnoprstuvwyzc", "абдефгхиклмнопрстувшызц")
    return [text.lower().translate(letters) for text in texts(count, seed=5)]


@cache
def books(count):
    return Corpus("books", texts(count))


def crawl_of(corpus, behaviour=None, lag=0, **settings):
    engine = Engine(corpus, behaviour or Behaviour("bm25", 50))
    return Crawl(engine, replace(SETTINGS, **settings), lag)
