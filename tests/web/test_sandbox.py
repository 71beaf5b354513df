import os
import signal
import sys
import time

import pytest
import trio.testing

from crawler.errors import Refused
from crawler.messages import Response
from crawler.reading.documents import DocumentSelectors, read_document
from crawler.sandbox import pool


async def test_a_slow_parse_is_refused_and_the_next_goes_on(monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(Refused, match="took over"):
        patch.setattr(pool, "PARSE_SECONDS", 0.5)
        await pool.sandboxed(time.sleep, 600)
    assert await pool.sandboxed(abs, -1) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the memory limit")
@pytest.mark.slow
async def test_a_greedy_parse_is_refused_and_the_next_goes_on():
    with pytest.raises(Refused, match="MB"):
        await pool.sandboxed(bytearray, 2 * pool.PARSE_MEGABYTES << 20)
    page = (b"<h1>Fine</h1>", "text/html", "https://example.org/", DocumentSelectors())
    assert (await pool.sandboxed(read_document, *page)).title == "Fine"


async def test_a_slow_parse_holds_up_no_other():
    async with trio.open_nursery() as nursery:
        nursery.start_soon(pool.sandboxed, time.sleep, 600)
        await trio.testing.wait_all_tasks_blocked()
        assert await pool.sandboxed(abs, -1) == 1
        nursery.cancel_scope.cancel()


async def test_large_calls_answers_and_errors_come_through_whole():
    sizes = [0, 65_535, 65_536, 3_000_000]
    for size in sizes:
        assert await pool.sandboxed(bytes.upper, b"a" * size) == b"A" * size
    with pytest.raises(ValueError, match="invalid literal"):
        await pool.sandboxed(int, "x")


async def test_a_worker_that_dies_costs_only_the_page_that_it_was_reading():
    with pytest.raises(Refused):
        await pool.sandboxed(os._exit, 1)
    idle = await pool.sandboxed(os.getpid)
    os.kill(idle, signal.SIGKILL)
    os.waitid(os.P_PID, idle, os.WEXITED | os.WNOWAIT)
    assert await pool.sandboxed(os.getpid) != idle


@pytest.mark.parametrize(
    ("body", "kind", "in_a_worker"),
    [
        (b"<p>Slight</p>", "text/html", False),
        (b"<li><a href=/>Section</a></li>" * 300, "text/html", False),
        (b"<p>" * (pool.SMALL_TAGS + 1), "text/html", True),
        (b"<b>" * 150 + b"<p>" * 160, "text/html", True),
        (("<b>" * 150 + "<p>" * 160).encode("utf-16"), "text/html", True),
        (b"a" * (pool.SMALL_BYTES + 1), "text/html", True),
        (b"%PDF-1.7", "text/html", True),
        (b"<a/>", "application/xml", True),
    ],
    ids=range(8),
)
async def test_only_slight_html_is_read_outside_a_worker(body, kind, in_a_worker):
    response = Response("https://example.org/", 200, {"content-type": kind}, body)
    assert (await pool.parsed(response, os.getpid) != os.getpid()) is in_a_worker


def compute_for(seconds):
    until = time.thread_time() + seconds
    while time.thread_time() < until:
        pass


@pytest.mark.parametrize(("spend", "in_a_worker"), [(compute_for, True), (time.sleep, False)])
async def test_after_a_slight_page_that_took_much_cpu_the_next_go_to_a_worker(spend, in_a_worker):
    response = Response("https://example.org/", 200, {"content-type": "text/html"}, b"<p>")
    await pool.parsed(response, spend, 2 * pool.SLOW_SECONDS)
    assert (await pool.parsed(response, os.getpid) != os.getpid()) is in_a_worker


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the memory limit")
@pytest.mark.slow
async def test_a_page_that_exhausts_the_html_parser_is_refused():
    body = "".join(f"<p><b id={n}>x" for n in range(4000)).encode()
    with pytest.raises(Refused, match="MB"):
        await pool.sandboxed(
            read_document, body, "text/html", "https://example.org/", DocumentSelectors()
        )
