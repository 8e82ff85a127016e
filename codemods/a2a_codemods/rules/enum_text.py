import libcst as cst

from a2a_codemods.analysis.facts import Slot
from a2a_codemods.analysis.library import COLLECTORS, PASS_THROUGH
from a2a_codemods.analysis.syntax import (
    argument,
    is_name,
    items_of,
    key_of,
    method_name,
    receiver,
    text_of,
)
from a2a_codemods.analysis.uses import (
    compared_with,
    declared_destination,
    is_logged,
    is_serialized,
    is_shown,
    is_tested,
    is_written,
    outermost,
)
from a2a_codemods.analysis.values import (
    ANYTHING,
    BOOL,
    ITEMS,
    KEYS,
    NONE,
    NUMBER,
    STR,
    Box,
    External,
    Json,
    Plain,
    Sdk,
    Type,
    Wire,
    pick,
    union,
)
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.rules.common import constant_value, enum_function, int_enum
from a2a_codemods.sdk import changes
from a2a_codemods.sdk.facts import OLD

RULE = Rule(
    id="enum-text",
    reason="""
        States and roles used to be strings too. As integers they equal no string, print as
        numbers and have no `.value`. A comparison with a literal uses the member; anywhere else
        the text is produced, so stored and printed values stay what they were.
    """,
    before="""
        from a2a.types import Task

        def report(task: Task) -> None:
            if task.status.state != "completed":
                print(task.status.state.value)
    """,
    after="""
        from a2a.types import Task, TaskState

        from _a2a_support import state_text

        def report(task: Task) -> None:
            if task.status.state != TaskState.TASK_STATE_COMPLETED:
                print(state_text(task.status.state))
    """,
)

_LEAVES = (cst.Name, cst.Attribute, cst.Subscript, cst.Call, cst.Await)
_KEYED_METHODS = ("get", "pop", "setdefault", "count", "index")
# Library calls that hand an enum on as it is.
_HARMLESS = {"isinstance", "hasattr", "getattr", "type", "typing.cast", "next", *PASS_THROUGH}


def _as_text(file: File, node: cst.BaseExpression, enum: str, code: str) -> str:
    constant = constant_value(file, node)
    return file.text(constant) if constant else f"{enum_function(file, enum, '{}_text')}({code})"


def _without_value(file: File, node: cst.BaseExpression) -> cst.BaseExpression:
    if isinstance(node, cst.Attribute) and node.attr.value == "value":
        return node.value if int_enum(file.facts.type_of(node.value)) else node
    return node


@RULE.on(cst.Comparison)
def with_literals(node: cst.Comparison, file: File) -> str | None:
    """`state == "completed"`, `state.value in ("a", "b")` and `states == ["a", "b"]`."""
    if len(node.comparisons) > 1:
        return None
    target = node.comparisons[0]
    for subject, other in ((node.left, target.comparator), (target.comparator, node.left)):
        literals = items_of(other) or [other]
        subject = _without_value(file, subject)
        type_ = file.facts.type_of(subject)
        held = (file.facts.iterate(type_) or type_) - NONE - ANYTHING
        enum = int_enum(held)
        if not enum or len(held) > 1 or not any(map(text_of, literals)):
            continue
        values = [text_of(literal) or constant_value(file, literal) for literal in literals]
        if all(value in OLD[enum].members.values() for value in values):
            for literal in filter(text_of, literals):
                file.facts.slots[literal] = Slot(enum, "value", enum)
            file.settled.add(subject)
            sides = [file.operand(subject), file.operand(other)]
            left, right = sides if other is target.comparator else sides[::-1]
            return f"{left}{file.raw(target.operator)}{right}"
    return None


@RULE.on(cst.Attribute)
def value_or_name(node: cst.Attribute, file: File) -> str | None:
    enum = int_enum(file.facts.type_of(node.value))
    if not enum or node.attr.value not in ("value", "name"):
        return None
    text = _as_text(file, node.value, enum, file.code(node.value))
    if node.attr.value == "name" and enum == "TaskState":
        return f"{text}.replace({file.text('-')}, {file.text('_')})"
    return text


