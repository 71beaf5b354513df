"""Each method chooses the queries that the paper says it does."""

from statistics import median

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler.query import Controls, Ending, Query, Total
from crawler.strategy.baselines.barbosa import SUBMISSIONS
from crawler.strategy.baselines.estimating import Ntoulas
from crawler.strategy.baselines.reinforcement import DISCOUNT, Reinforcement
from crawler.strategy.baselines.set_cover import MOST_SUBMISSIONS, greedy_cover
from crawler.strategy.baselines.valkanas import Valkanas
from crawler.strategy.interfaces import PageAnswer, PageRequest, Pins, StrategySettings
from crawler.strategy.stats import SourceStats
from crawler.strategy.vocabulary import Vocabulary
from tests.strategy.baselines.sources import (
    WORDS,
    crawl_of,
    matches,
    queries,
    requests,
    restart,
    zipf_corpus,
)

OR = "{a} OR {b}"


def selector_knowing(kind, *texts):
    stats = SourceStats(StrategySettings(), Vocabulary(), Controls())
    for number, text in enumerate(texts):
        terms = stats.vocabulary.encode(dict.fromkeys(text.split(), 1))
        stats.sample.learn(number, terms, False)
    return kind(stats)


def answer(selector, word, documents, **note):
    result = PageAnswer(tuple(documents), Total(len(documents)), Ending.LAST)
    selector.observe(selector.stats.record(PageRequest(Query(word), note=note), result))


def cover(documents, weighted=False):
    edges = [(number, term) for number, terms in enumerate(documents) for term in terms]
    return list(greedy_cover(*np.array(edges, np.int64).reshape(-1, 2).T, weighted))


def test_brute_force_sends_every_term_in_the_order_met_and_misses_an_island():
    texts = ["q1 q3 q6", "q3 q2", "q6 q4", "q2 q5", "q8 q9"]
    crawl = crawl_of("brute-force", texts, seeds=("q1",)).run()
    assert queries(crawl) == ["q1", "q3", "q6", "q2", "q4", "q5"]
    assert crawl.coverage == 0.8


def test_popular_words_come_in_the_order_of_the_dictionary():
    assert queries(crawl_of("popular", limit=10).run(sessions=20)) == list(WORDS[:20])


def test_random_words_are_the_whole_dictionary_shuffled():
    sent = queries(crawl_of("random", ["nothing"]).run())
    assert sent != list(WORDS)
    assert sorted(sent) == sorted(WORDS)


@pytest.mark.parametrize(
    ("name", "sampling"),
    [("popular", 0), ("random", 0), ("barbosa", SUBMISSIONS), ("set-cover", MOST_SUBMISSIONS)],
)
def test_a_restart_does_not_change_a_list_of_queries(name, sampling):
    straight, restarted = (crawl_of(name, limit=50) for _ in range(2))
    restart(restarted.run(sessions=sampling + 15))
    assert restarted.run(sessions=sampling + 60).log == straight.run(sessions=sampling + 60).log


def test_ntoulas_spreads_the_cost_of_sending_over_the_most_new_documents():
    selector = selector_knowing(Ntoulas, "rare common", "common some", "some common")
    assert selector.propose() == PageRequest(Query("common"), note={"known": 3})


def test_matches_are_scaled_as_finished_queries_showed():
    selector = selector_knowing(Ntoulas, "aa bb", "aa")
    for number in range(80):
        answer(selector, f"w{number}", range(10), known=2)
    assert selector.matches(np.array([0, 1])) == pytest.approx([10, 5], rel=0.01)


def test_small_queries_mostly_fit_the_return_limit_and_beat_popular_words_there():
    small, popular = (crawl_of(name, limit=30).run(sessions=300) for name in ("small", "popular"))
    assert 7 <= median(matches(small, text) for text in queries(small)) <= 30
    assert small.coverage > popular.coverage


