import copy
from abc import abstractmethod
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable, Iterable, Mapping
from contextlib import asynccontextmanager
from typing import Any

import httpx
from a2a.client import A2ACardResolver, Client, ClientCallContext, ClientCallInterceptor
from a2a.client.interceptors import AfterArgs, BeforeArgs
from a2a.client.transports import ClientTransport, JsonRpcTransport
from a2a.compat.v0_3.jsonrpc_transport import CompatJsonRpcTransport
from a2a.extensions.common import HTTP_EXTENSION_HEADER
from a2a.types import (
    AgentCard,
    Artifact,
    GetExtendedAgentCardRequest,
    Message,
    SendMessageRequest,
    SendMessageResponse,
    StreamResponse,
    Task,
    TaskArtifactUpdateEvent,
    TaskStatusUpdateEvent,
)
from a2a.utils.constants import PROTOCOL_VERSION_1_0, VERSION_HEADER
from a2a.utils.errors import A2AError

from a2a_codemods.runtime.enums import FINAL_STATES
from a2a_codemods.runtime.errors import is_agent_error


def jsonrpc_client(
    httpx_client: httpx.AsyncClient,
    agent_card: AgentCard | None = None,
    url: str | None = None,
    *,
    version: str = PROTOCOL_VERSION_1_0,
) -> ClientTransport:
    """A JSON-RPC client. It speaks the newest version on the card, or `version` if it has none."""
    card = agent_card or AgentCard()
    offered = [each for each in card.supported_interfaces if each.protocol_binding == "JSONRPC"]
    if offered:
        newest = max(offered, key=lambda each: each.protocol_version or version)
        url, version = url or newest.url, newest.protocol_version or version
    if not url:
        raise ValueError("Must provide either agent_card or url")
    if version.startswith("0."):
        return CompatJsonRpcTransport(httpx_client, card, url)
    httpx_client.headers.setdefault(VERSION_HEADER, PROTOCOL_VERSION_1_0)
    return JsonRpcTransport(httpx_client, card, url)


def config_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Keywords for a `ClientConfig`, from those that it took in 0.3."""
    new = dict(options)
    if "supported_transports" in new:
        new["supported_protocol_bindings"] = new.pop("supported_transports")
    if configs := new.pop("push_notification_configs", None):
        new["push_notification_config"] = configs[0]
    return new


async def card_of(transport: Any, **options: Any) -> AgentCard:
    """The agent's fullest card. A client that was made from a URL alone fetches it first."""
    if transport.agent_card == AgentCard():
        resolver = A2ACardResolver(transport.httpx_client, transport.url)
        transport.agent_card = await resolver.get_agent_card()
    card: AgentCard = await transport.get_extended_agent_card(
        GetExtendedAgentCardRequest(), **options
    )
    return card


async def close_client(client: Client) -> None:
    """Close a client, and the httpx client that it was given, which the SDK leaves open."""
    await client.close()
    # The SDK has no public way to the transport, nor to the one inside a tenant's wrapper.
    transport = getattr(client, "_transport", None)
    http = getattr(getattr(transport, "_base", transport), "httpx_client", None)
    if isinstance(http, httpx.AsyncClient):
        await http.aclose()


@asynccontextmanager
async def closing_client(client: Client) -> AsyncIterator[Client]:
    """The client, which is closed afterwards along with the httpx client that it was given."""
    try:
        yield client
    finally:
        await close_client(client)


def payload_of(response: Any) -> Any:
    """The task, message or update that a response holds."""
    if isinstance(response, SendMessageResponse | StreamResponse):
        return response.ListFields()[0][1]
    return response


async def result_of(call: Awaitable[Any]) -> Any:
    """The task or message that a call is answered with."""
    return payload_of(await call)


async def result_or_error(call: Awaitable[Any]) -> Any:
    """The result of a call, or the A2AError that the agent answered with."""
    try:
        return await result_of(call)
    except A2AError as error:
        if not is_agent_error(error):
            raise
        return error


def success(reply: Any) -> Any:
    """A reply's result. An error has none, and raises AttributeError as a 0.3 response did."""
    if isinstance(reply, A2AError):
        raise AttributeError("'JSONRPCErrorResponse' object has no attribute 'result'")
    return reply


async def payloads(stream: AsyncIterable[Any]) -> AsyncIterator[Any]:
    """The tasks, messages and updates of a stream."""
    async for response in stream:
        yield payload_of(response)


async def task_updates(stream: AsyncIterable[Any]) -> AsyncIterator[Any]:
    """For each event, `(the task so far, the update or None)`; or the agent's one Message."""
    tasks: dict[str, Task] = {}
    async for event in payloads(stream):
        yield _fold(tasks, event)


def _fold(tasks: dict[str, Task], event: Any) -> Any:
    if isinstance(event, Task):
        tasks[event.id] = event
        return event, None
    if not isinstance(event, TaskStatusUpdateEvent | TaskArtifactUpdateEvent):
        return event
    task = tasks.setdefault(event.task_id, Task(id=event.task_id, context_id=event.context_id))
    _apply_update(task, event)
    return task, event


