"""Small sources for the paper's methods to crawl."""

import json
from dataclasses import replace
from functools import cache

import numpy as np

from benchmarks.corpus import Corpus
from benchmarks.crawl import Crawl
from benchmarks.engine import Behaviour, Engine
from benchmarks.selector_alone import SelectorAlone
from crawler.strategy.interfaces import Pins, StrategySettings

WORDS = tuple(f"w{number}" for number in range(1500))


@cache
def zipf_corpus(size=600):
    random = np.random.default_rng(0)
    chances = 1 / np.arange(3, len(WORDS) + 3)
    lengths = random.integers(5, 40, size)
    draws = (random.choice(len(WORDS), length, p=chances / chances.sum()) for length in lengths)
    return Corpus("zipf", [" ".join(WORDS[word] for word in draw) for draw in draws])


def crawl_of(selector, texts=None, seeds=("w30",), pins=None, lag=0, **behaviour):
    corpus = zipf_corpus() if texts is None else Corpus("given", list(texts))
    settings = StrategySettings(
        selector, seed_words=seeds, dictionary=lambda: WORDS, pins=pins or Pins()
    )
    return Crawl(Engine(corpus, Behaviour(**behaviour)), settings, lag, checked=False)


def restart(crawl):
    """Swaps in a new strategy that knows only what a database would hold."""
    settings, controls = crawl.strategy.stats.settings, crawl.strategy.controls
    crawl.strategy = SelectorAlone(settings, crawl.vocabulary, controls)
    for request, answer in crawl.log:
        crawl.strategy.observe(replace(request, note=json.loads(json.dumps(request.note))), answer)
    for number, terms in enumerate(crawl.terms):
        crawl.strategy.learn(number, terms, False)


def requests(crawl):
    return [request for request, _ in crawl.log]


def queries(crawl):
    return list(dict.fromkeys(request.query.text for request in requests(crawl)))


def matches(crawl, text):
    return next(answer.total.count for request, answer in crawl.log if request.query.text == text)