@RULE.on(*_LEAVES)
def as_text(node: cst.BaseExpression, file: File) -> str | None:
    facts = file.facts
    type_ = facts.type_of(node)
    if not type_ or node in file.settled:
        return None
    enum = int_enum(type_)
    if not enum:
        return _in_container(file, node) if pick(type_, Box) else None
    outer = outermost(facts, node)
    if is_tested(facts, node) or is_written(facts, node):
        return None
    pattern = "{}_label" if is_shown(facts, outer) else "{}_text"
    if pattern == "{}_text" and not _is_wanted_as_text(file, node, outer, enum):
        return None
    if any(value in NUMBER | BOOL or isinstance(value, Box | Sdk) for value in type_ - {Sdk(enum)}):
        file.differs(
            node, f"a {enum} that reaches here is now a number; convert it where it is passed in"
        )
        return None
    if pattern == "{}_label":
        return f"{enum_function(file, enum, pattern)}({file.rest(node)})"
    return _as_text(file, node, enum, file.rest(node))


def _is_wanted_as_text(file: File, node: cst.BaseExpression, outer: cst.CSTNode, enum: str) -> bool:
    facts, parent = file.facts, file.index.parent(outer)
    if slot := facts.slots.get(outer):
        return slot.type.startswith("str")
    if (other := compared_with(facts, outer)) is not None:
        is_member_test = isinstance(
            getattr(file.index.parent(other), "operator", None), cst.In | cst.NotIn
        )
        against = facts.type_of(other)
        return _is_text(
            facts.iterate(against) if is_member_test else against, enum, file, node, other
        )
    if isinstance(parent, cst.Attribute):
        return hasattr(str, parent.attr.value)
    if isinstance(parent, cst.Index):
        table = cst.ensure_type(file.index.parent(file.index.parent(parent)), cst.Subscript).value
        return _has_text_keys(file, table, enum)
    if isinstance(parent, cst.DictElement) and parent.value is outer:
        return _leaves_as_json(file, file.index.parent(parent), node)
    if isinstance(parent, cst.Assign) and isinstance(
        target := parent.targets[0].target, cst.Subscript
    ):
        return not pick(facts.type_of(target.value), Box) or (
            not constant_value(file, node)
            and _has_text_keys(file, target.value, enum)
            and text_of(key_of(target)) is not None
            and not any(
                int_enum(facts.type_of(n)) and not is_written(facts, n)
                for n in facts.everywhere(cst.Subscript)
                if text_of(key_of(n)) == text_of(key_of(target))
            )
        )
    if isinstance(parent, cst.BinaryOperation) or is_serialized(facts, outer):
        return True
    if declared_destination(facts, outer) == STR:
        return True
    sequence = file.index.parent(parent) if isinstance(parent, cst.Element) else outer
    call = file.index.call_taking(sequence)
    if call and method_name(call) in _KEYED_METHODS and call.args[0].value is outer:
        return _has_text_keys(file, receiver(call), enum)
    if call and not constant_value(file, node) and _is_foreign(file, call):
        if method_name(call) in (
            "execute",
            "executemany",
            "write",
            "writerow",
            "join",
            "set",
            "hset",
        ):
            return True
        file.differs(node, f"this {enum} is now a number; if text is wanted, convert it")
    return False


def _is_foreign(file: File, call: cst.Call) -> bool:
    """Whether a call goes to a library that cannot know about the SDK."""
    callee = file.facts.type_of(call.func)
    if method_name(call) and pick(file.facts.type_of(receiver(call)), Box):
        return False
    if method_name(call) and (file.facts.type_of(receiver(call)) >= STR):
        return True
    known = file.facts.external(call.func) in _HARMLESS | COLLECTORS | {"dict"}
    is_assertion = (method_name(call) or "").startswith("assert")
    return not known and not is_assertion and all(isinstance(v, External | Plain) for v in callee)


