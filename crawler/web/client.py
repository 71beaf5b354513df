"""One source's requests: paced, allowed by robots.txt, redirected, retried and counted."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from http.cookiejar import CookieJar
from importlib.metadata import version

import httpx
import trio

from crawler.errors import Refused, Unavailable
from crawler.messages import Request, Response
from crawler.secrets import Secrets, json_encoded, url_encoded
from crawler.web.addresses import AddressRules, Origin, locate
from crawler.web.gate import Gate
from crawler.web.pacing import Pace, Pacer
from crawler.web.retries import asked_pause, is_passing_fault, with_retries
from crawler.web.robots import PRODUCT, Robots
from crawler.web.wire import Wire

REDIRECTS = 10
REDIRECT_STATUSES = (301, 302, 303, 307, 308)


@dataclass(frozen=True)
class Visitor:
    """Who we are to one source, and what we allow ourselves there."""

    url: str
    pace: Pace
    login_url: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict)  # for the source's origin alone
    secrets: Secrets = field(default_factory=Secrets)
    contact: str | None = None
    obey_robots: bool = True
    allow_hosts: tuple[str, ...] = ()


class WebClient:
    def __init__(self, visitor: Visitor, pacer: Pacer, gate: Gate) -> None:
        self._visitor, self._pacer, self.gate = visitor, pacer, gate
        self._home = locate(visitor.url)[1].with_upgrade()
        self._trusted = self._home | locate(visitor.login_url or visitor.url)[1].with_upgrade()
        named = [origin.host for origin in self._trusted]
        self._wire = Wire(AddressRules([*named, *visitor.allow_hosts]))
        self._robots = Robots(lambda url: self._follow(Request(url), obey_robots=False))
        contact = f" (+{visitor.contact})" if visitor.contact else ""
        self._headers = {
            "user-agent": f"{PRODUCT}/{version(PRODUCT)}{contact}",
            "accept": "*/*",
            "accept-encoding": "gzip",
        }

    @property
    def cookies(self) -> CookieJar:
        return self._wire.cookies.jar

    async def send(self, request: Request) -> Response:
        """The final answer, of any status but a passing fault's.

        Raises Unavailable, Refused or Disallowed, and Halted once the gate is closed.
        """
        return await self._follow(request, self._visitor.obey_robots)

    async def aclose(self) -> None:
        await self._wire.aclose()

    async def _follow(self, request: Request, obey_robots: bool) -> Response:
        url, origin = locate(request.url)
        for hop in range(REDIRECTS + 1):
            pace = self._visitor.pace
            if obey_robots and (delay := await self._robots.delay_before(url, origin)):
                pace = replace(pace, interval=max(pace.interval, delay))
            response = await with_retries(partial(self._try, request, url, origin, pace), self.gate)
            if response.status not in REDIRECT_STATUSES or "location" not in response.headers:
                return replace(response, redirected=True) if hop else response
            url, next_origin = locate(response.headers["location"], url)
            request = _redirected(request, response.status, next_origin in origin.with_upgrade())
            origin = next_origin
        raise Refused(f"{request.url[:200]} redirects more than {REDIRECTS} times")

    async def _try(self, request: Request, url: str, origin: Origin, pace: Pace) -> Response:
        outgoing, host = self._build(request, url, origin), self._pacer.hosts[origin.host]
        with self.gate.waiting():
            if self.gate.allowance:
                await self.gate.allowance()
            await self._pacer.wait_turn(origin.host, pace, self.gate)
        started = trio.current_time()
        try:
            self.gate.admit()
            response = self._hide_secrets(await self._wire.exchange(outgoing, origin, url))
            if pause := asked_pause(response):
                await self._pacer.pause(origin.host, pause)
            if is_passing_fault(response):
                raise Unavailable(f"{url[:200]} answers with status {response.status}", response)
        except Unavailable as fault:
            host.failed()
            raise type(fault)(self._visitor.secrets.hide(str(fault)), fault.response) from None
        finally:
            host.slots.release()
        host.answered(trio.current_time() - started)
        return response

    def _build(self, request: Request, url: str, origin: Origin) -> httpx.Request:
        own = self._visitor.headers if origin in self._home else {}
        headers = self._headers | {
            name.lower(): value for name, value in (*request.headers.items(), *own.items())
        }
        sent_url, body = url, request.body
        if origin in self._trusted:
            reveal, kind = self._visitor.secrets.reveal, headers.get("content-type", "")
            encode = json_encoded if "json" in kind else url_encoded if "urlenc" in kind else str
            sent_url, body = reveal(url, url_encoded), body and reveal(body, encode)
            headers = {name: reveal(value) for name, value in headers.items()}
        try:
            return httpx.Request(request.method, sent_url, headers=headers, content=body)
        except (httpx.InvalidURL, UnicodeError):
            raise Refused(f"{url[:200]} cannot be sent as a request") from None

    def _hide_secrets(self, response: Response) -> Response:
        secrets = self._visitor.secrets
        headers = {name: secrets.hide(value) for name, value in response.headers.items()}
        return Response(response.url, response.status, headers, secrets.hide_bytes(response.body))


def _redirected(request: Request, status: int, same_origin: bool) -> Request:
    """What a browser would send on. A body never follows a redirect to another origin."""
    if request.method == "GET":
        return request if same_origin else Request(request.url)
    if status not in (307, 308):
        return Request(request.url)
    if not same_origin:
        raise Refused(f"{request.url[:200]} asks for its form to be sent on to another site")
    return request
