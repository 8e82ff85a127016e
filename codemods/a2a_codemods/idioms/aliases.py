"""Whether a change somewhere in the project may have relied on an object being shared.

Two expressions may be one object if they are of the same class and are reached through the same
variable, attribute or field. Which instance has that attribute or field is not asked.
"""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

import libcst as cst

from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.fields import field_access
from a2a_codemods.analysis.origins import assigned_value, reaching_stores
from a2a_codemods.analysis.syntax import argument, base_of, is_name, method_name, receiver
from a2a_codemods.analysis.uses import Use, is_written, outermost, use_of
from a2a_codemods.analysis.values import Box, Function, Json, Mock, has, pick, sdk_names
from a2a_codemods.idioms.fields import holds_repeated
from a2a_codemods.idioms.mutations import home_of, in_place_changes
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.job import Job
from a2a_codemods.sdk import changes

_PASS_ITEMS_ON = (
    "list",
    "tuple",
    "sorted",
    "reversed",
    "filter",
    "next",
    "iter",
    "min",
    "max",
    "enumerate",
    "zip",
)
CONTAINERS = (cst.Element, cst.Tuple, cst.List, cst.DictElement, cst.Dict)
_GIVE_ITEMS = ("get", "pop", "popleft", "setdefault", "values", "items", "copy")


class Change(NamedTuple):
    """A change to an object that something else may hold."""

    site: cst.BaseExpression
    # What is changed, and all that it is reached through.
    steps: list[cst.BaseExpression]


def _sources(facts: Facts, node: cst.BaseExpression) -> Iterator[cst.BaseExpression]:
    """The expressions that this one is, or is directly taken out of."""
    index = facts.index
    match node:
        case (
            cst.Attribute(value=inner)
            | cst.Subscript(value=inner)
            | cst.Await(expression=inner)
            | cst.ListComp(elt=inner)
            | cst.GeneratorExp(elt=inner)
        ):
            yield inner
        case cst.BooleanOperation(left=a, right=b) | cst.IfExp(body=a, orelse=b):
            yield from (a, b)
        case cst.Name():
            for store in reaching_stores(facts, node):
                match index.parent(index.climb(store, cst.Element, cst.Tuple, cst.AssignTarget)):
                    case (
                        cst.For(iter=source)
                        | cst.CompFor(iter=source)
                        | cst.Assign(value=source)
                        | cst.AnnAssign(value=cst.BaseExpression() as source)
                        | cst.NamedExpr(value=source)
                    ):
                        yield source
        case cst.Call() if facts.calls(node, *_PASS_ITEMS_ON):
            yield from (arg.value for arg in node.args if not arg.keyword)
        case cst.Call() if method_name(node) in _GIVE_ITEMS and has(
            facts.type_of(receiver(node)), Box
        ):
            yield receiver(node)
        case cst.Call():
            for function in pick(facts.type_of(node.func), Function):
                results = (each.value for each in index.find(function.scope.node, cst.Return))
                # What a function makes in a variable is new at each call.
                yield from (assigned_value(facts, value) for value in results if value)


def steps_to(
    facts: Facts, node: cst.BaseExpression, *, nearest: bool = False
) -> list[cst.BaseExpression]:
    """An expression and all that it is reached through, or only up to the `nearest` attributes."""
    steps = [node]
    for step in steps:
        if not nearest or not _holder(facts, step) or isinstance(step, cst.Name):
            steps += [source for source in _sources(facts, step) if source not in steps]
    return steps


def _holder(facts: Facts, step: cst.BaseExpression) -> Hashable:
    if isinstance(step, cst.Name):
        return home_of(facts, step), step.value
    if not isinstance(step, cst.Attribute) or step.attr.value in ("root", "file"):
        return None
    access = field_access(facts, step)
    return (access.owner, access.name) if access else step.attr.value


def _is_being_built(facts: Facts, site: cst.BaseExpression) -> bool:
    """Whether this changes what the function has just made, before anything else could get it."""
    index, base = facts.index, base_of(site)
    made = assigned_value(facts, base)
    if not isinstance(made, cst.Call) or index.scope(made) is not index.scope(site):
        return False
    is_deep = is_name(argument(made, None, "deep"), "True") or facts.calls(made, "copy.deepcopy")
    is_new = is_deep or facts.symbol(made.func) or method_name(made) == "model_copy"
    if not isinstance(base, cst.Name) or not is_new:
        return False
    # What the new object was given may be anyone's.
    is_inner = isinstance(site, cst.Attribute) and site.value is not base
    if is_inner and not is_deep and len(index.find(made, cst.Name)) > 1:
        return False
    return all(
        not _is_let_go(facts, index.climb(name, cst.Attribute, cst.Subscript))
        for name in index.named(index.scope(site), base.value)
        if index.end(made) < index.order(name) < index.order(site)
        and index.field(name) != "keyword"
    )


def _is_let_go(facts: Facts, piece: cst.CSTNode) -> bool:
    type_ = facts.type_of(piece)
    can_change = has(type_, Box, Json) or any(map(changes.is_message, sdk_names(type_)))
    return can_change and use_of(facts, piece) in (Use.PASSED_ON, Use.GIVEN_TO_SDK, Use.DEFAULTED)


