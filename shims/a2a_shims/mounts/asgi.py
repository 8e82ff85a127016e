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
        self._sweeper = _Sweeper()

    async def serve(self, scope: Scope, receive: Receive, send: Send) -> Request | None:
        """Answers the request, or gives it back, its body whole, if the handler has no answer."""
        caller = _Caller(receive, self._sweeper)
        response = None
        try:
            headers = decode_headers(scope["headers"])
            # A caller that waits for "100 Continue" may be refused before it has sent anything.
            head, more = (b"", True) if "expect" in headers else caller.chunk(await receive())
            request = _request(scope, headers, Body(head, caller.chunks() if more else None))
            self.addresses.fill_in(request, scope)
            response = await self._handle(request)
            if response is None:
                return request
            await send(_start(response))
            last = response.body.head
            if not response.body.complete or len(last) > SLICE:
                await _send_in_slices(response.body, send)
                last = b""
            caller.stop_watching()
            await send({"type": "http.response.body", "body": last})
        except CallerLeft:
            pass
        except asyncio.CancelledError:
            if not caller.absorb_cancellation():
                raise
        finally:
            caller.stop_watching()
            if response and response.on_close:
                await response.close()
        return None


def _request(scope: Scope, headers: Headers, body: Body) -> Request:
    raw_path = scope.get("raw_path")
    path = raw_path.decode("latin-1").partition("?")[0] if raw_path else quote(scope["path"])
    if scope.get("root_path"):
        path = path.removeprefix(root_of(scope))
    query = scope.get("query_string", b"").decode("latin-1")
    return Request(scope["method"], path, query, headers, body, scope)


def _start(response: Response) -> Message:
    status, headers, body = response.status, response.headers, response.body
    if body.complete and status not in (204, 304):
        headers.setdefault("content-length", str(len(body.head)))
    return {"type": "http.response.start", "status": status, "headers": encode_headers(headers)}


async def _send_in_slices(body: Body, send: Send) -> None:
    async for chunk in body:
        for start in range(0, len(chunk), SLICE):
            piece = chunk[start : start + SLICE]
            await send({"type": "http.response.body", "body": piece, "more_body": True})


class _Sweeper:
    """Most calls are over before the next sweep, and so never need a task to watch them."""

    def __init__(self) -> None:
        self.unwatched: set[_Caller] = set()
        self._timed_on: asyncio.AbstractEventLoop | None = None

    def add(self, caller: "_Caller") -> None:
        self.unwatched.add(caller)
        if (loop := caller.task.get_loop()) is not self._timed_on:
            self._timed_on = loop
            loop.call_later(_SWEEP_SECONDS, self._sweep)

    def _sweep(self) -> None:
        self._timed_on = None
        while self.unwatched:
            self.unwatched.pop().start_watching()


class _Caller:
    """Reads a request's body, and after that watches for its sender to leave."""

    __slots__ = ("_done", "_left", "_receive", "_sweeper", "_watcher", "task")

    def __init__(self, receive: Receive, sweeper: _Sweeper) -> None:
        self._receive = receive
        self._sweeper = sweeper
        self._watcher: asyncio.Task[None] | None = None
        self._done = self._left = False
        task = asyncio.current_task()
        assert task is not None
        self.task = task

    def chunk(self, message: Message) -> tuple[bytes, bool]:
        """A piece of the body, and whether more will come."""
        if message["type"] == "http.disconnect":
            raise CallerLeft
        more = message.get("more_body", False)
        if not (more or self._done):
            self._sweeper.add(self)
        return message.get("body", b""), more

    async def chunks(self) -> AsyncIterator[bytes]:
        more = True
        while more:
            chunk, more = self.chunk(await self._receive())
            if chunk:
                yield chunk

    def start_watching(self) -> None:
        if not self._done:
            self._watcher = self.task.get_loop().create_task(self._wait_for_disconnect())

    def stop_watching(self) -> None:
        self._done = True
        self._sweeper.unwatched.discard(self)
        if self._watcher:
            self._watcher.cancel()
            self._watcher = None

    def absorb_cancellation(self) -> bool:
        """Whether the task was cancelled because the caller left, which is no failure."""
        if self._left and sys.version_info >= (3, 11):
            self.task.uncancel()
        return self._left

    async def _wait_for_disconnect(self) -> None:
        # No loop: an outer middleware that replays the body may do so for ever, without waiting.
        if (await self._receive())["type"] == "http.disconnect":
            self._left = True
            self.task.cancel()
