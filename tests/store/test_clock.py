"""A clock that is set. Moving the stored times ahead is the same as setting it back."""

import os
import time
from contextlib import closing
from datetime import timedelta

import pytest
import sqlalchemy as sa

from crawler.harvest.locking import StoredLedger
from crawler.store import hosts, locks, schema, sources
from crawler.store.threads import Store
from crawler.web.gate import Gate
from crawler.web.pacing import Pace, Pacer
from tests.store.writing import write
from tests.support.command import wait_until
from tests.support.library import Library

HOUR = 3600


def set_back(database, seconds):
    with database.writing() as connection:
        times = schema.hosts.c["last_sent", "paused_until", "strictest_until"]
        later = {column.name: column + seconds for column in times}
        later["day"] = schema.hosts.c.day + seconds // hosts.DAY
        connection.execute(sa.update(schema.hosts).values(later))
        for table in (schema.sources, schema.progress, schema.documents):
            for column in (each for each in table.c if isinstance(each.type, sa.DateTime)):
                for moment in set(connection.scalars(sa.select(column))) - {None}:
                    moved = {column: moment + timedelta(seconds=seconds)}
                    connection.execute(sa.update(table).where(column == moment).values(moved))


def test_a_harvest_with_a_rate_goes_on_and_a_refresh_sees_a_change(crawler_on_both, database):
    crawler = crawler_on_both
    with Library(20) as site:
        crawler.run("harvest", site.url, "--rate", 500)
        set_back(database, HOUR)
        site.stock(site.books | {7: (site.books[7][0], f"{site.books[7][1]} herons")})
        crawler.run("harvest", site.url, "--rate", 500, "--refresh")
    assert crawler.value("SELECT count(*) FROM documents WHERE text LIKE '%herons%'") == 1


def test_a_pause_keeps_its_length(database):
    write(database, hosts.pause, "a:80", 1000)
    set_back(database, HOUR)
    assert 900 < write(database, hosts.take_turn, "a:80", 0, None)[0] < 1001
    set_back(database, -1001)
    assert write(database, hosts.take_turn, "a:80", 0, None)[0] == 0


def test_a_rate_still_binds_and_then_lapses(database):
    write(database, hosts.take_turn, "a:80", 1000, None)
    set_back(database, HOUR)
    assert 900 < write(database, hosts.take_turn, "a:80", 0, None)[0] < 1001
    set_back(database, -1001 - hosts.STRICTEST_LASTS)
    assert write(database, hosts.take_turn, "a:80", 0, None) == (0, "", True)


def test_an_earlier_day_brings_no_new_quota_and_the_next_does(database):
    write(database, hosts.take_turn, "a:80", 0, 1)
    set_back(database, 30 * hosts.DAY)
    assert 0 < write(database, hosts.take_turn, "a:80", 0, 1)[0] <= hosts.DAY
    set_back(database, -hosts.DAY)
    assert write(database, hosts.take_turn, "a:80", 0, 1)[0] == 0


def test_a_source_that_was_due_stays_due(database):
    def is_due():
        return write(database, sources.is_due, 1) and len(write(database, sources.due)) == 1

    write(database, sources.add_to_daemon, sources.GivenSource("a", "a", "https://a/", {}))
    set_back(database, HOUR)
    assert is_due()
    stop, next_run = (schema.now() + timedelta(days=days) for days in (-3, 4))
    write(database, sa.Connection.execute, sa.update(schema.progress).values(stopped_at=stop))
    write(database, sources.update, 1, {"next_run_at": next_run})
    assert not is_due()
    write(database, sources.set_schedule, 1, schema.Schedule.ACTIVE)
    set_back(database, HOUR)
    assert is_due()


@pytest.mark.slow
def test_the_daemon_refreshes_on_its_schedule(crawler_on_both, database):
    def rounds():
        return crawler.value("SELECT round FROM crawler_progress WHERE stopped_at IS NOT NULL") or 0

    crawler = crawler_on_both
    with Library(20) as site:
        file = crawler.source_file(f'url = "{site.api}"\nrate = 0\n[refresh]\nevery = "1s"')
        crawler.harvest(file)
        crawler.run("add", file)
        before = rounds()
        write(database, sources.update, 1, {"next_run_at": schema.now() + timedelta(seconds=1)})
        set_back(database, HOUR)
        crawler.start("run")
        wait_until(lambda: rounds() > before, 60)


def test_a_frozen_process_is_still_noticed(tmp_path):
    with closing(locks.FileLocks(tmp_path / "a.db")) as held:
        held.acquire(1)
        os.utime(tmp_path / "a.db-locks" / "1", (time.time() + HOUR,) * 2)
        assert held.unrenewed() == [1]
        held.renew()
        assert held.unrenewed() == []


def test_a_wait_is_shown_with_its_new_end_and_no_longer_than_it_lasts(monkeypatch):
    gate, clock = Gate(), time.time
    gate.note_wait("a pause", 600)
    shown = gate.waiting_for
    monkeypatch.setattr(time, "time", lambda: clock() - HOUR)
    gate.note_wait("a pause", 600)
    assert gate.waiting_for < shown
    monkeypatch.setattr(time, "time", lambda: clock() - 2 * HOUR)
    gate.admit()
    assert gate.waiting_for is None


async def test_a_clock_set_forward_cuts_no_pause_short(database, autojump_clock):
    pacer, gate = Pacer(StoredLedger(Store(database))), Gate()
    await pacer.pause("a:80", 600, gate)
    set_back(database, -HOUR)
    await pacer.wait_turn("a:80", Pace(1), gate)
    assert autojump_clock.current_time() >= 600
