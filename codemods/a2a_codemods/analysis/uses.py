"""What the surrounding code does with an expression's value."""

import enum
import re

import libcst as cst

from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.syntax import find, is_name, method_name, receiver
from a2a_codemods.analysis.values import DECLARED, FOREIGN, NONE, STR, UNKNOWN, Function, Type, pick

_LOG_METHODS = re.compile(r"debug|info|warn(ing)?|error|exception|critical|log")
_PRINTERS = {
    "print",
    "str",
    "repr",
    "format",
    "pprint.pprint",
    "pprint.pformat",
    "rich.print",
    "click.echo",
    "flask.render_template",
    "flask.render_template_string",
}
_TEMPLATE_METHODS = ("substitute", "safe_substitute", "render", "render_async", "TemplateResponse")
_INSPECTORS = {"len", "list", "tuple", "set", "sorted", "reversed", "enumerate", "zip", "iter"}
# The expressions that make a container out of other expressions.
SPELLED_OUT = (cst.List, cst.Tuple, cst.Set, cst.Dict, cst.ListComp, cst.SetComp, cst.DictComp)
MUTATORS = {
    *("append", "extend", "insert", "remove", "pop", "clear", "sort", "reverse"),
    *("update", "setdefault", "popitem"),
}


class Use(enum.Enum):
    TESTED = "only its truth matters"
    NONE_TESTED = "compared with None"
    DEFAULTED = "the left side of an `or`"
    COMPARED = "compared with something else"
    INSPECTED = "subscripted, looped over, or asked for an attribute"
    WRITTEN = "assigned to or deleted"
    GIVEN_TO_SDK = "passed to an SDK field or parameter"
    SHOWN = "turned into text"
    PASSED_ON = "stored, returned or passed to a function"


def use_of(facts: Facts, node: cst.CSTNode) -> Use:
    parent, field, _ = facts.index.places[node]
    if node in facts.slots:
        return Use.GIVEN_TO_SDK
    if is_written(facts, node):
        return Use.WRITTEN
    if is_tested(facts, node):
        return Use.TESTED
    if field == "iter" or (field == "value" and isinstance(parent, cst.Attribute | cst.Subscript)):
        return Use.INSPECTED
    if (other := compared_with(facts, node)) is not None:
        if is_name(other, "None"):
            return Use.PASSED_ON if isinstance(parent, cst.Arg) else Use.NONE_TESTED
        return Use.INSPECTED if is_searched(facts, node) else Use.COMPARED
    if field == "left" and isinstance(getattr(parent, "operator", None), cst.Or):
        return Use.DEFAULTED
    if facts.calls(facts.index.call_taking(node), *_INSPECTORS):
        return Use.INSPECTED
    if isinstance(parent, cst.Arg) and parent.star:
        return Use.INSPECTED
    if isinstance(parent, cst.StarredElement | cst.StarredDictElement):
        return Use.INSPECTED
    if (outer := outermost(facts, node)) is not node and outer in facts.slots:
        return Use.GIVEN_TO_SDK
    return Use.SHOWN if is_shown(facts, outer) else Use.PASSED_ON


def outermost(facts: Facts, node: cst.CSTNode) -> cst.CSTNode:
    """The largest expression that may evaluate to this one, as `a if c else b` does to `a`."""
    parent, field, _ = facts.index.places[node]
    is_branch = isinstance(parent, cst.IfExp) and field != "test"
    if is_branch or isinstance(parent, cst.BooleanOperation):
        return outermost(facts, parent)
    return node


def is_written(facts: Facts, node: cst.CSTNode) -> bool:
    parent, field, _ = facts.index.places[node]
    if type(parent) is cst.Element:
        return is_written(facts, facts.index.parent(parent))
    return field == "target" or type(parent) is cst.AsName


def is_tested(facts: Facts, node: cst.CSTNode) -> bool:
    parent, field, _ = facts.index.places[node]
    if isinstance(parent, cst.BooleanOperation):
        return is_tested(facts, parent)
    if isinstance(parent, cst.UnaryOperation):
        return isinstance(parent.operator, cst.Not)
    if field == "elt":
        return facts.calls(facts.index.call_taking(parent), "any", "all")
    return field in ("test", "guard") or facts.calls(facts.index.call_taking(node), "bool")


