"""One source's requests: paced, allowed by robots.txt, redirected, retried and counted."""

import re
from collections.abc import Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, suppress
from copy import copy
from dataclasses import dataclass, field, replace
from functools import partial
from http.cookiejar import Cookie, CookieJar
from importlib.metadata import version
from urllib.parse import parse_qsl, urlsplit

import httpx
import trio

from crawler.errors import PasswordRefused, Refused, Trouble, Unavailable
from crawler.messages import Request, Response
from crawler.reading.file_links import is_same_site
from crawler.secrets import Secrets, json_encoded, url_encoded
from crawler.web.addresses import AddressRules, Origin, PrivateAddress, locate
from crawler.web.cookies import Cookies
from crawler.web.credentials import Credentials, Occasion
from crawler.web.downloads import SizeLimit
from crawler.web.gate import Gate
from crawler.web.headers import users_headers
from crawler.web.pacing import Pace, Pacer
from crawler.web.retries import is_passing_fault, with_retries
from crawler.web.robots import PRODUCT, Robots
from crawler.web.transport import Transport
from crawler.web.waits import asked_wait

REDIRECTS = 10
REDIRECT_STATUSES = (301, 302, 303, 307, 308)

Send = Callable[[Request, SizeLimit | None], Awaitable[Response]]


@dataclass(frozen=True)
class ClientConfig:
    """Who we are to one source, and what we allow ourselves there."""

    url: str
    pace: Pace
    login_url: str | None = None
    password: str | None = None  # its marker
    headers: Mapping[str, str] = field(default_factory=dict)  # for the source's origin alone
    secrets: Secrets = field(default_factory=Secrets)
    contact: str | None = None
    obey_robots: bool = True
    allow_hosts: tuple[str, ...] = ()
    sends_password: bool = False  # in the Authorization header


