"""Presents a Jupyter notebook's code cells as one module, and puts the module back."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from a2a_codemods import migration
from a2a_codemods.findings import CodemodError, Finding, Outcome, todos_in
from a2a_codemods.project import lines, magics, requirements
from a2a_codemods.project.filter import mentions_a2a

# A statement, so that it stays put however the code around it is rewritten.
_CELL_BREAK = "__next_cell__\n"
_CELL_MAGIC = re.compile(r"(?:\s*#.*\n)*\s*(%%\w+)(.*)")
# After these, a cell is still Python.
_PYTHON_MAGICS = ("%%time", "%%capture", "%%prun")


def code_cells(text: str) -> dict[int, str]:
    """The source of each code cell, by its number. Every cell counts, from 1."""
    try:
        cells = enumerate(json.loads(text)["cells"], 1)
        return {n: "".join(cell["source"]) for n, cell in cells if cell["cell_type"] == "code"}
    except (ValueError, LookupError, TypeError) as error:
        raise CodemodError(f"is not a Jupyter notebook of format 4 ({error})") from error


def _foreign_magic(source: str) -> re.Match[str] | None:
    magic = _CELL_MAGIC.match(source)
    return magic if magic and not magic[1].startswith(_PYTHON_MAGICS) else None


def _cells_with_python(text: str) -> dict[int, str]:
    """Not those with only magics, or new imports could land above the `%pip install` they need."""
    cells = code_cells(text).items()
    hidden = {n: f"{magics.hide(source)}\n" for n, source in cells if not _foreign_magic(source)}
    return {number: code for number, code in hidden.items() if magics.has_python(code)}


def _module_cells(text: str) -> dict[int, str]:
    return {n: code for n, code in _cells_with_python(text).items() if migration.is_python(code)}


def to_module(text: str) -> str:
    return "".join(code + _CELL_BREAK for code in _module_cells(text).values())


def from_module(text: str, module: str, findings: Iterable[Finding]) -> tuple[str, list[Finding]]:
    """The notebook with the module's code in its cells, and the module's findings by cell."""
    sources, placed, start = code_cells(text), [], 0
    uncommented = set(findings).difference(todos_in(module))
    cells = _module_cells(text).items()
    for (number, before), code in zip(cells, module.split(_CELL_BREAK), strict=False):
        if code != before:
            sources[number] = magics.restore(code).removesuffix("\n")
        source = sources[number]
        origins = lines.origins(source, code)
        own = (f for f in uncommented if f.line - start in origins)
        placed += [replace(f, line=origins[f.line - start], cell=number) for f in own]
        placed += [replace(todo, cell=number) for todo in todos_in(source)]
        start += code.count("\n") + 1
    return _with_sources(text, sources), placed


def passed_over(before: str, after: str) -> Iterator[Finding]:
    """The cells that may hold 0.3 code, but are no part of the notebook's module."""
    invalid = _cells_with_python(after).keys() - _module_cells(after).keys()
    for number, source in code_cells(after).items():
        if magic := _foreign_magic(source):
            if migration.needs_migration(source[magic.end() :]):
                advice = f"{magic[1]} hides 0.3 code; migrate it as a file, and paste it back"
                yield Finding(1, magics.RULE_ID, Outcome.MANUAL, advice, number)
        elif number in invalid and (before != after or mentions_a2a(source)):
            advice = "this cell is not valid Python, so it was left as it is"
            yield Finding(1, magics.RULE_ID, Outcome.MANUAL, advice, number)


def update_requirements(text: str) -> tuple[str, list[Finding]]:
    """The notebook with the SDK raised wherever a cell installs it or lists it in a file."""
    sources, placed = {}, []
    for number, source in code_cells(text).items():
        magic = _foreign_magic(source)
        if magic and requirements.declares_dependencies(written := Path(magic[2].strip())):
            sources[number], findings = requirements.update(written, source, ())
        else:
            sources[number], findings = requirements.update_commands(source)
        placed += [replace(finding, cell=number) for finding in findings]
    return _with_sources(text, sources), placed


def _with_sources(text: str, sources: Mapping[int, str]) -> str:
    """The notebook with these sources in its cells, and all else as it was."""
    if not (changed := sources.items() - code_cells(text).items()):
        return text
    notebook = json.loads(text)
    for number, source in changed:
        cell = notebook["cells"][number - 1]
        cell["source"] = source if isinstance(cell["source"], str) else source.splitlines(True)
    indent = re.match(r"\{\r?\n([ \t]+)", text)
    dumped = json.dumps(notebook, indent=indent[1] if indent else None, ensure_ascii=text.isascii())
    return dumped.replace("\n", "\r\n" if "\r\n" in text else "\n") + text[len(text.rstrip()) :]
