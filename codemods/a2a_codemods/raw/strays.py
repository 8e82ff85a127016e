"""Finds what may be part of a request to an agent, but cannot be shown to be."""

import functools
import re
from collections.abc import Iterator

import libcst as cst

from a2a_codemods.analysis import wire
from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.origins import possible_texts
from a2a_codemods.analysis.syntax import (
    argument,
    is_fully_keyed,
    keyed_values,
    method_name,
    text_of,
)
from a2a_codemods.analysis.uses import is_shown
from a2a_codemods.analysis.values import Box, Function, Text, Wire, boxes, has, pick
from a2a_codemods.idioms.transports import lends_httpx_client
from a2a_codemods.raw.boundary import is_parse
from a2a_codemods.raw.plan import Client, Plan
from a2a_codemods.raw.reads import key_read
from a2a_codemods.raw.serving import dispatches, is_intercepted, sent, serves_mcp, texts
from a2a_codemods.rewrite.job import Job

_HOOKS = ("object_hook", "object_pairs_hook", "cls")
_CONSTANT = re.compile(r"\{([A-Z][A-Z_0-9]*)\}/v1/")
# The keys of a task, and those that an error may have.
_TASK_KEYS = {
    *("id", "contextId", "status", "artifacts", "history", "metadata", "kind", "task", "result"),
    *("error", "message", "detail", "details", "title", "code", "context_id"),
}


def allow_for_strays(plan: Plan) -> None:
    facts = plan.facts
    for read in _unfollowed_reads(facts):
        client = Client(facts.path(read), "calls")
        if client in map(plan.client, facts.requests):
            plan.refuse([client], f"{plan.quote(read)} could not be traced to its request")
    for call in facts.everywhere(cst.Call):
        if any(argument(call, None, name) for name in _HOOKS) and is_parse(facts, call):
            clients = (plan.client(value.request) for value in pick(facts.type_of(call), Wire))
            plan.refuse(clients, f"{plan.quote(call)} makes its own objects of the 0.3 JSON")
    for call, text in plan.job.derive(doubtful_routes).items():
        plan.refuse([plan.client(call)], f"{plan.quote(text.node)} may be another service's")
    if _has_stray_method(plan.job) or _has_computed_method(facts):
        # It may get into any of these requests, so none can be taken to be known.
        for call in (c for c, r in facts.requests.items() if r.operations and not r.rest):
            client = plan.client(call)
            plan.refuse([client.payloads, client.reads], "a method name could not be followed")


def doubtful_routes(job: Job) -> dict[cst.Call, Text]:
    """Many APIs have a /v1/tasks. An agent's is beside its /v1/message:send, and gives tasks."""
    rest = {call: request for call, request in job.facts.requests.items() if request.rest}
    sends = [t for r in rest.values() for t in pick(r.url, Text) if "message:s" in t.value]
    return {
        call: text
        for call, request in rest.items()
        for text in sorted(pick(request.url, Text), key=lambda each: each.value)
        if wire.route_of(text.value) not in (None, *wire.SENDS)
        and (
            not any(_may_be_beside(text, send) for send in sends)
            or (request.operations <= wire.MCP_TOO and call in job.derive(_not_read_as_tasks))
        )
    }


def _may_be_beside(route: Text, send: Text) -> bool:
    if "/v1/" not in send.value:
        return True
    constants = [_CONSTANT.findall(cst.Module([]).code_for_node(t.node)) for t in (route, send)]
    if all(constants) and constants[0] != constants[1]:
        return False
    bases = [text.value.partition("/v1/")[0] for text in (route, send)]
    return len({base.rpartition(wire.HOLE)[2] for base in bases}) == 1


def _not_read_as_tasks(job: Job) -> set[cst.Call]:
    found: set[cst.Call] = set()
    for node, type_ in job.typed():
        replies = [value for value in pick(type_, Wire) if not value.encoded]
        read = key_read(job.facts, node) if {v.shape for v in replies} == {"Task"} else None
        if read and read.key not in _TASK_KEYS:
            found.update(value.request for value in replies)
    return found


