import gzip
import sys
import time

import pytest
import trio

from crawler.errors import Refused, Unavailable
from crawler.messages import Request
from crawler.secrets import Secrets
from crawler.web import retries, transport
from crawler.web.gate import Halted
from tests.support.server import Raw, Reply, Server

ZIPPED = {"Content-Encoding": "gzip"}
FAULTS = {
    "reset": Raw(lambda socket: None),
    "cut short": Raw(lambda s: s.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nab")),
    "cut gzip": Reply(gzip.compress(b"whole" * 100)[:-12], headers=ZIPPED),
    "not http": Raw(lambda socket: socket.sendall(b"\x1b[2Jhello\r\n\r\n")),
    "500": Reply(status=500),
    "503": Reply(status=503),
}


def in_turn(*replies):
    left = iter(replies)
    return Server(lambda asked: next(left))


async def test_it_says_who_it_is(get):
    with in_turn(Reply(gzip.compress(b"hello"), headers=ZIPPED)) as site:
        assert (await get(site, contact="archive@example.org")).body == b"hello"
    agent = site.asked[0].headers["user-agent"]
    assert agent.startswith("deepweb-crawler/") and agent.endswith("(+archive@example.org)")


@pytest.mark.parametrize("fault", FAULTS)
async def test_passing_faults_pass_and_every_try_is_counted(client, fault):
    with in_turn(FAULTS[fault], FAULTS[fault], Reply("fine")) as site:
        async with client(site) as web:
            assert (await web.send(Request(site.origin))).body == b"fine"
    assert web.gate.requests == len(site.asked) == 3


async def test_a_lasting_fault_comes_with_its_response(get):
    with Server(lambda asked: Reply("sorry", 502)) as site, pytest.raises(Unavailable) as raised:
        await get(site)
    assert raised.value.response.body == b"sorry"
    assert len(site.asked) == retries.ATTEMPTS


async def test_a_404_is_an_answer(get):
    with Server(lambda asked: None) as site:
        assert (await get(site)).status == 404
    assert len(site.asked) == 1


async def test_a_dripping_answer_meets_the_deadline(get, monkeypatch):
    def drip(socket):
        socket.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        for _ in range(1000):
            socket.sendall(b" ")
            time.sleep(0.05)

    monkeypatch.setattr(transport, "REQUEST_SECONDS", 0.3)
    with Server(lambda asked: Raw(drip)) as site, pytest.raises(Unavailable, match="took over"):
        await get(site)


@pytest.mark.parametrize("zipped", [True, False])
async def test_a_page_past_the_size_limit_is_refused_once(get, monkeypatch, zipped):
    monkeypatch.setattr(transport, "BODY_BYTES", 1 << 20)
    body = bytes((1 << 20) + 1)
    with in_turn(Reply(gzip.compress(body), headers=ZIPPED) if zipped else Reply(body)) as site:
        with pytest.raises(Refused, match="larger than 1 MB"):
            await get(site)
        assert len(site.asked) == 1


@pytest.mark.parametrize("location", ["/again", "file:///etc/passwd", "http://[bad", "http://a b/"])
async def test_bad_redirects_are_refused(get, location):
    moved = Reply(status=302, headers={"Location": location})
    with Server(lambda asked: moved) as site, pytest.raises(Refused):
        await get(site)


async def test_a_post_is_redirected_as_a_browser_would_with_its_cookies(client):
    replies = (
        Reply(status=307, headers={"Location": "/b", "Set-Cookie": "visit=1"}),
        Reply(status=303, headers={"Location": "/c"}),
        Reply("end"),
    )
    with in_turn(*replies) as site:
        async with client(site) as web:
            response = await web.send(Request(f"{site.origin}/a", "POST", "q=x"))
    assert (response.url, response.redirected) == (f"{site.origin}/c", True)
    assert [(asked.method, asked.body) for asked in site.asked[1:]] == [
        ("POST", b"q=x"),
        ("GET", b""),
    ]
    assert site.asked[2].headers["cookie"] == "visit=1"


async def test_secrets_go_to_their_own_origin_alone_and_come_back_hidden(client):
    secrets = Secrets()
    key = secrets.add("KEY", "s3cr3t/k+y&9")
    with Server(lambda asked: Reply()) as other:

        def answer(asked):
            if asked.path == "/echo":
                return Reply(f"{asked.target} {asked.headers['x-key']}")
            status = 307 if asked.method == "POST" else 302
            return Reply(status=status, headers={"Location": other.origin + asked.target})

        with Server(answer) as site:
            details = {"headers": {"X-Key": key}, "secrets": secrets, "allow_hosts": ("127.0.0.1",)}
            async with client(site, **details) as web:
                echo = await web.send(Request(f"{site.origin}/echo?key={key}"))
                await web.send(Request(f"{site.origin}/away?key={key}"))
                with pytest.raises(Refused):
                    await web.send(Request(f"{site.origin}/away", "POST", f"key={key}"))
    assert site.asked[0].params["key"] == site.asked[0].headers["x-key"] == "s3cr3t/k+y&9"
    assert echo.body.decode() == f"/echo?key={key} {key}"
    assert len(other.asked) == 1 and "s3cr3t" not in str(other.asked)


async def test_retry_after_pauses_the_whole_host(client):
    replies = Reply(status=429, headers={"Retry-After": "1"}), Reply(), Reply()
    with in_turn(*replies) as site:
        async with client(site) as web, trio.open_nursery() as nursery:
            nursery.start_soon(web.send, Request(site.origin))
            while not web._pacer.hosts[site.origin.removeprefix("http://")].slowdown > 1:
                await trio.sleep(0.01)
            await web.send(Request(site.origin))
    assert min(asked.at for asked in site.asked[1:]) >= site.asked[0].at + 1


@pytest.mark.skipif(sys.platform != "linux", reason="needs a second loopback address")
async def test_the_proxy_variables_are_obeyed_but_open_no_private_address(client, monkeypatch):
    with Server(lambda asked: Reply("proxied")) as proxy, Server(address="127.0.0.3") as site:
        monkeypatch.setenv("http_proxy", proxy.origin)
        monkeypatch.setenv("no_proxy", "")
        async with client(site) as web:
            assert (await web.send(Request(f"{site.origin}/a"))).body == b"proxied"
            with pytest.raises(Refused, match="private address"):
                await web.send(Request(f"http://127.0.0.3:{proxy.server_port}/"))
    assert [asked.target for asked in proxy.asked] == [f"{site.origin}/a"]


async def test_the_request_limit_is_exact(client):
    with Server(lambda asked: Reply(status=503)) as site:
        async with client(site) as web:
            web.gate.limit = 3
            with pytest.raises(Halted):
                await web.send(Request(site.origin))
    assert len(site.asked) == 3 and web.gate.spent
