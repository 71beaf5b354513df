from dataclasses import replace

import numpy as np
import pytest

from benchmarks.engine import Behaviour, Engine
from crawler.query import Total
from tests.strategy.crawls import books
from tests.strategy.operators.sources import (
    LUCENE,
    MINUS,
    SIZE,
    Rewriting,
    crawl,
    on_text,
    requests,
)

LIST = Behaviour("id", lists_with="")


class Recent(Engine):
    """Its list of everything holds only the newest documents."""

    def __init__(self, behaviour, listed):
        super().__init__(books(SIZE), behaviour)
        self.listed = listed

    def matches(self, query):
        matches = super().matches(query)
        lists = (query.text or "").partition(" ")[0] == self.behaviour.lists_with
        return matches[matches >= SIZE - self.listed] if lists else matches


class Counting(Engine):
    def __init__(self, behaviour, total):
        super().__init__(books(SIZE), behaviour)
        self.total = total

    def _total(self, matches, at_end):
        return self.total(matches)


@pytest.mark.parametrize(
    ("behaviour", "most"),
    [
        (LIST, 120),
        (replace(LIST, endless=True, can_jump=False), 120),
        (replace(LIST, limit=40, days=500), 170),
        (replace(LIST, limit=40, days=500, totals="capped"), 220),
        (replace(LIST, limit=100, shelves=12), 150),
        (replace(LUCENE, lists_with="*", max_terms=300), 260),
    ],
    ids=str,
)
def test_complete_where_the_totals_add_up(behaviour, most):
    done = crawl(behaviour, lag=10).run()
    assert (done.stop.reason, done.coverage) == ("complete", 1)
    assert len(done.log) <= most
    assert done.strategy.estimate().low == 1
    assert done.replayed_stop() == done.stop


def test_a_round_total_is_believed_once_common_words_bear_it_out():
    done = crawl(Engine(books(900), LIST)).run()
    assert (done.stop.reason, done.coverage) == ("complete", 1)
    assert any("holders" in request.note for request in requests(done, "check"))


def test_a_total_that_stops_short_is_made_up_from_parts():
    behaviour = replace(LUCENE, lists_with="*", max_terms=300)
    done = crawl(Counting(behaviour, lambda n: Total(min(n, 700), n > 700))).run(0.6)
    assert done.strategy.findings()["documents by the source's totals"] == SIZE
    assert done.strategy.estimate().coverage == pytest.approx(done.coverage)
    assert (done.run().stop.reason, done.coverage) == ("complete", 1)


UNPROVEN = {
    "no list": lambda: MINUS,
    "no totals": lambda: replace(LIST, totals="none"),
    "a total that stops at the limit": lambda: replace(LIST, limit=40, totals="capped"),
    "the same, just short": lambda: replace(LIST, limit=800, totals="capped"),
    "rounded totals": lambda: replace(LIST, limit=900, totals="rounded", page_size=100),
    "withheld documents": lambda: replace(LUCENE, lists_with="*", withheld=7),
    "double counting": lambda: Counting(LIST, lambda n: Total(n + n // 20)),
    "a few recent": lambda: Recent(LIST, 30),
    "mostly recent": lambda: Recent(LIST, 831),
    "recent, by days": lambda: Recent(replace(LIST, limit=40, days=500), 700),
    "recent, with NOT": lambda: Recent(replace(MINUS, lists_with="*"), 601),
}


@pytest.mark.parametrize("name", UNPROVEN)
@pytest.mark.slow
def test_never_complete_without_proof(name):
    done = crawl(UNPROVEN[name]()).run(sessions=3000)
    assert done.stop.reason != "complete"
    assert done.coverage > 0.93
    assert done.strategy.estimate().coverage == pytest.approx(done.coverage, abs=0.05)


def test_parts_that_could_not_be_split_are_named():
    done = crawl(replace(LIST, limit=40, days=12)).run(sessions=200)
    named = done.strategy.findings()["parts that could not be split"]
    assert any(
        name.startswith("day 0001-01-11: ") and "matches not shown" in name for name in named
    )
    assert not any(name.startswith("day 0001-01-01:") for name in named)


def test_no_part_is_said_to_lack_more_than_is_still_unseen():
    done = crawl(replace(LIST, limit=40, days=12)).run()
    named = done.strategy.findings().get("parts that could not be split", [])
    gaps = [int(name.split()[-4]) for name in named if name.endswith("not shown")]
    assert max(gaps, default=0) <= len(done.numbers) * (1 / done.strategy.estimate().low - 1) + 1


def test_documents_published_meanwhile_are_not_taken_as_held():
    done = crawl(LIST)
    done.engine.present[:3] = False
    while not requests(done, "check") and len(done.numbers) < SIZE - 3:
        done.run(sessions=len(done.log) + 1)
    done.engine.present[:] = True
    done.run()
    assert done.stop.reason != "complete" or done.coverage == 1


def test_a_new_round_proves_nothing_until_it_has_read_again():
    done = crawl(LIST)
    done.engine.present[np.arange(SIZE) % 3 == 0] = False
    assert done.run().stop.reason == "complete"
    done.engine.present[:] = True
    done.new_round()
    assert (done.run().stop.reason, done.coverage) == ("complete", 1)


@pytest.mark.parametrize(
    ("change", "key", "value"),
    [
        (lambda text: " ".join(text.split(" -")[:1]), "NOT", False),
        (lambda text: " ".join(text.split()[:3]), "terms read in a query", 3),
    ],
    ids=["NOT is ignored", "fewer terms are read"],
)
@pytest.mark.slow
def test_an_operator_that_changes_is_no_longer_relied_on(change, key, value):
    engine = Rewriting(replace(MINUS, lists_with="*"), lambda query: query)
    done = crawl(engine).run(0.3)
    assert done.strategy.findings()["documents by the source's totals"] == SIZE
    engine.rewrite = on_text(change)
    found = done.run().strategy.findings()
    assert (found[key], found["operators changed during the crawl"]) == (value, True)
    assert "documents by the source's totals" not in found
    assert done.coverage > 0.93
    assert done.strategy.estimate().coverage == pytest.approx(done.coverage, abs=0.05)
    assert done.replayed().findings() == found
