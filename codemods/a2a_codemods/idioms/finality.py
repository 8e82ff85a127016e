"""An event's `final` flag, which is now told from its state."""

from collections.abc import Sequence

import libcst as cst

from a2a_codemods.analysis.annotations import literal_choices
from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.fields import field_access
from a2a_codemods.analysis.origins import assigned_value, reaching_stores, written_dict
from a2a_codemods.analysis.syntax import (
    argument,
    declared_fields,
    is_name,
    keyed_values,
    path_of,
    text_of,
    walk,
)
from a2a_codemods.analysis.uses import is_written
from a2a_codemods.analysis.values import Instance, boxes, pick
from a2a_codemods.idioms.enums import constant_value
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.job import Job
from a2a_translator import vocabulary

EVENT = "TaskStatusUpdateEvent"
STATE_DECIDES = "`final` is gone: only a terminal state or `input-required` is final now"
_UPDATES = {"requires_auth": 1, "update_status": 2}
_IMPLIED_STATES = {"requires_input": "input-required", "requires_auth": "auth-required"}


def implied_state(facts: Facts, call: cst.Call) -> str | None:
    """The state that an updater's method sends, if it takes `final` and no state."""
    method = facts.sdk_method(call)
    return _IMPLIED_STATES.get(method.name) if method else None


def note_if_auth_is_asked(file: File, read: cst.CSTNode) -> None:
    """Mark a read of `final` in a project whose tasks may stop to ask for authentication."""
    if file.job.derive(_asks_for_auth) and file.job.derive(_auth_flags) != {"False"}:
        file.differs(read, "an `auth-required` update never counts as final now")


def is_auth_final(file: File, read: cst.CSTNode) -> bool:
    """Whether `auth-required` updates were all final. The read is marked if that is not known."""
    if file.job.derive(_auth_flags) == {"True"}:
        return True
    note_if_auth_is_asked(file, read)
    return False


def final_states(file: File, read: cst.CSTNode) -> str:
    """The states whose updates were final, for this read of the flag."""
    states = file.support("FINAL_STATES")
    if is_auth_final(file, read):
        return f"{{*{states}, {file.sdk('TaskState')}.TASK_STATE_AUTH_REQUIRED}}"
    return states


def _names_auth(node: cst.CSTNode) -> bool:
    is_member = isinstance(node, cst.Attribute) and is_name(
        node.attr, "auth_required", "requires_auth"
    )
    return is_member or text_of(node) == "auth-required"


def _asks_for_auth(job: Job) -> bool:
    facts = job.facts
    return any(map(_names_auth, facts.everywhere(cst.Attribute))) or any(
        map(_names_auth, facts.everywhere(cst.SimpleString))
    )


def _auth_flags(job: Job) -> set[str]:
    """What the project's `auth-required` updates give as `final`: "True", "False" or "?"."""
    facts, flags = job.facts, set()
    for call in facts.everywhere(cst.Call):
        name = method.name if (method := facts.sdk_method(call)) else ""
        if name not in _UPDATES and facts.symbol(call.func) != EVENT:
            continue
        final = argument(call, _UPDATES.get(name), "final") or cst.Name("False")
        if any(_lists_auth(facts, value) for value in _values_of(facts, final)):
            flags.add("True")
        elif any(map(_names_auth, facts.index.find(call, cst.Attribute))):
            flags.add(next((flag for flag in ("True", "False") if is_name(final, flag)), "?"))
    return flags


def _values_of(facts: Facts, flag: cst.BaseExpression) -> list[cst.CSTNode | None]:
    """An expression, or all that a variable may have been assigned."""
    stores = reaching_stores(facts, flag) if isinstance(flag, cst.Name) else []
    setters = (facts.index.parent(facts.index.climb(store, cst.AssignTarget)) for store in stores)
    return [flag, *(getattr(setter, "value", None) for setter in setters)]


def _lists_auth(facts: Facts, flag: cst.CSTNode | None) -> bool:
    """Whether this is `state in {..., TaskState.auth_required}`."""
    match flag:
        case cst.Comparison(comparisons=[cst.ComparisonTarget(operator=cst.In()) as test]):
            states = assigned_value(facts, test.comparator)
            return any(map(_names_auth, walk(states)))
    return False


