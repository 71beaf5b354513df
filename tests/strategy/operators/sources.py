"""Sources in memory with operators, some of which misbehave."""

from dataclasses import replace

from benchmarks.crawl import Crawl
from benchmarks.engine import Behaviour, Engine, Page
from crawler.query import Ending
from tests.strategy.crawls import SETTINGS, books

MINUS = Behaviour("length", 40, syntax="minus")
LUCENE = Behaviour("bm25", 40, syntax="lucene")
SIZE = 903


class Rewriting(Engine):
    """Passes each query through a function first. Where that gives None, it is an error."""

    def __init__(self, behaviour, rewrite, corpus=None):
        super().__init__(corpus or books(SIZE), behaviour)
        self.rewrite = rewrite

    def search(self, query, page):
        query = self.rewrite(query)
        return super().search(query, page) if query else Page([], None, Ending.REJECTED)


def on_text(change):
    return lambda query: replace(query, text=change(query.text or ""))


def crawl(source, lag=0, **settings):
    engine = source if isinstance(source, Engine) else Engine(books(SIZE), source)
    return Crawl(engine, replace(SETTINGS, **settings), lag)


def probed(source, lag=0, **settings):
    probing = crawl(source, lag, **settings)
    while probing.strategy.probing:
        assert len(probing.log) < 60
        probing.run(sessions=len(probing.log) + 1)
    return probing


def requests(done, purpose):
    return [request for request, _ in done.log if request.purpose == purpose]
