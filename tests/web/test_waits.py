import json
import logging
from email.utils import formatdate

import pytest
import trio
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler.errors import Unavailable
from crawler.messages import Request, Response
from crawler.web.waits import LONGEST_PAUSE, UNSTATED_PAUSE, Wait, asked_wait
from tests.support.command import wait_until
from tests.support.library import Library
from tests.support.server import Reply, Server

NOW = 2_000_000_000  # 2033-05-18T03:33:20Z
SPARE = {"retry-after": "40", "x-ratelimit-remaining": "8000", "x-ratelimit-reset": "40"}
RESULTS = {"total": 1, "items": [{"id": 1, "title": "Ferns"}]}
ADVICE = "When the rate limit is exceeded, you made too many requests. Try again in 30 seconds. "


def wait_for(status, headers, body):
    body = body if isinstance(body, str) else json.dumps(body)
    return asked_wait(Response("", status, {"date": formatdate(NOW)} | headers, body.encode()))


def spent(prefix, reset):
    return {f"{prefix}-remaining": "0", f"{prefix}-reset": str(reset)}


@pytest.mark.parametrize(
    ("status", "headers", "body", "seconds"),
    [
        (503, {"retry-after": "120"}, "", 120),
        (503, {"retry-after": formatdate(NOW + 90, usegmt=True)}, "", 90),
        (503, {"retry-after": formatdate(5, usegmt=True)}, "", 0),
        (429, {"retry-after": "-1"}, "Too many requests", UNSTATED_PAUSE),
        (429, {"retry-after": "9" * 400}, "", LONGEST_PAUSE),
        (429, {"x-ms-retry-after-ms": "1500"}, "", 1.5),
        (429, SPARE, "", 40),
        (403, spent("x-ratelimit", NOW + 30), "", 30),
        (429, spent("ratelimit", 20), "", 20),
        (429, spent("x-rate-limit", (NOW + 8) * 1000), "", 8),
        (429, spent("x-ratelimit", "2033-05-18T03:34:00Z"), "", 40),
        (429, {"x-ratelimit-remaining-calls": "0.0", "x-ratelimit-reset-calls": "6m1s"}, "", 361),
        (429, {"ratelimit": '"burst";r=0;t=12, "day";r=900;t=5000'}, "", 12),
        (429, {"ratelimit": "limit=100, remaining=0, reset=50"}, "", 50),
        (429, {}, {"parameters": {"retry_after": 7}}, 7),
        (429, {}, {"retry_after_ms": 2500}, 2.5),
        (429, {}, "<p>Try again in 2 minutes and 5 seconds.</p>", 125),
        (429, {}, {"message": "API rate limit exceeded"}, 60),
        (403, {}, {"message": "You have exceeded a secondary rate limit."}, 60),
        (403, {}, "<style>p{}</style><h1>Forbidden</h1><p>Rate limit</p>", 60),
        (403, SPARE, {"message": "You have exceeded a secondary rate limit."}, 40),
        (400, {}, {"error_message": "too many requests, more available in 77 seconds"}, 77),
        (200, {"retry-after": "5"}, {"error": {"code": "maxlag", "info": "Lagged"}}, 5),
        (200, {"retry-after": "5"}, '<api><error code="maxlag"/></api>', 5),
        (200, {"retry-after": "5"}, "<h1>Busy</h1><p>Please wait a moment.</p>", 5),
        (200, {}, {"error": {"code": "ratelimited"}}, 60),
        (200, {}, {"ok": False, "wait": 9, "results": []}, 9),
        (200, {}, "Too many requests. Please wait 15 seconds.", 15),
        (202, {"retry-after": "3"}, "", 3),
    ],
)
def test_a_refusal_is_sent_again_after_its_wait(status, headers, body, seconds):
    assert wait_for(status, headers, body) == Wait(seconds, is_refusal=True)


