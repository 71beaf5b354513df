"""Answers the browser's requests from the source's own client, under all of its rules."""

import re
from base64 import b64decode, b64encode
from collections import OrderedDict
from dataclasses import dataclass, replace
from urllib.parse import unquote_plus

import trio

from crawler.browser.chromium import Json
from crawler.browser.permits import Permit, Permits
from crawler.browser.step_limits import CutOff, StepLimits
from crawler.browser.unwanted import is_unwanted
from crawler.errors import Refused, Trouble, Unavailable
from crawler.messages import Request, Response
from crawler.reading.front_page import read_obstacle
from crawler.reading.listing import Verdict
from crawler.sandbox.pool import parsed
from crawler.web.addresses import PrivateAddress, locate
from crawler.web.client import WebClient
from crawler.web.headers import NOT_COPIED
from crawler.web.waits import seconds_until, server_time

CACHE_BYTES = 64 << 20
SCRIPT_SECONDS = 3600  # how long scripts and styles are kept, whatever their headers say
FILE_SECONDS = 6 * 3600  # the same for other files; loading 5,000 takes 83 minutes at rate 1
PAGE_SECONDS = 600  # and for a page that is a file, which names the scripts of its day
AT_ONCE = 16  # a page's other requests wait, so that what these bring decides whether they are sent
_OURS_TO_SET = re.compile(r"user-agent|cookie|host|sec-ch-.*")
_ABOUT_THE_WIRE = ("content-encoding", "content-length", "transfer-encoding", "alt-svc")


@dataclass(frozen=True)
class Call:
    """A request for a page or for data, and its outcome."""

    request: Request
    outcome: Response | Trouble
    is_page: bool = False

    def carries(self, text: str) -> bool:
        return bool(text) and text in f"{self.request.url} {self.request.body or ''}"


@dataclass
class _Held:
    response: Response
    expires: float  # after which it answers no request
    is_code: bool = False  # a script or a style


class PageNetwork:
    def __init__(self, web: WebClient, site_url: str) -> None:
        self._web, self._site = web, locate(site_url)[1].name
        self._cache: OrderedDict[str, _Held] = OrderedDict()
        self._cached_bytes = 0
        self._at_hand: dict[str, Response] = {}
        self._shared_cookies: set[tuple[str, str]] = set()
        self._limits, self._turns = StepLimits(), trio.Semaphore(AT_ONCE)
        self.permits = Permits()
        self.calls: list[Call] = []  # since `begin_step`
        self.lost_script: Trouble | None = None  # likewise
        self.challenge: Response | None = None
        self.in_flight = 0
        self.last_answered = 0.0

    def begin_step(self) -> None:
        self.calls, self.lost_script, self._limits = [], None, StepLimits()

    def begin_visit(self) -> None:
        """For a new browser, which has no cookies yet."""
        self._shared_cookies.clear()

    def hold(self, response: Response) -> None:
        """The browser's next request for this URL gets this answer, and is not sent."""
        self._at_hand[response.url] = replace(response, redirected=False)

    async def answer(self, paused: Json) -> Json | None:
        """The arguments of Fetch.fulfillRequest. None fails the request."""
        request, kind = _request_in(paused["request"]), paused["resourceType"]
        self.in_flight += 1
        try:
            if is_unwanted(request.url, kind, self._site):
                return None
            self.permits.check(request, kind)
            self._take_cookies(paused["request"])
            response = await self._response_to(request, kind)
            self.last_answered = trio.current_time()
        except Trouble as trouble:
            self._record(request, kind, trouble)
            return None
        finally:
            self.in_flight -= 1
        self._record(request, kind, response)
        if response.redirected:  # the page must know where it is, and then gets what we have
            self.hold(response)
            return {"responseCode": 303, "responseHeaders": _listed(_redirect_headers(response))}
        response = response.for_scripts or response  # a script may have to take its token apart
        headers = [pair for pair in response.headers.items() if pair[0] not in _ABOUT_THE_WIRE]
        return {
            "responseCode": response.status,
            "responsePhrase": "-",  # without one, Chromium takes only the statuses that it knows
            "responseHeaders": _listed([*headers, *self._new_cookies(response.url)]),
            "body": b64encode(response.body).decode(),
        }

    async def _response_to(self, request: Request, kind: str) -> Response:
        async with self._turns:
            (limits := self._limits).take(request)
            response = self._at_hand.pop(request.url, None) or self.cached(request)
            if response is None:
                response = await self._send(request)
                self._keep(request, kind, response)
            # The pages that a search loads are its hits, from which it only cuts snippets.
            is_data = self.permits.permit is Permit.LOAD or "html" not in response.content_type
            limits.note(request, response, is_data and locate(request.url)[1].name == self._site)
        is_page = kind == "Document" and "html" in response.content_type
        if is_page and await parsed(response, read_obstacle, response) is Verdict.CHALLENGE:
            self.challenge = response
            raise Refused(f"{response.url[:200]} is a challenge, whose scripts are never run")
        return response

    async def _send(self, request: Request) -> Response:
        try:
            return await self._web.send(request)
        except PrivateAddress:
            raise
        except Refused as refusal:  # such as for its size
            raise CutOff(f"{request.url.partition('?')[0][:200]}: {refusal}") from None

    def _record(self, request: Request, kind: str, outcome: Response | Trouble) -> None:
        is_call = kind not in ("Script", "Stylesheet", "Preflight") and request.method != "OPTIONS"
        if is_call or (kind == "Script" and isinstance(outcome, CutOff)):  # it may be an index
            request = replace(request, url=self._web.credentials.hide(request.url))
            self.calls.append(Call(request, outcome, kind == "Document"))
        elif kind == "Script" and isinstance(outcome, Trouble):
            self.lost_script = self.lost_script or outcome

    def cached(self, request: Request) -> Response | None:
        held = self._cache.get(request.url)
        if request.method != "GET" or not held or trio.current_time() >= held.expires:
            return None
        self._cache.move_to_end(request.url)
        return held.response

    def loaded(self) -> list[Response]:
        """Returns what pages have loaded in this run, apart from answers to searches."""
        return [held.response for held in self._cache.values()]

    def reuse(self, url: str) -> None:
        """Takes data that was loaded for a file, whatever its headers say."""
        if held := self._cache.get(url):
            held.expires = held.expires or trio.current_time() + FILE_SECONDS

    def share(self, document: Response) -> None:
        """Holds a document that was fetched, since a page may load each of its hits."""
        is_page = "html" in document.content_type and not (document.file or document.is_partial)
        if document.status == 200 and is_page and not document.redirected:
            self._hold(document.url, _Held(document, trio.current_time() + FILE_SECONDS))

    def expire_data(self) -> None:
        """Has the page get its data anew, as it must where that holds a token."""
        for held in self._cache.values():
            held.expires = held.expires if held.is_code else 0

    def _keep(self, request: Request, kind: str, response: Response) -> None:
        """Holds the answer to a GET, but never a search's own: that would hide a change."""
        is_code = kind in ("Script", "Stylesheet")
        is_data = not is_code and kind != "Document"
        typed, parameters = self.permits.typed, request.url.partition("?")[2]
        is_search = bool(typed) and f"={typed}&" in f"{unquote_plus(parameters)}&"
        if request.method != "GET" or is_search or response.status not in (200, 404 * is_code):
            return
        stated = re.search(r"max-age=(\d{1,9})", response.headers.get("cache-control", ""))
        seconds = SCRIPT_SECONDS if is_code else int(stated[1]) if stated else 0
        if (self.permits.permit is Permit.LOAD or not parameters) and _is_file(response):
            seconds = max(seconds, FILE_SECONDS if is_data else PAGE_SECONDS)
        if seconds or is_data:
            expires = trio.current_time() + seconds if seconds else 0
            self._hold(request.url, _Held(response, expires, is_code))

    def _hold(self, url: str, held: _Held) -> None:
        if old := self._cache.pop(url, None):
            self._cached_bytes -= len(old.response.body)
        self._cache[url] = held
        self._cached_bytes += len(held.response.body)
        while self._cached_bytes > CACHE_BYTES:
            self._cached_bytes -= len(self._cache.popitem(last=False)[1].response.body)

    def _take_cookies(self, request: Json) -> None:
        """Those that a script has set. The client's jar is the one that is sent."""
        header = next((v for n, v in request["headers"].items() if n.lower() == "cookie"), "")
        for name, _, value in (pair.partition("=") for pair in header.split("; ") if pair):
            if (name, value) not in self._shared_cookies:
                self._shared_cookies.add((name, value))
                self._web.set_cookie(request["url"], name, value)

    def _new_cookies(self, url: str) -> list[tuple[str, str]]:
        """A script may have to copy one into a header."""
        new = set(self._web.cookies_for_scripts(url)) - self._shared_cookies
        self._shared_cookies |= new
        return [("set-cookie", f"{name}={value}; Path=/") for name, value in new]


