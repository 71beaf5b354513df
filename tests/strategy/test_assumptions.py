"""Sources that keep much out of sight: it is reached, or no figure claims that it was."""

import random
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks.corpus import Corpus
from benchmarks.engine import Behaviour, Engine
from crawler.ending import StopReason
from crawler.query import Query
from crawler.strategy.coverage.assumptions import unread_shared_word
from crawler.strategy.interfaces import CANARY, PageRequest
from tests.strategy.crawls import books, crawl_of, texts

pytestmark = pytest.mark.slow

UNCOUNTED = Behaviour("random", 50, totals="none")


def watched(crawl, also=lambda crawl: None):
    """Runs it to its end, and holds every estimate on the way to the truth."""
    size, false = len(crawl.engine.corpus), []

    def watch(crawl):
        also(crawl)
        if len(crawl.log) % 10 == 0:
            low = crawl.strategy.estimate().low or 0
            false.extend([low] * (low > len(crawl.numbers) / size + 0.05))

    crawl.run(sessions=4000, watch=watch)
    assert len(false) <= 1
    return crawl


def assert_refuted(crawl, evidence):
    estimate = crawl.strategy.estimate()
    assert (crawl.stop.reason, estimate.coverage) == (StopReason.STALLED, None)
    assert evidence in crawl.stop.detail and evidence in estimate.omissions[0].example
    assert crawl.replayed().estimate() == estimate


def with_letters():
    letters = [f"Notice\nDear applicant, this time no{n} is approved" for n in range(300)]
    return Corpus("letters", texts(500) + letters)


class Collapsing(Engine):
    """Every so many documents have a second edition, which is counted and never listed."""

    def __init__(self, every, behaviour):
        first = texts(450)
        super().__init__(Corpus("editions", first + first[::every]), behaviour)

    def matches(self, query):
        matches = super().matches(query)
        self.counted = len(matches)
        return matches[matches < 450]

    def _total(self, matches, at_end):
        return super()._total(self.counted, at_end)


@pytest.mark.parametrize("totals", ["none", "exact", "capped"])
def test_form_letters_past_the_limit_are_not_done_in_any_round(totals):
    crawl = watched(crawl_of(with_letters(), replace(UNCOUNTED, totals=totals), lag=10))
    for _ in range(2):
        assert crawl.run().stop.reason is StopReason.STALLED
        assert "[[ranges]]" in crawl.stop.detail
        # Exact totals can tell how large it is.
        claim = crawl.strategy.estimate().coverage
        assert claim is None or (totals == "exact" and claim < crawl.coverage + 0.05)
        crawl.new_round()


@pytest.mark.parametrize("control", [{"days": 300}, {"shelves": 10, "can_jump": False}])
def test_a_range_or_a_select_reaches_them(control):
    crawl = watched(crawl_of(with_letters(), replace(UNCOUNTED, **control)))
    assert crawl.stop.reason is StopReason.DIMINISHED
    assert crawl.coverage >= 0.95


def test_a_limit_is_found_when_later_documents_outnumber_a_count():
    chance = random.Random(0)
    kinds = [chance.choice(["services", "holdings", "trading"]) for _ in range(600)]
    names = Corpus("names", [f"firm{n} {kind} time" for n, kind in enumerate(kinds)])
    crawl = watched(crawl_of(names, Behaviour("id", 50, 20, "capped")))
    assert crawl.strategy.findings()["return limit"] == 50
    assert_refuted(crawl, "off at 50 hits")


def test_a_count_that_stops_is_not_used_while_the_limit_is_unknown():
    crawl = crawl_of(books(3000), Behaviour("length", totals="capped"))
    total = crawl.engine._total
    crawl.engine._total = lambda matches, at_end: total(min(matches, 100), at_end)
    assert watched(crawl).stop.reason is StopReason.DIMINISHED


@pytest.mark.parametrize(("every", "totals"), [(1, "exact"), (4, "rounded"), (1, "guessed")])
def test_totals_that_count_more_than_the_lists_show_are_not_done(every, totals):
    crawl = crawl_of(books(1))
    crawl.engine = Collapsing(every, Behaviour("id", 100, totals=totals))
    assert_refuted(watched(crawl), "of the matches that it counts")
    assert len(crawl.numbers) >= 0.94 * 450


@pytest.mark.parametrize(("every", "can_jump"), [(2, True), (4, False)])
def test_an_index_that_shrinks_is_noticed_without_totals(every, can_jump):
    def shrink(crawl):
        if len(crawl.log) == 40:
            crawl.engine.present[::every] = False

    crawl = watched(crawl_of(books(900), replace(UNCOUNTED, can_jump=can_jump)), shrink)
    assert_refuted(crawl, "no longer returns")
    assert crawl.strategy.index_loss().evidence
    crawl.engine.publish()
    for request in crawl.strategy.index_loss().proofs:
        crawl.send(request)
    assert not crawl.strategy.index_loss().evidence


def test_text_that_is_not_searched_is_not_taken_for_a_shrunken_index():
    searched, more = texts(600), texts(600, seed=7)
    crawl = crawl_of(Corpus("abstracts", searched), UNCOUNTED)
    shown = [
        f"{text} {' '.join(rest.split()[:9])}" for text, rest in zip(searched, more, strict=True)
    ]
    crawl.engine.corpus = Corpus("with comments", shown)
    assert crawl.run().stop.reason is StopReason.DIMINISHED
    assert 0 < sum(request.purpose == "canary" for request, _ in crawl.log) < 0.05 * len(crawl.log)
    # The suspicion is due to be checked again meanwhile, as it may be in a harvest's last request.
    known = next(request.query for request, answer in crawl.log if answer.documents)
    for _ in range(len(crawl.log) // 2 + 10):
        crawl.send(PageRequest(known, purpose=CANARY))
        assert crawl.strategy.estimate().coverage


def test_documents_removed_between_rounds_are_no_shrunken_index():
    crawl = crawl_of(books(600), UNCOUNTED).run()
    crawl.engine.present[np.arange(0, 600, 3)] = False
    crawl.new_round()
    assert not crawl.run().strategy.index_loss().proofs


class Pinning(Engine):
    """What is read as the hits is one document, whatever was asked."""

    def search(self, query, page):
        return replace(super().search(Query("zzzz"), 1), documents=[0])


def test_the_same_hit_for_every_query_shows_nothing_of_the_rest():
    crawl = crawl_of(books(200), UNCOUNTED)
    crawl.engine = Pinning(crawl.engine.corpus, UNCOUNTED)
    assert_refuted(crawl.run(sessions=2000), "different queries got the same hits")


@pytest.mark.parametrize(("held", "word"), [(10_000, 3), (1_000_000, None)])
def test_a_few_alike_documents_hold_up_the_estimate_only_of_a_small_source(held, word):
    sample = SimpleNamespace(frequencies=np.full(5, 10), seen=held)
    paging, finished = SimpleNamespace(size=200), np.zeros(5, bool)
    stats = SimpleNamespace(sample=sample, paging=paging, finished=finished)
    lists = SimpleNamespace(rarest_links=lambda: np.full(10, 3), cut=[])
    assert unread_shared_word(stats, lists) == word
