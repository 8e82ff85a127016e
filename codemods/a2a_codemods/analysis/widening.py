"""Variables whose use shows that more reaches them than flow has found.

If only a Task is seen to reach `event`, and the code asks for its `kind` or its `artifact`, then
the other events get there by some way that was not followed.
"""

import libcst as cst

from a2a_codemods.analysis.certainty import is_certain, relatives
from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.origins import reaching_stores
from a2a_codemods.analysis.syntax import is_name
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
        if type(variable) is not cst.Name or not (type_ := facts.type_of(variable)):
            continue
        family = relatives(type_)
        if family <= type_ or not _expects_more(facts, variable, family):
            continue
        if is_certain(facts, variable):
            continue
        for store in reaching_stores(facts, variable):
            if store not in facts.widened:
                facts.widened[store] = family
                homes = (facts.scopes.get(outer) for outer in facts.index.lineage(store))
                facts.queue[next(filter(None, homes))] = None


def _expects_more(facts: Facts, variable: cst.Name, family: Type) -> bool:
    read = facts.index.parent(variable)
    if not isinstance(read, cst.Attribute) or read.attr.value == "kind":
        return True
    name = read.attr.value
    if has(facts.type_of(variable), Instance, Mock):
        return False
    having = OLD.having(name, sdk_names(family))
    if is_name(compared_with(facts, read), "None"):
        having = {cls for cls in having if name in OLD[cls].fields}
        having = {cls for cls in having if OLD[cls].fields[name].optional}
    is_unexplained = bool(having) and having.isdisjoint(facts.classes(variable))
    return is_unexplained and "AttributeError" not in handlers_around(facts, read)
