"""The project's classes that are mere rows of named values: dataclasses and their like."""

import libcst as cst

from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.syntax import argument, declared_fields, items_of, text_of
from a2a_codemods.analysis.values import (
    UNKNOWN,
    Box,
    External,
    Instance,
    Scope,
    Type,
    only,
    pick,
    union,
)

_RECORD_MAKERS = (
    "dataclasses.",
    "pydantic.",
    "typing.NamedTuple",
    "typing.TypedDict",
    "typing_extensions.TypedDict",
)
_CONTAINER_BASES = {
    **dict.fromkeys(["list", "set", "collections.deque", "collections.UserList"], "list"),
    **dict.fromkeys(["dict", "collections.OrderedDict", "collections.UserDict"], "dict"),
}


def instance(facts: Facts, cls: Scope) -> Type:
    """An instance of a project class. If that extends a container, it is a container too."""
    kinds = (_CONTAINER_BASES.get(base.dotted) for base in pick(facts.bases(cls), External))
    return only(Instance(cls), *(Box(kind, cls) for kind in kinds if kind))


def record_fields(facts: Facts, cls: Scope) -> dict[str, Type]:
    """What each field of a record holds, in order. Any other class has no fields."""
    decorators = (d.decorator for d in cst.ensure_type(cls.node, cst.ClassDef).decorators)
    makers = [facts.external(d.func if isinstance(d, cst.Call) else d) for d in decorators]
    makers += [base.dotted for base in pick(facts.bases(cls), External)]
    if not any(maker.startswith(_RECORD_MAKERS) for maker in makers):
        return {}
    return {
        name: facts.read(scope, name)
        for scope in reversed(facts.ancestry(cls))
        for name in declared_fields(scope.node)
    }


def enum_values(facts: Facts, cls: Scope) -> Type:
    """What the members of one of the project's Enums are given. Any other class has none."""
    if not any(base.dotted.startswith("enum.") for base in pick(facts.bases(cls), External)):
        return UNKNOWN
    return union(facts.read(cls, name) for name in cls.names)


def column_names(row: Box) -> list[str]:
    """The names of a tuple's positions, if `collections.namedtuple` made its class."""
    if row.kind not in ("tuple", "namedtuple") or not isinstance(row.origin, cst.Call):
        return []
    names = argument(row.origin, 1, "field_names")
    if listed := items_of(names):
        return [text_of(name) or "" for name in listed]
    return (text_of(names) or "").replace(",", " ").split()
