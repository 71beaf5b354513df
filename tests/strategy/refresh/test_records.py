import pytest

from benchmarks.engine import Behaviour
from crawler.strategy.refresh.records import RecordRevisit
from tests.strategy.crawls import books, crawl_of


@pytest.mark.parametrize(
    "behaviour",
    [
        Behaviour("bm25", 50),
        Behaviour("bm25", 50, titles_only=True),
        Behaviour("length", 20, totals="none"),
        Behaviour("id", 50, stemming=True, can_jump=False),
        Behaviour("id", 200, page_size=50, totals="guessed", endless=True),
    ],
)
@pytest.mark.slow
def test_records_that_are_still_there_come_back_several_to_a_session(behaviour):
    crawl = crawl_of(books(600), behaviour).run(coverage=0.9)
    crawl.new_round()
    first, wanted = len(crawl.log), range(0, len(crawl.numbers), 2)
    revisit = RecordRevisit(crawl.strategy.stats, wanted)
    for document in wanted:
        for request in revisit.requests_for(document):
            crawl.send(request)
    returned = {document for _, answer in crawl.log[first:] for document in answer.documents}
    assert revisit.vanished == []
    assert len(returned.intersection(wanted)) >= 0.95 * len(wanted)
    assert len(crawl.log) - first < len(wanted) * (2 if behaviour.titles_only else 0.5)
