"""The sidecar's gRPC port."""

import asyncio
import contextlib
import signal
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from types import FrameType

import grpc
from grpc import aio

from a2a_shims.gateway import Gateway
from a2a_shims.grpc.exchange import GrpcExchange
from a2a_shims.grpc.metadata import MAX_METADATA
from a2a_shims.grpc.methods import METHODS, Method
from a2a_shims.grpc.requests import Context, Requests
from a2a_shims.sidecar.settings import SidecarSettings


@contextlib.asynccontextmanager
async def serving(settings: SidecarSettings, gateway: Gateway) -> AsyncIterator[None]:
    """Serves both services, and lets open calls drain on the way out."""
    requests = Requests(settings)
    server = aio.server(
        handlers=[
            _handler(method, gateway, requests)
            for methods in METHODS.values()
            for method in methods.values()
        ],
        options=[
            ("grpc.max_receive_message_length", settings.max_body),
            ("grpc.max_metadata_size", MAX_METADATA),
            # A lone worker must find a taken port taken, and not share its calls with a stranger.
            ("grpc.so_reuseport", int(settings.workers > 1)),
        ],
    )
    port = _listen(server, settings)
    gateway.cards.grpc_address = settings.grpc_public_address or f":{port}"
    await server.start()
    stopping = asyncio.Event()
    drained = asyncio.create_task(_drain(server, stopping, settings.drain_seconds))
    try:
        # uvicorn ends the lifespan only after HTTP has drained, too late to start on gRPC.
        with _also_on_sigterm(stopping.set):
            yield
    finally:
        stopping.set()
        await drained


def _handler(method: Method, gateway: Gateway, requests: Requests) -> grpc.GenericRpcHandler:
    async def serve(payload: bytes, context: Context) -> bytes | None:
        request = requests.of(method.path, context)
        return await GrpcExchange(gateway, method, request, payload, context).run()

    # With no serializers, a malformed message is ours to refuse, in the caller's dialect.
    handler: grpc.RpcMethodHandler[bytes, bytes]
    if method.operation.streams:
        handler = grpc.unary_stream_rpc_method_handler(serve)
    else:
        handler = grpc.unary_unary_rpc_method_handler(serve)
    return grpc.method_handlers_generic_handler(method.service, {method.name: handler})


def _listen(server: aio.Server, settings: SidecarSettings) -> int:
    host = f"[{settings.host}]" if ":" in settings.host else settings.host
    address = f"{host}:{settings.grpc_port}"
    if settings.tls_cert is None:
        return server.add_insecure_port(address)
    key, chain = settings.tls_key or settings.tls_cert, settings.tls_cert
    credentials = grpc.ssl_server_credentials([(key.read_bytes(), chain.read_bytes())])
    return server.add_secure_port(address, credentials)


async def _drain(server: aio.Server, stopping: asyncio.Event, seconds: int) -> None:
    await stopping.wait()
    await server.stop(seconds)


@contextlib.contextmanager
def _also_on_sigterm(react: Callable[[], None]) -> Iterator[None]:
    """Adds to the process's handler, if it has one."""
    loop, handler = asyncio.get_running_loop(), signal.getsignal(signal.SIGTERM)
    if not callable(handler) or threading.current_thread() is not threading.main_thread():
        yield
        return

    def both(number: int, frame: FrameType | None) -> None:
        loop.call_soon_threadsafe(react)
        handler(number, frame)

    signal.signal(signal.SIGTERM, both)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, handler)
