"""Which of the SDK's clients a project uses."""

import libcst as cst

from a2a_codemods.analysis.syntax import argument, items_of, text_of
from a2a_codemods.rewrite.job import Job
from a2a_codemods.sdk import changes

_TRANSPORT_OF = {
    "RestTransport": "HTTP+JSON",
    "JsonRpcTransport": "JSONRPC",
    "A2AClient": "JSONRPC",
}


def has_client(job: Job) -> bool:
    methods = (job.facts.sdk_method(call) for call in job.facts.everywhere(cst.Call))
    return any(method and method.owner in {*changes.CLIENTS, *_TRANSPORT_OF} for method in methods)


def has_rest_client(job: Job) -> bool:
    return "HTTP+JSON" in job.derive(transports)


def transports(job: Job) -> set[str]:
    """The transports that the project's clients are set up to use."""
    facts, found = job.facts, set()
    for call in facts.everywhere(cst.Call):
        name = facts.symbol(call.func)
        if name == "ClientConfig":
            listed = items_of(argument(call, None, "supported_transports"))
            found |= {_transport_named(item) for item in listed} if listed else {"JSONRPC"}
        elif name in _TRANSPORT_OF:
            found.add(_TRANSPORT_OF[name])
    return found


def _transport_named(node: cst.BaseExpression) -> str:
    is_rest = isinstance(node, cst.Attribute) and node.attr.value == "http_json"
    return "HTTP+JSON" if is_rest else text_of(node) or ""


def lends_httpx_client(job: Job) -> bool:
    slots = job.facts.slots.values()
    return any(slot.name == "httpx_client" and slot.owner != "A2ACardResolver" for slot in slots)
