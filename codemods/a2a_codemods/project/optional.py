"""Finds the modules that must go on working for users who have not installed the SDK."""

import re
from pathlib import Path

from a2a_codemods.project.filter import is_test
from a2a_codemods.project.layout import Layout, read_or_empty
from a2a_codemods.project.requirements import SDK_NAME

_IMPORTS_SDK = re.compile(r"^(?:from|import) +a2a\b(?![\w-])", re.MULTILINE)
_TABLE = re.compile(r"^\[([^\n]*)\]", re.MULTILINE)
_REQUIREMENT = re.compile(rf"""(?:^ *|["']){SDK_NAME}(?![\w-]).*""", re.MULTILINE | re.IGNORECASE)


def works_without_sdk(layout: Layout, path: Path) -> bool:
    """Whether the SDK is only an extra of the project, and importing this module never loads it."""
    if is_test(path):
        return False
    seen, pending = {path}, [path]
    for module in pending:
        if _IMPORTS_SDK.search(layout.texts[module]):
            return False
        imported = {link.target for link in layout.links[module] if not link.is_conditional}
        pending += imported - seen
        seen |= imported
    return _is_an_extra(path.parent)


def _is_an_extra(folder: Path) -> bool:
    if not (text := read_or_empty(folder / "pyproject.toml")):
        return folder != folder.parent and _is_an_extra(folder.parent)
    _, *pieces = _TABLE.split(text)
    listings = [
        table == "project.optional-dependencies" or bool(re.search("optional *= *true", line))
        for table, body in zip(pieces[::2], pieces[1::2], strict=True)
        if table in ("project", "project.optional-dependencies", "tool.poetry.dependencies")
        for line in _REQUIREMENT.findall(body)
    ]
    return bool(listings) and all(listings)
