"""Edits a run of import lines, keeping the order and the sections that isort would give."""

import enum
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby

import libcst as cst

from a2a_codemods.analysis.bindings import bound_name, imported_module
from a2a_codemods.analysis.syntax import Node, find
from a2a_codemods.findings import Finding, Outcome
from a2a_codemods.rewrite import comments
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.layout import Listing, from_import, name_order
from a2a_codemods.rewrite.names import Import
from a2a_codemods.sdk import changes

RULE_ID = "imports"


class _Section(enum.IntEnum):
    FUTURE = enum.auto()
    STANDARD = enum.auto()
    THIRD_PARTY = enum.auto()
    OWN = enum.auto()


def import_in(line: cst.CSTNode) -> cst.Import | cst.ImportFrom | None:
    match line:
        case cst.SimpleStatementLine(body=[cst.Import() | cst.ImportFrom() as statement]):
            return statement
    return None


def _source_of(line: cst.CSTNode) -> str | None:
    """The module that a line imports some names from."""
    statement = import_in(line)
    if isinstance(statement, cst.ImportFrom) and not isinstance(statement.names, cst.ImportStar):
        return imported_module(statement)
    return None


def with_todo(line: Node, message: str) -> Node:
    todo = cst.Comment(Finding(0, RULE_ID, Outcome.MANUAL, message).comment)
    return line.with_changes(
        leading_lines=[*getattr(line, "leading_lines", ()), cst.EmptyLine(comment=todo)]
    )


