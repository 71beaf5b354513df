import pytest

from benchmarks.engine import Behaviour
from crawler.query import Controls, Ending, Query, Total
from crawler.strategy.interfaces import PageAnswer, PageRequest, Pins, StrategySettings
from crawler.strategy.limits import PageLimits
from crawler.strategy.registers.answers import Answers
from crawler.strategy.stats import SourceStats
from crawler.strategy.vocabulary import Vocabulary
from tests.strategy.crawls import books, crawl_of


@pytest.fixture
def stats():
    return SourceStats(StrategySettings(), Vocabulary(), Controls(can_jump=True))


def answer(stats, word, page, hits, ending=Ending.MORE, total=None, purpose="harvest"):
    documents = tuple(range(stats.sample.seen, stats.sample.seen + hits))
    told = PageAnswer(documents, total and Total(total), ending)
    return stats.record(PageRequest(Query(word), page, purpose), told).progress


def read(stats, word, pages, total):
    for page in range(1, pages + 1):
        answer(stats, word, page, 10, total=total)


def test_a_query_read_out_of_order_is_finished_only_when_no_page_is_missing(stats):
    progress = answer(stats, "river", 3, 4, Ending.LAST)
    assert progress.next_page == 1
    assert answer(stats, "river", 1, 10).next_page == 2
    assert answer(stats, "river", 2, 10).finished


def test_a_failed_page_holds_its_query_up_and_shows_no_limit(stats):
    for word in "river", "stone", "paper":
        read(stats, word, 2, total=500)
        progress = answer(stats, word, 3, 0, Ending.FAILED)
    assert (progress.next_page, progress.finished, stats.paging.limit) == (None, False, None)
    assert answer(stats, "paper", 3, 10).next_page == 4


@pytest.mark.parametrize("ending", [Ending.REJECTED, Ending.LAST])
def test_it_takes_two_queries_that_break_off_to_show_a_limit(stats, ending):
    limits = []
    for word in "river", "stone":
        read(stats, word, 3, total=500)
        answer(stats, word, 4, 0, ending)
        limits.append(stats.paging.limit)
    assert limits == [None, 30]


def test_a_site_that_indexes_less_than_it_shows_has_no_limit_for_that():
    paging = PageLimits(None, known_matches=lambda query: 500)
    stats = SourceStats(StrategySettings(), Vocabulary(), Controls())
    stats.paging = paging
    for word, hits in {"river": 3, "stone": 8, "paper": 2, "light": 5, "water": 1}.items():
        answer(stats, word, 1, hits, Ending.LAST, total=hits)
    assert paging.limit is None
    answer(stats, "common", 1, 10, total=160)  # so it does not stop counting at one page
    for word in "cloud", "field", "grass":
        answer(stats, word, 1, 10, Ending.LAST, total=10)
    assert paging.limit is None


def test_a_larger_total_shows_that_lists_of_one_full_page_were_whole(stats):
    stats.paging = PageLimits(None, known_matches=lambda query: 12)
    for word in "cloud", "field", "grass":
        answer(stats, word, 1, 10, Ending.LAST, total=10)
    assert stats.paging.limit == 10
    answer(stats, "river", 1, 10, total=12)
    assert stats.paging.limit is None


def test_full_pages_whose_next_one_repeats_show_no_limit_of_one_page(stats):
    for word in "river", "stone", "paper", "light", "water", "music":
        answer(stats, word, 1, 10)
        answer(stats, word, 2, 0, Ending.REPEATED)
    assert stats.paging.limit is None


def test_a_limit_is_given_up_when_a_query_offers_more(stats):
    read(stats, "river", 2, total=500)
    answer(stats, "river", 3, 10, Ending.LAST, total=500)
    assert stats.paging.limit == 30
    read(stats, "stone", 3, total=500)
    assert stats.paging.limit is None


def test_probes_count_for_their_hits_and_totals_only(stats):
    progress = answer(stats, "river", 1, 500, Ending.LAST, total=900, purpose="discovery")
    assert (stats.sample.seen, progress.total, progress.next_page) == (500, Total(900), 1)
    assert stats.paging.size == 10


def test_a_word_sent_before_any_document_held_it_is_not_sent_again(stats):
    answer(stats, "river", 1, 1, Ending.LAST)
    stats.sample.learn(0, stats.vocabulary.encode({"stone": 1, "river": 1}), False)
    assert stats.unsent.tolist() == [True, False]
    assert stats.finished.tolist() == [False, True]


def test_a_pinned_limit_is_believed():
    stats = SourceStats(StrategySettings(pins=Pins(return_limit=25)), Vocabulary(), Controls())
    assert (stats.paging.limit, stats.paging.last_page) == (25, 3)


@pytest.mark.parametrize(
    ("behaviour", "totals"),
    [
        (Behaviour("id", 50), "accurate"),
        (Behaviour("id", 60, page_size=20, can_jump=False), "accurate"),
        (Behaviour("id", 70, totals="none", endless=True), "none"),
        (Behaviour("id", 50, totals="capped"), "accurate"),
        (Behaviour("id", 50, withheld=7), "too high"),
        (Behaviour("id", 50, snippets=True), "accurate, but only"),
        # Each guess is up to a fifth off, so their sum can be a few percent off.
        (Behaviour("id", totals="guessed", endless=True), ("accurate", "too high: 96%")),
    ],
)
@pytest.mark.slow
def test_a_crawl_finds_the_page_size_the_limit_and_the_worth_of_totals(behaviour, totals):
    found = crawl_of(books(1500), behaviour).run(coverage=0.9).strategy.findings()
    assert (found["page size"], found["return limit"]) == (behaviour.page_size, behaviour.limit)
    assert found["totals"].startswith(totals)


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_a_guessed_total_never_replaces_an_exact_one(stats, order):
    totals, answers = (Total(25), Total(640, approximate=True)), Answers()
    for page, which in enumerate(order, 1):
        session = PageRequest(Query("river"), page), PageAnswer((0,), totals[which], Ending.MORE)
        progress = stats.record(*session).progress
        answers.observe(*session)
    assert progress.total == answers.results[Query("river")].total == Total(25)
