"""The values that go where flow cannot follow, and so may come back with no type."""

import libcst as cst

from a2a_codemods.analysis.annotations import sdk_type
from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.uses import is_shown, is_written
from a2a_codemods.analysis.values import (
    FOREIGN,
    RETURNS,
    Function,
    Type,
    is_vague,
    pick,
    sdk_names,
    union,
)
from a2a_codemods.sdk.facts import OLD

# These look at what they are given, and keep none of it.
_READERS = ("isinstance", "hasattr", "getattr", "type", "id", "len", "super", "typing.cast")


def escaped_values(facts: Facts) -> Type:
    """What is given to unfollowed calls, or stored on objects of which nothing is known."""
    lost: list[Type] = []
    for call in facts.unfollowed:
        is_assertion = isinstance(call.func, cst.Attribute) and "assert" in call.func.attr.value
        if not is_assertion and not facts.calls(call, *_READERS):
            lost += (facts.type_of(a.value) for a in call.args if not is_shown(facts, a.value))
    for assignment in facts.everywhere(cst.Assign):
        target = assignment.targets[0].target
        if isinstance(target, cst.Attribute | cst.Subscript) and is_written(facts, target):
            holder = facts.type_of(target.value)
            if is_vague(holder - FOREIGN - set(pick(holder, Function))):
                lost.append(facts.type_of(assignment.value))
    held = facts.contents(union(lost))
    returned = union(facts.read(f.scope, RETURNS) for f in pick(held, Function))
    return held | facts.contents(returned)


def with_their_fields(facts: Facts, classes: set[str]) -> set[str]:
    """These classes, and every class that can be read out of them."""
    found, pending = set(classes), list(classes)
    while pending:
        for field in OLD[pending.pop()].fields.values():
            held = sdk_names(facts.contents(sdk_type(facts, field.type))) - found
            found |= held
            pending += held
    return found
