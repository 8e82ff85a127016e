import re

import libcst as cst

from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.fields import field_access
from a2a_codemods.analysis.syntax import is_name, method_name, receiver, text_of
from a2a_codemods.analysis.uses import is_tested, is_written
from a2a_codemods.rewrite.file import File, Job
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.sdk import changes

RULE = Rule(
    id="timestamps",
    reason="A status's timestamp was ISO 8601 text. It is now set from a `datetime`, and kept in UTC.",
    before="""
        from datetime import datetime, timezone

        from a2a.types import TaskState, TaskStatus

        status = TaskStatus(state=TaskState.working, timestamp=datetime.now(timezone.utc).isoformat())
    """,
    after="""
        from datetime import datetime, timezone

        from a2a.types import TaskState, TaskStatus

        status = TaskStatus(state=TaskState.TASK_STATE_WORKING, timestamp=datetime.now(timezone.utc))
    """,
)

_READS_BACK_THE_SAME = re.compile(r"[\d-]{10}T[\d:]{8}(\.\d{6})?\+00:00")


@RULE.on(cst.BaseExpression)
def write(node: cst.BaseExpression, file: File) -> str | None:
    slot = file.facts.slots.get(node)
    if not slot or (slot.owner, slot.name) != ("TaskStatus", "timestamp") or is_name(node, "None"):
        return None
    if isinstance(node, cst.Call) and method_name(node) == "isoformat":
        code = file.code(receiver(node))
        is_utc = "utc" in code.lower() and "utcnow" not in code
    else:
        code = f"{file.support('parse_timestamp')}({file.rest(node)})"
        is_utc = _READS_BACK_THE_SAME.fullmatch(text_of(node) or "") is not None
    if not is_utc and file.job.derive(_is_read):
        file.differs(
            node, "this reads back in UTC, ending in +00:00; a time with no zone is taken as UTC"
        )
    return code


def _is_timestamp(facts: Facts, node: cst.Attribute) -> bool:
    access = field_access(facts, node)
    return (
        access is not None
        and access.is_of("TaskStatus", "timestamp")
        and not is_written(facts, node)
    )


def _is_read(job: Job) -> bool:
    return any(
        _is_timestamp(job.facts, node)
        or (node.attr.value in changes.DUMP_METHODS and job.facts.classes(node.value))
        for node in job.facts.everywhere(cst.Attribute)
    )


@RULE.on(cst.Attribute)
def read(node: cst.Attribute, file: File) -> str | None:
    if (
        node.attr.value != "timestamp"
        or not _is_timestamp(file.facts, node)
        or is_tested(file.facts, node)
    ):
        return None
    return f"{file.support('timestamp_text')}({file.code(node.value)})"
