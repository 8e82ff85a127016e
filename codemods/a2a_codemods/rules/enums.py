import libcst as cst

from a2a_codemods.analysis.library import COLLECTORS
from a2a_codemods.analysis.records import enum_values
from a2a_codemods.analysis.syntax import (
    argument,
    is_name,
    items_of,
    key_of,
    method_name,
    receiver,
    text_of,
)
from a2a_codemods.analysis.uses import Use, handlers_around, is_logged, use_of
from a2a_codemods.analysis.values import GIVEN, NONE, boxes
from a2a_codemods.idioms.classes import class_of, is_handed_on
from a2a_codemods.idioms.enums import enum_function, enum_member, int_enum
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.rules.pydantic_fields import is_adapted
from a2a_codemods.sdk import changes
from a2a_codemods.sdk.facts import NEW, OLD

RULE = Rule(
    id="enums",
    reason="""
        `TaskState` and `Role` are now protobuf enums: their members have new names and are plain
        integers. The enum itself cannot be called, looped over or given to `isinstance`.
    """,
    before="""
        from a2a.types import Task, TaskState

        def is_done(task: Task) -> bool:
            return task.status.state is TaskState.completed
    """,
    after="""
        from a2a.types import Task, TaskState

        def is_done(task: Task) -> bool:
            return task.status.state == TaskState.TASK_STATE_COMPLETED
    """,
)

_TAKE_ITEMS = (*COLLECTORS, "min", "max", "any", "all", "collections.Counter")
_APPLY_TO_ITEMS = (
    *("map", "filter", "functools.reduce"),
    *(f"itertools.{name}" for name in ("takewhile", "dropwhile", "filterfalse")),
)
_COMBINE_ITEMS = tuple(
    f"itertools.{name}"
    for name in ("chain", "product", "pairwise", "zip_longest", "combinations", "permutations")
)
_TAKE_MORE_ITEMS = ("extend", "update", "union", "difference", "intersection", "issuperset")


@RULE.on(cst.Attribute)
def member(node: cst.Attribute, file: File) -> str | None:
    enum = file.facts.symbol(node.value)
    if OLD[enum].kind != "enum":
        return None
    if node.attr.value in ("__members__", "_member_map_") and enum in changes.INT_ENUMS:
        return _by_name(file, enum)
    if node.attr.value == "_member_names_" and enum in changes.INT_ENUMS:
        return f"list({_by_name(file, enum)})"
    if node.attr.value == "_value2member_map_" and enum in changes.INT_ENUMS:
        return file.support("STATES_BY_TEXT" if enum == "TaskState" else "ROLES_BY_NAME")
    value = OLD[enum].members.get(node.attr.value)
    if value is None:
        if node.attr.value not in NEW[enum].members and node.attr.value.islower():
            file.manual(node, f"{enum} is no longer a Python enum and has no `{node.attr.value}`")
        return file.raw(node)
    if enum == "In":
        return file.text(str(value))
    name = (
        changes.INT_ENUMS[enum][str(value)]
        if enum in changes.INT_ENUMS
        else node.attr.value.upper()
    )
    return f"{file.renamed(node.value, enum)}.{name}"


@RULE.on(cst.Attribute)
def location_text(node: cst.Attribute, file: File) -> str | None:
    """Where an API key goes is now a plain string, as is a binding read from a card."""
    if node.attr.value in ("value", "name") and "In" in file.facts.classes(node.value):
        return file.code(node.value)
    return None


@RULE.on(cst.Call)
def look_up(node: cst.Call, file: File) -> str | None:
    enum = file.facts.symbol(node.func)
    if OLD[enum].kind != "enum" or not (value := argument(node, 0, "value")):
        return None
    if enum not in changes.INT_ENUMS:
        return file.code(value) if enum == "In" else f"{file.code(node.func)}({file.code(value)})"
    parse = enum_function(file, enum, "parse_{}")
    return enum_member(file, enum, text_of(value)) or f"{parse}({file.code(value)})"


@RULE.on(cst.Subscript)
def look_up_by_name(node: cst.Subscript, file: File) -> str | None:
    enum = file.facts.symbol(node.value)
    if enum not in changes.INT_ENUMS or not (key := key_of(node)):
        return None
    if member := enum_member(file, enum, str(OLD[enum].members.get(text_of(key) or ""))):
        return member
    return f"{_by_name(file, enum)}[{file.code(key)}]"


