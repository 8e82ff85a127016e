"""Runs the sidecar under uvicorn."""

import contextlib
import functools
import gc
import logging
import signal
import socket
import sys
from collections.abc import AsyncIterator, Callable
from multiprocessing.connection import Connection
from typing import Final

import uvicorn

from a2a_shims.mounts.asgi import Receive, Scope, Send
from a2a_shims.sidecar import logs, startup
from a2a_shims.sidecar.head_limit import LimitedHeadProtocol
from a2a_shims.sidecar.network import NetworkWire
from a2a_shims.sidecar.observers import observing
from a2a_shims.sidecar.proxy import Proxy
from a2a_shims.sidecar.settings import SidecarSettings
from a2a_shims.sidecar.supervisor import STOP_SIGNALS, supervise

log: Final = logging.getLogger(__name__)


@contextlib.asynccontextmanager
async def running(
    settings: SidecarSettings, admin_line: Connection | None = None
) -> AsyncIterator[Proxy]:
    """Everything that one worker holds open."""
    async with contextlib.AsyncExitStack() as stack:
        observer = stack.enter_context(observing(settings, admin_line))
        wire = NetworkWire(settings)
        stack.push_async_callback(wire.close)
        grpc_agent = None
        if settings.upstream_grpc:
            from a2a_shims.grpc.agent import connected

            grpc_agent = await stack.enter_async_context(connected(settings))
        proxy = Proxy(settings, wire, observer, grpc_agent)
        stack.push_async_callback(proxy.gateway.close)
        await proxy.gateway.index.prepare()
        if settings.grpc_port is not None:
            from a2a_shims.grpc.server import serving

            await stack.enter_async_context(serving(settings, proxy.gateway))
        yield proxy


class Worker:
    """The ASGI app of one process."""

    _proxy: Proxy

    def __init__(self, settings: SidecarSettings, admin_line: Connection | None = None) -> None:
        self._settings = settings
        self._admin_line = admin_line

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            await self._proxy(scope, receive, send)
            return
        await receive()
        async with running(self._settings, self._admin_line) as self._proxy:
            await send({"type": "lifespan.startup.complete"})
            await receive()
        await send({"type": "lifespan.shutdown.complete"})


def serve(settings: SidecarSettings) -> None:
    logs.configure(settings.log_level)
    startup.check(settings)
    startup.raise_open_file_limit()
    listener = startup.listen(settings.host, settings.port, "--port", "--host")
    with contextlib.ExitStack() as stack:
        collector = admin_url = None
        if settings.admin_port is not None:
            own = startup.listen(
                settings.admin_host, settings.admin_port, "--admin-port", "--admin-host"
            )
            from a2a_shims.admin import app

            admin_url = _url("http", own)
            admin = app.serving(settings, own, is_draining=lambda: listener.fileno() == -1)
            collector = stack.enter_context(admin)
        url = _url("https" if settings.tls_cert else "http", listener)
        about = settings.model_dump(include={"upstream", "grpc_port", "phase", "workers"})
        log.info("Listening on %s", url, extra=logs.fields(url=url, admin_url=admin_url, **about))

        def new_job() -> Callable[[], None]:
            admin_line = collector.new_line() if collector else None
            return functools.partial(_work, settings, listener, admin_line)

        if settings.workers == 1:
            new_job()()
        else:
            supervise(settings.workers, listener, new_job)
    log.info("Stopped")


def _work(
    settings: SidecarSettings, listener: socket.socket, admin_line: Connection | None
) -> None:
    logs.configure(settings.log_level)
    config = uvicorn.Config(
        Worker(settings, admin_line),
        ssl_certfile=settings.tls_cert,
        ssl_keyfile=settings.tls_key,
        timeout_graceful_shutdown=settings.drain_seconds,
        # Longer than load balancers keep an idle connection, so that they close it first.
        timeout_keep_alive=620,
        lifespan="on",
        http=LimitedHeadProtocol,
        ws="none",
        proxy_headers=False,
        server_header=False,
        access_log=False,
        log_config=None,
    )
    server = uvicorn.Server(config)
    # Uvicorn raises the signal again once it has drained, which must not end in a kill.
    for number in STOP_SIGNALS:
        signal.signal(number, server.handle_exit)
    # Calls leave few cycles, and at the default thresholds looking for them takes a tenth of each.
    gc.freeze()
    gc.set_threshold(10_000)
    server.run([listener])
    if not server.started:
        sys.exit(1)


def _url(scheme: str, listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"{scheme}://[{host}]:{port}" if ":" in host else f"{scheme}://{host}:{port}"
