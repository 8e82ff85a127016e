"""Where a caller counts on pydantic to refuse what another function builds."""

import libcst as cst

from a2a_codemods.analysis.syntax import text_of
from a2a_codemods.analysis.uses import handlers_around
from a2a_codemods.analysis.values import NONE, Function, Sdk, pick
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.job import Job
from a2a_codemods.sdk import changes
from a2a_codemods.sdk.facts import OLD, Field


def _guarded_functions(job: Job) -> set[cst.CSTNode]:
    """The functions that run, however indirectly, under a handler for ValidationError."""
    facts = job.facts
    blocks = (*facts.everywhere(cst.Try), *facts.everywhere(cst.With))
    bodies: list[cst.CSTNode] = [
        block.body for block in blocks if "ValidationError" in handlers_around(facts, block.body)
    ]
    found: set[cst.CSTNode] = set()
    while bodies:
        for call in facts.index.find(bodies.pop(), cst.Call):
            called = {each.scope.node for each in pick(facts.type_of(call.func), Function)}
            bodies += called - found
            found |= called
    return found


def is_refused_to_a_caller(file: File, call: cst.Call, model: str) -> bool:
    """Whether a constructor may get a value that 0.3 refused, and some caller catches that."""
    if file.index.scope(call) not in file.job.derive(_guarded_functions):
        return False
    given = {
        OLD[model].field_named(arg.keyword.value): arg.value for arg in call.args if arg.keyword
    }
    fields = OLD[model].fields.items()
    return any(
        field.required and _may_be_bad(file, given.get(name), field) for name, field in fields
    )


def _may_be_bad(file: File, value: cst.BaseExpression | None, field: Field) -> bool:
    type_ = file.facts.type_of(value)
    if value is None:
        return True
    if field.type in changes.INT_ENUMS:
        is_member = text_of(value) in OLD[field.type].members.values()
        return not is_member and type_ != {Sdk(field.type)}
    # What is read from an SDK object, such as a context's task id, is taken to be there.
    return type_ >= NONE and not (
        isinstance(value, cst.Attribute) and file.facts.classes(value.value)
    )
