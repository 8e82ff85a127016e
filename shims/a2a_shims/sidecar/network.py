"""The wire to an agent in another process.

It uses aiohttp's connection pool, writer and parser without its ClientSession. What that adds is
unwanted in a proxy (cookies, redirects, retries, default headers) and costs a third of a call.
"""

import asyncio
import contextlib
import ssl
from collections.abc import AsyncIterator
from typing import Final

import aiohttp
from aiohttp.client_proto import ResponseHandler
from aiohttp.connector import Connection
from aiohttp.http import HttpProcessingError, StreamWriter
from yarl import URL

from a2a_shims.http import SLICE, Body, Headers, Request, Response, WireError
from a2a_shims.sidecar.settings import SidecarSettings

_FAILURES: Final = (
    aiohttp.ClientError,
    HttpProcessingError,
    OSError,
    ValueError,
    asyncio.TimeoutError,
)
# Servers close idle connections after as little as two seconds. A message that crosses such a
# close cannot safely be sent again, so connections are dropped well before that.
_IDLE_SECONDS: Final = 1.0
_CONNECTING: Final = aiohttp.ClientTimeout(sock_connect=10)


def tls_context(settings: SidecarSettings) -> ssl.SSLContext:
    context = ssl.create_default_context(cafile=settings.upstream_ca)
    if settings.upstream_cert:
        context.load_cert_chain(settings.upstream_cert, settings.upstream_key)
    return context


class NetworkWire:
    def __init__(self, settings: SidecarSettings) -> None:
        origin = URL(settings.upstream).origin()
        self._loop = asyncio.get_running_loop()
        self._destination = aiohttp.ClientRequest("GET", origin, loop=self._loop)
        self._host = self._destination.headers["host"]
        self._patience = settings.upstream_timeout
        self._pool = aiohttp.TCPConnector(
            limit=0,
            keepalive_timeout=_IDLE_SECONDS,
            ssl=tls_context(settings) if origin.scheme == "https" else True,
        )

    async def send(self, request: Request) -> Response:
        try:
            call = _Call(await self._pool.connect(self._destination, [], _CONNECTING), self._loop)
        except _FAILURES as error:
            raise _described(error) from None
        request.headers["host"] = self._host
        try:
            return await call.make(request, self._patience)
        except BaseException as error:
            await call.close()
            raise _described(error) if isinstance(error, _FAILURES) else error from None

    async def close(self) -> None:
        await self._pool.close()


class _Call:
    """One request and its reply, on a connection that it holds until it is closed."""

    __slots__ = ("_connection", "_loop", "_reply", "_upload")

    def __init__(self, connection: Connection, loop: asyncio.AbstractEventLoop) -> None:
        self._connection = connection
        self._loop = loop
        self._reply: aiohttp.StreamReader | None = None
        self._upload: asyncio.Task[bool] | None = None

    async def make(self, request: Request, patience: float | None) -> Response:
        protocol = self._connection.protocol
        assert protocol is not None
        protocol.set_response_params(
            skip_payload=request.verb == "HEAD",
            read_until_eof=True,
            auto_decompress=False,
            read_timeout=patience,
            max_field_size=2**16,
        )
        writer, body, headers = StreamWriter(protocol, self._loop), request.body, request.headers
        if body.complete and (body.head or request.verb == "POST"):
            headers["content-length"] = str(len(body.head))
        elif not body.complete and "content-length" not in headers:
            headers["transfer-encoding"] = "chunked"
        if body.complete and len(body.head) <= 2**16:
            await writer.write_eof(_head(request) + body.head)
            protocol.start_timeout()
        else:
            await writer.write(_head(request))
            if "transfer-encoding" in headers:
                writer.enable_chunking()
            # The agent may answer, with a 401 or a 413, before it has read all this.
            self._upload = self._loop.create_task(self._send_body(writer, body, protocol))
        message, reply = await protocol.read()
        while message.code < 200:
            message, reply = await protocol.read()
        self._reply = reply
        body = Body(reply.read_nowait()) if reply.is_eof() else Body(rest=_chunks(reply))
        return Response(message.code, Headers(message.headers), body, self.close)

    async def close(self) -> None:
        upload = self._upload
        sent = upload is None or (
            not upload.cancel() and not upload.cancelled() and upload.result()
        )
        if sent and self._reply and self._reply.at_eof():
            self._connection.release()
        else:
            self._connection.close()

    async def _send_body(self, writer: StreamWriter, body: Body, protocol: ResponseHandler) -> bool:
        with contextlib.suppress(Exception):
            async for chunk in body:
                for start in range(0, len(chunk), SLICE):
                    await writer.write(chunk[start : start + SLICE])
            await writer.write_eof()
            protocol.start_timeout()
            return True
        # The caller left or the agent hung up. Closing tells whoever waits for the reply.
        if protocol.transport:
            protocol.transport.close()
        return False


def _head(request: Request) -> bytes:
    """aiohttp's own would drop the bytes of a header that are not UTF-8, as in a Latin-1 name."""
    target = f"{request.path}?{request.query}" if request.query else request.path
    lines = [f"{request.verb} {target} HTTP/1.1", *map(": ".join, request.headers.items()), "", ""]
    head = "\r\n".join(lines)
    if not head.count("\r") == head.count("\n") == len(lines) - 1:
        raise ValueError("a line break in a header")
    return head.encode(errors="surrogateescape")


async def _chunks(reply: aiohttp.StreamReader) -> AsyncIterator[bytes]:
    try:
        while chunk := await reply.readany():
            yield chunk
    except _FAILURES as error:
        raise _described(error) from None


def _described(error: BaseException) -> WireError:
    """The library's own text would name the agent's address."""
    if isinstance(error, asyncio.TimeoutError):
        return WireError("The agent did not answer in time.")
    if isinstance(error, aiohttp.ClientSSLError):
        return WireError("No secure connection to the agent could be made.")
    if isinstance(error, aiohttp.ClientConnectorError):
        return WireError("The agent cannot be reached.")
    return WireError("The connection to the agent broke.")
