"""Names that `try` imports from the SDK, and that `except` defines in some other way."""

from collections.abc import Iterator

import libcst as cst

from a2a_codemods.analysis.bindings import bound_name
from a2a_codemods.analysis.syntax import is_name
from a2a_codemods.analysis.uses import is_written
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.names import Binding


def fallbacks(file: File, binding: Binding) -> Iterator[cst.CSTNode]:
    """What defines an imported name when its import fails."""
    index, local = file.index, binding.imported.local
    attempt = index.parent(index.parent(binding.line))
    if not isinstance(attempt, cst.Try):
        return
    for handler in attempt.handlers:
        for alias in index.find(handler, cst.ImportAlias):
            if bound_name(alias) == local and not file.facts.symbol(alias):
                yield alias
        for name in index.find(handler, cst.Name):
            is_defined = isinstance(index.parent(name), cst.FunctionDef | cst.ClassDef)
            if name.value == local and (is_defined or is_written(file.facts, name)):
                yield name


def import_with_fallback(file: File, reference: cst.BaseExpression) -> Binding | None:
    named = (each for each in file.names.bindings if is_name(reference, each.imported.local))
    return next((binding for binding in named if any(fallbacks(file, binding))), None)
