"""Kills one crawl again and again, at random moments."""

import os
import random
import signal
import time

from tests.support.command import wait_until


def survive_kills(crawler, site, kills, seed=0):
    """Checks after each kill that no committed document is lost, changed or doubled."""
    chance, committed = random.Random(seed), set()
    stride = len(site.books) // kills
    for kill in range(kills):
        process = crawler.start("harvest", site.url, "--rate", "0", "--target", "0.999")
        if kill % 5:
            moment = len(site.asked) + chance.randint(1, stride)
            wait_until(lambda: len(site.asked) >= moment or process.poll() is not None)  # noqa: B023
        else:  # while it starts, creates the database or reads it back
            time.sleep(chance.uniform(0, 1.5))
        time.sleep(chance.uniform(0, 0.02))
        assert process.poll() is None, process.log.read_text()
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        committed = check(crawler, site, committed)
    crawler.harvest(site.url)
    return check(crawler, site, committed)


def check(crawler, site, committed):
    rows = crawler.sql("SELECT key, text, change_number FROM documents") or []
    numbers = [int(key.rpartition("/")[2]) for key, _, _ in rows]
    assert committed <= set(rows), "a committed document was lost or changed"
    assert len(set(numbers)) == len(numbers), "a document is stored twice"
    assert all(site.books[n][1] in row[1] for n, row in zip(numbers, rows, strict=True))
    return set(rows)
