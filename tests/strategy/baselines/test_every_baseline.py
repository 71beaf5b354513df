import pytest

from crawler.ending import StopReason
from crawler.query import Ending
from crawler.strategy.interfaces import PageAnswer, Pins
from crawler.strategy.selectors import SELECTORS
from tests.strategy.baselines.sources import crawl_of, requests, restart

NAMES = [name for name, kind in SELECTORS.items() if ".baselines." in kind.__module__]
WITH_OR = {"selector": "barbosa", "pins": Pins(or_="{a} OR {b}"), "syntax": "lucene"}
METHODS = {name: {"selector": name} for name in NAMES} | {"barbosa with OR": WITH_OR}

every_method = pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)


def repeats(crawl):
    return len(crawl.log) - len({(request.query, request.page) for request in requests(crawl)})


@every_method
@pytest.mark.parametrize(
    "source",
    [{}, {"totals": "none", "can_jump": False, "lag": 25}, {"endless": True, "stemming": True}],
    ids=["plain", "sparing", "endless"],
)
def test_it_harvests_a_source_without_asking_for_a_page_twice(method, source):
    crawl = crawl_of(**method, **source).run(coverage=0.9, sessions=2000)
    assert crawl.coverage >= 0.9
    assert repeats(crawl) == 0


@every_method
@pytest.mark.slow
def test_restarts_repeat_no_page_and_leave_no_query_half_read(method):
    crawl = crawl_of(**method, limit=50, can_jump=False)
    for sessions in range(7, 500, 31):
        restart(crawl.run(sessions=sessions))
    assert len(crawl.log) > 450
    assert repeats(crawl) == 0
    for (request, answer), following in zip(crawl.log, requests(crawl)[1:], strict=False):
        if answer.ending is Ending.MORE and "probe" not in request.note:
            assert (following.query, following.page) == (request.query, request.page + 1)


@every_method
@pytest.mark.parametrize("texts", [["other words"], ["w30"], ["w30 aa bb", "aa cc", "w30 cc"]])
def test_it_comes_to_an_end_on_a_tiny_source(method, texts):
    crawl = crawl_of(**method, texts=texts).run(sessions=2000)
    assert crawl.stop.reason is StopReason.STALLED
    assert repeats(crawl) == 0


@every_method
def test_it_goes_on_past_failed_pages(method):
    crawl = crawl_of(**method).run(sessions=10)
    failed = []
    for sessions in range(11, 400, 3):
        failed.append(crawl.strategy.next_move())
        crawl.strategy.observe(failed[-1], PageAnswer((), None, Ending.FAILED))
        crawl.run(sessions=sessions)
    assert len({(request.query, request.page) for request in failed}) == len(failed)
    assert crawl.coverage > 0.5


@every_method
def test_a_new_round_finds_documents_published_since(method):
    crawl = crawl_of(**method)
    crawl.engine.present[::2] = False
    before = len(crawl.run(coverage=0.9).numbers)
    crawl.engine.present[:] = True
    crawl.strategy.new_round()
    assert len(crawl.run(coverage=0.8, sessions=3000).numbers) >= 480 > before
