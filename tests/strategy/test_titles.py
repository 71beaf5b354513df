"""Sources that search only their titles."""

import random
import re

import pytest

from benchmarks.corpus import Corpus
from benchmarks.engine import Behaviour
from benchmarks.register_site import Habits, MemoryHarvest, MemoryRegister
from crawler.ending import StopReason
from crawler.query import Matching, TextField, Total
from tests.strategy.crawls import crawl_of, texts
from tests.support.library import COMMON, coined_words


def catalogue(alone=0):
    """The first titles are one word each, and only a quarter of those stand in another text."""
    chance, words = random.Random(0), [*COMMON, *coined_words(150)]
    titles = [f"name{n}" if n < alone else " ".join(chance.sample(words, 3)) for n in range(200)]
    bodies = [text.partition("\n")[2] for text in texts(200)]
    for n in range(0, alone, 4):
        bodies[-1 - n] += f" name{n}"
    return Corpus("catalogue", list(map("\n".join, zip(titles, bodies, strict=True))))


def last_find(crawl):
    return crawl.found.index(crawl.found[-1]) + 1


@pytest.mark.parametrize("syntax", ["single", "lucene"])
def test_titles_that_share_their_words_end_with_a_true_figure(syntax):
    crawl = crawl_of(catalogue(), Behaviour(titles_only=True, syntax=syntax)).run()
    estimate = crawl.strategy.estimate()
    assert crawl.stop.reason is StopReason.DIMINISHED and "found again" in estimate.method
    assert [each.kind for each in estimate.omissions] == ["unsearched text"]
    assert 0.925 <= estimate.low <= crawl.coverage
    assert len(crawl.log) <= 1.5 * last_find(crawl) + 200
    assert crawl.replayed().estimate().unseen == estimate.unseen


def test_titles_that_nothing_leads_to_leave_the_coverage_unknown():
    crawl = crawl_of(catalogue(alone=80), Behaviour(titles_only=True, syntax="lucene")).run()
    assert crawl.coverage < 0.9
    assert (crawl.stop.reason, crawl.strategy.estimate().coverage) == (StopReason.STALLED, None)
    assert len(crawl.log) <= 1.5 * last_find(crawl) + 200


def test_words_bear_out_a_list_of_everything():
    behaviour = Behaviour("random", titles_only=True, totals="none", lists_with="")
    crawl = crawl_of(catalogue(alone=80), behaviour).run()
    assert (crawl.stop.reason, crawl.coverage) == (StopReason.DIMINISHED, 1)
    assert len(crawl.log) < 250


class WordsRegister(MemoryRegister):
    """It drops marks and the word "a", and needs each word that is left."""

    def _matches(self, query):
        (box,) = self.habits.fields
        words = [w for w in re.findall(r"\w+", query.text) if w != "a" and len(w) >= box.shortest]
        rows = enumerate(self.rows if words else ())
        return [n for n, row in rows if all(box.finds(word, row["name"]) for word in words)]


@pytest.mark.parametrize(("match", "shortest"), [(Matching.PART, 1), (Matching.WORD_START, 2)])
def test_a_register_that_takes_words_is_not_sent_every_mark(match, shortest):
    words, chance = coined_words(300), random.Random(0)
    rows = [{"name": "Re: a {} ({}), {}".format(*chance.sample(words, 3))} for _ in range(120)]
    habits = Habits((TextField(None, "name", match, shortest),), is_sorted=False, totals=False)
    run = MemoryHarvest(WordsRegister(rows, habits))
    assert run.run(1000).reason is StopReason.DIMINISHED and run.coverage >= 0.97
    assert sum(not request.query.text.isalnum() for request, _ in run.log) < 40


def test_a_list_that_ends_at_its_total_of_sixty_is_believed():
    titles = Corpus("few", [" ".join(text.split(" ")[:4]) for text in catalogue(200).texts[:60]])
    crawl = crawl_of(titles, Behaviour("random", titles_only=True, lists_with="")).run()
    assert crawl.stop.reason in (StopReason.COMPLETE, StopReason.DIMINISHED)
    assert crawl.coverage == 1 and len(crawl.log) < 200


def test_a_list_and_a_total_that_are_cut_at_sixty_are_not():
    behaviour = Behaviour("random", 60, titles_only=True, totals="capped", lists_with="")
    crawl = crawl_of(catalogue(alone=80), behaviour).run()
    assert (crawl.strategy.estimate().low or 0) <= crawl.coverage


class CountingTo100(MemoryRegister):
    def page(self, query, number):
        rows, total, ending = super().page(query, number)
        return rows, Total(min(100, total.count)), ending


@pytest.mark.slow
@pytest.mark.parametrize("size", [100, 130])
def test_a_round_total_is_believed_only_where_the_finds_end_at_it(size):
    words, chance = coined_words(900), random.Random(0)
    rows = [{"name": " ".join(chance.sample(words, 2))} for _ in range(size)]
    habits = Habits((TextField(None, "name", Matching.PART, 3),), lists_all=True, limit=25)
    run = MemoryHarvest(CountingTo100(rows, habits))
    stop, estimate = run.run(3000), run.strategy.estimate()
    assert estimate.low <= run.coverage and estimate.size == pytest.approx(size, rel=0.03)
    assert stop.reason is StopReason.DIMINISHED or size > 100
