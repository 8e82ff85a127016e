import libcst as cst

from a2a_codemods.analysis.calls import signature_of
from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.fields import field_access
from a2a_codemods.analysis.servers import request_context
from a2a_codemods.analysis.syntax import argument, is_name, receiver
from a2a_codemods.analysis.uses import Use, use_of
from a2a_codemods.analysis.values import NONE, Instance, Method, Mock, has, pick
from a2a_codemods.idioms.calls import call_arguments
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.job import Job
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.rules.server_contexts import calls_without_user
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
        if symbol == "apply_history_length" and len(node.args) == 2:
            task, length = (file.operand(arg.value) for arg in node.args)
            limit = file.call(file.sdk("GetTaskRequest"), history_length=f"{length} or None")
            return file.call(file.code(node.func), task, limit)
        if symbol == "EventQueue":
            return call_arguments(file, node).render(file.sdk("EventQueueLegacy"))
        return _refit(file, node, symbol, NEW[successor].signature, file.code(node.func))
    if not method or OLD[method.owner].kind != "class" or not signature_of(method):
        return None
    name = changes.RENAMED_METHODS.get(method.name, method.name)
    owner = "EventQueueLegacy" if method.owner == "EventQueue" else changes.successor(method.owner)
    new = NEW[owner or ""].methods.get(name)
    if new == signature_of(method) and name == method.name and method.owner != "EventQueue":
        return None
    if not new:
        file.manual(node, f"1.x has no {method.owner}.{method.name}")
        return None
    if (
        method.owner == "EventQueue"
        and name != "enqueue_event"
        and request_context(file.facts, node)
    ):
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
    method = file.facts.sdk_method(node)
    old = (signature_of(method) if method else None) or OLD[owner].signature
    if any(arg.star == "*" for arg in node.args):
        return None
    for entry in arguments.entries:
        if entry.name and (renamed := changes.new_field_name(owner, entry.name)) != entry.name:
            entry.name, entry.label = renamed, entry.label and arguments.label(renamed)
    for name in arguments.names:
        was_parameter = name in OLD[owner].signature.parameters or file.facts.sdk_method(node)
        if was_parameter and name not in new.parameters:
            file.manual(
                node, f"`{name}` is no longer a parameter; it takes ({', '.join(new.parameters)})"
            )
            return arguments.render(function)
    for name, parameter in new.parameters.items():
        if not parameter.required:
            continue
        if arguments.has_spread and name not in arguments:
            was = {
                changes.new_field_name(owner, n) for n, p in old.parameters.items() if p.required
            }
            if name not in was:
                file.manual(node, f"this now needs `{name}`; see that these options hold it")
        elif parameter.type == "ServerCallContext":
            arguments.put(name, _call_context(file, node, arguments[name]))
        elif name not in arguments:
            file.manual(node, f"this now needs `{name}`")
    arguments.fit(list(new.parameters))
    return arguments.render(function)


def _call_context(file: File, node: cst.Call, given: cst.BaseExpression | None) -> str:
    """The context for a call that used to do without one."""
    if given and not file.facts.type_of(given) >= NONE:
        return file.code(given)
    function = file.index.enclosing(node, cst.FunctionDef)
    if given and not is_name(given, "None"):
        if field_access(file.facts, given):
            return file.code(given)
        passed_on: str | None = file.operand(given)
    else:
        passed_on = (
            "context"
            if function and gains_context(file, function)
            else request_context(file.facts, node)
        )
    if passed_on and passed_on.endswith(".call_context"):
        return passed_on
    if not passed_on and node in file.job.derive(calls_without_user):
        file.differs(node, "this acts as no user, unlike its caller; pass the call's context down")
    anonymous = f"{file.sdk('ServerCallContext')}()"
    return f"{passed_on} or {anonymous}" if passed_on else anonymous


def _lost_methods(job: Job) -> set[Method]:
    """The methods that, as values, may get to a call that is not migrated."""
    return {
        method
        for node, type_ in job.typed()
        for method in pick(type_, Method)
        if not _is_followed(job.facts, node, method)
    }


def _is_followed(facts: Facts, node: cst.CSTNode, method: Method) -> bool:
    parent, field, _ = facts.index.places[node]
    if isinstance(parent, cst.Call) and field == "func":
        return facts.sdk_method(parent) == method and facts.type_of(node) - NONE == {method}
    if isinstance(parent, cst.Assign):
        return all(
            isinstance(target, cst.Name)
            or (isinstance(target, cst.Attribute) and has(facts.type_of(target.value), Instance))
            for target in (each.target for each in parent.targets)
        )
    return node in facts.parameters or use_of(facts, node) in (
        Use.WRITTEN,
        Use.TESTED,
        Use.NONE_TESTED,
    )


@RULE.on(cst.Attribute)
def handed_on(node: cst.Attribute, file: File) -> str | None:
    """A method that is stored or passed on is called where its arguments cannot be seen."""
    facts = file.facts
    methods = [m for m in pick(facts.type_of(node), Method) if OLD[m.owner].kind == "class"]
    if not methods or file.index.field(node) == "func" or has(facts.type_of(node.value), Mock):
        return None
    method = min(methods, key=lambda found: found.owner)
    new = NEW[changes.successor(method.owner) or ""].methods.get(method.name)
    old = signature_of(method)
    is_same = new and old and (new.returns, [*new.parameters]) == (old.returns, [*old.parameters])
    if use_of(facts, node) is not Use.PASSED_ON:
        return None
    if new and method.owner == "TaskUpdater" and method not in file.job.derive(_lost_methods):
        return None
    if not new or not old or not is_same:
        file.manual(node, f"`{method.name}` takes or gives something else now; call it directly")
        return None
    needed = [n for n, p in new.parameters.items() if p.required > old.parameters[n].required]
    taker = file.index.call_taking(node)
    if not needed or (taker and all(argument(taker, None, name) for name in needed)):
        return None
    if taker and facts.calls(taker, "map") and needed == ["context"]:
        lacks_context = len(taker.args) - 1 <= [*new.parameters].index("context")
        if lacks_context and not any(arg.star for arg in taker.args):
            partial, context = file.member("functools", "partial"), _call_context(file, taker, None)
            return file.call(partial, file.rest(node), context=context)
    file.manual(node, f"`{method.name}` now needs `{needed[0]}`; see that its callers give one")
    return None
