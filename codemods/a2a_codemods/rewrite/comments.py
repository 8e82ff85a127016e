"""Puts rewritten statements back into their blocks, with their comments and their TODOs."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import dropwhile, takewhile
from typing import TYPE_CHECKING, Any

import libcst as cst

from a2a_codemods.analysis.syntax import Node
from a2a_codemods.findings import Finding, Outcome
from a2a_codemods.rewrite import layout

if TYPE_CHECKING:
    from a2a_codemods.rewrite.file import File

# Marks a rewritten statement until the module is text again, when its line can be counted.
# That costs far less than libcst's position metadata. No Python source holds a NUL.
_MARK = "#\0"
_MARKED_LINE = re.compile(rf"[ \t]*{_MARK}(\S+)\r?")


def annotate(
    file: "File", original: Any, results: list[cst.CSTNode], findings: Collection[Finding]
) -> list[cst.CSTNode]:
    """Put a statement's findings above what it became. A removed one leaves only comments."""
    if not findings and results == [original]:
        return results
    texts = [f.comment for f in findings if f.outcome is not Outcome.REWRITTEN]
    marks = [_MARK + f.rule for f in findings if f.outcome is Outcome.REWRITTEN]
    if isinstance(original, cst.SimpleStatementLine) and results:
        results = _one_per_line(original, cst.ensure_type(results[0], cst.SimpleStatementLine))
        texts = _lost_comments(file, original, results) + texts
    present = {line.comment.value for line in original.leading_lines if line.comment}
    added = [cst.EmptyLine(comment=cst.Comment(t)) for t in texts + marks if t not in present]
    if not results:
        return [*original.leading_lines, *added]
    first: Any = results[0]
    if isinstance(first, cst.EmptyLine):
        return [*added, *results]
    return [first.with_changes(leading_lines=[*first.leading_lines, *added]), *results[1:]]


def _one_per_line(
    original: cst.SimpleStatementLine, line: cst.SimpleStatementLine
) -> list[cst.CSTNode]:
    if len(original.body) > 1 or len(line.body) == 1:
        return [line] if line.body else []
    extra = [cst.SimpleStatementLine([small]) for small in line.body[1:]]
    return [line.with_changes(body=line.body[:1]), *extra] if line.body else []


def _lost_comments(
    file: "File", original: cst.SimpleStatementLine, results: Sequence[cst.CSTNode]
) -> list[str]:
    """The comments that went with a dropped argument, or with the whole line."""
    parts = map(file.raw, (*original.body, original.trailing_whitespace))
    if not (found := layout.comments_in("".join(parts))):
        return []
    kept = "".join(map(file.raw, results))
    return [comment for comment in found if comment not in kept]


def put_before(new: Sequence[Any], statements: Sequence[Any]) -> list[cst.CSTNode]:
    """New statements go below the blank lines that set these off from what is above."""
    if (
        not new
        or not statements
        or not all(hasattr(s[0], "leading_lines") for s in (new, statements))
    ):
        return [*new, *statements]
    above = statements[0].leading_lines
    gap = list(takewhile(lambda line: not _has_comment(line), above))
    own = dropwhile(lambda line: gap and not _has_comment(line), new[0].leading_lines)
    return [
        new[0].with_changes(leading_lines=[*gap, *own]),
        *new[1:],
        statements[0].with_changes(leading_lines=above[len(gap) :]),
        *statements[1:],
    ]


def rebuild(node: Node, changes: Mapping[str, Any]) -> Node:
    """`with_changes`, where a block's body may hold the comments of removed statements."""
    if isinstance(node, cst.SimpleStatementSuite):
        changes = {"body": changes["body"] or [cst.Pass()]}
    elif isinstance(node, cst.IndentedBlock | cst.Module):
        body, left_over = _absorb_comments(changes["body"])
        if not body and isinstance(node, cst.IndentedBlock):
            body, left_over = [cst.SimpleStatementLine([cst.Pass()], leading_lines=left_over)], []
        changes = {"body": body, "footer": [*filter(_has_comment, left_over), *node.footer]}
    return node.with_changes(**changes)


def _absorb_comments(items: Iterable[Any]) -> tuple[list[Any], list[cst.EmptyLine]]:
    """Give the lines above each removed statement to the next; return those with no next too."""
    body: list[Any] = []
    waiting: list[cst.EmptyLine] = []
    for item in items:
        if isinstance(item, cst.EmptyLine):
            waiting.append(item)
            continue
        if waiting:
            own = list(item.leading_lines)
            has_notes = any(_has_comment(line) and not _is_mark(line) for line in waiting)
            if not has_notes and not body:
                waiting, own = list(filter(_has_comment, waiting)), list(filter(_has_comment, own))
            elif not has_notes and own and not own[0].comment:
                waiting, own = own, list(filter(_has_comment, waiting))
            item = item.with_changes(leading_lines=[*waiting, *own])
        body.append(item)
        waiting = []
    return body, waiting


def _has_comment(line: cst.EmptyLine) -> bool:
    return line.comment is not None


def _is_mark(line: cst.EmptyLine) -> bool:
    return line.comment is not None and line.comment.value.startswith(_MARK)


def strip_marks(code: str) -> tuple[str, list[Finding]]:
    """The source without its marks, and a finding at the line that each one stood above."""
    lines: list[str] = []
    findings = []
    for line in code.split("\n"):
        if _MARK in line and (marked := _MARKED_LINE.fullmatch(line)):
            findings.append(Finding(len(lines) + 1, marked[1], Outcome.REWRITTEN))
        else:
            lines.append(line)
    return "\n".join(lines), findings


def mark(line: cst.SimpleStatementLine, rule: str) -> cst.SimpleStatementLine:
    marked = cst.EmptyLine(comment=cst.Comment(_MARK + rule))
    return line.with_changes(leading_lines=[*line.leading_lines, marked])
