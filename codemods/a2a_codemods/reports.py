"""Presents a run's changes as text, a diff, JSON or SARIF."""

import difflib
import io
import itertools
import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from a2a_codemods.catalogue import CATALOGUE
from a2a_codemods.findings import Finding, Outcome
from a2a_codemods.project.run import Change

_HEADINGS = {
    Outcome.REWRITTEN: "Rewritten",
    Outcome.DIFFERS: "Behaviour differs",
    Outcome.MANUAL: "Manual",
}
_SARIF_LEVELS = {Outcome.REWRITTEN: "note", Outcome.DIFFERS: "warning", Outcome.MANUAL: "error"}


class Site(NamedTuple):
    path: str
    finding: Finding


def shown(path: Path) -> str:
    here = Path.cwd()
    return (path.relative_to(here) if here in path.parents else path).as_posix()


def sites(changes: Sequence[Change], *, written: bool) -> list[Site]:
    """Every finding, at its line in the file as it now stands on disk."""
    found = []
    for change in changes:
        # A notebook's findings count the lines of its code cells, which the file does not have.
        moved = change.changed and not written and change.path.suffix != ".ipynb"
        lines = _original_lines(change) if moved and change.findings else {}
        for finding in change.findings:
            found.append(
                Site(
                    shown(change.path), replace(finding, line=lines.get(finding.line, finding.line))
                )
            )
    return sorted(set(found))


def _original_lines(change: Change) -> dict[int, int]:
    before, after = change.before.split("\n"), change.after.split("\n")
    return {
        new + 1: min(start + new - new_start, max(start, end - 1), len(before) - 1) + 1
        for _, start, end, new_start, new_end in difflib.SequenceMatcher(
            None, before, after
        ).get_opcodes()
        for new in range(new_start, new_end)
    }


def as_diff(changes: Sequence[Change]) -> str:
    lines = (
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"
        for change in changes
        for line in difflib.unified_diff(
            io.StringIO(change.before, newline="\n").readlines(),
            io.StringIO(change.after, newline="\n").readlines(),
            f"a/{shown(change.path).lstrip('/')}" if change.before else "/dev/null",
            f"b/{shown(change.path).lstrip('/')}",
        )
    )
    return "".join(lines)


def as_text(changes: Sequence[Change], *, written: bool) -> str:
    found, lines = sites(changes, written=written), []
    counts = []
    for outcome, heading in _HEADINGS.items():
        chosen = [site for site in found if site.finding.outcome is outcome]
        counts.append(f"{len(chosen)} {heading.lower()}")
        lines += [heading] if chosen else []
        if outcome is Outcome.REWRITTEN:
            for path, group in itertools.groupby(chosen, key=lambda site: site.path):
                numbers = dict.fromkeys(str(site.finding.line) for site in group)
                lines.append(f"  {path}: {', '.join(numbers)}")
        else:
            lines += [f"  {path}:{f.line}: {f.rule} {f.message}" for path, f in chosen]
    if failed := [change for change in changes if change.error]:
        lines += ["Not migrated", *(f"  {shown(c.path)}: {c.error}" for c in failed)]
    changed = sum(change.changed for change in changes)
    verb = "changed" if written else "would change"
    return "\n".join([*lines, f"{changed} file{'s' * (changed != 1)} {verb}: {', '.join(counts)}"])


def as_json(changes: Sequence[Change], *, written: bool) -> str:
    report = {
        "changed": [shown(change.path) for change in changes if change.changed],
        "findings": [
            {"path": path, **asdict(finding)} for path, finding in sites(changes, written=written)
        ],
        "errors": [{"path": shown(c.path), "message": c.error} for c in changes if c.error],
    }
    return json.dumps(report, indent=2)


def as_sarif(changes: Sequence[Change], *, written: bool) -> str:
    def location(path: str, line: int) -> dict[str, object]:
        where = {"artifactLocation": {"uri": quote(path)}, "region": {"startLine": line}}
        return {"physicalLocation": where}

    reasons = {rule.id: rule.reason for rule in CATALOGUE}
    results = [
        {
            "ruleId": finding.rule,
            "level": _SARIF_LEVELS[finding.outcome],
            "message": {"text": finding.message or reasons[finding.rule]},
            "locations": [location(path, finding.line)],
        }
        for path, finding in sites(changes, written=written)
    ]
    failures = [
        {"level": "error", "message": {"text": c.error}, "locations": [location(shown(c.path), 1)]}
        for c in changes
        if c.error
    ]
    rules = [{"id": rule, "shortDescription": {"text": reason}} for rule, reason in reasons.items()]
    run = {
        "tool": {"driver": {"name": "a2a-codemod", "rules": rules}},
        "invocations": [
            {"executionSuccessful": not failures, "toolExecutionNotifications": failures}
        ],
        "results": results,
    }
    return json.dumps(
        {
            "version": "2.1.0",
            "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
            "runs": [run],
        },
        indent=2,
    )


FORMATS = {"text": as_text, "json": as_json, "sarif": as_sarif}
