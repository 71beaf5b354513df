"""Lists of everything whose totals prove nothing."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.corpus import Corpus
from benchmarks.engine import Behaviour, Engine
from crawler.search.language import WORDS_OF_MANY_LANGUAGES
from crawler.strategy.operators.list_words import METHOD
from tests.strategy.crawls import books, texts
from tests.strategy.operators.sources import LUCENE, SIZE, crawl, requests
from tests.strategy.test_stopping import in_cyrillic
from tests.support.library import COMMON

LIST = Behaviour("id", lists_with="", totals="none")


class Partial(Engine):
    """Its list ends after so many documents, and says nothing of that."""

    def __init__(self, behaviour, listed, corpus=None):
        super().__init__(corpus or books(SIZE), behaviour)
        self.listed = listed

    def matches(self, query):
        matches = super().matches(query)
        return matches if query.text else matches[: self.listed]


@pytest.mark.parametrize(
    "change",
    [{}, {"stemming": True}, {"endless": True}],
    ids=str,
)
def test_a_whole_list_ends_the_crawl_after_a_few_words(change):
    done = crawl(replace(LIST, **change), lag=10).run()
    estimate = done.strategy.estimate()
    assert (done.stop.reason, done.coverage) == ("diminished", 1)
    assert len(done.log) < 190  # the list ends with its short documents, which are hard to hit
    assert 0.95 <= estimate.low < estimate.coverage < estimate.high == 1
    assert done.replayed_stop() == done.stop


def test_the_exact_total_on_a_last_page_outlasts_the_guesses_before_and_after_it():
    done = crawl(replace(LIST, totals="guessed"), lag=10).run()
    assert (done.stop.reason, done.coverage) == ("complete", 1)
    assert len(done.log) < 190


@pytest.mark.parametrize("totals", ["none", "exact"])
def test_words_of_titles_check_a_source_that_searches_nothing_else(totals):
    done = crawl(Engine(books(900), replace(LIST, titles_only=True, totals=totals))).run()
    assert (done.stop.reason, done.coverage) == ("diminished", 1)
    assert len(done.log) < 190


def test_a_higher_target_takes_more_words():
    usual, high = crawl(LIST).run(), crawl(LIST, target=0.98).run()
    assert high.strategy.estimate().low >= 0.976
    assert len(requests(high, "check")) > 1.3 * len(requests(usual, "check"))


@pytest.mark.parametrize("ranking", ["id", "length"])
@pytest.mark.parametrize("listed", [500, 700, 800, 813])
@pytest.mark.slow
def test_a_list_that_holds_just_what_every_query_ranks_first_is_not_believed(ranking, listed):
    done = crawl(Partial(replace(LIST, ranking=ranking), listed)).run(sessions=220)
    assert len(done.numbers) > listed
    assert done.strategy.estimate().method != METHOD


@pytest.mark.slow
def test_a_list_of_one_language_is_not_believed():
    isolated = [f"{text} {'для' * (n % 8 == 0)}" for n, text in enumerate(in_cyrillic(300))]
    engine = Partial(LIST, 603, Corpus("two", texts(603) + isolated))
    assert crawl(engine, foreign_words=WORDS_OF_MANY_LANGUAGES).run().coverage >= 0.95


@pytest.mark.parametrize("totals", ["none", "exact"])
@pytest.mark.parametrize(
    "change", [{}, {"can_jump": False}, {"stemming": True}, {"endless": True}], ids=str
)
def test_an_unlisted_group_with_only_everyday_words_in_common_is_found(totals, change):
    letters = [f"{' '.join(COMMON[:3])} x{n}a x{n}b" for n in range(150)]  # which rank last
    corpus = Corpus("letters", texts(603) + letters)
    done = crawl(Partial(replace(LIST, totals=totals, **change), 603, corpus), lag=10)
    assert done.run(coverage=1, sessions=200).coverage == 1


def test_stop_words_do_not_use_up_the_search_for_such_a_group():
    stop_words = tuple(f"stop{letter}" for letter in "abcdefghijklmnop")
    listed = [f"{text} {' '.join(stop_words) * (n % 5 > 0)}" for n, text in enumerate(texts(603))]
    letters = [f"{' '.join(COMMON[:3])} x{n}a x{n}b" for n in range(150)]
    engine = Partial(LIST, 603, Corpus("letters", listed + letters))
    engine.terms = {word: term for word, term in engine.terms.items() if word not in stop_words}
    done = crawl(engine, function_words=stop_words).run(coverage=1, sessions=200)
    assert done.coverage == 1
    assert sum(request.query.text in stop_words for request in requests(done, "check")) == 1


@pytest.mark.parametrize("totals", ["none", "exact"])
def test_sessions_with_the_notes_of_format_2_still_count(totals):
    done = crawl(replace(LIST, totals=totals)).run()
    for at, (request, answer) in enumerate(done.log):
        if request.purpose == "check" and request.query.text and "holders" not in request.note:
            note = {"known": len(answer.documents)} | dict.fromkeys(request.note, 1)
            done.log[at] = replace(request, note=note), answer
    assert done.replayed_stop() == done.stop


@pytest.mark.parametrize("titles_only", [False, True])
def test_words_from_titles_do_not_hide_that_only_titles_are_searched(titles_only):
    done = crawl(replace(LIST, titles_only=titles_only)).run()
    assert done.strategy.stats.searches_only_titles() is titles_only


def test_a_new_round_checks_its_own_list():
    done = crawl(LIST)
    done.engine.present[np.arange(SIZE) % 3 == 0] = False
    assert done.run().stop.reason == "diminished"
    done.engine.publish()
    done.new_round()
    assert done.run().coverage == 1


def test_a_size_that_adds_up_ends_the_crawl_once_splitting_brings_little():
    alike = [f"the same notice of {'yes' * (n % 2)} approval" for n in range(130)]
    behaviour = replace(LUCENE, limit=50, page_size=50, lists_with="*", max_terms=300)
    done = crawl(Engine(Corpus("notices", alike + texts(1500)), behaviour)).run()
    assert done.stop.reason == "diminished"
    assert done.strategy.estimate().coverage == done.coverage > 0.97
    assert not requests(done, "audit")
    assert done.replayed_stop() == done.stop


@pytest.mark.parametrize(("size", "kinds"), [(900, ["unchecked listing"]), (SIZE, [])])
def test_a_list_that_ends_at_a_usual_limit_says_what_words_cannot_show(size, kinds):
    estimate = crawl(Engine(books(size), LIST)).run().strategy.estimate()
    assert estimate.method == METHOD
    assert [each.kind for each in estimate.omissions] == kinds
