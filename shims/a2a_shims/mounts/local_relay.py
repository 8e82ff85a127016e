"""Gives the transport's webhook relay a loopback port, for an agent on the same machine."""

import asyncio
import re
from typing import TYPE_CHECKING, Final

from a2a_shims.gateway import Gateway
from a2a_shims.http import Body, Headers, Request
from a2a_shims.mounts.addresses import is_loopback

if TYPE_CHECKING:
    from aiohttp import web

# It starts with plain text, which makes the search through a large file far quicker.
_REGISTERS_WEBHOOK: Final = re.compile(rb"ush(N|_n)otification")


class LocalRelay:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._runner: web.ServerRunner | None = None
        self._starting = asyncio.Lock()

    def is_needed(self, request: Request, host: str, in_process: bool) -> bool:
        if request.verb != "POST" or self._gateway.settings.relay_url:
            return False
        nearby = is_loopback(host) or (in_process and "." not in host)
        texts = (request.path.encode(), request.body.head)
        return nearby and any(map(_REGISTERS_WEBHOOK.search, texts))

    async def start(self) -> str:
        from aiohttp import web

        async def deliver(posted: web.BaseRequest) -> web.Response:
            body = Body(rest=posted.content.iter_any())
            request = Request(posted.method, posted.path, "", Headers(), body)
            response = await self._gateway.deliveries.deliver(request)
            return web.Response(status=response.status, body=response.body.head)

        async with self._starting:
            if self._runner is None:
                self._runner = web.ServerRunner(web.Server(deliver, max_line_size=2**16))
                await self._runner.setup()
                await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        return f"http://127.0.0.1:{self._runner.addresses[0][1]}"

    async def close(self) -> None:
        if self._runner:
            await self._runner.cleanup()
