"""Migrates a set of modules that belong together. Nothing here touches a file."""

import ast
import traceback
import warnings
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

import libcst as cst

from a2a_codemods.analysis.envelopes import handles_envelopes
from a2a_codemods.analysis.generation import modules_on_0_3
from a2a_codemods.analysis.program import Sources, analyse
from a2a_codemods.findings import CodemodError, Finding, todos_in
from a2a_codemods.project import lines
from a2a_codemods.project.filter import mentions_a2a
from a2a_codemods.project.layout import SupportLocation
from a2a_codemods.rewrite import comments, imports, support
from a2a_codemods.rewrite.either_way import ImportEitherWay
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.job import Job
from a2a_codemods.rewrite.names import Names
from a2a_codemods.rules import RULES, envelopes


@dataclass(frozen=True)
class Options:
    # Rule ids. The empty set selects every rule.
    select: frozenset[str] = frozenset()
    ignore: frozenset[str] = frozenset()
    # Whether migrated agents go on answering 0.3 callers.
    serve_0_3: bool = True

    @property
    def versions(self) -> tuple[str, ...]:
        """The protocol versions that migrated agents serve."""
        return ("1.0", "0.3") if self.serve_0_3 else ("1.0",)

    def selects(self, rule_id: str) -> bool:
        return rule_id not in self.ignore and (not self.select or rule_id in self.select)


@dataclass(frozen=True)
class Migrated:
    """A module after migration. The lines of its findings are those of the new code."""

    code: str
    findings: tuple[Finding, ...] = ()
    # The definitions that the code now imports from its support module.
    support_names: frozenset[str] = frozenset()
    versions: tuple[str, ...] = ()

    @property
    def support_code(self) -> str:
        """The source of `_a2a_support.py` for this module alone, or "" if it needs none."""
        return support.render(self.support_names, versions=self.versions)


class Modules(Sources, Protocol):
    """The sources of a project, as the analysis and the rewriting need them."""

    texts: dict[Path, str]

    def support_location(self, path: Path) -> SupportLocation:
        """How this module must import its support module."""

    def works_without_sdk(self, path: Path) -> bool:
        """Whether users who lack the SDK can import this module."""


def migrate(
    modules: Modules, seeds: Sequence[Path], targets: Container[Path], options: Options
) -> dict[Path, Migrated | CodemodError]:
    """Analyse outwards from the seeds, and migrate those of the targets that are on 0.3."""
    try:
        facts = analyse(modules, seeds)
        old = modules_on_0_3(facts, modules.texts)
        if options.selects(envelopes.RULE.id) and handles_envelopes(facts, old):
            others = facts.modules.keys() - old
            facts = analyse(modules, seeds, keeps_envelopes=True)
            old = facts.modules.keys() - others
    except CodemodError:
        raise
    except Exception as error:
        return {path: _fault(error) for path in seeds if path in targets}
    files = {path for path in old if path in targets}
    rules = [rule for rule in RULES if options.selects(rule.id)]
    job = Job(facts, rules, files, options.versions)
    results: dict[Path, Migrated | CodemodError] = {}
    for path, module in facts.modules.items():
        text = modules.texts[path]
        if path in files:
            try:
                location = modules.support_location(path)
                names = Names(facts, module, location.module, modules.works_without_sdk(path))
                file = File(job, module, names)
                results[path] = _rewrite(file, text, options, location)
            except Exception as error:
                results[path] = _fault(error)
        elif path in targets:
            results[path] = Migrated(text, tuple(todos_in(text)))
    return results


def _fault(cause: Exception) -> CodemodError:
    """One file that trips the codemod, or comes out unparsable, must not stop the others."""
    where = traceback.extract_tb(cause.__traceback__)[-1]
    place = f"{Path(where.filename).name}:{where.lineno}"
    error = CodemodError(f"left as it is, after a fault in a2a-codemod: {cause!r} at {place}")
    error.__cause__ = cause
    return error


def _rewrite(file: File, text: str, options: Options, location: SupportLocation) -> Migrated:
    tree, support_names = imports.tidy(
        file, file.rewritten(file.module.tree), repair=options.selects(imports.RULE.id)
    )
    if tree is file.module.tree:
        return Migrated(text, tuple(todos_in(text)))
    if support_names and location.is_either_way:
        tree = tree.visit(ImportEitherWay())
    code, rewritten = comments.strip_marks(tree.code)
    _verify(code, text)
    return Migrated(
        code,
        tuple(sorted({*rewritten, *todos_in(code)})),
        frozenset(support_names),
        file.job.versions,
    )


def _verify(code: str, original: str) -> None:
    """Raise unless the code parses. Python's parser is quick, but may be older than the code."""
    if error := _syntax_error(code):
        # libcst is the more lenient: it would let one of our own marks through.
        if "\0" in code or not _syntax_error(original):
            raise error
        cst.parse_module(code)


def _syntax_error(code: str) -> Exception | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            ast.parse(code)
    except (SyntaxError, ValueError) as error:
        return error
    return None


def is_python(code: str) -> bool:
    try:
        return not _syntax_error(code) or bool(parse(code))
    except CodemodError:
        return False


def parse(text: str) -> cst.Module:
    try:
        return cst.parse_module(text)
    except cst.ParserSyntaxError as error:
        raise CodemodError(f"not valid Python at line {error.editor_line}") from error
    except cst.CSTValidationError as error:
        raise CodemodError(f"not valid Python: {error}") from error


class _OneModule:
    """A project of one module, with no file behind it."""

    path = Path("/source.py")

    def __init__(self, text: str) -> None:
        self.texts = {self.path: text}

    def parse(self, path: Path) -> cst.Module:
        return parse(self.texts[path])

    def resolve(self, importer: Path, dotted: str) -> None:
        return None

    def submodule(self, package: Path, name: str) -> None:
        return None

    def dependents(self, path: Path, names: set[str]) -> Iterable[Path]:
        return ()

    def support_location(self, path: Path) -> SupportLocation:
        return SupportLocation(path.parent)

    def works_without_sdk(self, path: Path) -> bool:
        return False


def migrate_source(source: str, options: Options | None = None) -> Migrated:
    """Migrate one module's source. Raises CodemodError if it is not valid Python."""
    if not mentions_a2a(source):
        return Migrated(source)
    module = _OneModule(lines.without_lone_cr(source))
    result = migrate(module, [module.path], [module.path], options or Options())[module.path]
    if isinstance(result, CodemodError):
        raise result
    return replace(result, code=lines.with_ends_of(source, result.code))


def needs_migration(source: str) -> bool:
    """Whether this is Python that a run would change."""
    try:
        return migrate_source(source).code != source
    except CodemodError:
        return False
