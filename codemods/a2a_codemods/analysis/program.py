"""Analyses a set of modules together, parsing each only once A2A values can reach it."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

import libcst as cst

from a2a_codemods.analysis.deductions import deduce
from a2a_codemods.analysis.facts import Facts, ParsedModule
from a2a_codemods.analysis.members import external_member
from a2a_codemods.analysis.statements import Statements
from a2a_codemods.analysis.syntax import parameters_of
from a2a_codemods.analysis.values import (
    BASES,
    DECLARED,
    ITEMS,
    LOADED,
    RETURNS,
    STARS,
    STR,
    UNKNOWN,
    Box,
    Class,
    External,
    Function,
    Instance,
    Module,
    Scope,
    SdkName,
    Type,
    Unread,
    Value,
    is_a2a,
    only,
    pick,
    union,
)
from a2a_codemods.analysis.widening import widen
from a2a_codemods.sdk import changes

# A module that says one of these is read even if no A2A value is seen to reach it.
_TELLING = re.compile(
    r"\.status\.(?:state|message)\b|\.root\.(?:text|data|file|kind)\b"
    r"|/v1/tasks/|jsonrpc[\"']?(?:=|: ?)[\"']2[^}]{0,120}\bmethod[\"'=]"
    r"|\.kind\b.*(?:status|artifact)-update"
    r"|\.state (?:==|!=|in|not in) [(\[{]?[\"'](?:submitted|working|completed|failed|\w+-required)"
)
# Middleware may look into an agent's calls, and have no A2A value or import.
_READS_METHOD = re.compile(r"""method(?<=[\[(]["']method)(?<!scope\[.method)["']""")


class Sources(Protocol):
    """Where a project's modules come from."""

    texts: dict[Path, str]

    def parse(self, path: Path) -> cst.Module | None:
        """The module's tree, or None if it cannot be read."""

    def resolve(self, importer: Path, dotted: str) -> Path | None:
        """The project file, or the folder of a namespace package, that an import means."""

    def submodule(self, package: Path, name: str) -> Path | None: ...

    def dependents(self, path: Path, names: set[str]) -> Iterable[Path]:
        """The files that import one of these names from a module, or all of it."""


def analyse(sources: Sources, seeds: Iterable[Path], *, keeps_envelopes: bool = False) -> Facts:
    program = _Program(sources, Facts(keeps_envelopes=keeps_envelopes))
    program.settle(seeds)
    program.facts.forget(frozenset(map(Unread, program.awaited & program.facts.modules.keys())))
    return program.facts


class _Program:
    def __init__(self, sources: Sources, facts: Facts) -> None:
        self.sources = sources
        self.facts = facts
        self.tried: set[Path] = set()
        # The modules that import or are imported by a loaded one, and those of them looked into.
        self.neighbours: set[Path] = set()
        self.searched: set[Path] = set()
        # The modules that were asked for a member before they were parsed.
        self.awaited: set[Path] = set()
        self.followed: dict[Path, None] = {}
        # The functions that send a request by hand.
        self.senders: set[cst.CSTNode] = set()
        self.starring: set[tuple[Path, str]] = set()

    def settle(self, seeds: Iterable[Path]) -> None:
        facts = self.facts
        for path in seeds:
            self._follow(path)
        while facts.queue:
            while facts.queue:
                facts.current = next(iter(facts.queue))
                del facts.queue[facts.current]
                Statements(facts, self, facts.current).run()
            facts.current = None
            self.senders = {facts.index.scope(call) for call in facts.requests}
            for path in [path for path in self.followed if path in facts.modules]:
                for dependent in self.sources.dependents(path, self._exposed(path)):
                    self._follow(dependent)
            if not facts.queue:
                self._load_telling_neighbours()
            if not facts.queue:
                deduce(facts)
            if not facts.queue:
                widen(facts)

    def _load_telling_neighbours(self) -> None:
        """Values may get to a module through a library, or a bus that knows nothing of A2A."""
        for path, module in list(self.facts.modules.items()):
            self.neighbours.update(self.sources.dependents(path, module.scope.names))
        for path in sorted(self.neighbours - self.tried - self.searched):
            self.searched.add(path)
            if _TELLING.search(self.sources.texts.get(path, "")):
                self.load(path)
        if not self.facts.queue and self._serves_an_agent():
            for path, text in self.sources.texts.items():
                is_middleware = "call_next" in text or "receive()" in text
                # One that writes results serves methods of its own.
                if is_middleware and _READS_METHOD.search(text) and '"result":' not in text:
                    self.load(path)

    def _serves_an_agent(self) -> bool:
        modules, index = self.facts.modules.values(), self.facts.index
        return any(index.named(module.tree, app) for module in modules for app in changes.APPS)

    def _follow(self, path: Path) -> None:
        """Load a module, and in time those that get A2A values from it.

        A module that is merely handed such values is only loaded: it may be a general utility
        that the whole project imports.
        """
        self.followed[path] = None
        self.load(path)

    def _exposed(self, path: Path) -> set[str]:
        """The names through which a module's importers can come to handle A2A values."""
        scope = self.facts.modules[path].scope
        names = {name for name in scope.names if self._carries_a2a(self.facts.read(scope, name))}
        for star in pick(self.facts.read(scope, STARS), Module):
            if star.path in self.facts.modules:
                names |= self.facts.modules[star.path].scope.names
        return names

    def _carries_a2a(self, type_: Type) -> bool:
        facts = self.facts
        seen: set[Value] = set()
        pending = list(type_)
        while pending:
            value = pending.pop()
            if is_a2a(value) or isinstance(value, SdkName):
                return True
            reached: Iterable[Value] = ()
            if isinstance(value, Box):
                reached = facts.read(value, ITEMS)
            elif isinstance(value, Function) and value.scope.path in self.followed:
                assert isinstance(value.scope.node, cst.FunctionDef | cst.Lambda)
                taken = (facts.read(p, DECLARED) for p in parameters_of(value.scope.node))
                reached = facts.read(value.scope, RETURNS) | union(taken)
                if value.scope.node in self.senders:
                    return True
            elif isinstance(value, Class | Instance) and value.scope.path in self.followed:
                members = (facts.read(value.scope, name) for name in value.scope.names)
                reached = facts.read(value.scope, BASES) | union(members)
            pending += [found for found in reached if found not in seen]
            seen.update(reached)
        return False

    def load(self, path: Path) -> None:
        if path in self.tried:
            return
        self.tried.add(path)
        if tree := self.sources.parse(path):
            scope = self.facts.scopes[tree] = Scope(tree, path)
            self.facts.index.add(tree)
            self.facts.mentions = None
            self.facts.modules[path] = ParsedModule(tree, scope, self.facts.index)
            self.facts.queue[scope] = None
            self.facts.write(path, LOADED, STR)

    def module(self, importer: Path, dotted: str) -> Type:
        path = self.sources.resolve(importer, dotted)
        if path:
            self.neighbours.add(path)
            self.facts.own_packages.add(dotted.partition(".")[0])
        return only(Module(path) if path else External(dotted))

    def member(self, path: Path, name: str) -> Type:
        submodule = self.sources.submodule(path, name)
        found = only(Module(submodule)) if submodule else UNKNOWN
        if not self.facts.read(path, LOADED):
            self.neighbours.add(path)
            self.awaited.add(path)
            return found or only(Unread(path))
        scope = self.facts.modules[path].scope
        self.facts.imported.add((path, name))
        return found | (self.facts.read(scope, name) or self._starred(scope, name))

    def _starred(self, scope: Scope, name: str) -> Type:
        if (scope.path, name) in self.starring:
            return UNKNOWN
        self.starring.add((scope.path, name))
        stars = self.facts.read(scope, STARS)
        found = union(self.member(module.path, name) for module in pick(stars, Module))
        for module in pick(stars, External):
            found |= self.facts.kept(only(*pick(external_member(module.dotted, name), SdkName)))
        self.starring.remove((scope.path, name))
        return found