def test_madhavan_sends_no_menu_word_and_no_word_of_one_page():
    texts = [f"seed menu only{number} shared{number // 2}" for number in range(6)]
    crawl = crawl_of("madhavan", texts, seeds=("seed",)).run()
    assert sorted(queries(crawl)) == ["seed", "shared0", "shared1", "shared2"]


def test_madhavan_takes_25_words_from_a_page():
    page = " ".join(["seed", *WORDS[:40], *WORDS[:25]])
    crawl = crawl_of("madhavan", [page, page, "seed"], seeds=("seed",)).run()
    assert set(queries(crawl)) == {"seed", *WORDS[:25]}


def test_barbosa_sends_the_terms_of_a_fixed_sample_most_frequent_first():
    crawl = crawl_of("barbosa", limit=30).run(sessions=150)
    chosen = [request for request in requests(crawl) if "sample" in request.note]
    [size] = {request.note["sample"] for request in chosen}
    terms = [crawl.vocabulary.ids[request.query.text] for request in chosen]
    frequencies = [sum(term in held.ids for held in crawl.terms[:size]) for term in terms]
    assert frequencies == sorted(frequencies, reverse=True)
    assert sum("probe" in request.note for request in requests(crawl)) == SUBMISSIONS


def test_barbosa_reads_a_disjunction_of_terms_that_each_raised_the_total():
    texts = [text.replace("w0 ", "w0 twin ") for text in zipf_corpus().texts]
    crawl = crawl_of("barbosa", texts, pins=Pins(or_=OR), syntax="lucene").run(sessions=80)
    read = next(a.query.text for a in requests(crawl) if a.page == 2 and " OR " in a.query.text)
    terms = read.split(" OR ")
    assert len(terms) == 10
    assert "twin" not in terms
    assert any(text.endswith(" OR twin") for text in queries(crawl))


@pytest.mark.parametrize("bound", [{"max_terms": 3}, {"max_characters": 45}])
def test_a_disjunction_keeps_within_the_pins(bound):
    crawl = crawl_of("barbosa", pins=Pins(or_=OR, **bound), syntax="lucene").run(sessions=300)
    assert 2 <= max(len(text.split(" OR ")) for text in queries(crawl)) <= 3


def test_a_cover_prefers_no_overlap_to_few_queries():
    assert cover([{1}, {1}, {1, 2}, {2, 3}, {2, 4}]) == [1, 3, 4]


def test_a_weighted_cover_starts_with_the_documents_that_few_terms_reach():
    documents = [{1, 2}, {1, 3}, {1, 4}, {2}]
    assert cover(documents) == [1, 2]
    assert cover(documents, weighted=True) == [2, 3, 4]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.sets(st.integers(0, 12)), max_size=20), st.booleans())
def test_each_term_of_a_cover_adds_a_document_until_all_are_covered(documents, weighted):
    left = [terms for terms in documents if terms]
    for term in cover(documents, weighted):
        assert any(term in terms for terms in left)
        left = [terms for terms in left if term not in terms]
    assert not left


def test_an_action_is_credited_with_the_reward_of_the_query_after_it():
    selector = selector_knowing(Reinforcement, "one two", "two")
    answer(selector, "aa", range(2, 6), octave=0)
    answer(selector, "bb", range(6, 8), octave=1)
    answer(selector, "cc", range(8), octave=5)
    assert selector.values == {0: 4 + DISCOUNT * 2, 1: 2}
    chosen = [selector.propose().query.text for _ in range(100)]
    assert chosen.count("one") > 90


def test_valkanas_prefers_the_term_whose_documents_were_ranked_unexpectedly():
    selector = selector_knowing(Valkanas, "steady", "steady", "moved", "moved")
    answer(selector, "aa", [0, 1, 2, 3])
    answer(selector, "bb", [0, 1, 3, 2])
    assert selector.ranking.errors(np.array([0, 1])) == pytest.approx([0, 0.25])
    assert selector.propose().query == Query("moved")
