import pytest

from benchmarks.engine import Behaviour
from crawler.query import Controls, Ending, Query, Total
from crawler.strategy.interfaces import PageAnswer, PageRequest, Pins, StrategySettings
from crawler.strategy.knowledge import Knowledge
from crawler.strategy.paging import Paging
from crawler.strategy.vocabulary import Vocabulary
from tests.strategy.crawls import books, crawl_of


@pytest.fixture
def knowledge():
    return Knowledge(StrategySettings(), Vocabulary(), Controls(can_jump=True))


def answer(knowledge, word, page, hits, ending=Ending.MORE, total=None, purpose="harvest"):
    documents = tuple(range(knowledge.sample.seen, knowledge.sample.seen + hits))
    told = PageAnswer(documents, total and Total(total), ending)
    return knowledge.record(PageRequest(Query(word), page, purpose), told).reading


def read(knowledge, word, pages, total):
    for page in range(1, pages + 1):
        answer(knowledge, word, page, 10, total=total)


def test_a_query_read_out_of_order_is_finished_only_when_no_page_is_missing(knowledge):
    reading = answer(knowledge, "river", 3, 4, Ending.LAST)
    assert reading.next_page == 1
    assert answer(knowledge, "river", 1, 10).next_page == 2
    assert answer(knowledge, "river", 2, 10).finished


def test_a_failed_page_holds_its_query_up_and_shows_no_limit(knowledge):
    for word in "river", "stone", "paper":
        read(knowledge, word, 2, total=500)
        reading = answer(knowledge, word, 3, 0, Ending.FAILED)
    assert (reading.next_page, reading.finished, knowledge.paging.limit) == (None, False, None)
    assert answer(knowledge, "paper", 3, 10).next_page == 4


@pytest.mark.parametrize("ending", [Ending.REJECTED, Ending.LAST])
def test_it_takes_two_queries_that_break_off_to_show_a_limit(knowledge, ending):
    limits = []
    for word in "river", "stone":
        read(knowledge, word, 3, total=500)
        answer(knowledge, word, 4, 0, ending)
        limits.append(knowledge.paging.limit)
    assert limits == [None, 30]


def test_a_site_that_indexes_less_than_it_shows_has_no_limit_for_that():
    paging = Paging(None, known_matches=lambda query: 500)
    knowledge = Knowledge(StrategySettings(), Vocabulary(), Controls())
    knowledge.paging = paging
    for word, hits in {"river": 3, "stone": 8, "paper": 2, "light": 5, "water": 1}.items():
        answer(knowledge, word, 1, hits, Ending.LAST, total=hits)
    assert paging.limit is None


def test_full_pages_whose_next_one_repeats_show_no_limit_of_one_page(knowledge):
    for word in "river", "stone", "paper", "light", "water", "music":
        answer(knowledge, word, 1, 10)
        answer(knowledge, word, 2, 0, Ending.REPEATED)
    assert knowledge.paging.limit is None


def test_a_limit_is_given_up_when_a_query_offers_more(knowledge):
    read(knowledge, "river", 2, total=500)
    answer(knowledge, "river", 3, 10, Ending.LAST, total=500)
    assert knowledge.paging.limit == 30
    read(knowledge, "stone", 3, total=500)
    assert knowledge.paging.limit is None


def test_probes_count_for_their_hits_and_totals_only(knowledge):
    reading = answer(knowledge, "river", 1, 500, Ending.LAST, total=900, purpose="discovery")
    assert (knowledge.sample.seen, reading.total, reading.next_page) == (500, Total(900), 1)
    assert knowledge.paging.size == 10


def test_a_word_sent_before_any_document_held_it_is_not_sent_again(knowledge):
    answer(knowledge, "river", 1, 1, Ending.LAST)
    knowledge.sample.learn(0, knowledge.vocabulary.encode({"stone": 1, "river": 1}), False)
    assert knowledge.unsent.tolist() == [True, False]
    assert knowledge.finished.tolist() == [False, True]


def test_a_pinned_limit_is_believed():
    knowledge = Knowledge(StrategySettings(pins=Pins(return_limit=25)), Vocabulary(), Controls())
    assert (knowledge.paging.limit, knowledge.paging.last_page) == (25, 3)


@pytest.mark.parametrize(
    ("behaviour", "totals"),
    [
        (Behaviour("id", 50), "accurate"),
        (Behaviour("id", 60, page_size=20, can_jump=False), "accurate"),
        (Behaviour("id", 70, totals="none", endless=True), "none"),
        (Behaviour("id", 50, totals="capped"), "accurate"),
        (Behaviour("id", 50, withheld=7), "too high"),
        (Behaviour("id", 50, snippets=True), "accurate, but only"),
        (Behaviour("id", totals="guessed", endless=True), "accurate"),
    ],
)
@pytest.mark.slow
def test_a_crawl_finds_the_page_size_the_limit_and_the_worth_of_totals(behaviour, totals):
    found = crawl_of(books(1500), behaviour).run(coverage=0.9).strategy.findings()
    assert (found["page size"], found["return limit"]) == (behaviour.page_size, behaviour.limit)
    assert found["totals"].startswith(totals)
