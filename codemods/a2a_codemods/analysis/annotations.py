"""Turns annotations, the user's and the SDK's, into types."""

import functools
from collections.abc import Callable, Hashable
from typing import cast

import libcst as cst

from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.syntax import alternatives, is_name, text_of
from a2a_codemods.analysis.values import (
    ANYTHING,
    BOOL,
    FLOAT,
    FOREIGN,
    ITEMS,
    NONE,
    NOT_JSON,
    NOT_JSON_CLASSES,
    NUMBER,
    STR,
    UNKNOWN,
    Box,
    Class,
    Envelope,
    External,
    Instance,
    Sdk,
    SdkName,
    Text,
    Type,
    Unread,
    Value,
    Wire,
    boxes,
    only,
    pick,
    sdk_names,
    union,
)
from a2a_codemods.sdk.facts import OLD

_SIMPLE = {
    "None": NONE,
    "NoReturn": UNKNOWN,
    "Self": UNKNOWN,
    "Callable": UNKNOWN,
    "TypeAlias": UNKNOWN,
    "Final": UNKNOWN,
    "type": UNKNOWN,
    "str": STR,
    "Literal": STR,
    "int": NUMBER,
    "float": FLOAT,
    "bool": BOOL,
    "Any": ANYTHING,
    "object": ANYTHING,
}
_CONTAINERS = {
    **dict.fromkeys(["list", "List", "Sequence", "MutableSequence", "Collection"], "list"),
    **dict.fromkeys(["deque", "Deque", "Queue", "ContextVar"], "list"),
    **dict.fromkeys(["set", "Set", "frozenset", "FrozenSet"], "set"),
    **dict.fromkeys(["dict", "Dict", "Mapping", "MutableMapping", "defaultdict"], "dict"),
    **dict.fromkeys(["DefaultDict", "OrderedDict"], "dict"),
    **dict.fromkeys(["tuple", "Tuple"], "tuple"),
    **{
        f"{prefix}{name}": "iterator"
        for prefix in ("", "Async")
        for name in ("Iterable", "Iterator", "Generator")
    },
}
# Forms that mean the same as their first argument, for our purposes.
_TRANSPARENT = {"Annotated", "Awaitable", "ClassVar", "Final", "Future", "NotRequired", "Required"}


