"""The ways in which a reply gets out of the analysis's sight."""

import re

import libcst as cst

from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.syntax import method_name, receiver
from a2a_codemods.analysis.uses import is_diagnostic, is_serialized, is_shown, outermost
from a2a_codemods.analysis.values import Box, Function, Scope, has, pick
from a2a_codemods.raw.branches import has_failed
from a2a_codemods.raw.plan import Plan
from a2a_codemods.rewrite.job import Job

_STATUS_TEST = re.compile(r"status_code|\.status\b|is_error|is_success|\.ok\b")
_MODELLED_CALLERS = ("map", "asyncio.to_thread", "functools.reduce")


def is_output(plan: Plan, node: cst.CSTNode) -> bool:
    facts = plan.facts
    return (
        (is_shown(facts, node) or is_serialized(facts, node))
        and not is_diagnostic(facts, node)
        and facts.index.call_taking(node) not in facts.requests
    )


def is_debug_output(facts: Facts, node: cst.CSTNode) -> bool:
    """Whether a value goes only where it is right for it to be seen as the agent sent it."""
    index = facts.index
    return any(method_name(n) == "debug" or index.field(n) == "msg" for n in index.lineage(node))


def leaves_the_project(plan: Plan, node: cst.CSTNode) -> bool:
    """Whether this is returned by a function that outsiders or libraries are calling."""
    facts = plan.facts
    parent = facts.index.parent(outermost(facts, node))
    if not isinstance(parent, cst.Return | cst.Yield | cst.Lambda):
        return False
    function = parent if isinstance(parent, cst.Lambda) else facts.index.scope(node)
    return facts.scopes[function] not in plan.job.derive(_called_in_sight)


def _called_in_sight(job: Job) -> set[Scope]:
    """The functions that the project refers to, and hands to no library that is not modelled."""
    facts = job.facts
    called = {f.scope for type_ in set(facts.types.values()) for f in pick(type_, Function)}
    for arg in facts.everywhere(cst.Arg):
        functions = pick(facts.type_of(arg.value), Function)
        if functions and arg.value not in facts.parameters:
            call = facts.index.call_taking(arg.value)
            is_stored = call and method_name(call) and has(facts.type_of(receiver(call)), Box)
            if not is_stored and not facts.calls(call, *_MODELLED_CALLERS):
                called -= {function.scope for function in functions}
    return called


def is_on_error_path(facts: Facts, node: cst.CSTNode) -> bool:
    if (failed := has_failed(facts, node)) is not None:
        return failed
    return any(
        isinstance(outer, cst.ExceptHandler)
        or (
            isinstance(outer, cst.If)
            and _STATUS_TEST.search(cst.Module([]).code_for_node(outer.test))
        )
        for outer in facts.index.lineage(node)
    )


def obstacle(plan: Plan, node: cst.CSTNode, what: str) -> str:
    """A reason that quotes the code around a node."""
    index = plan.facts.index
    parent = index.parent(node)
    shown = index.call_taking(node) or (
        parent if isinstance(parent, cst.BaseExpression | cst.Return) else node
    )
    return f"{plan.quote(shown)} {what}"
