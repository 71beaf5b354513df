"""Documents that an audit hardly meets: groups that share only everyday words, and stubs."""

import random
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from benchmarks.corpus import Corpus
from benchmarks.engine import Behaviour
from crawler.ending import StopReason
from crawler.omissions import Effect
from crawler.query import WHOLE_LISTING
from crawler.strategy.coverage.belief import GRID, unseen_by
from crawler.strategy.coverage.list_ends import FAR_END
from tests.strategy.crawls import books, crawl_of, texts
from tests.support.library import COMMON

pytestmark = pytest.mark.slow

UNCOUNTED = Behaviour("id", totals="none")


def group(count):
    """It lacks the very commonest words, whose deep pages the selector reads anyway."""
    chance = random.Random(0)
    return [f"no{n}\n{' '.join(chance.sample(COMMON[3:], 3))} ref{n}" for n in range(count)]


def assert_found(crawl):
    estimate = crawl.strategy.estimate()
    assert (crawl.stop.reason, crawl.coverage >= 0.95) == (StopReason.DIMINISHED, True)
    assert estimate.low <= crawl.coverage <= estimate.high


@pytest.mark.parametrize(
    "habit", [{}, {"can_jump": False}, {"endless": True}, {"stemming": True}], ids=str
)
def test_a_group_that_ranks_last_is_found_with_no_totals(habit):
    corpus = Corpus("last", texts(600) + group(200))
    crawl = crawl_of(corpus, replace(UNCOUNTED, **habit), lag=10, random_seed=1).run()
    assert_found(crawl)
    assert crawl.replayed_stop().reason is StopReason.DIMINISHED


@pytest.mark.parametrize("seed", range(2))
def test_a_group_in_the_middle_of_the_lists_is_found_by_their_lengths(seed):
    prose = texts(600)
    corpus = Corpus("middle", prose[:250] + group(200) + prose[250:])
    assert_found(crawl_of(corpus, UNCOUNTED, lag=10, random_seed=seed).run())


@pytest.mark.parametrize("can_jump", [True, False])
@pytest.mark.parametrize("seed", range(3))
def test_a_small_group_is_found_where_all_else_is_held_already(can_jump, seed):
    letters = [f"no{n}\n{' '.join(COMMON[:6])} ref{n}" for n in range(40)]
    corpus = Corpus("listed", texts(200) + letters)
    crawl = crawl_of(corpus, replace(UNCOUNTED, can_jump=can_jump), random_seed=seed)
    crawl.strategy.stats.admit(WHOLE_LISTING, range(200))
    for place in range(200):
        crawl.numbers[place] = place
        crawl.strategy.learn(place, crawl.vocabulary.encode(corpus.crawled.counts(place)), False)
    assert_found(crawl.run())


def test_ends_past_the_limit_are_named_as_unread():
    crawl = crawl_of(books(600), replace(UNCOUNTED, limit=50)).run()
    (unread,) = crawl.strategy.estimate().omissions
    assert (unread.kind, unread.effect) == ("unread ends", Effect.UNTRIED)
    assert crawl.stop.reason is StopReason.DIMINISHED
    assert sum(request.purpose == FAR_END for request, _ in crawl.log) < 0.16 * len(crawl.log)


def test_exact_totals_spare_the_far_ends():
    crawl = crawl_of(books(600), Behaviour("id", 50)).run()
    assert not any(request.purpose == FAR_END for request, _ in crawl.log)
    assert not crawl.strategy.estimate().omissions


@cache
def with_stubs():
    """A seventh of the documents are two rare words, which no total counts."""
    chance, rare = random.Random(0), [f"rare{number}" for number in range(3000)]
    long = [f"{text} {' '.join(chance.sample(rare, 6))}" for text in texts(600)]
    return Corpus("stubs", long + [" ".join(chance.sample(rare, 2)) for _ in range(100)])


def test_a_likely_unseen_document_is_not_rounded_away():
    unseen = unseen_by(np.exp(-(np.log(GRID / 0.8) ** 2)))
    assert (unseen.fewest, unseen.likely) == (0, 1)


MEETS_TOO_FEW = pytest.mark.xfail(reason="the harvest meets one stub or none before it stops")


@pytest.mark.parametrize("seed", [0, 1, pytest.param(2, marks=MEETS_TOO_FEW), 3])
def test_many_stubs_are_not_passed_over(seed):
    crawl = crawl_of(with_stubs(), random_seed=seed).run(sessions=500)
    assert crawl.coverage < 0.9 and not crawl.stop
    assert crawl.strategy.estimate().low <= crawl.coverage
