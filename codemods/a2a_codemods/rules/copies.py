import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile

import libcst as cst

from a2a_codemods.analysis.fields import field_access
from a2a_codemods.analysis.syntax import base_of, find, method_name, path_of, receiver, walk
from a2a_codemods.analysis.uses import is_mutated, is_written
from a2a_codemods.analysis.values import Box, pick
from a2a_codemods.rewrite.file import File, Job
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

_LOST = "`{}` is copied here, so later changes to it do not reach the copy; make them first"


@RULE.on(cst.Assign, cst.AnnAssign, cst.Expr)
def rebind(node: cst.Assign | cst.AnnAssign | cst.Expr, file: File) -> str | None:
    changes_by_scope = file.job.derive(_changes)
    if not node.value or not (made := changes_by_scope.get(file.index.scope(node))):
        return None
    lines = []
    for variable in _copied_variables(file, node):
        location = _location(file, variable)
        if not _is_shared_later(file, node, variable, location, made):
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
        for node in (*facts.everywhere(cst.Attribute), *facts.everywhere(cst.Name))
        if facts.type_of(node) or field_access(facts, node)
        if (field_access(facts, node) and is_written(facts, node)) or is_mutated(facts, node)
    ]
    found = defaultdict(list)
    for node in changed:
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
    for name in find(statement, cst.Name):
        held = file.index.parent(file.index.parent(name))
        slot = facts.slots.get(name) or (
            facts.slots.get(held) if isinstance(held, cst.List) else None
        )
        keeps = slot and (changes.is_message(slot.owner) or slot.owner.startswith("new_"))
        if not keeps or not slot or slot.name in ("root", "file", "params"):
            continue
        # pydantic, too, copied a list or dict that was passed to a constructor.
        is_assigned = isinstance(file.index.parent(name), cst.Assign)
        if any(map(changes.is_message, facts.classes(name))) or (
            is_assigned and pick(facts.type_of(name), Box)
        ):
            yield name


def _is_shared_later(
    file: File,
    statement: cst.CSTNode,
    variable: cst.Name,
    location: str | None,
    made: list[cst.Name],
) -> bool:
    """Whether the variable or its container is changed while the variable is still in use."""
    index = file.index
    end = max(index.order(node) for node in walk(statement))
    later = [
        n
        for n in find(index.scope(statement), cst.Name)
        if n.value == variable.value
        and index.order(n) > end
        and index.field(n) not in ("attr", "keyword")
    ]
    live = list(takewhile(lambda name: not is_written(file.facts, name), later))
    if any(name in made for name in live):
        return True
    container = re.split(r"[.\[]", location or "")[0]
    through = [index.order(n) for n in made if n.value == container and index.order(n) > end]
    inside = [
        n
        for n in made
        if index.order(n) in through
        and (path_of(_whole(file, n)) or "").startswith(f"{(location or '').partition('[')[0]}")
        and path_of(_whole(file, n)) != location
    ]
    return any(
        index.order(change) < index.order(name)
        for change in inside
        for name in live
        if name not in file.facts.slots
    )


def _whole(file: File, name: cst.Name) -> cst.CSTNode:
    """The longest path that starts with this name."""
    paths = takewhile(lambda n: path_of(n) is not None, file.index.lineage(name))
    return list(paths)[-1]


def _location(file: File, node: cst.BaseExpression) -> str | None:
    """Where the copy of this value can be found once the statement has run."""
    parent = file.index.parent(node)
    slot = file.facts.slots.get(node)
    if isinstance(parent, cst.Element) and isinstance(held := file.index.parent(parent), cst.List):
        position = held.elements.index(parent)
        outer = _location(file, held)
        plain = not any(isinstance(element, cst.StarredElement) for element in held.elements)
        return f"{outer}[{position}]" if outer and plain else None
    if call := file.index.call_taking(node):
        if method_name(call) == "append" and path_of(receiver(call)):
            return f"{file.code(receiver(call))}[-1]"
        outer = _location(file, call) if slot and changes.is_message(slot.owner) else None
        if slot and outer and slot.name == "root":
            return outer
        return (
            f"{outer}.{slot.name}"
            if slot and outer and changes.new_field(slot.owner, slot.name)
            else None
        )
    if isinstance(parent, cst.Assign | cst.AnnAssign) and not (
        slot and slot.type.startswith("dict")
    ):
        target = parent.targets[0].target if isinstance(parent, cst.Assign) else parent.target
        return file.code(target) if path_of(target) else None
    return None
