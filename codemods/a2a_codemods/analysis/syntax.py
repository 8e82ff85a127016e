"""Quick ways around a libcst tree.

libcst's own visitors rebuild every node, whitespace included. Walking only the fields that can
hold code is several times cheaper, and the analysis needs nothing more.
"""

import dataclasses
import functools
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import libcst as cst

Node = TypeVar("Node", bound=cst.CSTNode)

_LAYOUT = re.compile(
    r".*whitespace.*|.*lines.*|[lr](par|brace|bracket)|.*(comma|colon)|header|footer|dot|equal"
    r"|operator|asynchronous|relative|separator"
)
_SEQUENCES = (tuple, list)
_LEAVES = (cst.Name, cst.SimpleString, cst.Integer)


@functools.cache
def code_fields(node_type: type[cst.CSTNode]) -> tuple[str, ...]:
    if node_type in _LEAVES:
        return ()
    names = (field.name for field in dataclasses.fields(node_type))
    return tuple(name for name in names if not _LAYOUT.fullmatch(name))


def children(node: cst.CSTNode) -> list[tuple[str, cst.CSTNode]]:
    found: list[tuple[str, cst.CSTNode]] = []
    for field in code_fields(type(node)):
        if (value := getattr(node, field)) is None:
            continue
        if type(value) in _SEQUENCES:
            for item in value:
                found.append((field, item))
        elif hasattr(value, "with_changes"):
            found.append((field, value))
    return found


def walk(node: cst.CSTNode) -> Iterator[cst.CSTNode]:
    pending = [node]
    while pending:
        node = pending.pop()
        yield node
        pending.extend(reversed([child for _, child in children(node)]))


def find(node: cst.CSTNode, node_type: type[Node]) -> Iterator[Node]:
    return (found for found in walk(node) if type(found) is node_type)


class Place(NamedTuple):
    parent: cst.CSTNode
    field: str
    # Position in a walk of the module, which follows the order of the source.
    order: int


class Index:
    """Where each node of the analysed modules sits."""

    def __init__(self) -> None:
        self.places: dict[cst.CSTNode, Place] = {}
        self._ends: dict[cst.CSTNode, int] = {}
        # The nodes of each class, and the names of each spelling, beside their orders.
        self._listed: dict[type | str, tuple[list[int], list[Any]]] = defaultdict(lambda: ([], []))

    def add(self, root: cst.CSTNode) -> None:
        places, listed = self.places, self._listed

        def visit(node: cst.CSTNode, parent: cst.CSTNode, field: str) -> None:
            order = len(places)
            places[node] = Place(parent, field, order)
            orders, nodes = listed[type(node)]
            orders.append(order)
            nodes.append(node)
            if type(node) is cst.Name:
                orders, nodes = listed[node.value]
                orders.append(order)
                nodes.append(node)
            else:
                for name, child in children(node):
                    visit(child, node, name)

        visit(root, root, "")

    def end(self, node: cst.CSTNode) -> int:
        """The order of the last node inside this one."""
        if node not in self._ends:
            inner = children(node)
            self._ends[node] = self.end(inner[-1][1]) if inner else self.order(node)
        return self._ends[node]

    def find(self, root: cst.CSTNode, node_type: type[Node]) -> list[Node]:
        """The nodes of one class within a node, found without walking it."""
        return self._within(root, node_type)

    def named(self, root: cst.CSTNode, spelling: str) -> list[cst.Name]:
        """The names of one spelling within a node, those of attributes and keywords included."""
        return self._within(root, spelling)

    def _within(self, root: cst.CSTNode, key: type | str) -> list[Any]:
        orders, nodes = self._listed[key]
        return nodes[bisect_left(orders, self.order(root)) : bisect_right(orders, self.end(root))]

    def parent(self, node: cst.CSTNode) -> cst.CSTNode:
        return self.places[node].parent

    def field(self, node: cst.CSTNode) -> str:
        return self.places[node].field

    def order(self, node: cst.CSTNode) -> int:
        return self.places[node].order

    def lineage(self, node: cst.CSTNode) -> Iterator[cst.CSTNode]:
        """The node, then its ancestors up to the module."""
        yield node
        while (parent := self.places[node].parent) is not node:
            yield (node := parent)

    def enclosing(self, node: cst.CSTNode, node_type: type[Node]) -> Node | None:
        while type(node) is not node_type:
            if (parent := self.places[node].parent) is node:
                return None
            node = parent
        return node

    def climb(self, node: cst.CSTNode, *through: type[cst.CSTNode]) -> cst.CSTNode:
        """The outermost node that can be reached by going up through only these classes."""
        return next(n for n in self.lineage(node) if not isinstance(self.parent(n), through))

    def scope(self, node: cst.CSTNode) -> cst.CSTNode:
        """The function or module whose body holds the node."""
        scopes = (cst.FunctionDef, cst.Module)
        return next(n for n in self.lineage(self.parent(node)) if type(n) in scopes)

    def statement(self, node: cst.CSTNode) -> cst.CSTNode:
        """The nearest statement or clause that starts a line, and so can carry a comment."""
        return next(n for n in self.lineage(node) if hasattr(n, "leading_lines"))

    def call_taking(self, node: cst.CSTNode) -> cst.Call | None:
        """The call that has this expression as an argument."""
        argument = self.places[node].parent
        if type(argument) is cst.Arg and type(call := self.parent(argument)) is cst.Call:
            return call
        return None

    def method_call_on(self, node: cst.CSTNode) -> tuple[str, cst.Call] | None:
        """For the `x` of `x.name(...)`: the name and the call."""
        attribute = self.parent(node)
        if type(attribute) is cst.Attribute and self.field(attribute) == "func":
            return attribute.attr.value, cst.ensure_type(self.parent(attribute), cst.Call)
        return None

    def in_annotation(self, node: cst.CSTNode) -> bool:
        return any(type(outer) in (cst.Annotation, cst.TypeParam) for outer in self.lineage(node))


