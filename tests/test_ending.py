"""The rules in docs/ending.md, each with a case on either side of it."""

import random
import re
from dataclasses import replace
from pathlib import Path

import pytest

from crawler.ending import Evidence, Limit, conclude
from crawler.omissions import Effect, Omission
from crawler.strategy.interfaces import Estimate, NewDocuments, NoRequest, Unseen

ROOT = Path(__file__).parent.parent
SPENT, LIMIT = NoRequest("no query pays"), Limit("the limit is reached")
REFRESH = Limit("its sessions are spent", ends_refresh=True)
AFTER_STALL = replace(REFRESH, follows_stall=True)
PROOF = Unseen(0, 0, 0, "totals", is_proof=True)
UNBOUNDED = Omission("narrowing filter", 1, "the form hides a part", "Set it")
UNTRIED = replace(UNBOUNDED, effect=Effect.UNTRIED)


def gap(documents):
    return Omission(
        "failed document", documents, "some failed", "Run it again", documents=documents
    )


def of_1000(likely, most, *omissions):
    """A source of 1,000 documents, if `likely` is right."""
    seen = 1000 - likely
    lacking = sum(each.documents or 0 for each in omissions)
    return Evidence(
        Estimate(seen, Unseen(0, likely, most, "an audit")), seen - lacking, 0, omissions
    )


def proven(*omissions):
    lacking = sum(each.documents or 0 for each in omissions)
    return Evidence(Estimate(1000, PROOF), 1000 - lacking, 0, omissions)


def refuted():
    return Evidence(Estimate(omissions=(UNBOUNDED,)), 1000)


RULES = {
    "a limit is a budget": (of_1000(500, 600, UNBOUNDED), LIMIT, "budget"),
    "even past the target": (proven(), LIMIT, "budget"),
    "a refresh's budget too": (of_1000(500, 600), REFRESH, "budget"),
    "where its gaps leave the target": (proven(gap(49)), REFRESH, "budget"),
    "but not where they do not": (proven(gap(51)), REFRESH, "stalled"),
    "or are unbounded": (proven(UNBOUNDED), REFRESH, "stalled"),
    "more sessions may close the strategy's": (refuted(), REFRESH, "budget"),
    "a refresh that mends a stall": (of_1000(49, 60), AFTER_STALL, "budget"),
    "and one that does not": (of_1000(51, 60), AFTER_STALL, "stalled"),
    "a proof is complete": (proven(), SPENT, "complete"),
    "whatever is untried": (proven(UNTRIED), SPENT, "complete"),
    "but not with any gap": (proven(gap(0)), SPENT, "diminished"),
    "an estimate of none is no proof": (of_1000(0, 0), SPENT, "diminished"),
    "a proof of one more is not complete": (
        Evidence(Estimate(999, Unseen(0, 0, 1, "totals", is_proof=True)), 999),
        SPENT,
        "diminished",
    ),
    "the figure reaches the target": (of_1000(49, 60), SPENT, "diminished"),
    "or does not": (of_1000(51, 60), SPENT, "stalled"),
    "the low end leaves under 1.5 times as much": (of_1000(40, 77), SPENT, "diminished"),
    "or more": (of_1000(40, 79), SPENT, "stalled"),
    "gaps and the unseen fit in the target": (of_1000(30, 40, gap(19)), SPENT, "diminished"),
    "or only each alone does": (of_1000(30, 40, gap(21)), SPENT, "stalled"),
    "no estimate": (Evidence(Estimate(), 1000), SPENT, "stalled"),
    "an unbounded gap of the harvest's": (proven(UNBOUNDED), SPENT, "stalled"),
    "of the estimate's": (
        Evidence(Estimate(1000, PROOF, omissions=(UNBOUNDED,)), 1000),
        SPENT,
        "stalled",
    ),
    "or that the stop leaves": (proven(), NoRequest("none", (UNBOUNDED,)), "stalled"),
}


@pytest.mark.parametrize("rule", RULES)
def test_the_ending(rule):
    evidence, why, reason = RULES[rule]
    assert conclude(evidence, 0.95, why).stop.reason == reason


@pytest.mark.parametrize(
    ("evidence", "coverage"),
    [
        (proven(), 1),
        (proven(UNTRIED), 1),
        (proven(gap(100)), 0.9),
        (proven(UNBOUNDED), None),
        (of_1000(0, 0), 0.999),
        (of_1000(200, 300), 0.8),
        (of_1000(200, 300, gap(100)), 0.7),
        (replace(proven(), whole=750, pending=250), 0.75),
        (replace(of_1000(200, 300), whole=400), 0.8),  # half of the links are dead
    ],
)
def test_the_coverage(evidence, coverage):
    conclusion = conclude(evidence, 0.95)
    assert conclusion.stop is None and conclusion.estimate.coverage == pytest.approx(coverage)


def test_the_sentence_has_each_gap_with_its_advice_and_nothing_untried():
    untried = replace(UNTRIED, example="a button was left", advice="Name it")
    detail = conclude(proven(gap(100), untried), 0.95, SPENT).stop.detail
    assert (
        detail == "no query pays; the coverage is 90.0%, by totals; but some failed. Run it again."
    )


def test_done_always_quotes_its_coverage_and_a_gap_never_raises_that():
    chance, done = random.Random(21), 0
    for _ in range(500):
        likely, target = chance.randrange(60), chance.choice([0.9, 0.95, 0.99])
        omissions = chance.sample(
            [UNTRIED, UNBOUNDED, gap(0), gap(5), gap(30)], chance.randrange(3)
        )
        most = likely + chance.randrange(40)
        conclusion = conclude(of_1000(likely, most, *omissions), target, SPENT)
        estimate, without = conclusion.estimate, conclude(of_1000(likely, most), target).estimate
        assert (estimate.coverage or 0) <= without.coverage + 1e-9
        if conclusion.stop.reason != "stalled":
            done += 1
            assert estimate.low <= estimate.coverage <= estimate.high
            assert estimate.coverage >= target - 1e-9
            assert f"the coverage is {estimate.coverage:.1%}" in conclusion.stop.detail
    assert done > 100


def test_only_the_ending_calls_a_harvest_done_and_the_manual_lists_every_omission():
    sources = {path: path.read_text() for path in (ROOT / "crawler").rglob("*.py")}
    callers = [
        p.name for p, text in sources.items() if re.search(r"\.(DIMINISHED|COMPLETE)\b", text)
    ]
    assert callers == ["ending.py"]
    kinds = set(re.findall(r'Omission\(\s*"([^"]+)"', "\n".join(sources.values())))
    section = (ROOT / "docs/ending.md").read_text().partition("## Omissions")[2]
    assert set(re.findall(r"^\| `([a-z ]+)` \| (?:gap|untried)", section, re.MULTILINE)) == kinds


@pytest.mark.parametrize(
    ("new", "reason", "said"),
    [
        (NewDocuments(60, 0.98, "cover"), "diminished", "60 new documents, which is 98.0% of"),
        (NewDocuments(20, 0.4, "cover"), "stalled", "20 new documents, which is 40.0% of"),
        (NewDocuments(0, 0.9, "cover"), "diminished", "no new document, and would have found 90"),
        (None, "diminished", "25 new documents, and cannot tell how many it has missed"),
    ],
)
def test_a_refresh_is_judged_by_its_share_of_the_new_documents(new, reason, said):
    evidence = of_1000(30, 50)
    evidence = replace(evidence, estimate=replace(evidence.estimate, new=new), round_finds=25)
    stop = conclude(evidence, 0.95, SPENT).stop
    assert stop.reason == reason and said in stop.detail
