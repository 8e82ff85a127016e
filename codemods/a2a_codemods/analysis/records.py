"""The project's classes that are mere rows of named values: dataclasses and their like."""

import re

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
from a2a_codemods.sdk.facts import OLD

_RECORD_MAKERS = (
    "dataclasses.",
    "typing.NamedTuple",
    "typing.TypedDict",
    "typing_extensions.TypedDict",
)
# pydantic's own, and those that other libraries derive from them.
_PYDANTIC_BASES = re.compile(
    r"pydantic(_settings)?\.|sqlmodel|beanie\.|ninja\.Schema|.*(Base|Camel)Model$"
)
_CONTAINER_BASES = {
    **dict.fromkeys(["list", "set", "collections.deque", "collections.UserList"], "list"),
    **dict.fromkeys(["dict", "collections.OrderedDict", "collections.UserDict"], "dict"),
}


def instance(facts: Facts, cls: Scope) -> Type:
    """An instance of a project class. If that extends a container, it is a container too."""
    kinds = (_CONTAINER_BASES.get(base.dotted) for base in pick(facts.bases(cls), External))
    return only(Instance(cls), *(Box(kind, cls) for kind in kinds if kind))


def is_pydantic(facts: Facts, cls: Scope) -> bool:
    """Whether pydantic validates the fields of a project class."""
    decorators = (d.decorator for d in cst.ensure_type(cls.node, cst.ClassDef).decorators)
    bases = facts.bases(cls)
    marks = bases | union(facts.type_of(getattr(d, "func", d)) for d in decorators)
    libraries = [value.dotted for value in pick(marks, External)]
    return (
        any(map(_PYDANTIC_BASES.match, libraries))
        or any(OLD[n].kind == "model" or n == "A2ABaseModel" for n in facts.sdk_bases(cls))
        or bool(libraries and any("model_config" in s.names for s in facts.ancestry(cls)))
    )


def record_fields(facts: Facts, cls: Scope) -> dict[str, Type]:
    """What each field of a record holds, in order. Any other class has no fields."""
    decorators = (d.decorator for d in cst.ensure_type(cls.node, cst.ClassDef).decorators)
    makers = [facts.external(d.func if isinstance(d, cst.Call) else d) for d in decorators]
    makers += [base.dotted for base in pick(facts.bases(cls), External)]
    if not any(maker.startswith(_RECORD_MAKERS) for maker in makers) and not is_pydantic(
        facts, cls
    ):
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
