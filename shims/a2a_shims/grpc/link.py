"""Calls an agent over gRPC."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Awaitable
from typing import Any, Final, TypeVar

from grpc import aio

from a2a_shims.agents.endpoint import Endpoint
from a2a_shims.agents.http_link import NOT_FROM_THE_AGENT, adapted
from a2a_shims.agents.replies import Unreachable, unreadable
from a2a_shims.calls import Call, Events, address_to, rename_extensions
from a2a_shims.grpc import status
from a2a_shims.grpc.codec import Codec
from a2a_shims.grpc.metadata import GrpcContext, Pairs, to_headers, to_metadata
from a2a_shims.grpc.methods import METHODS
from a2a_shims.http import Headers, WireError, without
from a2a_translator import vocabulary as words
from a2a_translator.faults import Fault
from a2a_translator.model import Event
from a2a_translator.params import Params, PushConfig, PushParams, TaskParams
from a2a_translator.reader import Result
from a2a_translator.report import TranslationError
from a2a_translator.vocabulary import Operation, Version

T = TypeVar("T")

# A quiet gRPC stream carries nothing, and a load balancer would cut an HTTP caller's as idle.
_KEEP_ALIVE_SECONDS: Final = 15.0


class GrpcLink:
    """`patience` is how many seconds the agent may stay silent."""

    def __init__(self, channel: aio.Channel, endpoint: Endpoint, patience: float | None) -> None:
        self._channel = channel
        self._endpoint = endpoint
        self._patience = patience

    @property
    def version(self) -> Version:
        return self._endpoint.version

    async def call(self, call: Call, operation: Operation, params: Params) -> Result:
        async with self._rpc(call, operation, params) as (rpc, codec):
            payload = await self._heard(rpc)
            _keep_headers(call, operation, await rpc.initial_metadata())
            _keep_trailers(call, operation, await rpc.trailing_metadata())
            return codec.read_result(payload)

    async def stream(self, call: Call, operation: Operation, params: Params) -> Events:
        async with self._rpc(call, operation, params) as (rpc, codec):
            _keep_headers(call, operation, await self._heard(rpc.initial_metadata()))
            yield []
            while True:
                reading = asyncio.ensure_future(self._heard(rpc.read()))
                try:
                    while not (await asyncio.wait([reading], timeout=_KEEP_ALIVE_SECONDS))[0]:
                        yield []
                finally:
                    reading.cancel()
                if (payload := reading.result()) is aio.EOF:
                    break
                event = codec.read_result(payload)
                assert isinstance(event, Event)
                yield [event]
            _keep_trailers(call, operation, await rpc.trailing_metadata())

    @contextlib.asynccontextmanager
    async def _rpc(
        self, call: Call, operation: Operation, params: Params
    ) -> AsyncIterator[tuple[Any, Codec]]:
        """A call under way. Its failures become Faults, and leaving cancels it."""
        method = METHODS[self.version][operation]
        codec = Codec(method, call.losses, self._endpoint.double_base64)
        if self.version == "0.3":
            _check_nameable(params)
        try:
            payload = codec.write_params(adapted(self._endpoint, operation, params))
        except TranslationError as error:
            raise Fault(words.INVALID_PARAMS, f"The agent cannot be sent this: {error}") from None
        headers = call.request.headers.copy()
        address_to(headers, self.version)
        shape: Any = self._channel.unary_stream if operation.streams else self._channel.unary_unary
        rpc = shape(method.path)(
            payload, metadata=to_metadata(headers, call.losses), timeout=_time_left(call)
        )
        try:
            yield rpc, codec
        except aio.AioRpcError as error:
            fault = status.to_fault(error, operation, call.losses)
            # A challenge is for the caller, whichever of our calls drew it.
            answered = call.operation if fault.http else operation
            _keep_headers(call, answered, error.initial_metadata())
            _keep_trailers(call, answered, error.trailing_metadata())
            raise fault from None
        except TranslationError as error:
            raise unreadable(error) from None
        finally:
            rpc.cancel()

    async def _heard(self, news: Awaitable[T]) -> T:
        try:
            return await asyncio.wait_for(news, self._patience)
        except asyncio.TimeoutError:
            raise Unreachable(WireError("The agent did not answer in time.")) from None


def _check_nameable(params: Params) -> None:
    """0.3 names a task `tasks/ID`. An agent would take `tasks/a/b` for the task `a`."""
    task_id = params.id if isinstance(params, TaskParams) else None
    task_id = params.task_id if isinstance(params, PushParams | PushConfig) else task_id
    if task_id and "/" in task_id:
        raise Fault(words.INVALID_PARAMS, "This agent cannot be asked for a task id with a slash.")


def _time_left(call: Call) -> float | None:
    context = call.request.context
    deadline = context.deadline if isinstance(context, GrpcContext) else None
    return None if deadline is None else deadline - time.monotonic()


def _keep_headers(call: Call, operation: Operation, metadata: Pairs | None) -> None:
    if operation is call.operation:
        call.reply_headers = _for_caller(call, metadata)


def _keep_trailers(call: Call, operation: Operation, metadata: Pairs | None) -> None:
    """An HTTP caller gets them among the headers, if those have not left yet."""
    if operation is call.operation:
        if isinstance(context := call.request.context, GrpcContext):
            context.trailers = _for_caller(call, metadata)
        else:
            call.reply_headers.extend(_for_caller(call, metadata))


def _for_caller(call: Call, metadata: Pairs | None) -> Headers:
    headers = without(to_headers(metadata), NOT_FROM_THE_AGENT)
    rename_extensions(headers, call.version)
    return headers
