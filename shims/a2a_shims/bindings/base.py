"""What the two HTTP bindings have in common."""

import re
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from typing import Final
from urllib.parse import parse_qsl

from msgspec import Raw

from a2a_shims.agents.endpoint import Endpoint
from a2a_shims.calls import Call, Events, dialect
from a2a_shims.http import EVENT_STREAM, Body, Request, Response, json_response
from a2a_shims.settings import Settings
from a2a_translator import sse
from a2a_translator import vocabulary as words
from a2a_translator.faults import Fault
from a2a_translator.model import Event
from a2a_translator.params import Params
from a2a_translator.reader import Reader, Result
from a2a_translator.report import TranslationError, quote
from a2a_translator.vocabulary import VERSION_HEADER, Version
from a2a_translator.writers import WRITERS

_VERSIONS: Final[dict[str, Version]] = {"0.3": "0.3", "1.0": "1.0"}
_MAJOR_MINOR: Final = re.compile(r"\s*(\d+\.\d+)(?![\w-])")
# The last two are what curl and aiohttp call a body that they were told nothing about.
_MAY_BE_JSON: Final = re.compile("json|urlencoded|octet-stream")
# The HTTP and gRPC clients of the SDKs that put base64 text into a bytes field.
_DOUBLING_CLIENTS: Final = ("python-httpx", "grpc-python", "grpc-go")
_JAVASCRIPT_CLIENTS: Final = ("node", "undici", "Deno/", "Bun/", "Mozilla/")


def declared_version(request: Request) -> str:
    """`Major.Minor` from the header, or else from the query. Empty if neither has one."""
    declared = request.headers.get(VERSION_HEADER, "").strip()
    if not declared and request.query:
        query = {name.lower(): value for name, value in parse_qsl(request.query)}
        declared = query.get(VERSION_HEADER.lower(), "")
    match = None if declared in _VERSIONS else _MAJOR_MINOR.match(declared)
    return match[1] if match else declared


def version_fault(call: Call, settings: Settings) -> Fault | None:
    served = "1.0" if settings.phase == 3 else "0.3 and 1.0"
    declared = declared_version(call.request)
    if declared and declared not in _VERSIONS:
        message = f"A2A {quote(declared)} is not supported. This agent speaks {served}."
        return Fault(words.BAD_VERSION, message)
    if settings.phase == 3 and call.version == "0.3":
        return Fault(
            words.BAD_VERSION,
            f"This agent no longer speaks A2A 0.3. Call {call.operation.name} with the header "
            f"{VERSION_HEADER}: 1.0, as any 1.x SDK does.",
        )
    return None


def doubles_base64(request: Request, settings: Settings) -> bool | None:
    """None for a caller that is not known, and is taken to follow the specification."""
    if settings.caller_base64 != "auto":
        return settings.caller_base64 == "double"
    agent = request.headers.get("user-agent", "")
    if any(client in agent for client in _DOUBLING_CLIENTS):
        return True
    return False if agent.startswith(_JAVASCRIPT_CLIENTS) else None


def outcome_of(fault: Fault) -> str:
    return f"http_{fault.http}" if fault.http else fault.kind.reason.lower()


class Exchange(ABC):
    """One caller's request, and the way to answer it in the caller's own dialect."""

    def __init__(self, call: Call, settings: Settings, text: bytes) -> None:
        self.call = call
        self.text = text
        self.agents_refusal: Response | None = None
        self.dialect = dialect(call.version, call.binding)
        protojson = self.dialect == "0.3-proto"
        self._doubles = doubles_base64(call.request, settings) if protojson else None
        self._reader = Reader(call.losses, protojson, bool(self._doubles))
        self._writer = WRITERS[self.dialect](call.losses, bool(self._doubles))

    def clashes_with(self, endpoint: Endpoint) -> bool:
        """On 0.3 REST, the Python and the JavaScript SDK cannot read each other's files."""
        return endpoint.base64_known and self._doubles not in (None, endpoint.double_base64)

    @abstractmethod
    def path_at(self, endpoint: Endpoint) -> str:
        """Where this request goes, untranslated, at an endpoint of its own dialect."""

    @abstractmethod
    def _params(self) -> Params: ...

    @abstractmethod
    def _success(self, value: object) -> bytes: ...

    @abstractmethod
    def _error(self, fault: Fault) -> bytes: ...

    @abstractmethod
    def _failure(self, fault: Fault) -> Response: ...

    def params(self) -> Params:
        media = self.call.request.headers.get("content-type", "json").lower()
        # 0.3 servers take any type at all.
        if self.call.version == "1.0" and self.text and not _MAY_BE_JSON.search(media):
            raise Fault(words.BAD_CONTENT_TYPE, "Send the request as application/json.")
        try:
            return self._params()
        except TranslationError as error:
            raise self._invalid(error) from None

    def _invalid(self, error: TranslationError) -> Fault:
        return Fault(words.INVALID_PARAMS, f"Invalid parameters: {error}")

    def reply(self, result: Result | bytes) -> Response:
        value: object
        if isinstance(result, bytes):
            value = Raw(result)
        else:
            value = self._writer.result(self.call.operation, result, "$")
        self.call.outcome = "ok"
        return json_response(200, self._success(value), self.call.reply_headers)

    def refuse(self, fault: Fault) -> Response:
        self.call.outcome = outcome_of(fault)
        return self._failure(fault)

    def error_frame(self, fault: Fault) -> bytes:
        self.call.outcome = outcome_of(fault)
        return sse.frame(self._error(fault), error=self.dialect != "0.3")

    def stream(self, first: list[Event], rest: Events) -> Response:
        response = self._event_stream(Body(rest=self._frames(first, rest)))
        response.on_close = rest.aclose
        return response

    def _event_stream(self, body: Body) -> Response:
        headers = self.call.reply_headers
        headers["content-type"] = EVENT_STREAM
        headers["cache-control"] = "no-store, no-transform"
        headers["x-accel-buffering"] = "no"
        return Response(200, headers, body)

    async def _frames(self, first: list[Event], rest: Events) -> AsyncIterator[bytes]:
        try:
            yield self._batch(first)
            del first
            async for batch in rest:
                yield self._batch(batch)
            self.call.outcome = "ok"
        except Fault as fault:
            yield self.error_frame(fault)

    def _batch(self, events: list[Event]) -> bytes:
        frames = [sse.frame(self._success(self._writer.event(event, "$"))) for event in events]
        return b"".join(frames) or sse.KEEP_ALIVE
