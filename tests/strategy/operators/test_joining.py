"""Checks that OR puts into one query."""

from dataclasses import replace

import pytest

from benchmarks.corpus import Corpus
from crawler.query import Query
from crawler.search.language import WORDS_OF_MANY_LANGUAGES
from crawler.strategy.interfaces import Pins
from tests.strategy.crawls import texts
from tests.strategy.operators.sources import LUCENE, Rewriting, crawl, requests
from tests.strategy.test_stopping import assert_truthful, in_cyrillic

LARGE_PAGES = replace(LUCENE, limit=100, page_size=100, totals="none")
ONLY_OR = Pins(and_=False, not_=False)


def test_an_audit_joins_its_draws_and_a_replay_has_them_all():
    done = crawl(LARGE_PAGES, lag=10, pins=ONLY_OR).run()
    assert done.stop.reason == "diminished"
    assert_truthful(done)
    joined = [r.note["joined"] for r in requests(done, "audit") if "joined" in r.note]
    assert sum(map(len, joined)) > 5 * len(joined) > 0
    replayed = done.replayed()
    assert len(replayed._estimator.audit.draws) == len(done.strategy._estimator.audit.draws)
    assert done.replayed_stop().reason == "diminished"


def test_foreign_words_that_find_nothing_share_one_query_session():
    done = crawl(LARGE_PAGES, foreign_words=WORDS_OF_MANY_LANGUAGES).run()
    assert len(requests(done, "scout")) == 1
    assert done.replayed_stop().reason == done.stop.reason


def drops_mixed_scripts(query):
    text = query.text or ""
    return Query("qqqq") if " " in text and not text.isascii() else query


@pytest.mark.parametrize("rewrite", [lambda query: query, drops_mixed_scripts])
@pytest.mark.slow
def test_joined_foreign_words_find_a_second_language(rewrite):
    isolated = [f"{text} {'для' * (n % 8 == 0)}" for n, text in enumerate(in_cyrillic(300))]
    engine = Rewriting(LARGE_PAGES, rewrite, Corpus("two", texts(600) + isolated))
    done = crawl(engine, foreign_words=WORDS_OF_MANY_LANGUAGES).run()
    assert done.coverage >= 0.95