@pytest.mark.parametrize(
    ("headers", "body"),
    [
        ({}, RESULTS | {"backoff": 10}),
        ({}, {"items": [], "backoff": 10}),
        (SPARE, {"items": RESULTS["items"] * 500, "meta": {"backoff_ms": 10_000}}),
        (spent("ratelimit", 10), RESULTS),
    ],
)
def test_a_good_answer_is_kept_and_the_next_request_waits(headers, body):
    assert wait_for(200, headers, body) == Wait(10, is_refusal=False)


@pytest.mark.parametrize(
    ("status", "headers", "body"),
    [
        (200, SPARE, RESULTS),
        (400, SPARE, {"message": "Page size is at most 25"}),
        (403, SPARE, {"message": "This record is restricted"}),
        (500, SPARE, ""),
        (400, {}, {"error": "Query limit exceeded: at most 100 rows"}),
        (200, {"retry-after": "5"}, RESULTS),
        (200, {"x-ratelimit-remaining": "-1", "x-ratelimit-reset": "60"}, RESULTS),
        (200, {"ratelimit": '"default";r=50;t=30'}, RESULTS),
        (503, {"retry-after": "soon"}, "Down for maintenance"),
        (200, {}, f"<h1>Rate limits</h1><p>{ADVICE * 3}</p>"),
        (200, {}, "<h1>Too many requests</h1><p>The name of status 429.</p>"),
        (403, {}, f"<h1>For subscribers</h1><p>{ADVICE * 30}</p>"),
        (403, {}, "Too many requests. Prove that you are human."),
        (404, {}, {"error": "Nothing found for: rate limit exceeded"}),
        (200, {}, {"id": 4, "title": ADVICE, "wait": 30, "backoff": 30, "error": ADVICE}),
        (200, {}, {"data": {"id": 4, "text": ADVICE, "retry_after": 30}}),
        (200, {}, {"wait": 30, "items": [{"id": 1, "backoff": 30, "text": ADVICE}]}),
        (200, {}, {"query": "too many requests", "items": []}),
    ],
)
def test_what_asks_for_no_wait(status, headers, body):
    assert wait_for(status, headers, body) is None


NAMES = st.sampled_from(["retry-after", "date", "ratelimit", *spent("x-ratelimit", 0), "backoff"])


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.sampled_from([200, 403, 429]),
    st.dictionaries(NAMES, st.text("01٣.;=rtmſs -T:") | st.text()),
    st.dictionaries(NAMES, st.floats() | st.text() | st.lists(st.integers())),
)
def test_any_response_gives_a_bounded_wait_or_none(status, headers, body):
    wait = wait_for(status, headers, body)
    assert wait is None or 0 <= wait.seconds <= LONGEST_PAUSE


async def test_a_refusal_with_status_200_never_passes_for_an_answer(get):
    busy = Reply('{"error": "lagged"}', headers={"Retry-After": "0"})
    with Server(lambda asked: busy) as site, pytest.raises(Unavailable, match="asking us to wait"):
        await get(site)


async def test_a_short_wait_is_shown_as_it_begins_and_no_longer_once_it_ends(client, caplog):
    caplog.set_level(logging.INFO, "crawler")
    replies = iter([Reply('{"items": [], "backoff": 0.3}'), Reply()])
    with Server(lambda asked: next(replies)) as site:
        async with client(site) as web:
            await web.send(Request(site.origin))
            with trio.fail_after(30):
                await web.gate.wait_for_change()
            assert "the pause that the host asked for" in web.gate.waiting_for
            await web.send(Request(site.origin))
    assert site.asked[1].at >= site.asked[0].at + 0.3
    assert web.gate.waiting_for is None and caplog.text.count("waiting for") == 1


@pytest.mark.slow
def test_status_and_the_log_show_a_wait_and_its_end(crawler):
    refusal = Reply('{"error": "Slow down", "retry_after": 3600}', kind="application/json")
    with Library() as site:
        site.intercept = lambda asked: refusal if len(site.searches) == 20 else None
        process = crawler.start("harvest", site.api, "--rate", "0")
        wait_until(lambda: crawler.value("SELECT waiting_for FROM crawler_progress"))
        status = crawler.status()
    assert status["state"] == "waiting" and "until 20" in status["waiting_for"]
    assert f"waiting for {status['waiting_for']}" in process.log.read_text()