@RULE.on(cst.Call)
def probe_by_name(node: cst.Call, file: File) -> str | None:
    if not file.facts.calls(node, "getattr", "hasattr") or len(node.args) < 2:
        return None
    owner, name, *default = (arg.value for arg in node.args)
    if (enum := file.facts.symbol(owner)) not in changes.INT_ENUMS:
        return None
    if text_of(name) in NEW[enum].members:
        return file.raw(node)
    table = _by_name(file, enum)
    if file.facts.calls(node, "hasattr"):
        return f"{file.operand(name)} in {table}"
    if default:
        return file.call(f"{table}.get", file.code(name), file.code(default[0]))
    if "AttributeError" in handlers_around(file.facts, node):
        file.manual(node, "a name that is no member now raises KeyError; catch that")
    return f"{table}[{file.code(name)}]"


def _by_name(file: File, enum: str) -> str:
    return file.support("STATES_BY_NAME" if enum == "TaskState" else "ROLES_BY_NAME")


@RULE.on(cst.Name, cst.Attribute)
def whole_enum(node: cst.BaseExpression, file: File) -> str | None:
    enum = file.facts.symbol(node)
    if enum not in changes.INT_ENUMS or file.index.in_annotation(node):
        return None
    outer = file.index.climb(node, cst.Tuple, cst.Element, cst.BinaryOperation)
    call = file.index.call_taking(outer)
    if file.facts.calls(call, "isinstance"):
        return "int"
    is_mapped = call and file.facts.calls(call, "map") and argument(call, 0) is node
    is_option = call and method_name(call) == "add_argument"
    if is_option:
        file.manual(node, f"this option now gives a number; check each use of it as a {enum}")
    if is_mapped or is_option:
        return enum_function(file, enum, "parse_{}")
    if isinstance(file.index.parent(node), cst.Attribute):
        return None
    members = "STATE_TEXT" if enum == "TaskState" else "ROLE_TEXT"
    if call and method_name(call) == "join":
        return f"{file.support(members)}.values()"
    if use_of(file.facts, node) is Use.INSPECTED or _is_looped_over(file, node):
        return file.support(members)
    if _is_lost(file, node):
        file.manual(node, f"{enum} is no longer a Python enum or a class; check this use of it")
    return None


@RULE.on(cst.Call, cst.Attribute)
def class_of_member(node: cst.Call | cst.Attribute, file: File) -> None:
    subject = class_of(file, node)
    enum = int_enum(file.facts.type_of(subject)) if subject else None
    if enum and not file.facts.symbol(node) and not is_logged(file.facts, node):
        file.manual(node, f"the class of a {enum} is now `int`; name the enum instead")


def _is_looped_over(file: File, node: cst.BaseExpression) -> bool:
    parent, call = file.index.parent(node), file.index.call_taking(node)
    if isinstance(parent, cst.Assign):
        return all(items_of(each.target) for each in parent.targets)
    if not call or getattr(parent, "keyword", None):
        return isinstance(parent, cst.From)
    if file.facts.calls(call, *_APPLY_TO_ITEMS) or method_name(call) == "parametrize":
        return argument(call, 0) is not node
    if file.facts.calls(call, *_TAKE_ITEMS) or method_name(call) == "fromkeys":
        return argument(call, 0) is node
    if method_name(call) in _TAKE_MORE_ITEMS:
        return bool(boxes(file.facts.type_of(receiver(call)), "list", "set"))
    return file.facts.calls(call, *_COMBINE_ITEMS)


def _is_lost(file: File, node: cst.BaseExpression) -> bool:
    """Whether the enum is used as a value, other than by giving it a name that is followed."""
    facts, parent = file.facts, file.index.parent(node)
    if isinstance(parent, cst.Index | cst.BinaryOperation) or is_adapted(file, node):
        return False
    if isinstance(parameter := facts.parameters.get(node), cst.Param):
        return len(facts.read(parameter, GIVEN) - NONE) > 1
    if isinstance(parent, cst.Assign | cst.AnnAssign | cst.Return):
        return False
    return is_handed_on(file, node) or use_of(facts, node) in (Use.COMPARED, Use.SHOWN)


@RULE.on(cst.Comparison)
def identity(node: cst.Comparison, file: File) -> str | None:
    (target, *others), sides = node.comparisons, (node.left, node.comparisons[0].comparator)
    if others or not isinstance(target.operator, cst.Is | cst.IsNot) or is_name(sides[1], "None"):
        return None
    if not any(
        int_enum(file.facts.type_of(side)) or "In" in file.facts.classes(side) for side in sides
    ):
        return None
    operator = "==" if isinstance(target.operator, cst.Is) else "!="
    return f"{file.operand(sides[0])} {operator} {file.operand(sides[1])}"


@RULE.on(cst.ClassDef)
def own_enum(node: cst.ClassDef, file: File) -> None:
    """An Enum of the project's, whose values are states or roles."""
    if enum := int_enum(enum_values(file.facts, file.facts.scopes[node])):
        file.differs(node, f"a {enum} is now a number, so these members do not go by its text")
