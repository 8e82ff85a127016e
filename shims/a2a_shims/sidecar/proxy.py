"""The sidecar's public port, as a bare ASGI app."""

import re
from typing import Final
from urllib.parse import unquote, urlsplit

from a2a_shims.agents.discovery import GrpcAgent
from a2a_shims.bindings import rest
from a2a_shims.calls import Observer
from a2a_shims.gateway import Gateway
from a2a_shims.http import Headers, Request, Response, Wire, WireError
from a2a_shims.listing.index import TaskIndex
from a2a_shims.mounts.asgi import Front, Receive, Scope, Send
from a2a_shims.sidecar.settings import SidecarSettings
from a2a_translator.faults import Fault

_LEAVES_ITS_PLACE: Final = re.compile(r"(^|[/\\])\.\.([/\\;]|$)")


class Proxy:
    def __init__(
        self,
        settings: SidecarSettings,
        wire: Wire,
        observer: Observer | None = None,
        grpc: GrpcAgent | None = None,
    ) -> None:
        self._upstream = settings.upstream
        self._root = urlsplit(settings.upstream).path
        self._public_root = urlsplit(settings.public_url or "").path
        self._front = Front(settings, self._handle)
        self.gateway = Gateway(
            wire,
            settings,
            index=TaskIndex(settings, settings.upstream),
            upstream=settings.upstream,
            root=self._root,
            grpc=grpc,
            observer=observer,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await self._front.serve(scope, receive, send)
        except WireError:
            return  # The reply is half sent. Left unfinished, the server breaks its connection.

    async def _handle(self, request: Request) -> Response:
        path = request.path
        if not path.startswith("/") or (self._root and _LEAVES_ITS_PLACE.search(unquote(path))):
            return _error(400, "The path leaves the agent's base URL.")
        if self._public_root and _is_under(path, self._public_root):
            path = path[len(self._public_root) :] or "/"
        request.path = self._root + path if self._root and not _is_under(path, self._root) else path
        self._front.addresses.vouch(request, (request.context.get("client") or ("",))[0])
        try:
            response = await self.gateway.handle(request) or await self.gateway.forward(
                request, request.path
            )
        except WireError as error:
            return _error(502, str(error))
        headers = response.headers
        headers.popall("date", None)  # The server adds its own.
        if (location := headers.get("location")) and _is_under(location, self._upstream):
            headers["location"] = request.base + location[len(self._upstream) :]
        return response


def _is_under(path: str, prefix: str) -> bool:
    return path.startswith(prefix) and path[len(prefix) :][:1] in ("", "/", "?")


def _error(status: int, message: str) -> Response:
    return rest.error_response(Fault.of_http(status, message), "0.3", Headers())
