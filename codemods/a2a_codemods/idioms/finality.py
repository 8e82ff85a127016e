"""An event's `final` flag, which is now told from its state."""

import libcst as cst

from a2a_codemods.analysis.fields import field_access
from a2a_codemods.analysis.origins import written_dict
from a2a_codemods.analysis.syntax import argument, is_name, keyed_values, path_of, text_of
from a2a_codemods.analysis.uses import is_written
from a2a_codemods.analysis.values import boxes
from a2a_codemods.idioms.enums import constant_value
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.job import Job
from a2a_translator import vocabulary

EVENT = "TaskStatusUpdateEvent"
STATE_DECIDES = "`final` is gone: only a terminal state or `input-required` is final now"
_UPDATES = {"requires_auth": 1, "update_status": 2}


def note_if_auth_is_asked(file: File, read: cst.CSTNode) -> None:
    """Mark a read of `final` in a project whose tasks may stop to ask for authentication."""
    if file.job.derive(_asks_for_auth) and file.job.derive(_auth_flags) != {"False"}:
        file.differs(read, "an `auth-required` update never counts as final now")


def final_states(file: File, read: cst.CSTNode) -> str:
    """The states whose updates were final, for this read of the flag."""
    states = file.support("FINAL_STATES")
    if file.job.derive(_auth_flags) == {"True"}:
        return f"{{*{states}, {file.sdk('TaskState')}.TASK_STATE_AUTH_REQUIRED}}"
    note_if_auth_is_asked(file, read)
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
        if any(map(_names_auth, facts.index.find(call, cst.Attribute))):
            final = argument(call, _UPDATES.get(name), "final") or cst.Name("False")
            flags.add(next((flag for flag in ("True", "False") if is_name(final, flag)), "?"))
    return flags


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
        is_read = file.job.derive(_reads_final)
        if "input-required" in states and (final or is_read):
            file.differs(call, "`input-required` is now always final, and ends the stream")
        elif final and is_read and (ending or not states):
            file.differs(call, STATE_DECIDES)
    elif not (is_name(final, "True") and ending):
        file.differs(call, STATE_DECIDES)


def _reads_final(job: Job) -> bool:
    facts = job.facts
    accesses = (field_access(facts, node) for node in facts.everywhere(cst.Attribute))
    return (
        any(access and access.is_of(EVENT, "final") for access in accesses)
        or any(text_of(text) == "final" for text in facts.everywhere(cst.SimpleString))
        or any(is_name(p.key, "final") for p in facts.everywhere(cst.MatchKeywordElement))
    )


def _states_in(file: File, node: cst.BaseExpression | None) -> list[str]:
    """The states that a status or a state can be; none unless all of them are known."""
    match node:
        case None:
            return []
        case cst.Call() if file.facts.symbol(node.func) == "TaskStatus":
            return _states_in(file, argument(node, None, "state"))
        case cst.IfExp():
            branches = [_states_in(file, branch) for branch in (node.body, node.orelse)]
            return [*branches[0], *branches[1]] if all(branches) else []
        case cst.Name():
            return _states_in(file, _sole_value(file, node))
    state = constant_value(file, node) or text_of(node) or ""
    return [state] if state in vocabulary.STATES else []


def _sole_value(file: File, variable: cst.Name) -> cst.BaseExpression | None:
    """What a local variable was given, if it is given nothing else and its state is never set."""
    index = file.index
    scope = index.scope(variable)
    stores = [
        node
        for node in (*index.find(scope, cst.Name), *index.find(scope, cst.Attribute))
        if path_of(node) in (variable.value, f"{variable.value}.state")
        and (is_written(file.facts, node) or index.field(node) == "name")
    ]
    if len(stores) != 1 or not isinstance(stores[0], cst.Name):
        return None
    assignment = index.parent(index.parent(stores[0]))
    is_earlier = isinstance(assignment, cst.Assign) and index.end(assignment) < index.order(
        variable
    )
    return cst.ensure_type(assignment, cst.Assign).value if is_earlier else None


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
