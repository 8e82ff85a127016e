"""The wire to an agent in another process.

It uses aiohttp's connector, writer and parser without its ClientSession. What that adds is
unwanted in a proxy (cookies, redirects, retries, default headers) and costs a third of a call.
"""

import asyncio
import contextlib
import functools
import math
import ssl
import time
from collections import deque
from collections.abc import AsyncIterator
from typing import Final

import aiohttp
from aiohttp.connector import Connection
from aiohttp.http import HttpProcessingError, RawResponseMessage, StreamWriter
from yarl import URL

from a2a_shims.http import SLICE, Body, Request, Response, WireError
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
        tls = tls_context(settings) if origin.scheme == "https" else True
        self._connector = aiohttp.TCPConnector(limit=0, ssl=tls)
        self._idle = _IdleLines(self._loop)

    async def send(self, request: Request) -> Response:
        request.headers["host"] = self._host
        line = self._idle.take()
        try:
            if line is None:
                connection = await self._connector.connect(self._destination, [], _CONNECTING)
                line = _Line(connection, self._idle, self._patience)
            line.start(request)
            message, reply = await line.protocol.read()
            while message.code < 200:
                message, reply = await line.protocol.read()
            return line.response(message, reply)
        except BaseException as error:
            if line:
                line.hang_up()
            raise _described(error) if isinstance(error, _FAILURES) else error from None

    async def close(self) -> None:
        self._idle.drop(math.inf)
        await self._connector.close()


class _IdleLines:
    """Open connections that wait for a call. Unlike the connector's, they keep their parsers."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self._loop = loop
        self._lines: deque[tuple[float, _Line]] = deque()
        self._timed = False

    def add(self, line: "_Line") -> None:
        self._lines.append((time.monotonic() + _IDLE_SECONDS, line))
        if not self._timed:
            self._time()

    def take(self) -> "_Line | None":
        while self._lines:
            expires, line = self._lines.pop()
            protocol = line.protocol
            if time.monotonic() < expires and protocol.is_connected() and not protocol.should_close:
                return line
            line.hang_up()
        return None

    def drop(self, expiring_before: float) -> None:
        while self._lines and self._lines[0][0] < expiring_before:
            self._lines.popleft()[1].hang_up()

    def _time(self) -> None:
        self.drop(time.monotonic())
        self._timed = bool(self._lines)
        if self._timed:
            self._loop.call_later(_IDLE_SECONDS, self._time)


class _Line:
    """A connection to the agent, which carries one call at a time."""

    def __init__(self, connection: Connection, idle: _IdleLines, patience: float | None) -> None:
        assert connection.protocol is not None
        self.protocol = connection.protocol
        self._connection = connection
        self._idle = idle
        self._patience = patience
        self._expects_body: bool | None = None
        self._upload: asyncio.Task[bool] | None = None

    def start(self, request: Request) -> None:
        protocol, body, headers = self.protocol, request.body, request.headers
        if self._expects_body != (request.verb != "HEAD"):
            self._expects_body = request.verb != "HEAD"
            protocol.set_response_params(
                skip_payload=not self._expects_body,
                read_until_eof=True,
                auto_decompress=False,
                read_timeout=self._patience,
                max_field_size=2**16,
            )
        if body.complete and (body.head or request.verb == "POST"):
            headers["content-length"] = str(len(body.head))
        elif not body.complete and "content-length" not in headers:
            headers["transfer-encoding"] = "chunked"
        if protocol.transport is None:
            raise ConnectionResetError
        if body.complete and len(body.head) <= 2**16:
            protocol.transport.write(_head(request) + body.head)
            if self._patience:
                protocol.start_timeout()
        else:
            protocol.transport.write(_head(request))
            # The agent may answer, with a 401 or a 413, before it has read all this.
            self._upload = asyncio.create_task(self._send_body(request))

    def response(self, message: RawResponseMessage, reply: aiohttp.StreamReader) -> Response:
        headers = message.headers.copy()
        if reply.is_eof() and not self._upload:
            body = Body(reply.read_nowait())
            self._idle.add(self)
            return Response(message.code, headers, body)
        close = functools.partial(self._finish, reply)
        return Response(message.code, headers, Body(rest=_chunks(reply)), close)

    def hang_up(self) -> None:
        if self._upload:
            self._upload.cancel()
        self._connection.close()

    async def _finish(self, reply: aiohttp.StreamReader) -> None:
        upload = self._upload
        sent = upload is None or (upload.done() and not upload.cancelled() and upload.result())
        if sent and reply.at_eof():
            self._upload = None
            self._idle.add(self)
        else:
            self.hang_up()

    async def _send_body(self, request: Request) -> bool:
        protocol = self.protocol
        writer = StreamWriter(protocol, asyncio.get_running_loop())
        if "transfer-encoding" in request.headers:
            writer.enable_chunking()
        with contextlib.suppress(Exception):
            async for chunk in request.body:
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
