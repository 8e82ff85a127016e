"""An event's `final` flag, which is now told from its state."""

import libcst as cst

from a2a_codemods.analysis.syntax import argument, is_name, method_name, text_of
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.job import Job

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
        name = method_name(call) or ""
        is_update = name in _UPDATES and facts.sdk_method(call)
        if not is_update and facts.symbol(call.func) != "TaskStatusUpdateEvent":
            continue
        if any(map(_names_auth, facts.index.find(call, cst.Attribute))):
            final = argument(call, _UPDATES.get(name), "final") or cst.Name("False")
            flags.add(next((flag for flag in ("True", "False") if is_name(final, flag)), "?"))
    return flags
