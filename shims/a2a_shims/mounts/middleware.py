"""The bridge around an ASGI agent, in the agent's own process."""

import asyncio
import logging
from collections.abc import AsyncIterator, Iterable
from typing import Any, Final
from urllib.parse import unquote

from a2a_shims.gateway import Gateway
from a2a_shims.http import Body, Request, Response, WireError
from a2a_shims.mounts.asgi import (
    Addresses,
    App,
    CallerLeft,
    Connection,
    Message,
    Receive,
    Scope,
    Send,
    decode_headers,
    encode_headers,
)
from a2a_shims.settings import Settings

log: Final = logging.getLogger(__name__)


class DualStackMiddleware:
    """Lets an unmodified 0.3 or 1.x ASGI agent serve callers of both versions.

    The other keywords are the sidecar's settings, such as `phase` and `public_url`.
    """

    def __init__(self, app: App, *, webhook_allow: Iterable[str] = (), **settings: Any) -> None:
        self.app = app
        self._settings = Settings.model_validate({"webhook_allow": webhook_allow, **settings})
        self._addresses = Addresses(self._settings)
        self._gateway: Gateway | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        if self._gateway is None:
            # Agents on one machine share the state folder, and differ in their ports.
            name = f"{(scope.get('server') or ('', ''))[1]}{scope.get('root_path', '')}"
            self._gateway = Gateway(
                AppWire(self.app), self._settings, name=name, upstream="", root=""
            )
        connection = Connection(scope, receive, send)
        if other := await connection.serve(self._addresses, self._gateway.handle):
            await self.app(scope, _replaying(other.body, receive), send)


def _replaying(body: Body, receive: Receive) -> Receive:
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
        return Response(start["status"], headers, Body(rest=exchange.chunks()), exchange.close)


class _AppExchange:
    def __init__(self, request: Request) -> None:
        self._request = request
        self._messages: asyncio.Queue[Message | None] = asyncio.Queue(2)
        self._closed = asyncio.Event()

    async def run(self, app: App) -> None:
        request, outer = self._request, self._request.context
        headers = request.headers
        if request.body.complete and request.body.head:
            headers["content-length"] = str(len(request.body.head))
        path = outer.get("root_path", "") + request.path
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
            await app(scope, _replaying(request.body, self._disconnect), self._put)
        except Exception:
            log.exception("The agent raised an exception")
        finally:
            await self._put(None)

    async def next_message(self) -> Message:
        message = await self._messages.get()
        if message is None:
            raise WireError("The agent failed before it had finished answering.")
        return message

    async def chunks(self) -> AsyncIterator[bytes]:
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

    async def _put(self, message: Message | None) -> None:
        if not self._closed.is_set():
            await self._messages.put(message)

    async def _disconnect(self) -> Message:
        await self._closed.wait()
        return {"type": "http.disconnect"}
