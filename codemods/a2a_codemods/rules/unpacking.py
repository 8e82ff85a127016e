from collections.abc import Iterator, Sequence

import libcst as cst

from a2a_codemods.analysis.facts import Slot
from a2a_codemods.analysis.fields import field_access
from a2a_codemods.analysis.syntax import items_of, path_of
from a2a_codemods.analysis.values import UNKNOWN, Box, Sdk, Type, has, only, pick
from a2a_codemods.idioms.fields import holder, is_message_item, may_be_none
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.sdk import changes

RULE = Rule(
    id="unpacking",
    reason="""
        Setting a field or an item may now take a call, which cannot stand among the targets of
        an assignment. The value goes into a variable first.
    """,
    before="""
        from a2a.types import Task

        def clear(task: Task) -> None:
            task.history = task.artifacts = None
    """,
    after="""
        from a2a.types import Task

        def clear(task: Task) -> None:
            task.ClearField("history")
            task.ClearField("artifacts")
    """,
)

_Pair = tuple[cst.BaseExpression, cst.BaseExpression | None]


def _pairs(target: cst.BaseExpression, value: cst.BaseExpression | None) -> Iterator[_Pair]:
    """Each single target, with its value if that is spelled out."""
    if not isinstance(target, cst.Tuple | cst.List):
        yield target, value
        return
    elements = [*target.elements, *getattr(value, "elements", ())]
    values = items_of(value) or []
    is_aligned = len(values) == len(target.elements) and not any(
        isinstance(element, cst.StarredElement) for element in elements
    )
    for position, element in enumerate(target.elements):
        yield from _pairs(element.value, values[position] if is_aligned else None)


def _needs_a_statement(file: File, pair: _Pair) -> bool:
    target, value = pair
    access = field_access(file.facts, target)
    if not access or not changes.is_message(access.owner):
        return is_message_item(file, target)
    is_plain = access.new and access.old.bare_type in ("str", "bool", "int")
    if not is_plain or access.is_submessage or access.name == "bytes":
        return True
    return access.old.optional and (not value or may_be_none(file, value))


def _assignment(
    file: File, node: cst.Assign, target: cst.BaseExpression, name: str, type_: Type
) -> str:
    """`target = name`, as the other rules migrate it."""
    value, first = cst.Name(name), node.targets[0].with_changes(target=target)
    statement = file.stand_in(cst.Assign([first], value), node)
    file.stand_in(value, node)
    file.index.places[value] = file.index.places[node]._replace(parent=statement, field="value")
    file.facts.types[value] = type_
    if access := field_access(file.facts, target):
        file.facts.slots[value] = Slot(access.owner, access.name, access.old.type)
    file.settled.add(target)
    return "\n".join(file.raw(result) for result in file.rewrite(statement))


def _variable(file: File, target: cst.BaseExpression, taken: dict[cst.CSTNode, str]) -> str:
    name = f"new_{target.attr.value}" if isinstance(target, cst.Attribute) else "new_item"
    same = sum(other.startswith(name) for other in taken.values())
    # `new_message` and `new_artifact` are the SDK's functions.
    name = f"{name}_{same + 1}" if same or name in ("new_message", "new_artifact") else name
    return file.names.unused(name)


def _is_moved_by(
    target: cst.BaseExpression, others: Sequence[cst.BaseExpression], file: File
) -> bool:
    """Whether setting the other targets first would change where this one is."""
    inside = (*file.index.find(target, cst.Name), *file.index.find(target, cst.Attribute))
    steps = {path_of(n) for n in inside if n is not target and file.index.field(n) != "attr"}
    return not steps.isdisjoint(filter(None, map(path_of, others)))


@RULE.on(cst.Assign)
def unpacked(node: cst.Assign, file: File) -> str | None:
    whole = node.targets[0].target
    if len(node.targets) > 1 or not isinstance(whole, cst.Tuple | cst.List):
        return None
    pairs = list(_pairs(whole, node.value))
    moved = [pair for pair in pairs if _needs_a_statement(file, pair)]
    targets = [target for target, _ in pairs]
    if not moved or any(_is_moved_by(t, targets[targets.index(t) :], file) for t, _ in moved):
        return None
    names: dict[cst.CSTNode, str] = {}
    lines = []
    for target, value in moved:
        names[target] = _variable(file, target, names)
        lines.append(_assignment(file, node, target, names[target], _taken_type(file, value)))
    values = [file.code(item) for item in items_of(node.value) or ()]
    is_bare = isinstance(node.value, cst.Tuple) and all(value for _, value in pairs) and values[1:]
    source = ", ".join(values) if is_bare else file.code(node.value)
    return "\n".join([f"{_pattern(file, whole, names)} = {source}", *lines])


def _taken_type(file: File, value: cst.BaseExpression | None) -> Type:
    """The type of a variable that takes this value, which then needs no converting again."""
    if not value:
        return UNKNOWN
    file.facts.slots.pop(value, None)
    type_ = file.facts.type_of(value)
    return only(*pick(type_, Sdk)) or type_


def _pattern(file: File, whole: cst.Tuple | cst.List, names: dict[cst.CSTNode, str]) -> str:
    items = [
        "*" * isinstance(element, cst.StarredElement)
        + (
            f"({_pattern(file, element.value, names)})"
            if isinstance(element.value, cst.Tuple | cst.List)
            else names.get(element.value) or file.code(element.value)
        )
        for element in whole.elements
    ]
    return ", ".join(items) + "," * (len(items) == 1)


@RULE.on(cst.Assign)
def chained(node: cst.Assign, file: File) -> str | None:
    targets, value = [each.target for each in node.targets], node.value
    if len(targets) == 1 or any(isinstance(target, cst.Tuple | cst.List) for target in targets):
        return None
    moved = [target for target in targets if _needs_a_statement(file, (target, value))]
    if not moved:
        return None
    type_, lines = _taken_type(file, value), []
    name = file.code(value)
    if not isinstance(value, cst.Name) or name != value.value:
        name = _variable(file, moved[0], {})
        lines.append(f"{name} = {file.code(value)}")
    others = [target for target in targets if target not in moved]
    is_fixed = not any(_is_moved_by(target, targets, file) for target in targets)
    if others and is_fixed and not may_be_none(file, value) and (copy := _copy_at(file, moved[0])):
        # The other targets shared the object with the field, so they are pointed at its copy.
        lines += [_assignment(file, node, target, name, type_) for target in moved]
        return "\n".join(lines + [f"{file.code(target)} = {copy}" for target in others])
    if has(file.facts.contents(type_), Sdk, Box) and (others or moved[1:]):
        file.differs(node, "this is copied now, so a change to one no longer reaches the other")
    return "\n".join(lines + [_assignment(file, node, target, name, type_) for target in targets])


def _copy_at(file: File, target: cst.BaseExpression) -> str | None:
    """How to get at the object that a field or an item holds, so as to share it."""
    access = field_access(file.facts, target)
    if not path_of(target):
        return None
    if not access or not isinstance(target, cst.Attribute):
        return file.code(target)
    code = f"{holder(file, target, access)}.{access.new_name}"
    if access.is_struct:
        struct = f"{code}.struct_value" if access.name == "data" else code
        return f"{file.support('editable')}({struct})"
    is_object = access.is_container or (access.is_submessage and access.name != "timestamp")
    return code if access.on_message and is_object else None
