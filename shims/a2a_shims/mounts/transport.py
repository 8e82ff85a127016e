"""The bridge inside an httpx client, in the caller's own process."""

import asyncio
import functools
import secrets
import threading
from collections.abc import AsyncIterator, Awaitable, Iterator
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import httpx

from a2a_shims.gateway import Gateway
from a2a_shims.http import Body, Request, Response, WireError
from a2a_shims.mounts.asgi import decode_headers, encode_headers
from a2a_shims.mounts.httpx_wire import HttpxWire, Origin, ThreadedTransport
from a2a_shims.mounts.local_relay import LocalRelay
from a2a_shims.settings import IN_MEMORY, Settings

T = TypeVar("T")


class TranslatingTransport(httpx.AsyncBaseTransport, httpx.BaseTransport):
    """Lets an unmodified httpx client, async or sync, reach agents of either version.

    `transport` carries the requests; by default, httpx's own. The keywords are the sidecar's
    settings, such as `agent_version`.
    """

    def __init__(
        self,
        transport: httpx.AsyncBaseTransport | httpx.BaseTransport | None = None,
        **settings: Any,
    ) -> None:
        self._given = transport
        defaults = {
            "index_url": IN_MEMORY,
            "relay_secret": secrets.token_urlsafe(32),
            # The only caller is this process, which can reach its own network anyway.
            "webhook_allow": ("0.0.0.0/0", "::/0"),
        }
        self._settings = Settings.model_validate(defaults | settings)
        self._mounts: WeakKeyDictionary[asyncio.AbstractEventLoop, _Mount] = WeakKeyDictionary()

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        loop = asyncio.get_running_loop()
        if loop not in self._mounts:
            inner = self._given or httpx.AsyncHTTPTransport()
            if not isinstance(inner, httpx.AsyncBaseTransport):
                inner = ThreadedTransport(inner)
            self._mounts[loop] = _Mount(inner, self._settings)
        return await self._mounts[loop].handle(request)

    async def aclose(self) -> None:
        if mount := self._mounts.pop(asyncio.get_running_loop(), None):
            await mount.close()

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        request.read()
        response = _wait_for(self.handle_async_request(request))
        if not isinstance(response.stream, httpx.ByteStream):
            assert isinstance(response.stream, httpx.AsyncByteStream)
            response.stream = _BlockingStream(response.stream)
        return response

    def close(self) -> None:
        if self._mounts:
            _wait_for(self.aclose())


class _Mount:
    def __init__(self, inner: httpx.AsyncBaseTransport, settings: Settings) -> None:
        self._inner = inner
        self._settings = settings
        self._origins: dict[str, tuple[Gateway, LocalRelay]] = {}

    async def handle(self, sent: httpx.Request) -> httpx.Response:
        if not isinstance(sent.stream, httpx.ByteStream) and "json" not in sent.headers.get(
            "content-type", ""
        ):
            return await self._inner.handle_async_request(sent)  # An upload.
        base = f"{sent.url.scheme}://{sent.url.netloc.decode()}"
        if base not in self._origins:
            wire = HttpxWire(self._inner, base)
            gateway = Gateway(wire, self._settings, name=base, upstream=None, root=None)
            self._origins[base] = gateway, LocalRelay(gateway)
        gateway, relay = self._origins[base]
        path, _, query = sent.url.raw_path.decode().partition("?")
        body = await sent.aread()
        origin = Origin(sent.extensions)
        request = Request(sent.method, path, query, decode_headers(sent.headers.raw), Body(body))
        request.context, request.base = origin, base
        in_process = not isinstance(self._inner, httpx.AsyncHTTPTransport)
        if relay.is_needed(request, sent.url.host, in_process):
            request.local_base = await relay.start()
        response = await gateway.handle(request)
        if response is None:
            return await self._inner.handle_async_request(sent)
        if origin.error:
            # The client knows what to do with its own transport's errors, such as a timeout.
            await response.close()
            raise origin.error
        headers = encode_headers(response.headers)
        if not response.body.complete:
            return httpx.Response(response.status, headers=headers, stream=_Stream(response))
        await response.close()
        stream = httpx.ByteStream(response.body.head)
        return httpx.Response(response.status, headers=headers, stream=stream)

    async def close(self) -> None:
        for gateway, relay in self._origins.values():
            await relay.close()
            await gateway.close()
        await self._inner.aclose()


class _Stream(httpx.AsyncByteStream):
    def __init__(self, response: Response) -> None:
        self._response = response

    async def __aiter__(self) -> AsyncIterator[bytes]:
        try:
            async for chunk in self._response.body:
                yield chunk
        except WireError as error:
            raise httpx.ReadError(str(error)) from error

    async def aclose(self) -> None:
        await self._response.close()


class _BlockingStream(httpx.SyncByteStream):
    def __init__(self, stream: httpx.AsyncByteStream) -> None:
        self._stream = stream

    def __iter__(self) -> Iterator[bytes]:
        chunks = aiter(self._stream)
        while (chunk := _wait_for(anext(chunks, None))) is not None:
            yield chunk

    def close(self) -> None:
        _wait_for(self._stream.aclose())


@functools.cache
def _background_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="a2a-transport", daemon=True).start()
    return loop


_STARTING = threading.Lock()


def _wait_for(work: Awaitable[T]) -> T:
    """The bridge is written once, as async code, so a sync client waits for it on a thread."""

    async def run() -> T:
        return await work

    with _STARTING:
        loop = _background_loop()
    future = asyncio.run_coroutine_threadsafe(run(), loop)
    try:
        return future.result()
    finally:
        future.cancel()
