import libcst as cst

from a2a_codemods.analysis.facts import Slot
from a2a_codemods.analysis.fields import field_access
from a2a_codemods.analysis.servers import responder
from a2a_codemods.analysis.syntax import method_name
from a2a_codemods.analysis.uses import (
    Use,
    handlers_around,
    is_dispatched_on,
    is_serialized,
    is_tested,
    is_written,
    outermost,
    use_of,
)
from a2a_codemods.analysis.values import NONE, Box, Function, Type, boxes, pick, sdk_names, union
from a2a_codemods.idioms.fields import holds_repeated, is_message_item
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.job import Job
from a2a_codemods.rewrite.rule import Rule

RULE = Rule(
    id="lists",
    reason="""
        A message's lists and maps are protobuf containers. They cannot be added together, written
        as JSON or assigned into, and `isinstance(x, list)` is false. A missing map key is created.
    """,
    before="""
        from a2a.types import AgentSkill

        def labels(skill: AgentSkill) -> list[str]:
            return skill.tags + ["a2a"]
    """,
    after="""
        from a2a.types import AgentSkill

        def labels(skill: AgentSkill) -> list[str]:
            return list(skill.tags) + ["a2a"]
    """,
)

_LIST_ONLY_METHODS = {"copy", "index", "count"}
_ASSERTS_THE_CLASS = {"assertListEqual", "assertDictEqual", "assertIsInstance"}


@RULE.on(cst.Name, cst.Attribute, cst.Call)
def as_builtin(node: cst.BaseExpression, file: File) -> str | None:
    facts = file.facts
    type_ = facts.type_of(node)
    if not holds_repeated(type_) or is_written(facts, node):
        return None
    kind = "dict" if boxes(type_, "repeated", "map")[0].kind == "map" else "list"
    outer = outermost(facts, node)
    parent, call = file.index.parent(outer), file.index.call_taking(outer)
    called = file.index.method_call_on(outer)
    if (
        kind == "dict"
        and isinstance(parent, cst.Subscript)
        and "KeyError" not in handlers_around(facts, node)
    ):
        return None
    holds_scalars = not facts.classes(node) and not sdk_names(facts.contents(type_))
    needs_builtin = (
        isinstance(parent, cst.BinaryOperation)
        or (kind == "dict" and isinstance(parent, cst.Subscript) and not is_written(facts, parent))
        or (called is not None and called[0] in _LIST_ONLY_METHODS)
        or facts.calls(call, "isinstance", "type")
        or (call is not None and method_name(call) in _ASSERTS_THE_CLASS)
        or (call is not None and is_dispatched_on(facts, outer, call))
        or is_serialized(facts, outer)
        or (holds_scalars and outer not in facts.slots and _escapes(file, outer))
    )
    if not needs_builtin or is_tested(facts, node):
        return None
    code = file.rest(node)
    if _may_be_something_else(file, node, kind):
        return file.call(file.support("as_builtin"), code)
    if isinstance(node, cst.Attribute) or not type_ >= NONE or outer is not node:
        return (
            f"{kind}({code})"
            if isinstance(node, cst.Attribute) or not type_ >= NONE
            else f"{kind}({code} or ())"
        )
    return f"{kind}({code}) if {code} else None"


def _may_be_something_else(file: File, node: cst.BaseExpression, kind: str) -> bool:
    """Whether `list(...)` or `dict(...)` might be given what it would refuse or change."""
    facts = file.facts
    if field_access(facts, node):
        return False
    type_ = facts.type_of(node) - NONE
    alike = boxes(type_, kind, "map" if kind == "dict" else "repeated")
    call = file.index.call_taking(outermost(facts, node))
    return len(alike) < len(type_) or facts.calls(call, "isinstance", "type")


