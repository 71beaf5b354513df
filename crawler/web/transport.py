"""One exchange with a server, bounded in bytes and in time."""

import os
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
from crawler.messages import PAGE_BYTES, Response
from crawler.web.addresses import AddressRules, GuardedBackend, Origin, resolve
from crawler.web.cookies import Cookies
from crawler.web.downloads import Download, SizeLimit
from crawler.web.headers import read_headers_as_browsers_do

BODY_BYTES = PAGE_BYTES
REQUEST_SECONDS = 60
CONNECT_SECONDS = 15
# Requests that are cancelled while queued in the pool wedge it, so the pacer limits them instead.
POOL = httpx.Limits(max_connections=None, max_keepalive_connections=8)
TIMEOUTS = {"connect": CONNECT_SECONDS}
PROXY_ADVICE = "Correct or unset HTTP_PROXY, HTTPS_PROXY and ALL_PROXY"

read_headers_as_browsers_do()

GZIP_START = b"\x1f\x8b"


class TooSlow(Unavailable):
    """The deadline passed."""


@cache
def _tls(is_needed: bool) -> ssl.SSLContext:
    """Plain http reads no certificates, so it gets a context that trusts none."""
    try:
        return httpx.create_ssl_context() if is_needed else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    except OSError as error:
        cause = "it holds no PEM certificate" if isinstance(error, ssl.SSLError) else error.strerror
        raise SettingsError(
            f"Cannot use {os.environ.get('SSL_CERT_FILE')}, which SSL_CERT_FILE names: {cause}. "
            "Correct or unset that variable"
        ) from None


class Transport:
    """Speaks to the transport itself: httpx's client would log, redirect and inflate unasked."""

    def __init__(self, rules: AddressRules, cookies: Cookies) -> None:
        self._rules, self._cookies = rules, cookies
        # A transport for each request in flight: a shared pool polls all its sockets every time.
        self._idle: dict[tuple[str, str | None], list[httpx.AsyncHTTPTransport]] = defaultdict(list)
        self._proxy_for = lru_cache(256)(_proxy_for)

    async def exchange(
        self, request: httpx.Request, origin: Origin, shown_url: str, limit: SizeLimit | None = None
    ) -> Response:
        request.extensions["timeout"] = TIMEOUTS
        self._cookies.attach(request)
        proxy = self._proxy_for(origin)
        idle = self._idle[origin.scheme, proxy]
        transport = idle.pop() if idle else self._new_transport(origin.scheme, proxy)
        try:
            with trio.fail_after(REQUEST_SECONDS) as time:
                if proxy:
                    await self._check_ahead(origin)
                answer = await transport.handle_async_request(request)
                download = Download(shown_url, answer.headers, limit, time) if limit else None
                try:
                    body = await read_body(answer, BODY_BYTES, download)
                finally:
                    await answer.aclose()
        except trio.TooSlowError:
            raise TooSlow(f"{shown_url} took over {REQUEST_SECONDS} s to answer") from None
        except (httpx.TransportError, ssl.SSLError, zlib.error) as error:
            raise Unavailable(f"{origin} {_in_words(error, proxy)}") from None
        finally:
            idle.append(transport)
        if proxy and answer.status_code == 407:
            raise Unavailable(f"{origin} {_proxy_fault(proxy, 'asks for a name and password')}")
        headers = dict(answer.headers.items())
        if "set-cookie" in headers:
            self._cookies.take(answer, request)
            del headers["set-cookie"]  # a session's cookie is a secret, and responses are saved
        response = Response(shown_url, answer.status_code, headers, body)
        return download.finish(response) if download else response

    async def aclose(self) -> None:
        for transport in chain.from_iterable(self._idle.values()):
            await transport.aclose()

    def _new_transport(self, scheme: str, proxy: str | None) -> httpx.AsyncHTTPTransport:
        tls = _tls(scheme == "https")
        try:
            transport = httpx.AsyncHTTPTransport(verify=tls, limits=POOL, proxy=proxy)
        except (ValueError, ImportError, httpx.InvalidURL):
            raise SettingsError(f"The proxy is not an http or https URL. {PROXY_ADVICE}") from None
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


def _in_words(error: Exception, proxy: str | None) -> str:
    if proxy and isinstance(error, httpx.ProxyError):
        return _proxy_fault(proxy, f"answers {str(error)[:200]}")
    if isinstance(error, httpx.ConnectTimeout):
        late = f"did not accept a connection within {CONNECT_SECONDS} s"
        return _proxy_fault(proxy, late) if proxy else late
    if isinstance(error, httpx.ConnectError):
        cause: BaseException = error
        while deeper := cause.__cause__ or cause.__context__:
            cause = deeper
        if isinstance(cause, ssl.SSLCertVerificationError):
            advice = "If you trust its issuer, name that certificate in SSL_CERT_FILE"
            return f"has a certificate that cannot be verified ({cause.verify_message}). {advice}"
        if isinstance(cause, ssl.SSLError | trio.BrokenResourceError):
            return "cannot be reached over https. Check whether its URL begins with http://"
        reason = getattr(cause, "strerror", None) or cause
        if proxy:
            return _proxy_fault(proxy, f"does not answer ({reason})")
        return f"cannot be reached ({reason}). Check the URL"
    return f"broke off its answer ({str(error)[:200] or type(error).__name__})"


def _proxy_fault(proxy: str, fault: str) -> str:
    address = httpx.URL(proxy).netloc.decode()  # without its password
    return f"cannot be reached, because the proxy {address} {fault}. {PROXY_ADVICE}"


class _Inflater:
    """Reads gzip's members one after another, and ignores padding after the last."""

    def __init__(self) -> None:
        self._member = zlib.decompressobj(zlib.MAX_WBITS | 32)
        self._after = b""  # what has come since the end of a member

    @property
    def is_complete(self) -> bool:
        return self._member.eof and self._after != GZIP_START[:1]

    def inflate(self, chunk: bytes, body: bytearray, most_bytes: int) -> None:
        while chunk and len(body) <= most_bytes:
            if self._member.eof:
                chunk = self._after + chunk
                if not chunk.startswith(GZIP_START):
                    self._after = chunk[: len(GZIP_START)]
                    return
                self._member, self._after = zlib.decompressobj(zlib.MAX_WBITS | 32), b""
            body += self._member.decompress(chunk, most_bytes + 1 - len(body))
            chunk = self._member.unused_data


async def read_body(
    answer: httpx.Response, most_bytes: int, download: Download | None = None
) -> bytes:
    coding = answer.headers.get("content-encoding", "").lower()
    inflater = _Inflater() if coding in ("gzip", "x-gzip", "deflate") else None
    body, received = bytearray(), 0
    assert isinstance(answer.stream, httpx.AsyncByteStream)
    async for chunk in answer.stream:
        if coding in ("br", "zstd"):
            raise Refused(f"the page is compressed with {coding}, though only gzip was offered")
        received += len(chunk)
        if inflater:
            inflater.inflate(chunk, body, most_bytes)
        else:
            body += chunk
        if download and len(body) <= most_bytes:
            download.take(body)
            if not download.most_bytes:
                return bytes(body)
        if len(body) > most_bytes or received > max(
            most_bytes, download.most_bytes if download else 0
        ):
            raise Refused(f"the page is larger than {most_bytes >> 20} MB")
    if inflater and received and not inflater.is_complete:
        raise zlib.error("cut short")
    return bytes(body)
