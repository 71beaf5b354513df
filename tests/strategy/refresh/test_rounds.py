"""Later rounds of the word strategy, on sources in memory."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.corpus import Corpus
from benchmarks.engine import Behaviour
from crawler.strategy.interfaces import DISCOVERY, PageRequest
from tests.strategy.crawls import books, crawl_of, in_cyrillic, texts
from tests.support.library import COMMON

SIZE = 700
LATE = np.arange(5, SIZE, 14)
NEWEST = Behaviour("newest", 100)


def harvested(behaviour, misdated=0):
    crawl = crawl_of(books(SIZE), behaviour, lag=5)
    crawl.engine.hold_back(LATE[:misdated], keeps_dates=True)
    crawl.engine.hold_back(LATE[misdated:])
    return crawl.run()


def refresh(crawl, most=10**6):
    """Returns the purposes of the round's sessions. It is restarted after the first few."""
    start = len(crawl.log)
    crawl.new_round()
    crawl.run(sessions=start + min(5, most))
    crawl.strategy = crawl.replayed()
    crawl.run(sessions=start + most)
    return [request.purpose for request, _ in crawl.log[start:]]


def held(crawl):
    return np.isin(LATE, list(crawl.numbers)).mean()


@pytest.mark.parametrize(
    ("behaviour", "stand", "most"),
    [
        (NEWEST, "first", 50),
        (Behaviour("newest", lists_with=""), "first", 20),
        (Behaviour("id", 100, sorts=True, totals="none"), "first, with `order=new`", 70),
        (Behaviour("bm25", 100, sorts=True, syntax="lucene"), "first, with `order=new`", 25),
        (Behaviour("bm25", 100, days=2000), "at the latest dates of `day`", 65),
        (Behaviour("id"), "last", 65),
    ],
)
def test_a_round_goes_where_the_new_documents_are(behaviour, stand, most):
    crawl = harvested(behaviour)
    crawl.engine.publish()
    assert len(refresh(crawl)) <= most
    assert crawl.stop.reason == "diminished" and crawl.replayed_stop() == crawl.stop
    assert crawl.strategy.findings()["new documents stand"] == stand
    new = crawl.strategy.estimate().new
    assert held(crawl) >= 0.94 and new.share == pytest.approx(held(crawl), abs=0.05)
    assert new.found == pytest.approx(held(crawl) * len(LATE), abs=2)
    # The last round's new documents show that the order still holds.
    assert len(refresh(crawl)) <= most and crawl.stop.reason == "diminished"


@pytest.mark.parametrize("totals", ["exact", "none"])
def test_documents_with_old_dates_end_the_trust_in_an_order(totals):
    crawl = harvested(replace(NEWEST, totals=totals), misdated=25)
    crawl.engine.publish()
    refresh(crawl)
    assert crawl.strategy.findings()["new documents stand"] == "first, but not all of them"
    assert held(crawl) >= 0.92


@pytest.mark.parametrize("lists_with", [None, ""])
def test_a_batch_in_another_language_is_found_from_one_of_it_or_by_a_cut_off_list(lists_with):
    known, batch = texts(400), in_cyrillic(60)[:40]
    if lists_with is None:
        batch[0] += " " + " ".join(COMMON[:5])
    behaviour = replace(NEWEST, totals="none", lists_with=lists_with)
    crawl, late = crawl_of(Corpus("two", known + batch), behaviour, lag=5), np.arange(380, 440)
    crawl.engine.hold_back(late)
    crawl.run().engine.publish()
    refresh(crawl)
    assert np.isin(late, list(crawl.numbers)).mean() >= 0.95
    assert crawl.stop.reason == "diminished" and crawl.replayed_stop() == crawl.stop


def test_a_round_that_is_cut_short_leaves_no_hole_below_its_finds():
    crawl = harvested(replace(NEWEST, lists_with="", limit=None))
    crawl.engine.publish()
    refresh(crawl, most=2)
    assert held(crawl) < 0.5
    refresh(crawl)
    assert held(crawl) == 1


@pytest.mark.parametrize("behaviour", [Behaviour("bm25", 50), Behaviour("id", 50, totals="none")])
def test_with_no_order_each_round_says_its_share_and_the_next_goes_on(behaviour):
    crawl = harvested(behaviour)
    budget = len(crawl.log) // 3
    crawl.engine.publish()
    refresh(crawl, budget)
    assert crawl.strategy.estimate().new.share == pytest.approx(held(crawl), abs=0.15)
    assert crawl.stop is None and crawl.strategy.estimate().coverage > 0.93
    for _ in range(3):
        refresh(crawl, budget)
    assert held(crawl) >= 0.95


def test_totals_that_have_not_risen_end_a_round_and_missed_documents_are_not_new():
    crawl = harvested(Behaviour("bm25", 50))
    first = len(crawl.log)
    assert len(refresh(crawl)) < 0.15 * first
    assert crawl.stop.reason == "diminished" and "no new document" in crawl.stop.detail


def test_a_removal_does_not_hide_an_addition_from_the_totals():
    crawl = harvested(Behaviour("bm25", 50))
    crawl.engine.publish()
    crawl.engine.present[LATE + 1] = False
    refresh(crawl)
    assert held(crawl) >= 0.9


def test_under_other_settings_the_source_is_harvested_again():
    crawl = harvested(NEWEST)
    crawl.new_round()
    crawl.send(PageRequest(crawl.log[0][0].query, purpose=DISCOVERY))
    assert crawl.strategy.estimate().coverage is None
    start = len(crawl.log)
    assert "harvest" in {
        request.purpose for request, _ in crawl.run(sessions=start + 30).log[start:]
    }


def with_blank_by_age(crawl, hidden=()):
    """Its blank search shows the newest first, whatever order words have, and lacks the hidden."""
    engine, matches = crawl.engine, crawl.engine.matches

    def by_age(query):
        found = matches(query)
        if query.text:
            return found
        found = found[~np.isin(found, hidden)]
        return found[np.argsort(-engine._ages[found])]

    engine.matches = by_age


@pytest.mark.parametrize(("ranking", "most"), [("newest", 40), ("bm25", 90)])
def test_a_blank_search_that_is_cut_off_still_shows_the_new_documents(ranking, most):
    crawl = harvested(Behaviour(ranking, 100, totals="none", lists_with=""))
    with_blank_by_age(crawl)
    crawl.engine.publish()
    assert len(refresh(crawl)) <= most
    assert crawl.stop.reason == "diminished" and held(crawl) == 1
    assert crawl.strategy.estimate().new.found == pytest.approx(len(LATE), abs=2)


@pytest.mark.parametrize("ranking", ["newest", "bm25"])
def test_words_find_what_such_a_search_leaves_out(ranking):
    crawl = harvested(Behaviour(ranking, 100, totals="none", lists_with=""))
    with_blank_by_age(crawl, hidden=LATE[::3])
    crawl.engine.publish()
    refresh(crawl)
    assert held(crawl) >= 0.94
    assert crawl.strategy.estimate().new.share <= held(crawl) + 0.05


def test_rounds_cease_to_spend_their_budget_once_the_totals_stand_still():
    crawl = harvested(Behaviour("id", 50))
    budget = len(crawl.log) // 4
    crawl.engine.publish()
    lengths = [len(refresh(crawl, budget)) for _ in range(7)]
    assert lengths[0] == budget and lengths[-1] < budget / 4 and held(crawl) >= 0.94
