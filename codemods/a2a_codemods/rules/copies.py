from collections.abc import Iterator

import libcst as cst

from a2a_codemods.analysis.fields import field_access
from a2a_codemods.analysis.syntax import (
    is_name,
    method_name,
    path_of,
    text_of,
)
from a2a_codemods.analysis.uses import is_mutated, is_written
from a2a_codemods.analysis.values import NONE, Box, boxes, has, sdk_names
from a2a_codemods.idioms.fields import assigned_field, holds_repeated, is_message_item
from a2a_codemods.idioms.locations import is_copied, location_of, shared_by, spelling
from a2a_codemods.idioms.losses import is_struct_slot
from a2a_codemods.idioms.mutations import Changes, in_place_changes, live_mentions, own_attributes
from a2a_codemods.idioms.sharing import is_shared_later
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.sdk import changes

RULE = Rule(
    id="copies",
    reason="""
        A pydantic model holds the very object it is given; a protobuf message takes a copy. A
        variable that is still changed afterwards is pointed at the copy.
    """,
    before="""
        from a2a.types import Artifact, Task

        def attach(task: Task, report: Artifact) -> None:
            task.artifacts.append(report)
            report.name = "final"
    """,
    after="""
        from a2a.types import Artifact, Task

        def attach(task: Task, report: Artifact) -> None:
            task.artifacts.append(report)
            report = task.artifacts[-1]
            report.name = "final"
    """,
)
_LOST = "`{}` is copied here, so later changes to it do not reach the copy; make them first"


@RULE.on(cst.Assign, cst.AnnAssign, cst.AugAssign, cst.Expr)
def rebind(node: cst.BaseSmallStatement, file: File) -> str | None:
    changed = file.job.derive(in_place_changes)
    lines = []
    for original in _copied_in(file, node) if changed.paths else ():
        path, location = file.raw(original), location_of(file, original)
        if isinstance(original, cst.Name):
            is_shared = is_shared_later(file, original, location, changed)
            can_rebind = original.value in file.facts.scopes[file.index.scope(node)].names
        else:
            is_shared, can_rebind = _is_changed_through(path, changed), True
        if isinstance(original, cst.Attribute) and file.facts.classes(original):
            is_shared |= not changed.attributes.isdisjoint(own_attributes(file.facts, original))
        is_changed = not changed.classes.isdisjoint(file.facts.classes(original))
        if isinstance(original, cst.Subscript) and is_changed:
            is_shared |= _was_just_made(file, original)
        if is_shared and location and can_rebind:
            is_optional = file.facts.type_of(original) >= NONE
            lines.append(f"{path} = {location}" + f" if {path} else None" * is_optional)
            file.settled.add(original)
        elif is_shared and isinstance(original, cst.Name):
            file.differs(node, _LOST.format(path))
        if isinstance(original, cst.Name) and _is_changed_in_two_places(file, original, changed):
            file.differs(node, f"`{path}` is copied again here; later changes reach only one copy")
        if isinstance(original, cst.Name) and location and is_changed:
            lines += [f"{other} = {location}" for other in _other_holders(file, original, changed)]
    lines += _shared_lists(file, node, changed)
    lines += _shared_json(file, node)
    return "\n".join([file.rest(node), *lines]) if lines else None


def _was_just_made(file: File, entry: cst.Subscript) -> bool:
    """Whether the line before put a new message in this entry, which nothing else holds yet."""
    line = file.index.statement(entry)
    block = list(getattr(file.index.parent(line), "body", ()))
    match block[block.index(line) - 1] if line in block[1:] else None:
        case cst.SimpleStatementLine(body=[cst.Assign(targets=[only], value=cst.Call() as made)]):
            return path_of(only.target) == path_of(entry) and bool(file.facts.symbol(made.func))
    return False


def _is_changed_in_two_places(file: File, variable: cst.Name, changed: Changes) -> bool:
    """Whether a variable that is still to be changed has been put into another message before."""
    index, made = file.index, changed.through[file.index.scope(variable)]
    if not _is_stored(file, variable) or not any(n in made for n in live_mentions(file, variable)):
        return False
    lineage = list(index.lineage(variable))
    return any(
        is_copied(file, name) and _is_stored(file, name) and variable in live_mentions(file, name)
        for name in index.find(index.scope(variable), cst.Name)
        if name.value == variable.value and index.order(name) < index.order(variable)
        if index.parent(index.statement(name)) in lineage
    )