class WebClient:
    def __init__(self, config: ClientConfig, pacer: Pacer, gate: Gate) -> None:
        self._config, self._pacer, self.gate = config, pacer, gate
        self._home = locate(config.url)[1].with_upgrade()
        self._trusted = self._home | locate(config.login_url or config.url)[1].with_upgrade()
        named = [origin.host for origin in self._trusted]
        self._cookies = Cookies(origin.port for origin in self._trusted)
        self.credentials = Credentials(
            config.secrets, locate(config.url)[1], self._trusted, bool(config.login_url)
        )
        self._transport = Transport(AddressRules([*named, *config.allow_hosts]), self._cookies)
        self._robots = Robots(self._fetch_robots)
        contact = f" (+{config.contact})" if config.contact else ""
        agent = f"{PRODUCT}/{version(PRODUCT)}{contact}"
        self._headers = {"user-agent": agent, "accept": "*/*", "accept-encoding": "gzip"}
        self._own_headers = users_headers(config.headers, agent)
        self._password_is_untried = config.sends_password
        self._robots_behind_password: set[Origin] = set()
        self._first_visit, self._has_visited = trio.Lock(), False
        self._relay: Send | None = None
        self._closing = AsyncExitStack()
        self._closing.push_async_callback(self._transport.aclose)

    @property
    def cookies(self) -> CookieJar:
        return self._cookies.jar

    def add_users_cookie(self, cookie: Cookie) -> None:
        self.credentials.add_users_cookie(cookie)
        self._cookies.add_users(cookie)

    def cookies_for_scripts(self, url: str) -> list[tuple[str, str]]:
        """The names and values that a page at this URL may read, with markers for secrets."""
        hide = self._config.secrets.hide
        return [(name, hide(value)) for name, value in self._cookies.for_scripts(url)]

    def set_cookie(self, url: str, name: str, value: str) -> None:
        self._cookies.put(url, name, value)

    def through(self, relay: Send) -> "WebClient":
        """A client that hands its requests to `relay`, which sends any by this one."""
        relaying = copy(self)
        relaying._relay = relay
        return relaying

    def on_close(self, close: Callable[[], Awaitable[None]]) -> None:
        self._closing.push_async_callback(close)

    async def send(self, request: Request, limit: SizeLimit | None = None) -> Response:
        """The final answer, of any status but a passing fault's.

        Give `limit` where it may be a file.
        Raises Unavailable, Refused or Disallowed, and Halted once the gate is closed.
        """
        if self._relay:  # its answer may come from a browser's tab
            return self.credentials.hidden(await self._relay(request, limit), limit is not None)
        if self.credentials.lacks_a_value(request.url, "cookie"):
            await self._begin_session()
        response = await self._follow(request, limit=limit)
        if self._config.sends_password and locate(response.url)[1] in self._home:
            await self._judge_password(response)
        return response

    async def sitemaps(self, url: str) -> tuple[str, ...]:
        """Those that the robots.txt of this URL's site names. None where it is not obeyed."""
        url, origin = locate(url)
        named = await self._robots.sitemaps(origin) if self._config.obey_robots else []
        return tuple(dict.fromkeys(f"{origin}{n}" if re.match("/[^/]", n) else n for n in named))

    async def aclose(self) -> None:
        await self._closing.aclose()

    async def _begin_session(self) -> None:
        """Visits the source's page once, for a link that names the session of an earlier run."""
        url = self._config.url
        with self.gate.waiting():
            await self._first_visit.acquire()
        try:
            if not self._has_visited:
                self._has_visited = True
                with suppress(Trouble):
                    await self._follow(Request(f"{locate(url)[1]}/" if "{" in url else url))
        finally:
            self._first_visit.release()

    async def _judge_password(self, response: Response) -> None:
        """A 401 for one document may be that document's alone, so the source's own URL decides."""
        if response.status != 401:
            self._password_is_untried = False
            while self._robots_behind_password:
                self._robots.forget(self._robots_behind_password.pop())
            return
        own = self._config.url
        if not (self._password_is_untried or _is_same_page(response.url, locate(own)[0])):
            response = await self._follow(Request(own))
        if response.status == 401:
            self.gate.refusal = PasswordRefused(
                f"{response.url[:200]} did not accept the password (status 401), so it is not "
                "sent again. Check the credentials in the URL or under [sign_in]",
                response,
            )
            raise self.gate.refusal

    async def _fetch_robots(self, url: str) -> Response:
        response = await self._follow(Request(url), is_robots=True)
        if response.status == 401 and self._password_is_untried:
            self._robots_behind_password.add(locate(url)[1])
        return response

    async def _follow(
        self, request: Request, is_robots: bool = False, limit: SizeLimit | None = None
    ) -> Response:
        obey_robots = self._config.obey_robots and not is_robots
        url, origin = locate(request.url)
        occasion = Occasion(url, not limit and self._is_sign_in(request), limit is not None)
        self.credentials.notice_headers(request.headers, origin)
        first = request
        for hop in range(REDIRECTS + 1):
            pace = self._config.pace
            if obey_robots and (delay := await self._robots.delay_before(url, origin)):
                pace = replace(pace, interval=max(pace.interval, delay))
            outgoing = partial(self._build, request, url, origin, is_robots)
            attempt = partial(self._try, outgoing, url, origin, pace, limit, occasion)
            response = await with_retries(attempt, self.gate)
            if response.status not in REDIRECT_STATUSES or "location" not in response.headers:
                return replace(response, redirected=True) if hop else response
            url, next_origin = locate(response.headers["location"], url)
            if first.stays_on_site and not is_same_site(url, first.url):
                raise Refused(f"{first.url[:200]} leads to another site")
            request = _redirected(request, response.status, next_origin in origin.with_upgrade())
            origin = next_origin
        raise Refused(f"{request.url[:200]} redirects more than {REDIRECTS} times")

    def _is_sign_in(self, request: Request) -> bool:
        login_url, password = self._config.login_url, self._config.password
        has_password = password and password in f"{request.url} {request.body}"
        return bool(login_url and (request.url == login_url or has_password))

    async def _try(
        self,
        build: Callable[[], httpx.Request],
        url: str,
        origin: Origin,
        pace: Pace,
        limit: SizeLimit | None,
        occasion: Occasion,
    ) -> Response:
        outgoing, host = build(), self._pacer.hosts[origin.host]
        if host.is_free(pace) and not (self.gate.allowance or self.gate.closed):
            host.slots.acquire_nowait()
        else:
            with self.gate.waiting():
                if self.gate.allowance:
                    await self.gate.allowance()
                await self._pacer.wait_turn(origin.host, pace, self.gate)
        started, wait = trio.current_time(), None
        try:
            if self.gate.refusal and self._config.sends_password:
                raise self.gate.refusal
            self.gate.admit()
            response = await self._transport.exchange(outgoing, origin, url, limit)
            for cookie in self.cookies:
                self.credentials.notice_cookie(cookie, origin, occasion)
            response = self.credentials.hidden(response, occasion.is_document)
            wait = asked_wait(response)
            if wait and wait.seconds:
                await self._pacer.pause(origin.host, wait.seconds, self.gate)
            if wait and wait.is_refusal and not is_passing_fault(response.status):
                said = f"keeps asking us to wait (status {response.status}). Try a lower --rate"
                raise Unavailable(f"{url[:200]} {said}", response)
            if is_passing_fault(response.status):
                raise Unavailable(f"{url[:200]} answers with status {response.status}", response)
        except PrivateAddress:
            self.gate.requests -= 1
            raise
        except Unavailable as fault:
            host.failed(asked_to_wait=bool(wait and wait.seconds))
            raise type(fault)(self.credentials.hide(str(fault)), fault.response) from None
        finally:
            host.slots.release()
        host.answered(trio.current_time() - started)
        return response

    def _build(self, request: Request, url: str, origin: Origin, is_robots: bool) -> httpx.Request:
        headers = self._headers | {name.lower(): value for name, value in request.headers.items()}
        if origin in self._home:
            headers |= self._own_headers
        if is_robots and self._password_is_untried:  # a wrong one would be refused twice
            headers.pop("authorization", None)
        sent_url, body = url, request.body
        if self.credentials.users or self.credentials.issued:
            reveal, kind = self.credentials.reveal, headers.get("content-type", "")
            is_json = "json" in kind or (body or "").startswith('{"')  # whatever its declared type
            encode = json_encoded if is_json else url_encoded if "urlenc" in kind else str
            sent_url, body = reveal(url, origin, url_encoded), body and reveal(body, origin, encode)
            headers = {name: reveal(value, origin) for name, value in headers.items()}
        try:
            encoded = [(name.encode(), value.encode()) for name, value in headers.items()]
            content = None if body is None else body.encode(errors="surrogateescape")
            return httpx.Request(request.method, sent_url, headers=encoded, content=content)
        except (httpx.InvalidURL, UnicodeError):
            raise Refused(f"{url[:200]} cannot be sent as a request") from None


def _is_same_page(url: str, own: str) -> bool:
    """Whether `url` is the source's own, with another query or page."""
    there, here = urlsplit(url), urlsplit(own)
    names_here, names_there = dict(parse_qsl(here.query)), dict(parse_qsl(there.query))
    has_its_parameters = here.query and names_here.keys() <= names_there.keys()
    return there.path == here.path and bool(has_its_parameters or not there.query)


def _redirected(request: Request, status: int, same_origin: bool) -> Request:
    """What a browser would send on. A body never follows a redirect to another origin."""
    if request.method == "GET":
        return request if same_origin else Request(request.url)
    if status not in (307, 308):
        return Request(request.url)
    if not same_origin:
        raise Refused(f"{request.url[:200]} asks for its form to be sent on to another site")
    return request
