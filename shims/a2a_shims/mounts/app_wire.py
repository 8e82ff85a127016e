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
    decode_headers,
    encode_headers,
)

log: Final = logging.getLogger(__name__)

_RETURNED: Final[Message] = {}


def replaying(body: Body, receive: Receive) -> Receive:
    """Gives the app the part of the body that was already read, and then the rest."""
    chunks: AsyncIterator[bytes] | None = aiter(body)

    async def replay() -> Message:
        nonlocal chunks
        if chunks is None:
            return await receive()
        if body.complete:
            chunks = None
            return {"type": "http.request", "body": body.head}
        try:
            chunk = await anext(chunks, None)
        except CallerLeft:
            chunks = None
            return {"type": "http.disconnect"}
        if chunk is None:
            chunks = None
        return {"type": "http.request", "body": chunk or b"", "more_body": chunk is not None}

    return replay


class AppWire:
    def __init__(self, app: App) -> None:
        self._app = app
        self._running: set[asyncio.Task[None]] = set()

    async def send(self, request: Request) -> Response:
        exchange = _AppExchange(request)
        # The app may go on after its reply, as it may under a server, so it gets its own task.
        task = asyncio.create_task(exchange.run(self._app))
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        try:
            start = await exchange.next_message()
        except BaseException:
            await exchange.close()
            raise
        headers = decode_headers(start.get("headers", []))
        return Response(start["status"], headers, exchange.body(), exchange.close)


class _AppExchange:
    def __init__(self, request: Request) -> None:
        self._request = request
        self._messages: asyncio.Queue[Message] = asyncio.Queue(3)
        self._closed = asyncio.Event()

    async def run(self, app: App) -> None:
        request, outer = self._request, self._request.context
        headers = request.headers
        if request.body.complete and request.body.head:
            headers["content-length"] = str(len(request.body.head))
        path = root_of(outer) + request.path
        scope = {
            **outer,
            "method": request.verb,
            "path": unquote(path),
            "raw_path": path.encode("latin-1"),
            "query_string": request.query.encode("latin-1"),
            "headers": encode_headers(headers),
            "state": dict(outer.get("state", {})),
            # From 2.4 on, apps expect a failing send and stop listening for a disconnect.
            "asgi": {"version": "3.0", "spec_version": "2.3"},
            "extensions": {},
        }
        try:
            await app(scope, replaying(request.body, self._disconnect), self._put)
        except Exception:
            log.exception("The agent raised an exception")
        finally:
            await self._put(_RETURNED)

    async def next_message(self) -> Message:
        return _unless_returned(await self._messages.get())

    def body(self) -> Body:
        """Most apps have sent all of it by now."""
        if self._messages.empty():
            return Body(rest=self._chunks())
        message = _unless_returned(self._messages.get_nowait())
        rest = self._chunks() if message.get("more_body") else None
        return Body(bytes(message.get("body", b"")), rest)

    async def _chunks(self) -> AsyncIterator[bytes]:
        while True:
            message = await self.next_message()
            if chunk := message.get("body"):
                yield bytes(chunk)
            if not message.get("more_body"):
                return

    async def close(self) -> None:
        self._closed.set()
        while not self._messages.empty():
            self._messages.get_nowait()

    async def _put(self, message: Message) -> None:
        if not self._closed.is_set():
            await self._messages.put(message)

    async def _disconnect(self) -> Message:
        await self._closed.wait()
        return {"type": "http.disconnect"}


def _unless_returned(message: Message) -> Message:
    if message is _RETURNED:
        raise WireError("The agent failed before it had finished answering.")
    return message
