"""Which project file each import means, worked out from the text and the folders alone."""

import functools
import itertools
import os
import re
import sys
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from a2a_codemods.findings import SUPPORT_MODULE, CodemodError
from a2a_codemods.project import files, lines
from a2a_codemods.project.filter import is_test

_IMPORT = re.compile(
    r"([ \t]*)(?:from[ \t]+([\w.]+)[ \t]+import[ \t]*(\([^)]*\)|(?:\\\r?\n|[^\n#;])*)"
    r"|import[ \t]+([\w., \t]+))"
)
_NAME = re.compile(r"\w+|\*")
_COMMENT_OR_ALIAS = re.compile(r"#.*|\bas\s+\w+")
# It starts at the bracket, as a plain first character is far quicker to search for.
_PATCHED = re.compile(r"""\((?:(?<=patch\()|(?<=setattr\())\s*["']([\w.]+)["']""")
_PROJECT_MARKERS = ("pyproject.toml", "setup.py", "setup.cfg", ".git")
_RUNS_AS_SCRIPT = re.compile(r"^if __name__ *== *.__main__.", re.MULTILINE)


class Link(NamedTuple):
    """An import of one project module by another."""

    target: Path
    # None if the whole module is imported.
    names: frozenset[str] | None
    # The folder that the import counts on being in sys.path. None for a relative import.
    root: Path | None
    # An indented import may never run, so it shows little about how the file is started.
    is_conditional: bool


class SupportLocation(NamedTuple):
    """Where a module's support module goes, and how to import it from there."""

    folder: Path
    module: str = SUPPORT_MODULE
    # Nothing shows whether the module is loaded as part of a package, so it must ask as it runs.
    is_either_way: bool = False

    @property
    def file(self) -> Path:
        return self.folder / f"{SUPPORT_MODULE}.py"