def _shared_lists(file: File, statement: cst.CSTNode, changed: Changes) -> Iterator[str]:
    """A constructor copied a list but shared its items, so the list is given the copies."""
    facts, index = file.facts, file.index
    for name in index.find(statement, cst.Name):
        if name not in facts.slots or not index.call_taking(name):
            continue
        type_, made = facts.type_of(name), changed.through[index.scope(statement)]
        if not boxes(type_, "list") or holds_repeated(type_) or not is_copied(file, name):
            continue
        in_use = {each.value for each in made if index.order(each) > index.order(name)}
        if any(_changes_an_item(file, n, made, in_use) for n in live_mentions(file, name)):
            if location := location_of(file, name):
                yield f"{name.value}[:] = {location}"
            else:
                file.differs(statement, _LOST.format(name.value))


def _changes_an_item(file: File, items: cst.Name, made: list[cst.Name], in_use: set[str]) -> bool:
    """Whether this is the list in `items[0].x = ...`, or one whose loop variable is changed."""
    whole: cst.CSTNode = items
    if file.facts.calls(call := file.index.call_taking(items), "enumerate", "zip", "reversed"):
        whole = call or items
    if isinstance(loop := file.index.parent(whole), cst.For):
        return any(name.value in in_use for name in file.index.find(loop.target, cst.Name))
    return items in made and not is_mutated(file.facts, items)


def _shared_json(file: File, statement: cst.CSTNode) -> Iterator[str]:
    """A dict or list that is changed after it went into a struct becomes a view of that."""
    facts, index = file.facts, file.index
    for name in index.find(statement, cst.Name):
        if not boxes(facts.type_of(name), "dict", "list"):
            continue
        whole: cst.CSTNode = name
        keys = ""
        while isinstance(entry := index.parent(whole), cst.DictElement) and text_of(entry.key):
            whole, keys = index.parent(entry), f"[{file.raw(entry.key)}]{keys}"
        slot, call = facts.slots.get(whole), index.call_taking(whole)
        if not slot or not is_struct_slot(slot) or not changes.is_message(slot.owner):
            continue
        # A constructor took a copy of the outermost dict, and shared what was in it.
        depth = int(bool(call) and not keys)
        if not any(_depth_of_change(file, n) >= depth for n in live_mentions(file, name)):
            continue
        if call:
            owner = location_of(file, call)
        else:
            assigned = isinstance(statement, cst.Assign) and assigned_field(file, statement)
            owner = spelling(file, assigned[0].value) if assigned else None
        if owner and not depth and name.value in facts.scopes[index.scope(name)].names:
            field = "data.struct_value" if slot.name == "data" else slot.name
            viewed = f"{owner}.{field}" if keys else f"{owner}.{field}, {name.value}"
            yield f"{name.value} = {file.support('editable')}({viewed}){keys}"
        elif owner:
            file.differs(statement, _LOST.format(name.value))


def _depth_of_change(file: File, name: cst.Name) -> int:
    """How many subscripts down this mention changes a container, or -1 if it changes none."""
    for depth, node in enumerate(file.index.lineage(name)):
        if is_mutated(file.facts, node):
            return depth
        if not isinstance(file.index.parent(node), cst.Subscript):
            break
    return -1


def _is_changed_through(path: str, changed: Changes) -> bool:
    """Whether the project changes what is at this path, or under any key of the same table."""
    table, bracket, _ = path.partition("[")
    return any(other.startswith(table + (bracket or ".")) for other in changed.paths)


