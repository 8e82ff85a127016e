from pathlib import Path

import libcst as cst

from a2a_codemods.analysis.uses import is_written
from a2a_codemods.analysis.values import Envelope, pick
from a2a_codemods.project.filter import is_test
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.job import Job
from a2a_codemods.rewrite.rule import Rule

_STILL_OLD = "this project's JSON-RPC envelopes stay on 0.3, so their peers must speak that"

RULE = Rule(
    id="envelopes",
    reason="""
        A project that makes JSON-RPC replies or reads requests itself, as for a message broker,
        keeps its envelopes, with their ids and methods. They hold 1.x values, and are written as
        0.3 JSON. This does not apply beside `A2AClient` or a hand-written client.
    """,
    before="""
        from a2a.types import GetTaskSuccessResponse, Task

        def answer(task: Task, call_id: str):
            return GetTaskSuccessResponse(id=call_id, result=task)
    """,
    after=f"""
        from a2a.types import Task

        from _a2a_support import envelopes

        def answer(task: Task, call_id: str):
            # TODO(a2a-migrate): envelopes behaviour differs: {_STILL_OLD}
            return envelopes.GetTaskSuccessResponse(id=call_id, result=task)
    """,
)


def _noted(job: Job) -> set[Path]:
    return set()


@RULE.on(cst.Name, cst.Attribute)
def reference(node: cst.BaseExpression, file: File) -> str | None:
    classes = [value for value in pick(file.facts.type_of(node), Envelope) if value.is_class]
    if len(classes) != 1 or is_written(file.facts, node) or not _is_sdk_name(file, node, *classes):
        return None
    path, noted = file.module.scope.path, file.job.derive(_noted)
    if not noted and not is_test(path) and not file.index.in_annotation(node):
        noted.add(path)
        file.differs(node, _STILL_OLD)
    return f"{file.support('envelopes')}.{classes[0].name}"


def _is_sdk_name(file: File, node: cst.BaseExpression, cls: Envelope) -> bool:
    """Whether this is the class as it was imported, and not a variable that holds it."""
    if isinstance(node, cst.Attribute):
        return node.attr.value == cls.name
    name = cst.ensure_type(node, cst.Name).value
    imports = (binding.imported for binding in file.names.bindings)
    return name == cls.name or any((each.name, each.local) == (cls.name, name) for each in imports)


@RULE.on(cst.BaseExpression)
def handed_over(node: cst.BaseExpression, file: File) -> str | None:
    """What the SDK still takes in place of an envelope is its content."""
    if node not in file.facts.slots or not pick(file.facts.type_of(node), Envelope):
        return None
    return file.call(file.support("from_v03"), file.rest(node))
