"""The bridge inside an httpx client, in the caller's own process."""

import asyncio
import secrets
import urllib.request
from collections.abc import AsyncIterator
from typing import Any

import httpx

from a2a_shims.gateway import Gateway
from a2a_shims.http import Body, Request, Response, WireError
from a2a_shims.listing.index import TaskIndex
from a2a_shims.mounts.asgi import decode_headers, encode_headers
from a2a_shims.mounts.blocking import BlockingStream, ThreadedTransport, wait_for
from a2a_shims.mounts.httpx_wire import HttpxWire, Origin
from a2a_shims.mounts.local_relay import LocalRelay
from a2a_shims.settings import IN_MEMORY, Settings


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
        self._indexes: dict[str, TaskIndex] = {}
        # Connections and locks belong to one event loop, and a transport can outlive several.
        self._mounts: dict[asyncio.AbstractEventLoop, dict[str, _Mount]] = {}

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        return await self._mount(request.url, threaded=False).handle(request)

    async def aclose(self) -> None:
        for origin, mount in self._mounts.pop(asyncio.get_running_loop(), {}).items():
            self._indexes.pop(origin, None)
            await mount.close()

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        async def handle() -> httpx.Response:
            return await self._mount(request.url, threaded=True).handle(request)

        request.read()
        response = wait_for(handle())
        if not isinstance(response.stream, httpx.ByteStream):
            assert isinstance(response.stream, httpx.AsyncByteStream)
            response.stream = BlockingStream(response.stream)
        return response

    def close(self) -> None:
        if self._mounts:
            wait_for(self.aclose())

    def _mount(self, url: httpx.URL, *, threaded: bool) -> "_Mount":
        loop, origin = asyncio.get_running_loop(), f"{url.scheme}://{url.netloc.decode()}"
        if loop not in self._mounts:
            alive = {old: mounts for old, mounts in self._mounts.items() if not old.is_closed()}
            self._mounts = {**alive, loop: {}}
        mounts = self._mounts[loop]
        if origin not in mounts:
            inner = self._given or httpx.AsyncHTTPTransport(proxy=_proxy_for(url))
            if isinstance(inner, httpx.BaseTransport) and (
                threaded or not isinstance(inner, httpx.AsyncBaseTransport)
            ):
                inner = ThreadedTransport(inner)
            index = self._indexes.setdefault(origin, TaskIndex(self._settings, origin))
            mounts[origin] = _Mount(inner, origin, self._settings, index)
        return mounts[origin]


def _proxy_for(url: httpx.URL) -> str | None:
    """httpx stops reading the proxy variables for a client that is given a transport."""
    proxies = urllib.request.getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or urllib.request.proxy_bypass(url.netloc.decode()):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


class _Mount:
    """The gateway to one origin, on one event loop."""

    def __init__(
        self, inner: httpx.AsyncBaseTransport, origin: str, settings: Settings, index: TaskIndex
    ) -> None:
        self._inner = inner
        self._origin = origin
        wire = HttpxWire(inner, origin)
        self._gateway = Gateway(wire, settings, index=index, upstream=None, root=None)
        self._relay = LocalRelay(self._gateway)

    async def handle(self, sent: httpx.Request) -> httpx.Response:
        is_json = "json" in sent.headers.get("content-type", "")
        if not (is_json or isinstance(sent.stream, httpx.ByteStream)):
            return await self._inner.handle_async_request(sent)  # An upload.
        path, _, query = sent.url.raw_path.decode().partition("?")
        body, origin = Body(await sent.aread()), Origin(sent.url, sent.extensions)
        request = Request(sent.method, path, query, decode_headers(sent.headers.raw), body, origin)
        request.base = self._origin
        in_process = not isinstance(self._inner, httpx.AsyncHTTPTransport)
        if self._relay.is_needed(request, sent.url.host, in_process):
            request.local_base = await self._relay.start()
        response = await self._gateway.handle(request)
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
        await self._relay.close()
        await self._gateway.close()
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
