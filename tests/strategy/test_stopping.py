import random
import zlib
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.corpus import Corpus
from benchmarks.engine import Behaviour, Page
from crawler.ending import StopReason
from crawler.query import Ending, Total
from crawler.search.language import WORDS_OF_MANY_LANGUAGES
from crawler.strategy.interfaces import Estimate
from tests.strategy.crawls import books, crawl_of, in_cyrillic, texts

DONE = (StopReason.DIMINISHED, StopReason.COMPLETE)


def assert_truthful(crawl, tolerance=0.04):
    estimate = crawl.strategy.estimate()
    assert estimate.coverage == pytest.approx(crawl.coverage, abs=tolerance)
    assert estimate.low - 0.01 <= crawl.coverage <= estimate.high + 0.01


@pytest.mark.parametrize(
    "behaviour",
    [
        Behaviour("length"),
        Behaviour("length", 50, can_jump=False),
        Behaviour("bm25", 50, totals="none", endless=True),
        Behaviour("id", 50, totals="rounded"),
        Behaviour("newest", 50, totals="capped"),
        Behaviour("bm25", 50, stemming=True, totals="guessed"),
        Behaviour("bm25", 100, snippets=True),
        Behaviour("bm25", 50, withheld=7),
        Behaviour("random", 500, page_size=100),
    ],
)
@pytest.mark.slow
def test_it_stops_past_the_target_and_says_where_it_is(behaviour):
    crawl = crawl_of(books(1000), behaviour, lag=30).run(sessions=3000)
    assert crawl.stop.reason in DONE
    assert crawl.coverage >= 0.94
    assert_truthful(crawl)


@pytest.mark.slow
def test_the_estimate_is_unknown_at_first_and_then_moves_with_the_crawl():
    crawl = crawl_of(books(3000))
    assert crawl.run(sessions=3).strategy.estimate() == Estimate()
    early, late = (crawl.run(coverage=share).strategy.estimate() for share in (0.55, 0.85))
    assert early.low < early.coverage < 0.7
    assert late.low < 0.85 < late.high
    assert late.model == "Mhr"
    assert late.size == pytest.approx(3000, rel=0.15)
    assert "past the first 50 hits" in late.missing
    assert late.sessions_left > 0


@pytest.mark.slow
def test_a_lower_target_stops_sooner_and_a_raised_one_goes_on():
    crawl = crawl_of(books(3000), target=0.6).run()
    assert 0.6 <= crawl.coverage < 0.93
    crawl.strategy.target = 0.97
    assert crawl.run().coverage >= 0.96


@pytest.mark.parametrize("totals", ["exact", "none"])
@pytest.mark.parametrize("size", [1, 3, 40])
def test_a_tiny_source_is_harvested_whole(size, totals):
    corpus = Corpus("tiny", [f"time {text}" for text in texts(size)])
    crawl = crawl_of(corpus, Behaviour("bm25", totals=totals), lag=5).run(sessions=500)
    assert (crawl.stop.reason in DONE, crawl.coverage) == (True, 1)
    assert_truthful(crawl, tolerance=0.05)


@pytest.mark.parametrize("corpus", [Corpus("empty", []), Corpus("foreign", ["Fluss\nStein"])])
def test_seed_words_that_all_fail_end_in_advice(corpus):
    crawl = crawl_of(corpus).run()
    assert crawl.stop.reason is StopReason.STALLED
    assert "--seed-word" in crawl.stop.detail
    assert crawl.strategy.estimate() == Estimate()


@pytest.mark.parametrize("given_late", [False, True])
@pytest.mark.slow
def test_a_seed_word_finds_an_isolated_group_in_another_script(given_late):
    crawl = crawl_of(Corpus("two", texts(600) + in_cyrillic(300)))
    if given_late:
        assert crawl.run().coverage < 0.7
    stats = crawl.strategy.stats
    stats.settings = replace(stats.settings, seed_words=("ривер", "time"))
    crawl.strategy = crawl.replayed()
    assert crawl.run().coverage >= 0.94


@pytest.mark.parametrize("totals", ["exact", "none"])
@pytest.mark.parametrize(("size", "word"), [(60, "для"), (400, "время")])
@pytest.mark.slow
def test_a_second_language_is_found_with_no_seed_word(size, word, totals):
    isolated = [f"{text} {word * (n % 8 == 0)}" for n, text in enumerate(in_cyrillic(size))]
    corpus, behaviour = Corpus("two", texts(600) + isolated), Behaviour("bm25", 50, totals=totals)
    crawl = crawl_of(corpus, behaviour, lag=10, foreign_words=WORDS_OF_MANY_LANGUAGES).run()
    assert crawl.coverage >= 0.95
    assert_truthful(crawl)
    assert crawl.replayed_stop() == crawl.stop


def test_foreign_words_that_find_nothing_cost_one_query_session_each():
    bare = crawl_of(books(600)).run()
    with_foreign = crawl_of(books(600), foreign_words=("time", "для", "nicht")).run()
    assert [request.query.text for request, _ in with_foreign.log[len(bare.log) :]] == [
        "для",
        "nicht",
    ]


