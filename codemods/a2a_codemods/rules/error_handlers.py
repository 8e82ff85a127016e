"""The part of the `errors` rule that keeps each handler catching what it caught."""

import libcst as cst

from a2a_codemods.analysis.failures import (
    caught_earlier,
    guarded_block,
    is_self_contained,
)
from a2a_codemods.analysis.syntax import alternatives, find
from a2a_codemods.analysis.uses import is_written
from a2a_codemods.idioms.transports import has_client, has_rest_client, transports
from a2a_codemods.rewrite.file import File
from a2a_codemods.rules.errors import RULE
from a2a_codemods.sdk import changes

_EVERY_FAILURE = {"A2AClientHTTPError", "A2AClientJSONError", "A2AClientTimeoutError"}
_TESTS = {"A2AClientJSONError": "is_bad_reply", "A2AClientJSONRPCError": "is_agent_error"}


def _is_matched_against(file: File, node: cst.BaseExpression) -> bool:
    """Whether a class is being caught or tested for, and not raised or derived from."""
    outer = file.index.climb(node, cst.Tuple, cst.Element, cst.BinaryOperation)
    parent = file.index.parent(outer)
    is_base = isinstance(parent, cst.Arg) and file.index.field(parent) == "bases"
    return (
        not is_base
        and file.index.field(outer) not in ("func", "exc")
        and not is_written(file.facts, node)
    )


def _test_for(file: File, cls: cst.BaseExpression) -> str | None:
    """The support function that tells the errors of a class that is gone from all others."""
    error = file.facts.symbol(cls)
    if error == "ServerError":
        return "is_server_error" if file.job.derive(has_client) else None
    if error == "A2AClientError":
        return "is_client_error" if _has_sibling(file, cls, "ServerError") else None
    if error != "A2AClientHTTPError":
        return _TESTS.get(error)
    if not file.job.derive(has_rest_client):
        return "has_http_status"
    is_all_rest = file.job.derive(transports) == {"HTTP+JSON"}
    return "has_rest_status" if is_all_rest and not _names_agent_errors(file) else None


def _has_sibling(file: File, cls: cst.BaseExpression, other: str) -> bool:
    """Whether the `try` that catches this class has another clause for that one."""
    handler = file.index.parent(file.index.climb(cls, cst.Tuple, cst.Element))
    clauses = getattr(file.index.parent(handler), "handlers", ())
    types = [each.type for each in clauses if each is not handler and each.type]
    return any(file.facts.symbol(each) == other for one in types for each in alternatives(one))


def _names_agent_errors(file: File) -> bool:
    return "A2AClientJSONRPCError" in map(file.facts.symbol, file.module.nodes(cst.Name))


def _is_narrowed(file: File, cls: cst.BaseExpression) -> bool:
    """Whether an `except` clause must test the error to catch no more than this class did."""
    handler = file.index.parent(file.index.climb(cls, cst.Tuple, cst.Element))
    if not isinstance(handler, cst.ExceptHandler) or not handler.type or not _test_for(file, cls):
        return False
    names = {file.facts.symbol(each) for each in alternatives(handler.type)}
    error = file.facts.symbol(cls)
    if error != "A2AClientError" and "A2AClientError" in names:
        return False
    if error == "A2AClientError" and "ServerError" in names:
        return False
    if error not in _EVERY_FAILURE:
        return True
    return not names >= _EVERY_FAILURE and not _is_all_that_is_left(file, handler, names)


def _is_all_that_is_left(file: File, handler: cst.ExceptHandler, names: set[str]) -> bool:
    """Whether earlier clauses take each other error that would now pass for one of these."""
    facts, block = file.facts, guarded_block(file.facts, handler)
    caught = names.union(*caught_earlier(facts, handler))
    methods = filter(None, map(facts.sdk_method, file.index.find(block, cst.Call)))
    if is_self_contained(facts, block) and {m.owner for m in methods} == {"A2ACardResolver"}:
        return caught >= {"A2AClientHTTPError", "A2AClientJSONError"}
    return caught >= _EVERY_FAILURE and "A2AClientJSONRPCError" in caught - names


