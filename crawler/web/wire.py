"""One exchange with a server, bounded in bytes and in time."""

import ssl
import urllib.request
import zlib
from collections import defaultdict
from contextlib import suppress
from functools import cache, lru_cache
from itertools import chain

import httpx
import trio

from crawler.errors import Refused, SettingsError, Unavailable
from crawler.messages import Response
from crawler.web.addresses import AddressRules, GuardedBackend, Origin, resolve

BODY_BYTES = 32 << 20
REQUEST_SECONDS = 60
CONNECT_SECONDS = 15
# Requests that are cancelled while queued in the pool wedge it, so the pacer limits them instead.
POOL = httpx.Limits(max_connections=None, max_keepalive_connections=8)
TIMEOUTS = {"connect": CONNECT_SECONDS}


class TooSlow(Unavailable):
    """The deadline passed."""


@cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()


class Wire:
    """Speaks to the transport itself: httpx's client would log, redirect and inflate unasked."""

    def __init__(self, rules: AddressRules) -> None:
        self._rules = rules
        self.cookies = httpx.Cookies()
        # A transport for each request in flight: a shared pool polls all its sockets every time.
        self._idle: defaultdict[str | None, list[httpx.AsyncHTTPTransport]] = defaultdict(list)
        self._proxy_for = lru_cache(256)(_proxy_for)

    async def exchange(self, request: httpx.Request, origin: Origin, shown_url: str) -> Response:
        request.extensions["timeout"] = TIMEOUTS
        if self.cookies:
            self.cookies.set_cookie_header(request)
        proxy = self._proxy_for(origin)
        idle = self._idle[proxy]
        transport = idle.pop() if idle else self._new_transport(proxy)
        try:
            with trio.fail_after(REQUEST_SECONDS):
                if proxy:
                    await self._check_ahead(origin)
                answer = await transport.handle_async_request(request)
                try:
                    body = await _read_body(answer)
                finally:
                    await answer.aclose()
        except trio.TooSlowError:
            raise TooSlow(f"{shown_url} took over {REQUEST_SECONDS} s to answer") from None
        except (httpx.TransportError, ssl.SSLError, zlib.error) as error:
            raise Unavailable(f"{origin} {_in_words(error)}") from None
        finally:
            idle.append(transport)
        headers = dict(answer.headers.items())
        if "set-cookie" in headers:
            answer.request = request
            self.cookies.extract_cookies(answer)
            del headers["set-cookie"]  # a session's cookie is a secret, and responses are saved
        return Response(shown_url, answer.status_code, headers, body)

    async def aclose(self) -> None:
        for transport in chain.from_iterable(self._idle.values()):
            await transport.aclose()

    def _new_transport(self, proxy: str | None) -> httpx.AsyncHTTPTransport:
        try:
            transport = httpx.AsyncHTTPTransport(verify=_tls(), limits=POOL, proxy=proxy)
        except (ValueError, ImportError, httpx.InvalidURL):
            raise SettingsError(
                "The proxy is not an http or https URL. "
                "Correct or unset HTTP_PROXY, HTTPS_PROXY and ALL_PROXY"
            ) from None
        if proxy is None:
            transport._pool._network_backend = GuardedBackend(self._rules)  # no public way
        return transport

    async def _check_ahead(self, origin: Origin) -> None:
        with suppress(OSError, UnicodeError):  # behind a proxy, only it may know the name
            self._rules.check(origin.name, origin.port, await resolve(origin.name, origin.port))


def _proxy_for(origin: Origin) -> str | None:
    proxies = urllib.request.getproxies()
    proxy = proxies.get(origin.scheme) or proxies.get("all")
    is_local = origin.name in ("localhost", "127.0.0.1", "::1")
    if not proxy or is_local or urllib.request.proxy_bypass(origin.host):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


async def _read_body(answer: httpx.Response) -> bytes:
    zipped = answer.headers.get("content-encoding", "").lower() in ("gzip", "x-gzip", "deflate")
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32) if zipped else None
    body, received = bytearray(), 0
    assert isinstance(answer.stream, httpx.AsyncByteStream)
    async for chunk in answer.stream:
        received += len(chunk)
        body += inflater.decompress(chunk, BODY_BYTES + 1 - len(body)) if inflater else chunk
        if max(len(body), received) > BODY_BYTES:
            raise Refused(f"the page is larger than {BODY_BYTES >> 20} MB")
    if inflater and received and not inflater.eof:
        raise zlib.error("cut short")
    return bytes(body)


def _in_words(error: Exception) -> str:
    if isinstance(error, httpx.ConnectTimeout):
        return f"did not accept a connection within {CONNECT_SECONDS} s"
    if isinstance(error, httpx.ConnectError):
        cause: BaseException = error
        while deeper := cause.__cause__ or cause.__context__:
            cause = deeper
        if isinstance(cause, ssl.SSLCertVerificationError):
            advice = "If you trust its issuer, name that certificate in SSL_CERT_FILE"
            return f"has a certificate that cannot be verified ({cause.verify_message}). {advice}"
        if isinstance(cause, ssl.SSLError | trio.BrokenResourceError):
            return "cannot be reached over https. Check whether its URL begins with http://"
        return f"cannot be reached ({getattr(cause, 'strerror', None) or cause}). Check the URL"
    return f"broke off its answer ({str(error)[:200] or type(error).__name__})"