class Annotations:
    """Reads annotations. `resolve` says what a name or dotted name in one refers to."""

    def __init__(self, facts: Facts, resolve: Callable[[cst.BaseExpression], Type]) -> None:
        self.facts = facts
        self.resolve = resolve

    def read(self, node: cst.BaseExpression) -> Type:
        if is_name(node, "None"):
            return NONE
        if isinstance(node, cst.BinaryOperation):
            return union(self.read(member) for member in alternatives(node) if member is not node)
        if isinstance(node, cst.Subscript):
            return self._generic(node)
        if isinstance(node, cst.SimpleString):
            return self.read(quoted) if (quoted := self._unquote(node)) else UNKNOWN
        return union(self.instance_of(value, node) for value in self.resolve(node))

    def instance_of(self, value: Value, origin: Hashable) -> Type:
        match value:
            case SdkName(name) if OLD[name].kind == "alias":
                return sdk_type(self.facts, OLD[name].type)
            case SdkName(name):
                return only(Sdk(name))
            case Envelope(name):
                return only(Envelope(name))
            case Class(scope):
                return only(Instance(scope))
            case Box("namedtuple", maker):
                return only(Box("tuple", maker))
            case Box("alias" | "tuple"):
                held = self.facts.read(value, ITEMS)
                if value.kind == "alias":
                    return held
                return union(self.instance_of(v, origin) for v in held if not isinstance(v, Box))
            case External(dotted) if (name := dotted.rpartition(".")[2]) in _CONTAINERS:
                return only(Box(_CONTAINERS[name], origin))
            case External(dotted) if dotted in NOT_JSON_CLASSES:
                return FOREIGN | NOT_JSON
            case External(dotted):
                return _SIMPLE.get(dotted.rpartition(".")[2], FOREIGN)
            case Unread():
                return only(value)
        return UNKNOWN

    def _generic(self, node: cst.Subscript) -> Type:
        form = self.resolve(node.value)
        indexes = [e.slice.value for e in node.slice if isinstance(e.slice, cst.Index)]
        names = [value.dotted.rpartition(".")[2] for value in pick(form, External)]
        name = names[0] if names else ""
        if name == "Literal":
            return union(map(self.resolve, indexes))
        if name == "Annotated":
            indexes = indexes[:1]
        arguments = [self.read(i) for i in indexes if not isinstance(i, cst.Ellipsis | cst.List)]
        for listed in (i for i in indexes if isinstance(i, cst.List)):
            for element in listed.elements:
                self.read(element.value)
        if not arguments:
            return UNKNOWN
        if name in ("Optional", "Union"):
            return union(arguments) | (NONE if name == "Optional" else UNKNOWN)
        if name in _TRANSPARENT or name == "Coroutine":
            return arguments[-1]
        if name == "Counter":
            return self.facts.box("dict", node, NUMBER, keys=arguments[0])
        match _CONTAINERS.get(name):
            case "dict":
                return self.facts.box("dict", node, arguments[-1], keys=arguments[0])
            case "tuple" if len(arguments) == len(indexes):
                for position, held in enumerate(arguments):
                    self.facts.store(Box("tuple", node), position, held)
                return only(Box("tuple", node))
            case str(kind):
                return self.facts.box(kind, node, arguments[0])
        return union(self.instance_of(value, node) for value in form)

    def _unquote(self, node: cst.SimpleString) -> cst.BaseExpression | None:
        if node not in self.facts.quoted and node in self.facts.index.places:
            try:
                expression = cst.parse_expression(text_of(node) or "")
            except cst.ParserSyntaxError:
                return None
            self.facts.index.add(expression)
            place = self.facts.index.places[node]
            self.facts.index.places[expression] = place
            self.facts.quoted[node] = expression
        return self.facts.quoted.get(node)


def literal_choices(facts: Facts, node: cst.CSTNode) -> list[cst.BaseExpression]:
    """What a `Literal[...]`, or an alias of one, lists. Any other annotation lists nothing."""
    if len(aliases := boxes(facts.type_of(node), "alias")) == 1:
        origin = aliases[0].origin
        node = origin.value if isinstance(origin, cst.TypeAlias) else cast(cst.CSTNode, origin)
    if not isinstance(node, cst.Subscript) or not facts.external(node.value).endswith(".Literal"):
        return []
    return [each.slice.value for each in node.slice if isinstance(each.slice, cst.Index)]


def sdk_type(facts: Facts, spelling: str) -> Type:
    """The type that an annotation in the SDK's recorded facts stands for."""
    if spelling not in facts.sdk_types:
        annotations = Annotations(facts, _resolve_sdk_name)
        facts.sdk_types[spelling] = annotations.read(_parse(spelling)) - ANYTHING
    return facts.sdk_types[spelling]


def refine(declared: Type, actual: Type) -> Type:
    """The type of something that is annotated as one thing and is given another."""
    if not declared or declared >= ANYTHING:
        return declared | actual
    if declared - NONE == STR:
        # An enum that is given to a `str` is turned into its text on the way.
        return declared | set(pick(actual, Text)) | set(pick(actual, Wire))
    if any(OLD[name].kind == "enum" for name in sdk_names(declared)):
        return declared | (actual & NONE)
    return declared | (actual - FOREIGN - ANYTHING).difference(pick(actual, Unread))


_parse = functools.cache(cst.parse_expression)


def _resolve_sdk_name(node: cst.BaseExpression) -> Type:
    if not isinstance(node, cst.Name):
        return STR
    return only(SdkName(node.value) if node.value in OLD else External(node.value))