def compared_with(facts: Facts, node: cst.CSTNode) -> cst.BaseExpression | None:
    """The other side of the comparison that this expression is one side of."""
    parent = facts.index.parent(node)
    if isinstance(parent, cst.Comparison):
        return parent.comparisons[0].comparator
    if isinstance(parent, cst.ComparisonTarget):
        return cst.ensure_type(facts.index.parent(parent), cst.Comparison).left
    call = facts.index.call_taking(node)
    if call and method_name(call) in ("assertEqual", "assertNotEqual") and len(call.args) > 1:
        sides = [arg.value for arg in call.args[:2]]
        return next((side for side in sides if side is not node), None) if node in sides else None
    return None


def is_searched(facts: Facts, node: cst.CSTNode) -> bool:
    """Whether this is the right side of an `in` test."""
    parent = facts.index.parent(node)
    return isinstance(parent, cst.ComparisonTarget) and isinstance(
        parent.operator, cst.In | cst.NotIn
    )


def is_mutated(facts: Facts, node: cst.CSTNode) -> bool:
    """Whether this very use changes the container: `x[k] = v`, `del x[k]` or `x.append(v)`."""
    parent, field, _ = facts.index.places[node]
    if isinstance(parent, cst.Subscript) and field == "value":
        return is_written(facts, parent)
    called = facts.index.method_call_on(node)
    return called is not None and called[0] in MUTATORS


def is_shown(facts: Facts, node: cst.CSTNode) -> bool:
    """Whether the value is turned into text, by itself or within a literal container."""
    parent, field, _ = facts.index.places[node]
    if isinstance(parent, cst.BaseElement | cst.BaseDictElement):
        return is_shown(facts, facts.index.parent(parent))
    if type(parent) in SPELLED_OUT:
        return is_shown(facts, parent)
    if isinstance(parent, cst.FormattedStringExpression):
        return True
    if isinstance(parent, cst.BinaryOperation):
        return field == "right" and isinstance(parent.operator, cst.Modulo)
    call = facts.index.call_taking(node)
    if not call or pick(facts.type_of(call.func), Function):
        return False
    if method_name(call) in ("format", "format_map"):
        return facts.type_of(receiver(call)) >= STR
    if method_name(call) in _TEMPLATE_METHODS:
        return facts.type_of(receiver(call)) >= FOREIGN
    return facts.calls(call, *_PRINTERS) or method_name(call) == "print" or _logs(call)


def is_logged(facts: Facts, node: cst.CSTNode) -> bool:
    """Whether the value ends up in a log line or a failed assertion's text, which nothing reads."""
    return any(
        (_logs(outer) and not facts.prints_its_log) or facts.index.field(outer) == "msg"
        for outer in facts.index.lineage(node)
    )


def is_diagnostic(facts: Facts, node: cst.CSTNode) -> bool:
    """Whether the value is only logged, or worked into the text of an exception."""
    return is_logged(facts, node) or facts.index.enclosing(node, cst.Raise) is not None


def _logs(node: cst.CSTNode) -> bool:
    return _LOG_METHODS.fullmatch(method_name(node) or "") is not None


def is_dispatched_on(facts: Facts, node: cst.CSTNode, call: cst.Call) -> bool:
    """Whether the class of this argument decides which function the call runs."""
    functions = pick(facts.type_of(call.func), Function)
    return call.args[0].value is node and any(each.scope.is_generic for each in functions)


def is_serialized(facts: Facts, node: cst.CSTNode) -> bool:
    """Whether the value is given to something that writes it as JSON."""
    call = facts.index.call_taking(node)
    function = facts.external(call.func) if call else ""
    keyword = getattr(facts.index.parent(node), "keyword", None)
    return function.endswith(("json.dumps", "json.dump", "JSONResponse")) or is_name(
        keyword, "json"
    )


def declared_destination(facts: Facts, node: cst.CSTNode) -> Type:
    """The annotation of the parameter, variable or return value that this value goes to."""
    parent = facts.index.parent(node)
    holder: object = facts.parameters.get(node)
    if isinstance(parent, cst.AnnAssign) and parent.value is node:
        holder = parent
    elif isinstance(parent, cst.Return):
        holder = facts.scopes.get(facts.index.scope(parent))
    return facts.read(holder, DECLARED) - NONE if holder else UNKNOWN


def handlers_around(facts: Facts, node: cst.CSTNode) -> set[str]:
    """The names of the exceptions that are caught or expected around this code."""
    caught: list[cst.CSTNode] = []
    for inner in facts.index.lineage(node):
        parent, field, _ = facts.index.places[inner]
        if isinstance(inner, cst.FunctionDef):
            break
        if isinstance(parent, cst.Try) and field == "body":
            caught += [handler.type for handler in parent.handlers if handler.type]
        elif isinstance(parent, cst.With) and field == "body":
            caught += [item.item for item in parent.items]
    return {name.value for found in caught for name in find(found, cst.Name)}