@RULE.on(cst.Name, cst.Attribute)
def caught_by_test(node: cst.BaseExpression, file: File) -> str | None:
    test = _test_for(file, node)
    if not test or not _is_narrowed(file, node):
        return None
    return f"{file.support('error_that')}({file.support(test)})"


@RULE.on(cst.Call)
def tested(node: cst.Call, file: File) -> str | None:
    if len(node.args) != 2 or not file.facts.calls(node, "isinstance"):
        return None
    test = _test_for(file, node.args[1].value)
    return f"{file.support(test)}({file.code(node.args[0].value)})" if test else None


@RULE.on(cst.Name, cst.Attribute)
def caught(node: cst.BaseExpression, file: File) -> str | None:
    error = file.facts.symbol(node)
    if error not in ("A2AClientError", "A2AClientJSONRPCError") or not _is_matched_against(
        file, node
    ):
        return None
    if error == "A2AClientError" or file.index.in_annotation(node):
        return file.sdk("A2AError")
    return file.support("AGENT_ERRORS")


@RULE.on(cst.Name, cst.Attribute)
def caught_on_rest(node: cst.BaseExpression, file: File) -> str | None:
    """On REST, an agent's errors used to arrive as HTTP errors. They now have their own classes."""
    if (
        file.facts.symbol(node) != "A2AClientHTTPError"
        or not _is_matched_against(file, node)
        or not file.job.derive(has_rest_client)
    ):
        return None
    # A2AError would take from the other handler what is meant for it.
    if _names_agent_errors(file):
        file.differs(node, "on REST, an agent's errors are no longer HTTP errors")
        return None
    if file.job.derive(transports) != {"HTTP+JSON"}:
        file.differs(node, "this now catches an agent's errors on every transport, not only REST")
    return file.sdk("A2AError")


@RULE.on(cst.Tuple)
def caught_together(node: cst.Tuple, file: File) -> str | None:
    errors = [file.facts.symbol(element.value) for element in node.elements]
    if not changes.CLIENT_ERRORS.intersection(errors):
        return None
    members = list(
        dict.fromkeys(
            "*" * (error == "A2AClientJSONRPCError" or _is_narrowed(file, e.value))
            + file.code(e.value)
            for error, e in zip(errors, node.elements, strict=True)
        )
    )
    if len(members) == 1 and file.index.field(node) == "type":
        return members[0].lstrip("*")
    return f"({', '.join(members)}{',' * (len(members) == 1)})"


@RULE.on(cst.Try)
def handler_order(node: cst.Try, file: File) -> cst.Try | None:
    """A timeout is now a kind of transport error, so its handler has to come first."""
    classes = [alternatives(h.type) if h.type else [] for h in node.handlers]
    caught = [{file.facts.symbol(c) for c in each if not _is_narrowed(file, c)} for each in classes]
    broad = [i for i, names in enumerate(caught) if names & changes.TRANSPORT_ERRORS]
    wide = [i for i, names in enumerate(caught) if names & {"A2AClientError", "ServerError"}]
    for shadowed in (*broad[1:], *wide[1:]):
        file.manual(
            node.handlers[shadowed],
            "an earlier handler now catches these errors too; merge the two",
        )
    timeout = next((i for i, names in enumerate(caught) if "A2AClientTimeoutError" in names), None)
    methods = (file.facts.sdk_method(call) for call in find(node.body, cst.Call))
    is_widened = broad and timeout is None and "A2AClientError" not in caught[broad[0]]
    if is_widened and any(m and m.owner != "A2ACardResolver" for m in methods):
        file.differs(node.handlers[broad[0]], "this now catches timeouts and malformed replies too")
    if not broad or timeout is None or timeout <= broad[0]:
        return None
    rewritten = file.with_children_rewritten(node)
    handlers = list(rewritten.handlers)
    handlers.insert(broad[0], handlers.pop(timeout))
    return rewritten.with_changes(handlers=handlers)
