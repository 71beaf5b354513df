"""Calls a page's API over plain HTTP, and goes back to the browser only for new tokens."""

import re
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace

import trio

from crawler.browser.profile import Api
from crawler.errors import Trouble
from crawler.messages import Request, Response
from crawler.search.parameters import parameters, with_parameters
from crawler.search.template import PLACEHOLDER, QUERY, Template
from crawler.secrets import (
    MARKER,
    Secrets,
    is_secret,
    json_encoded,
    looks_random,
    marker,
    url_encoded,
)
from crawler.web.addresses import locate
from crawler.web.client import WebClient
from crawler.web.credentials import ISSUED_MARKER
from crawler.web.downloads import SizeLimit

HEADER = "header "  # begins the place of a token that is sent as one
REFUSALS = (401, 403, 419, 440, 498)
FUTILE_SECONDS = 300  # after new tokens did not help, as for a document that is closed to all
ERROR_BYTES = 600  # GraphQL, among others, sends its errors with status 200
_EXPIRED = re.compile(
    rb'"(errors?|message|code)"\s*:.{0,200}?(unauth|(token|session|jwt|key)\W?\w{0,4}\W?expired'
    rb"|(invalid|expired|missing)\W?\w{0,7}\W?(token|session|jwt|key))",
    re.IGNORECASE | re.DOTALL,
)
_PLAIN_HEADERS = ("referer", "origin", "accept", "content-type")


def token_places(request: Request) -> dict[str, str]:
    """The parameters and headers that hold a token, each under a name for its marker."""
    places = [
        name
        for name, value in parameters(request).items()
        if is_secret(name, value) and PLACEHOLDER not in value and not MARKER.search(value)
    ]
    places += [
        HEADER + name
        for name, value in request.headers.items()
        if name not in _PLAIN_HEADERS and not MARKER.search(value)
        if is_secret(name, value) or looks_random(value)
    ]
    return {f"page_token_{number}": place for number, place in enumerate(places, 1)}


def with_markers(request: Request, tokens: dict[str, str]) -> Request:
    marked = {place: marker(name) for name, place in tokens.items()}
    headers = {name: marked.get(HEADER + name, value) for name, value in request.headers.items()}
    present = {name: marked[name] for name in parameters(request) if name in marked}
    return with_parameters(replace(request, headers=headers), present)


class ApiClient:
    """Stands between a search source and its client. `search_again` gives the page's requests."""

    def __init__(
        self, api: Api, web: WebClient, search_again: Callable[[], Awaitable[Iterable[Request]]]
    ) -> None:
        self.api, self._web, self._search_again = api, web, search_again
        self._origin = locate(api.search.url)[1]
        self.values: dict[str, str] = {}
        self.credentials, self._secrets = web.credentials, Secrets()
        self._lock = trio.Lock()
        self._renewals = 0
        self._futile_until = dict.fromkeys((True, False), float("-inf"))  # for searches, and others

    def take_tokens(self, requests: Iterable[Request]) -> bool:
        """From the page's latest search. Says whether it had them all."""
        for request in reversed([each for each in requests if self._is_search(each)]):
            sent = parameters(request) | {HEADER + n: v for n, v in request.headers.items()}
            if all(place in sent for place in self.api.tokens.values()):
                for name, place in self.api.tokens.items():
                    self.values[name] = self.credentials.issued.reveal(sent[place])
                    if not place.startswith(HEADER):
                        self.credentials.add_page_token(name, self.values[name], self._origin)
                self._secrets = Secrets(self.values)
                self.credentials.notice_headers(request.headers, self._origin)
                return True
        return False

    def call_for(self, link: str) -> Request | None:
        return self.api.document.request_for(link) if self.api.document else None

    async def send(self, request: Request, limit: SizeLimit | None) -> Response:
        if call := self.call_for(request.url):
            sent = replace(call, headers={**call.headers, **request.headers})
            return replace(await self.call(sent, limit), url=request.url, redirected=False)
        if locate(request.url)[1] != self._origin:
            needs_token = ISSUED_MARKER.search(request.url)
            return await (self.call if needs_token else self._web.send)(request, limit)
        headers = self.api.search.headers
        if not self._is_search(request):  # the others could change what a page answers with
            headers = {name: value for name, value in headers.items() if MARKER.search(value)}
        return await self.call(replace(request, headers={**headers, **request.headers}), limit)

    async def call(
        self, request: Request, limit: SizeLimit | None = None, may_renew: bool = True
    ) -> Response:
        lacks_one = self.api.tokens or self.credentials.lacks_a_value(request.url, "page")
        if lacks_one and not (self.values or self._renewals):  # as in a run that resumes
            await self._renew(self._renewals)
        renewals = self._renewals
        response = await self._with_tokens(request, limit)
        is_search = self._is_search(request)
        is_futile = trio.current_time() < self._futile_until[is_search]
        if is_futile or not (may_renew and _is_refusal(response)):
            return response
        await self._renew(renewals)
        if _is_refusal(response := await self._with_tokens(request, limit)):
            self._futile_until[is_search] = trio.current_time() + FUTILE_SECONDS
        return response

    async def _renew(self, renewals: int) -> None:
        """Of the requests that were refused with one set of tokens, only the first renews."""
        async with self._lock:
            if renewals != self._renewals:
                return
            if not self.take_tokens(await self._search_again()):
                raise Trouble(f"the page no longer searches at {self._endpoint[:200]} as it did")
            self._renewals += 1

    async def _with_tokens(self, request: Request, limit: SizeLimit | None) -> Response:
        """The client reveals the tokens in a URL, so that no message or response names one."""
        if not self.values or locate(request.url)[1] != self._origin:
            return await self._web.send(request, limit)
        reveal, body = self._secrets.reveal, request.body
        encode = json_encoded if (body or "").startswith(("{", "[")) else url_encoded
        headers = {name: reveal(value) for name, value in request.headers.items()}
        revealed = replace(request, body=body and reveal(body, encode), headers=headers)
        return await self._web.send(revealed, limit)

    @property
    def _endpoint(self) -> str:
        return endpoint_of(self.api.search)

    def _is_search(self, request: Request) -> bool:
        return request.method == self.api.search.method and request.url.startswith(self._endpoint)


def endpoint_of(template: Template) -> str:
    return template.url.partition("?")[0].partition(QUERY)[0]


def _is_refusal(response: Response) -> bool:
    is_error = len(response.body) <= ERROR_BYTES and _EXPIRED.search(response.body)
    return response.status in REFUSALS or bool(is_error)
