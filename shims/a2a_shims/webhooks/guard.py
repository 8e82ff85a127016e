"""Posts to webhooks, but not to the addresses that only the inside can reach."""

import asyncio
import ipaddress
import socket
import string
from collections.abc import Iterable
from typing import Any, Final
from urllib.parse import quote, urlsplit

import aiohttp
from yarl import URL

_NAT64: Final = ipaddress.ip_network("64:ff9b::/96")
_TIMEOUT: Final = aiohttp.ClientTimeout(total=30)
ADVICE: Final = (
    "The webhook's address is not public. The operator can open it with --webhook-allow."
)


class Refused(PermissionError):
    pass


class Undelivered(Exception):
    pass


class Guard:
    def __init__(self, allowed: Iterable[str]) -> None:
        self._networks = [ipaddress.ip_network(entry) for entry in allowed if "/" in entry]
        self._names = {entry for entry in allowed if "/" not in entry}

    def permits(self, address: str) -> bool:
        ip = ipaddress.ip_address(address.partition("%")[0])
        if isinstance(ip, ipaddress.IPv6Address):
            translated = ipaddress.IPv4Address(ip.packed[-4:]) if ip in _NAT64 else None
            ip = ip.ipv4_mapped or ip.sixtofour or translated or ip
        public = ip.is_global and not (ip.is_multicast or ip.is_reserved)
        return public or any(ip in network for network in self._networks)

    def check(self, url: str) -> None:
        """What can be told without a connection, so that the caller hears of it at once."""
        parsed = URL(url)
        if parsed.scheme not in ("http", "https") or not parsed.host:
            raise ValueError("A webhook needs an http or https URL.")
        host = _host(parsed)
        if host in self._names:
            return
        local = host == "localhost" or host.endswith(".localhost")
        try:
            permitted = any(map(self.permits, ("127.0.0.1", "::1") if local else (host,)))
        except ValueError:
            return  # A name, whose address is checked when it is connected to.
        if not permitted:
            raise ValueError(ADVICE)

    async def post(self, url: str, headers: dict[str, str], body: bytes) -> int:
        target = _as_written(url)
        refused = False

        def checked_socket(address: tuple[Any, ...]) -> socket.socket:
            nonlocal refused
            family, kind, protocol, _, (host, *_) = address
            if _host(target) not in self._names and not self.permits(host):
                refused = True
                raise Refused
            return socket.socket(family, kind, protocol)

        # A session for each delivery shares no cookie or connection between two webhooks.
        connector = aiohttp.TCPConnector(socket_factory=checked_socket)
        try:
            async with (
                aiohttp.ClientSession(connector=connector, timeout=_TIMEOUT) as session,
                session.post(target, data=body, headers=headers, allow_redirects=False) as reply,
            ):
                return reply.status
        except (aiohttp.ClientError, OSError, ValueError, asyncio.TimeoutError):
            raise (Refused if refused else Undelivered) from None


def _as_written(url: str) -> URL:
    """A signature in the query can cover the URL's exact spelling."""
    parsed, parts = URL(url), urlsplit(url)
    path, query = (quote(text, safe=string.punctuation) for text in (parts.path, parts.query))
    return URL.build(
        scheme=parsed.scheme,
        authority=parsed.raw_authority,
        path=path,
        query_string=query,
        encoded=True,
    )


def _host(url: URL) -> str:
    return (url.host or "").lower().rstrip(".")
