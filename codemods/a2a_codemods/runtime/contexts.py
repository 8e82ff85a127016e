import copy
from typing import Any

from a2a.server.agent_execution import RequestContext
from a2a.server.context import ServerCallContext
from a2a.types import SendMessageConfiguration, SendMessageRequest
from starlette.requests import Request


def with_version_header(context: ServerCallContext, request: Request) -> ServerCallContext:
    """The context, with the caller's A2A version where the SDK looks for it."""
    headers = context.state.get("headers") or {}
    if "a2a-version" in request.headers and "a2a-version" not in headers:
        headers = {**headers, "a2a-version": request.headers["a2a-version"]}
        context = copy.copy(context)
        context.state = {**context.state, "headers": headers}
    return context


class _OwnRequestId(dict[str, Any]):
    def __setitem__(self, key: str, value: Any) -> None:
        if key != "request_id" or key not in self:
            super().__setitem__(key, value)


def keeping_request_id(context: ServerCallContext) -> ServerCallContext:
    """The context, with a `state["request_id"]` that the SDK cannot set to the JSON-RPC id."""
    context = copy.copy(context)
    context.state = _OwnRequestId(context.state)
    return context


def sent_configuration(context: RequestContext) -> SendMessageConfiguration | None:
    """The request's configuration, or None if the caller sent none."""
    # The public property gives an empty configuration either way.
    request = getattr(context, "_params", None)
    if isinstance(request, SendMessageRequest) and not request.HasField("configuration"):
        return None
    return context.configuration
