"""Later rounds on registers in memory."""

from dataclasses import replace
from datetime import date

import pytest

from benchmarks.register_site import Habits, MemoryHarvest, MemoryRegister
from crawler.numbering import Series
from crawler.query import Controls, Ending, Range, Register
from crawler.strategy.interfaces import StrategySettings

TODAY = date(2025, 6, 1)
FILED = Range("filed", date(1900, 1, 1).toordinal(), date(2100, 1, 1).toordinal())
BY_DATE = Habits(
    fields=(), ranges=(FILED,), lists_all=True, is_sorted=False, limit=30, page_size=10
)


class Dated(MemoryRegister):
    @property
    def controls(self):
        return replace(super().controls, dates=frozenset(["filed"]), today=TODAY)


class Numbered(MemoryRegister):
    controls = Controls(register=Register(series=(Series("C-{nnnn}", ((0, 7),)),)), today=TODAY)

    def page(self, query, number):
        return (
            [n for n, row in enumerate(self.rows) if row["name"] == query.text],
            None,
            Ending.LAST,
        )


def filed(days_ago):
    return [{"name": "entry", "filed": TODAY.toordinal() - days} for days in days_ago]


def refresh(run, added, most=10**6):
    """Returns the round's sessions."""
    start = len(run.log)
    run.site.rows += added
    run.site.matches.cache_clear()
    run.strategy.new_round()
    run.stop = run.run(start + most)
    return len(run.log) - start


@pytest.mark.parametrize("totals", [True, False])
def test_only_the_latest_dates_are_searched_again(totals):
    run = MemoryHarvest(Dated(filed(range(40, 4040, 4)), replace(BY_DATE, totals=totals)))
    run.run()
    first = len(run.log)
    for added in (filed(range(20, 40)), [], filed(range(20))):
        assert refresh(run, added) < first / 4
        assert (run.coverage, run.stop.reason) == (1, "diminished")
        assert run.strategy.estimate().new.found == len(added)


@pytest.mark.parametrize(("totals", "days_ago"), [(True, [2001]), (False, range(201, 4000, 90))])
def test_entries_with_old_dates_are_found_by_the_total_or_the_audit(totals, days_ago):
    run = MemoryHarvest(Dated(filed(range(40, 4040, 4)), replace(BY_DATE, totals=totals)))
    run.run()
    refresh(run, filed(days_ago))
    assert run.coverage == 1


def test_counting_goes_on_from_the_last_number():
    def numbered(counters):
        return [{"name": f"C-{counter:04}"} for counter in counters if counter % 9]

    run = MemoryHarvest(Numbered(numbered(range(1, 600)), replace(BY_DATE, ranges=())))
    run.run()
    assert refresh(run, numbered(range(600, 630))) < 110
    assert (run.coverage, run.stop.reason) == (1, "diminished")


def test_a_round_that_is_cut_short_is_taken_up_by_the_next():
    site = MemoryRegister(filed(range(40, 4040, 4)), replace(BY_DATE, totals=False))  # no dates
    run = MemoryHarvest(site, StrategySettings(round_sessions=50))
    run.run()
    refresh(run, filed(range(1, 4000, 90)), most=50)
    for _ in range(8):
        if not run.stop:
            refresh(run, [], most=50)
    assert run.coverage == 1 and run.strategy.estimate().new.share is None
