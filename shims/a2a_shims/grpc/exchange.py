"""One gRPC caller's call, from its request to its status."""

import logging
from contextlib import aclosing
from typing import Final

from grpc import StatusCode, aio

from a2a_shims.agents.agent import Profile
from a2a_shims.bindings.base import doubles_base64, outcome_of
from a2a_shims.calls import Call, Events, extensions_of
from a2a_shims.gateway import Gateway, sunset_headers
from a2a_shims.grpc.codec import Codec
from a2a_shims.grpc.metadata import GrpcContext, to_metadata
from a2a_shims.grpc.methods import Method
from a2a_shims.grpc.requests import Context
from a2a_shims.grpc.status import Status, to_status
from a2a_shims.http import Request
from a2a_translator import vocabulary as words
from a2a_translator.faults import Fault
from a2a_translator.model import Event
from a2a_translator.params import Params
from a2a_translator.reader import Result
from a2a_translator.report import TranslationError
from a2a_translator.vocabulary import EXTENSIONS_HEADER, GRPC

log: Final = logging.getLogger(__name__)

_OK: Final = Status(StatusCode.OK, "", ())


class GrpcExchange:
    """gRPC cancels `run` when the caller leaves or its deadline passes."""

    def __init__(
        self, gateway: Gateway, method: Method, request: Request, payload: bytes, context: Context
    ) -> None:
        assert gateway.directory.root is not None
        self._gateway = gateway
        self._agent = gateway.directory.root
        self._payload = payload
        self._context = context
        self._call = Call(method.operation, method.version, GRPC, request)
        self._codec = Codec(
            method, self._call.losses, bool(doubles_base64(request, gateway.settings))
        )
        self._headers_sent = False

    async def run(self) -> bytes | None:
        """The reply, unless it was streamed."""
        call = self._call
        self._gateway.observer.started(call)
        try:
            reply, fault = await self._attempt()
            await self._send_headers()
            call.outcome = outcome_of(fault) if fault else "ok"
            await self._end(to_status(fault, call) if fault else _OK)
            return reply
        except aio.InternalError:  # A write found the caller gone before the cancellation did.
            return None
        finally:
            self._gateway.observer.ended(call)

    async def _attempt(self) -> tuple[bytes | None, Fault | None]:
        try:
            if not self._call.operation.streams:
                return await self._gateway.attempt(self._call, self._agent, self._answer), None
            first, rest = await self._gateway.attempt(self._call, self._agent, self._open)
            async with aclosing(rest):
                await self._send_headers()
                await self._write(first)
                async for batch in rest:
                    await self._write(batch)
            return None, None
        except Fault as fault:
            return None, fault
        except aio.InternalError:
            raise
        except Exception:
            # gRPC would send the exception's text to the caller.
            log.exception("A gRPC call failed")
            return None, Fault(words.INTERNAL, "The translating proxy failed.")

    async def _answer(self, profile: Profile) -> bytes:
        bridge = self._gateway.bridge
        return self._encoded(await bridge.answer(profile, self._call, self._params()))

    async def _open(self, profile: Profile) -> tuple[list[Event], Events]:
        events = self._gateway.bridge.events(profile, self._call, self._params())
        return await anext(events), events

    def _params(self) -> Params:
        """Read anew for each attempt, because the bridge changes them."""
        try:
            return self._codec.read_params(self._payload)
        except TranslationError as error:
            raise Fault(words.INVALID_PARAMS, f"Invalid parameters: {error}") from None

    def _encoded(self, result: Result | bytes) -> bytes:
        try:
            return self._codec.write_result(result)
        except TranslationError as error:
            message = f"The agent's reply cannot be sent over gRPC: {error}"
            raise Fault(words.BAD_AGENT_RESPONSE, message) from None

    async def _write(self, events: list[Event]) -> None:
        """Each write waits for the caller's window, which holds the agent back in turn."""
        for event in events:
            await self._context.write(self._encoded(event))

    async def _send_headers(self) -> None:
        if not self._headers_sent:
            self._headers_sent = True
            headers = self._call.reply_headers.copy()
            if self._call.version == "0.3":
                headers.update(sunset_headers(self._gateway.settings.sunset))
            await self._context.send_initial_metadata(to_metadata(headers, self._call.losses))

    async def _end(self, status: Status) -> None:
        call = self._call
        own: GrpcContext = call.request.context
        if call.version == "0.3" and (active := extensions_of(call.reply_headers)):
            # Where callers of Python's 0.3 SDK are used to finding them.
            own.trailers.setdefault(EXTENSIONS_HEADER["0.3"], ",".join(active))
        trailers = to_metadata(own.trailers, call.losses) + status.trailers
        self._context.set_trailing_metadata(trailers)
        if status.code is not StatusCode.OK:
            await self._context.abort(status.code, status.text)
