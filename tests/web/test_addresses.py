import pytest

from crawler.errors import Refused
from crawler.web.addresses import AddressRules, Origin, is_public, locate
from tests.support.server import Reply, Server

PRIVATE = """127.0.0.1 127.9.9.9 10.0.0.1 172.16.0.1 192.168.1.1 169.254.169.254 100.64.0.1 0.0.0.0
224.0.0.1 255.255.255.255 ::1 :: fe80::1 fc00::1 fec0::1 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1
64:ff9b::7f00:1 2002:7f00:1:: 2001:0:4136:e378:8000:63bf:3fff:fdd2"""


@pytest.mark.parametrize("address", PRIVATE.split())
def test_private_addresses(address):
    assert not is_public(address)


@pytest.mark.parametrize(
    "address", ["8.8.8.8", "2606:4700::1", "::ffff:8.8.8.8", "64:ff9b::808:808"]
)
def test_public_addresses(address):
    assert is_public(address)


def test_a_named_host_is_a_name_and_a_port():
    rules = AddressRules(["wiki.corp:80", "Files.Corp", "[::1]:8080"])
    for name, port in [("wiki.corp", 80), ("files.corp", 1234), ("::1", 8080)]:
        rules.check(name, port, ["10.0.0.1"])
    for name, port in [("wiki.corp", 5432), ("other.corp", 80), ("::1", 80)]:
        with pytest.raises(Refused, match="allow_hosts"):
            rules.check(name, port, ["8.8.8.8", "10.0.0.1"])


@pytest.mark.parametrize("url", ["file:///etc/passwd", "ftp://a/", "javascript:x", "http://[", ""])
def test_only_http_and_https(url):
    with pytest.raises(Refused):
        locate(url)


def test_odd_spellings_of_an_address_are_seen_through():
    assert locate("http://me:pw@0x7f.1:81/a b#c") == (
        "http://127.0.0.1:81/a%20b",
        Origin("http", "127.0.0.1", 81),
    )


@pytest.mark.parametrize(
    ("link", "origin"),
    [
        ("?to=http://b.example/", Origin("https", "a.example", 443)),
        ("/@b.example/", Origin("https", "a.example", 443)),
        ("//a.example@b.example", Origin("https", "b.example", 443)),
        ("HTTP:\\\\[::1]:81?/x", Origin("http", "::1", 81)),
    ],
)
def test_a_link_has_the_origin_that_a_browser_would_give_it(link, origin):
    assert locate(link, "https://a.example/find")[1] == origin


@pytest.mark.parametrize("name", ["127.0.0.1", "localhost"])
async def test_a_redirect_never_connects_to_a_private_host_that_was_not_named(get, name):
    with Server(lambda asked: Reply("inside")) as inside:
        moved = Reply(status=302, headers={"Location": f"http://{name}:{inside.server_port}/"})
        with Server(lambda asked: moved) as site:
            with pytest.raises(Refused, match="private address"):
                await get(site, obey_robots=True)
            assert not inside.asked
            assert (await get(site, allow_hosts=(name,))).body == b"inside"