def _other_holders(file: File, variable: cst.Name, changed: Changes) -> Iterator[str]:
    """The project's own variables and entries that were given the same object just before."""
    facts, index = file.facts, file.index
    line = index.statement(variable)
    block = getattr(index.parent(line), "body", ())
    if not isinstance(line, cst.SimpleStatementLine) or line not in block:
        return
    in_use = {name.value for name in changed.through[index.scope(variable)]}
    # What is set or changed in between may no longer be, or hold, what it did.
    disturbed: set[str] = set()
    for earlier in reversed(block[: block.index(line)]):
        for place, suffix in shared_by(earlier, variable.value):
            is_idle = isinstance(place, cst.Name) and not suffix and place.value not in in_use
            is_fixed = disturbed.isdisjoint(path_of(step) for step in _paths_in(file, place))
            if is_fixed and not is_idle and _can_repoint(file, place, suffix):
                yield file.code(place) + suffix
        for step in _paths_in(file, earlier):
            is_own = not field_access(facts, step)
            if is_written(facts, step) or (is_own and is_mutated(facts, step)):
                disturbed.add(path_of(step) or "")
            elif is_name(step, variable.value) and is_copied(file, step):
                return
        if variable.value in disturbed:
            return


def _paths_in(file: File, node: cst.CSTNode) -> list[cst.CSTNode]:
    return [*file.index.find(node, cst.Name), *file.index.find(node, cst.Attribute)]


def _can_repoint(file: File, place: cst.BaseExpression, suffix: str) -> bool:
    if file.index.find(place, cst.Call) or field_access(file.facts, place):
        return False
    if suffix:
        return bool(boxes(type_ := file.facts.type_of(place), "list")) and not holds_repeated(type_)
    return not is_message_item(file, place)


def _copied_in(file: File, statement: cst.CSTNode) -> Iterator[cst.BaseExpression]:
    """The variables, attributes of `self` and entries whose objects a statement copies."""
    facts, index = file.facts, file.index
    own = (a for a in index.find(statement, cst.Attribute) if is_name(a.value, "self"))
    entries = (
        entry
        for entry in index.find(statement, cst.Subscript)
        if path_of(entry) and boxes(facts.type_of(entry.value), "dict", "list")
    )
    candidates: list[cst.BaseExpression] = [*index.find(statement, cst.Name), *own, *entries]
    for node in candidates:
        parent = index.parent(node)
        value = parent.value if isinstance(parent, cst.NamedExpr) else node
        is_message = any(map(changes.is_message, facts.classes(value)))
        # pydantic, too, copied a list or dict that was passed to a constructor.
        is_assigned = isinstance(parent, cst.Assign) and has(facts.type_of(node), Box)
        if (is_message or is_assigned) and (
            is_copied(file, node) or _is_kept_by_callee(file, node)
        ):
            yield node


def _is_kept_by_callee(file: File, node: cst.CSTNode) -> bool:
    """Whether the project's function that this is passed to copies it into a message of its own."""
    parameter = file.facts.parameters.get(node) or file.facts.variadic.get(node)
    if not isinstance(parameter, cst.Param):
        return False
    names = file.index.find(file.index.scope(parameter), cst.Name)
    mentions = (name for name in names if name.value == parameter.name.value)
    copied = [name for name in mentions if is_copied(file, name)]
    return any(
        _is_stored(file, name)
        or _is_built_into_attribute(file, name)
        or _is_built_into_variable(file, node)
        for name in copied
    )


def _is_built_into_attribute(file: File, node: cst.CSTNode) -> bool:
    whole = file.index.climb(node, cst.Element, cst.List, cst.Arg, cst.Call)
    match file.index.parent(whole):
        case cst.Assign(targets=[cst.AssignTarget(target=target)]) | cst.AnnAssign(target=target):
            return not isinstance(target, cst.Name) and bool(file.facts.classes(whole))
    return False


def _is_built_into_variable(file: File, node: cst.CSTNode) -> bool:
    """Whether this is passed to a function that returns a message, which the caller keeps."""
    call = file.index.call_taking(node)
    return (
        call is not None
        and isinstance(file.index.parent(call), cst.Assign | cst.AnnAssign)
        and any(map(changes.is_message, sdk_names(file.facts.contents(file.facts.type_of(call)))))
    )


def _is_stored(file: File, node: cst.CSTNode) -> bool:
    """Whether a value goes into an existing message, and not into one that is made to be sent."""
    whole = file.index.climb(node, cst.Element, cst.List, cst.BinaryOperation)
    call = file.index.call_taking(whole)
    return not call or method_name(call) in ("append", "insert", "extend")
