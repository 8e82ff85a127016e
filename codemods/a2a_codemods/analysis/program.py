"""Analyses a set of modules together, parsing each only once A2A values can reach it."""

from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

import libcst as cst

from a2a_codemods.analysis.calls import is_a2a
from a2a_codemods.analysis.deductions import deduce
from a2a_codemods.analysis.facts import Facts, ParsedModule
from a2a_codemods.analysis.members import external_member
from a2a_codemods.analysis.statements import Statements
from a2a_codemods.analysis.values import (
    STARS,
    STR,
    UNKNOWN,
    External,
    Module,
    Scope,
    SdkName,
    Type,
    Unread,
    only,
    pick,
    union,
)

_LOADED = ("loaded",)


class Sources(Protocol):
    """Where a project's modules come from."""

    def parse(self, path: Path) -> cst.Module | None:
        """The module's tree, or None if it cannot be read."""

    def resolve(self, importer: Path, dotted: str) -> Path | None:
        """The project file, or the folder of a namespace package, that an import means."""

    def submodule(self, package: Path, name: str) -> Path | None: ...

    def dependents(self, path: Path, names: set[str] | None) -> Iterable[Path]:
        """The files that import one of these names from a module, or anything if None."""


def analyse(sources: Sources, seeds: Iterable[Path]) -> Facts:
    program = _Program(sources)
    for path in seeds:
        program.load(path)
    program.settle()
    return program.facts


class _Program:
    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self.facts = Facts()
        self.tried: set[Path] = set()
        self.following: set[tuple[Path, str]] = set()

    def settle(self) -> None:
        facts = self.facts
        while facts.queue:
            while facts.queue:
                facts.current = next(iter(facts.queue))
                del facts.queue[facts.current]
                Statements(facts, self, facts.current).run()
            facts.current = None
            for path, module in list(facts.modules.items()):
                for dependent in self.sources.dependents(path, self._exposed(module)):
                    self.load(dependent)
            if not facts.queue:
                deduce(facts)

    def _exposed(self, module: ParsedModule) -> set[str] | None:
        """The names through which importers can get at A2A values; None if any name may do."""
        facts = self.facts
        expressions = (
            *module.nodes(cst.Call),
            *module.nodes(cst.Attribute),
            *module.nodes(cst.Name),
        )
        if any(is_a2a(value) for node in expressions for value in facts.type_of(node)):
            return None
        if any(is_a2a(v) for node in module.nodes(cst.SimpleString) for v in facts.type_of(node)):
            return None
        # A module that handles none itself may still pass on what it imports.
        return {
            name
            for name in module.scope.names
            for value in facts.read(module.scope, name)
            if isinstance(value, SdkName)
            or getattr(value, "scope", module.scope).path != module.scope.path
        }

    def load(self, path: Path) -> None:
        if path in self.tried:
            return
        self.tried.add(path)
        if tree := self.sources.parse(path):
            scope = self.facts.scopes[tree] = Scope(tree, path)
            self.facts.modules[path] = ParsedModule(tree, scope, self.facts.index.add(tree))
            self.facts.queue[scope] = None
            self.facts.write(path, _LOADED, STR)

    def module(self, importer: Path, dotted: str) -> Type:
        path = self.sources.resolve(importer, dotted)
        if path:
            self.facts.own_packages.add(dotted.partition(".")[0])
        return only(Module(path) if path else External(dotted))

    def member(self, path: Path, name: str) -> Type:
        submodule = self.sources.submodule(path, name)
        found = only(Module(submodule)) if submodule else UNKNOWN
        if not self.facts.read(path, _LOADED):
            return found or only(Unread(path))
        scope = self.facts.modules[path].scope
        self.facts.imported.add((path, name))
        return found | (self.facts.read(scope, name) or self._starred(scope, name))

    def _starred(self, scope: Scope, name: str) -> Type:
        if (scope.path, name) in self.following:
            return UNKNOWN
        self.following.add((scope.path, name))
        stars = self.facts.read(scope, STARS)
        found = union(self.member(module.path, name) for module in pick(stars, Module))
        for module in pick(stars, External):
            found |= set(pick(external_member(module.dotted, name), SdkName))
        self.following.remove((scope.path, name))
        return found
