import numpy as np
import pytest

from benchmarks.corpus import Corpus
from benchmarks.engine import Behaviour
from crawler.query import Query
from crawler.strategy.adaptive.features import TERM_FEATURES, TermFeatures
from crawler.strategy.adaptive.gaps import Gaps
from crawler.strategy.adaptive.order import HitOrder
from crawler.strategy.interfaces import PageRequest
from tests.strategy.crawls import books, crawl_of


def half_crawled(ranking, **behaviour):
    crawl = crawl_of(books(1000), Behaviour(ranking, 100, **behaviour)).run(coverage=0.6)
    order = HitOrder(crawl.strategy.stats)
    order.update()
    return crawl, order


def unsent_terms(crawl, least):
    stats = crawl.strategy.stats
    terms = np.flatnonzero(stats.unsent & (stats.sample.frequencies >= least)).tolist()
    return [term for term in terms if stats.vocabulary.words[term] in crawl.engine.terms]


def true_list(crawl, term):
    """Each match's number, or None if it is unseen."""
    matches = crawl.engine.matches(crawl.strategy.stats.query(term))
    return [crawl.numbers.get(place) for place in matches.tolist()]


@pytest.mark.parametrize("totals", ["exact", "none"])
@pytest.mark.parametrize("ranking", ["bm25", "length", "newest", "random"])
def test_the_order_of_a_list_is_foreseen_before_it_is_asked_for(ranking, totals):
    crawl, order = half_crawled(ranking, totals=totals)
    assert order.by_relevance == (ranking == "bm25")
    agreements = []
    for term in unsent_terms(crawl, 15):
        listed = [number for number in true_list(crawl, term) if number is not None]
        places = [listed.index(holder) for holder in order.holders(term)]
        agreements.append(np.corrcoef(places, range(len(places)))[0, 1])
    assert np.median(agreements) > 0.85


def test_the_unseen_matches_between_two_pages_are_counted():
    crawl, _ = half_crawled("random")
    stats, term = crawl.strategy.stats, unsent_terms(crawl, 45)[0]
    for page in (1, 4):
        crawl.send(PageRequest(stats.query(term), page))
    listed = true_list(crawl, term)
    holders = np.array([number for number in listed if number is not None])
    gaps = Gaps(stats, stats.progress(term), holders, np.ones(len(holders), np.float32))
    for page, gap in ((2, listed[10:30]), (5, listed[40:])):
        share, lift = gaps.around(page, len(listed))
        assert share * len(gap) == pytest.approx(gap.count(None), abs=0.3)
        assert lift == 0


def test_a_term_known_only_from_one_querys_hits_is_marked_down():
    texts = [f"{n}\nriver bank" for n in range(8)] + [f"{n}\nhill{n} stone" for n in range(8)]
    crawl = crawl_of(Corpus("twins", texts))
    for word in ("river", *(f"hill{n}" for n in range(8))):
        crawl.send(PageRequest(Query(word), 1))
    stats = crawl.strategy.stats
    features = TermFeatures(stats, HitOrder(stats))
    features.update()
    lifts = features.lifts(np.array([stats.vocabulary.ids[word] for word in ("bank", "stone")]))
    bank, stone = lifts[TERM_FEATURES.index("unlike any query sent")]
    assert bank < stone - 1
