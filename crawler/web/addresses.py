"""Where a request may go: only http and https, and a private address only with the user's leave."""

import ipaddress
import socket
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import ada_url
import httpcore
import trio

from crawler.errors import Refused

DEFAULT_PORTS = {"http": 80, "https": 443}
NAT64 = ipaddress.IPv6Network("64:ff9b::/96")
SECONDS_PER_ADDRESS = 5


class PrivateAddress(Refused):
    """Nothing was sent."""


class Origin(NamedTuple):
    scheme: str
    name: str
    port: int

    @property
    def host(self) -> str:
        """A name and a port: what a rate, a quota and a wait belong to."""
        return f"[{self.name}]:{self.port}" if ":" in self.name else f"{self.name}:{self.port}"

    def __str__(self) -> str:
        return f"{self.scheme}://{self.host}".removesuffix(f":{DEFAULT_PORTS[self.scheme]}")

    def with_upgrade(self) -> set["Origin"]:
        """Itself and, for plain http on its usual port, the same site over https."""
        upgrades = (self.scheme, self.port) == ("http", 80)
        return {self, Origin("https", self.name, 443)} if upgrades else {self}


def locate(url: str, base: str | None = None) -> tuple[str, Origin]:
    """The URL as it is sent, with no user name or fragment, and its origin."""
    try:
        href = ada_url.normalize_url(url) if base is None else ada_url.join_url(base, url)
    except ValueError:
        raise Refused(f"{url[:200]} is not a valid URL") from None
    if not href.startswith(("http://", "https://")):
        raise Refused(f"{url[:200]} is neither http nor https")
    if "@" in href:
        href = ada_url.replace_url(href, username="", password="")
    # Once normalized, a URL always has a path, so its third slash ends its origin.
    return href.partition("#")[0], _origin_of("/".join(href.split("/", 3)[:3]))


@lru_cache(maxsize=256)
def _origin_of(url: str) -> Origin:
    parsed = ada_url.URL(url)
    scheme = parsed.protocol.removesuffix(":")
    return Origin(scheme, parsed.hostname.strip("[]"), int(parsed.port or DEFAULT_PORTS[scheme]))


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        embedded = ip.ipv4_mapped or ip.sixtofour
        if ip in NAT64:
            embedded = ipaddress.IPv4Address(int(ip) & 0xFFFFFFFF)
        if embedded:
            return is_public(str(embedded))
        if ip.is_site_local or ip.teredo:
            return False
    return ip.is_global and not ip.is_multicast and not ip.is_reserved


class AddressRules:
    def __init__(self, allowed_hosts: Iterable[str]) -> None:
        """Each allowed host is `name:port`, or a bare name for any of its ports."""
        self._allowed = {host.lower() for host in allowed_hosts}

    def check(self, name: str, port: int, addresses: Iterable[str]) -> None:
        host = Origin("http", name, port).host
        if host in self._allowed or host.rpartition(":")[0] in self._allowed:
            return
        if not all(map(is_public, addresses)):
            raise PrivateAddress(
                f"{host} is a private address that you did not name. "
                "If it is yours, list it under allow_hosts in the source file"
            )


async def resolve(name: str, port: int) -> list[str]:
    found = await trio.socket.getaddrinfo(name, port, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


class GuardedBackend(httpcore.AsyncNetworkBackend):
    """Connects to the very addresses that it checked, so a name cannot change in between."""

    def __init__(self, rules: AddressRules) -> None:
        self._rules = rules
        self._backend = httpcore.TrioBackend()

    async def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[httpcore.SOCKET_OPTION] | None = None,
    ) -> httpcore.AsyncNetworkStream:
        try:
            *others, last = await resolve(host, port)
        except (OSError, UnicodeError) as error:
            raise httpcore.ConnectError(f"the name {host} is not known") from error
        self._rules.check(host, port, [*others, last])
        for address in others:
            try:
                return await self._backend.connect_tcp(address, port, SECONDS_PER_ADDRESS)
            except (httpcore.ConnectError, httpcore.ConnectTimeout):
                continue
        return await self._backend.connect_tcp(last, port, timeout)