class ImportLines:
    def __init__(
        self, file: File, lines: list[cst.SimpleStatementLine], unused: set[Import]
    ) -> None:
        self.file = file
        self.lines = lines
        self.unused = unused

    def edit(self, removed: set[cst.CSTNode], added: Iterable[Import]) -> list[cst.CSTNode]:
        by_module: dict[tuple[str, bool], list[Import]] = defaultdict(list)
        for wanted in dict.fromkeys(added):
            by_module[wanted.module, wanted.name is not None].append(wanted)
        additions: dict[cst.CSTNode | None, list[Import]] = {}
        for (module, is_from), group in by_module.items():
            existing = (line for line in self.lines if self._takes_names_from(line, module))
            if is_from and (line := next(existing, None)):
                additions[import_in(line)] = group
            else:
                self._insert(group)
        results = [each for line in self.lines for each in self._edited(line, removed, additions)]
        return [line for _, run in groupby(results, _source_of) for line in self._sorted([*run])]

    def _sorted(self, run: list[cst.CSTNode]) -> Sequence[cst.CSTNode]:
        """isort orders one module's lines by their first names, which an edit may have changed."""
        lines = [line for line in run if isinstance(line, cst.SimpleStatementLine)]
        if len(run) == 1 or not _source_of(run[0]) or {*run} <= {*self.lines}:
            return run
        if any(re.search("#[^\0]", self.file.raw(line)) for line in lines):
            return run
        ordered = sorted(
            lines, key=lambda n: name_order(self.file.raw(next(find(n, cst.ImportAlias))))
        )
        return [old.with_changes(body=new.body) for old, new in zip(lines, ordered, strict=True)]

    @staticmethod
    def _takes_names_from(line: cst.SimpleStatementLine, module: str) -> bool:
        statement = import_in(line)
        if not isinstance(statement, cst.ImportFrom) or isinstance(statement.names, cst.ImportStar):
            return False
        return imported_module(statement) == module and not all(a.asname for a in statement.names)

    def _order(self, line: cst.SimpleStatementLine) -> tuple[_Section, bool, bool, str]:
        statement = import_in(line)
        if isinstance(statement, cst.Import):
            module = statement.names[0].evaluated_name
        else:
            module = imported_module(cst.ensure_type(statement, cst.ImportFrom))
        is_from, is_relative = isinstance(statement, cst.ImportFrom), module.startswith(".")
        return self._section(module), is_from, is_relative, module

    def _section(self, module: str) -> _Section:
        top = module.partition(".")[0]
        if top in sys.stdlib_module_names:
            return _Section.FUTURE if top == "__future__" else _Section.STANDARD
        is_own = module == self.file.names.support_module or top in self.file.facts.own_packages
        return _Section.OWN if is_own or not top else _Section.THIRD_PARTY

    def _insert(self, group: list[Import]) -> None:
        module, name, local = group[0]
        if not name:
            code = f"import {module}" + (f" as {local}" if local != module else "")
        else:
            code = from_import(module, sorted(map(_spell, group), key=name_order), self.file.indent)
        if self.unused.intersection(group):
            code = re.sub("$", "  # noqa: F401", code, count=1, flags=re.MULTILINE)
        new = comments.mark(self._parse(code), RULE_ID)
        if module == changes.OLD_MODELS_MODULE:
            new = with_todo(new, "these are the 0.3 models, which the 1.x SDK does not accept")
        order = self._order(new)
        orders = [self._order(line) for line in self.lines]
        same_section = [i for i, other in enumerate(orders) if other[0] == order[0]]
        earlier = [i for i in same_section or range(len(orders)) if orders[i] <= order]
        position = earlier[-1] + 1 if earlier else min(same_section, default=0)
        gap = [] if same_section else [cst.EmptyLine(indent=False)]
        if earlier:
            new = new.with_changes(leading_lines=[*gap, *new.leading_lines])
        elif self.lines:
            # The new line takes over the blank lines that open its section.
            old = self.lines[position]
            blanks = [line for line in old.leading_lines if not line.comment]
            notes = [line for line in old.leading_lines if line.comment]
            new = new.with_changes(leading_lines=[*blanks, *new.leading_lines])
            self.lines[position] = old.with_changes(leading_lines=[*gap, *notes])
        self.lines.insert(position, new)

    def _parse(self, code: str) -> cst.SimpleStatementLine:
        return cst.ensure_type(self.file.statement(code), cst.SimpleStatementLine)

    def _edited(
        self,
        line: cst.SimpleStatementLine,
        removed: set[cst.CSTNode],
        additions: dict[cst.CSTNode | None, list[Import]],
    ) -> list[cst.CSTNode]:
        statement = import_in(line)
        if not statement:
            return [line]
        if isinstance(statement.names, cst.ImportStar):
            is_gone = statement.names in removed
            return list(comments.mark(line, RULE_ID).leading_lines) if is_gone else [line]
        aliases, raw = list(statement.names), self.file.raw
        staying = {bound_name(alias) for alias in aliases if alias not in removed}
        extra = [_spell(w) for w in additions.get(statement, ()) if w.local not in staying]
        if not extra and removed.isdisjoint(aliases):
            return [line]
        texts = [raw(alias.with_changes(comma=cst.MaybeSentinel.DEFAULT)) for alias in aliases]
        edited: list[tuple[int | None, str | None]] = [
            (position, None if alias in removed else texts[position])
            for position, alias in enumerate(aliases)
        ]
        for name in extra:
            later = (
                i
                for i, (_, text) in enumerate(edited)
                if text and name_order(text) > name_order(name)
            )
            edited.insert(next(later, len(edited)), (None, name))
        names = [text for _, text in edited if text]
        if not names:
            return list(comments.mark(line, RULE_ID).leading_lines)
        if isinstance(statement, cst.Import):
            code = f"import {', '.join(names)}"
        elif "\n" in (whole := raw(statement)) and "#" not in whole and re.search(r", *\w", whole):
            code = from_import(imported_module(statement), names, self.file.indent)
        elif statement.lpar and statement.rpar and "\n" in whole:
            following = [raw(a.comma) if isinstance(a.comma, cst.Comma) else "" for a in aliases]
            following[-1] += raw(statement.rpar.whitespace_before)
            items = list(zip(texts, following, strict=True))
            listing = Listing(raw(statement.lpar.whitespace_after), items, self.file.indent)
            code = f"from {imported_module(statement)} import ({listing.join(edited)})"
        elif len(", ".join(names)) <= len(", ".join(texts)):
            code = f"from {imported_module(statement)} import {', '.join(names)}"
        else:
            code = from_import(imported_module(statement), names, self.file.indent)
        return [comments.mark(line.with_changes(body=self._parse(code).body), RULE_ID)]


def _spell(wanted: Import) -> str:
    return wanted.local if wanted.name == wanted.local else f"{wanted.name} as {wanted.local}"
