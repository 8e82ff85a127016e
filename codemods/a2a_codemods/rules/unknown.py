import re

import libcst as cst

from a2a_codemods.analysis.certainty import has_unseen_arguments
from a2a_codemods.analysis.deductions import ROOT_MEMBERS, imports_sdk
from a2a_codemods.analysis.escapes import escaped_values
from a2a_codemods.analysis.fields import is_shared, possible_access
from a2a_codemods.analysis.likeness import read_of
from a2a_codemods.analysis.origins import last_store
from a2a_codemods.analysis.suspects import Suspects
from a2a_codemods.analysis.syntax import argument, path_of, text_of
from a2a_codemods.analysis.uses import Use, is_diagnostic, is_shown, is_written, use_of
from a2a_codemods.analysis.values import FOREIGN, NONE, STR, Sdk, boxes, is_vague
from a2a_codemods.idioms.classes import class_test
from a2a_codemods.idioms.motion import is_repeatable
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.job import Job
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.sdk import changes

RULE = Rule(
    id="unknown",
    reason="""
        Nothing is rewritten on its name alone. Where code reads like 0.3 but the value cannot be
        traced to the SDK, or is only sometimes the SDK's, the site is marked instead.
    """,
    before="""
        from a2a.types import Task

        def is_done(job):
            return job.status.state == "input-required"
    """,
    after="""
        from a2a.types import Task

        def is_done(job):
            # TODO(a2a-migrate): unknown if `job` is from the SDK, migrate `.status.state`
            return job.status.state == "input-required"
    """,
)

_SUSPECT = {("root", member) for member in ROOT_MEMBERS} | {
    ("status", "state"),
    ("status", "message"),
    ("file", "bytes"),
}
# A state is a `str` too, so that annotation clears only a parameter named for something else.
_NAMES_A_STATE = re.compile("stat(e|us)|phase|outcome")
_MODEL_METHODS = {"model_dump", "model_dump_json", "model_copy"}


@RULE.on(cst.Attribute, anywhere=True)
def untraced(node: cst.Attribute, file: File) -> None:
    inner = node.value
    if isinstance(inner, cst.Attribute) and _is_untraced_pair(file, inner, node):
        _flag(file, inner.value, f".{inner.attr.value}.{node.attr.value}")
    elif file.job.derive(_suspects).is_suspect(node) or _dumps_untraced_item(file, node):
        _flag(file, inner, f".{node.attr.value}")
    else:
        _mark_if_lost(file, node)


def _dumps_untraced_item(file: File, node: cst.Attribute) -> bool:
    """Whether pydantic's methods are used on what got into a container out of sight."""
    facts, item = file.facts, node.value
    if node.attr.value not in _MODEL_METHODS or not isinstance(item, cst.Subscript):
        return False
    is_held = bool(boxes(facts.type_of(item.value), "dict", "list"))
    return is_held and not facts.type_of(item) and imports_sdk(facts, file.module)


def _is_marked_further_out(file: File, node: cst.Attribute) -> bool:
    outer = file.index.parent(node)
    return isinstance(outer, cst.Attribute) and (
        _is_untraced_pair(file, node, outer)
        or file.job.derive(_suspects).is_suspect(outer)
        or _is_marked_further_out(file, outer)
    )


def _mark_if_lost(file: File, node: cst.Attribute | cst.Call) -> None:
    suspects, read = file.job.derive(_suspects), read_of(file.facts, node)
    if not read or not suspects.uses_sdk or not suspects.likeness.is_lost_model(read):
        return
    if isinstance(node, cst.Call) or not _is_marked_further_out(file, node):
        _flag(file, read.owner, f".{read.name}")


@RULE.on(cst.Comparison, anywhere=True)
def untraced_state(node: cst.Comparison, file: File) -> None:
    suspects = file.job.derive(_suspects)
    if (
        isinstance(node.left, cst.Name)
        and suspects.uses_sdk
        and suspects.likeness.is_lost_state(node.left)
    ):
        file.manual(node, f"if `{node.left.value}` is a TaskState, it no longer equals its text")


