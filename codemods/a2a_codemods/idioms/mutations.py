"""Where a project changes SDK objects in place, which is where a copy shows."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile

import libcst as cst

from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.fields import field_access
from a2a_codemods.analysis.origins import last_store
from a2a_codemods.analysis.syntax import base_of, path_of
from a2a_codemods.analysis.uses import is_mutated, is_written
from a2a_codemods.analysis.values import Instance, Scope, pick
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.job import Job


@dataclass
class Changes:
    # For each scope, the mentions of a variable through which one is changed.
    through: dict[cst.CSTNode, list[cst.Name]] = field(default_factory=lambda: defaultdict(list))
    # The fields that are set, and the containers that are changed.
    sites: list[cst.Name | cst.Attribute] = field(default_factory=list)
    classes: set[str] = field(default_factory=set)
    paths: set[str] = field(default_factory=set)
    # The attributes of the project's classes in which something is changed, by whatever name.
    attributes: set[tuple[Scope, str]] = field(default_factory=set)


def own_attributes(facts: Facts, node: cst.Attribute) -> set[tuple[Scope, str]]:
    """The attribute that this is, for each of the project's classes that it may be read from."""
    return {(own.scope, node.attr.value) for own in pick(facts.type_of(node.value), Instance)}


def _holders(facts: Facts, changed: cst.BaseExpression) -> Iterator[tuple[Scope, str]]:
    """The attributes that lead to what is changed, directly or through a variable."""
    index, base = facts.index, base_of(changed)
    sources = [changed]
    if isinstance(base, cst.Name) and (store := last_store(facts, base)):
        match index.parent(index.climb(store, cst.Element, cst.Tuple, cst.AssignTarget)):
            case cst.Assign(value=cst.GeneratorExp(for_in=loop) | cst.ListComp(for_in=loop)):
                sources.append(loop.iter)
            case cst.Assign(value=source) | cst.For(iter=source):
                sources.append(source)
    for step in sources:
        while isinstance(step, cst.Attribute | cst.Subscript):
            if isinstance(step, cst.Attribute):
                yield from own_attributes(facts, step)
            step = step.value


def home_of(facts: Facts, variable: cst.Name) -> cst.CSTNode:
    """The function or module that a variable belongs to."""
    scope = facts.index.scope(variable)
    while not isinstance(scope, cst.Module):
        known = facts.scopes.get(scope)
        if not known or variable.value in known.names - known.borrowed:
            break
        scope = facts.index.scope(scope)
    return scope


def _note_change(facts: Facts, found: Changes, variable: cst.Name) -> None:
    for scope in {facts.index.scope(variable), home_of(facts, variable)}:
        found.through[scope].append(variable)


def in_place_changes(job: Job) -> Changes:
    facts, found = job.facts, Changes()
    for node, _ in job.typed():
        is_set = is_written(facts, node) and field_access(facts, node)
        if isinstance(node, cst.Attribute | cst.Name) and (is_set or is_mutated(facts, node)):
            found.classes |= facts.classes(node.value) if isinstance(node, cst.Attribute) else set()
            found.sites.append(node)
            found.paths.add(path_of(node) or "")
            found.attributes.update(_holders(facts, node))
            if isinstance(base := base_of(node), cst.Name):
                _note_change(facts, found, base)
    # Handing an object to a function that changes its parameter changes it too.
    for value, parameter in facts.parameters.items():
        if (
            isinstance(value, cst.Name)
            and isinstance(parameter, cst.Param)
            and facts.classes(value)
        ):
            inside = found.through[facts.index.scope(parameter)]
            if any(name.value == parameter.name.value for name in inside):
                _note_change(facts, found, value)
    return found


def live_mentions(file: File, variable: cst.Name) -> list[cst.Name]:
    """The mentions that may see the same object after this statement, on a later lap too."""
    index = file.index
    end = index.end(index.statement(variable))
    mentions = [
        name
        for name in index.find(index.scope(variable), cst.Name)
        if name.value == variable.value and index.field(name) not in ("attr", "keyword")
    ]
    paths = [[name for name in mentions if index.order(name) > end]]
    outers = takewhile(lambda n: n is not index.scope(variable), index.lineage(variable))
    if loop := next((n for n in outers if isinstance(n, cst.For | cst.While)), None):
        rest = [name for name in paths[0] if index.order(name) <= index.end(loop)]
        start = index.order(index.statement(variable))
        paths.append(rest + [n for n in mentions if index.order(loop) < index.order(n) < start])
    # A nested function may run at any time, wherever it is defined.
    scope = index.scope(variable)
    paths += (
        [n] for n in mentions if index.scope(n) is not scope and home_of(file.facts, n) is scope
    )
    live = (takewhile(lambda name: not is_written(file.facts, name), path) for path in paths)
    return sorted({name for path in live for name in path}, key=index.order)