@pytest.mark.parametrize("totals", ["exact", "none"])
@pytest.mark.parametrize("serials", [False, True])
@pytest.mark.slow
def test_a_catalogue_whose_every_word_overflows_is_never_called_done(totals, serials):
    chance, words = random.Random(0), [f"kind{number}" for number in range(30)]
    entries = [
        f"time {' '.join(chance.sample(words, 3))} {f'no{n}' * serials}" for n in range(3000)
    ]
    behaviour = Behaviour("id", 50, totals=totals)
    crawl = crawl_of(Corpus("catalogue", entries), behaviour).run(sessions=5000)
    assert crawl.coverage < 0.3
    assert crawl.stop.reason is StopReason.STALLED
    assert (crawl.strategy.estimate().coverage or 0) < 0.3


@pytest.mark.parametrize("totals", ["exact", "none"])
def test_where_only_titles_are_searched_no_figure_is_claimed(totals):
    entries = [f"time{n % 7 or ''} name{n}\n{text}" for n, text in enumerate(texts(300))]
    behaviour = Behaviour("id", 100, totals=totals, titles_only=True)
    crawl = crawl_of(Corpus("catalogue", entries), behaviour).run()
    assert (crawl.stop.reason, crawl.strategy.estimate().coverage) == (StopReason.STALLED, None)
    assert "searches only a few words" in crawl.stop.detail


@pytest.mark.slow
def test_popular_words_under_a_limit_do_not_pass_for_a_whole_crawl():
    words = books(3000).indexed.vocabulary.words[:400]
    crawl = crawl_of(
        books(3000), Behaviour("length", 20), selector="popular", dictionary=lambda: words
    )
    crawl.run(sessions=6000)
    assert crawl.stop.reason is StopReason.STALLED or crawl.coverage >= 0.94
    assert_truthful(crawl, tolerance=0.1)


@pytest.mark.parametrize("totals", ["exact", "none"])
@pytest.mark.slow
def test_a_stuck_selector_does_not_pass_for_a_whole_crawl(totals):
    crawl = crawl_of(books(2000), Behaviour("bm25", 50, totals=totals)).run(coverage=0.6)
    read = next(request for request, answer in crawl.log if answer.documents)
    crawl.strategy._selector.propose = lambda: replace(read, purpose="harvest", note={})
    crawl.run(sessions=4000)
    assert crawl.coverage >= 0.93 or not (crawl.stop and crawl.stop.reason in DONE)
    assert crawl.strategy.estimate().low <= crawl.coverage + 0.02


@pytest.mark.slow
def test_totals_that_the_unseen_documents_escape_do_not_end_a_crawl():
    chance, rare = random.Random(0), [f"rare{number}" for number in range(600)]
    long = [f"{text} {chance.choice(rare)}" for text in texts(900)]
    stubs = [" ".join(chance.sample(rare, 3)) for _ in range(200)]
    crawl = crawl_of(Corpus("stubs", long + stubs)).run()
    assert crawl.coverage >= 0.93
    assert_truthful(crawl)


@pytest.mark.slow
def test_the_stop_comes_soon_after_the_target():
    crawls = [crawl_of(books(3000), lag=20, random_seed=seed).run() for seed in range(3)]
    assert min(crawl.coverage for crawl in crawls) >= 0.93
    assert np.mean([len(c.log) / (c.sessions_to(0.95) or len(c.log)) for c in crawls]) < 1.4


def test_a_source_that_goes_empty_is_not_taken_for_exhausted():
    crawl = crawl_of(books(600), Behaviour("bm25", 50, totals="none")).run(coverage=0.5)
    crawl.engine.search = lambda query, page: Page([], Total(0), Ending.LAST)
    assert crawl.run().stop.reason is StopReason.STALLED


@pytest.mark.parametrize("ending", [Ending.FAILED, Ending.REJECTED])
@pytest.mark.slow
def test_pages_that_fail_do_not_make_the_estimate_false(ending):
    crawl = crawl_of(books(1000), Behaviour("bm25", 50, can_jump=False))
    search = crawl.engine.search

    def flaky(query, page):
        fails = zlib.crc32(f"{query.text}{page}".encode()) % 8 == 0
        return Page([], None, ending) if fails else search(query, page)

    crawl.engine.search = flaky
    assert crawl.run(sessions=4000).coverage >= 0.93
    assert_truthful(crawl)


GOES_ON_LONGER = pytest.mark.xfail(
    reason="with no order by age, only a round's budget ends it within a third of the first crawl"
)


@pytest.mark.parametrize(
    ("ranking", "least"),
    [("newest", 0.9), ("id", 0.7), pytest.param("bm25", 0.4, marks=GOES_ON_LONGER)],
)
@pytest.mark.slow
def test_a_later_round_finds_new_documents_for_less(ranking, least):
    crawl, late = (
        crawl_of(books(3000), Behaviour(ranking, 100), random_seed=1),
        np.arange(0, 3000, 50),
    )
    crawl.engine.hold_back(late)
    first = len(crawl.run().log)
    crawl.engine.publish()
    crawl.new_round()
    crawl.run(sessions=first + 60)
    crawl.strategy = crawl.replayed()
    assert crawl.run().stop.reason in DONE
    assert len(crawl.log) - first < 0.38 * first
    assert np.isin(late, list(crawl.numbers)).mean() >= least
    assert_truthful(crawl)


@pytest.mark.slow
def test_a_later_round_is_short_where_the_totals_have_not_grown():
    crawl = crawl_of(books(1500), Behaviour("bm25", 50))
    first = len(crawl.run().log)
    crawl.new_round()
    assert len(crawl.run().log) - first < 0.1 * first
