from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.corpus import Corpus
from benchmarks.engine import Behaviour, Engine
from benchmarks.operators import FORBIDDEN, measure
from crawler.query import Controls, Ending, Query, Range
from crawler.strategy.interfaces import PageAnswer, Pins
from crawler.strategy.operators.slices import pieces
from tests.strategy.crawls import books, texts
from tests.strategy.operators.sources import (
    LUCENE,
    MINUS,
    SIZE,
    Rewriting,
    crawl,
    on_text,
    requests,
)


@settings(derandomize=True, database=None, max_examples=200, deadline=None)
@given(
    st.integers(-(10**12), 10**12), st.integers(0, 40) | st.integers(0, 10**15), st.integers(2, 8)
)
def test_the_pieces_of_a_range_are_disjoint_and_whole(low, width, count):
    controls = Controls(ranges=(Range("n", low, low + width),))
    cut = pieces(Query("word"), controls, "n", count)
    assert (cut[0].low, cut[-1].high, len(cut)) == (low, low + width, min(count, width + 1))
    assert all(piece.low <= piece.high for piece in cut)
    assert all(before.high + 1 == after.low for before, after in pairwise(cut))


@settings(derandomize=True, database=None, max_examples=12, deadline=None)
@given(
    st.builds(
        Behaviour,
        ranking=st.sampled_from(["length", "id", "bm25"]),
        limit=st.sampled_from([20, 50]),
        totals=st.sampled_from(["exact", "none", "capped"]),
        stemming=st.booleans(),
        syntax=st.sampled_from(["minus", "lucene"]),
        max_terms=st.sampled_from([10, 32]),
        lists_with=st.sampled_from([None, "*"]),
        days=st.sampled_from([0, 3]),
        shelves=st.sampled_from([0, 2]),
    ),
    st.integers(0, 9),
)
@pytest.mark.slow
def test_the_parts_of_a_split_are_disjoint_and_together_whole(behaviour, seed):
    done = crawl(behaviour, random_seed=seed).run(0.97, 400)
    whole_splits = 0

    def matches(part):
        return done.engine.matches(part.query).tolist()

    for part in done.strategy._planner._tree.parts.values():
        term_splits = [split for split in part.term_splits if split.exact and not split.abandoned]
        rest = part.rest if part.rest and part.rest.exact else None
        children = part.slices or [p for p in term_splits if not rest or p.number < rest.number]
        held = [each for child in [*children, *filter(None, [rest])] for each in matches(child)]
        assert len(held) == len(set(held))
        assert set(held) <= set(matches(part))
        if (part.slices and len(part.slices) == part.cut[1]) or (rest and not part.slices):
            assert set(held) == set(matches(part))
            whole_splits += 1
    assert whole_splits


@pytest.mark.parametrize(
    ("behaviour", "most"),
    [
        (MINUS, 200),
        (LUCENE, 200),
        (replace(MINUS, limit=None), 170),
        (replace(MINUS, stemming=True, totals="rounded"), 220),
        (replace(MINUS, totals="none", can_jump=False), 450),
        (replace(MINUS, totals="none", endless=True), 450),
        (replace(MINUS, max_terms=10), 260),
    ],
    ids=str,
)
@pytest.mark.slow
def test_splitting_beats_single_terms(behaviour, most):
    split = crawl(behaviour, lag=10, target=0.999).run(0.97)
    plain = crawl(behaviour, pins=FORBIDDEN, target=0.999).run(0.97, len(split.log))
    assert len(split.log) <= most
    assert split.coverage >= 0.97 > plain.coverage


@pytest.mark.parametrize(
    "behaviour", [replace(MINUS, max_terms=3), replace(MINUS, syntax="all", shelves=4)], ids=str
)
def test_poor_operators_are_tried_and_then_left_alone(behaviour):
    poor = crawl(behaviour, target=0.999).run(0.9)
    assert poor.coverage >= 0.9
    assert len(requests(poor, "part")) < 0.08 * len(poor.log)


