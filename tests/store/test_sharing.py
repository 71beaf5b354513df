"""What several processes share through the database: locks, claims and hosts."""

import time
from contextlib import closing, suppress

import psycopg
import pytest
import trio

from crawler.store import hosts, locks, sources
from crawler.store.batch import Batch, OwnershipLost, write_batch
from crawler.store.database import ConnectionLost, Database
from crawler.store.migrate import ensure_ready
from crawler.store.threads import Store
from tests.store.writing import write
from tests.support.command import wait_until


def test_a_source_has_one_owner_at_a_time(database):
    with closing(locks.open_locks(database)) as one, closing(locks.open_locks(database)) as other:
        assert one.acquire(7) and not other.acquire(7) and other.acquire(8)
        assert sorted(other.holders()) == [7, 8]
        one.release(7)
        assert other.acquire(7)


def test_an_earlier_owner_cannot_write(database):
    source_id = write(database, sources.register, sources.GivenSource("a", "a", "https://a/", {}))
    earlier, later = (write(database, sources.claim, source_id, name) for name in "xy")
    write(database, write_batch, later, Batch(progress={"requests": 1}))
    with pytest.raises(OwnershipLost):
        write(database, write_batch, earlier, Batch(progress={"requests": 2}))


async def test_a_write_that_fails_takes_no_other_with_it(database):
    store, names = Store(database), []

    def add(connection, name):
        sources.register(connection, sources.GivenSource(name, name, f"https://{name}/", {}))
        if name == "b":
            raise OwnershipLost
        return name

    async def attempt(name):
        with suppress(OwnershipLost):
            names.append(await store.write(add, name))

    store.group_wait = 0.05
    async with trio.open_nursery() as nursery:
        for name in "abc":
            nursery.start_soon(attempt, name)
    stored = await store.read(lambda c: c.exec_driver_sql("SELECT name FROM sources").all())
    assert sorted(names) == sorted(name for (name,) in stored) == ["a", "c"]


def test_an_idle_owner_stops_sending_before_postgresql_frees_its_locks(postgres, monkeypatch):
    assert locks.RENEW_SECONDS < locks.LEASE_SECONDS < locks.IDLE_SECONDS
    monkeypatch.setattr(locks, "LEASE_SECONDS", 1)
    database = ensure_ready(Database(postgres.new_database()))
    with closing(database), closing(locks.open_locks(database)) as frozen:
        assert frozen.acquire(1)
        time.sleep(1.1)
        for act in (frozen.check, frozen.renew):
            with pytest.raises(ConnectionLost):
                act()


def test_a_write_left_half_sent_is_ended_and_no_other_session(postgres, monkeypatch):
    monkeypatch.setattr(locks, "IDLE_WRITE_SECONDS", 0)
    url = postgres.new_database()
    database = ensure_ready(Database(url))

    def rows_with_a_freeze_between():
        yield (1,)
        wait_until(lambda: other.renew() or can_lock_the_counter(), seconds=30)
        yield (2,)

    def can_lock_the_counter():
        return reader.exec_driver_sql(
            "SELECT count(*) = 0 FROM pg_locks WHERE relation = 'crawler_shared'::regclass"
            " AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
        ).scalar()

    with (
        closing(database),
        closing(locks.open_locks(database)) as other,
        database.reading() as reader,
        psycopg.connect(url) as analyst,
    ):
        analyst.execute("CREATE TABLE notes (line text)")
        with pytest.raises(ConnectionLost), database.writing() as frozen:
            frozen.exec_driver_sql("UPDATE crawler_shared SET daily_budget = 7")
            with suppress(psycopg.OperationalError), frozen.connection.cursor() as cursor:
                cursor.executemany("SELECT %s", rows_with_a_freeze_between())
        analyst.commit()
        assert write(database, sources.daily_budget) is None


def test_the_strictest_rate_binds_every_source_of_a_host(database):
    assert write(database, hosts.take_turn, "a:80", 1000, None)[0] == 0
    assert write(database, hosts.take_turn, "a:80", 0, None)[0] > 900
    assert write(database, hosts.take_turn, "a:81", 0, None) == (0, "", True)


def test_a_quota_and_a_pause_are_kept(database):
    causes = [write(database, hosts.take_turn, "a:80", 0, 2)[1] for _ in range(3)]
    assert causes == ["", "", "the next day's quota"]
    write(database, hosts.pause, "b:80", 1000)
    write(database, hosts.pause, "b:80", 1)
    assert write(database, hosts.take_turn, "b:80", 0, None)[0] > 900


def test_two_collections_on_one_host_get_two_names(database):
    listings = [sources.GivenSource(None, "a.org", f"https://a.org/{n}", {}) for n in (1, 2, 1)]
    names = [write(database, sources.add_to_daemon, listing) for listing in listings]
    assert names == ["a.org", "a.org-2", "a.org"]
