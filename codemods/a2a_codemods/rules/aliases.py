from itertools import chain

import libcst as cst

from a2a_codemods.analysis.escapes import with_their_fields
from a2a_codemods.analysis.syntax import (
    argument,
    base_of,
    is_name,
    keyed_values,
    method_name,
    path_of,
    receiver,
)
from a2a_codemods.analysis.uses import is_written
from a2a_codemods.analysis.values import boxes, sdk_names
from a2a_codemods.idioms.aliases import (
    Change,
    change_by_keeper,
    changed_inside,
    changes_to_copy,
    changes_to_original,
    steps_to,
)
from a2a_codemods.idioms.fields import holds_repeated
from a2a_codemods.idioms.locations import is_copied
from a2a_codemods.idioms.mutations import home_of, in_place_changes, live_mentions
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.sdk import changes

RULE = Rule(
    id="aliases",
    reason="""
        Two messages can no longer hold the same object. Where they did, or a variable that cannot
        be pointed at the copy did, and such an object is changed later, the copy is marked. An
        item that moves within its list stays the same object.
    """,
    before="""
        from a2a.types import Task

        def pin(task: Task, position: int) -> None:
            task.history.insert(0, task.history.pop(position))
            task.history[0].context_id = "pinned"
    """,
    after="""
        from a2a.types import Task

        from _a2a_support import move_item

        def pin(task: Task, position: int) -> None:
            move_item(task.history, position, 0)
            task.history[0].context_id = "pinned"
    """,
)
_PASSING_ON = (cst.Element, cst.StarredElement, cst.IfExp, cst.BooleanOperation, cst.Assign)


def _shown(file: File, change: Change) -> str:
    return path_of(change.site) or file.raw(getattr(change.site, "attr", change.site))


@RULE.on(cst.Call)
def moved_item(node: cst.Call, file: File) -> str | None:
    """`items.insert(to, items.pop(at))` would put back a copy."""
    name = method_name(node)
    if len(node.args) != {"append": 1, "insert": 2}.get(name or ""):
        return None
    items, taken = receiver(node), node.args[-1].value
    if not isinstance(taken, cst.Call) or method_name(taken) != "pop" or not path_of(items):
        return None
    is_same = path_of(receiver(taken)) == path_of(items)
    if not is_same or not holds_repeated(file.facts.type_of(items)):
        return None
    if file.job.derive(in_place_changes).classes.isdisjoint(
        with_their_fields(file.facts, file.facts.classes(taken))
    ):
        return None
    at = file.code(taken.args[0].value) if taken.args else "-1"
    to = (file.code(arg.value) for arg in node.args[:-1])
    return file.call(file.support("move_item"), file.code(items), at, *to)


@RULE.on(cst.Call)
def shallow_copy(node: cst.Call, file: File) -> None:
    """A shallow copy shared what it held with the original. A message's copy shares nothing."""
    original = receiver(node) if method_name(node) in ("model_copy", "copy") else None
    if file.facts.calls(node, "copy.copy"):
        original = argument(node, 0)
    classes = {*filter(changes.is_message, file.facts.classes(original))}
    if classes and not is_name(argument(node, None, "deep"), "True"):
        replaced = {*keyed_values(argument(node, None, "update"))}
        if change := changed_inside(file, node, classes, replaced):
            shown = _shown(file, change)
            file.differs(
                node, f"this copy is deep now; a change to `{shown}` reaches only one of the two"
            )


@RULE.on(cst.Name, cst.Attribute, cst.Subscript, cst.Call, cst.Await, cst.ListComp)
def stale_copy(node: cst.BaseExpression, file: File) -> None:
    facts = file.facts
    is_given = node in facts.slots or type(file.index.parent(node)) in _PASSING_ON
    if not is_given or is_written(facts, node) or not file.job.derive(in_place_changes).sites:
        return
    type_ = facts.type_of(node)
    held = facts.iterate(type_) if boxes(type_, "list", "repeated") else type_
    if not any(map(changes.is_message, sdk_names(held))):
        return
    if is_copied(file, node) and _is_kept(file, node) and (change := _missed_change(file, node)):
        shown = _shown(file, change)
        file.differs(
            node, f"this takes a copy now; a change to `{shown}` reaches only one of the two"
        )


def _is_kept(file: File, node: cst.CSTNode) -> bool:
    """Whether the message that takes this outlasts the statement, unlike one that is only sent."""
    index = file.index
    while True:
        node = index.climb(
            node,
            cst.Element,
            cst.StarredElement,
            cst.List,
            cst.Tuple,
            cst.BinaryOperation,
            cst.BooleanOperation,
            cst.IfExp,
        )
        call = index.call_taking(node)
        if not call or not (file.facts.symbol(call.func) or file.facts.calls(call, "list", "dict")):
            break
        node = call
    if call:
        return method_name(call) in ("append", "insert", "extend")
    keepers = (cst.Assign, cst.AnnAssign, cst.AugAssign, cst.Return, cst.DictElement, cst.ListComp)
    return isinstance(index.parent(node), keepers)


def _missed_change(file: File, value: cst.BaseExpression) -> Change | None:
    """A change to the original or to the copy that the `copies` rule does not carry over."""
    facts = file.facts
    steps = steps_to(facts, value, nearest=True)
    if _stays_in_its_list(file, value, steps):
        return None
    if isinstance(value, cst.Name):
        made = changes_to_original(file, value)
        missed = next((change for change in made if _is_missed(file, value, change)), None)
        return missed or change_by_keeper(file, value, _mentions_so_far(file, value))
    if value in file.settled:
        return None
    # A change to the copy matters only if something still holds the original.
    is_held = any(isinstance(step, cst.Attribute) and step.attr.value != "root" for step in steps)
    to_copy = changes_to_copy(file, value) if is_held and method_name(value) != "pop" else ()
    return next(chain(changes_to_original(file, value), to_copy), None)


def _mentions_so_far(file: File, variable: cst.Name) -> list[cst.Name]:
    """The other mentions of this object that come too early to be pointed at its copy."""
    index, line = file.index, file.index.statement(variable)
    return [
        name
        for name in index.named(index.scope(variable), variable.value)
        if name is not variable and index.order(name) <= index.end(line)
        if index.statement(name) is line or variable in live_mentions(file, name)
    ]


def _is_missed(file: File, variable: cst.Name, change: Change) -> bool:
    index, home = file.index, home_of(file.facts, variable)
    is_earlier = index.order(change.site) < index.order(variable)
    if home is not index.scope(variable):
        # What an outer variable's own scope does before this function exists is no loss.
        return not (is_earlier and index.scope(change.site) is home)
    through = [
        n
        for n in change.steps
        if isinstance(n, cst.Name) and n in index.named(home, variable.value)
    ]
    if not through:
        return base_of(change.site) not in index.named(home, variable.value)
    # The variable itself is followed, but not another that was taken from it before now.
    return not is_earlier and all(
        index.order(name) < index.order(variable) and variable in live_mentions(file, name)
        for name in through
    )


def _stays_in_its_list(
    file: File, value: cst.BaseExpression, steps: list[cst.BaseExpression]
) -> bool:
    """`x.items = [... x.items ...]` keeps each item that stays."""
    assignment = file.index.enclosing(value, cst.Assign)
    target = assignment.targets[0].target if assignment else None
    items = target.value if isinstance(target, cst.Subscript) else target
    if not items or not holds_repeated(file.facts.type_of(items)):
        return False
    return path_of(items) in map(path_of, steps)
