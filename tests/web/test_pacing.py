from contextlib import aclosing, suppress
from datetime import UTC, datetime
from itertools import pairwise

import pytest
import trio

from crawler.errors import Unavailable
from crawler.messages import Request, Response
from crawler.settings.times import Hours
from crawler.web.client import ClientConfig, WebClient
from crawler.web.gate import Gate, Halted
from crawler.web.pacing import AT_ONCE, Host, Pace, Pacer


async def send(pacer, host, pace, times, gate=None):
    gate = gate or Gate()
    with gate.waiting():
        await pacer.wait_turn(host, pace, gate)
    times.append(trio.current_time())
    pacer.hosts[host].slots.release()


async def test_a_host_has_one_rate_and_hosts_do_not_wait_for_each_other(autojump_clock):
    pacer, times = Pacer(), {"a:80": [], "b:80": []}
    async with trio.open_nursery() as nursery:
        for host in list(times) * 20:
            nursery.start_soon(send, pacer, host, Pace(0.5), times[host])
    assert times["a:80"] == times["b:80"]
    assert {later - earlier for earlier, later in pairwise(times["a:80"])} == {0.5}


@pytest.mark.parametrize("trouble", [Host.failed, lambda host: host.answered(5)])
async def test_a_host_that_errs_or_slows_gets_less_for_a_while(autojump_clock, trouble):
    pacer, times = Pacer(), []
    host = pacer.hosts["a:80"]
    host.answered(0.1)
    for _ in range(3):
        trouble(host)
    for _ in range(2):
        await send(pacer, "a:80", Pace(1), times)
    assert times[1] - times[0] >= 3 and host.slots.total_tokens <= 2
    for _ in range(30):
        host.answered(0.1)
    assert (host.slowdown, host.slots.total_tokens) == (1, AT_ONCE)


async def times_sent(monkeypatch, refuses):
    """Returns when requests went in 150 s, at one a second. `refuses` gets the times so far."""
    times = []

    async def exchange(transport, outgoing, origin, url, limit):
        times.append(trio.current_time())
        return Response(url, 429 if refuses(times) else 200, {"retry-after": "2"}, b"")

    monkeypatch.setattr("crawler.web.transport.Transport.exchange", exchange)
    config = ClientConfig(url := "http://127.0.0.1/", Pace(1), obey_robots=False)
    async with aclosing(WebClient(config, Pacer(), Gate())) as web:
        with trio.move_on_after(150):
            while True:
                with suppress(Unavailable):
                    await web.send(Request(url))
    return times


async def test_waits_that_were_obeyed_do_not_slow_what_follows(autojump_clock, monkeypatch):
    times = await times_sent(monkeypatch, lambda times: times[-1] < 20)
    assert sum(time >= 40 for time in times) >= 105


@pytest.mark.parametrize("every", [1, 3])
async def test_a_host_that_keeps_refusing_still_slows_us(autojump_clock, monkeypatch, every):
    assert len(await times_sent(monkeypatch, lambda times: len(times) % every == 0)) < 25


def test_a_host_with_more_in_flight_than_it_now_allows_is_not_free():
    async def scenario():
        host = Host()
        host.free_until = float("inf")
        for request in range(AT_ONCE - 1):
            host.slots.acquire_on_behalf_of_nowait(request)
        before = host.is_free(Pace(0))
        host.failed()
        return before, host.is_free(Pace(0))

    assert trio.run(scenario) == (True, False)


async def test_one_source_out_of_hours_holds_up_no_other_and_can_be_halted(autojump_clock):
    pacer, times, gate = Pacer(), [], Gate()

    async def out_of_hours():
        with pytest.raises(Halted):
            await send(pacer, "a:80", Pace(1, seconds_to_open=lambda: 9999), times, gate)

    async with trio.open_nursery() as nursery:
        for _ in range(2 * AT_ONCE):
            nursery.start_soon(out_of_hours)
        await trio.sleep(1)
        await send(pacer, "a:80", Pace(1), times)
        assert "allowed hours" in gate.waiting_for
        gate.close()
    assert times == [1]


@pytest.mark.parametrize(
    ("hours", "zone", "utc_hour", "wait"),
    [
        ("22:00-06:00", "UTC", 23, 0),
        ("22:00-06:00", "UTC", 6, 16),
        ("9-17", "Asia/Tokyo", 1, 0),
        ("9-17", "Asia/Tokyo", 23, 1),
        ("00:00-24:00", "UTC", 5, 0),
    ],
)
def test_allowed_hours(hours, zone, utc_hour, wait):
    now = datetime(2026, 1, 1, utc_hour, tzinfo=UTC)
    assert Hours.parse(hours, zone).seconds_to_open(now) == wait * 3600
