"""The wire to an agent in another process."""

import asyncio
import ssl
from collections.abc import AsyncIterator
from typing import Final

import aiohttp
from yarl import URL

from a2a_shims.http import Body, Headers, Request, Response, WireError
from a2a_shims.sidecar.settings import SidecarSettings

_FAILURES: Final = (aiohttp.ClientError, OSError, asyncio.TimeoutError)
# Servers close idle connections after as little as two seconds. A message that crosses such a
# close cannot safely be sent again, so connections are dropped well before that.
_IDLE_SECONDS: Final = 1.0
_SLICE: Final = 2**20


def tls_context(settings: SidecarSettings) -> ssl.SSLContext:
    context = ssl.create_default_context(cafile=settings.upstream_ca)
    if settings.upstream_cert:
        context.load_cert_chain(settings.upstream_cert, settings.upstream_key)
    return context


class NetworkWire:
    def __init__(self, settings: SidecarSettings) -> None:
        self._origin = URL(settings.upstream).origin()
        secure = self._origin.scheme == "https"
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                limit=0,
                keepalive_timeout=_IDLE_SECONDS,
                ssl=tls_context(settings) if secure else True,
            ),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(sock_connect=10, sock_read=settings.upstream_timeout),
            skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
            auto_decompress=False,
            max_field_size=2**16,
        )

    async def send(self, request: Request) -> Response:
        url = URL.build(
            scheme=self._origin.scheme,
            authority=self._origin.raw_authority,
            path=request.path,
            query_string=request.query,
            encoded=True,
        )
        body, headers = request.body, request.headers
        headers.popall("host", None)
        data: bytes | AsyncIterator[bytes] | None = body.head or None
        if not body.complete:
            data = aiter(body)
        elif len(body.head) > _SLICE:
            headers["content-length"] = str(len(body.head))
            data = _slices(body.head)
        try:
            reply = await self._session.request(
                request.verb, url, headers=headers, data=data, allow_redirects=False
            )
        except _FAILURES as error:
            raise _described(error) from None

        async def release() -> None:
            reply.release()

        arrived = reply.content.is_eof()
        body = Body(reply.content.read_nowait()) if arrived else Body(rest=_chunks(reply))
        return Response(reply.status, Headers(reply.headers), body, release)

    async def close(self) -> None:
        await self._session.close()


async def _slices(body: bytes) -> AsyncIterator[bytes]:
    for start in range(0, len(body), _SLICE):
        yield body[start : start + _SLICE]


async def _chunks(reply: aiohttp.ClientResponse) -> AsyncIterator[bytes]:
    try:
        while chunk := await reply.content.readany():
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
