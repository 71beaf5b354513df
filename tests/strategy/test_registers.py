import random
from dataclasses import replace

import pytest

from benchmarks.crawl import stop_of
from benchmarks.register_site import Habits, MemoryHarvest, MemoryRegister, a_to_z
from crawler.ending import StopReason
from crawler.query import Ending, Matching, Query, Range, TextField
from crawler.strategy.interfaces import DISCOVERY, PageAnswer, PageRequest
from tests.support.register import entries

NUMBERS = (Range("size", 0, 2 * 10**9),)
SMALL = Habits(limit=20, page_size=10)
BY_NUMBER = replace(SMALL, fields=(), ranges=NUMBERS, lists_all=True)


def box(match, shortest=1, **rules):
    return (TextField(None, "name", match, shortest, **rules),)


def harvest(rows, habits):
    return MemoryHarvest(MemoryRegister(rows, habits))


@pytest.mark.parametrize(
    "habits",
    [
        SMALL,
        replace(SMALL, totals=False),
        replace(SMALL, is_sorted=False, caps_totals=True),
        replace(SMALL, refuses=True, totals=False),
        replace(SMALL, fields=box(Matching.WORD_START), is_sorted=False, totals=False),
        pytest.param(replace(SMALL, fields=box(Matching.PART, 3)), marks=pytest.mark.slow),
    ],
)
def test_a_walk_reaches_its_target_and_its_range_holds(habits):
    run = harvest(entries(600), habits)
    assert run.run().reason is StopReason.DIMINISHED
    estimate = run.strategy.estimate()
    assert 0.95 <= estimate.low <= run.coverage <= estimate.high


def test_a_sorted_register_takes_fewer_queries_than_a_to_z():
    run = harvest(entries(1500), SMALL)
    run.run()
    assert run.sessions_to_95 < 0.6 * a_to_z(run.site)[0]
    assert run.strategy.findings()["sorted by"] == "name"
    assert run.strategy.findings()["return limit"] == 20


@pytest.mark.parametrize("count", [503, 500])
def test_a_range_is_complete_once_its_parts_add_up_to_the_total(count):
    run = harvest(entries(count), BY_NUMBER)
    assert run.run().reason is StopReason.COMPLETE
    assert run.coverage == 1 and len(run.log) < 2 * count / SMALL.page_size


@pytest.mark.parametrize("change", [{"totals": False}, {"caps_totals": True}])
def test_without_a_true_total_a_range_is_never_called_complete(change):
    run = harvest(entries(500), replace(BY_NUMBER, **change))
    assert run.run().reason is not StopReason.COMPLETE
    assert run.coverage == 1


@pytest.mark.parametrize("totals", [True, False])
def test_entries_with_no_value_in_the_range_are_not_passed_over_in_silence(totals):
    rows = [row | {"size": None} if n % 4 == 0 else row for n, row in enumerate(entries(503))]
    run = harvest(rows, replace(BY_NUMBER, totals=totals))
    assert run.run().reason is StopReason.STALLED
    assert run.strategy.estimate().low <= run.coverage < 0.8
    with_select = harvest(rows, replace(BY_NUMBER, totals=totals, selects=("town",)))
    with_select.run()
    assert with_select.coverage > run.coverage


@pytest.mark.parametrize("habits", [SMALL, replace(SMALL, totals=False, refuses=True)])
def test_a_shared_name_is_named_unless_another_control_splits_it(habits):
    rows = [row | {"name": "Smith"} if n < 150 else row for n, row in enumerate(entries(500))]
    alone = harvest(rows, habits)
    stop = alone.run()
    assert stop.reason is StopReason.STALLED and "'smith'" in stop.detail
    helped = harvest(rows, replace(habits, ranges=NUMBERS))
    assert helped.run().reason is StopReason.DIMINISHED and helped.coverage >= 0.95


def test_accents_are_no_longer_typed_once_the_site_is_seen_to_ignore_them():
    rows = [row | {"name": row["name"].replace("o", "ö")} for row in entries(600)]
    run = harvest(rows, SMALL)
    controls = run.site.controls
    cautious = replace(controls.register, fields=box(Matching.START, accents_count=True))
    run.strategy = type(run.strategy)(run.settings, replace(controls, register=cautious))
    run.run()
    assert run.coverage >= 0.95
    assert sum("ö" in request.query.text for request, _ in run.log) <= 2


@pytest.mark.parametrize("habits", [SMALL, replace(SMALL, is_sorted=False), BY_NUMBER])
def test_a_restart_repeats_no_page_and_a_finished_harvest_stays_finished(habits):
    run, chance = harvest(entries(600), habits), random.Random(1)
    while not (stop := run.run(len(run.log) + chance.randint(20, 90))):
        run.restart()
    pages = [(request.query, request.page) for request, _ in run.log]
    assert len(set(pages)) == len(pages) and run.coverage >= 0.95
    run.restart()
    assert stop_of(run.strategy, run.strategy.next_move()).reason is stop.reason


def test_a_page_that_failed_is_gone_on_from_when_it_is_answered():
    run = harvest(entries(103), replace(BY_NUMBER, ranges=(), limit=200))
    run.run(3)
    failed = run.strategy.next_move()
    run.strategy.observe(failed, PageAnswer((), None, Ending.FAILED))
    assert run.run().reason is StopReason.STALLED
    run.send(failed)
    assert run.run().reason is StopReason.COMPLETE


