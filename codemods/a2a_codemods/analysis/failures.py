"""Which of the SDK's calls a caught exception may have come from."""

import libcst as cst

from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.origins import assigned_value
from a2a_codemods.analysis.syntax import alternatives, is_name
from a2a_codemods.analysis.uses import handlers_around
from a2a_codemods.analysis.values import Class, Function, Instance, has, pick
from a2a_codemods.sdk import changes

_CALLERS = {*changes.CLIENTS, "A2AClient", "JsonRpcTransport", "RestTransport", "A2ACardResolver"}


def handler_binding(facts: Facts, error: cst.CSTNode) -> cst.ExceptHandler | None:
    """The `except ... as` clause that gives this variable its value."""
    if not isinstance(error, cst.Name) or error not in facts.index.places:
        return None
    handlers = (n for n in facts.index.lineage(error) if isinstance(n, cst.ExceptHandler))
    return next((h for h in handlers if h.name and is_name(h.name.name, error.value)), None)


def guarded_block(facts: Facts, handler: cst.ExceptHandler) -> cst.CSTNode:
    statement = facts.index.parent(handler)
    return statement.body if isinstance(statement, cst.Try) else statement


def caught_earlier(facts: Facts, handler: cst.ExceptHandler) -> list[set[str]]:
    """The SDK's classes that each clause before this one names."""
    clauses = list(getattr(facts.index.parent(handler), "handlers", ()))
    earlier = (each.type for each in clauses[: clauses.index(handler)] if each.type)
    return [set(map(facts.symbol, alternatives(each))) for each in earlier]


def catches_anything(facts: Facts, handler: cst.ExceptHandler) -> bool:
    """Whether a clause takes any exception, and no earlier one takes all of a client's."""
    classes = alternatives(handler.type) if handler.type else []
    return any(is_name(cls, "Exception", "BaseException") for cls in classes) and not any(
        "A2AClientError" in names for names in caught_earlier(facts, handler)
    )


def reaches_client(facts: Facts, handler: cst.ExceptHandler) -> bool:
    methods = map(facts.sdk_method, calls_reached(facts, guarded_block(facts, handler)))
    return any(method and method.owner in _CALLERS for method in methods)


def _is_tried(facts: Facts, node: cst.CSTNode) -> bool:
    return "raises" in handlers_around(facts, node) or any(
        facts.index.field(inner) == "body" and getattr(facts.index.parent(inner), "handlers", ())
        for inner in facts.index.lineage(node)
    )


def is_guarded(facts: Facts, call: cst.Call) -> bool:
    """Whether a call is expected to fail: it is under a `try`, or a mention of its function is."""
    places: list[cst.CSTNode] = [call]
    seen = set()
    for place in places:
        if _is_tried(facts, place):
            return True
        function = facts.index.scope(place)
        if isinstance(function, cst.FunctionDef) and function not in seen:
            seen.add(function)
            for module in facts.modules.values():
                places += facts.index.named(module.tree, function.name.value)
    return False


def calls_reached(facts: Facts, block: cst.CSTNode) -> list[cst.Call]:
    """The calls in a block, and in the project's functions that it calls or hands on."""
    blocks, calls = [block], []
    for each in blocks:
        for call in facts.index.find(each, cst.Call):
            calls.append(call)
            for used in (call.func, *(arg.value for arg in call.args)):
                bodies = (function.scope.node for function in pick(facts.type_of(used), Function))
                blocks.extend(body for body in bodies if body not in blocks)
    return calls


def is_self_contained(facts: Facts, block: cst.CSTNode) -> bool:
    """Whether nothing runs in a block but the SDK's calls that it spells out, and builtins."""
    for call in facts.index.find(block, cst.Call):
        is_builtin = (name := facts.external(call.func)) and "." not in name
        is_sdk = facts.symbol(call.func) or facts.sdk_method(call)
        if not (is_builtin or is_sdk) or has(facts.type_of(call.func), Function, Class, Instance):
            return False
    started_elsewhere = [
        *(node.expression for node in facts.index.find(block, cst.Await)),
        *(node.iter for node in facts.index.find(block, cst.For) if node.asynchronous),
        *(node.iter for node in facts.index.find(block, cst.CompFor) if node.asynchronous),
    ]
    return all(
        isinstance(node, cst.Call) and facts.sdk_method(node) for node in started_elsewhere
    ) and not facts.index.find(block, cst.Raise)


def names_no_task(facts: Facts, request: cst.BaseExpression) -> bool:
    """Whether a request is built in plain sight, around a message that continues no task."""
    call = assigned_value(facts, request)
    if not isinstance(call, cst.Call) or not facts.symbol(call.func):
        return False
    for arg in call.args:
        slot = facts.slots.get(arg.value)
        if not slot or slot.name == "task_id":
            return False
        if slot.name in ("params", "message") and not names_no_task(facts, arg.value):
            return False
    return True