@RULE.on(cst.Arg, cst.FormattedStringExpression, anywhere=True)
def untraced_print(node: cst.Arg | cst.FormattedStringExpression, file: File) -> None:
    """A parameter that is seen to get only strings, in a project that loses sight of a state."""
    facts, value = file.facts, node.value if isinstance(node, cst.Arg) else node.expression
    if type(value) is not cst.Name or facts.type_of(value) - NONE - FOREIGN != STR:
        return
    if not is_shown(facts, value) or is_diagnostic(facts, value):
        return
    if not file.job.derive(_loses_states) or not has_unseen_arguments(facts, value):
        return
    parameter = file.index.parent(last_store(facts, value) or value)
    if not getattr(parameter, "annotation", None) or _NAMES_A_STATE.search(value.value):
        file.differs(value, f"if `{value.value}` is a TaskState, it now prints as a number")


def _loses_states(job: Job) -> bool:
    return Sdk("TaskState") in escaped_values(job.facts)


def _suspects(job: Job) -> Suspects:
    return Suspects(job.facts)


def _is_untraced_pair(file: File, inner: cst.Attribute, node: cst.Attribute) -> bool:
    if (inner.attr.value, node.attr.value) not in _SUSPECT:
        return False
    owner = file.facts.type_of(inner.value)
    if inner.attr.value == "root":
        owner -= FOREIGN
    elif use_of(file.facts, node) is Use.INSPECTED and not _reads_enum_text(file, node):
        return False
    return (
        is_vague(owner)
        and not file.facts.type_of(inner) - FOREIGN
        and file.job.derive(_suspects).uses_sdk
    )


def _reads_enum_text(file: File, node: cst.Attribute) -> bool:
    parent = file.index.parent(node)
    return isinstance(parent, cst.Attribute) and parent.attr.value in ("value", "name")


@RULE.on(cst.Call, anywhere=True)
def untraced_probe(node: cst.Call, file: File) -> None:
    if file.facts.calls(node, "hasattr", "getattr") and text_of(argument(node, 1)) == "root":
        subject = node.args[0].value
        if is_vague(file.facts.type_of(subject)) and imports_sdk(file.facts, file.module):
            _flag(file, subject, ".root")
    else:
        _mark_if_lost(file, node)


def _flag(file: File, owner: cst.BaseExpression, member: str) -> None:
    name = f"`{path}`" if (path := path_of(owner)) else "this value"
    file.manual(owner, f"if {name} is from the SDK, migrate `{member}`")


@RULE.on(cst.Attribute)
def shared_with_own_class(node: cst.Attribute, file: File) -> str | cst.Attribute | None:
    """A field of a value that is the SDK's at some times and the project's own at others."""
    facts, name = file.facts, node.attr.value
    if not (access := possible_access(facts, node)):
        return None
    is_ambiguous = len({changes.new_field_name(owner, access.name) for owner in access.owners}) > 1
    if not is_ambiguous and not is_shared(facts, node):
        return None
    unchanged = file.with_children_rewritten(node)
    if is_written(facts, node) and not is_ambiguous:
        if access.new and access.new_name == name and access.new.type == "scalar":
            return unchanged
    elif not is_ambiguous:
        facts.guarded.add(node)
        migrated = file.rest(node)
        facts.guarded.remove(node)
        if migrated == file.raw(unchanged):
            return unchanged
        if is_repeatable(node.value):
            is_sdk = class_test(file, node.value, _families(access.owners))
            migrated = f"({migrated})" if " if " in migrated else migrated
            return f"{migrated} if {is_sdk} else {file.raw(unchanged)}"
    file.manual(node, f"`.{name}` has changed for only some of the classes that reach here")
    return unchanged


def _families(classes: frozenset[str]) -> set[str]:
    """The broadest classes that tell these from any class of the project's."""
    return {
        "A2AError" if c in changes.ERRORS else "Part" if c in changes.PARTS else c for c in classes
    }
