"""Types that flow cannot supply, but that the use of a value gives away.

An unannotated function with no caller in sight may still test `isinstance(part.root, TextPart)`
or compare `task.status.state` with a `TaskState`. That settles what `part` or `task` is.
"""

from collections.abc import Iterator

import libcst as cst

from a2a_codemods.analysis.expressions import DEDUCED
from a2a_codemods.analysis.facts import Facts, ParsedModule
from a2a_codemods.analysis.origins import assigned_value, last_store
from a2a_codemods.analysis.syntax import (
    alternatives,
    argument,
    find,
    items_of,
    path_of,
)
from a2a_codemods.analysis.values import (
    FOREIGN,
    STARS,
    Envelope,
    External,
    Sdk,
    SdkName,
    has,
    is_vague,
    pick,
    union,
)
from a2a_codemods.sdk import changes
from a2a_codemods.sdk.facts import OLD

_WRAPPERS = {
    "Part": frozenset(changes.PART_KINDS),
    "JSONRPCResponse": changes.REPLIES,
    "SecurityScheme": changes.SCHEMES,
}
# `x.root.text` and the like: two names that together belong to the SDK.
ROOT_MEMBERS = {
    **dict.fromkeys(["text", "file", "data", "kind"], "Part"),
    **dict.fromkeys(["result", "error"], "JSONRPCResponse"),
}


def deduce(facts: Facts) -> None:
    """Record what can be deduced, and queue the scopes that it concerns."""
    facts.deducing = True
    defines_root = any(
        scope.is_class and ("root" in scope.names or "RootModel" in _base_names(scope.node))
        for scope in facts.scopes.values()
    )
    for module in list(facts.modules.values()):
        for node, classes in _deductions(facts, module, trust_names=not defines_root):
            if not facts.classes(node):
                scope, path = facts.scopes[facts.index.scope(node)], path_of(node) or node
                deduced = facts.kept(frozenset(map(Sdk, classes)))
                if not deduced <= facts.read(scope, (DEDUCED, path)):
                    facts.write(scope, (DEDUCED, path), deduced)
                    facts.queue[scope] = None


def imports_sdk(facts: Facts, module: ParsedModule) -> bool:
    imported = union(map(facts.type_of, module.nodes(cst.ImportAlias)))
    imported |= facts.read(module.scope, STARS)
    libraries = {value.dotted.partition(".")[0] for value in pick(imported, External)}
    return "a2a" in libraries or has(imported, SdkName, Envelope)


def _base_names(cls: cst.CSTNode) -> set[str]:
    bases = cst.ensure_type(cls, cst.ClassDef).bases
    return {name.value for base in bases for name in find(base, cst.Name)}


def _deductions(
    facts: Facts, module: ParsedModule, *, trust_names: bool
) -> Iterator[tuple[cst.BaseExpression, set[str]]]:
    if not imports_sdk(facts, module):
        return
    for node in module.nodes(cst.Attribute):
        owner, parent = node.value, facts.index.parent(node)
        if not is_vague(facts.type_of(owner) - FOREIGN):
            continue
        match node.attr.value:
            case "root":
                tested = _tested_classes(facts, node)
                for wrapper, inner in _WRAPPERS.items():
                    if tested & inner:
                        yield owner, {wrapper}
                member = parent.attr.value if isinstance(parent, cst.Attribute) else ""
                if member in ROOT_MEMBERS and trust_names:
                    is_part = ROOT_MEMBERS[member] == "Part" and _is_one_of_parts(facts, owner)
                    if is_part or is_vague(facts.type_of(owner)):
                        yield owner, {ROOT_MEMBERS[member]}
            case "state" if _is_compared_with(facts, node, "TaskState"):
                yield owner, {"TaskStatus"}
            case "role" if _is_compared_with(facts, node, "Role"):
                yield owner, {"Message"}
            case "status" if "TaskStatus" in facts.classes(node):
                yield owner, {"Task", "TaskStatusUpdateEvent"}
            case name if isinstance(parent, cst.Call) and parent.func is node and parent.args:
                if client := _client_taking(facts, name, parent):
                    yield owner, {client}
            case "parts" if _holds_parts(facts, node):
                yield owner, {"Message", "Artifact"}


def _client_taking(facts: Facts, method: str, call: cst.Call) -> str | None:
    """The SDK client that a call must be made on, going by its method and its request."""
    given = facts.classes(call.args[0].value)
    for client in ("A2AClient", "Client"):
        signature = OLD[client].methods.get(method)
        request = signature.parameters.get("request") if signature else None
        streams = signature is not None and signature.returns.startswith("Async")
        if request and request.type in given and streams == (facts.index.field(call) == "iter"):
            return client
    return None


def _uses(facts: Facts, node: cst.BaseExpression) -> list[cst.BaseExpression]:
    """The expression, or else every mention of the variable that it is assigned or looped into."""
    match parent := facts.index.parent(node):
        case cst.Assign(targets=[cst.AssignTarget(target=variable)]):
            within = facts.index.scope(node)
        case cst.NamedExpr(target=variable):
            within = facts.index.scope(node)
        case cst.For(target=variable):
            within = parent
        case cst.CompFor(target=variable):
            within = facts.index.parent(facts.index.climb(parent, cst.CompFor))
        case _:
            return [node]
    return [name for name in facts.index.find(within, cst.Name) if name.value == path_of(variable)]


def _tested_classes(facts: Facts, node: cst.BaseExpression) -> set[str]:
    tested = set()
    for use in _uses(facts, node):
        call = facts.index.call_taking(use)
        if call and facts.calls(call, "isinstance") and (classes := argument(call, 1)):
            tested |= {facts.symbol(member) for member in alternatives(classes)}
    return tested


def _is_compared_with(facts: Facts, node: cst.BaseExpression, enum: str) -> bool:
    for use in _uses(facts, node):
        if isinstance(comparison := facts.index.parent(use), cst.Comparison):
            other = comparison.comparisons[0].comparator
            if any(enum in facts.classes(item) for item in items_of(other) or [other]):
                return True
    return False


def _is_one_of_parts(facts: Facts, node: cst.BaseExpression) -> bool:
    """Whether this is `x.parts[i]`, or a variable that is given that or loops over `x.parts`."""
    store = last_store(facts, node) if isinstance(node, cst.Name) else None
    source: cst.BaseExpression | None = None
    if store and isinstance(loop := facts.index.parent(store), cst.For | cst.CompFor):
        source = loop.iter
    elif isinstance(item := assigned_value(facts, node), cst.Subscript):
        source = item.value
    return isinstance(source, cst.Attribute) and source.attr.value == "parts"


def _holds_parts(facts: Facts, node: cst.BaseExpression) -> bool:
    if isinstance(item := facts.index.parent(node), cst.Subscript):
        return any("Part" in facts.classes(use) for use in _uses(facts, item))
    looped = facts.index.field(node) == "iter"
    return looped and any("Part" in facts.classes(use) for use in _uses(facts, node))
