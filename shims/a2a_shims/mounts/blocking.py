"""Lets sync clients and sync transports stand on either side of the async bridge."""

import asyncio
import functools
import math
import os
import threading
from collections.abc import AsyncIterator, Awaitable, Iterator
from typing import Final, TypeVar

import anyio
import anyio.to_thread
import httpx

T = TypeVar("T")


class BlockingStream(httpx.SyncByteStream):
    def __init__(self, stream: httpx.AsyncByteStream) -> None:
        self._stream = stream

    def __iter__(self) -> Iterator[bytes]:
        chunks = aiter(self._stream)
        while (chunk := wait_for(anext(chunks, None))) is not None:
            yield chunk

    def close(self) -> None:
        wait_for(self._stream.aclose())


@functools.cache
def _background_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="a2a-transport", daemon=True).start()
    return loop


_STARTING: Final = threading.Lock()
if hasattr(os, "register_at_fork"):  # The loop's thread does not survive one.
    os.register_at_fork(after_in_child=_background_loop.cache_clear)


def wait_for(work: Awaitable[T]) -> T:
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


class ThreadedTransport(httpx.AsyncBaseTransport):
    """Makes a sync transport awaitable."""

    def __init__(self, transport: httpx.BaseTransport) -> None:
        self._transport = transport
        self._threads = anyio.CapacityLimiter(math.inf)

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        await request.aread()
        reply = await anyio.to_thread.run_sync(
            self._transport.handle_request, request, limiter=self._threads
        )
        stream = _ThreadedStream(reply, self._threads)
        return httpx.Response(reply.status_code, headers=reply.headers, stream=stream)

    async def aclose(self) -> None:
        self._transport.close()


class _ThreadedStream(httpx.AsyncByteStream):
    def __init__(self, reply: httpx.Response, threads: anyio.CapacityLimiter) -> None:
        assert isinstance(reply.stream, httpx.SyncByteStream)
        self._stream = reply.stream
        self._threads = threads

    async def __aiter__(self) -> AsyncIterator[bytes]:
        chunks = iter(self._stream)

        def read() -> bytes | None:
            return next(chunks, None)

        while (chunk := await anyio.to_thread.run_sync(read, limiter=self._threads)) is not None:
            yield chunk

    async def aclose(self) -> None:
        self._stream.close()
