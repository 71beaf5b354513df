import re
from dataclasses import replace
from random import Random

import pytest

from benchmarks.corpus import Corpus
from benchmarks.engine import Behaviour, Engine
from crawler.query import Query
from crawler.strategy.interfaces import Pins
from crawler.strategy.operators.dialect import Dialect
from tests.strategy.operators.sources import (
    LUCENE,
    MINUS,
    Rewriting,
    crawl,
    on_text,
    probed,
    requests,
)

SPELLINGS = {
    "single": (False, False, False),
    "all": ("{a} {b}", False, False),
    "minus": ("{a} {b}", False, "{a} -{b}"),
    "lucene": ("{a} AND {b}", "{a} {b}", "{a} AND NOT {b}"),
}
HABITS = [
    {},
    {"totals": "none", "ranking": "bm25"},
    {"stemming": True, "totals": "guessed", "ranking": "newest"},
    {"snippets": True, "totals": "capped", "ranking": "random"},
]


def spellings(done):
    found = done.strategy.findings()
    return found["AND"], found["OR"], found["NOT"]


@pytest.mark.parametrize("habits", HABITS, ids=str)
@pytest.mark.parametrize("syntax", SPELLINGS)
def test_operators_are_told_by_the_hits_alone(syntax, habits):
    done = probed(Behaviour(limit=40, syntax=syntax, **habits), lag=5)
    assert spellings(done) == SPELLINGS[syntax]
    assert len(requests(done, "probe")) <= {"single": 10, "all": 18}.get(syntax, 28)


@pytest.mark.parametrize("ranking", ["id", "bm25"])
@pytest.mark.parametrize("syntax", SPELLINGS)
def test_operators_are_told_where_every_word_fills_a_page(syntax, ranking):
    choose = Random(0).sample
    words = [f"word{first}{second}" for first in "abcdefgh" for second in "abcdefghijkl"]
    corpus = Corpus("dense", [" ".join(choose(words, 8)) for _ in range(1000)])
    engine = Engine(corpus, Behaviour(ranking, 40, syntax=syntax))
    assert spellings(probed(engine, seed_words=("wordaa",))) == SPELLINGS[syntax]


@pytest.mark.parametrize("theirs", [" NOT ", " ANDNOT ", " !", " not "])
def test_other_spellings_of_not(theirs):
    engine = Rewriting(MINUS, on_text(lambda text: text.replace("-", "").replace(theirs, " -")))
    assert spellings(probed(engine))[2].replace("AND ", "") == f"{{a}}{theirs}{{b}}"


def test_syntax_that_is_rejected_is_not_used():
    engine = Rewriting(
        MINUS, lambda query: None if re.search(r"[-*]", query.text or "*") else query
    )
    assert spellings(probed(engine)) == SPELLINGS["all"]


@pytest.mark.parametrize("most", [2, 5, 10, 32, 50])
@pytest.mark.parametrize("behaviour", [MINUS, LUCENE], ids=["minus", "lucene"])
def test_no_more_terms_are_sent_than_are_read(behaviour, most):
    found = probed(replace(behaviour, max_terms=most)).strategy.findings()
    assert 0.85 * most <= found["terms read in a query"] <= most


@pytest.mark.parametrize("cuts", [True, False], ids=["cut off", "rejected"])
def test_no_more_characters_are_sent_than_are_read(cuts):
    def rewrite(query):
        text = query.text or ""
        return replace(query, text=text[:100]) if cuts or len(text) <= 100 else None

    done = crawl(Rewriting(MINUS, rewrite)).run(0.95)
    assert 80 <= done.strategy.findings()["characters read in a query"] <= 100
    assert done.coverage >= 0.95
    assert max(len(request.query.text) for request in requests(done, "part")) <= 100


@pytest.mark.parametrize(
    ("text", "name"), [("*", "*"), ("", "an empty query"), (None, "no query field")]
)
def test_each_way_of_listing_everything(text, name):
    def rewrite(query):
        return Query("*") if query.text == text else query if query.text not in ("*", "") else None

    engine = Rewriting(Behaviour(lists_with="*"), rewrite)
    assert probed(engine).strategy.findings()["lists everything with"] == name


def test_what_is_pinned_is_not_probed():
    pins = Pins("{a} {b}", False, "{a} -{b}", False, max_terms=8, max_characters=150)
    done = crawl(MINUS, pins=pins).run(0.9)
    assert not requests(done, "probe")
    assert max(len(request.query.text.split()) for request in requests(done, "part")) == 8


def test_what_is_forbidden_is_never_sent():
    pins = Pins(and_=False, or_=False, not_=False, list_all=False, split_by_select=False)
    done = crawl(replace(LUCENE, lists_with="*", shelves=3), pins=pins).run(0.9)
    assert all(
        request.query.text.isalnum() and not request.query.choices for request, _ in done.log
    )


def test_spellings_repeat_without_doubling_their_marks():
    marked = Dialect("+{a} +{b}", "{a} | {b}", "{a} -{b}")
    assert marked.write([("a",), ("b",), ("c",)], ["d", "e"]) == "+a +b +c -d -e"
    assert marked.write([("a",), ("b", "c")]) == "+(b | c) +a"
    assert Dialect("({a} AND {b})").write([("a",), ("b",), ("c",)]) == "((a AND b) AND c)"
    unworded = Dialect(not_="{a} AND NOT {b}", listing=Query(None))
    assert unworded.write([], ["a", "b"]) == "NOT a AND NOT b"
    assert unworded.write([]) is None