def _is_text(
    against: Type, enum: str, file: File, node: cst.BaseExpression, other: cst.BaseExpression
) -> bool:
    """Whether to compare as text. Both sides are asked, and must come to the same answer."""
    own = file.facts.type_of(node)
    if is_name(other, "None"):
        return False
    if Sdk(enum) in against:
        is_scalar = against == file.facts.type_of(other)
        if against >= STR and not is_scalar:
            file.differs(node, f"strings in this collection no longer equal a {enum}; use members")
        return is_scalar and against | own >= STR
    if against >= STR or pick(against, Box) or pick(against, Json) or pick(against, Wire):
        return True
    if not constant_value(file, node):
        file.differs(node, f"a {enum} no longer equals its text; check what this is compared with")
    return False


def _has_text_keys(file: File, table: cst.BaseExpression, enum: str) -> bool:
    """Whether a dict was made with strings for keys, whatever is looked up in it later."""
    type_ = file.facts.type_of(table)
    keys = file.facts.iterate(type_)
    return (
        keys >= STR
        or any(box.kind == "parsed" for box in pick(type_, Box))
        or bool(pick(type_, Json))
    )


def _leaves_as_json(file: File, display: cst.CSTNode, value: cst.BaseExpression) -> bool:
    """Whether a dict is made only to be handed on. One that is read again holds its enums."""
    if constant_value(file, value):
        outer = next(
            n
            for n in file.index.lineage(display)
            if not isinstance(
                file.index.parent(n), cst.Dict | cst.DictElement | cst.List | cst.Element
            )
        )
        slot = file.facts.slots.get(outer)
        return is_serialized(file.facts, outer) or bool(slot and changes.STRUCT_TYPE in slot.type)
    return Box("dict", display) not in file.facts.read_back


def _in_container(file: File, node: cst.BaseExpression) -> str | None:
    facts = file.facts
    call = file.index.call_taking(node)
    enum = int_enum(facts.iterate(facts.type_of(node)))
    if enum and call and method_name(call) == "join":
        return f"map({enum_function(file, enum, '{}_text')}, {file.rest(node)})"
    if is_serialized(facts, node) or (is_shown(facts, node) and not is_logged(facts, node)):
        boxes = [b for b in pick(facts.contents(facts.type_of(node)), Box) if b.kind != "json"]
        kept = [b for b in boxes if b in facts.read_back or not isinstance(b.origin, cst.Dict)]
        held = union(facts.read(b, ITEMS) for b in kept) | union(facts.read(b, KEYS) for b in boxes)
        if found := int_enum(held):
            file.differs(node, f"each {found} in this is now a number; convert it to text first")
    return None


@RULE.on(cst.Call)
def ordering(node: cst.Call, file: File) -> str | None:
    """States used to sort by their text."""
    if not file.facts.calls(node, "sorted", "min", "max") or len(node.args) != 1:
        return None
    items = file.facts.iterate(file.facts.type_of(node.args[0].value))
    if enum := int_enum(items):
        key = enum_function(file, enum, "{}_text")
        return file.call(file.code(node.func), file.operand(node.args[0].value), key=key)
    if enum := int_enum(union(file.facts.read(box, 0) for box in pick(items, Box))):
        key = f"lambda row: ({enum_function(file, enum, '{}_text')}(row[0]), *row[1:])"
        return file.call(file.code(node.func), file.operand(node.args[0].value), key=key)
    return None


@RULE.on(cst.Subscript, cst.Call)
def text_key(node: cst.Subscript | cst.Call, file: File) -> None:
    """A string used to find its member in a dict that is keyed by members."""
    if isinstance(node, cst.Subscript):
        table, key = node.value, key_of(node)
    elif method_name(node) == "get":
        table, key = receiver(node), argument(node, 0)
    else:
        return
    if key and file.facts.type_of(key) == STR:
        boxes = [box for box in pick(file.facts.type_of(table), Box) if box.kind == "dict"]
        keys = union(file.facts.read(box, KEYS) for box in boxes)
        if (enum := int_enum(keys)) and not keys >= STR:
            file.facts.slots[key] = Slot(enum, "value", enum)
