"""The names that imports bind, and those that a module goes on to bind again."""

import functools

import libcst as cst
from libcst.helpers import get_full_name_for_node

from a2a_codemods.analysis.syntax import Index


def imported_module(node: cst.ImportFrom) -> str:
    """The module of a from-import, with its leading dots."""
    name = get_full_name_for_node(node.module) if node.module else ""
    return "." * len(node.relative) + (name or "")


def bound_name(alias: cst.ImportAlias) -> str:
    """The variable that one name of an import statement defines."""
    return alias.evaluated_alias or alias.evaluated_name.partition(".")[0]


def is_shadowed(index: Index, module: cst.Module, binding: cst.CSTNode, name: str) -> bool:
    """Whether a module's functions, classes and importers all see a later meaning of a name."""
    last = _last_definitions(module).get(name, binding)
    if last is binding or index.order(last) < index.order(binding):
        return False
    # A class body runs at once, and a function may be called before the name changes.
    between = (
        mention
        for mention in index.named(module, name)
        if index.end(binding) < index.order(mention) < index.order(last)
    )
    return not any(_may_run_before(index, mention, last) for mention in between)


def _may_run_before(index: Index, mention: cst.Name, later: cst.CSTNode) -> bool:
    *_, outermost, module = index.lineage(mention)
    if not isinstance(outermost, cst.FunctionDef):
        return isinstance(outermost, cst.ClassDef)
    uses = index.named(module, outermost.name.value)
    return any(index.end(outermost) < index.order(use) < index.order(later) for use in uses)


@functools.lru_cache(maxsize=64)
def _last_definitions(module: cst.Module) -> dict[str, cst.CSTNode]:
    """The last import, class or function of each name that is under no condition."""
    found: dict[str, cst.CSTNode] = {}
    for line in module.body:
        if type(line) is cst.ClassDef or type(line) is cst.FunctionDef:
            found[line.name.value] = line
        for statement in line.body if type(line) is cst.SimpleStatementLine else ():
            if type(statement) is cst.ImportFrom and not isinstance(
                statement.names, cst.ImportStar
            ):
                found.update((bound_name(alias), alias) for alias in statement.names)
    return found