def unfollowed_posts(job: Job) -> dict[cst.CSTNode, list[Text]]:
    """The other calls that send JSON-RPC which may be A2A's, with the methods that are known."""
    facts = job.facts
    found: dict[cst.CSTNode, list[Text]] = {}
    for arg in facts.everywhere(cst.Arg):
        if not arg.keyword or arg.keyword.value not in wire.BODIES:
            continue
        call = facts.index.call_taking(arg.value)
        if not call or call in facts.requests or arg.value in facts.parameters:
            continue
        dicts = boxes(facts.contents(facts.type_of(arg.value)), "dict")
        if not dicts and _may_be_opaque_call(job, call):
            found[call] = []
        for box in filter(functools.partial(_is_envelope, facts), dicts):
            methods = pick(facts.read(box, "method"), Text)
            is_forwarded = has(facts.type_of(call.func), Function) and _is_sent(job, methods)
            is_a2a = any(not serves_mcp(facts, text) for text in methods) and not is_forwarded
            if is_a2a or (not methods and _may_name_any_method(facts, box)):
                found[call] = methods
    return found


def _is_envelope(facts: Facts, box: Box) -> bool:
    keys = {*facts.keyed(box), *keyed_values(box.origin)}
    is_open = isinstance(box.origin, cst.Dict) and not is_fully_keyed(box.origin)
    is_written = isinstance(box.origin, cst.Dict | cst.Call)
    return is_written and keys >= {"method", "params"} and ("jsonrpc" in keys or is_open)


def _may_be_opaque_call(job: Job, call: cst.Call) -> bool:
    """Whether an unseen body is answered with a `result`, perhaps on a client that says 1.0."""
    if method_name(call) not in ("post", "stream") or not job.derive(lends_httpx_client):
        return False
    index = job.facts.index
    strings = index.find(index.scope(call), cst.SimpleString)
    return "result" in map(text_of, strings) and not _names_mcp(job.facts, call)


def _is_sent(job: Job, methods: list[Text]) -> bool:
    return any(text in job.derive(sent) for text in methods)


def _may_name_any_method(facts: Facts, envelope: Box) -> bool:
    assert isinstance(envelope.origin, cst.CSTNode)
    method = keyed_values(envelope.origin).get("method")
    is_computed = not method or possible_texts(facts, method) is None
    return is_computed and not _names_mcp(facts, envelope.origin)


def _names_mcp(facts: Facts, node: cst.CSTNode) -> bool:
    strings = facts.modules[facts.path(node)].nodes(cst.SimpleString)
    return any(string.raw_value.startswith(("tools/", "resources/")) for string in strings)


def _has_stray_method(job: Job) -> bool:
    facts = job.facts
    return any(
        text.value in wire.OLD_METHODS
        and text not in job.derive(sent)
        and not is_intercepted(facts, text.node)
        and not (is_shown(facts, text.node) or dispatches(facts, text) or serves_mcp(facts, text))
        for text in job.derive(texts)
    )


def _has_computed_method(facts: Facts) -> bool:
    """Whether a parameter that is given method names is also given who knows what."""
    named = {
        argument
        for argument in facts.parameters
        if any(text.value in wire.OLD_METHODS for text in pick(facts.type_of(argument), Text))
    }
    carriers = {facts.parameters[argument] for argument in named}
    return any(
        parameter in carriers and argument not in named and text_of(argument) is None
        for argument, parameter in facts.parameters.items()
    )


def _unfollowed_reads(facts: Facts) -> Iterator[cst.CSTNode]:
    """Reads of a `result` that may be an agent's, where no reply is known to arrive."""
    followed = {v.request for t in facts.types.values() for v in pick(t, Wire) if not v.encoded}
    if all(call in followed for call, request in facts.requests.items() if request.operations):
        return
    for node, type_ in facts.types.items():
        read = key_read(facts, node) if node in facts.index.places else None
        if read and read.key in ("result", "task") and not pick(type_, Wire):
            yield read.node