def _apply_update(task: Task, event: TaskStatusUpdateEvent | TaskArtifactUpdateEvent) -> None:
    if isinstance(event, TaskStatusUpdateEvent):
        if event.status.HasField("message"):
            task.history.append(event.status.message)
        if event.metadata:
            task.metadata.MergeFrom(event.metadata)
        # Clearing first leaves the old status intact for whoever still holds it.
        task.ClearField("status")
        task.status.CopyFrom(event.status)
        return
    known: dict[str, Artifact] = {artifact.artifact_id: artifact for artifact in task.artifacts}
    if artifact := known.get(event.artifact.artifact_id):
        if event.append:
            artifact.parts.extend(event.artifact.parts)
        else:
            artifact.CopyFrom(event.artifact)
    elif not event.append:
        task.artifacts.append(event.artifact)


def call_context(
    context: ClientCallContext | None = None,
    *,
    http_kwargs: Mapping[str, Any] | None = None,
    extensions: Iterable[str] | None = None,
) -> ClientCallContext:
    """A call context that also carries these headers, this timeout and these extensions."""
    context = copy.copy(context) or ClientCallContext()
    options = dict(http_kwargs or context.state.get("http_kwargs") or {})
    headers = {**(context.service_parameters or {}), **options.pop("headers", {})}
    old_name = f"X-{HTTP_EXTENSION_HEADER}".lower()
    if extensions := extensions or [v for name, v in headers.items() if name.lower() == old_name]:
        headers[HTTP_EXTENSION_HEADER] = ",".join(extensions)
    context.service_parameters = headers
    context.timeout = options.pop("timeout", context.timeout)
    if options:
        raise TypeError(f"Set {', '.join(options)} on the httpx client, not on one call")
    return context


def v03_method(method: Callable[..., Any], read: Callable[[Any], Any]) -> Callable[..., Any]:
    """A client's method that takes 0.3's arguments, and whose result goes through `read`."""

    def call(request: Any, *, context: ClientCallContext | None = None, **options: Any) -> Any:
        if isinstance(request, Message):
            request = SendMessageRequest(
                message=request,
                configuration=options.pop("configuration", None),
                metadata=options.pop("request_metadata", None),
            )
        return read(method(request, context=call_context(context, **options)))

    return call


class HttpInterceptor(ClientCallInterceptor):
    """An interceptor that sets each call's headers or timeout through `http_kwargs`."""

    @abstractmethod
    async def intercept(
        self,
        method_name: str,
        request_payload: dict[str, Any],
        http_kwargs: dict[str, Any],
        agent_card: AgentCard | None,
        context: ClientCallContext | None,
    ) -> tuple[dict[str, Any], dict[str, Any]]: ...

    async def before(self, args: BeforeArgs) -> None:
        method = {
            "send_message": "message/send",
            "send_message_streaming": "message/stream",
            "get_task": "tasks/get",
            "cancel_task": "tasks/cancel",
            "subscribe": "tasks/resubscribe",
            "create_task_push_notification_config": "tasks/pushNotificationConfig/set",
            "get_task_push_notification_config": "tasks/pushNotificationConfig/get",
            "get_extended_agent_card": "agent/getAuthenticatedExtendedCard",
        }.get(args.method, args.method)
        headers = args.context.service_parameters if args.context else None
        options = {"headers": dict(headers)} if headers else {}
        options = await self._intercept(method, options, args)
        args.context = call_context(args.context, http_kwargs=options)

    async def _intercept(self, method: str, options: Any, args: BeforeArgs) -> Any:
        _, options = await self.intercept(method, {}, options, args.agent_card, args.context)
        return options

    async def after(self, args: AfterArgs) -> None:
        pass


class Consumers(ClientCallInterceptor):
    """Calls functions with each event, in the form that `task_updates` gives, and the card."""

    def __init__(
        self, consumers: Iterable[Callable[[Any, AgentCard], Awaitable[Any]]] | None
    ) -> None:
        self._consumers = list(consumers or ())
        self._tasks: dict[str, Task] = {}

    async def before(self, args: BeforeArgs) -> None:
        pass

    async def after(self, args: AfterArgs) -> None:
        if not isinstance(args.result, SendMessageResponse | StreamResponse):
            return
        event = _fold(self._tasks, copy.deepcopy(payload_of(args.result)))
        if isinstance(event, tuple) and event[0].status.state in FINAL_STATES:
            del self._tasks[event[0].id]
        for consumer in self._consumers:
            await consumer(event, args.agent_card)


class Extensions(ClientCallInterceptor):
    """Asks for these extensions with each call that does not name its own."""

    def __init__(self, uris: Iterable[str] | None) -> None:
        self._uris = list(uris or ())

    async def before(self, args: BeforeArgs) -> None:
        if HTTP_EXTENSION_HEADER not in ((args.context and args.context.service_parameters) or {}):
            args.context = call_context(args.context, extensions=self._uris)

    async def after(self, args: AfterArgs) -> None:
        pass
