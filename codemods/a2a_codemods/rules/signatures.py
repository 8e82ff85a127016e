import libcst as cst

from a2a_codemods.analysis.calls import signature_of
from a2a_codemods.analysis.syntax import is_name, parameters_of, receiver
from a2a_codemods.analysis.values import sdk_names
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.rules.common import call_arguments
from a2a_codemods.rules.subclasses import gains_context
from a2a_codemods.sdk import changes
from a2a_codemods.sdk.facts import NEW, OLD, Signature

RULE = Rule(
    id="signatures",
    reason="""
        Other calls into the SDK are matched against both versions' signatures. Arguments that
        moved are named, a context that is now required is supplied, and the rest is marked.
    """,
    before="""
        from a2a.utils import new_agent_text_message

        message = new_agent_text_message("working", context_id, task_id)
    """,
    after="""
        from a2a.helpers import new_text_message

        message = new_text_message("working", context_id=context_id, task_id=task_id)
    """,
)


@RULE.on(cst.Call)
def call(node: cst.Call, file: File) -> str | None:
    symbol, method = file.facts.symbol(node.func), file.facts.sdk_method(node)
    if (
        symbol
        and OLD[symbol].kind in ("class", "function")
        and (successor := changes.successor(symbol))
    ):
        if symbol == "EventQueue":
            return call_arguments(file, node).render(file.sdk("EventQueueLegacy"))
        return _refit(file, node, symbol, NEW[successor].signature, file.code(node.func))
    if not method or OLD[method.owner].kind != "class" or not signature_of(method):
        return None
    name = changes.RENAMED_METHODS.get(method.name, method.name)
    owner = "EventQueueLegacy" if method.owner == "EventQueue" else changes.successor(method.owner)
    new = NEW[owner or ""].methods.get(name)
    if not new:
        file.manual(node, f"1.x has no {method.owner}.{method.name}")
        return None
    if method.owner == "EventQueue" and name != "enqueue_event" and _request_context(file, node):
        file.differs(node, f"an executor's queue has `{name}` only under LegacyRequestHandler")
    return _refit(
        file,
        node,
        method.owner,
        new,
        f"{file.operand(receiver(node))}.{name}" if name != method.name else file.code(node.func),
    )


def _refit(file: File, node: cst.Call, owner: str, new: Signature, function: str) -> str | None:
    arguments = call_arguments(file, node)
    if any(arg.star == "*" for arg in node.args):
        return None
    for name in arguments.names:
        arguments.rename(name, changes.new_field_name(owner, name)) if arguments.entry(
            name
        ).label else None
    known = {changes.new_field_name(owner, name): name for name in arguments.names}
    for name in known.keys() - new.parameters.keys():
        if name in OLD[owner].signature.parameters or file.facts.sdk_method(node):
            file.manual(
                node, f"`{name}` is no longer a parameter; it takes ({', '.join(new.parameters)})"
            )
    for name, parameter in new.parameters.items():
        if not parameter.required or arguments.has_spread:
            continue
        if parameter.type == "ServerCallContext" and (
            name not in known or is_name(arguments[name], "None")
        ):
            arguments.put(name, _call_context(file, node))
        elif name not in known:
            file.manual(node, f"this now needs `{name}`")
    arguments.fit([known.get(name, name) for name in new.parameters])
    return arguments.render(function)


def _request_context(file: File, node: cst.CSTNode) -> str | None:
    """The parameter through which the function around a node has the request's context."""
    function = file.index.enclosing(node, cst.FunctionDef)
    for parameter in parameters_of(function) if function else ():
        classes = sdk_names(file.facts.read(file.facts.scopes[function], parameter.name.value))  # type: ignore[index]
        if "ServerCallContext" in classes:
            return parameter.name.value
        if "RequestContext" in classes and not parameter.name.value.startswith("mock"):
            return f"{parameter.name.value}.call_context"
    return None


def _call_context(file: File, node: cst.Call) -> str:
    function = file.index.enclosing(node, cst.FunctionDef)
    if function and gains_context(file, function):
        return "context"
    return _request_context(file, node) or f"{file.sdk('ServerCallContext')}()"
