"""Whether an expression can be said twice, or said somewhere else."""

import libcst as cst

from a2a_codemods.analysis.syntax import Index, find, path_of, walk
from a2a_codemods.analysis.uses import is_written
from a2a_codemods.analysis.values import Function, pick
from a2a_codemods.rewrite.file import File


def is_repeatable(node: cst.CSTNode) -> bool:
    """Whether evaluating an expression twice is sure to do no harm."""
    match node:
        case cst.FormattedString():
            holes = (p for p in node.parts if isinstance(p, cst.FormattedStringExpression))
            return all(is_repeatable(hole.expression) for hole in holes)
        case cst.Call(func=cst.Name(value="getattr")):
            return all(is_repeatable(arg.value) for arg in node.args)
        case cst.BinaryOperation():
            return is_repeatable(node.left) and is_repeatable(node.right)
    return isinstance(node, cst.SimpleString) or path_of(node) is not None


def is_available(file: File, node: cst.BaseExpression, at: cst.CSTNode) -> bool:
    """Whether an expression from elsewhere means the same if it is evaluated at `at` instead."""
    index = file.index
    names = [n for n in find(node, cst.Name) if index.field(n) not in ("attr", "keyword")]
    if not names:
        return True
    if file.facts.path(node) != file.facts.path(at):
        return False
    scope = index.scope(at)
    if index.scope(node) is not scope:
        if _is_set_on_self_before(file, node, at):
            return True
        if isinstance(scope, cst.FunctionDef) and scope in index.lineage(node):
            return path_of(node) is not None and _is_settled(file, node, at)
        local = file.facts.scopes[index.scope(node)].names | file.facts.scopes[scope].names
        in_functions = not isinstance(scope, cst.Module) and not isinstance(
            index.scope(node), cst.Module
        )
        return in_functions and local.isdisjoint(name.value for name in names)
    first, last = sorted((index.order(index.statement(at)), index.order(node)))
    paths = [
        path
        for part in walk(node)
        if (path := path_of(part)) and index.field(part) not in ("attr", "keyword")
    ]
    between = [other for other in walk(scope) if first <= index.order(other) <= last]
    if any(path_of(other) in paths and is_bound(file.index, other) for other in between):
        return False
    lines = (index.statement(at), index.statement(node))
    calls = [n for n in between if type(n) is cst.Call and index.statement(n) not in lines]
    return not any(_may_bind(file, call, paths) for call in calls)


def _is_settled(file: File, path: cst.BaseExpression, at: cst.CSTNode) -> bool:
    """Whether a path in a nested function has its last value by `at`, in the outer one."""
    index, scope = file.index, file.index.scope(at)
    steps = {path_of(part) for part in walk(path) if index.field(part) != "attr"} - {None}
    stores = (n for n in walk(scope) if path_of(n) in steps and is_bound(file.index, n))
    start = index.order(index.statement(at))
    return all(index.order(n) < start and index.scope(n) is scope for n in stores)


def is_bound(index: Index, node: cst.CSTNode) -> bool:
    """Whether this is given a value: as a target, within one, or by a definition or a pattern."""
    whole = index.climb(node, cst.Element, cst.StarredElement, cst.Tuple, cst.List)
    return index.field(whole) in ("target", "name", "rest")


def _may_bind(file: File, call: cst.Call, paths: list[str]) -> bool:
    """Whether a function of the project's sets one of these, as a global or as an attribute."""
    index = file.index
    for function in pick(file.facts.type_of(call.func), Function):
        body = function.scope.node
        if any(item.name.value in paths for item in index.find(body, cst.NameItem)):
            return True
        if any(
            path_of(n) in paths and is_bound(file.index, n) for n in index.find(body, cst.Attribute)
        ):
            return True
    return False


def _is_set_on_self_before(file: File, node: cst.BaseExpression, at: cst.CSTNode) -> bool:
    """Whether this is `self.x` in another method of the same class, and has a value by now."""
    index, path = file.index, path_of(node) or ""
    cls = index.enclosing(at, cst.ClassDef)
    if not path.startswith("self.") or not cls or cls is not index.enclosing(node, cst.ClassDef):
        return False
    stores = [
        n for n in find(cls, cst.Attribute) if path_of(n) == path and is_written(file.facts, n)
    ]
    if len(stores) != 1:
        return False
    setter = cst.ensure_type(index.scope(stores[0]), cst.FunctionDef)
    if setter is index.scope(at):
        return index.order(stores[0]) < index.order(index.statement(at))
    return setter.name.value == "__init__"
