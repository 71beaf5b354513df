"""However a harvest ends, nothing committed is lost and the same command resumes."""

import os
import resource
import signal
import sqlite3
import threading
from collections import Counter
from contextlib import closing

import pytest

from crawler.harvest.state.writer import MOST_UNCOMMITTED
from crawler.web.pacing import AT_ONCE
from tests.support.command import Crawler, wait_until
from tests.support.kills import check, survive_kills
from tests.support.library import Library
from tests.support.server import Reply

pytestmark = pytest.mark.slow

HELD = "SELECT count(*) FROM documents"


@pytest.fixture
def site():
    with Library(400) as library:
        yield library


def hold_up_at(site, requests):
    """Makes the site keep every later request waiting until the event is set."""
    release = threading.Event()
    site.intercept = lambda asked: len(site.asked) > requests and not release.wait(120)
    return release


def test_kills_lose_and_double_nothing(crawler_on_both, site):
    stored = survive_kills(crawler_on_both, site, kills=5)
    assert len(stored) >= 368
    assert len(site.asked_for("/book/")) <= len(stored) + 5 * (AT_ONCE + MOST_UNCOMMITTED)
    frequency = crawler_on_both.value("SELECT document_frequency FROM terms WHERE term = 'river'")
    assert frequency == sum("river" in text.lower().split() for _, text, _ in stored)


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_drains(crawler, site, sent):
    release = hold_up_at(site, 60)
    process = crawler.start("harvest", site.url, "--rate", "0")
    wait_until(lambda: len(site.asked) > 60)
    os.killpg(process.pid, sent)
    wait_until(lambda: "in flight" in process.log.read_text())
    release.set()
    assert process.wait() == 128 + sent
    status = crawler.status()
    assert (status["state"], status["requests"]) == ("interrupted", len(site.asked))
    assert status["failed_documents"] == 0
    crawler.harvest(site.url)
    assert max(Counter(asked.path for asked in site.asked_for("/book/")).values()) == 1


def test_a_second_harvest_is_refused_and_a_second_signal_quits(crawler_on_both, site):
    crawler, release = crawler_on_both, hold_up_at(site, 60)
    process = crawler.start("harvest", site.url, "--rate", "0")
    wait_until(lambda: len(site.asked) > 60)
    refusal = crawler.harvest(site.url, expect=1).stderr
    assert "already being harvested" in refusal and str(process.pid) in refusal
    assert crawler.status()["state"] == "running"
    process.send_signal(signal.SIGINT)
    wait_until(lambda: "in flight" in process.log.read_text())
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130
    release.set()


def test_retry_after_survives_a_kill(crawler, site):
    refusal = Reply(status=429, headers={"Retry-After": "3600"})
    site.intercept = lambda asked: refusal if len(site.searches) == 15 else None
    first = crawler.start("harvest", site.api, "--rate", "0")
    wait_until(lambda: crawler.value("SELECT max(paused_until) FROM crawler_hosts"))
    first.kill()
    first.wait()
    sent = len(site.asked)
    second = crawler.start("harvest", site.api, "--rate", "0")
    wait_until(lambda: "waiting for the pause" in second.log.read_text())
    assert len(site.asked) == sent and crawler.status()["state"] == "waiting"


def test_a_full_disk_ends_with_a_message(crawler, site):
    crawler.harvest(site.url, "--max-documents", 20)
    committed = check(crawler, site, set())
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (700_000, 700_000))  # noqa: E731
    assert "disk space" in crawler.harvest(site.url, expect=1, preexec_fn=limit).stderr
    committed = check(crawler, site, committed)
    crawler.harvest(site.url)
    assert len(check(crawler, site, committed)) >= 368
    assert crawler.value("PRAGMA integrity_check") == "ok"


def test_a_long_reader_holds_nothing_up(crawler, site):
    crawler.harvest(site.api, "--max-documents", 20)
    with closing(sqlite3.connect(crawler.db)) as reader:
        reader.execute("BEGIN")
        before = reader.execute(HELD).fetchone()
        crawler.harvest(site.api)
        assert reader.execute(HELD).fetchone() == before
    assert crawler.value(HELD) >= 368


def test_a_dropped_postgresql_connection_is_made_again(postgres, tmp_path, site):
    with closing(Crawler(postgres.new_database(), tmp_path)) as crawler:
        release = hold_up_at(site, 100)
        process = crawler.start("harvest", site.url, "--rate", "0")
        wait_until(lambda: len(site.asked) > 100)
        committed = check(crawler, site, set())
        crawler.sql(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
            " WHERE datname = current_database() AND pid != pg_backend_pid()"
        )
        release.set()
        assert process.wait() == 0, process.log.read_text()
        assert "Trying again" in process.log.read_text()
        assert len(check(crawler, site, committed)) >= 368
