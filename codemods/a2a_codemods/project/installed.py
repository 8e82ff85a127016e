"""Finds the installed packages that hold the SDK below 1.0. Only their metadata is read."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from importlib import metadata
from pathlib import Path

from a2a_codemods.project.requirements import SDK_NAME, VERSION


def pinning_distributions(folders: Iterable[Path]) -> Iterator[tuple[str, str]]:
    """Each such package with its requirement, in the folders' environments or the active one."""
    homes = {found.parent for folder in folders for found in folder.glob("*/pyvenv.cfg")}
    homes.add(Path(os.environ.get("VIRTUAL_ENV", sys.prefix)))
    layouts = ("lib/*/site-packages", "Lib/site-packages")
    sites = [str(site) for home in sorted(homes) for lib in layouts for site in home.glob(lib)]
    for distribution in metadata.distributions(path=sites):
        # Parsing metadata is slow, and few packages mention the SDK at all.
        if "a2a" not in (distribution.read_text("METADATA") or ""):
            continue
        requirements = distribution.requires or ()
        on_sdk = (r for r in requirements if re.match(rf"{SDK_NAME}(?![\w-])", r, re.IGNORECASE))
        if pin := next((r for r in on_sdk if _rules_out_1_x(r)), None):
            yield distribution.name, pin


def _rules_out_1_x(requirement: str) -> bool:
    # This is slow to import, and few environments have such a requirement.
    from packaging.requirements import Requirement

    return VERSION not in Requirement(requirement).specifier
