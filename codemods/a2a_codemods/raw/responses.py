"""Goes through each use of a reply that is still an HTTP response, its text or one of its lines."""

import functools
import re

import libcst as cst

from a2a_codemods.analysis import wire
from a2a_codemods.analysis.syntax import is_name, items_of, method_name, receiver
from a2a_codemods.analysis.uses import compared_with, is_diagnostic, is_logged, is_tested
from a2a_codemods.analysis.values import Function, Text, Wire, has, pick
from a2a_codemods.raw.boundary import is_parse, reply_converters
from a2a_codemods.raw.exits import is_on_error_path, is_output, leaves_the_project, obstacle
from a2a_codemods.raw.plan import Client, Plan
from a2a_codemods.raw.reads import key_read
from a2a_codemods.rewrite.file import File
from a2a_translator import vocabulary

_SSE_WORDS = ("", "data", "event", "DONE", "[DONE]")
_BODY_METHODS = ("text", "read", "aread")
# What takes a reply's text and does not hand it back to be parsed.
_CONSUMERS = re.compile(r"(model_)?validate_json|parse_raw|from_json|write\w*|\w*Response")
_LINE_METHODS = ("iter_lines", "aiter_lines", "splitlines")


def plan_response(plan: Plan, node: cst.CSTNode, wires: list[Wire]) -> None:
    facts = plan.facts
    clients = {plan.client(value.request) for value in wires}
    parent = facts.index.parent(node)
    if isinstance(parent, cst.Attribute) and parent.attr.value in ("status_code", "status"):
        if any(facts.requests[value.request].rest for value in wires):
            _status(plan, parent, clients)
    elif all(value.shape == "Problem" for value in wires) or (
        is_output(plan, node) and is_on_error_path(facts, node)
    ):
        return
    elif what := _dependence(plan, node):
        # REST's 0.3 cannot be told from its 1.0, so it must not be converted a second time.
        is_rest = any(facts.requests[value.request].rest for value in wires)
        if not is_rest and (text := _text_in(plan, node)):
            names = reply_converters(facts, (value.request for value in wires))
            plan.edit(clients, text, functools.partial(_converted, node=text, names=names))
            # The text may yet be parsed, by the code that parses other replies.
            clients = {client.reads for client in clients}
        plan.refuse(clients, obstacle(plan, node, what))


def _dependence(plan: Plan, node: cst.CSTNode) -> str | None:
    """How this use depends on the reply being 0.3, if it does."""
    facts = plan.facts
    if is_output(plan, node) or leaves_the_project(plan, node):
        return "passes on the 0.3 JSON"
    if (read := key_read(facts, node)) and read.key.strip(" :\r\n") not in _SSE_WORDS:
        return "searches the reply's text"
    call = facts.index.call_taking(facts.index.climb(node, cst.Element, cst.Tuple))
    if not call or is_parse(facts, call) or has(facts.type_of(call.func), Function):
        return None
    name = wire.sender_name(facts, call)
    is_searched = facts.external(call.func).startswith("re.")
    if facts.sdk_method(call) or is_searched or name == "execute" or _CONSUMERS.fullmatch(name):
        return None if is_diagnostic(facts, node) else "reads the 0.3 JSON"
    return None


def _text_in(plan: Plan, node: cst.CSTNode) -> cst.CSTNode | None:
    """The one whole body or line that this expression is, or is made from."""
    if _is_text(plan, node):
        return node
    pieces: list[cst.BaseExpression] = []
    if isinstance(node, cst.BinaryOperation):
        pieces = [node.left, node.right]
    elif isinstance(node, cst.Subscript):
        pieces = [node.value]
    elif isinstance(node, cst.Call) and plan.facts.external(node.func).startswith("re."):
        pieces = [arg.value for arg in node.args]
    pieces = [piece for piece in pieces if has(plan.facts.type_of(piece), Wire)]
    return _text_in(plan, pieces[0]) if len(pieces) == 1 else None


def _is_text(plan: Plan, node: cst.CSTNode) -> bool:
    """Whether this is surely a whole body or a whole line, and not the response itself."""
    if not isinstance(node, cst.Name):
        return _is_body(node)
    index = plan.facts.index
    uses = (n for n in index.find(index.scope(node), cst.Name) if is_name(n, node.value))
    bindings = [index.parent(use) for use in uses if index.field(use) == "target"]
    return bool(bindings) and all(
        method_name(each.iter) in _LINE_METHODS
        if isinstance(each, cst.For | cst.CompFor)
        else _is_body(getattr(index.parent(each), "value", each))
        for each in bindings
    )


def _is_body(node: cst.CSTNode) -> bool:
    match node:
        case cst.Await():
            return _is_body(node.expression)
        case cst.Attribute(attr=cst.Name(value="text" | "content")):
            return True
        case cst.Call() if method_name(node) in ("decode", "strip"):
            return _is_body(receiver(node))
    return method_name(node) in _BODY_METHODS


def _converted(file: File, node: cst.CSTNode, names: list[str]) -> str:
    return file.call(file.support("v03_text"), file.rest(node), *map(file.support, names))


def _status(plan: Plan, node: cst.Attribute, clients: set[Client]) -> None:
    """1.0 answers 400 to errors that had statuses of their own."""
    facts = plan.facts
    if is_logged(facts, node) or is_tested(facts, node):
        return
    other = compared_with(facts, node)
    literals = (items_of(other) or [other]) if other else []
    codes = {each.evaluated_value for each in literals if isinstance(each, cst.Integer)}
    changed = {error.old_http for error in vocabulary.ERRORS if error.old_http != error.http}
    if literals and len(codes) == len(literals) and codes.isdisjoint(changed - {404}):
        return
    calls = [value.request for value in pick(facts.type_of(node.value), Wire)]
    if all(_only_looks_up(plan, call) for call in calls):
        return
    is_streamed = any(op.streams for call in calls for op in facts.requests[call].operations)
    if node.attr.value == "status_code" and not is_streamed:
        response = node.value
        plan.edit(clients, node, lambda f: f"{f.support('v03_status')}({f.code(response)})")
    else:
        plan.note(clients, node, "1.0 answers 400 where 0.3 answered 409, 415, 422 or 501")


def _only_looks_up(plan: Plan, call: cst.Call) -> bool:
    """Whether a request names a task and nothing else, and so can fail only with 404."""
    request = plan.facts.requests[call]
    has_query = any("?" in url.value for url in pick(request.url, Text)) or any(
        arg.star or is_name(arg.keyword, "params") for arg in call.args
    )
    return request.operations == {vocabulary.GET_TASK} and not has_query
