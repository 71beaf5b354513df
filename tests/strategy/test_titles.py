"""Sources that search only their titles."""

import random
import re

import pytest

from benchmarks.corpus import Corpus
from benchmarks.crawl import Crawl
from benchmarks.engine import Behaviour, Engine
from benchmarks.register_site import Habits, MemoryHarvest, MemoryRegister
from crawler.ending import StopReason
from crawler.query import Matching, Query, TextField, Total
from crawler.strategy.interfaces import CANARY, PageRequest
from tests.strategy.crawls import SETTINGS, crawl_of, texts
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


def subjects():
    """Thirty titles are one word that no other document has."""
    chance, shared = random.Random(0), [*COMMON, *coined_words(150)]
    titles = [f"lone{n}" if n < 30 else " ".join(chance.sample(shared, 3)) for n in range(200)]
    bodies = (" ".join(chance.sample(shared, 60)) for _ in titles)
    return Corpus("subjects", list(map("\n".join, zip(titles, bodies, strict=True))))


def test_words_of_the_language_find_titles_that_no_document_mentions():
    words = [f"lone{n}" for n in range(500)]
    behaviour = Behaviour(titles_only=True, syntax="lucene")
    crawl = crawl_of(subjects(), behaviour, dictionary=lambda: words).run()
    assert crawl.coverage == 1
    assert crawl.replayed().estimate().unseen == crawl.strategy.estimate().unseen


def test_a_few_titles_that_only_the_language_leads_to_stand_for_others_like_them():
    words = [*(f"lone{n}" for n in range(4)), *(f"idle{n}" for n in range(300))]
    behaviour = Behaviour(titles_only=True, syntax="lucene")
    crawl = crawl_of(subjects(), behaviour, dictionary=lambda: words).run()
    assert crawl.coverage == 0.87
    assert (crawl.stop.reason, crawl.strategy.estimate().coverage) == (StopReason.STALLED, None)


def test_a_word_of_the_text_is_no_second_way_to_a_title_that_joined_words_hit():
    chance, words = random.Random(1), coined_words(500)
    shared, mentioned, own, filling = (
        [*COMMON, *words[:60]],
        words[60:110],
        words[110:190],
        words[190:],
    )
    titles = [" ".join(chance.sample(shared, 3)) for _ in range(120)]
    titles += [f"{word} {own.pop()}" for word in mentioned] + own
    # Each of the filling words has three texts, and so ranks beside the words of just one title.
    texts = [chance.sample([*shared, *mentioned], 30) for _ in titles]
    for word in filling:
        for text in chance.sample(texts[120:170], 3):
            text.append(word)
    bodies = (" ".join(["x", "y", *text]) for text in texts)
    corpus = Corpus("rare titles", list(map("\n".join, zip(titles, bodies, strict=True))))
    crawl = crawl_of(corpus, Behaviour(titles_only=True, syntax="lucene", page_size=50)).run()
    assert crawl.strategy.stats.dialect.or_ and crawl.coverage < 0.9
    assert (crawl.stop.reason, crawl.strategy.estimate().coverage) == (StopReason.STALLED, None)


def test_a_list_that_is_cut_off_is_read_from_its_other_end():
    behaviour = Behaviour("id", 100, titles_only=True, totals="none", lists_with="", sorts=True)
    reversed_texts = Corpus("last alone", catalogue(alone=80).texts[::-1])
    crawl = crawl_of(reversed_texts, behaviour).run()
    assert (crawl.stop.reason, crawl.coverage) == (StopReason.DIMINISHED, 1)


class KeepingTheLastSearch(Engine):
    last = Query("")

    def matches(self, query):
        self.last = self.last if query.text is None else query
        return super().matches(self.last)


def test_the_last_search_of_a_visitor_is_not_taken_for_a_list_of_everything():
    crawl = Crawl(KeepingTheLastSearch(catalogue(), Behaviour(titles_only=True)), SETTINGS, lag=5)
    word = catalogue().texts[0].split()[0]
    for _ in range(3):
        crawl.send(PageRequest(Query(word), 1, CANARY))
        crawl.send(crawl.strategy.next_move())
    assert crawl.log[-1][0].query == Query(None) and crawl.log[-1][1].documents
    assert crawl.strategy.stats.dialect.listing is None


def test_a_list_is_checked_before_any_of_its_documents_is_read():
    titles = Corpus("few", catalogue().texts[:7])
    crawl = crawl_of(titles, Behaviour(titles_only=True, lists_with=""), lag=10)
    assert crawl.run().coverage == 1
