"""What the files of one analysis share while they are rewritten."""

import functools
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import libcst as cst

from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.records import record_fields
from a2a_codemods.analysis.values import (
    Box,
    Class,
    Instance,
    Method,
    Scope,
    Sdk,
    SdkName,
    Type,
    has,
    is_a2a,
    union,
)
from a2a_codemods.rewrite.rule import Handler, Rule

Derived = TypeVar("Derived")


class Job:
    def __init__(
        self, facts: Facts, rules: Sequence[Rule], files: set[Path], versions: tuple[str, ...]
    ) -> None:
        self.facts = facts
        self.files = files
        self.versions = versions
        self.serve_0_3 = "0.3" in versions
        self.near_a2a = _near_a2a(facts)
        self._rules = rules
        self.handlers = functools.cache(self._find_handlers)
        self._derived: dict[Callable[[Job], Any], Any] = {}

    def is_near(self, node: cst.CSTNode) -> bool:
        """Rules put values into slots as they go, which brings those near too."""
        return node in self.near_a2a or node in self.facts.slots

    def _find_handlers(self, node_type: type, is_near: bool) -> list[tuple[Rule, Handler]]:
        classes = set(node_type.__mro__)
        return [
            (rule, handler)
            for rule in self._rules
            for wanted, handler, anywhere in rule.handlers
            if (is_near or anywhere) and not classes.isdisjoint(wanted)
        ]

    def typed(self) -> Iterator[tuple[cst.CSTNode, Type]]:
        """The expressions that are or hold something of A2A's, in the order of the source."""
        types = self.facts.types
        nodes = (n for n in self.near_a2a if n in types and type(n) is not cst.ImportAlias)
        return ((node, types[node]) for node in sorted(nodes, key=self.facts.index.order))

    def derive(self, survey: "Callable[[Job], Derived]") -> Derived:
        """The result of a survey of the whole project, which is made only once."""
        if survey not in self._derived:
            self._derived[survey] = survey(self)
        derived: Derived = self._derived[survey]
        return derived


def _near_a2a(facts: Facts) -> set[cst.CSTNode]:
    """The nodes that are, or hold, something of A2A's. Most of a project is not."""

    @functools.cache
    def holds_sdk_values(cls: Scope) -> bool:
        return has(facts.contents(union(record_fields(facts, cls).values())), Sdk)

    @functools.cache
    def concerns_a2a(type_: Type) -> bool:
        return any(
            is_a2a(value)
            or isinstance(value, SdkName | Method)
            or (isinstance(value, Box) and value.kind in ("repeated", "map"))
            or (isinstance(value, Class | Instance) and bool(facts.sdk_bases(value.scope)))
            or (isinstance(value, Instance) and holds_sdk_values(value.scope))
            for value in facts.contents(type_)
        )

    near: set[cst.CSTNode] = set()
    places = facts.index.places
    typed = (node for node, type_ in facts.types.items() if concerns_a2a(type_))
    for node in (*typed, *facts.slots):
        while node not in near and node in places:
            near.add(node)
            node = places[node].parent
    return near
