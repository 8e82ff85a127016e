"""Whether code runs only when an HTTP request failed, or only when it succeeded."""

from http import HTTPStatus

import libcst as cst

from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.syntax import walk
from a2a_codemods.analysis.values import Function, Wire, has, pick

_FLAGS = {
    **dict.fromkeys(["ok", "is_success"], False),
    **dict.fromkeys(["is_error", "is_client_error", "is_server_error"], True),
}
# What a status is compared with, by < or >, to tell an error.
_BOUNDS = (299, 300, 399, 400)


def has_failed(facts: Facts, node: cst.CSTNode) -> bool | None:
    """What the nearest test of a reply's status says of it here; None if there is no such test."""
    for inner in facts.index.lineage(node):
        parent, field, _ = facts.index.places[inner]
        if not isinstance(parent, cst.If | cst.IfExp) or field == "test":
            continue
        if (failed := _outcome(parent.test, holds=field == "body")) is not None:
            is_of_a_reply = any(_is_reply(facts, part) for part in walk(parent.test))
            # After a retry, the test is about another reply.
            sends_again = any(_is_sent(facts, call) for call in facts.index.find(inner, cst.Call))
            return failed if is_of_a_reply and not sends_again else None
    return None


def _is_reply(facts: Facts, node: cst.CSTNode) -> bool:
    return any(value.encoded for value in pick(facts.type_of(node), Wire))


def _is_sent(facts: Facts, call: cst.Call) -> bool:
    """Whether a call sends a request, or gets the reply to one from a function that does."""
    is_own = has(facts.type_of(call.func), Function)
    return call in facts.requests or (is_own and has(facts.contents(facts.type_of(call)), Wire))


def _outcome(test: cst.BaseExpression, *, holds: bool) -> bool | None:
    match test:
        case cst.UnaryOperation(operator=cst.Not()):
            return _outcome(test.expression, holds=not holds)
        case cst.Attribute(attr=cst.Name(value=flag)) if flag in _FLAGS:
            return _FLAGS[flag] == holds
        case cst.Comparison(
            left=cst.Attribute(attr=cst.Name(value="status_code" | "status")),
            comparisons=[cst.ComparisonTarget(operator=operator, comparator=cst.Integer() as code)],
        ):
            if isinstance(operator, cst.Equal | cst.NotEqual):
                is_equal = isinstance(operator, cst.Equal) == holds
                if is_equal:
                    return code.evaluated_value >= HTTPStatus.BAD_REQUEST
                return True if code.evaluated_value == HTTPStatus.OK else None
            if code.evaluated_value in _BOUNDS:
                return isinstance(operator, cst.GreaterThan | cst.GreaterThanEqual) == holds
    return None
