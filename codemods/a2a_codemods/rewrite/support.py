"""Writes a project's support module: the `runtime` definitions that it uses, and no others."""

import ast
import functools
import json
import re
import symtable
import sys
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from a2a_codemods.rewrite.layout import from_import, name_order

_HEADER = (
    '"""Helpers for a2a-sdk 1.x, written by a2a-codemod. This file is yours to keep and edit."""'
)
_DEFINED = re.compile(r"\n(?:async def |def |class |(?=\w+(?::| =)))(\w+)")


@dataclass(frozen=True)
class _Definition:
    code: str
    node: ast.stmt

    @functools.cached_property
    def needs(self) -> frozenset[str]:
        """The module's names that this uses. A local may be spelled like one of them."""
        tables = [symtable.symtable(self.code, "support", "exec")]
        for table in tables:
            tables += table.get_children()
        symbols = (symbol for table in tables for symbol in table.get_symbols())
        return frozenset(s.get_name() for s in symbols if s.is_global() and s.is_referenced())


@dataclass(frozen=True)
class _Import:
    module: str
    # What follows `import`; empty for a plain `import module`.
    spelling: str


def _read(source: str) -> tuple[dict[str, _Definition], dict[str, _Import]]:
    definitions, imports = {}, {}
    lines, start = source.splitlines(), 0
    for node in ast.parse(source).body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                found = _Import(alias.name, "")
                if isinstance(node, ast.ImportFrom):
                    found = _Import(node.module or "", ast.unparse(alias))
                if not found.module.startswith("a2a_codemods"):
                    imports[alias.asname or alias.name] = found
        elif name := _name_of(node):
            definitions[name] = _Definition("\n".join(lines[start : node.end_lineno]).strip(), node)
        start = node.end_lineno or start
    return definitions, imports


def _name_of(node: ast.stmt) -> str | None:
    match node:
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return name
        case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
            return name
    return None


@functools.cache
def _homes() -> dict[str, str]:
    """The source of the `runtime` module that defines each name. Few of them need parsing."""
    files = sorted((Path(__file__).parent.parent / "runtime").glob("*.py"))
    sources = (file.read_text(encoding="utf-8") for file in files)
    return {name: source for source in sources for name in _DEFINED.findall(source)}


_read_ours = functools.cache(_read)


def _ours(name: str) -> _Definition:
    return _read_ours(_homes()[name])[0][name]


def available() -> list[str]:
    """The names that migrated code can import from a support module."""
    return [name for name in _homes() if not name.startswith("_")]


def render(names: Iterable[str], existing: str = "", *, versions: Sequence[str]) -> str:
    """The support module for these names. What an earlier run wrote stays as it is."""
    defined, imported = _read(existing)
    needed = _needed(names, defined) - defined.keys()
    homes = {name: source for name, source in _homes().items() if name in needed}
    bodies = [_ours(name).code for name in homes]
    if "SERVED_VERSIONS" in needed:
        setting = _ours("SERVED_VERSIONS").code
        bodies[bodies.index(setting)] = re.sub(r"= .*", f"= {json.dumps(list(versions))}", setting)
    if not bodies:
        return existing
    imports = {k: v for source in homes.values() for k, v in _read_ours(source)[1].items()}
    block = _import_block(imports[name] for name in needed & imports.keys() - imported.keys())
    lines = (existing or _HEADER).splitlines()
    head = [
        n for n in ast.parse("\n".join(lines)).body if isinstance(n, ast.Import | ast.ImportFrom)
    ]
    end = (head[-1].end_lineno or 1) if head else 1
    lines[end:end] = ["", block] if block else []
    # As isort has it: two blank lines before a function or a class, and one before a constant.
    gap = "\n\n\n" if existing or bodies[0].startswith(("def", "async", "class")) else "\n\n"
    return "\n".join(lines) + gap + "\n\n\n".join(bodies) + "\n"


def altered(names: Iterable[str], source: str) -> Iterator[tuple[str, int]]:
    """The functions and classes that these names need and that differ from ours, with lines."""
    theirs = _read(source)[0]
    for name in sorted(_needed(names, {}) & _homes().keys() & theirs.keys()):
        node = theirs[name].node
        if hasattr(node, "name") and _meaning(node) != _meaning(_ours(name).node):
            yield name, node.lineno


def _meaning(node: ast.stmt) -> str:
    """What no formatter changes. Those indent docstrings anew, and pad them."""
    return re.sub(r"\\n|\s", "", ast.dump(node))


def _needed(names: Iterable[str], defined: Container[str]) -> set[str]:
    """These names and what they use in turn, but for the uses of those that are defined."""
    needed: set[str] = set()
    pending = list(names)
    while pending:
        if (name := pending.pop()) not in needed:
            needed.add(name)
            if name in _homes() and name not in defined:
                pending += _ours(name).needs
    return needed


def _import_block(imports: Iterable[_Import]) -> str:
    names = defaultdict(list)
    for found in imports:
        # A renamed import gets a line of its own, as isort has it.
        renamed = found.spelling if " as " in found.spelling else ""
        names[bool(found.spelling), found.module, renamed].append(found.spelling)
    sections = defaultdict(list)
    for (is_from, module, _), spellings in sorted(names.items()):
        lines = (
            from_import(module, sorted(spellings, key=name_order), "    ")
            if is_from
            else f"import {module}"
        )
        sections[module.partition(".")[0] not in sys.stdlib_module_names].append(lines)
    return "\n\n".join("\n".join(sections[key]) for key in sorted(sections))
