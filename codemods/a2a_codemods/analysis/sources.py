"""Everything that a value may have been made from, followed backwards through the project."""

from collections.abc import Iterable, Iterator

import libcst as cst

from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.origins import reaching_stores
from a2a_codemods.analysis.syntax import children
from a2a_codemods.analysis.uses import is_written
from a2a_codemods.analysis.values import Class, Function, Instance, Module, has, pick


def sources(facts: Facts, values: Iterable[cst.CSTNode | None]) -> set[cst.CSTNode]:
    """These values, and the expressions and parameters that go into them."""
    found: set[cst.CSTNode] = set()
    pending = list(values)
    while pending:
        node = pending.pop()
        if node and node not in found and node in facts.index.places:
            found.add(node)
            pending += _steps(facts, node)
    return found


def arguments_for(facts: Facts, parameter: cst.CSTNode) -> list[cst.CSTNode]:
    return [value for value, to in facts.parameters.items() if to is parameter]


def _steps(facts: Facts, node: cst.CSTNode) -> Iterable[cst.CSTNode | None]:
    match node:
        case cst.Param(default=value) | cst.AnnAssign(value=value):
            return [value, *arguments_for(facts, node)]
        case cst.FunctionDef():
            return [*facts.index.find(node, cst.Return), *facts.index.find(node, cst.Yield)]
        case cst.Name() if not has(facts.type_of(node), Function):
            stores = reaching_stores(facts, node) or _exported(facts, node.value)
            return [_stored(facts, store) for store in stores]
        case cst.Name():
            return [function.scope.node for function in pick(facts.type_of(node), Function)]
        case cst.Attribute():
            return [_stored(facts, store) for store in _members(facts, node)] or [node.value]
        case cst.Call() if functions := pick(facts.type_of(node.func), Function):
            return [function.scope.node for function in functions]
    return [child for field, child in children(node) if field not in ("keyword", "test")]


def _stored(facts: Facts, target: cst.CSTNode) -> cst.CSTNode | None:
    """What gives an assignment's target, a loop's variable or a parameter its value."""
    wrappers = (cst.AssignTarget, cst.Element, cst.Tuple, cst.AsName)
    match binder := facts.index.parent(facts.index.climb(target, *wrappers)):
        case cst.Param() | cst.AnnAssign() | cst.FunctionDef():
            return binder
        case cst.Assign(value=value) | cst.NamedExpr(value=value) | cst.WithItem(item=value):
            return value
        case cst.For() | cst.CompFor():
            return binder.iter
    return None


def _exported(facts: Facts, spelling: str) -> list[cst.Name]:
    """The targets of this name at the top of the modules that it is imported from."""
    return [
        name
        for path, module in facts.modules.items()
        if (path, spelling) in facts.imported
        for name in facts.index.named(module.tree, spelling)
        if is_written(facts, name) and facts.index.scope(name) is module.tree
    ]


def _members(facts: Facts, node: cst.Attribute) -> Iterator[cst.CSTNode]:
    """Where one of the project's classes or modules sets or defines this attribute."""
    index, owner = facts.index, facts.type_of(node.value)
    classes = [own.scope for own in pick(owner, Instance)] + [c.scope for c in pick(owner, Class)]
    bodies: list[cst.CSTNode] = [scope.node for cls in classes for scope in facts.ancestry(cls)]
    bodies += [facts.modules[m.path].tree for m in pick(owner, Module) if m.path in facts.modules]
    for body in bodies:
        for name in index.named(body, node.attr.value):
            target = index.parent(name) if index.field(name) == "attr" else name
            if is_written(facts, target) or type(index.parent(name)) is cst.FunctionDef:
                yield target
