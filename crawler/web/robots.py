"""robots.txt, as RFC 9309 has it."""

import re
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

import trio
from protego import Protego

from crawler.errors import Disallowed, Refused, Unavailable
from crawler.messages import Response
from crawler.web.addresses import Origin

PRODUCT = "deepweb-crawler"
AGENT_LINE = re.compile(r"(?im)^[ \t]*user-agent[ \t]*:[ \t]*(\*|[a-z_-]*)[^\r\n]*")
READ_BYTES = 512 * 1024  # RFC 9309 asks for at least 500 KiB
KEEP_SECONDS = 24 * 3600  # the longest that RFC 9309 advises
KEEP_STALE_SECONDS = 600  # how soon a failed refresh is tried again
KEEP_FAILURE_SECONDS = 5  # lets the requests that queued behind a failure share it
LONGEST_DELAY = 300.0


@dataclass
class _Copy:
    rules: Protego | None = None
    failure: Unavailable | None = None
    expires: float = float("-inf")
    lock: trio.Lock = field(default_factory=trio.Lock)


class Robots:
    def __init__(self, fetch: Callable[[str], Awaitable[Response]]) -> None:
        self._fetch = fetch
        self._copies: defaultdict[Origin, _Copy] = defaultdict(_Copy)

    async def delay_before(self, url: str, origin: Origin) -> float:
        """The Crawl-delay for a URL that is allowed. Raises Disallowed for one that is not."""
        copy = await self._current(origin)
        if copy.rules is None:  # the RFC forbids everything while robots.txt is unreachable
            assert copy.failure
            raise Unavailable(str(copy.failure), copy.failure.response)
        if not copy.rules.can_fetch(url, PRODUCT):
            raise Disallowed(
                f"{origin}/robots.txt forbids {url[:200]}. If the site is yours, or you have "
                "leave to harvest it, set obey_robots = false in a source file"
            )
        delay = copy.rules.crawl_delay(PRODUCT) or 0.0
        return min(delay, LONGEST_DELAY) if delay > 0 else 0.0

    async def sitemaps(self, origin: Origin) -> list[str]:
        rules = (await self._current(origin)).rules
        return list(rules.sitemaps) if rules else []

    async def _current(self, origin: Origin) -> _Copy:
        copy = self._copies[origin]
        if trio.current_time() >= copy.expires:
            async with copy.lock:
                if trio.current_time() >= copy.expires:
                    await self._refresh(copy, origin)
        return copy

    def forget(self, origin: Origin) -> None:
        self._copies[origin].expires = float("-inf")

    async def _refresh(self, copy: _Copy, origin: Origin) -> None:
        keep = KEEP_SECONDS
        try:
            response = await self._fetch(f"{origin}/robots.txt")
            if response.status >= 500:
                raise Unavailable(f"{origin}/robots.txt answers {response.status}", response)
            copy.rules = parse_rules(response.body if response.status < 300 else b"")
        except Refused:  # endless or unusable redirects count as no file
            copy.rules = parse_rules(b"")
        except Unavailable as failure:
            copy.failure = failure
            keep = KEEP_STALE_SECONDS if copy.rules else KEEP_FAILURE_SECONDS
        copy.expires = trio.current_time() + keep


def parse_rules(body: bytes) -> Protego:
    if len(body) > READ_BYTES:  # half a rule would say something else
        body = body[:READ_BYTES].rpartition(b"\n")[0]
    return Protego.parse(AGENT_LINE.sub(_exact_agent, body.decode("utf-8-sig", "replace")))


def _exact_agent(line: re.Match[str]) -> str:
    """The RFC compares whole product tokens, where Protego takes any prefix of ours."""
    token = line[1].lower()
    return f"User-agent: {token if token in ('*', PRODUCT) else 'another'}"