def check_calls(calls: list[Call], page_url: str, query: str = "") -> None:
    """Raises if the page lacks data that it asked for, since it then shows less than there is."""
    origin = f"{locate(page_url)[1]}/"
    latest = {call.request.url.partition("?")[0]: call for call in calls}  # it may have tried again
    for url, call in latest.items():
        if isinstance(call.outcome, CutOff):
            raise call.outcome
        asks_for_query = call.carries(query)
        if not (asks_for_query or (url.startswith(origin) and call.request.method == "GET")):
            continue
        if isinstance(call.outcome, Unavailable):
            raise call.outcome
        answer = call.outcome
        if asks_for_query and isinstance(answer, Response) and answer.status in (401, 403):
            raise Trouble(f"{url[:200]} answers the page with status {answer.status}", answer)


def _is_file(response: Response) -> bool:
    """Whether it was last changed before it was asked for, and so was not made for the request."""
    headers = response.headers
    ahead = seconds_until(headers.get("last-modified"), server_time(headers.get("date", "")))
    return ahead is not None and ahead < -1 and "no-store" not in headers.get("cache-control", "")


def _request_in(sent: Json) -> Request:
    headers = {
        name: value
        for name, value in ((name.lower(), value) for name, value in sent["headers"].items())
        if name not in NOT_COPIED and not _OURS_TO_SET.fullmatch(name)
    }
    parts = [b64decode(part.get("bytes", "")) for part in sent.get("postDataEntries", ())]
    body = b"".join(parts).decode(errors="surrogateescape") if parts else None
    return Request(sent["url"], sent["method"], body, headers)


def _redirect_headers(response: Response) -> list[tuple[str, str]]:
    allowing = [pair for pair in response.headers.items() if pair[0].startswith("access-control-")]
    return [("location", response.url), *allowing]


def _listed(headers: list[tuple[str, str]]) -> list[Json]:
    return [{"name": name, "value": value} for name, value in headers]
