"""One run of the command: from the paths named to the changes that they need."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import libcst as cst

from a2a_codemods import migration
from a2a_codemods.audit import audit
from a2a_codemods.findings import CodemodError, Finding, Outcome
from a2a_codemods.migration import Migrated, Options
from a2a_codemods.project import files, lines, notebooks, requirements
from a2a_codemods.project.discovery import discover
from a2a_codemods.project.filter import mentions_a2a
from a2a_codemods.project.layout import Layout, SupportLocation
from a2a_codemods.project.optional import works_without_sdk
from a2a_codemods.project.tuning import tune_process
from a2a_codemods.rewrite import support

_WORTH_A_PROCESS = 10


@dataclass
class Change:
    """What a run makes of one file. The lines of its findings are those of `after`."""

    path: Path
    before: str = ""
    after: str = ""
    encoding: str = "utf-8"
    findings: list[Finding] = field(default_factory=list)
    error: str | None = None

    @property
    def changed(self) -> bool:
        return self.before != self.after


class _Group:
    """Files that import one another, which one process analyses together."""

    def __init__(self, layout: Layout, paths: set[Path], targets: set[Path]) -> None:
        self.layout = layout
        self.texts = layout.texts
        self.resolve, self.submodule, self.dependents = (
            layout.resolve,
            layout.submodule,
            layout.dependents,
        )
        self.paths = paths
        self.targets = targets
        self.seeds = sorted(path for path in paths if mentions_a2a(layout.texts[path]))
        self.errors: dict[Path, CodemodError] = {}

    def parse(self, path: Path) -> cst.Module | None:
        try:
            return migration.parse(self.texts[path]) if path in self.paths else None
        except CodemodError as error:
            self.errors[path] = error
            return None

    def support_location(self, path: Path) -> SupportLocation:
        return self.layout.support_location(path, self.targets)

    def works_without_sdk(self, path: Path) -> bool:
        return works_without_sdk(self.layout, path)


_Results = dict[Path, Migrated | CodemodError]
# Set before the worker processes start, so that each gets it once and not with every task.
_work: tuple[list[_Group], Options, bool]


def _start_worker(groups: list[_Group], options: Options, audit: bool) -> None:
    global _work
    _work = groups, options, audit
    tune_process()


def _process(position: int) -> _Results:
    groups, options, auditing = _work
    group = groups[position]
    results: _Results = dict(
        audit(group, group.seeds, group.targets)
        if auditing
        else migration.migrate(group, group.seeds, group.targets, options)
    )
    return results | {path: error for path, error in group.errors.items() if path in group.targets}


def plan(
    paths: Sequence[Path],
    options: Options,
    *,
    auditing: bool = False,
    progress: Callable[..., AbstractContextManager[Iterable[Any]]] = nullcontext,
) -> list[Change]:
    """Work out every change, without writing any. `progress` wraps the groups of files."""
    found, links = discover(paths)
    changes = {path: _read(path) for path in found}
    texts = {path: _module_text(change) for path, change in changes.items()}
    sources = {path: text for path, text in texts.items() if text is not None}
    layout = Layout(sources, [p if p.is_dir() else p.parent for p in map(Path.resolve, paths)])
    groups = [_Group(layout, group, sources.keys() & group) for group in layout.groups()]
    groups = sorted((g for g in groups if g.seeds and g.targets), key=lambda g: -len(g.seeds))

    needed: dict[Path, set[str]] = defaultdict(set)
    with progress(groups) as each:
        for group, results in zip(each, _run(groups, options, auditing), strict=True):
            for path, result in results.items():
                _record(changes[path], sources[path], result)
                if isinstance(result, Migrated) and result.support_names:
                    needed[group.support_location(path).file] |= result.support_names
    for change in changes.values():
        if change.path.suffix == ".ipynb" and not change.error:
            change.findings += notebooks.passed_over(change.before, change.after)
    if options.selects(requirements.RULE.id) and not auditing:
        _update_requirements(list(changes.values()))
    supports = (_support(path, names, options) for path, names in sorted(needed.items()))
    return [*changes.values(), *supports, *_links_to_0_3(links)]


def _links_to_0_3(links: Iterable[Path]) -> Iterator[Change]:
    for link in links:
        targets = link.glob("*.py") if link.is_dir() else [link]
        if any(migration.needs_migration(_read(target).before) for target in targets):
            advice = "this links to 0.3 code outside the paths given; name it to migrate it"
            yield Change(link, findings=[Finding(1, "links", Outcome.MANUAL, advice)])


def _update_requirements(changes: list[Change]) -> None:
    naming = [change for change in changes if requirements.names_the_sdk(change.after)]
    if not naming:
        for change in changes:
            if change.changed:
                _note_no_longer_installed(change)
    for change in naming:
        if change.error:
            continue
        if change.path.suffix == ".ipynb":
            change.after, findings = notebooks.update_requirements(change.after)
        else:
            imported = [
                name
                for name in requirements.ONCE_INSTALLED
                for other in changes
                if name in other.after
                if f"from {name} import" in other.after or f"import {name}" in other.after
                if other.path.is_relative_to(change.path.parent)
            ]
            change.after, findings = requirements.update(change.path, change.after, imported)
        change.findings += findings


def _note_no_longer_installed(change: Change) -> None:
    # The last first, so that a new comment moves no line that is still to come.
    for finding in reversed(requirements.no_longer_installed(change.after)):
        if finding.comment in change.after.split("\n")[finding.line - 2]:
            continue
        if requirements.UNASKED in finding.message:
            change.after = lines.with_comment(change.after, finding.line, finding.comment)
            change.findings = [
                replace(other, line=other.line + (other.line >= finding.line))
                for other in change.findings
            ]
        change.findings.append(finding)


def _run(groups: list[_Group], options: Options, auditing: bool) -> Iterator[_Results]:
    work = (groups, options, auditing)
    # Starting processes costs more than a few files take.
    if sum(len(group.seeds) for group in groups[1:]) < _WORTH_A_PROCESS:
        _start_worker(*work)
        yield from map(_process, range(len(groups)))
        return
    from concurrent.futures import ProcessPoolExecutor

    with ProcessPoolExecutor(
        min(len(groups), os.cpu_count() or 1), initializer=_start_worker, initargs=work
    ) as pool:
        yield from pool.map(_process, range(len(groups)))


def _read(path: Path) -> Change:
    try:
        text, encoding = files.read(path)
    except CodemodError as error:
        return Change(path, error=str(error))
    return Change(path, text, text, encoding)


def _module_text(change: Change) -> str | None:
    """The Python in a file, if it is a source file."""
    if change.error or requirements.declares_dependencies(change.path):
        return None
    if change.path.suffix != ".ipynb":
        return lines.without_lone_cr(change.before)
    try:
        return notebooks.to_module(change.before)
    except CodemodError as error:
        change.error = str(error)
        return None


def _record(change: Change, source: str, result: Migrated | CodemodError) -> None:
    if isinstance(result, CodemodError):
        change.error = str(result)
        return
    change.findings = list(result.findings)
    if change.path.suffix == ".ipynb":
        change.after, change.findings = notebooks.from_module(
            change.before, result.code, result.findings
        )
    elif result.code != source:
        change.after = lines.with_ends_of(change.before, result.code)


def _support(path: Path, names: set[str], options: Options) -> Change:
    change = _read(path) if path.exists() else Change(path)
    change.after = support.render(names, change.before, versions=options.versions)
    advice = (
        "`{}` is not as this version writes it, which the code migrated now may count on;"
        " unless you changed it yourself, undo this run, delete it and run again"
    )
    for name, line in support.altered(names, change.after) if change.before else ():
        change.findings.append(Finding(line, "support", Outcome.DIFFERS, advice.format(name)))
    return change


def write(changes: Sequence[Change]) -> None:
    """Write every change, or none: a project left half done would be misread by the next run."""
    pending = [change for change in changes if change.changed]
    for change in pending:
        try:
            files.check_writable(change.path)
        except CodemodError as error:
            raise CodemodError(f"nothing was written, since {change.path} {error}") from error
    contents = {change.path: change.after.encode(change.encoding) for change in reversed(pending)}
    for path, content in contents.items():
        files.write(path, content)
