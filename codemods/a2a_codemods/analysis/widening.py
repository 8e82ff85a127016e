"""Variables whose use shows that more reaches them than flow has found.

If only a Task is seen to reach `event`, and the code asks for its `kind` or its `artifact`, then
the other events get there by some way that was not followed.
"""

from collections.abc import Sequence

import libcst as cst

from a2a_codemods.analysis.certainty import is_certain, relatives
from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.origins import reaching_stores
from a2a_codemods.analysis.syntax import argument, is_name, path_of, text_of
from a2a_codemods.analysis.uses import compared_with, handlers_around
from a2a_codemods.analysis.values import Instance, Mock, Type, has, sdk_names
from a2a_codemods.sdk.facts import OLD


def widen(facts: Facts) -> None:
    """Give such variables the whole family, and queue the scopes that they are in."""
    asked = [node.value for node in facts.everywhere(cst.Attribute)]
    for call in facts.everywhere(cst.Call):
        if call.args and facts.calls(call, "isinstance", "hasattr", "getattr", "type"):
            asked.append(call.args[0].value)
    for variable in asked:
        type_ = facts.type_of(variable)
        family = relatives(type_)
        if family <= type_ or not path_of(variable) or not _expects_more(facts, variable, family):
            continue
        if is_certain(facts, variable):
            continue
        for store in _sources(facts, variable):
            if store not in facts.widened:
                facts.widened[store] = family
                homes = (facts.scopes.get(outer) for outer in facts.index.lineage(store))
                facts.queue[next(filter(None, homes))] = None


def _sources(facts: Facts, variable: cst.BaseExpression) -> Sequence[cst.CSTNode]:
    """Where a variable is given its value or, for a path, wherever its function reads it."""
    if isinstance(variable, cst.Name):
        return reaching_stores(facts, variable)
    alike = facts.index.find(facts.index.scope(variable), type(variable))
    return [node for node in alike if path_of(node) == path_of(variable)]


def _expects_more(facts: Facts, variable: cst.BaseExpression, family: Type) -> bool:
    read = facts.index.parent(variable)
    call = facts.index.call_taking(variable)
    probed = text_of(argument(call, 1)) if call else None
    name = read.attr.value if isinstance(read, cst.Attribute) else probed
    if not name or name == "kind":
        return True
    if has(facts.type_of(variable), Instance, Mock):
        return False
    having = OLD.having(name, sdk_names(family))
    if is_name(compared_with(facts, read), "None"):
        having = {cls for cls in having if name in OLD[cls].fields}
        having = {cls for cls in having if OLD[cls].fields[name].optional}
    is_unexplained = bool(having) and having.isdisjoint(facts.classes(variable))
    return is_unexplained and "AttributeError" not in handlers_around(facts, read)
