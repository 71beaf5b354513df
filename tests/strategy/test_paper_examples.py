"""The worked examples of Lu and Wang, "Challenges in Crawling the Deep Web"."""

import pytest

from benchmarks.corpus import Corpus
from benchmarks.crawl import Crawl
from benchmarks.engine import Behaviour, Engine
from benchmarks.paper.islands import island_sizes
from benchmarks.paper.random_queries import equation_3, exponential, homogeneous
from crawler.query import Query
from crawler.strategy.equations import equation_7, equation_8, mean_degree
from crawler.strategy.interfaces import PageRequest, StrategySettings

# Nine documents whose queries have the degrees of Example 1: 1, 3, 1, 5 and 5 for q2, 3, 5, 6, 7.
EXAMPLE_1 = ["q2", "q1 q3 q6", "q3 q6", "q5 q6", "q3 q6 q7", "q6 q7", "q4 q7", "q7", "q7"]


def crawl_with(words, texts, **behaviour):
    crawl = Crawl(
        Engine(Corpus("example", texts), Behaviour(**behaviour)), StrategySettings(), checked=False
    )
    for word in words:
        crawl.send(PageRequest(Query(word)))
    return crawl


@pytest.mark.parametrize(
    ("words", "degrees", "cost"),
    [(["q2", "q6", "q7"], [1, 5, 5], 11 / 9), (["q2", "q3", "q5", "q7"], [1, 3, 1, 5], 10 / 9)],
)
def test_example_1(words, degrees, cost):
    crawl = crawl_with(words, EXAMPLE_1)
    stats = crawl.strategy.stats
    assert [len(answer.documents) for _, answer in crawl.log] == degrees
    assert crawl.coverage == 1
    assert mean_degree(stats.history.hits, stats.sample.seen) == pytest.approx(cost)


def test_90_percent_takes_a_mean_degree_of_3_if_homogeneous_and_9_if_not():
    assert equation_7(3) == pytest.approx(0.9, abs=0.02)
    assert equation_8(9) == pytest.approx(0.9, abs=0.02)


def test_random_queries_on_equal_documents_follow_equation_3():
    growth = homogeneous()
    for degree in (1.3, 2, 3):
        assert equation_3(growth.coverage_at(degree)) == pytest.approx(degree, rel=0.02)


def test_random_queries_on_unequal_documents_reach_90_percent_at_9():
    assert exponential().coverage_at(9) == pytest.approx(0.9, abs=0.02)


def test_theorem_2_bounds_large_queries_whose_matches_are_spread_evenly():
    words = [f"w{number}" for number in range(5)]
    crawl = crawl_with(words, words * 40, ranking="id", limit=10)
    assert crawl.coverage == 10 / 40


def test_small_queries_leave_islands_that_larger_ones_join():
    texts = ["aa", "aa bb", "bb link", "cc link", "cc link", "alone"]
    terms = Corpus("islands", texts).indexed
    assert island_sizes(terms, 2) == [3, 2]
    assert island_sizes(terms, 3) == [5]
