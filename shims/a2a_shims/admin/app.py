"""The admin port's routes, and the thread that serves them."""

import contextlib
import socket
import threading
import time
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Annotated

import prometheus_client
import uvicorn
from fastapi import Depends, FastAPI, HTTPException, Query, Request
from fastapi.responses import HTMLResponse, PlainTextResponse, Response

from a2a_shims.admin import page
from a2a_shims.admin.collector import Collector
from a2a_shims.admin.ledger import SPANS
from a2a_shims.admin.metrics import Metrics
from a2a_shims.admin.readiness import agent_answers
from a2a_shims.admin.status import Status, status_of
from a2a_shims.mounts.addresses import is_loopback
from a2a_shims.sidecar.head_limit import LimitedHeadProtocol
from a2a_shims.sidecar.network import NetworkWire
from a2a_shims.sidecar.settings import SidecarSettings

SpanName = Annotated[str | None, Query(pattern=f"^({'|'.join(SPANS)})$")]


@contextlib.contextmanager
def serving(
    settings: SidecarSettings, listener: socket.socket, is_draining: Callable[[], bool]
) -> Iterator[Collector]:
    """Serves on a thread of its own, so that a draining sidecar is still seen to be alive."""
    collector = Collector()
    app = create_app(settings, collector, is_draining)
    config = uvicorn.Config(
        app,
        http=LimitedHeadProtocol,
        ws="none",
        server_header=False,
        access_log=False,
        log_config=None,
        timeout_graceful_shutdown=1,
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=[[listener]])
    thread.start()
    threading.Thread(target=collector.keep_collecting, daemon=True).start()
    try:
        yield collector
    finally:
        # An event loop that is still running when the interpreter exits can crash it.
        server.should_exit = True
        thread.join()


def create_app(
    settings: SidecarSettings, collector: Collector, is_draining: Callable[[], bool]
) -> FastAPI:
    @contextlib.asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[dict[str, NetworkWire]]:
        wire = NetworkWire(settings)
        yield {"wire": wire}
        await wire.close()

    app = FastAPI(lifespan=lifespan, openapi_url=None)

    def workers_up() -> int:
        with collector.current() as ledger:
            return ledger.workers

    def current_status(request: Request, span: SpanName = None) -> Status:
        # Any web page can point a name of its own at loopback, and would then read the callers.
        if is_loopback(settings.admin_host) and not is_loopback(request.url.hostname or ""):
            raise HTTPException(421, "Open this page as localhost, or set --admin-host.")
        with collector.current() as ledger:
            return status_of(ledger, settings, time.time(), span)

    @app.get("/healthz")
    @app.get("/livez")
    async def liveness() -> Response:
        return _health("No worker responds." if collector.is_stuck else None)

    @app.get("/readyz")
    async def readiness(request: Request, workers: Annotated[int, Depends(workers_up)]) -> Response:
        if is_draining():
            return _health("The sidecar is draining.")
        if not workers:
            return _health("No worker is up.")
        answers = await agent_answers(request.state.wire, settings)
        return _health(None if answers else "The agent does not answer.")

    @app.get("/metrics")
    def metrics() -> Response:
        with collector.current() as ledger:
            text = prometheus_client.generate_latest(Metrics(ledger))
        return PlainTextResponse(text, media_type="text/plain; version=0.0.4")

    @app.get("/status.json")
    def status_data(status: Annotated[Status, Depends(current_status)]) -> Status:
        return status

    @app.get("/")
    def status_page(status: Annotated[Status, Depends(current_status)]) -> Response:
        policy = {"content-security-policy": page.CONTENT_SECURITY_POLICY}
        return HTMLResponse(page.render(status), headers=policy | {"cache-control": "no-store"})

    return app


def _health(problem: str | None) -> Response:
    return PlainTextResponse(f"{problem or 'ok'}\n", 503 if problem else 200)
