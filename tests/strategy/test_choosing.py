import json
from collections import Counter

import pytest

from benchmarks.corpus import Corpus
from benchmarks.crawl import Crawl
from benchmarks.engine import Behaviour, Engine
from crawler.strategy.history import PLAIN_PURPOSES
from crawler.strategy.interfaces import PageRequest, StrategySettings
from crawler.strategy.sample import is_plain
from tests.strategy.crawls import SETTINGS, books, crawl_of, texts


def cost(behaviour, selector="adaptive"):
    settings = StrategySettings(selector, seed_words=SETTINGS.seed_words)
    crawl = Crawl(Engine(books(3000), behaviour), settings, checked=False)
    return len(crawl.run(coverage=0.85, sessions=4000).log)


@pytest.mark.slow
def test_under_a_static_ranking_learning_and_then_jumping_save_sessions():
    jumping, in_order = Behaviour("length", 100), Behaviour("length", 100, can_jump=False)
    assert cost(jumping) < 0.8 * cost(in_order) < 0.8 * cost(in_order, "small")


@pytest.mark.parametrize("lag", [0, 100])
def test_no_page_is_asked_for_twice_and_notes_are_short_json(lag):
    requests = [request for request, _ in crawl_of(books(1000), lag=lag).run().log]
    plain = [request for request in requests if request.purpose in PLAIN_PURPOSES]
    assert max(Counter((request.query, request.page) for request in plain).values()) == 1
    assert all(len(json.dumps(request.note, allow_nan=False)) < 250 for request in plain)


def test_a_sources_own_words_never_act_as_operators():
    corpus = Corpus("odd", [f"{text} and or not near" for text in texts(30)])
    crawl = crawl_of(corpus, seed_words=("NOT", "-river", "time"), target=0.9999).run()
    assert crawl.coverage == 1
    assert all(
        is_plain(request.query.text)
        for request, _ in crawl.log
        if request.purpose in PLAIN_PURPOSES
    )


def test_terms_too_short_for_the_source_are_soon_left_alone():
    letters = "bcdefghijklmnopqrstuvwxyz"
    marked = [f"{text} {letters[number % 25]}" for number, text in enumerate(texts(1000))]
    requests = [request for request, _ in crawl_of(Corpus("marked", marked)).run().log]
    assert (
        sum(
            len(request.query.text or "") == 1
            for request in requests
            if request.purpose == "harvest"
        )
        <= 6
    )


def test_proposals_that_are_dropped_do_no_harm():
    def drop_one(crawl):
        crawl.strategy.next_move()

    crawl = crawl_of(books(1000)).run(watch=drop_one)
    assert crawl.coverage >= 0.95


@pytest.mark.parametrize("sessions", [5, 60, 250])
@pytest.mark.slow
def test_a_replay_gives_the_same_estimate_and_the_crawl_goes_on(sessions):
    crawl = crawl_of(books(1500), Behaviour("length", 50, can_jump=False)).run(sessions=sessions)
    live = crawl.strategy
    crawl.log = [
        (
            PageRequest(
                request.query, request.page, request.purpose, json.loads(json.dumps(request.note))
            ),
            answer,
        )
        for request, answer in crawl.log
    ]
    crawl.strategy = crawl.replayed()
    assert crawl.strategy.estimate().coverage == pytest.approx(live.estimate().coverage, abs=0.02)
    assert crawl.run().coverage >= 0.94
    asked = Counter(
        (request.query, request.page)
        for request, _ in crawl.log
        if request.purpose in PLAIN_PURPOSES
    )
    assert max(asked.values()) == 1
