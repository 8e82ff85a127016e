"""Decides how a name that a rule needs is spelled in a file, and where it must be imported."""

import functools
from collections.abc import Iterator
from typing import NamedTuple

import libcst as cst

from a2a_codemods.analysis.bindings import bound_name, imported_module, is_shadowed
from a2a_codemods.analysis.facts import Facts, ParsedModule
from a2a_codemods.analysis.syntax import find, text_of
from a2a_codemods.analysis.values import SdkName, pick
from a2a_codemods.sdk.facts import NEW, OLD

_ALIASES = {("a2a.compat.v0_3", "types"): "v03"}
# Stands for the class in a constructor call that a rule has made up.
MADE_UP = "_"


class Import(NamedTuple):
    """`from module import name as local`, or `import module` if there is no name."""

    module: str
    name: str | None
    local: str


class Binding(NamedTuple):
    """An import that the file already has."""

    imported: Import
    alias: cst.ImportAlias
    line: cst.CSTNode
    scope: cst.CSTNode
    for_type_checking: bool


class Names:
    def __init__(
        self, facts: Facts, module: ParsedModule, support_module: str, works_without_sdk: bool
    ) -> None:
        self.facts = facts
        self.module = module
        self.support_module = support_module
        self._works_without_sdk = works_without_sdk
        # Each new import, with the statement that it should stand beside.
        self.wanted: dict[tuple[Import, cst.CSTNode], None] = {}
        # Imports that make a name local to a function which now uses it before them.
        self.too_late: set[Binding] = set()

    @functools.cached_property
    def bindings(self) -> list[Binding]:
        return sorted(self._bindings(), key=lambda binding: self.facts.index.order(binding.alias))

    def _bindings(self) -> Iterator[Binding]:
        index = self.facts.index
        for alias in self.module.nodes(cst.ImportAlias):
            statement = index.parent(alias)
            if isinstance(statement, cst.ImportFrom):
                imported = Import(
                    imported_module(statement), alias.evaluated_name, bound_name(alias)
                )
            else:
                imported = Import(alias.evaluated_name, None, bound_name(alias))
            guards = (n.test for n in index.lineage(alias) if isinstance(n, cst.If))
            checking = any(n.value == "TYPE_CHECKING" for g in guards for n in find(g, cst.Name))
            yield Binding(imported, alias, index.statement(alias), index.scope(alias), checking)

    @functools.cached_property
    def exported(self) -> set[str | None]:
        """The names in `__all__`."""
        index = self.facts.index
        lists = map(index.statement, index.named(self.module.tree, "__all__"))
        return {text_of(string) for line in lists for string in index.find(line, cst.SimpleString)}

    def is_sdk(self, binding: Binding) -> bool:
        from_sdk = binding.imported.module.partition(".")[0] == "a2a"
        return from_sdk or bool(pick(self.facts.type_of(binding.alias), SdkName))

    def needs_sdk(self, module: str) -> bool:
        return module.startswith(("a2a", "starlette", "fastapi")) or module == self.support_module

    @functools.cached_property
    def is_free_of_sdk(self) -> bool:
        """Whether all of the module ran without the SDK, which its project has only as an extra."""
        at_run_time = (binding for binding in self.bindings if not binding.for_type_checking)
        return self._works_without_sdk and not any(map(self.is_sdk, at_run_time))

    def is_hidden(self, binding: Binding) -> bool:
        """Whether the module goes on to give an import's name another meaning."""
        index, tree, local = self.facts.index, self.module.tree, binding.imported.local
        if binding.scope is not tree or not is_shadowed(index, tree, binding.alias, local):
            return False
        return self.facts.read(self.module.scope, local) != self.facts.type_of(binding.alias)

    def spell(self, module: str, name: str | None, at: cst.CSTNode) -> str:
        visible = self._visible(at)
        self.too_late.update(self._imported_later(name, visible, at))
        for binding in visible:
            spelling = self._spelling_through(binding, module, name)
            if spelling and not self.is_hidden(binding):
                return spelling
        local = _ALIASES.get((module, name or ""), name or module)
        while self._is_taken(local, module, name):
            local = f"A2A{local}" if local[0].isupper() else f"a2a_{local}"
        self.wanted[Import(module, name, local), self._anchor(module, visible, at)] = None
        return local

    def unused(self, name: str) -> str:
        """A name for a new variable."""
        return self.unused(f"served_{name}") if name in self._variables else name

    def still_resolves(self, reference: cst.BaseExpression, name: str) -> bool:
        """Whether a reference to a name that 1.x keeps will find it, once imports are fixed."""
        if isinstance(reference, cst.Attribute):
            module = self.facts.external(reference.value)
            return not module or NEW.exports(module, name)
        if not isinstance(reference, cst.Name) or reference.value == MADE_UP:
            return False
        starred = (
            imported_module(statement)
            for statement in self.module.nodes(cst.ImportFrom)
            if isinstance(statement.names, cst.ImportStar)
        )
        lost = [m for m in starred if OLD.exports(m, name) and not NEW.exports(m, name)]
        return not lost or reference.value in self._variables

    def _visible(self, at: cst.CSTNode) -> list[Binding]:
        """The imports in force at a node, innermost first."""
        index = self.facts.index
        kinds = (cst.FunctionDef, cst.Module)
        scopes: list[cst.CSTNode] = [n for n in index.lineage(at) if isinstance(n, kinds)]
        annotating = index.in_annotation(at)
        in_body = any(
            index.field(n) == "body" and index.parent(n) is scopes[0] for n in index.lineage(at)
        )
        found = [
            binding
            for binding in self.bindings
            if binding.scope in scopes
            and (annotating or not binding.for_type_checking)
            and (binding.scope is not scopes[0] or self._precedes(binding, at, in_body))
        ]
        return sorted(found, key=lambda b: (scopes.index(b.scope), b.for_type_checking))

    def _imported_later(
        self, name: str | None, visible: list[Binding], at: cst.CSTNode
    ) -> list[Binding]:
        function = self.facts.index.enclosing(at, cst.FunctionDef)
        local = [b for b in self.bindings if b.scope is function and b.imported.local == name]
        return [] if any(b in visible for b in local) else [*filter(self.is_sdk, local)]

    def _precedes(self, binding: Binding, at: cst.CSTNode, in_body: bool) -> bool:
        """Whether an import of the same scope has surely run by the time a node is reached."""
        index = self.facts.index
        if not in_body or index.order(binding.line) > index.order(at):
            return False
        block = index.parent(binding.line)
        if isinstance(binding.scope, cst.Module) or isinstance(index.parent(block), cst.Try):
            return True
        return block in index.lineage(at)

    @staticmethod
    def _spelling_through(binding: Binding, module: str, name: str | None) -> str | None:
        has, local = binding.imported, binding.imported.local
        if name and has.name == name and (has.module == module or _same_in_1_x(has, module)):
            return local
        whole = f"{has.module}.{has.name}" if has.name else has.module
        if whole == module and not binding.for_type_checking:
            prefix = module if not has.name and not binding.alias.asname else local
            return f"{prefix}.{name}" if name else prefix
        return None

    def _is_taken(self, local: str, module: str, name: str | None) -> bool:
        """Whether the file has a variable of this name that is something else."""
        if any(w.local == local and w[:2] != (module, name) for w, _ in self.wanted):
            return True
        imports = [b for b in self.bindings if b.imported.local == local]
        if imports:
            return any(self.is_hidden(b) for b in imports if self.is_sdk(b)) or not all(
                b.imported[:2] == (module, name) or (self.is_sdk(b) and b.imported.name == name)
                for b in imports
            )
        return local in self._variables

    @functools.cached_property
    def _variables(self) -> set[str]:
        path = self.module.scope.path
        scopes = (s for s in self.facts.scopes.values() if s.path == path and not s.is_class)
        return {name for scope in scopes for name in scope.names}

    def _anchor(self, module: str, visible: list[Binding], at: cst.CSTNode) -> cst.CSTNode:
        """The statement beside which a new import belongs.

        What needs the SDK goes where the file imports the SDK, so that an optional dependency
        stays optional.
        """
        index, tree = self.facts.index, self.module.tree
        lineage = list(index.lineage(at))
        if self.needs_sdk(module):
            beside = [binding for binding in visible if self.is_sdk(binding)]
            if beside:
                alike = [
                    b for b in beside if b.scope is beside[0].scope and b.imported.module == module
                ]
                return (alike or beside)[0].line
            functions = [n for n in lineage if isinstance(n, cst.FunctionDef) and n.body in lineage]
            if self.is_free_of_sdk and functions and (statement := self._in_a_block(at)):
                return statement
            lazily = [b for b in self.bindings if self.is_sdk(b) and not b.for_type_checking]
            if lazily and functions and isinstance(functions[-1].body, cst.IndentedBlock):
                return lineage[lineage.index(functions[-1].body) - 1]
        top_level = lineage[-2]
        leading = [b.line for b in self.bindings if index.parent(b.line) is tree]
        if leading and index.order(leading[0]) < index.order(top_level):
            return leading[0]
        return next(line for line in tree.body if line is top_level or not _is_docstring(line))

    def _in_a_block(self, at: cst.CSTNode) -> cst.CSTNode | None:
        """The innermost statement around a node that a line can be put before."""
        index = self.facts.index
        return next(
            (n for n in index.lineage(at) if type(index.parent(n)) is cst.IndentedBlock), None
        )


def _same_in_1_x(has: Import, module: str) -> bool:
    """Whether an SDK import gives this 1.x name, if need be once its module is corrected."""
    public = not has.module.startswith(("a2a.compat", "a2a.grpc"))
    return has.module.partition(".")[0] == "a2a" and public and NEW.home(has.name or "") == module


def _is_docstring(line: cst.CSTNode) -> bool:
    match line:
        case cst.SimpleStatementLine(body=[cst.Expr(value=cst.SimpleString())]):
            return True
    return False
