"""Rewrites Python code from a2a-sdk 0.3 to 1.x."""

import importlib
from typing import TYPE_CHECKING, Any

from a2a_codemods.findings import CodemodError, Finding, Outcome

if TYPE_CHECKING:
    from a2a_codemods.migration import Migrated, Options, migrate_source

__all__ = ["CodemodError", "Finding", "Migrated", "Options", "Outcome", "migrate_source"]


def __getattr__(name: str) -> Any:
    """Load libcst only when it is needed; the command's --help does without."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module("a2a_codemods.migration"), name)
