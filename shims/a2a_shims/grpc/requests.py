"""A gRPC call as the request that it would have been on the sidecar's HTTP port."""

import socket
import time
from urllib.parse import unquote

from grpc import aio

from a2a_shims.grpc.metadata import GrpcContext, to_headers
from a2a_shims.http import Body, Request
from a2a_shims.mounts.addresses import Addresses
from a2a_shims.sidecar.settings import SidecarSettings

Context = aio.ServicerContext[bytes, bytes]


class Requests:
    """Cards and relay URLs are made from a request's bases, so those name the HTTP port."""

    def __init__(self, settings: SidecarSettings) -> None:
        self._settings = settings
        self._addresses = Addresses(settings)

    def of(self, path: str, context: Context) -> Request:
        left = context.time_remaining()
        own = GrpcContext(None if left is None else time.monotonic() + left)
        request = Request("POST", path, "", to_headers(context.invocation_metadata()), Body(), own)
        peer = _address(context.peer())
        scope = {
            "scheme": "https" if self._settings.tls_cert else "http",
            "server": (self._host_facing(peer), self._settings.port),
            "client": (peer, 0),
        }
        self._addresses.fill_in(request, scope)
        self._addresses.vouch(request, peer)
        return request

    def _host_facing(self, peer: str) -> str:
        """gRPC does not say which address took a call, so the routing table is asked."""
        host = self._settings.host
        if host not in ("0.0.0.0", "::"):
            return host
        family = socket.AF_INET6 if host == "::" else socket.AF_INET
        try:
            with socket.socket(family, socket.SOCK_DGRAM) as route:
                route.connect((peer, self._settings.port))  # Sends nothing.
                return str(route.getsockname()[0])
        except OSError:
            return "localhost"


def _address(peer: str) -> str:
    """From gRPC's `ipv4:192.0.2.1:5000` or `ipv6:%5B2001:db8::1%5D:5000`."""
    return unquote(peer).partition(":")[2].rpartition(":")[0].strip("[]")
