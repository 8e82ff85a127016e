"""Whether the 0.3 model can answer a `getattr` whose name is computed."""

import libcst as cst

from a2a_codemods.analysis.annotations import sdk_type
from a2a_codemods.analysis.fields import field_access
from a2a_codemods.analysis.origins import possible_texts
from a2a_codemods.analysis.uses import declared_destination, is_mutated, is_shown, is_written
from a2a_codemods.analysis.values import (
    Box,
    Sdk,
    has,
    sdk_names,
    union,
)
from a2a_codemods.rewrite.file import File
from a2a_codemods.sdk.facts import OLD


def gives_plain_value(file: File, node: cst.Call, models: set[str]) -> bool:
    """Whether a getattr can only be asked for strings, numbers and flags, or lists of them."""
    names = (
        possible_texts(file.facts, node.args[1].value)
        if file.facts.calls(node, "getattr")
        else None
    )
    fields = [(m, f) for m in models for name in names or () if (f := OLD[m].field_named(name))]
    types = union(sdk_type(file.facts, OLD[model].fields[field].type) for model, field in fields)
    # A change to a list or a dict would no longer reach the message.
    is_changed = has(types, Box) and _may_be_changed(file, node)
    return bool(fields) and not has(file.facts.contents(types), Sdk) and not is_changed


def suits_a_copy(file: File, node: cst.Call) -> bool:
    """Code that gets a value of unknown type is left as it is, and so still expects 0.3's."""
    facts = file.facts
    if not facts.calls(node, "getattr") or _may_be_changed(file, node):
        return False
    holders = _holders(file, node)
    # In `value = getattr(value, name)` the variable's type is that of the start of the walk.
    is_walk = any(node.args[0].value is each for each in holders)
    return not any(
        each in facts.slots
        or _is_changed_within(file, each)
        or sdk_names(facts.contents(declared_destination(facts, each)))
        or (
            sdk_names(facts.contents(facts.type_of(each)))
            and (not is_walk or field_access(facts, file.index.parent(each)))
        )
        for each in holders
    )


def _is_changed_within(file: File, node: cst.CSTNode) -> bool:
    """`node.x.y = value`, or `node.x.append(value)`."""
    while isinstance(outer := file.index.parent(node), cst.Attribute | cst.Subscript):
        if is_written(file.facts, outer) or is_mutated(file.facts, outer):
            return True
        node = outer
    return False


def _may_be_changed(file: File, node: cst.Call) -> bool:
    return any(is_mutated(file.facts, each) for each in _holders(file, node))


def _holders(file: File, node: cst.Call) -> list[cst.CSTNode]:
    """A call, and each mention of the variable that it is assigned to."""
    holders: list[cst.CSTNode] = [node]
    if isinstance(assignment := file.index.parent(node), cst.Assign):
        names = file.index.find(file.index.scope(node), cst.Name)
        holders += [name for name in names if name.deep_equals(assignment.targets[0].target)]
    return holders


def only_looks(file: File, node: cst.Call) -> bool:
    """Whether the 0.3 model can answer, because no value of its own gets any further."""
    if is_shown(file.facts, node):
        return not file.facts.calls(node, "setattr")
    match file.index.parent(node):
        case (
            cst.Comparison(comparisons=[cst.ComparisonTarget(comparator=cst.Name(value="None"))])
            | cst.UnaryOperation(operator=cst.Not())
            | cst.If()
            | cst.CompIf()
        ):
            return file.facts.calls(node, "getattr", "hasattr")
    return file.facts.calls(node, "hasattr")