def test_stop_words_do_not_cost_splitting_its_turn():
    stop = ["with", "that", "this", "they", "will", "then", "such", "into", "there", "their"]
    spiced = [
        f"{text} {' '.join(stop[n % 5 :: 5] + stop[n % 3 :: 3])}"
        for n, text in enumerate(texts(SIZE))
    ]
    done = crawl(Engine(Corpus("stop", spiced), replace(LUCENE, lists_with="*"))).run(0.9)
    assert len(requests(done, "harvest")) < 5


def test_small_words_are_joined_to_fill_pages():
    done = crawl(replace(LUCENE, limit=100, page_size=100), target=0.999).run(0.99)
    assert any(len(request.note.get("words", ())) > 2 for request in requests(done, "part"))
    assert len(done.log) < 70


def test_documents_that_differ_by_one_word_are_excluded_one_by_one():
    alike = [f"the country code for land{number}" for number in range(130)]
    behaviour = replace(MINUS, ranking="id", limit=50, page_size=50, max_terms=300, lists_with="*")
    done = crawl(Engine(Corpus("codes", alike + texts(600)), behaviour)).run(sessions=120)
    assert done.coverage == 1


def test_terms_take_over_where_one_day_overflows():
    done = crawl(replace(MINUS, lists_with="*", days=6)).run()
    split_words = [
        request.query.ranges for request in requests(done, "part") if "words" in request.note
    ]
    assert (Range("day", 5, 5),) in split_words
    assert done.coverage > 0.99


@pytest.mark.parametrize("control", ["day", "shelf"])
@pytest.mark.parametrize("totals", ["exact", "none"])
@pytest.mark.slow
def test_a_control_that_does_not_filter_is_dropped(control, totals):
    has = {"days": 1000} if control == "day" else {"shelves": 30}
    behaviour = Behaviour("id", 40, totals=totals, lists_with="", **has)
    done = crawl(Rewriting(behaviour, lambda query: Query(query.text))).run(0.9)
    assert done.strategy.findings()["controls that do not filter"] == [control]
    assert sum("cut" in request.note for request, _ in done.log) == 2


def test_a_sites_words_never_act_as_operators():
    tricks = "AND OR NOT NEAR OHNE -minus +plus star* (open field:value |"
    corpus = Corpus("tricks", [f"{t} {tricks * (n % 2)}" for n, t in enumerate(texts(SIZE))])
    engine = Rewriting(LUCENE, on_text(lambda text: text.replace("OHNE", "NOT")), corpus)
    done = crawl(engine, pins=Pins(not_="{a} OHNE {b}")).run(0.97)
    words = {word for request in requests(done, "part") for word in request.note.get("words", ())}
    assert words
    assert all(word.isalnum() and word.islower() for word in words)
    assert not words & {"and", "or", "not", "near", "ohne"}


@pytest.mark.parametrize(
    "behaviour", [MINUS, replace(LUCENE, lists_with="*"), replace(MINUS, days=50)], ids=str
)
@pytest.mark.slow
def test_a_restart_at_any_point_loses_nothing(behaviour):
    steady = crawl(behaviour).run(0.97)
    restarted = crawl(behaviour)
    while restarted.coverage < 0.97:
        restarted.strategy.next_move()  # a request that is never answered
        findings = restarted.strategy.findings()
        restarted.strategy = restarted.replayed()
        assert restarted.strategy.findings() == findings
        restarted.run(0.97, len(restarted.log) + 7)
    assert len(restarted.log) < 1.15 * len(steady.log)


def test_a_failed_page_is_neither_waited_for_nor_taken_as_read():
    done = crawl(Behaviour("id", 40, lists_with="", days=200)).run(sessions=40)
    failed = []
    while len(failed) < 3:
        failed.append(done.strategy.next_move())
        done.strategy.observe(failed[-1], PageAnswer((), None, Ending.FAILED))
    assert len({(request.query, request.page) for request in failed}) == 3
    done.run(0.9)
    assert not any(request in failed for request, _ in done.log[40:])
    for request in failed:
        done.send(request)
    assert (done.run().stop.reason, done.coverage) == ("complete", 1)


def test_the_benchmark_sets_operators_beside_single_terms():
    row = measure(Engine(books(SIZE), MINUS), 0.9, seed=0)
    assert int(row["Full pages"]) < int(row["Query sessions"]) < int(row["Single terms"])
