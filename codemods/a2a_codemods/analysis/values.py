"""What an expression can be.

A `Type` is a set of alternatives. The empty set means that nothing is known, which is not the
same as `FOREIGN`: a value known to come from some other library.
"""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias, TypeVar

import libcst as cst
from msgspec import Struct


class Value(Struct, frozen=True, cache_hash=True):
    """One alternative."""


Type: TypeAlias = frozenset[Value]
SomeValue = TypeVar("SomeValue", bound=Value)


@dataclass(eq=False)
class Scope:
    """A module, class or function. Its variables live in the cells `(scope, name)`."""

    node: cst.Module | cst.ClassDef | cst.FunctionDef | cst.Lambda
    path: Path
    parent: "Scope | None" = None
    names: set[str] = field(default_factory=set)
    # Names declared global or nonlocal.
    borrowed: set[str] = field(default_factory=set)
    decorators: set[str] = field(default_factory=set)

    @property
    def is_class(self) -> bool:
        return isinstance(self.node, cst.ClassDef)

    @property
    def is_generic(self) -> bool:
        """Whether this function chooses another by the class of its first argument."""
        return not self.decorators.isdisjoint(("singledispatch", "singledispatchmethod"))

    @property
    def owner(self) -> "Scope | None":
        """The class that this function is a method of."""
        return self.parent if self.parent and self.parent.is_class else None


class Plain(Value, frozen=True):
    """A value whose details do not matter: a str, a number, None."""

    name: str


class Text(Value, frozen=True):
    """A string literal that means something on the wire, such as a method name or a route."""

    node: cst.SimpleString | cst.FormattedString
    value: str


class Sdk(Value, frozen=True):
    """An instance of a 0.3 SDK class. Some remember the call that made them, for its arguments."""

    name: str
    made_by: cst.Call | None = None


class SdkName(Value, frozen=True):
    """A 0.3 SDK class, function or constant itself."""

    name: str


class Envelope(Value, frozen=True):
    """A JSON-RPC request or response, or its class, in a project that keeps them."""

    name: str
    is_class: bool = False


class External(Value, frozen=True):
    """A module, or something in one, from outside the project. Builtins have no dot."""

    dotted: str


class Module(Value, frozen=True):
    path: Path


class Unread(Value, frozen=True):
    """Anything out of a project module that has not been worth parsing so far."""

    path: Path


class Function(Value, frozen=True):
    scope: Scope
    # How many of its first parameters already have a value, as `self` has in a bound method.
    bound: int = 0
    # Whether this is the function as its decorator sees it.
    undecorated: bool = False


class Class(Value, frozen=True):
    scope: Scope


class Instance(Value, frozen=True):
    scope: Scope


class Method(Value, frozen=True):
    """A method of an SDK class, not yet called."""

    owner: str
    name: str


class Box(Value, frozen=True):
    """A container, known by where it was made. What it holds is in the cells `(box, key)`.

    Beside list, tuple, set, dict and iterator, the kinds are `repeated` and `map` for a model's
    own containers, `future`, `json` for what json.dumps made, `parsed` for what json.loads made,
    `alias` for a type alias, `adapter` for pydantic's TypeAdapter, `raised` for what pytest.raises
    gives, `getter` for an attrgetter or itemgetter, `adder` for a list's `append` that is passed
    around, `bound` for a `partial` of an SDK name, `applied` for one with positional arguments,
    and `namedtuple` for such a class.
    """

    kind: str
    origin: Hashable


class Json(Value, frozen=True):
    """Free-form JSON read out of a model's `metadata` or `data`, or a piece of it."""

    origin: cst.CSTNode
    nested: bool = False


class Mock(Value, frozen=True):
    node: cst.Call


class Wire(Value, frozen=True):
    """JSON that a hand-written `request` got from an agent, or a piece of it.

    While `encoded`, it is still the HTTP response, its text or one of its lines.
    """

    shape: str
    request: cst.Call
    encoded: bool = False


def only(*values: Value) -> Type:
    return frozenset(values)


def union(types: Iterable[Type]) -> Type:
    return frozenset().union(*types)


# These run several times for each expression, where a comprehension costs more than its work.
def pick(type_: Type, kind: type[SomeValue]) -> list[SomeValue]:
    found = []
    for value in type_:
        if type(value) is kind:
            found.append(value)
    return found


def has(type_: Type, *kinds: type[Value]) -> bool:
    return bool(type_) and not {*map(type, type_)}.isdisjoint(kinds)


def boxes(type_: Type, *kinds: str) -> list[Box]:
    found = pick(type_, Box)
    return found and [box for box in found if box.kind in kinds]


def sdk_names(type_: Type) -> set[str]:
    found = pick(type_, Sdk)
    return {value.name for value in found} if found else set()


def is_a2a(value: Value) -> bool:
    return isinstance(value, (Sdk, Json, Wire, Text, Envelope))


def is_vague(type_: Type) -> bool:
    """Whether the value could be anything, for all that is known."""
    return not type_ - ANYTHING - NONE


UNKNOWN: Type = frozenset()
NONE = only(Plain("None"))
STR = only(Plain("str"))
NUMBER = only(Plain("number"))
# A float that may be whole, such as 2.0, and one that is known not to be.
FLOAT = NUMBER | only(Plain("float"))
FRACTION = NUMBER | only(Plain("fraction"))
BOOL = only(Plain("bool"))
FOREIGN = only(Plain("foreign"))
# A library's object that JSON cannot hold, such as a date.
NOT_JSON = only(Plain("not json"))
NOT_JSON_CLASSES = {
    *("datetime.date", "datetime.datetime", "datetime.time", "datetime.timedelta"),
    *("decimal.Decimal", "fractions.Fraction", "pathlib.Path", "uuid.UUID", "bytes"),
}
# Annotated `Any`, so there may be callers with anything at all.
ANYTHING = only(Plain("any"))

# The context of a click or typer command. It holds the `obj` that all commands share.
COMMAND_CONTEXT = Box("context", "command")

# Keys of a box's cells, beside its string keys and tuple positions.
ITEMS = ("items",)
KEYS = ("keys",)
# What a dict holds under keys that are not literals.
UNKEYED = ("unkeyed",)
# Keys of a scope's cells, beside its variables.
RETURNS = ("returns",)
BASES = ("bases",)
SUBCLASSES = ("subclasses",)
WRAPPERS = ("wrappers",)
# The functions that a singledispatch one chooses from.
REGISTERED = ("registered",)
# Grows as a class is found to have more attributes, so that whoever listed them does so again.
ATTRIBUTES = ("attributes",)
# Set for a path once its module is parsed, so that whoever wanted it is analysed again.
LOADED = ("loaded",)
STARS = ("star imports",)
# The SDK model that a mock is used as.
STANDS_FOR = ("stands for",)
# The cell of a parameter that holds its annotation, and the one that holds what callers pass.
DECLARED = ("declared",)
GIVEN = ("given",)