def _shared_changes(job: Job) -> list[Change]:
    facts = job.facts
    return [
        # Setting a field changes its holder, and not what the field held.
        Change(site, steps_to(facts, site)[is_written(facts, site) :])
        for site in job.derive(in_place_changes).sites
        if not has(facts.type_of(base_of(site)), Mock) and not _is_being_built(facts, site)
    ]


def _changes_after(file: File, node: cst.CSTNode) -> Iterator[Change]:
    """The changes that may run after this node's statement."""
    index = file.index
    scope, line = index.scope(node), index.statement(node)
    loops = {n for n in index.lineage(node) if isinstance(n, cst.For | cst.While)}
    for change in file.job.derive(_shared_changes):
        if index.statement(change.site) is not line and (
            index.scope(change.site) is not scope
            or index.order(change.site) > index.end(line)
            or not loops.isdisjoint(index.lineage(change.site))
        ):
            yield change


def changed_inside(
    file: File, node: cst.CSTNode, classes: set[str], kept: set[str]
) -> Change | None:
    """A later change to what an object of these classes holds in any field but the `kept` ones."""
    for change in _changes_after(file, node):
        fields = (field_access(file.facts, step) for step in change.steps)
        if any(
            f and f.name not in kept and f.name != "root" and f.owners & classes for f in fields
        ):
            return change
    return None


def _ways(file: File, value: cst.BaseExpression, change: Change) -> Iterator[cst.BaseExpression]:
    """What a change gets through to an object that is like this value or its items."""
    facts, type_ = file.facts, file.facts.type_of(value)
    classes = sdk_names(facts.contents(type_))
    # A constructor copied a list, but an assignment shared the list itself.
    is_same_list = has(type_, Box) and isinstance(file.index.parent(value), cst.Assign)
    for step in change.steps:
        if is_same_list or facts.classes(step) & classes:
            yield from steps_to(facts, step, nearest=True)


def changes_to_original(file: File, value: cst.BaseExpression) -> Iterator[Change]:
    """The later changes to what may be this value, or one of its items."""
    facts = file.facts
    holders = {_holder(facts, step) for step in steps_to(facts, value, nearest=True)} - {None}
    for change in _changes_after(file, value):
        if any(_holder(facts, way) in holders for way in _ways(file, value, change)):
            yield change


def _kept_as(facts: Facts, mentions: list[cst.Name]) -> set[str]:
    """The attributes in which the project's callees may keep these variables, or a piece of one."""
    index, attributes, pending = facts.index, set(), list(mentions)
    for name in pending:
        piece = index.climb(name, cst.Attribute, cst.Subscript)
        if index.field(name) in ("attr", "keyword") or not _is_let_go(facts, piece):
            continue
        whole = index.climb(outermost(facts, piece), *CONTAINERS)
        match facts.parameters.get(whole) or facts.variadic.get(whole):
            case cst.Param(name=inner):
                pending += (
                    n for n in index.named(index.scope(inner), inner.value) if n not in pending
                )
            case cst.AnnAssign(target=cst.Name(value=field)):
                attributes.add(field)
        match None if name in mentions else index.parent(whole):
            case (
                cst.Assign(targets=[cst.AssignTarget(target=place), *_])
                | cst.AnnAssign(target=place)
            ):
                kept = place.value if isinstance(place, cst.Subscript) else place
            case cst.Arg() if (call := index.call_taking(whole)) and method_name(call) == "append":
                kept = receiver(call)
            case _:
                continue
        if isinstance(kept, cst.Attribute):
            attributes.add(kept.attr.value)
    return attributes


def change_by_keeper(file: File, copied: cst.Name, mentions: list[cst.Name]) -> Change | None:
    """A later change through an object of the project's own that these mentions are given to."""
    facts = file.facts
    attributes = _kept_as(facts, mentions)
    for change in _changes_after(file, copied) if attributes else ():
        # A change to the keeper's own list is none to what the list holds.
        steps = (
            s for s in change.steps if s is not change.site or holds_repeated(facts.type_of(s))
        )
        if any(isinstance(s, cst.Attribute) and _holder(facts, s) in attributes for s in steps):
            return change
    return None


def changes_to_copy(file: File, value: cst.BaseExpression) -> Iterator[Change]:
    """The later changes through the field that takes a value: here, or in what is called here."""
    facts, index = file.facts, file.index
    field, scope = _destination(facts, value), index.scope(value)
    calls = (c for c in index.find(scope, cst.Call) if index.order(c) > index.order(value))
    near = {scope, *(f.scope.node for c in calls for f in pick(facts.type_of(c.func), Function))}
    for change in _changes_after(file, value):
        fields = (field_access(facts, way) for way in _ways(file, value, change))
        if index.scope(change.site) in near and any(f and f.name == field for f in fields):
            yield change


def _destination(facts: Facts, value: cst.BaseExpression) -> str:
    """The name of the field that a value is copied into."""
    index = facts.index
    whole = index.climb(value, cst.Element, cst.StarredElement, cst.List, cst.BinaryOperation)
    call = index.call_taking(whole)
    place: cst.BaseExpression
    match index.parent(whole):
        case cst.Assign(targets=[cst.AssignTarget(target=place)]) | cst.AugAssign(target=place):
            pass
        case cst.Arg() if call and method_name(call) in ("append", "insert", "extend"):
            place = receiver(call)
        case _:
            return facts.slots[whole].name if whole in facts.slots else ""
    fields = (field_access(facts, step) for step in steps_to(facts, place, nearest=True))
    return next((access.name for access in fields if access), "")
