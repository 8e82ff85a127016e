import re

import libcst as cst

from a2a_codemods.analysis.escapes import with_their_fields
from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.fields import field_access
from a2a_codemods.analysis.syntax import (
    argument,
    find,
    is_name,
    method_name,
    path_of,
    receiver,
    text_of,
)
from a2a_codemods.analysis.uses import is_tested, is_written
from a2a_codemods.analysis.values import Function, pick
from a2a_codemods.idioms.losses import makes_all_its_messages
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.job import Job
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.sdk import changes

RULE = Rule(
    id="timestamps",
    reason="A timestamp was ISO 8601 text. It is now set from a `datetime`, and kept in UTC.",
    before="""
        from datetime import datetime, timezone

        from a2a.types import TaskStatus

        status = TaskStatus(timestamp=datetime.now(timezone.utc).isoformat())
    """,
    after="""
        from datetime import datetime, timezone

        from a2a.types import TaskStatus

        status = TaskStatus(timestamp=datetime.now(timezone.utc))
    """,
)

_UTC = re.compile(r"\b(utc|UTC)\b")
_READS_BACK_THE_SAME = re.compile(r"[\d-]{10}T[\d:]{8}(\.\d{6})?\+00:00")
_SPELLED_OUT = re.compile(r"[\d-]{10}T[\d:]{8}Z?")
_TIME = re.compile(r"[\d}%md-]T[^ :]*:[^ ]*?(Z|[+-]\d\d:\d\d|)['\"]$")


@RULE.on(cst.BaseExpression)
def write(node: cst.BaseExpression, file: File) -> str | None:
    slot = file.facts.slots.get(node)
    if not slot or (slot.owner, slot.name) != ("TaskStatus", "timestamp") or is_name(node, "None"):
        return None
    if isinstance(node, cst.Call) and file.facts.external(node.func).startswith("datetime."):
        return None
    if (zone := file.job.derive(_usual_zone)) is not None:
        is_exact = _SPELLED_OUT.fullmatch(text_of(node) or "") and not file.job.derive(_is_dumped)
        if not is_exact and file.job.derive(_is_read):
            ending = "Z" if zone else "no zone"
            file.differs(node, f"this reads back in UTC, with {ending}; in a dump, with +00:00")
    elif not _is_in_utc(file, node) and file.job.derive(_is_read):
        file.differs(node, "this reads back in UTC, as +00:00; a time with no zone is taken as UTC")
    if isinstance(node, cst.Call) and method_name(node) == "isoformat":
        return file.code(receiver(node))
    return f"{file.support('parse_timestamp')}({file.rest(node)})"


def _is_in_utc(file: File, node: cst.BaseExpression) -> bool:
    """Whether the text, or what its variables were assigned, shows it to end in +00:00."""
    names = {name.value for name in find(node, cst.Name)}
    assignments = (
        a for a in file.module.nodes(cst.Assign) if path_of(a.targets[0].target) in names
    )
    is_helper = isinstance(node, cst.Call) and method_name(node) != "isoformat"
    if is_helper and (helpers := pick(file.facts.type_of(getattr(node, "func", None)), Function)):
        results = [r.value for f in helpers for r in file.index.find(f.scope.node, cst.Return)]
        return bool(results) and all(
            result and method_name(result) == "isoformat" and _is_in_utc(file, result)
            for result in results
        )
    code = " ".join(file.raw(found) for found in (node, *assignments))
    is_formatted = "isoformat()" in code and _UTC.search(code) and "replace(" not in code
    return bool(is_formatted or _READS_BACK_THE_SAME.fullmatch(text_of(node) or ""))


def _is_timestamp(facts: Facts, node: cst.Attribute) -> bool:
    access = field_access(facts, node)
    return (
        access is not None
        and access.is_of("TaskStatus", "timestamp")
        and not is_written(facts, node)
    )


def _is_read(job: Job) -> bool:
    attributes = job.facts.everywhere(cst.Attribute)
    return job.derive(_is_dumped) or any(_is_timestamp(job.facts, node) for node in attributes)


def _is_dumped(job: Job) -> bool:
    """Whether a time may be read from a 0.3 model, as it also is by a computed name."""
    facts = job.facts
    for module in facts.modules.values():
        for call in map(facts.index.parent, facts.index.named(module.tree, "getattr")):
            is_computed = isinstance(call, cst.Call) and not text_of(argument(call, 1))
            owner = argument(cst.ensure_type(call, cst.Call), 0) if is_computed else None
            if "TaskStatus" in with_their_fields(facts, facts.classes(owner)):
                return True
    return any(
        node.attr.value in changes.DUMP_METHODS and job.facts.classes(node.value)
        for node in job.facts.everywhere(cst.Attribute)
    )


def _usual_zone(job: Job) -> str | None:
    """The "Z", or the nothing, that ends every time in a project that writes all its own."""
    facts = job.facts
    if not makes_all_its_messages(job):
        return None
    for call in facts.everywhere(cst.Call):
        if method_name(call) == "isoformat" or facts.symbol(call.func) == "TaskUpdater":
            return None
    strings = [*facts.everywhere(cst.SimpleString), *facts.everywhere(cst.FormattedString)]
    found = (_TIME.search(cst.Module([]).code_for_node(string)) for string in strings)
    zones = {time[1] for time in found if time}
    return zones.pop() if zones in ({"Z"}, {""}) else None


@RULE.on(cst.Attribute)
def read(node: cst.Attribute, file: File) -> str | None:
    if (
        node.attr.value != "timestamp"
        or not _is_timestamp(file.facts, node)
        or is_tested(file.facts, node)
    ):
        return None
    zone = file.job.derive(_usual_zone)
    ending = "" if zone is None else f", utc={file.text(zone)}"
    return f"{file.support('timestamp_text')}({file.code(node.value)}{ending})"
