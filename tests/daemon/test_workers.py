"""Three worker processes on one PostgreSQL, through a death, a freeze and a restart."""

import signal
import time
from contextlib import ExitStack, closing

from tests.support.command import Crawler, wait_until
from tests.support.library import Library
from tests.support.postgres import Postgres

RATE = 8
BOOKS = 90
UNFINISHED = "SELECT source_id FROM crawler_progress WHERE stop_reason IS NULL"


def test_every_source_finishes_within_its_hosts_rate(postgres, tmp_path):
    with ExitStack() as stack:
        server = stack.enter_context(Postgres())  # its own, since it is restarted
        crawler = stack.enter_context(
            closing(Crawler(server.new_database(), tmp_path, in_process=True))
        )
        sites = [stack.enter_context(Library(BOOKS, seed=seed)) for seed in range(6)]
        crawler.run("db", "upgrade")
        dead, frozen, steady = workers = [crawler.start("run") for _ in range(3)]
        wait_until(lambda: all("Working" in worker.log.read_text() for worker in workers))
        # Two sources to a host, so that workers share its rate.
        urls = [f"{site.url}{mark}" for mark in ("", "?twin") for site in sites]
        crawler.run("add", *urls, "--rate", RATE)

        def owned_by(worker):
            return crawler.sql(f"{UNFINISHED} AND worker LIKE '%:{worker.pid}'")

        def documents():
            return crawler.sql("SELECT source, key, text FROM documents")

        wait_until(lambda: all(map(owned_by, workers)) and len(documents()) > 30)
        dead.kill()
        wait_until(lambda: not owned_by(dead))
        committed = set(documents())

        assert owned_by(frozen)
        frozen.send_signal(signal.SIGSTOP)
        wait_until(lambda: not owned_by(frozen))
        frozen.send_signal(signal.SIGCONT)
        wait_until(lambda: "Connecting again" in frozen.log.read_text())
        committed |= set(documents())

        assert crawler.sql(UNFINISHED)
        server.control("restart", "-m", "immediate")
        time.sleep(1)
        wait_until(lambda: not crawler.sql(UNFINISHED), seconds=240)

        stored = documents()
        assert committed <= set(stored) and len({row[:2] for row in stored}) == len(stored)
        for reason, held in crawler.sql("SELECT stop_reason, documents FROM sources"):
            assert reason in ("diminished", "complete") and 0.92 * BOOKS <= held <= BOOKS
        for worker in (frozen, steady):
            worker.terminate()
            assert worker.wait() == 0 and "Traceback" not in worker.log.read_text()
    for site in sites:
        # Requests can bunch on their way, so the rate is held to over ten seconds at a time.
        times = sorted(asked.at for asked in site.asked)
        assert min(b - a for a, b in zip(times, times[12 * RATE :], strict=False)) >= 10
