"""Serves the gateway's requests and responses over ASGI."""

import asyncio
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, MutableMapping
from typing import Any, Final
from urllib.parse import quote

from a2a_shims.http import SLICE, Body, Headers, Request, Response
from a2a_shims.mounts.addresses import Addresses, root_of
from a2a_shims.settings import Settings

Scope = MutableMapping[str, Any]
Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
App = Callable[[Scope, Receive, Send], Awaitable[None]]
Handler = Callable[[Request], Awaitable[Response | None]]

_SWEEP_SECONDS: Final = 0.05


class CallerLeft(Exception):
    pass


def decode_headers(raw: list[tuple[bytes, bytes]]) -> Headers:
    return Headers([(k.decode("latin-1"), v.decode("utf-8", "surrogateescape")) for k, v in raw])


def encode_headers(headers: Headers) -> list[tuple[bytes, bytes]]:
    return [
        (name.lower().encode("latin-1"), value.encode("utf-8", "surrogateescape"))
        for name, value in headers.items()
    ]


class Front:
    """Serves a handler over ASGI. It is cancelled if its caller leaves before the answer ends."""

    def __init__(self, settings: Settings, handle: Handler) -> None:
        self.addresses = Addresses(settings)
        self._handle = handle
        self._unwatched: set[_Connection] = set()
        self._timed_on: asyncio.AbstractEventLoop | None = None

    async def serve(self, scope: Scope, receive: Receive, send: Send) -> Request | None:
        """Answers the request, or gives it back, its body whole, if the handler has no answer."""
        connection = _Connection(receive, send, self._watch_soon)
        try:
            request = await connection.request(scope)
            self.addresses.fill_in(request, scope)
            response = await self._handle(request)
            if response is None:
                return request
            try:
                await connection.respond(response)
            finally:
                await response.close()
        except CallerLeft:
            pass
        except asyncio.CancelledError:
            if not connection.absorb_cancellation():
                raise
        finally:
            connection.stop_watching()
            self._unwatched.discard(connection)
        return None

    def _watch_soon(self, connection: "_Connection") -> None:
        """Most calls are over before the next sweep, and so never need a task to watch them."""
        self._unwatched.add(connection)
        if (loop := connection.task.get_loop()) is not self._timed_on:
            self._timed_on = loop
            loop.call_later(_SWEEP_SECONDS, self._sweep)

    def _sweep(self) -> None:
        self._timed_on = None
        while self._unwatched:
            self._unwatched.pop().start_watching()


class _Connection:
    __slots__ = ("_body_read", "_left", "_receive", "_send", "_watcher", "_watching", "task")

    def __init__(
        self, receive: Receive, send: Send, body_read: Callable[["_Connection"], None]
    ) -> None:
        self._receive = receive
        self._send = send
        self._body_read = body_read
        self._watcher: asyncio.Task[None] | None = None
        self._watching = True
        self._left = False
        task = asyncio.current_task()
        assert task is not None
        self.task = task

    async def request(self, scope: Scope) -> Request:
        raw_path = scope.get("raw_path")
        path = raw_path.decode("latin-1").partition("?")[0] if raw_path else quote(scope["path"])
        if root := root_of(scope):
            path = path.removeprefix(root)
        query = scope.get("query_string", b"").decode("latin-1")
        headers = decode_headers(scope["headers"])
        # A caller that waits for "100 Continue" may be refused before it has sent anything.
        head, more = (b"", True) if "expect" in headers else await self._chunk()
        body = Body(head, self._chunks() if more else None)
        return Request(scope["method"], path, query, headers, body, scope)

    async def _chunk(self) -> tuple[bytes, bool]:
        message = await self._receive()
        if message["type"] == "http.disconnect":
            raise CallerLeft
        more = message.get("more_body", False)
        if not more and self._watching:
            self._body_read(self)
        return message.get("body", b""), more

    async def _chunks(self) -> AsyncIterator[bytes]:
        more = True
        while more:
            chunk, more = await self._chunk()
            if chunk:
                yield chunk

    def start_watching(self) -> None:
        if self._watching:
            self._watcher = self.task.get_loop().create_task(self._wait_for_disconnect())

    async def _wait_for_disconnect(self) -> None:
        while (await self._receive())["type"] != "http.disconnect":
            pass
        self._left = True
        self.task.cancel()

    def stop_watching(self) -> None:
        self._watching = False
        if self._watcher:
            self._watcher.cancel()
            self._watcher = None

    def absorb_cancellation(self) -> bool:
        """Whether the task was cancelled because the caller left, which is no failure."""
        if self._left and sys.version_info >= (3, 11):
            self.task.uncancel()
        return self._left

    async def respond(self, response: Response) -> None:
        body, send = response.body, self._send
        if body.complete and response.status not in (204, 304):
            response.headers.setdefault("content-length", str(len(body.head)))
        headers = encode_headers(response.headers)
        await send({"type": "http.response.start", "status": response.status, "headers": headers})
        last = b""
        if body.complete and len(body.head) <= SLICE:
            last = body.head
        else:
            async for chunk in body:
                for start in range(0, len(chunk), SLICE):
                    piece = chunk[start : start + SLICE]
                    await send({"type": "http.response.body", "body": piece, "more_body": True})
        self.stop_watching()
        await send({"type": "http.response.body", "body": last})
