"""A wire over an httpx transport."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any

import httpx

from a2a_shims.http import Body, Request, Response, WireError
from a2a_shims.mounts.asgi import decode_headers, encode_headers


@dataclass
class Origin:
    """A request's context: its URL and timeouts, and how the calls made for it have fared."""

    url: httpx.URL
    extensions: dict[str, Any]
    error: httpx.TransportError | None = None


class HttpxWire:
    def __init__(self, transport: httpx.AsyncBaseTransport, origin: str) -> None:
        self._transport = transport
        self._origin = httpx.URL(origin)

    async def send(self, request: Request) -> Response:
        context: Origin = request.context or Origin(self._origin, {})
        target = f"{request.path}?{request.query}" if request.query else request.path
        url = context.url
        if url.raw_path != target.encode():  # httpx is slow to make a URL.
            url = self._origin.copy_with(raw_path=target.encode())
        sent = httpx.Request(
            request.verb,
            url,
            headers=encode_headers(request.headers),
            content=request.body.head,
            extensions=context.extensions,
        )
        try:
            reply = await self._transport.handle_async_request(sent)
        except httpx.TransportError as error:
            context.error = error
            raise WireError("The agent cannot be reached.") from error
        context.error = None
        body = Body(rest=_chunks(reply))
        return Response(reply.status_code, decode_headers(reply.headers.raw), body, reply.aclose)


async def _chunks(reply: httpx.Response) -> AsyncIterator[bytes]:
    assert isinstance(reply.stream, httpx.AsyncByteStream)
    try:
        async for chunk in reply.stream:
            yield chunk
    except httpx.TransportError as error:
        raise WireError("The connection to the agent broke.") from error
