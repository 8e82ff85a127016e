"""Who is calling, and by which URL."""

import functools
import ipaddress
import re
from collections.abc import Mapping
from typing import Any, Final
from urllib.parse import quote

from a2a_shims.http import Headers, Request
from a2a_shims.settings import Settings

_HOST: Final = re.compile(r"([\w.-]+|\[[0-9a-fA-F:.]+\])(:\d{1,4}|:[1-6]\d{4})?", re.ASCII)
_PREFIX: Final = re.compile(r"(/[\w.~%-]+)*", re.ASCII)
_FORWARDING: Final = (
    "forwarded",
    "x-forwarded-host",
    "x-forwarded-port",
    "x-forwarded-prefix",
    "x-forwarded-proto",
    "x-real-ip",
)


class Addresses:
    def __init__(self, settings: Settings) -> None:
        self._has_tls = settings.has_tls
        self._public_url = settings.public_url
        self._proxies = [ipaddress.ip_network(entry) for entry in settings.trusted_proxy]

    def trusts(self, address: str) -> bool:
        try:
            return any(ipaddress.ip_address(address) in network for network in self._proxies)
        except ValueError:
            return False

    def fill_in(self, request: Request, scope: Mapping[str, Any]) -> None:
        headers, root = request.headers, root_of(scope)
        scheme, host = scope.get("scheme", "http"), headers.get("host", "")
        address, port = scope.get("server") or ("localhost", None)
        # A server may take its scheme from this header, though its own port is plain.
        own_scheme = "http" if "x-forwarded-proto" in headers and not self._has_tls else scheme
        request.local_base = "" if "/" in address else _base(own_scheme, "", address, port, root)
        request.client = (scope.get("client") or ("",))[0]
        if self._proxies and self.trusts(request.client):
            host = _first(headers, "x-forwarded-host") or host
            if (proto := _first(headers, "x-forwarded-proto")) in ("http", "https"):
                scheme = proto
            if _PREFIX.fullmatch(prefix := _first(headers, "x-forwarded-prefix").rstrip("/")):
                root = prefix or root
            hops = ",".join(headers.getall("x-forwarded-for", ())).replace(",", " ").split()
            request.client = next((h for h in reversed(hops) if not self.trusts(h)), request.client)
        request.base = self._public_url or _base(scheme, host[:300], address, port, root)

    def vouch(self, request: Request, peer: str) -> None:
        """The agent trusts its neighbour's forwarding headers, so a stranger's must not pass."""
        if (claims := request.headers.keys() & _FORWARDING) and not self.trusts(peer):
            for name in claims:
                request.headers.popall(name, None)
        request.headers["x-forwarded-for"] = request.client


@functools.lru_cache(64)
def _base(scheme: str, host: str, address: str, port: int | None, root: str) -> str:
    """By the host that the caller named, or else by the address that took the call."""
    if not _HOST.fullmatch(host):
        host = (f"[{address}]" if ":" in address else address) + (f":{port}" if port else "")
    return f"{scheme}://{host}{root}"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def root_of(scope: Mapping[str, Any]) -> str:
    root = scope.get("root_path", "")
    return root and quote(root)


def _first(headers: Headers, name: str) -> str:
    return headers.get(name, "").partition(",")[0].strip()
