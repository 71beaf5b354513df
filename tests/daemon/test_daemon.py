import json
import resource
import signal
import time
import urllib.request
from contextlib import closing
from datetime import timedelta

import pytest
import trio

from crawler.daemon import source_task, worker
from crawler.daemon.budget import allot
from crawler.daemon.source_task import recheck_after
from crawler.store.database import Database
from crawler.store.sources import Due
from tests.support.command import wait_until
from tests.support.library import Library, generate_books
from tests.support.postgres import free_port
from tests.support.server import Reply


def column(crawler, name, what):
    return crawler.value(f"SELECT {what} FROM sources WHERE name = '{name}'")


@pytest.mark.slow
def test_sources_are_added_paused_resumed_and_removed_while_it_runs(crawler_on_both):
    crawler = crawler_on_both
    daemon = crawler.start("run")
    with Library(2000) as site:
        crawler.run("add", site.url, "--name", "books", "--rate", 30)
        wait_until(lambda: column(crawler, "books", "documents"))
        crawler.run("pause", "books")
        sent = len(site.asked)
        time.sleep(1.5)
        assert (crawler.status()["state"], crawler.status()["requests"]) == ("paused", sent)
        assert len(site.asked) == sent
        crawler.run("resume", "books")
        wait_until(lambda: len(site.asked) > sent + 5)
        crawler.run("remove", "books")
        assert crawler.status()["state"] == "removed"
        assert crawler.value("SELECT count(*) FROM documents") > 0
        crawler.run("remove", "books", "--delete-documents")
        assert crawler.value("SELECT count(*) FROM crawler_documents") == 0
    daemon.send_signal(signal.SIGTERM)
    assert daemon.wait() == 0 and "Traceback" not in daemon.log.read_text()


@pytest.mark.slow
def test_a_broken_source_stalls_no_other_and_goes_on_by_itself(crawler, library):
    with Library() as broken:
        broken.intercept = lambda asked: Reply("<h1>Forbidden</h1>", 403)
        (crawler.folder / "all").mkdir()
        crawler.source_file(f'url = "{library.api}"', "all/good.toml")
        crawler.source_file(f'url = "{broken.api}"', "all/broken.toml")
        crawler.source_file(f'url = "{library.api}&k=${{KEY}}"', "all/keyless.toml")
        crawler.env["KEY"] = "set here, but not for the daemon"
        crawler.run("add", "all", "--rate", 0)
        del crawler.env["KEY"]
        assert "The daemon is down" in crawler.run("status", "--check", expect=1).stdout
        crawler.start("run")
        wait_until(lambda: crawler.value("SELECT count(stop_reason) FROM sources") == 3)
        assert column(crawler, "good", "documents") > 110
        assert "variable KEY" in crawler.run("status", "--check", expect=4).stdout
        broken.intercept = lambda asked: None
        wait_until(lambda: column(crawler, "broken", "documents") > 110)


@pytest.mark.slow
def test_a_frozen_daemon_fails_the_check(crawler_on_both, library):
    crawler = crawler_on_both
    crawler.run("add", library.url, "--rate", 0.5)
    daemon = crawler.start("run")
    wait_until(lambda: library.asked)
    crawler.run("status", "--check")
    daemon.send_signal(signal.SIGSTOP)
    wait_until(lambda: crawler.run("status", "--check", expect=None).returncode == 1, seconds=60)
    shown = crawler.run("status", "--check", expect=1).stdout
    # PostgreSQL soon ends a frozen daemon's session, and then it is down like any other.
    assert "is frozen" in shown or ("is down" in shown and "://" in crawler.db)
    assert (crawler.status()["state"], crawler.status()["daemons"]) == ("queued", 0)
    daemon.send_signal(signal.SIGCONT)
    wait_until(lambda: crawler.run("status", "--check", expect=None).returncode == 0)


@pytest.mark.slow
def test_more_sources_than_open_files_are_all_harvested(crawler):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 400))

    with Library(30) as site:
        urls = [f"{site.api}&shelf={number}" for number in range(220)]
        crawler.run("add", *urls, "--rate", 0, "--max-documents", 1)
        daemon = crawler.start("run", preexec_fn=limit_files)
        stopped = "SELECT count(stop_reason) FROM sources"
        wait_until(lambda: daemon.poll() is not None or crawler.value(stopped) == len(urls), 600)
    assert daemon.poll() is None, daemon.log.read_text()
    assert crawler.value("SELECT count(*) FROM sources WHERE documents > 0") == len(urls)
    assert "13 sources at once" in daemon.log.read_text()


