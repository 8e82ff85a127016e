import copy
import functools
from collections.abc import AsyncIterator, Iterable
from typing import Any
from uuid import uuid4

from a2a.client import ClientCallContext, ClientCallInterceptor, ClientFactory
from a2a.client.interceptors import BeforeArgs
from a2a.client.transports import ClientTransport
from a2a.types import GetExtendedAgentCardRequest, GetTaskPushNotificationConfigRequest
from google.protobuf.json_format import MessageToDict, ParseDict

from a2a_codemods.runtime.client import HttpInterceptor
from a2a_codemods.runtime.stored import parse_v03, to_v03


class PayloadInterceptor(HttpInterceptor):
    """An interceptor that also reads or changes each request, as a 0.3 JSON-RPC call."""

    async def _intercept(self, method: str, options: Any, args: BeforeArgs) -> Any:
        call: dict[str, Any] = {"id": str(uuid4()), "jsonrpc": "2.0", "method": method}
        model = None
        if isinstance(args.input, GetTaskPushNotificationConfigRequest):
            call["params"] = {"id": args.input.task_id, "pushNotificationConfigId": args.input.id}
        elif not isinstance(args.input, GetExtendedAgentCardRequest):
            model = to_v03(args.input)
            call["params"] = model.model_dump(mode="json", exclude_none=True)
        sent, options = await self.intercept(
            method, copy.deepcopy(call), options, args.agent_card, args.context
        )
        if model and sent["params"] != call["params"]:
            # 0.3 had one class for the requests to cancel and to subscribe.
            changed = MessageToDict(parse_v03(type(model), sent["params"]))
            args.input = ParseDict(changed, type(args.input)(), ignore_unknown_fields=True)
        return options


def with_interceptors(
    transport: ClientTransport, interceptors: Iterable[ClientCallInterceptor] | None
) -> ClientTransport:
    """The transport, with each request put to these interceptors first, as only a Client does."""
    chain = list(interceptors or ())

    async def call(
        name: str, send: Any, request: Any, *, context: ClientCallContext | None = None
    ) -> Any:
        args = BeforeArgs(request, name, vars(transport)["agent_card"], context)
        for interceptor in chain:
            await interceptor.before(args)
        return send(args.input, context=args.context)

    async def unary(*args: Any, **options: Any) -> Any:
        return await (await call(*args, **options))

    async def stream(*args: Any, **options: Any) -> AsyncIterator[Any]:
        async for event in await call(*args, **options):
            yield event

    for name in ClientTransport.__abstractmethods__ - {"close"}:
        run = stream if name in ("send_message_streaming", "subscribe") else unary
        setattr(transport, name, functools.partial(run, name, getattr(transport, name)))
    return transport


def intercepting(factory: ClientFactory, interceptor: ClientCallInterceptor) -> ClientFactory:
    """The factory, which now gives this interceptor to each client that it creates."""
    create = factory.create

    def create_with(card: Any, interceptors: Any = None, **options: Any) -> Any:
        return create(card, [*(interceptors or ()), interceptor], **options)

    vars(factory)["create"] = create_with
    return factory
