"""Registers whose widest query is not the whole, whose queries fail, or that hide some entries."""

from dataclasses import replace
from itertools import groupby

import pytest

from benchmarks.crawl import stop_of
from crawler.ending import StopReason
from crawler.query import Choice, Ending, Matching, Query
from crawler.strategy.interfaces import DISCOVERY, PageRequest
from crawler.strategy.registers.strategy import RegisterStrategy
from tests.strategy.test_registers import BY_NUMBER, NUMBERS, SMALL, box, harvest, renamed
from tests.support.register import entries

LISTS_ALL = replace(SMALL, lists_all=True, limit=600)
NO_TOTALS = replace(SMALL, totals=False, is_sorted=False)


def narrow_while(run, is_blank, is_shown):
    matches = run.site.matches
    run.site.matches = lambda q: [n for n in matches(q) if is_shown(n) or not is_blank(q)]


def fail_where(run, fails, ending=Ending.FAILED):
    page = run.site.page
    run.site.page = lambda q, number: ([], None, ending) if fails(q) else page(q, number)


def require_town(run):
    controls = run.site.controls
    register = replace(controls.register, required=("town",))
    run.strategy = RegisterStrategy(run.settings, replace(controls, register=register))


def in_two_towns(count):
    return [row | {"town": "AB"[n % 2]} for n, row in enumerate(entries(count))]


def named(run):
    return {(each.kind, each.effect) for each in run.strategy.next_move().omissions}


def assert_stays_finished(run, stop):
    run.restart()
    assert stop_of(run.strategy, run.strategy.next_move()).reason is stop.reason


def test_a_blank_search_that_nothing_exceeds_is_complete_after_a_few_more_queries():
    run = harvest(entries(203), LISTS_ALL)
    stop = run.run()
    assert (stop.reason, len(run.log)) == (StopReason.COMPLETE, 21 + 6)
    assert_stays_finished(run, stop)


@pytest.mark.parametrize("shown_of_ten", [2, 6, 9])
@pytest.mark.parametrize(
    "change", [{}, {"limit": 20}, {"is_sorted": False, "fields": box(Matching.PART)}]
)
def test_a_blank_search_that_shows_a_part_is_refuted_with_no_help(change, shown_of_ten):
    run = harvest(entries(403), replace(LISTS_ALL, **change))
    narrow_while(run, lambda query: not query.text, lambda n: n % 10 < shown_of_ten)
    stop = run.run()
    assert stop.reason is StopReason.DIMINISHED and run.coverage >= 0.95
    assert_stays_finished(run, stop)


def test_a_small_part_is_never_taken_for_the_whole_along_the_way():
    run = harvest(entries(403), replace(LISTS_ALL, is_sorted=False))
    narrow_while(run, lambda query: not query.text, lambda n: n % 5 == 0)
    while not run.run(len(run.log) + 1):
        assert (run.strategy.estimate().low or 0) <= run.coverage + 0.05


def test_a_larger_count_in_discovery_refutes_the_whole_list():
    run = harvest(entries(403), replace(BY_NUMBER, limit=600))
    narrow_while(run, lambda query: not query.ranges, lambda n: n < 103)
    run.send(PageRequest(Query("", NUMBERS), 1, DISCOVERY))
    assert run.run().reason is StopReason.DIMINISHED and run.coverage == 1


def test_one_entry_outside_the_list_refutes_it():
    run = harvest(entries(204), LISTS_ALL)
    narrow_while(run, lambda query: not query.text, lambda n: n > 0)
    run.send(PageRequest(Query(run.site.rows[0]["name"]), 1, DISCOVERY))
    assert run.run().reason is StopReason.DIMINISHED and run.coverage == 1


def test_a_select_may_show_more_than_a_blank_form():
    run = harvest(entries(403), replace(LISTS_ALL, fields=(), selects=("town",)))
    narrow_while(run, lambda query: not query.choices, lambda n: n < 103)
    assert run.run().reason is StopReason.DIMINISHED and run.coverage == 1


def test_a_blank_search_is_tested_under_a_select_that_must_be_set():
    run = harvest(in_two_towns(406), replace(LISTS_ALL, selects=("town",)))
    require_town(run)
    narrow_while(run, lambda query: not query.text, lambda n: n % 3 == 0)
    assert run.run().reason is StopReason.DIMINISHED and run.coverage >= 0.95


@pytest.mark.parametrize("ending", [Ending.FAILED, Ending.REJECTED])
@pytest.mark.parametrize("habits", [SMALL, NO_TOTALS])
def test_one_start_that_fails_is_gone_round(habits, ending):
    run = harvest(entries(500), habits)
    fail_where(run, lambda query: query.text == "s", ending)
    stop = run.run()
    assert stop.reason is StopReason.DIMINISHED and run.coverage >= 0.95
    assert_stays_finished(run, stop)