def _escapes(file: File, node: cst.CSTNode) -> bool:
    """Whether a list goes where it may well be taken for a real one, or be written as JSON."""
    parent, call = file.index.parent(node), file.index.call_taking(node)
    if isinstance(parent, cst.DictElement | cst.Return) or _is_held_for_json(file, node):
        return True
    if (
        not call
        or use_of(file.facts, node) is not Use.PASSED_ON
        or method_name(call) in ("join", "extend", "update")
    ):
        return False
    return not pick(file.facts.type_of(call.func), Function) and "." in (
        file.facts.external(call.func) or "."
    )


def _is_held_for_json(file: File, node: cst.CSTNode) -> bool:
    """Whether a value is put into a container that is written as JSON somewhere."""
    match file.index.parent(node):
        case cst.Element() as element:
            holder = file.index.parent(element)
        case cst.DictComp() | cst.ListComp() as comprehension:
            holder = comprehension
        case cst.Assign(targets=[cst.AssignTarget(target=cst.Subscript(value=table))]):
            holder = table
        case _:
            return False
    holders = pick(file.facts.type_of(holder), Box)
    return not file.job.derive(_written_as_json).isdisjoint(holders)


def _written_as_json(job: Job) -> Type:
    facts = job.facts
    values = (arg.value for arg in facts.everywhere(cst.Arg))
    written = [value for value in values if is_serialized(facts, value)]
    results = (each.value for each in facts.everywhere(cst.Return) if each.value)
    written += [value for value in results if responder(facts, value)]
    return facts.contents(union(map(facts.type_of, written)))


@RULE.on(cst.Call)
def concatenate(node: cst.Call, file: File) -> str | None:
    """`sum(lists, [])` adds them together."""
    facts = file.facts
    if not facts.calls(node, "sum") or len(node.args) != 2:
        return None
    lists, start = (arg.value for arg in node.args)
    if not holds_repeated(facts.iterate(facts.type_of(lists))):
        return None
    return file.call("sum", file.call("map", "list", file.code(lists)), file.code(start))


@RULE.on(cst.AugAssign)
def extend(node: cst.AugAssign, file: File) -> str | None:
    type_ = file.facts.type_of(node.target)
    if not holds_repeated(type_) or not isinstance(node.operator, cst.AddAssign):
        return None
    access = field_access(file.facts, node.target)
    if access:
        file.facts.slots[node.value] = Slot(access.owner, access.name, access.old.type)
    return f"{file.operand(node.target)}.extend({file.code(node.value)})"


@RULE.on(cst.Assign)
def replace_item(node: cst.Assign, file: File) -> str | None:
    target = node.targets[0].target
    if len(node.targets) > 1 or not isinstance(target, cst.Subscript):
        return None
    if not is_message_item(file, target):
        return None
    where = target.slice[0].slice
    if boxes(file.facts.type_of(target.value), "map"):
        return f"{file.operand(target)}.CopyFrom({file.code(node.value)})"
    if isinstance(where, cst.Index):
        operands = (target.value, where.value, node.value)
        return file.call(file.support("set_item"), *map(file.code, operands))
    assert isinstance(where, cst.Slice)
    if access := field_access(file.facts, target.value):
        file.facts.slots[node.value] = Slot(access.owner, access.name, access.old.type)
    start, stop, step = (
        file.code(n) if n else "None" for n in (where.lower, where.upper, where.step)
    )
    bounds = [start, stop, step] if where.step else [start, stop] if where.lower else [stop]
    items, values = file.code(target.value), file.code(node.value)
    return file.call(file.support("set_slice"), items, file.call("slice", *bounds), values)


@RULE.on(cst.Subscript)
def other_target(node: cst.Subscript, file: File) -> None:
    """An item set among several targets, or by unpacking, cannot be turned into a call."""
    if node in file.settled or not is_written(file.facts, node) or not is_message_item(file, node):
        return
    target = file.index.climb(node, cst.Element, cst.Tuple, cst.List)
    statement = file.index.parent(file.index.parent(target))
    if isinstance(statement, cst.Assign) and (target is not node or len(statement.targets) > 1):
        file.manual(node, "a message's list takes no assignment; use CopyFrom, from a copy")
