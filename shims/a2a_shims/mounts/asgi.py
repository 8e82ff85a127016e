"""Serves the gateway's requests and responses over ASGI."""

import asyncio
import ipaddress
import re
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, MutableMapping
from typing import Any, Final
from urllib.parse import quote

from a2a_shims.http import Body, Headers, Request, Response
from a2a_shims.settings import Settings

Scope = MutableMapping[str, Any]
Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
App = Callable[[Scope, Receive, Send], Awaitable[None]]

_HOST: Final = re.compile(r"([\w.-]+|\[[0-9a-fA-F:.]+\])(:\d{1,4}|:[1-6]\d{4})?", re.ASCII)
_PREFIX: Final = re.compile(r"(/[\w.~%-]+)*", re.ASCII)
# Most calls are over sooner than this, and need no task to watch for the caller's leaving.
_WATCH_AFTER: Final = 0.05
_SLICE: Final = 2**20


class CallerLeft(Exception):
    pass


def decode_headers(raw: list[tuple[bytes, bytes]]) -> Headers:
    return Headers([(k.decode("latin-1"), v.decode("utf-8", "surrogateescape")) for k, v in raw])


def encode_headers(headers: Headers) -> list[tuple[bytes, bytes]]:
    return [
        (name.lower().encode("latin-1"), value.encode("utf-8", "surrogateescape"))
        for name, value in headers.items()
    ]


class Addresses:
    """Works out who is calling, and by which URL."""

    def __init__(self, settings: Settings) -> None:
        self._public_url = settings.public_url
        self._proxies = [ipaddress.ip_network(entry) for entry in settings.trusted_proxy]

    def trusts(self, address: str) -> bool:
        try:
            return any(ipaddress.ip_address(address) in network for network in self._proxies)
        except ValueError:
            return False

    def fill_in(self, request: Request, scope: Scope) -> None:
        headers, root = request.headers, scope.get("root_path", "")
        scheme = scope.get("scheme", "http")
        address, port = scope.get("server") or ("localhost", None)
        local = f"[{address}]" if ":" in address else address
        local = f"{local}:{port}" if port else local
        request.local_base = f"{scheme}://{local}{root}"
        request.client = (scope.get("client") or ("",))[0]
        host = headers.get("host", "")
        if self._proxies and self.trusts(request.client):
            host = _first(headers, "x-forwarded-host") or host
            if (proto := _first(headers, "x-forwarded-proto")) in ("http", "https"):
                scheme = proto
            if _PREFIX.fullmatch(prefix := _first(headers, "x-forwarded-prefix").rstrip("/")):
                root = prefix or root
            hops = ",".join(headers.getall("x-forwarded-for", ())).replace(",", " ").split()
            request.client = next((h for h in reversed(hops) if not self.trusts(h)), request.client)
        request.base = (
            self._public_url or f"{scheme}://{host if _HOST.fullmatch(host) else local}{root}"
        )


def _first(headers: Headers, name: str) -> str:
    return headers.get(name, "").partition(",")[0].strip()


class Connection:
    """One ASGI request. Its handler is cancelled if the caller leaves before the answer ends."""

    __slots__ = ("_left", "_receive", "_send", "_task", "_watch", "_watching", "scope")

    def __init__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self.scope = scope
        self._receive = receive
        self._send = send
        self._task = asyncio.current_task()
        self._watch: asyncio.TimerHandle | asyncio.Task[None] | None = None
        self._watching = True
        self._left = False

    async def serve(
        self, addresses: Addresses, handle: Callable[[Request], Awaitable[Response | None]]
    ) -> Request | None:
        """Answers the request, or gives it back, with its body whole, if `handle` has no answer."""
        try:
            request = self._request()
            addresses.fill_in(request, self.scope)
            response = await handle(request)
            if response is None:
                return request
            try:
                await self._respond(response)
            finally:
                await response.close()
        except CallerLeft:
            pass
        except asyncio.CancelledError:
            if not self._left:
                raise
            if sys.version_info >= (3, 11) and self._task:
                self._task.uncancel()
        finally:
            self._stop_watching()
        return None

    def _request(self) -> Request:
        scope = self.scope
        raw_path = scope.get("raw_path")
        path = raw_path.decode("latin-1").partition("?")[0] if raw_path else quote(scope["path"])
        if root := scope.get("root_path"):
            path = path.removeprefix(root)
        query = scope.get("query_string", b"").decode("latin-1")
        headers = decode_headers(scope["headers"])
        bodiless = scope["method"] in ("GET", "HEAD", "DELETE", "OPTIONS") and not (
            "content-length" in headers or "transfer-encoding" in headers
        )
        if bodiless:
            self._watch_soon()
        body = Body() if bodiless else Body(rest=self._chunks())
        return Request(scope["method"], path, query, headers, body, scope)

    async def _chunks(self) -> AsyncIterator[bytes]:
        while True:
            message = await self._receive()
            if message["type"] == "http.disconnect":
                raise CallerLeft
            if chunk := message.get("body"):
                yield chunk
            if not message.get("more_body"):
                self._watch_soon()
                return

    def _watch_soon(self) -> None:
        if self._watching:
            self._watch = asyncio.get_running_loop().call_later(_WATCH_AFTER, self._start_watching)

    def _start_watching(self) -> None:
        self._watch = asyncio.create_task(self._wait_for_disconnect())

    async def _wait_for_disconnect(self) -> None:
        while (await self._receive())["type"] != "http.disconnect":
            pass
        self._left = True
        if self._task:
            self._task.cancel()

    def _stop_watching(self) -> None:
        self._watching = False
        if self._watch:
            self._watch.cancel()
            self._watch = None

    async def _respond(self, response: Response) -> None:
        body, send = response.body, self._send
        if body.complete and response.status not in (204, 304):
            response.headers.setdefault("content-length", str(len(body.head)))
        headers = encode_headers(response.headers)
        await send({"type": "http.response.start", "status": response.status, "headers": headers})
        last = b""
        if body.complete and len(body.head) <= _SLICE:
            last = body.head
        else:
            async for chunk in body:
                # In slices, so that the server's buffer never holds a second copy of a big file.
                for start in range(0, len(chunk), _SLICE):
                    piece = chunk[start : start + _SLICE]
                    await send({"type": "http.response.body", "body": piece, "more_body": True})
        self._stop_watching()
        await send({"type": "http.response.body", "body": last})
