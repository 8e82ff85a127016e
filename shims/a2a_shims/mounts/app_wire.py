"""A wire into an ASGI app, which it calls as a server would."""

import asyncio
import logging
from collections.abc import AsyncIterator
from typing import Final
from urllib.parse import unquote

from a2a_shims.http import Body, Request, Response, WireError
from a2a_shims.mounts.addresses import root_of
from a2a_shims.mounts.asgi import (
    App,
    CallerLeft,
    Message,
    Receive,
    Scope,
    decode_headers,
    encode_headers,
)

log: Final = logging.getLogger(__name__)

_RETURNED: Final[Message] = {}
_UNREAD_MESSAGES: Final = 3
_UNFINISHED: Final = "The agent failed before it had finished answering."
# From 2.4 on, apps expect a failing send and stop listening for a disconnect.
_ASGI: Final = {"version": "3.0", "spec_version": "2.3"}


def replaying(body: Body, receive: Receive) -> Receive:
    """Gives the app the part of the body that was already read, and then the rest."""
    return _Replay(body, receive).receive


class _Replay:
    __slots__ = ("_body", "_chunks", "_receive")

    def __init__(self, body: Body, receive: Receive) -> None:
        self._body: Body | None = body
        self._chunks = None if body.complete else aiter(body)
        self._receive = receive

    async def receive(self) -> Message:
        body, self._body = self._body, None
        if self._chunks is None:
            return {"type": "http.request", "body": body.head} if body else await self._receive()
        try:
            chunk = await anext(self._chunks, None)
        except CallerLeft:
            self._chunks = None
            return {"type": "http.disconnect"}
        if chunk is None:
            self._chunks = None
        return {"type": "http.request", "body": chunk or b"", "more_body": chunk is not None}


class AppWire:
    def __init__(self, app: App) -> None:
        self._app = app
        self._running: dict[_AppExchange, asyncio.Task[None]] = {}

    async def send(self, request: Request) -> Response:
        loop = asyncio.get_running_loop()
        exchange = _AppExchange(loop)
        # The app may go on after its reply, as it may under a server, so it gets its own task.
        self._running[exchange] = loop.create_task(self._run(request, exchange))
        try:
            await exchange.change()
            return exchange.response()
        except BaseException:
            exchange.hang_up()
            raise

    async def _run(self, request: Request, exchange: "_AppExchange") -> None:
        try:
            receive = replaying(request.body, exchange.disconnect)
            await self._app(_scope(request), receive, exchange.put)
        except Exception:
            log.exception("The agent raised an exception")
        finally:
            del self._running[exchange]
            exchange.add(_RETURNED)


def _scope(request: Request) -> Scope:
    outer, headers, body = request.context, request.headers, request.body
    if body.complete and body.head:
        headers["content-length"] = str(len(body.head))
    path = root_of(outer) + request.path
    return {
        **outer,
        "method": request.verb,
        "path": unquote(path),
        "raw_path": path.encode("latin-1"),
        "query_string": request.query.encode("latin-1"),
        "headers": encode_headers(headers),
        "state": {**outer.get("state", {})},
        "asgi": {**_ASGI},
        "extensions": {},
    }


class _AppExchange:
    """The app's messages on their way out. Far lighter than an asyncio.Queue for each call."""

    __slots__ = ("_closed", "_listeners", "_loop", "_messages", "_waiting")

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self._loop = loop
        self._messages: list[Message] = []
        self._waiting: list[asyncio.Future[None]] = []
        self._closed = False
        self._listeners: asyncio.Event | None = None

    def change(self) -> asyncio.Future[None]:
        """Is done once a message has been added or taken."""
        self._waiting.append(change := self._loop.create_future())
        return change

    def add(self, message: Message) -> None:
        if not self._closed:
            self._messages.append(message)
            if self._waiting:
                self._wake()

    async def put(self, message: Message) -> None:
        while len(self._messages) >= _UNREAD_MESSAGES and not self._closed:
            await self.change()
        self.add(message)

    def response(self) -> Response:
        start, *rest = self._messages
        if start is _RETURNED:
            raise WireError(_UNFINISHED)
        status, headers = start["status"], decode_headers(start.get("headers", []))
        # Most apps have sent all of the body by now.
        if rest and rest[0] is not _RETURNED and not rest[0].get("more_body"):
            self.hang_up()
            return Response(status, headers, Body(bytes(rest[0].get("body", b""))))
        self._messages = rest
        return Response(status, headers, Body(rest=self._chunks()), self._close)

    def hang_up(self) -> None:
        self._closed = True
        self._messages.clear()
        if self._waiting:
            self._wake()
        if self._listeners:
            self._listeners.set()

    async def disconnect(self) -> Message:
        if not self._closed:
            self._listeners = self._listeners or asyncio.Event()
            await self._listeners.wait()
        return {"type": "http.disconnect"}

    async def _close(self) -> None:
        self.hang_up()

    async def _chunks(self) -> AsyncIterator[bytes]:
        more = True
        while more:
            while not self._messages:
                await self.change()
            message = self._messages.pop(0)
            self._wake()
            if message is _RETURNED:
                raise WireError(_UNFINISHED)
            if chunk := message.get("body"):
                yield bytes(chunk)
            more = message.get("more_body", False)

    def _wake(self) -> None:
        for change in self._waiting:
            if not change.done():
                change.set_result(None)
        self._waiting.clear()
