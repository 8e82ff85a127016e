"""Whether a value goes on to a use that None would not survive, such as `len` or a loop."""

from collections import defaultdict
from collections.abc import Iterable

import libcst as cst

from a2a_codemods.analysis.syntax import is_name, items_of, method_name, text_of
from a2a_codemods.analysis.uses import (
    Use,
    compared_with,
    handlers_around,
    is_written,
    outermost,
    use_of,
)
from a2a_codemods.analysis.values import NONE, Function, Instance, pick
from a2a_codemods.rewrite.job import Job

_CONSUMING_METHODS = ("join", "extend")
_CONSUMERS = ("map", "filter", "sum", "min", "max", "any", "all", "dict", "frozenset")
_TESTS = (Use.TESTED, Use.DEFAULTED, Use.NONE_TESTED)
_BRANCHES = (cst.IndentedBlock, cst.SimpleStatementSuite, cst.IfExp, cst.BooleanOperation)


def needs_a_value(job: Job, node: cst.CSTNode, seen: frozenset[cst.CSTNode] = frozenset()) -> bool:
    """If so, working code never had None here, and an empty value has to stay as it is."""
    facts = job.facts
    if node in seen or handlers_around(facts, node) & {"AttributeError", "TypeError"}:
        return False
    if use_of(facts, node) in _TESTS:
        return False
    outer = outermost(facts, node)
    if _is_consumed(job, outer):
        return True
    seen |= {node}
    reads, start = _next_reads(job, outer)
    uses = {read: use_of(facts, read) for read in reads}
    # An empty message is true, so any test tells it from None.
    if any(
        use is Use.NONE_TESTED or (use in _TESTS and facts.classes(node)) for use in uses.values()
    ):
        return False
    if isinstance(outer, cst.IfExp) and [] in (items_of(outer.body), items_of(outer.orelse)):
        return True
    needy = [read for read in reads if needs_a_value(job, read, seen)]
    if not needy:
        return False
    if all(read in needy or use in _TESTS for read, use in uses.items()):
        return True
    return start is not None and any(_always_follows(job, read, start) for read in needy)


def is_none_unseen(job: Job, node: cst.CSTNode) -> bool:
    """Whether this goes to a local variable whose reads cannot tell None from an empty value."""
    facts, index = job.facts, job.facts.index
    match index.parent(node):
        case cst.Assign(targets=[cst.AssignTarget(target=cst.Name() as variable)]):
            scope = facts.scopes[index.scope(variable)]
        case _:
            return False
    if not isinstance(scope.node, cst.FunctionDef) or variable.value in scope.borrowed:
        return False
    reads = _variable_reads(job, variable)
    return bool(reads) and all(_takes_empty_as_none(job, read) for read in reads)


def _takes_empty_as_none(job: Job, read: cst.CSTNode) -> bool:
    use, type_ = use_of(job.facts, read), job.facts.type_of(read)
    if use is Use.COMPARED and text_of(compared_with(job.facts, read)):
        return True
    # Where None cannot reach, a test of truth has kept the empty value out as well.
    is_guarded = bool(type_) and not type_ >= NONE and use is not Use.NONE_TESTED
    return use in (Use.TESTED, Use.DEFAULTED) or is_guarded


def _is_consumed(job: Job, node: cst.CSTNode) -> bool:
    facts = job.facts
    if use_of(facts, node) is Use.INSPECTED:
        return True
    if call := facts.index.call_taking(node):
        is_last = call.args[-1].value is node and (len(call.args) > 1) == facts.calls(
            call, "map", "filter"
        )
        return is_last and (
            method_name(call) in _CONSUMING_METHODS
            or facts.calls(call, *_CONSUMERS)
            or facts.symbol(call.func) == "get_message_text"
        )
    parent = facts.index.parent(node)
    return isinstance(parent, cst.BinaryOperation) and isinstance(
        parent.operator, cst.Add | cst.Divide
    )


def _next_reads(job: Job, node: cst.CSTNode) -> tuple[list[cst.CSTNode], cst.CSTNode | None]:
    """The expressions that give this value next and, if all are in one body, where that starts."""
    facts, index = job.facts, job.facts.index
    parent = index.parent(node)
    match facts.parameters.get(node) or parent:
        case cst.Param(name=name) as parameter:
            function = index.scope(parameter)
            if isinstance(function, cst.FunctionDef):
                return _variable_reads(job, name), function.body
        case cst.AnnAssign(target=cst.Name(value=field)) as declared if declared is not parent:
            return job.derive(_readers)[index.enclosing(declared, cst.ClassDef), field], None
        case cst.Assign(targets=[cst.AssignTarget(target=target)]) | cst.AnnAssign(target=target):
            if isinstance(target, cst.Name):
                return _variable_reads(job, target), parent
            if isinstance(target, cst.Attribute):
                fields = _fields(job, target)
                return [read for field in fields for read in job.derive(_readers)[field]], None
        case cst.Return():
            return job.derive(_readers)[index.scope(parent)], None
    return [], None


def _variable_reads(job: Job, variable: cst.Name) -> list[cst.CSTNode]:
    index = job.facts.index
    return [
        name
        for name in index.find(index.scope(variable), cst.Name)
        if is_name(name, variable.value)
        and index.field(name) not in ("attr", "keyword", "name")
        and not is_written(job.facts, name)
    ]


def _fields(job: Job, node: cst.Attribute) -> Iterable[tuple[cst.CSTNode, str]]:
    owners = pick(job.facts.type_of(node.value), Instance)
    return [(owner.scope.node, node.attr.value) for owner in owners]


def _readers(job: Job) -> dict[object, list[cst.CSTNode]]:
    """The calls of each of the project's functions, and the reads of each of its fields."""
    facts = job.facts
    readers: dict[object, list[cst.CSTNode]] = defaultdict(list)
    for call in facts.everywhere(cst.Call):
        for function in pick(facts.type_of(call.func), Function):
            readers[function.scope.node].append(facts.index.climb(call, cst.Await))
    for attribute in facts.everywhere(cst.Attribute):
        for field in _fields(job, attribute):
            if not is_written(facts, attribute):
                readers[field].append(attribute)
    return readers


def _always_follows(job: Job, read: cst.CSTNode, start: cst.CSTNode) -> bool:
    index = job.facts.index
    between = range(index.order(start), index.order(read))
    branches = {outer for outer in index.lineage(read) if isinstance(outer, _BRANCHES)}
    scope = index.scope(read)
    rebindings = (
        name
        for name in index.find(scope, cst.Name)
        if name.deep_equals(read) and is_written(job.facts, name)
        if index.parent(index.climb(name, cst.AssignTarget)) is not start
    )
    breaks = (*index.find(scope, cst.If), *rebindings)
    is_direct = bool(between) and not any(index.order(each) in between for each in breaks)
    return is_direct and branches <= set(index.lineage(start))
