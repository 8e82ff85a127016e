"""How what a client's methods give is turned back into what they gave."""

from a2a_codemods.analysis.values import Method
from a2a_codemods.sdk import changes

_TRANSPORTS = {"ClientTransport", "JsonRpcTransport", "RestTransport", "GrpcTransport"}
BARE_CLIENTS = {"A2AClient", *_TRANSPORTS}
_STREAMS = {"send_message_streaming", "resubscribe"}


def result_wrapper(method: Method) -> str | None:
    """The support function that turns what a method gives now into what it gave."""
    if method.owner in changes.CLIENTS:
        return "task_updates" if method.name in ("send_message", "resubscribe") else None
    if method.owner not in BARE_CLIENTS:
        return None
    if method.name in _STREAMS:
        return "payloads"
    if method.owner == "A2AClient" and method.name != "get_card":
        return "result_or_error"
    return "result_of" if method.name == "send_message" else None
