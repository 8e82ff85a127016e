"""Presents a run's changes as text, a diff, JSON or SARIF."""

import difflib
import io
import itertools
import json
import os
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from a2a_codemods.catalogue import CATALOGUE
from a2a_codemods.findings import Finding, Outcome
from a2a_codemods.project.lines import origins
from a2a_codemods.project.notebooks import code_cells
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
        moved = change.changed and not written
        cells = {finding.cell for finding in change.findings} if moved else ()
        lines = {cell: _original_lines(change, cell) for cell in cells}
        path = shown(change.path) if change.findings else ""
        for finding in change.findings:
            line = lines.get(finding.cell, {}).get(finding.line, finding.line)
            found.append(Site(path, replace(finding, line=line)))
    return sorted(set(found), key=lambda site: (site.path, site.finding.cell, site.finding))


def _original_lines(change: Change, cell: int) -> dict[int, int]:
    texts = (change.before, change.after)
    return origins(*(code_cells(text)[cell] if cell else text for text in texts))


def _place(finding: Finding) -> str:
    return f"cell {finding.cell}:{finding.line}" if finding.cell else str(finding.line)


def as_diff(changes: Sequence[Change]) -> bytes:
    """A patch of the files' own bytes, whatever their encodings."""
    lines = (
        line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"
        for change in changes
        if change.changed
        for line in difflib.diff_bytes(
            difflib.unified_diff,
            io.BytesIO(change.before.encode(change.encoding)).readlines(),
            io.BytesIO(change.after.encode(change.encoding)).readlines(),
            os.fsencode(f"a/{shown(change.path).lstrip('/')}" if change.before else "/dev/null"),
            os.fsencode(f"b/{shown(change.path).lstrip('/')}"),
        )
    )
    return b"".join(lines)


def as_text(changes: Sequence[Change], *, written: bool) -> str:
    found, lines = sites(changes, written=written), []
    counts = []
    for outcome, heading in _HEADINGS.items():
        chosen = [site for site in found if site.finding.outcome is outcome]
        counts.append(f"{len(chosen)} {heading.lower()}")
        lines += [heading] if chosen else []
        if outcome is Outcome.REWRITTEN:
            for path, group in itertools.groupby(chosen, key=lambda site: site.path):
                numbers = dict.fromkeys(_place(site.finding) for site in group)
                lines.append(f"  {path}: {', '.join(numbers)}")
        else:
            lines += [f"  {path}:{_place(f)}: {f.rule} {f.message}" for path, f in chosen]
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
    def location(path: str, line: int, cell: int = 0) -> dict[str, object]:
        # A cell's lines are not those of the notebook's file.
        region = {"startLine": 1, "message": {"text": f"cell {cell}:{line}"}}
        where = {
            "artifactLocation": {"uri": quote(path)},
            "region": region if cell else {"startLine": line},
        }
        return {"physicalLocation": where}

    reasons = {rule.id: rule.reason for rule in CATALOGUE}
    results = [
        {
            "ruleId": finding.rule,
            "level": _SARIF_LEVELS[finding.outcome],
            "message": {"text": finding.message or reasons[finding.rule]},
            "locations": [location(path, finding.line, finding.cell)],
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