@pytest.mark.parametrize("ending", [Ending.FAILED, Ending.REJECTED])
@pytest.mark.parametrize("change", [{}, {"ranges": NUMBERS, "selects": ("town",)}])
def test_a_start_with_no_way_round_leaves_the_coverage_unknown(change, ending):
    run = harvest(entries(500), replace(SMALL, **change))
    fail_where(run, lambda query: query.text.startswith("s"), ending)
    stop = run.run(1000)
    assert stop.reason is StopReason.STALLED and run.strategy.estimate().coverage is None
    assert (("rejected query", "gap") in named(run)) == (ending is Ending.REJECTED)
    assert sum(answer.ending is ending for _, answer in run.log) <= (7 if change else 3)
    assert_stays_finished(run, stop)


def test_another_control_leads_round_starts_that_fail():
    run = harvest(entries(500), replace(NO_TOTALS, selects=("town",)))
    fail_where(run, lambda query: query.text.startswith("s") and not query.choices)
    assert run.run().reason is StopReason.DIMINISHED and run.coverage >= 0.95


def test_a_shorter_start_s_total_bounds_what_fails():
    run = harvest(entries(500), replace(SMALL, is_sorted=False))
    fail_where(run, lambda query: query.text.startswith("sa"))
    stop = run.run()
    assert stop.reason is StopReason.DIMINISHED
    assert run.strategy.estimate().low <= run.coverage <= run.strategy.estimate().high < 1
    assert "splits" not in stop.detail


def test_a_failed_part_of_a_name_hides_nothing_that_other_parts_find():
    run = harvest(entries(300), replace(NO_TOTALS, fields=box(Matching.PART, 2)))
    fail_where(run, lambda query: query.text.startswith("st"))
    assert run.run().reason is StopReason.DIMINISHED and run.coverage >= 0.95


def test_a_span_that_fails_is_read_in_halves():
    run = harvest(entries(503), replace(BY_NUMBER, totals=False))
    run.run(40)
    unlucky = run.strategy.next_move().query
    fail_where(run, lambda query: query == unlucky)
    assert run.run().reason is StopReason.DIMINISHED and run.coverage == 1


@pytest.mark.parametrize("totals", [True, False])
def test_a_range_that_keeps_failing_is_given_up_and_not_taken_for_empty(totals):
    run = harvest(entries(503), replace(BY_NUMBER, totals=totals))
    fail_where(run, lambda query: any(part.low > 900 for part in query.ranges))
    stop = run.run()
    assert stop.reason is StopReason.STALLED
    assert run.strategy.estimate().coverage == (run.coverage if totals else None)
    failures = groupby(answer.ending is Ending.FAILED for _, answer in run.log)
    assert max(len(list(row)) for has_failed, row in failures if has_failed) < 12
    assert_stays_finished(run, stop)


@pytest.mark.parametrize("ending", [Ending.FAILED, Ending.REJECTED])
def test_a_value_that_fails_is_not_taken_for_empty(ending):
    habits = replace(NO_TOTALS, fields=(), lists_all=True, selects=("town",), limit=60)
    alone, helped = (harvest(entries(400), replace(habits, fields=f)) for f in ((), SMALL.fields))
    for run in (alone, helped):
        fail_where(run, lambda q: q == Query("", choices=(Choice("town", "Town C"),)), ending)
    assert alone.run().reason is StopReason.STALLED
    assert alone.strategy.estimate().coverage is None
    assert helped.run().reason is StopReason.DIMINISHED and helped.coverage >= 0.95


@pytest.mark.parametrize("no_value", ["", None])
def test_entries_with_no_value_in_a_select_that_must_be_set_are_asked_for(no_value):
    rows = in_two_towns(206) + [row | {"town": no_value} for row in entries(53)]
    run = harvest(rows, replace(LISTS_ALL, selects=("town",)))
    require_town(run)
    assert run.run().reason is StopReason.DIMINISHED
    assert (run.coverage == 1) == (no_value == "") == (not named(run))


@pytest.mark.parametrize("quote", "\"'")
def test_names_that_begin_with_a_quote_are_found(quote):
    run = harvest(renamed(lambda n, name: quote + name + quote), NO_TOTALS)
    assert run.run().reason is StopReason.DIMINISHED and run.coverage >= 0.95


def test_unusual_starts_are_tried_under_a_select_that_must_be_set():
    rows = [r | {"name": "#" * (n < 60) + r["name"]} for n, r in enumerate(in_two_towns(300))]
    run = harvest(rows, replace(NO_TOTALS, selects=("town",)))
    require_town(run)
    assert run.run().reason is StopReason.DIMINISHED and run.coverage >= 0.95


def test_known_names_that_begin_with_a_wildcard_are_a_gap():
    run = harvest(renamed(lambda n, name: "*" + name), replace(NO_TOTALS, lists_all=True))
    assert run.run().reason is StopReason.STALLED
    assert ("unsearchable", "gap") in named(run)


def test_a_restart_forgets_no_overflow_that_nothing_splits():
    run = harvest(renamed(lambda n, name: "Smith", 150), SMALL)
    stop = run.run()
    assert stop.reason is StopReason.STALLED
    assert_stays_finished(run, stop)
