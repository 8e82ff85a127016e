"""Runs the sidecar under uvicorn."""

import contextlib
import logging
import os
from collections.abc import AsyncIterator
from typing import Final

import uvicorn

from a2a_shims.keys import Keys
from a2a_shims.mounts.asgi import Receive, Scope, Send
from a2a_shims.sidecar.network import NetworkWire
from a2a_shims.sidecar.proxy import Proxy
from a2a_shims.sidecar.settings import SidecarSettings

log: Final = logging.getLogger(__name__)

# Workers are new interpreters, which get their settings through the environment.
_SETTINGS_VARIABLE: Final = "_A2A_SIDECAR_SETTINGS"


@contextlib.asynccontextmanager
async def running(settings: SidecarSettings) -> AsyncIterator[Proxy]:
    """Everything that one worker holds open."""
    async with contextlib.AsyncExitStack() as stack:
        wire = NetworkWire(settings)
        stack.push_async_callback(wire.close)
        grpc_agent = None
        if settings.upstream_grpc:
            from a2a_shims.grpc.agent import connected

            grpc_agent = await stack.enter_async_context(connected(settings))
        proxy = Proxy(settings, wire, grpc=grpc_agent)
        stack.push_async_callback(proxy.gateway.close)
        if settings.grpc_port is not None:
            from a2a_shims.grpc.server import serving

            await stack.enter_async_context(serving(settings, proxy.gateway))
        yield proxy


class Worker:
    """The ASGI app of one process."""

    _proxy: Proxy

    def __init__(self, settings: SidecarSettings | None = None) -> None:
        self._settings = settings or SidecarSettings.model_validate_json(
            os.environ[_SETTINGS_VARIABLE]
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            await self._proxy(scope, receive, send)
            return
        await receive()
        async with running(self._settings) as self._proxy:
            await send({"type": "lifespan.startup.complete"})
            await receive()
        await send({"type": "lifespan.shutdown.complete"})


def serve(settings: SidecarSettings) -> None:
    Keys(settings).digest("start")  # A state folder that cannot be used stops the start.
    os.environ[_SETTINGS_VARIABLE] = settings.model_dump_json()
    logging.basicConfig(level=settings.log_level.upper())
    uvicorn.run(
        f"{__name__}:Worker",
        factory=True,
        host=settings.host,
        port=settings.port,
        workers=settings.workers,
        ssl_certfile=settings.tls_cert,
        ssl_keyfile=settings.tls_key,
        timeout_graceful_shutdown=settings.drain_seconds,
        # Longer than load balancers keep an idle connection, so that they close it first.
        timeout_keep_alive=620,
        lifespan="on",
        ws="none",
        proxy_headers=False,
        server_header=False,
        access_log=False,
        log_config=None,
    )