class Layout:
    """The import graph of some files and of whatever they import from their project."""

    def __init__(self, texts: Mapping[Path, str], tops: Sequence[Path]) -> None:
        """`tops` are the folders that the user named; an import may start from any of them."""
        self.texts = dict(texts)
        self.tops = tops
        self.links: dict[Path, list[Link]] = {}
        self.importers: dict[Path, list[tuple[Path, Link]]] = defaultdict(list)
        # Most questions about folders are asked over and over.
        self._listing = functools.cache(_listing)
        self._roots_for = functools.cache(self._find_roots)
        self._locate = functools.cache(self._find_module)
        self.submodule = functools.cache(self._find_submodule)
        self._files_under = functools.cache(self._find_files_under)
        self._parents = functools.cache(lambda folder: (folder, *folder.parents))
        self._conftests_over = functools.cache(self._find_conftests_over)
        self._roots_into = functools.cache(self._find_roots_into)
        pending = list(texts)
        while pending:
            path = pending.pop()
            self.links[path] = list(self._scan(path))
            for link in self.links[path]:
                self.importers[link.target].append((path, link))
                if link.target not in self.texts:
                    self.texts[link.target] = read_or_empty(link.target)
                    pending.append(link.target)

    def _scan(self, path: Path) -> Iterator[Link]:
        folder = path.parent
        for indent, module, imported, plain in _imports_in(self.texts[path]):
            for dotted in [module] if module else re.findall(r"(?:^|,)\s*([\w.]+)", plain):
                target, root = self._locate(folder, dotted)
                if not target or (target == path and not dotted.startswith(".")):
                    continue
                names = frozenset(_NAME.findall(_COMMENT_OR_ALIAS.sub("", imported)))
                is_package = target.name == "__init__.py" or not target.suffix
                for found in (self.submodule(target, name) for name in names if is_package):
                    if found and found.suffix == ".py":
                        yield Link(found, None, root, bool(indent))
                if target.suffix == ".py":
                    yield Link(
                        target, None if not module or "*" in names else names, root, bool(indent)
                    )
        # A test depends on the module that it patches, even if it never imports it.
        for dotted in set(_PATCHED.findall(self.texts[path])) if is_test(path) else ():
            prefixes = itertools.accumulate(dotted.split(".")[:-1], "{}.{}".format)
            found_at = (self._locate(folder, prefix) for prefix in reversed(list(prefixes)))
            target, root = next((pair for pair in found_at if pair[0]), (None, None))
            if target and target.suffix == ".py":
                yield Link(target, frozenset(dotted.split(".")), root, is_conditional=True)

    def _is_package(self, folder: Path) -> bool:
        return "__init__.py" in self._listing(folder)

    def _find_submodule(self, package: Path, name: str) -> Path | None:
        """`package` is an `__init__.py`, or the folder of a namespace package or of sys.path."""
        folder = package.parent if package.name == "__init__.py" else package
        listing = self._listing(folder)
        if name in listing and self._is_package(folder / name):
            return folder / name / "__init__.py"
        if f"{name}.py" in listing and name != SUPPORT_MODULE:
            return folder / f"{name}.py"
        return folder / name if name in listing and self._listing(folder / name) else None

    def resolve(self, importer: Path, dotted: str) -> Path | None:
        found, _ = self._locate(importer.parent, dotted)
        # A module that imports its own name means the library that it is named after.
        return None if found == importer and not dotted.startswith(".") else found

    def _find_module(self, folder: Path, dotted: str) -> tuple[Path | None, Path | None]:
        """What an import in this folder means, and the entry of sys.path that it counts on."""
        names = dotted.lstrip(".").split(".") if dotted.strip(".") else []
        if level := len(dotted) - len(dotted.lstrip(".")):
            package = self._parents(folder)[:level][-1]
            start = package / "__init__.py" if self._is_package(package) else package
            return self._descend(start, names), None
        # A project's own folder called `a2a` is not what `import a2a` means.
        if names[0] == "a2a" or names[0] in sys.stdlib_module_names:
            return None, None
        for root in self._roots_for(folder):
            found = self._descend(root, names)
            if found and any(name.endswith(".py") for name in (found.name, *self._listing(found))):
                return found, root
        return None, None

    def _descend(self, start: Path, names: list[str]) -> Path | None:
        found: Path | None = start
        for name in names:
            found = self.submodule(found, name) if found else None
        return found

    def _find_roots(self, folder: Path) -> list[Path]:
        """The folders that could be in sys.path when a file in this one runs, likeliest first."""
        chain = []
        for parent in self._parents(folder):
            chain.append(parent)
            is_inside = any(_is_inside(parent, top) for top in self.tops)
            is_project = not self._listing(parent).isdisjoint(_PROJECT_MARKERS)
            if not is_inside and not self._is_package(parent) and (is_project or len(chain) > 2):
                break
        packages = [parent for parent in chain if self._is_package(parent)]
        others = [parent for parent in chain if parent not in packages]
        sources = [parent / "src" for parent in chain if "src" in self._listing(parent)]
        return list(dict.fromkeys([folder, *others, *sources, *self.tops, *packages]))

    def _neighbours(self, path: Path) -> Iterator[Path]:
        yield from (link.target for link in self.links[path])
        yield from self._conftests_over(path.parent) if is_test(path) else ()

    def _find_conftests_over(self, folder: Path) -> list[Path]:
        folders = (f for f in self._parents(folder) if "conftest.py" in self._listing(f))
        return [f / "conftest.py" for f in folders if f / "conftest.py" in self.texts]

    def groups(self) -> list[set[Path]]:
        """The files, split so that no import crosses from one group to another."""
        group_of = {path: {path} for path in self.texts}
        for path in self.texts:
            for other in self._neighbours(path):
                small, large = sorted((group_of[path], group_of[other]), key=len)
                if small is not large:
                    large |= small
                    group_of.update(dict.fromkeys(small, large))
        return list({id(group): group for group in group_of.values()}.values())

    def dependents(self, path: Path, names: set[str]) -> Iterator[Path]:
        for importer, link in self.importers.get(path, ()) if names else ():
            if link.names is None or names & link.names:
                yield importer
        if path.name == "conftest.py":
            tests = self._files_under(path.parent)
            yield from (test for test in tests if any(name in self.texts[test] for name in names))

    def _find_files_under(self, folder: Path) -> list[Path]:
        return [path for path in self.texts if _is_inside(path, folder)]

    def support_location(self, path: Path, migrated: Container[Path]) -> SupportLocation:
        """An import of the support module that works however the module is shown to be loaded.

        It goes in the top package, as seen from the folder that the module's own imports count
        on. A script or a test outside any package shares that of a package that it imports.
        """
        folder, links = path.parent, self.links[path]
        own = {link.root for link in links}
        sure = {link.root for link in links if not link.is_conditional}
        given = {link.root for _, link in self.importers.get(path, ())}
        root = self._import_root(path)
        package = self._top_package(path, root)
        if package and root not in self._roots_into(package):
            package = None
        # `try: from .a import b` with `except ImportError: from a import b` allows for both.
        is_relative = None in sure or (None in own and folder not in own)
        if is_relative or (path.name == "__init__.py" and not sure):
            return self._relative_location(path, package)
        if package and root in sure:
            return _absolute_location(package, root)
        for link in links:
            is_sure = is_test(path) or not link.is_conditional
            borrowed = self._top_package(link.target, link.root) if link.root else None
            if link.root and borrowed and link.target in migrated and is_sure:
                return _absolute_location(borrowed, link.root)
        if folder in sure or (given == {folder} and None not in own):
            return SupportLocation(folder)
        is_script = path.stem == "__main__" or _RUNS_AS_SCRIPT.search(self.texts[path])
        if given and folder not in given and not is_script:
            if package and given == {root}:
                return _absolute_location(package, root)
            return self._relative_location(path, package)
        may_be_in_package = bool(given) or None in own or self._may_be_package(folder)
        return SupportLocation(folder, is_either_way=path.suffix == ".py" and may_be_in_package)

    def _relative_location(self, path: Path, package: Path | None) -> SupportLocation:
        folder = package or self._reach_of_relative_imports(path)
        return SupportLocation(folder, "." * len(path.relative_to(folder).parts) + SUPPORT_MODULE)

    def _reach_of_relative_imports(self, path: Path) -> Path:
        """The highest folder that is surely a package. An `__init__.py` above may be a stray."""
        seen, pending = {path}, [path]
        while pending:
            module = pending.pop()
            imported = ((link.target, link) for link in self.links[module])
            linked = (*imported, *self.importers.get(module, ()))
            found = {other for other, link in linked if link.root is None} - seen
            seen |= found
            pending += found
        return Path(os.path.commonpath([module.parent for module in seen]))

    def _find_roots_into(self, folder: Path) -> list[Path]:
        """The entries of sys.path that the imports of anything in this folder count on."""
        inside = (other for other in self.importers if _is_inside(other, folder))
        roots = (link.root for other in inside for _, link in self.importers[other])
        return [root for root in dict.fromkeys(roots) if root]

    def _may_be_package(self, folder: Path) -> bool:
        """Any folder within a project can be one, as in `uvicorn app.main:app`."""
        if self._is_package(folder):
            return True
        if not self._listing(folder).isdisjoint(_PROJECT_MARKERS):
            return False
        is_inside = any(_is_inside(folder, top) for top in self.tops)
        return is_inside or not self._listing(folder.parent).isdisjoint(_PROJECT_MARKERS)

    def _import_root(self, path: Path) -> Path:
        own = [link.root for link in self.links[path] if not (link.is_conditional and link.root)]
        given = [link.root for _, link in self.importers.get(path, ())]
        for root in (*given, *own):
            if root and _is_inside(path, root):
                return root
        outside = next(folder for folder in path.parents if not self._is_package(folder))
        return outside if outside == path.parent else self._enclosing_root(outside)

    def _enclosing_root(self, folder: Path) -> Path:
        """A folder of packages may itself be a namespace package, as `google` is."""
        return next((root for root in self._roots_into(folder) if _is_inside(folder, root)), folder)

    def _top_package(self, path: Path, root: Path) -> Path | None:
        folders = [folder for folder in reversed(path.parents) if _is_inside(folder, root)]
        packages = [folder for folder in folders if self._is_package(folder)]
        if len(packages) > 1 and self._only_holds(*packages[:2]):
            return packages[1]
        return next(iter(packages or folders), None)

    def _only_holds(self, folder: Path, package: Path) -> bool:
        """Whether a folder, for all its `__init__.py`, is no part of the package's real name."""
        if folder in self._roots_into(package):
            return True
        others = self._listing(folder) - {"__init__.py", package.name}
        return folder.name == "src" and not any(
            name.endswith(".py") or self._is_package(folder / name) for name in others
        )


def _imports_in(text: str) -> Iterator[tuple[str, ...]]:
    """The groups of `_IMPORT`, which is tried only on the few lines that have the word."""
    end = 0
    while (word := text.find("import", end)) >= 0:
        if found := _IMPORT.match(text, text.rfind("\n", 0, word) + 1):
            yield found.groups("")
        if (end := text.find("\n", found.end() if found else word)) < 0:
            return


def _is_inside(path: Path, folder: Path) -> bool:
    """`folder in path.parents`, without making a path for each parent."""
    return path.parts[:-1][: len(folder.parts)] == folder.parts


def _absolute_location(package: Path, root: Path) -> SupportLocation:
    return SupportLocation(package, ".".join((*package.relative_to(root).parts, SUPPORT_MODULE)))


def read_or_empty(path: Path) -> str:
    """A module that is only imported gives context. One that cannot be read gives none."""
    try:
        return lines.without_lone_cr(files.read(path)[0])
    except CodemodError:
        return ""


def _listing(folder: Path) -> frozenset[str]:
    is_readable = folder.is_dir() and os.access(folder, os.R_OK)
    return frozenset(os.listdir(folder) if is_readable else ())