def test_a_blank_search_that_shows_only_the_latest_entries_is_not_the_whole():
    run = harvest(entries(600), replace(SMALL, lists_all=True))
    matches = run.site.matches
    run.site.matches = lambda query: matches(query) if query.text else list(range(7))
    run.send(PageRequest(Query("m"), 1, DISCOVERY))
    assert run.run().reason is StopReason.DIMINISHED and run.coverage >= 0.95


def renamed(rename, count=100):
    return [
        row | {"name": rename(n, row["name"])} if n < count else row
        for n, row in enumerate(entries(500))
    ]


CYRILLIC = str.maketrans("abdefghiklmnoprstuv", "абдефгхиклмнопрстув")


@pytest.mark.parametrize("change", [{}, {"totals": False}, {"totals": False, "refuses": True}])
@pytest.mark.parametrize(
    "rename",
    [
        lambda n, name: "#@«ÉÖŁ"[n % 6] + name.lower(),
        lambda n, name: "Ö" + name.lower(),
        lambda n, name: name.lower().translate(CYRILLIC),
    ],
)
def test_names_that_begin_as_no_known_one_does_are_found(rename, change):
    habits = replace(SMALL, fields=box(Matching.START, accents_count=True), **change)
    run = harvest(renamed(rename), habits)
    assert run.run().reason is StopReason.DIMINISHED and run.coverage >= 0.95


def test_a_restart_among_the_unusual_starts_loses_none():
    run = harvest(renamed(lambda n, name: "#@«ØŁ"[n % 5] + name.lower()), SMALL)
    while not run.run(len(run.log) + 15):
        run.restart()
    assert run.coverage >= 0.95
    assert len({(request.query, request.page) for request, _ in run.log}) == len(run.log)


def test_a_site_that_ignores_the_case_of_a_to_z_only_is_sent_capitals():
    run = harvest(renamed(lambda n, name: "Ø" + name.lower()), SMALL)
    matches = run.site.matches
    run.site.matches = lambda query: [] if query.text.startswith("ø") else matches(query)
    run.run()
    assert run.coverage >= 0.95


def test_a_mark_that_the_site_drops_is_not_walked():
    run = harvest(entries(500), SMALL)
    matches = run.site.matches
    run.site.matches = lambda query: matches(Query("".join(filter(str.isalnum, query.text))))
    assert run.run().reason is StopReason.DIMINISHED
    assert len({r.query for r, _ in run.log if not r.query.text[0].isalnum()}) == 1


def test_a_shared_name_is_named_where_its_entries_have_no_value_to_split_by():
    rows = renamed(lambda n, name: "Smith", 150)
    rows[:80] = [row | {"size": None} for row in rows[:80]]
    stop = harvest(rows, replace(SMALL, ranges=NUMBERS)).run()
    assert stop.reason is StopReason.STALLED and "'smith'" in stop.detail


@pytest.mark.parametrize("totals", [True, False])
def test_entries_that_lack_every_value_are_not_hidden_by_a_second_control(totals):
    blank = {"size": None, "town": None}
    rows = [row | blank if n % 4 == 0 else row for n, row in enumerate(entries(500))]
    run = harvest(rows, replace(BY_NUMBER, totals=totals, selects=("town",)))
    assert run.run().reason is StopReason.STALLED
    assert run.strategy.estimate().low <= run.coverage < 0.8


def test_a_round_total_is_the_least_that_there_are():
    rows = entries(500)
    rows[400:] = [row | {"size": None} for row in rows[400:]]
    run = harvest(rows, replace(BY_NUMBER, is_sorted=False))
    assert run.run().reason is StopReason.STALLED
    assert run.strategy.estimate().high == run.coverage == 0.8


def test_an_overflow_with_no_total_is_taken_to_hide_as_many_as_it_shows():
    run = harvest(renamed(lambda n, name: "Smith", 150), replace(SMALL, totals=False))
    run.run()
    assert run.strategy.estimate().size >= len(run.numbers) + SMALL.limit


LISTED = replace(SMALL, fields=box(Matching.PART), lists_all=True, limit=600)


@pytest.mark.parametrize("can_jump", [True, False])
@pytest.mark.parametrize("totals", [True, False])
def test_a_list_with_a_round_total_or_none_is_checked_by_counting_pieces(totals, can_jump):
    run = harvest(entries(500), replace(LISTED, totals=totals))
    run.strategy.controls = replace(run.site.controls, can_jump=can_jump)
    stop = run.run()
    assert (stop.reason, run.coverage) == (StopReason.DIMINISHED, 1)
    assert len(run.log) < (60 if totals or can_jump else 90)
    assert 0.95 <= run.strategy.estimate().low < 1
    run.restart()
    run.strategy.controls = replace(run.site.controls, can_jump=can_jump)
    assert stop_of(run.strategy, run.strategy.next_move()) == stop


@pytest.mark.parametrize("can_jump", [True, False])
@pytest.mark.parametrize("totals", [True, False])
def test_a_list_that_is_cut_off_in_silence_fails_that_check(totals, can_jump):
    run = harvest(entries(660), replace(LISTED, totals=totals, caps_totals=True))
    run.strategy.controls = replace(run.site.controls, can_jump=can_jump)
    while run.coverage < 0.93:
        assert not run.run(len(run.log) + 20) or run.coverage >= 0.93
