from itertools import pairwise

import pytest
import trio

from crawler.errors import Disallowed, Unavailable
from crawler.messages import Request, Response
from crawler.web import robots
from crawler.web.addresses import Origin
from tests.support.server import Reply, Server

HOME = Origin("https", "example.org", 443)


def serving(*answers):
    left = iter(answers)

    async def fetch(url):
        status, body = next(left)
        return Response(url, status, {}, body.encode())

    return robots.Robots(fetch)


async def allows(rules, path):
    try:
        await rules.delay_before(f"{HOME}{path}", HOME)
    except Disallowed:
        return False
    return True


@pytest.mark.parametrize(
    ("text", "path", "allowed"),
    [
        ("User-agent: *\nDisallow: /search", "/search?q=a", False),
        ("\ufeffUser-agent: *\r\nDisallow: /search", "/search", False),
        ("User-agent: *\nDisallow: /\nAllow: /search", "/search", True),
        ("User-agent: *\nDisallow: /a\nAllow: /a", "/a", True),
        ("User-agent: *\nDisallow: /*.pdf$", "/a.pdf", False),
        ("User-agent: *\nDisallow: /*.pdf$", "/a.pdf?x", True),
        ("User-agent: *\nDisallow: /\n\nUser-agent: DeepWeb-Crawler\nAllow: /", "/a", True),
        ("User-agent: other\nUser-agent: deepweb-crawler\nDisallow: /", "/a", False),
        (
            "User-agent: deepweb-crawler\nDisallow: /a\nUser-agent: deepweb-crawler\nDisallow: /b",
            "/a",
            False,
        ),
        ("User-agent: other\nDisallow: /", "/a", True),
        ("User-agent: crawler\nAllow: /\n\nUser-agent: *\nDisallow: /", "/a", False),
        ("User-agent: deepweb\nAllow: /\n\nUser-agent: *\nDisallow: /", "/a", False),
        ("User-agent: deepweb-crawler/0.1\nDisallow: /", "/a", False),
        ("User-agent: *\nDisallow: /ü", "/%C3%BC", False),
        ("User-agent: *\nDisallow: /", "/robots.txt", True),
        ("<html>not rules</html>", "/a", True),
    ],
)
async def test_rules(text, path, allowed):
    assert await allows(serving((200, text)), path) is allowed


@pytest.mark.parametrize("status", [401, 403, 404])
async def test_no_file_allows_all(status):
    assert await allows(serving((status, "User-agent: *\nDisallow: /")), "/a")


@pytest.mark.parametrize("status", [500, 501, 503])
async def test_an_unreachable_file_allows_nothing(get, status):
    with Server(lambda asked: Reply(status=status)) as site, pytest.raises(Unavailable):
        await get(site, "/page", obey_robots=True)
    assert not site.asked_for("/page")


async def test_it_is_read_again_each_day_and_the_old_copy_outlasts_an_outage(autojump_clock):
    rules = serving((200, "User-agent: *\nDisallow: /a"), (503, ""), (200, ""))
    assert not await allows(rules, "/a")
    await trio.sleep(robots.KEEP_SECONDS)
    assert not await allows(rules, "/a") and await allows(rules, "/b")
    await trio.sleep(robots.KEEP_STALE_SECONDS)
    assert await allows(rules, "/a")


@pytest.mark.parametrize(("written", "delay"), [("2.5", 2.5), ("1e9", 300), ("-1", 0), ("nan", 0)])
async def test_crawl_delay_is_clamped(written, delay):
    rules = serving((200, f"User-agent: *\nCrawl-delay: {written}"))
    assert await rules.delay_before(f"{HOME}/", HOME) == delay


async def test_redirects_are_followed_to_it_and_checked_against_it(client):
    replies = {
        "/robots.txt": Reply(status=301, headers={"Location": "/rules"}),
        "/rules": Reply("User-agent: *\nCrawl-delay: 0.2\nDisallow: /private"),
        "/a": Reply(status=302, headers={"Location": "/b"}),
        "/b": Reply(status=302, headers={"Location": "/private"}),
    }
    with Server(lambda asked: replies[asked.path]) as site:
        async with client(site, obey_robots=True) as web:
            with pytest.raises(Disallowed, match="obey_robots"):
                await web.send(Request(f"{site.origin}/a"))
    assert [asked.path for asked in site.asked] == ["/robots.txt", "/rules", "/a", "/b"]
    assert sum(b.at - a.at for a, b in pairwise(site.asked)) >= 0.4