@pytest.mark.parametrize("hindrance", ["TURN_SECONDS", "IDLE_TURN_SECONDS"])
async def test_sources_that_do_not_all_fit_take_turns(crawler, library, monkeypatch, hindrance):
    monkeypatch.setattr(worker, "make_room_for_sources", lambda: 1)
    monkeypatch.setattr(source_task, hindrance, 0)
    with Library(5000) as endless:
        hour = (time.gmtime().tm_hour + 12) % 24
        closed = f'hours = "{hour:02}:00-{hour:02}:01"' if hindrance == "IDLE_TURN_SECONDS" else ""
        crawler.run("add", crawler.source_file(f'url = "{endless.api}"\nrate = 10\n{closed}'))
        crawler.run("add", library.api, "--rate", 0)
        with closing(Database(crawler.db)) as database:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(worker.Worker(database).serve)
                await trio.to_thread.run_sync(wait_until, lambda: library.asked)
                nursery.cancel_scope.cancel()
    assert column(crawler, "source", "stop_reason") is None
    assert bool(column(crawler, "source", "documents")) != bool(closed)


def test_a_blocked_source_is_checked_at_growing_intervals():
    waits = [recheck_after(times) for times in (1, 2, 3, 10_000)]
    assert waits == [timedelta(seconds=s) for s in (15, 30, 60, 6 * 3600)]


@pytest.mark.slow
def test_rounds_follow_the_schedule(crawler, library):
    crawler.run(
        "add", crawler.source_file(f'url = "{library.api}"\nrate = 0\nrefresh.every = "2s"')
    )
    crawler.start("run")
    wait_until(lambda: column(crawler, "source", "stop_reason"))
    library.stock(library.books | generate_books(20, seed=5, first=500))
    wait_until(lambda: column(crawler, "source", "documents") > 130)
    assert column(crawler, "source", "round") > 1


@pytest.mark.slow
def test_a_daily_quota_survives_a_restart(crawler, library):
    crawler.run("add", crawler.source_file(f'url = "{library.url}"\nrate = 0\ndaily_quota = 25'))
    day = time.time() // 86400
    for _ in range(2):
        daemon = crawler.start("run")
        wait_until(lambda log=daemon.log: "waiting for the next day" in log.read_text())
        daemon.terminate()
        assert daemon.wait() == 0
    assert len(library.asked) == 25 or time.time() // 86400 != day


@pytest.mark.slow
def test_logs_health_metrics_and_a_second_daemon(crawler, library):
    port = free_port()
    crawler.run("add", library.api, "--name", 'a "b"', "--rate", 0)
    daemon = crawler.start("run", "--json-logs", "--metrics-port", port)
    wait_until(lambda: "stop_reason" in daemon.log.read_text())
    assert "SQLite serves only one" in crawler.run("run", expect=1).stderr
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    health, metrics = (
        direct.open(f"http://127.0.0.1:{port}/{page}").read().decode()
        for page in ("healthz", "metrics")
    )
    assert health == "ok\n"
    assert f'crawler_requests_total{{source="a \\"b\\""}} {len(library.asked)}.0' in metrics
    entries = [json.loads(line) for line in daemon.log.read_text().splitlines()]
    assert entries[-1]["source"] == 'a "b"' and entries[-1]["requests"] == len(library.asked)
    crawler.run("status", "--check")


def test_add_takes_all_or_nothing_and_keeps_no_secret(crawler):
    good = crawler.source_file('url = "https://example.org/"', "good.toml")
    bad = crawler.source_file('url = "https://example.com/"\nsign_in.token = "hunter2"', "bad.toml")
    refusal = crawler.run("add", good, bad, expect=2).stderr
    assert "${VARIABLE}" in refusal and "hunter2" not in refusal
    assert crawler.sql("SELECT name FROM sources") is None


def test_a_budget_goes_where_requests_bring_most_and_starves_none():
    def due(source_id, gain, rate=1.0, waiting=None):
        return Due(source_id, "", 0, gain, waiting, rate)

    sources = [due(1, 0.1), due(2, 5.0), due(3, 1.0), due(4, 9.0, waiting="the allowed hours")]
    rates = allot(2 * 86400, sources)
    assert rates == pytest.approx({1: 0.1, 2: 1.0, 3: 0.8, 4: 0.1})


@pytest.mark.slow
def test_a_running_daemon_keeps_to_the_budget(crawler):
    with Library(3000) as one, Library(3000) as other:
        crawler.run("add", one.url, other.url, "--rate", 0)
        crawler.run("budget", 20 * 86400)
        crawler.start("run")
        wait_until(lambda: min(len(one.asked), len(other.asked)) > 12)
        times = sorted(asked.at for asked in one.asked + other.asked)
    assert len(times) <= 20 * (times[-1] - times[0]) + 10
