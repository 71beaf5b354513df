"""One source's cookies, kept and sent back byte for byte."""

import urllib.request
from collections.abc import Iterable
from copy import copy
from http.cookiejar import Cookie, CookieJar, DefaultCookiePolicy

import httpx

from crawler.web.addresses import locate

# The jar holds text. Latin-1 would also keep every byte, but reads the end of "à" as white space.
BYTES_AS_TEXT = "cp437"
COOKIE_BYTES = 4096  # as in browsers; servers refuse a request that brings a much longer one back
_HTTP_ONLY = ("HttpOnly", "httponly", "HTTPOnly", "Httponly")  # the jar keeps the spelling


def is_http_only(cookie: Cookie) -> bool:
    return any(map(cookie.has_nonstandard_attr, _HTTP_ONLY))


class _Policy(DefaultCookiePolicy):
    def __init__(self, ports: set[int]) -> None:
        super().__init__()
        self._ports = ports
        self.users_names: set[str] = set()  # by name, since the site may renew a value

    def set_ok(self, cookie: Cookie, request: urllib.request.Request) -> bool:
        return len(cookie.value or "") <= COOKIE_BYTES and super().set_ok(cookie, request)

    def return_ok(self, cookie: Cookie, request: urllib.request.Request) -> bool:
        if cookie.name in self.users_names and locate(request.full_url)[1].port not in self._ports:
            return False
        return super().return_ok(cookie, request)


class Cookies:
    def __init__(self, ports: Iterable[int]) -> None:
        """The user's own cookies go to `ports` alone: another port may be another's service."""
        self._policy = _Policy(set(ports))
        self.jar = CookieJar(self._policy)
        self._cookies = httpx.Cookies(self.jar)

    def add_users(self, cookie: Cookie) -> None:
        kept = copy(cookie)
        kept.value = (cookie.value or "").encode().decode(BYTES_AS_TEXT)
        self._policy.users_names.add(kept.name)
        self.jar.set_cookie(kept)

    def for_scripts(self, url: str) -> list[tuple[str, str]]:
        request = httpx.Request("GET", f"{locate(url)[1]}/")
        self.attach(request)
        hidden = {c.name for c in self.jar if is_http_only(c)}
        pairs = (pair.partition("=") for pair in request.headers.get("cookie", "").split("; "))
        return [(name, value) for name, _, value in pairs if name and name not in hidden]

    def put(self, url: str, name: str, value: str) -> None:
        answer = httpx.Response(200, headers=[(b"set-cookie", f"{name}={value}; Path=/".encode())])
        self.take(answer, httpx.Request("GET", f"{locate(url)[1]}/"))

    def attach(self, request: httpx.Request) -> None:
        if self._cookies:
            request.headers.encoding = BYTES_AS_TEXT
            self._cookies.set_cookie_header(request)

    def take(self, answer: httpx.Response, request: httpx.Request) -> None:
        answer.request, answer.headers.encoding = request, BYTES_AS_TEXT
        self._cookies.extract_cookies(answer)
