"""HTTP messages as the bridge sees them, whichever mount they came through."""

import io
import zlib
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any, Final, Protocol

from msgspec import Struct, field
from multidict import CIMultiDict

Headers = CIMultiDict[str]

JSON: Final = "application/json"
EVENT_STREAM: Final = "text/event-stream"
# Bodies are written in slices, so that no send buffer holds a second copy of a large file.
SLICE: Final = 2**20
_GZIP_OR_ZLIB: Final = 32 + zlib.MAX_WBITS

HOP_BY_HOP: Final = frozenset(
    {
        "connection",
        "expect",
        "keep-alive",
        "proxy-authenticate",
        "proxy-authorization",
        "proxy-connection",
        "te",
        "trailer",
        "transfer-encoding",
        "upgrade",
    }
)
# These describe one body, and are wrong for its translation.
OF_THE_BODY: Final = HOP_BY_HOP | {
    "accept",
    "accept-encoding",
    "content-digest",
    "content-encoding",
    "content-length",
    "content-md5",
    "content-type",
    "digest",
    "etag",
    "if-modified-since",
    "if-none-match",
    "last-modified",
    "location",
    "range",
}


class WireError(Exception):
    """The agent could not be reached, or the connection broke. The text is safe to show."""


class TooLarge(Exception):
    def __init__(self, limit: int) -> None:
        super().__init__(f"the body is larger than the limit of {limit / 2**20:g} MiB")


class BadEncoding(Exception):
    pass


class Body:
    """Bytes that may still be arriving. What `read` took is still there to be forwarded."""

    __slots__ = ("_rest", "complete", "head")

    def __init__(self, head: bytes = b"", rest: AsyncIterator[bytes] | None = None) -> None:
        self.head = head
        self.complete = rest is None
        self._rest = rest

    async def read(self, limit: int) -> bytes:
        if self._rest is not None:
            # Grows in place, and gives its bytes up without a copy.
            buffer = io.BytesIO(self.head)
            buffer.seek(0, io.SEEK_END)
            while buffer.tell() <= limit and self._rest is not None:
                if (chunk := await anext(self._rest, None)) is None:
                    self._rest, self.complete = None, True
                else:
                    buffer.write(chunk)
            self.head = buffer.getvalue()
        if len(self.head) > limit:
            raise TooLarge(limit)
        return self.head

    def __aiter__(self) -> AsyncIterator[bytes]:
        return self._rest if self._rest is not None and not self.head else self._replay()

    async def _replay(self) -> AsyncIterator[bytes]:
        if self.head:
            yield self.head
        if self._rest is not None:
            async for chunk in self._rest:
                yield chunk


class Request(Struct):
    verb: str
    path: str
    """Still percent-encoded, as is the query."""
    query: str
    headers: Headers
    body: Body
    context: Any = None
    """Belongs to the mount, whose wire gets it back with each call made on this one's behalf."""
    client: str = ""
    base: str = ""
    """The URL of the mount's root, as the caller knows it."""
    local_base: str = ""
    """The same by the address that took the call, which no caller can choose."""

    def derive(self, verb: str, path: str, query: str, headers: Headers, body: bytes) -> "Request":
        return Request(verb, path, query, headers, Body(body), self.context)


class Response(Struct):
    status: int
    headers: Headers = field(default_factory=Headers)
    body: Body = field(default_factory=Body)
    on_close: Callable[[], Awaitable[object]] | None = None

    async def close(self) -> None:
        on_close, self.on_close = self.on_close, None
        if on_close:
            await on_close()

    @property
    def is_stream(self) -> bool:
        return self.headers.get("content-type", "").lower().startswith(EVENT_STREAM)


class Wire(Protocol):
    """Carries requests to the agent: over the network, into an app, or into a transport."""

    async def send(self, request: Request) -> Response:
        """Returns once the headers are in. Whoever calls this closes the response."""


async def content(message: Request | Response, limit: int) -> bytes:
    """The whole body, decompressed, and within the limit both before and after."""
    body = message.body
    if not body.complete or len(body.head) > limit:
        length = message.headers.get("content-length", "")
        if length.isdecimal() and int(length) > limit:
            raise TooLarge(limit)
        await body.read(limit)
    encoding = message.headers.get("content-encoding")
    return Inflater(encoding, limit).feed(body.head) if encoding and body.head else body.head


class Inflater:
    def __init__(self, encoding: str, limit: int) -> None:
        encoding = encoding.strip().lower()
        if encoding not in ("identity", "gzip", "x-gzip", "deflate"):
            raise BadEncoding("the Content-Encoding is not gzip, deflate or identity")
        self._zlib = None if encoding == "identity" else zlib.decompressobj(_GZIP_OR_ZLIB)
        self._limit = limit

    def feed(self, chunk: bytes) -> bytes:
        if self._zlib is None:
            return chunk
        inflated = bytearray()
        while chunk:
            if self._zlib.eof:  # A gzip body can have several members.
                self._zlib = zlib.decompressobj(_GZIP_OR_ZLIB)
            try:
                inflated += self._zlib.decompress(chunk, self._limit + 1 - len(inflated))
            except zlib.error:
                cause = "the body is not compressed as its Content-Encoding says"
                raise BadEncoding(cause) from None
            if len(inflated) > self._limit:
                raise TooLarge(self._limit)
            chunk = self._zlib.unused_data
        return bytes(inflated)


def without(headers: Headers, names: frozenset[str]) -> Headers:
    """A copy with neither these lower-case names nor those that `Connection` lists."""
    kept = headers.copy()
    unwanted = headers.keys() & names
    if "connection" in headers:
        unwanted.update(headers["connection"].replace(",", " ").split())
    for name in unwanted:
        kept.popall(name, None)
    return kept


def json_response(status: int, body: bytes, headers: Headers, media: str = JSON) -> Response:
    headers["content-type"] = media
    return Response(status, headers, Body(body))
