"""Brings a rewritten module's imports in line with the names that it now uses."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence

import libcst as cst

from a2a_codemods.analysis.statements import bound_name, imported_module
from a2a_codemods.analysis.syntax import children, code_fields, text_of
from a2a_codemods.analysis.uses import is_written
from a2a_codemods.findings import Finding, Outcome
from a2a_codemods.rewrite import comments
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.layout import Listing, from_import, name_order
from a2a_codemods.rewrite.names import Binding, Import
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.sdk import changes
from a2a_codemods.sdk.facts import NEW, OLD

RULE = Rule(
    id="imports",
    reason="""
        Names that moved are imported from their new modules, where the old import stood: in a
        function, under `try` or under `TYPE_CHECKING`. Imports that are no longer used go.
    """,
    before="""
        from a2a.utils import get_message_text

        print(get_message_text(message))
    """,
    after="""
        from a2a.helpers import get_message_text

        print(get_message_text(message))
    """,
)
_IDENTIFIER = re.compile(r"[^\W\d]\w*")


def tidy(file: File, tree: cst.Module, *, repair: bool) -> tuple[cst.Module, set[str]]:
    """The module with its imports corrected, and the support names that it imports."""
    plan = _Plan(file, tree, repair)
    return plan.apply(tree), plan.support_names


def is_broken(module: str, name: str | None) -> bool:
    """Whether an import of something in the SDK fails on 1.x."""
    if module.partition(".")[0] != "a2a":
        return False
    return not NEW.exports(module, name) if name else module not in NEW.modules


def _used_names(tree: cst.Module) -> set[str]:
    used: set[str] = set()
    pending: list[tuple[cst.CSTNode, bool]] = [(tree, False)]
    while pending:
        node, names_in_strings = pending.pop()
        if type(node) is cst.Name:
            used.add(node.value)
        elif type(node) is cst.SimpleString:
            used.update(_IDENTIFIER.findall(text_of(node) or "") if names_in_strings else ())
        elif not isinstance(node, cst.Import | cst.ImportFrom):
            names_in_strings |= isinstance(node, cst.Annotation) or _assigns_all(node)
            pending += [
                (child, names_in_strings)
                for field, child in children(node)
                if field not in ("attr", "keyword", "target") or type(child) is not cst.Name
            ]
    return used


def _assigns_all(node: cst.CSTNode) -> bool:
    match node:
        case cst.Assign(targets=[cst.AssignTarget(target=cst.Name(value="__all__"))]):
            return True
    return False


class _Plan:
    def __init__(self, file: File, tree: cst.Module, repair: bool) -> None:
        self.file = file
        self.names = file.names
        self.removed: set[cst.ImportAlias] = set()
        self.added: dict[cst.CSTNode, list[Import]] = defaultdict(list)
        self.todos: dict[cst.CSTNode, list[str]] = defaultdict(list)
        self.used = _used_names(tree)
        names = file.module.nodes(cst.Name)
        unused = {binding.imported.local for binding in self.names.bindings} - self.used
        # The imported names that only the rewriting has left without a use.
        self.orphans = {
            name.value
            for name in names
            if name.value in unused
            and file.facts.type_of(name)
            and not is_written(file.facts, name)
        }
        for binding in self.names.bindings if repair else ():
            self._review(binding)
        for wanted, anchor in self.names.wanted:
            if wanted.local.partition(".")[0] in self.used and not self._is_covered(wanted, anchor):
                self.added[anchor].append(wanted)
        added = [wanted for group in self.added.values() for wanted in group]
        self.support_names = {w.name or "" for w in added if w.module == self.names.support_module}

    def _is_covered(self, wanted: Import, anchor: cst.CSTNode) -> bool:
        """Whether the same import is already planned where this place can see it."""
        index = self.file.index
        blocks = set(index.lineage(anchor))
        return any(
            wanted in group
            and index.parent(other) in blocks
            and index.order(other) <= index.order(anchor)
            for other, group in self.added.items()
        )

    def _review(self, binding: Binding) -> None:
        module, name, local = binding.imported
        facts, path = self.file.facts, self.file.module.scope.path
        symbol = facts.symbol(binding.alias)
        is_used = local in self.used
        is_exported = path.name == "__init__.py" or (path, local) in facts.imported
        if symbol and changes.successor(symbol) != symbol:
            comes_from_elsewhere = any(wanted.local == local for wanted, _ in self.names.wanted)
            is_obsolete = comes_from_elsewhere or not is_used
        else:
            is_obsolete = local in self.orphans and not is_exported
        if is_obsolete:
            self.removed.add(binding.alias)
        elif is_broken(module, name):
            self._relocate(binding, is_needed=is_used or is_exported or not name)

    def _relocate(self, binding: Binding, *, is_needed: bool) -> None:
        module, name, local = binding.imported
        survives = name and (changes.successor(name) == name or name in changes.RENAMED.values())
        home = NEW.home(name) if name and survives else None
        if not is_needed or home:
            self.removed.add(binding.alias)
            if is_needed and home:
                self.added[binding.line].append(Import(home, name, local))
        elif (
            name
            and OLD[name].kind in ("model", "enum")
            and NEW.exports(changes.OLD_MODELS_MODULE, name)
        ):
            self.removed.add(binding.alias)
            self.added[binding.line].append(Import(changes.OLD_MODELS_MODULE, name, local))
        else:
            self.todos[binding.line].append(f"{module}.{name}" if name else module)

    def apply(self, tree: cst.Module) -> cst.Module:
        lines = {b.line for b in self.names.bindings if b.alias in self.removed}
        self.originals = {
            result: original
            for original in {*lines, *self.added, *self.todos}
            for result in self.file.rewrite(original)[:1]
        }
        return cst.ensure_type(self._within(tree), cst.Module) if self.originals else tree

    def _within(self, node: cst.CSTNode) -> cst.CSTNode:
        """Apply the plan to the blocks of a statement."""
        if isinstance(node, cst.BaseExpression | cst.SimpleStatementLine | cst.Parameters):
            return node
        if isinstance(node, cst.IndentedBlock | cst.Module):
            body = self._block(node.body)
            return node if body == list(node.body) else comments.rebuild(node, {"body": body})
        changed: dict[str, object] = {}
        for field in code_fields(type(node)):
            held = getattr(node, field)
            if isinstance(held, tuple | list):
                if (results := [self._within(item) for item in held]) != list(held):
                    changed[field] = results
            elif isinstance(held, cst.CSTNode) and (result := self._within(held)) is not held:
                changed[field] = result
        return node.with_changes(**changed) if changed else node

    def _block(self, statements: Sequence[cst.CSTNode]) -> list[cst.CSTNode]:
        body: list[cst.CSTNode] = []
        run: list[cst.SimpleStatementLine] = []
        for statement in statements:
            if isinstance(statement, cst.SimpleStatementLine) and _import_in(statement):
                run.append(statement)
                continue
            body += self._run(run)
            run = []
            if (original := self.originals.get(statement)) in self.added:
                lines = _Run(self.file, []).edit(set(), self.added[original])
                body += [
                    *lines,
                    *([] if getattr(statement, "leading_lines", ()) else [cst.EmptyLine()]),
                ]
            body.append(self._within(statement))
        return [*body, *self._run(run)]

    def _run(self, lines: list[cst.SimpleStatementLine]) -> Sequence[cst.CSTNode]:
        originals = [self.originals.get(line) for line in lines]
        if not any(originals):
            return lines
        added = [wanted for line in originals if line for wanted in self.added.get(line, ())]
        flagged = [
            _with_todo(line, f"1.x has no {', '.join(self.todos[original])}; replace its uses")
            if original in self.todos
            else line
            for line, original in zip(lines, originals, strict=True)
        ]
        return _Run(self.file, flagged).edit(self.removed, added)


def _import_in(line: cst.CSTNode) -> cst.Import | cst.ImportFrom | None:
    match line:
        case cst.SimpleStatementLine(body=[cst.Import() | cst.ImportFrom() as statement]):
            return statement
    return None


def _with_todo(line: cst.SimpleStatementLine, message: str) -> cst.SimpleStatementLine:
    todo = cst.Comment(Finding(0, RULE.id, Outcome.MANUAL, message).comment)
    return line.with_changes(leading_lines=[*line.leading_lines, cst.EmptyLine(comment=todo)])


class _Run:
    """Consecutive import lines, kept in the order and the sections that isort would give."""

    def __init__(self, file: File, lines: list[cst.SimpleStatementLine]) -> None:
        self.file = file
        self.lines = lines

    def edit(self, removed: set[cst.ImportAlias], added: Iterable[Import]) -> list[cst.CSTNode]:
        by_module: dict[str, list[Import]] = defaultdict(list)
        for wanted in dict.fromkeys(added):
            by_module[wanted.module if wanted.name else f"import {wanted.module}"].append(wanted)
        additions: dict[cst.CSTNode, list[Import]] = {}
        for key, group in by_module.items():
            line = next((line for line in self.lines if self._takes_names_from(line, key)), None)
            additions[_import_in(line or self._insert(group)) or cst.Pass()] = group if line else []
        return [result for line in self.lines for result in self._edited(line, removed, additions)]

    @staticmethod
    def _takes_names_from(line: cst.SimpleStatementLine, module: str) -> bool:
        statement = _import_in(line)
        if not isinstance(statement, cst.ImportFrom) or isinstance(statement.names, cst.ImportStar):
            return False
        return imported_module(statement) == module and not all(a.asname for a in statement.names)

    def _order(self, line: cst.SimpleStatementLine) -> tuple[int, bool, str]:
        statement = _import_in(line)
        assert statement
        is_from = isinstance(statement, cst.ImportFrom)
        module = (
            imported_module(statement)
            if isinstance(statement, cst.ImportFrom)
            else statement.names[0].evaluated_name
        )
        top = module.partition(".")[0]
        if top in sys.stdlib_module_names:
            return (top != "__future__"), is_from, module
        own = module == self.file.names.support_module or top in self.file.facts.own_packages
        return (3 if own or not top else 2), is_from, module.replace(".", "~", not top)

    def _insert(self, group: list[Import]) -> cst.SimpleStatementLine:
        module, name, local = group[0]
        if not name:
            code = f"import {module}" + (f" as {local}" if local != module else "")
        else:
            code = from_import(module, sorted(map(_spell, group), key=name_order), self.file.indent)
        new = comments.mark(self._parse(code), RULE.id)
        if module == changes.OLD_MODELS_MODULE:
            new = _with_todo(new, "these are the 0.3 models, which the 1.x SDK does not accept")
        order = self._order(new)
        orders = [self._order(line) for line in self.lines]
        same_section = [i for i, other in enumerate(orders) if other[0] == order[0]]
        earlier = [i for i in same_section or range(len(orders)) if orders[i] <= order]
        position = earlier[-1] + 1 if earlier else min(same_section, default=0)
        gap = [] if same_section else [cst.EmptyLine()]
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
        return new

    def _parse(self, code: str) -> cst.SimpleStatementLine:
        return cst.ensure_type(self.file.statement(code), cst.SimpleStatementLine)

    def _edited(
        self,
        line: cst.SimpleStatementLine,
        removed: set[cst.ImportAlias],
        additions: dict[cst.CSTNode, list[Import]],
    ) -> list[cst.CSTNode]:
        statement = _import_in(line)
        if not statement or isinstance(statement.names, cst.ImportStar):
            return [line]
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
            return list(comments.mark(line, RULE.id).leading_lines)
        if isinstance(statement, cst.Import):
            code = f"import {', '.join(names)}"
        elif statement.lpar and statement.rpar and "\n" in raw(statement):
            following = [raw(a.comma) if isinstance(a.comma, cst.Comma) else "" for a in aliases]
            following[-1] += raw(statement.rpar.whitespace_before)
            items = list(zip(texts, following, strict=True))
            listing = Listing(raw(statement.lpar.whitespace_after), items, self.file.indent)
            code = f"from {imported_module(statement)} import ({listing.join(edited)})"
        elif len(", ".join(names)) <= len(", ".join(texts)):
            code = f"from {imported_module(statement)} import {', '.join(names)}"
        else:
            code = from_import(imported_module(statement), names, self.file.indent)
        return [comments.mark(line.with_changes(body=self._parse(code).body), RULE.id)]


def _spell(wanted: Import) -> str:
    return wanted.local if wanted.name == wanted.local else f"{wanted.name} as {wanted.local}"
