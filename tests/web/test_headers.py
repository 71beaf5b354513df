"""No header, and no variable of the environment, fails without naming itself."""

import gzip
import socket
import sys
from contextlib import aclosing

import pytest

from crawler.errors import Refused, SettingsError, Unavailable
from crawler.messages import Request
from crawler.reading.cookies import read_cookies
from crawler.web import transport
from crawler.web.client import ClientConfig, WebClient
from crawler.web.gate import Gate
from crawler.web.pacing import Pace, Pacer
from crawler.web.transport import _Inflater
from tests.support.server import Raw, Reply, Server

MEMBERS = gzip.compress(b"one ") + gzip.compress(b"") + gzip.compress(b"two")
needs_second_address = pytest.mark.skipif(sys.platform != "linux", reason="needs 127.0.0.3")


def with_header(line):
    return Raw(lambda s: s.sendall(b"HTTP/1.1 200 OK\r\n%s\r\nConnection: close\r\n\r\nhi" % line))


@pytest.mark.parametrize("value", ["Zürich".encode(), "Zürich".encode("latin-1"), "à".encode()])
async def test_a_cookie_goes_back_byte_for_byte(client, value):
    with Server(lambda asked: with_header(b"Set-Cookie: town=%s; Path=/" % value)) as site:
        async with client(site) as web:
            for _ in range(2):
                await web.send(Request(site.origin))
    assert site.asked[1].headers["cookie"].encode("latin-1") == b"town=" + value


async def test_a_cookie_too_long_for_a_browser_is_not_kept(client):
    with Server(lambda asked: with_header(b"Set-Cookie: a=" + b"x" * 9000)) as site:
        async with client(site) as web:
            await web.send(Request(site.origin))
    assert not list(web.cookies)


async def test_the_users_cookies_stay_on_their_port_and_come_back_hidden(client):
    written = "sid=9f8e7d%2F6c5b4a; town=Zürich; page=1000"
    echo = Reply("9f8e7d%2F6c5b4a 9f8e7d/6c5b4a ?page=1000", headers={"Set-Cookie": "visit=1"})
    with Server(lambda asked: echo) as site, Server(lambda asked: Reply()) as other:
        async with client(site, allow_hosts=("127.0.0.1",)) as web:
            for cookie in read_cookies(written, "cookies.txt", "127.0.0.1"):
                web.add_users_cookie(cookie)
            response = await web.send(Request(site.origin))
            await web.send(Request(other.origin))
    sent = site.asked[0].headers["cookie"].encode("latin-1").decode()
    assert set(sent.split("; ")) == set(written.split("; "))
    assert response.body == b"-secret-cookie_sid- -secret-cookie_sid- ?page=1000"
    assert other.asked[0].headers["cookie"] == "visit=1"


@pytest.mark.parametrize("line", [b"X-Odd : 1", b"no colon", b"Two Words: 1", b"X-Nul: a\0b"])
async def test_a_malformed_header_costs_at_most_itself(get, line):
    with Server(lambda asked: with_header(line + b"\r\nContent-Type\t: text/plain")) as site:
        response = await get(site)
    assert (response.body, response.content_type) == (b"hi", "text/plain")


async def test_an_etag_with_an_accent_can_be_sent_back(client):
    with Server(lambda asked: with_header('ETag: "é"'.encode())) as site:
        async with client(site) as web:
            etag = (await web.send(Request(site.origin))).headers["etag"]
            await web.send(Request(site.origin, headers={"If-None-Match": etag}))
    assert site.asked[1].headers["if-none-match"].encode("latin-1") == '"é"'.encode()


async def test_headers_copied_from_a_browser_break_nothing_and_hide_nothing(get):
    copied = {"Accept-Encoding": "gzip, br", "Content-Length": "77", "If-None-Match": '"1"'}
    copied |= {"User-Agent": "Mozilla/5.0", "Accept-Language": "de"}
    with Server(lambda asked: Reply()) as site:
        await get(site, headers=copied)
    sent = site.asked[0].headers
    assert (sent["accept-encoding"], sent["accept-language"]) == ("gzip", "de")
    assert not sent.keys() & {"content-length", "if-none-match"}
    assert sent["user-agent"].startswith("Mozilla/5.0 deepweb-crawler/")


@pytest.mark.parametrize("padding", [b"", b"\0\0\0", b"\n"])
async def test_gzip_of_several_members_is_read_whole(get, padding):
    with Server(lambda a: Reply(MEMBERS + padding, headers={"Content-Encoding": "gzip"})) as site:
        assert (await get(site)).body == b"one two"


def test_members_may_be_split_anywhere_but_not_cut():
    inflater, body, complete_at = _Inflater(), bytearray(), []
    for at in range(len(MEMBERS)):
        inflater.inflate(MEMBERS[at : at + 1], body, 100)
        complete_at += [at + 1] * inflater.is_complete
    assert body == b"one two" and len(complete_at) == 3 and complete_at[-1] == len(MEMBERS)


@pytest.mark.parametrize(
    ("coding", "body", "cause"),
    [("gzip", gzip.compress(bytes(1 << 19)) * 3, "larger than"), ("br", b"\x1b\x00", "with br")],
    ids=["members", "brotli"],
)
async def test_a_body_that_cannot_be_inflated_is_refused(get, monkeypatch, coding, body, cause):
    monkeypatch.setattr(transport, "BODY_BYTES", 1 << 20)
    reply = Reply(body, headers={"Content-Encoding": coding})
    with Server(lambda asked: reply) as site, pytest.raises(Refused, match=cause):
        await get(site)


async def get_over_https(site):
    url = site.origin.replace("http:", "https:")
    async with aclosing(WebClient(ClientConfig(url, Pace(0)), Pacer(), Gate())) as web:
        return await web.send(Request(url))


@pytest.mark.parametrize(("exists", "cause"), [(False, "No such file"), (True, "no PEM")])
async def test_a_bad_certificate_file_is_named_where_it_is_needed(
    get, monkeypatch, tmp_path, exists, cause
):
    if exists:
        (tmp_path / "ca.pem").write_text("not one")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    transport._tls.cache_clear()
    with Server(lambda asked: Reply("hi")) as site:
        assert (await get(site)).body == b"hi"
        with pytest.raises(SettingsError, match=f"ca.pem, which SSL_CERT_FILE names: .*{cause}"):
            await get_over_https(site)


@needs_second_address
async def test_a_dead_proxy_is_named_without_its_password(get, monkeypatch):
    with socket.socket() as deaf, Server(address="127.0.0.3") as site:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        monkeypatch.setenv("http_proxy", f"http://me:hunter2@{address}")
        monkeypatch.setenv("no_proxy", "")
        with pytest.raises(Unavailable, match=f"the proxy {address} does not answer.*HTTP_PROXY"):
            await get(site)


@needs_second_address
async def test_a_proxy_that_refuses_is_named(get, monkeypatch):
    with Server(lambda asked: Reply(status=407)) as proxy, Server(address="127.0.0.3") as site:
        for name in ("http_proxy", "https_proxy"):
            monkeypatch.setenv(name, proxy.origin)
        monkeypatch.setenv("no_proxy", "")
        with pytest.raises(Unavailable, match=r"the proxy .* asks for a name and password"):
            await get(site)
        with pytest.raises(Unavailable, match=r"the proxy .* answers 501"):
            await get_over_https(site)