def note_lost_flag(
    file: File,
    call: cst.Call,
    final: cst.BaseExpression | None,
    state: cst.BaseExpression | str | None,
) -> None:
    """Mark an update whose flag may disagree with what its state now says."""
    states = [state] if isinstance(state, str) else _states_in(file, state)
    ending = [name for name in states if vocabulary.STATES[name] in vocabulary.FINAL_STATES]
    going_on = [name for name in states if name not in ending]
    if is_name(final, "True") and going_on:
        file.differs(call, f"a stream ends when the executor returns, not at `{going_on[0]}`")
    elif not final or is_name(final, "False"):
        # Leaving the flag out is common, and matters only to code that goes on to read it.
        is_read = file.job.derive(reads_final)
        if "input-required" in states and (final or is_read):
            file.differs(call, "`input-required` is now always final, and ends the stream")
        elif final and is_read and (ending or not states):
            file.differs(call, STATE_DECIDES)
    elif not (is_name(final, "True") and ending):
        file.differs(call, STATE_DECIDES)


def reads_final(job: Job) -> bool:
    facts = job.facts
    accesses = (field_access(facts, node) for node in facts.everywhere(cst.Attribute))
    return (
        any(access and access.is_of(EVENT, "final") for access in accesses)
        or any(text_of(text) == "final" for text in facts.everywhere(cst.SimpleString))
        or any(is_name(p.key, "final") for p in facts.everywhere(cst.MatchKeywordElement))
    )


def _states_in(file: File, node: cst.BaseExpression | None) -> list[str]:
    """The states that a status or a state can be; none unless all of them are known."""
    states: list[str] = []
    sources = [node]
    for source in sources:
        state = source and (constant_value(file, source) or text_of(source))
        if state and state in vocabulary.STATES:
            states.append(state)
        elif source and (earlier := _sources(file, source)):
            sources += [each for each in earlier if each not in sources]
        else:
            return []
    return states


def _sources(file: File, node: cst.BaseExpression) -> Sequence[cst.BaseExpression | None]:
    """The expressions that a state comes from, with None for one that is not known."""
    facts = file.facts
    match node:
        case cst.Call() if facts.symbol(node.func) in ("TaskStatus", "TaskState"):
            return [argument(node, 0, "state")]
        case cst.IfExp():
            return [node.body, node.orelse]
        case cst.Name() if not _has_its_state_set(file, node):
            stores = reaching_stores(facts, node)
            return [value for store in stores for value in _given(file, store) or [None]]
        case cst.Attribute() if len(owners := facts.type_of(node.value)) == 1:
            classes = (c for own in pick(owners, Instance) for c in facts.ancestry(own.scope))
            fields = (declared_fields(cls.node).get(node.attr.value) for cls in classes)
            field = next(filter(None, fields), None)
            return literal_choices(facts, field.annotation.annotation) if field else []
    return []


def _given(file: File, store: cst.Name) -> Sequence[cst.BaseExpression | None]:
    index = file.index
    # Another function may assign to a variable that is not its own.
    if any(store.value in scope.borrowed for scope in file.facts.scopes.values()):
        return []
    match index.parent(index.climb(store, cst.AssignTarget)):
        case cst.Assign(value=value) | cst.AnnAssign(value=cst.BaseExpression() as value):
            return [value]
        case cst.Param(annotation=cst.Annotation(annotation=declared)):
            return literal_choices(file.facts, declared)
    return []


def _has_its_state_set(file: File, variable: cst.Name) -> bool:
    reads = map(file.index.parent, file.index.named(file.module.tree, "state"))
    return any(
        path_of(read) == f"{variable.value}.state" and is_written(file.facts, read)
        for read in reads
    )


def note_given_flag(file: File, call: cst.Call, dicts: list[cst.BaseExpression]) -> None:
    """The 0.3 model takes the flag that the project gives it, and converting then drops it."""
    facts = file.facts
    given = {arg.keyword.value: arg.value for arg in call.args if arg.keyword}
    for fields in dicts:
        if written := written_dict(facts, fields):
            given |= keyed_values(written)
        elif any(facts.read(box, "final") for box in boxes(facts.type_of(fields), "dict")):
            file.differs(call, STATE_DECIDES)
    if "final" in given:
        note_lost_flag(file, call, given["final"], given.get("status"))