def path_of(node: cst.CSTNode) -> str | None:
    """`a.b[0].c` as text, if the expression is such a path. Reading one twice is harmless."""
    # Exact tests, here and in other hot places: isinstance is slow on libcst's abstract classes.
    if type(node) is cst.Name:
        return node.value
    if type(node) is cst.Attribute and (prefix := path_of(node.value)):
        return f"{prefix}.{node.attr.value}"
    if type(node) is cst.Subscript and (prefix := path_of(node.value)) and (key := key_of(node)):
        if isinstance(key, cst.UnaryOperation):
            key, prefix = key.expression, f"{prefix}[-]"
        if isinstance(key, cst.Name | cst.Integer | cst.SimpleString):
            return f"{prefix}[{key.value}]"
    return None


def base_of(node: cst.BaseExpression) -> cst.BaseExpression:
    """The `a` of `a.b[0].c`."""
    while type(node) is cst.Attribute or type(node) is cst.Subscript:
        node = node.value
    return node


def key_of(node: cst.Subscript) -> cst.BaseExpression | None:
    """The `k` of `x[k]`; None for a slice or several keys."""
    index = node.slice[0].slice
    return index.value if len(node.slice) == 1 and isinstance(index, cst.Index) else None


def raw_text(node: cst.SimpleString) -> str:
    """What stands between the quotes. libcst's `raw_value` is several times slower."""
    quoted = node.value.lstrip("bBrRuU")
    return quoted[3:-3] if quoted.startswith(('"""', "'''")) else quoted[1:-1]


@functools.lru_cache(maxsize=4096)
def text_of(node: cst.CSTNode | None) -> str | None:
    """The value of a string literal."""
    if type(node) is not cst.SimpleString:
        return None
    value = node.evaluated_value if "\\" in node.value else raw_text(node)
    return value if isinstance(value, str) and "b" not in node.prefix else None


def is_name(node: cst.CSTNode | None, *names: str) -> bool:
    return type(node) is cst.Name and node.value in names


def items_of(node: cst.CSTNode | None) -> list[cst.BaseExpression] | None:
    """The items of a list, tuple or set display."""
    if not isinstance(node, cst.List | cst.Tuple | cst.Set):
        return None
    return [element.value for element in node.elements]


def alternatives(node: cst.BaseExpression) -> list[cst.BaseExpression]:
    """The members of `(A, B)` or `A | B`, as isinstance and except take them."""
    if isinstance(node, cst.BinaryOperation) and isinstance(node.operator, cst.BitOr):
        return alternatives(node.left) + alternatives(node.right)
    if isinstance(node, cst.Tuple):
        return [member for element in node.elements for member in alternatives(element.value)]
    return [node]


def entries_of(node: cst.CSTNode | None) -> dict[str, cst.DictElement] | None:
    """The entries of a dict display, if every key is a string literal."""
    if not isinstance(node, cst.Dict):
        return None
    entries = {}
    for element in node.elements:
        if not isinstance(element, cst.DictElement) or (key := text_of(element.key)) is None:
            return None
        entries[key] = element
    return entries


def argument(call: cst.Call, position: int | None, keyword: str = "") -> cst.BaseExpression | None:
    for index, arg in enumerate(call.args):
        if is_name(arg.keyword, keyword) or (index == position and not (arg.keyword or arg.star)):
            return arg.value
    return None


def name_arguments(call: cst.Call, names: Sequence[str]) -> list[tuple[str | None, cst.Arg]]:
    """Pair each argument with its parameter; None for `*` and `**` and for any extra."""
    remaining = iter(names)
    return [
        (None if arg.star else arg.keyword.value if arg.keyword else next(remaining, None), arg)
        for arg in call.args
    ]


def method_name(call: cst.CSTNode) -> str | None:
    if type(call) is cst.Call and type(call.func) is cst.Attribute:
        return call.func.attr.value
    return None


def receiver(call: cst.Call) -> cst.BaseExpression:
    """The `x` of `x.name(...)`."""
    return cst.ensure_type(call.func, cst.Attribute).value


def parameters_of(function: cst.FunctionDef | cst.Lambda) -> list[cst.Param]:
    params = function.params
    return [*params.posonly_params, *params.params, *params.kwonly_params]


def keyed_values(node: object) -> dict[str, cst.BaseExpression]:
    """What a dict display or a `dict(...)` call holds under literal keys."""
    if isinstance(node, cst.Call):
        return {arg.keyword.value: arg.value for arg in node.args if arg.keyword}
    elements = node.elements if isinstance(node, cst.Dict) else ()
    entries = (element for element in elements if isinstance(element, cst.DictElement))
    return {key: entry.value for entry in entries if (key := text_of(entry.key)) is not None}


def is_fully_keyed(node: object) -> bool:
    """Whether `keyed_values` gives all that the dict holds."""
    size = (
        len(node.args)
        if isinstance(node, cst.Call)
        else len(node.elements)
        if isinstance(node, cst.Dict)
        else None
    )
    return size == len(keyed_values(node))


def declared_fields(cls: cst.CSTNode) -> dict[str, cst.AnnAssign]:
    """The annotated names in a class's body, in order."""
    return {
        line.body[0].target.value: line.body[0]
        for line in cst.ensure_type(cls, cst.ClassDef).body.body
        if isinstance(line, cst.SimpleStatementLine)
        and isinstance(line.body[0], cst.AnnAssign)
        and isinstance(line.body[0].target, cst.Name)
    }
