from dataclasses import replace

import pytest

from benchmarks.corpus import Corpus
from benchmarks.engine import Behaviour
from tests.strategy.crawls import books, crawl_of, texts


def given(crawl, *words):
    stats = crawl.strategy.stats
    stats.settings = replace(stats.settings, given_words=words)
    crawl.strategy = crawl.replayed()
    return crawl


@pytest.mark.parametrize("late", [False, True])
@pytest.mark.parametrize("lists_with", [None, "*"])
def test_every_given_word_is_sent_once_as_typed(late, lists_with):
    words = ("AB-1234", "O'Brien", "two words", "NOT", *(f"absent{n}" for n in range(676)))
    crawl = crawl_of(books(301), Behaviour("bm25", lists_with=lists_with))
    given(crawl.run() if late else crawl, *words).run()
    assert crawl.stop.reason in ("diminished", "complete") and crawl.coverage >= 0.95
    crawl.new_round()
    sent = [request.query.text for request, _ in crawl.run().log if request.page == 1]
    assert [text for text in sent if text in words] == list(words)


@pytest.mark.parametrize("can_jump", [False, True])
def test_a_word_given_after_a_stop_is_read_while_it_finds_documents(can_jump):
    parts = [f"gasket\npart{n}" for n in range(1500)]
    behaviour = Behaviour("id", page_size=50, totals="none", can_jump=can_jump)
    crawl = crawl_of(Corpus("two", texts(600) + parts), behaviour).run()
    assert crawl.coverage < 0.3
    given(crawl, "gasket").run(sessions=len(crawl.log) + 30)
    assert set(range(600, 2100)) <= set(crawl.numbers)
