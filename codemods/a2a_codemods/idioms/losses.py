"""What the project puts into messages that protobuf does not keep: key order, 2.0, empty values."""

from dataclasses import dataclass, field

import libcst as cst

from a2a_codemods.analysis.facts import Facts, Slot
from a2a_codemods.analysis.origins import passed_values
from a2a_codemods.analysis.syntax import (
    is_name,
    items_of,
    key_of,
    keyed_values,
    method_name,
    text_of,
)
from a2a_codemods.analysis.uses import is_written
from a2a_codemods.analysis.values import (
    DECLARED,
    FLOAT,
    GIVEN,
    ITEMS,
    NONE,
    UNKEYED,
    Box,
    Json,
    Type,
    Wire,
    boxes,
    has,
    pick,
    sdk_names,
)
from a2a_codemods.rewrite.job import Job
from a2a_codemods.sdk import changes
from a2a_codemods.sdk.facts import OLD

# The key under which a whole `data` or `metadata` lies, and any key that is not a literal.
TOP, ANY_KEY = "<top>", "<any>"


@dataclass
class Losses:
    # The keys under which a dict lies whose own keys are not in order, and those with a float.
    unsorted: set[str] = field(default_factory=set)
    floats: set[str] = field(default_factory=set)
    # The optional fields that are given `""` or `[]`, each with its model.
    empty: set[tuple[str, str]] = field(default_factory=set)
    # The optional flags that may be given False.
    false: set[str] = field(default_factory=set)
    # Whether some data or metadata is put together out of sight.
    is_partial: bool = False


def is_struct_slot(slot: Slot) -> bool:
    is_option = slot.name == "http_kwargs" or slot.owner in ("A2ACardResolver", "ClientFactory")
    return changes.STRUCT_TYPE in slot.type and not is_option


def is_empty(node: cst.CSTNode | None) -> bool:
    return text_of(node) == "" or items_of(node) == []


def losses(job: Job) -> Losses:
    facts, found = job.facts, Losses()
    for value, slot in list(facts.slots.items()):
        assert isinstance(value, cst.BaseExpression)
        if is_struct_slot(slot):
            if OLD[slot.owner].kind != "class" or slot.owner == "TaskUpdater":
                _note_json(facts, found, TOP, facts.type_of(value), set())
        elif slot.type.endswith("| None"):
            _note_optional(facts, found, slot, value)
    _note_changes(job, found)
    return found


def _note_optional(facts: Facts, found: Losses, slot: Slot, value: cst.BaseExpression) -> None:
    given = passed_values(facts, value) if slot.type.startswith("str") else [value]
    if any(map(is_empty, given)):
        found.empty.add((slot.owner, slot.name))
    elif slot.type.startswith("bool") and not is_name(value, "True", "None"):
        found.false.add(slot.name)


def _note_json(facts: Facts, found: Losses, key: str, type_: Type, seen: set[Box]) -> None:
    if type_ >= FLOAT:
        found.floats.add(key)
    found.is_partial |= not type_ or bool(boxes(type_, "parsed")) or has(type_, Wire)
    for box in set(pick(type_, Box)) - seen:
        if box.kind != "dict":
            _note_json(facts, found, key, facts.read(box, ITEMS) or NONE, seen | {box})
            continue
        entries = {str(name): held for name, held in facts.keyed(box).items()}
        if list(entries) != sorted(entries):
            found.unsorted.add(key)
        if others := facts.read(box, UNKEYED):
            entries[ANY_KEY] = others
            found.is_partial = True
            # An annotation says nothing of order, but a dict filled in a loop is seldom sorted.
            if not isinstance(box.origin, cst.Subscript):
                found.unsorted.add(key)
        for name, held in entries.items():
            _note_json(facts, found, name, held, seen | {box})


def _note_changes(job: Job, found: Losses) -> None:
    """Note what is added to data or metadata once it is in its message."""
    facts = job.facts
    known = {k for v, s in facts.slots.items() if is_struct_slot(s) for k in keyed_values(v)}
    for node, type_ in job.typed():
        if not has(type_, Json):
            continue
        for key, value in _added_entries(facts, node).items():
            _note_json(facts, found, key, facts.type_of(value), set())
            if key == ANY_KEY or (key not in known and key < max(known, default="")):
                found.unsorted.add(TOP)
            known.add(key)


def _added_entries(facts: Facts, struct: cst.CSTNode) -> dict[str, cst.BaseExpression]:
    parent = facts.index.parent(struct)
    if isinstance(parent, cst.Subscript) and is_written(facts, parent):
        statement = facts.index.parent(facts.index.climb(parent, cst.AssignTarget))
        if isinstance(statement, cst.Assign | cst.AugAssign):
            return {text_of(key_of(parent)) or ANY_KEY: statement.value}
    match facts.index.method_call_on(struct):
        case "setdefault", cst.Call(args=[key, value]):
            return {text_of(key.value) or ANY_KEY: value.value}
        case "update", cst.Call(args=[cst.Arg(keyword=None, value=other)]):
            return keyed_values(other) if isinstance(other, cst.Dict) else {ANY_KEY: other}
        case "update", call:
            return keyed_values(call)
    return {}


def makes_all_its_messages(job: Job) -> bool:
    """Whether no message comes from a caller, an agent or a file."""
    facts = job.facts
    for node, type_ in job.typed():
        if has(type_, Wire) or any(OLD[name].kind == "class" for name in sdk_names(type_)):
            return False
        if method_name(node) in changes.LOAD_METHODS:
            return False
        if (
            isinstance(node, cst.Call)
            and facts.symbol(node.func)
            and any(a.star for a in node.args)
        ):
            return False
    return not any(
        sdk_names(facts.contents(facts.read(parameter, DECLARED)))
        and not facts.read(parameter, GIVEN)
        for parameter in facts.everywhere(cst.Param)
    )
