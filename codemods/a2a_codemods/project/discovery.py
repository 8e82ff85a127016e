"""Lists the files under the paths that the user named."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from pathspec import GitIgnoreSpec

from a2a_codemods.findings import SUPPORT_MODULE
from a2a_codemods.project.requirements import declares_dependencies

_SKIPPED_FOLDERS = {
    *(".git", ".hg", ".svn", ".tox", ".nox", ".ipynb_checkpoints"),
    *("__pycache__", "node_modules", "site-packages", "dist-packages"),
}
_SOURCE_SUFFIXES = (".py", ".pyi", ".pyw", ".ipynb")
_SHEBANG = re.compile(rb"#!.*\b(python|uv run)")

_Ignores = list[tuple[Path, GitIgnoreSpec]]


def discover(paths: Iterable[Path]) -> tuple[list[Path], list[Path]]:
    """Source and dependency files, each once, and the links that lead out of the paths.

    A file that is named is taken even if ignored.
    """
    found: dict[Path, None] = {}
    named = [given.resolve() for given in paths]
    for path in named:
        files = _walk(path, _inherited_ignores(path)) if path.is_dir() else [path]
        found.update(dict.fromkeys(file for file in files if file.stem != SUPPORT_MODULE))
    links = {path: Path(os.path.realpath(path)) for path in found if path.is_symlink()}
    leaving = [link for link, to in links.items() if not any(map(to.is_relative_to, named))]
    return [path for path in found if path not in links], leaving


def _ignores_in(folder: Path) -> _Ignores:
    file = folder / ".gitignore"
    if not file.is_file():
        return []
    return [(folder, GitIgnoreSpec.from_lines(file.read_text("utf-8-sig", "replace").splitlines()))]


def _inherited_ignores(folder: Path) -> _Ignores:
    """The .gitignore files above a folder, up to its repository's root."""
    ignores: _Ignores = []
    for parent in folder.parents if not (folder / ".git").exists() else ():
        ignores = _ignores_in(parent) + ignores
        if (parent / ".git").exists():
            # Naming an ignored folder overrides whatever ignores it.
            return [] if _is_ignored(folder, ignores, is_folder=True) else ignores
    return []


def _is_ignored(path: Path, ignores: _Ignores, *, is_folder: bool) -> bool:
    for base, spec in reversed(ignores):
        relative = "/".join(path.parts[len(base.parts) :])
        verdict = spec.check_file(relative + "/" * is_folder).include
        if verdict is not None:
            return verdict
    return False


def _walk(folder: Path, ignores: _Ignores) -> Iterator[Path]:
    ignores = ignores + _ignores_in(folder)
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        path = folder / entry.name
        if entry.is_dir(follow_symlinks=False):
            is_environment = (path / "pyvenv.cfg").exists() or (path / "conda-meta").is_dir()
            skipped = is_environment or entry.name in _SKIPPED_FOLDERS
            if not skipped and not _is_ignored(path, ignores, is_folder=True):
                yield from _walk(path, ignores)
            continue
        is_wanted = (
            entry.name.endswith(_SOURCE_SUFFIXES)
            or declares_dependencies(path)
            or (entry.is_symlink() and os.path.isdir(path))
            or (not path.suffix and _is_python_script(path))
        )
        if is_wanted and not _is_ignored(path, ignores, is_folder=False):
            yield path


def _is_python_script(path: Path) -> bool:
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        return _SHEBANG.match(file.readline(200)) is not None
