from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile

import libcst as cst

from a2a_codemods.analysis.fields import field_access
from a2a_codemods.analysis.syntax import base_of, method_name, path_of, receiver
from a2a_codemods.analysis.uses import is_mutated, is_written
from a2a_codemods.analysis.values import Box, pick
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.job import Job
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.sdk import changes

RULE = Rule(
    id="copies",
    reason="""
        A pydantic model holds the very object it is given; a protobuf message takes a copy. A
        variable that is still changed afterwards is pointed at the copy.
    """,
    before="""
        from a2a.types import Artifact, Task

        def attach(task: Task, report: Artifact) -> None:
            task.artifacts.append(report)
            report.name = "final"
    """,
    after="""
        from a2a.types import Artifact, Task

        def attach(task: Task, report: Artifact) -> None:
            task.artifacts.append(report)
            report = task.artifacts[-1]
            report.name = "final"
    """,
)

# Fields whose value simply becomes its former wrapper.
_WRAPPED = ("root", "file", "params")
_LOST = "`{}` is copied here, so later changes to it do not reach the copy; make them first"


@RULE.on(cst.Assign, cst.AnnAssign, cst.Expr)
def rebind(node: cst.Assign | cst.AnnAssign | cst.Expr, file: File) -> str | None:
    changes_by_scope = file.job.derive(_changes)
    if not node.value or not (made := changes_by_scope.get(file.index.scope(node))):
        return None
    lines = []
    for variable in _copied_variables(file, node):
        location = _location(file, variable)
        if not _is_shared_later(file, variable, location, made):
            continue
        if location and variable.value in file.facts.scopes[file.index.scope(node)].names:
            lines.append(f"{variable.value} = {location}")
        else:
            file.differs(node, _LOST.format(variable.value))
    return "\n".join([file.rest(node), *lines]) if lines else None


def _changes(job: Job) -> dict[cst.CSTNode, list[cst.Name]]:
    """For each scope, the mentions of a variable through which an SDK object is changed."""
    facts = job.facts
    changed = [
        node
        for node in job.near_a2a
        if isinstance(node, cst.Attribute | cst.Name)
        if (is_written(facts, node) and field_access(facts, node)) or is_mutated(facts, node)
    ]
    found = defaultdict(list)
    for node in sorted(changed, key=facts.index.order):
        if isinstance(base := base_of(node), cst.Name):
            found[facts.index.scope(node)].append(base)
    # Handing an object to a function that changes its parameter changes it too.
    for value, parameter in facts.parameters.items():
        if (
            isinstance(value, cst.Name)
            and isinstance(parameter, cst.Param)
            and facts.classes(value)
        ):
            inside = found.get(facts.index.scope(parameter), ())
            if any(name.value == parameter.name.value for name in inside):
                found[facts.index.scope(value)].append(value)
    return found


def _copied_variables(file: File, statement: cst.CSTNode) -> Iterator[cst.Name]:
    facts = file.facts
    for name in file.index.find(statement, cst.Name):
        is_message = any(map(changes.is_message, facts.classes(name)))
        # pydantic, too, copied a list or dict that was passed to a constructor.
        is_assigned = isinstance(file.index.parent(name), cst.Assign)
        if (is_message or (is_assigned and pick(facts.type_of(name), Box))) and _is_copied(
            file, name
        ):
            yield name


def _is_copied(file: File, node: cst.CSTNode) -> bool:
    parent, slot = file.index.parent(node), file.facts.slots.get(node)
    if isinstance(parent, cst.Element):
        return _is_copied(file, file.index.parent(parent))
    if slot and slot.name in _WRAPPED:
        call = file.index.call_taking(node)
        return call is not None and _is_copied(file, call)
    return slot is not None and (changes.is_message(slot.owner) or slot.owner.startswith("new_"))


def _is_shared_later(
    file: File, variable: cst.Name, location: str | None, made: list[cst.Name]
) -> bool:
    """Whether the variable, or its copy, is changed while the variable is still in use."""
    index = file.index
    end = index.end(index.statement(variable))
    later = (
        name
        for name in index.find(index.scope(variable), cst.Name)
        if name.value == variable.value and index.order(name) > end
        if index.field(name) not in ("attr", "keyword")
    )
    live = list(takewhile(lambda name: not is_written(file.facts, name), later))
    if any(name in made for name in live):
        return True
    # Putting the variable into yet another message is no reason to look at the copy.
    reads = [index.order(name) for name in live if name not in file.facts.slots]
    if not location or not reads:
        return False
    container = location.partition("[")[0]
    changed = (_path_from(file, name) for name in made if end < index.order(name) < reads[-1])
    return any(path.startswith((f"{container}.", f"{container}[")) for path in changed)


def _path_from(file: File, name: cst.Name) -> str:
    """The longest path that starts with this name."""
    return list(takewhile(bool, (path_of(node) or "" for node in file.index.lineage(name))))[-1]


def _location(file: File, node: cst.BaseExpression) -> str | None:
    """Where the copy of this value can be found once the statement has run."""
    parent, slot = file.index.parent(node), file.facts.slots.get(node)
    if isinstance(parent, cst.Element) and isinstance(held := file.index.parent(parent), cst.List):
        outer = _location(file, held)
        is_spread = any(isinstance(element, cst.StarredElement) for element in held.elements)
        return f"{outer}[{held.elements.index(parent)}]" if outer and not is_spread else None
    if call := file.index.call_taking(node):
        if method_name(call) == "append" and path_of(receiver(call)):
            return f"{file.code(receiver(call))}[-1]"
        if not slot or not changes.is_message(slot.owner) or not (outer := _location(file, call)):
            return None
        if slot.name in _WRAPPED:
            return outer
        return f"{outer}.{slot.name}" if changes.new_field(slot.owner, slot.name) else None
    if isinstance(parent, cst.Assign | cst.AnnAssign) and not (slot and "dict" in slot.type):
        target = parent.targets[0].target if isinstance(parent, cst.Assign) else parent.target
        return file.code(target) if path_of(target) else None
    return None
