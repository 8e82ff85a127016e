"""Brings a rewritten module's imports in line with the names that it now uses."""

import functools
import re
from collections import defaultdict
from collections.abc import Sequence

import libcst as cst

from a2a_codemods.analysis.bindings import imported_module
from a2a_codemods.analysis.syntax import Node, children, code_fields, find, path_of, text_of, walk
from a2a_codemods.analysis.uses import is_written
from a2a_codemods.rewrite import comments
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.import_lines import RULE_ID, ImportLines, import_in, with_todo
from a2a_codemods.rewrite.names import Binding, Import
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.sdk import changes
from a2a_codemods.sdk.facts import NEW, OLD

RULE = Rule(
    id=RULE_ID,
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
_SILENCED = re.compile(r"# *noqa:.*F401")
_IDENTIFIER = re.compile(r"[^\W\d]\w*")


def tidy(file: File, tree: cst.Module, *, repair: bool) -> tuple[cst.Module, set[str]]:
    """The module with its imports corrected, and the support names that it imports."""
    plan = _Plan(file, tree, repair)
    return plan.apply(), plan.support_names


def is_broken(module: str, name: str | None) -> bool:
    """Whether an import of something in the SDK fails on 1.x."""
    if module.partition(".")[0] != "a2a":
        return False
    return not NEW.exports(module, name) if name else module not in NEW.modules


def _used_names(tree: cst.Module) -> set[str]:
    used: set[str] = set()
    pending: list[cst.CSTNode] = [tree]
    for node in pending:
        if type(node) is cst.Annotation or (type(node) is cst.Assign and assigns_all(node)):
            for string in find(node, cst.SimpleString):
                used.update(_IDENTIFIER.findall(text_of(string) or ""))
        for field, child in children(node):
            if type(child) is cst.Name:
                if field not in ("attr", "keyword", "target"):
                    used.add(child.value)
            elif type(child) not in (cst.Import, cst.ImportFrom):
                pending.append(child)
    return used


def _dotted_paths(tree: cst.Module) -> set[str]:
    """Each `a.b.c` that is spelled outside the imports, and its `a.b`."""
    imported = {a for alias in find(tree, cst.ImportAlias) for a in find(alias, cst.Attribute)}
    sources = (line.module for line in find(tree, cst.ImportFrom) if line.module)
    imported.update(a for source in sources for a in walk(source) if type(a) is cst.Attribute)
    return {path_of(a) or "" for a in find(tree, cst.Attribute) if a not in imported}


def assigns_all(node: cst.CSTNode) -> bool:
    match node:
        case cst.Assign(targets=[cst.AssignTarget(target=cst.Name(value="__all__"))]):
            return True
    return False


class _Plan:
    def __init__(self, file: File, tree: cst.Module, repair: bool) -> None:
        self.file = file
        self.names = file.names
        self.removed: set[cst.CSTNode] = set()
        self.added: dict[cst.CSTNode, list[Import]] = defaultdict(list)
        self.todos: dict[cst.CSTNode, list[str]] = defaultdict(list)
        # Imports that are kept only for other modules, and that the author hid from the linter.
        self.unused: set[Import] = set()
        self.tree = tree
        for binding in self.names.bindings if repair else ():
            self._review(binding)
        for star in file.module.nodes(cst.ImportStar) if repair else ():
            self._review_star(star)
        for wanted, anchor in self.names.wanted:
            if wanted.local.partition(".")[0] in self.used and not self._is_covered(wanted, anchor):
                self.added[anchor].append(wanted)
        self.emptied = self._drop_repeats()
        added = [wanted for group in self.added.values() for wanted in group]
        self.support_names = {w.name or "" for w in added if w.module == self.names.support_module}

    @functools.cached_property
    def used(self) -> set[str]:
        return _used_names(self.tree)

    def _drop_repeats(self) -> set[cst.CSTNode]:
        """Remove what only type checkers imported and the module now does; give the emptied ifs."""
        index, tree = self.file.index, self.file.module.tree
        now = {w for line, group in self.added.items() if index.parent(line) is tree for w in group}
        bindings, emptied = self.names.bindings if now else [], set[cst.CSTNode]()
        for binding in bindings:
            if not binding.for_type_checking or binding.imported not in now:
                continue
            self.removed.add(binding.alias)
            guard = index.enclosing(binding.line, cst.If)
            if guard and not guard.orelse and "#" not in self.file.raw(guard):
                is_all_imports = all(map(import_in, guard.body.body))
                if is_all_imports and self.removed.issuperset(index.find(guard, cst.ImportAlias)):
                    emptied.add(guard)
        if emptied and len(index.named(tree, "TYPE_CHECKING")) == len(emptied) + 1:
            self.removed.update(b.alias for b in bindings if b.imported.name == "TYPE_CHECKING")
        return {result for guard in emptied for result in self.file.rewrite(guard)}

    def _is_orphan(self, local: str) -> bool:
        """Whether only the rewriting has left an imported name without a use."""
        facts, original = self.file.facts, self.file.module.tree
        if self.tree is original or local in self.used:
            return False
        names = facts.index.named(original, local)
        return any(facts.type_of(name) and not is_written(facts, name) for name in names)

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
        is_exported = path.name == "__init__.py" or (path, local) in facts.imported
        is_silenced = is_broken(module, name) and _SILENCED.search(self.file.raw(binding.line))
        stand_ins = {w.local for w, _ in self.names.wanted if w.module == self.names.support_module}
        if symbol and (changes.successor(symbol) != symbol or local in stand_ins):
            comes_from_elsewhere = any(wanted.local == local for wanted, _ in self.names.wanted)
            is_obsolete = (
                comes_from_elsewhere or local not in self.used or self.names.is_hidden(binding)
            )
        else:
            is_obsolete = self._is_orphan(local) and not is_exported and not self._is_patched(local)
        is_obsolete |= binding in self.names.too_late and self._is_global(local)
        if not import_in(binding.line):
            # It shares its line with other code, and is not worth taking apart.
            if is_broken(module, name):
                self.todos[binding.line].append(f"{module}.{name}" if name else module)
        elif is_obsolete:
            self.removed.add(binding.alias)
        elif is_broken(module, name) and not name:
            self._review_lost_module(binding, is_exported=is_exported or bool(is_silenced))
        elif is_broken(module, name):
            is_needed = local in self.used or is_exported or bool(is_silenced)
            self._relocate(binding, is_needed=is_needed)
            if is_silenced and local not in self.used:
                self.unused.update(w for w in self.added[binding.line] if w.local == local)

    def _review_lost_module(self, binding: Binding, *, is_exported: bool) -> None:
        """`import a2a.x` goes with its last use, but may have loaded others that are used."""
        module, _, local = binding.imported
        is_aliased, paths = bool(binding.alias.asname), _dotted_paths(self.tree)
        is_used = local in self.used if is_aliased else module in paths
        # One that was never used may be there to see whether the SDK is installed.
        was_used = is_aliased or module in _dotted_paths(self.file.module.tree)
        is_probe = self.file.index.enclosing(binding.line, cst.Try) and (is_aliased or not was_used)
        if is_used or is_exported or is_probe:
            self.todos[binding.line].append(module)
            return
        self.removed.add(binding.alias)
        loaded = {
            b.imported.module
            for b in self.names.bindings
            if b.imported.local == local and b.scope is binding.scope and not b.for_type_checking
        } - {module}
        for needed in sorted(paths.intersection(NEW.modules), reverse=True):
            if not is_aliased and not any(
                f"{each}.".startswith(f"{needed}.") and each in NEW.modules for each in loaded
            ):
                loaded.add(needed)
                self.added[binding.line].append(Import(needed, None, needed))

    def _review_star(self, star: cst.ImportStar) -> None:
        """The names that the module itself took from it are imported one by one."""
        index = self.file.index
        module = imported_module(cst.ensure_type(index.parent(star), cst.ImportFrom))
        if is_broken(module, None):
            self.removed.add(star)
            line = index.statement(star)
            is_exported = self.file.module.scope.path.name == "__init__.py"
            if is_exported or _SILENCED.search(self.file.raw(line)) or not import_in(line):
                self.todos[line].append(module)

    def _is_global(self, local: str) -> bool:
        tree, names = self.file.module.tree, self.names
        return any(
            b.scope is tree and b.imported.local == local and not b.for_type_checking
            for b in names.bindings
        ) or any(w.local == local and self.file.index.scope(at) is tree for w, at in names.wanted)

    def _is_patched(self, name: str) -> bool:
        """Whether some test patches this name in the module, and so needs it to be there."""
        target = f".{self.file.module.scope.path.stem}.{name}"
        strings = (s for s in self.file.facts.everywhere(cst.SimpleString) if name in s.value)
        return any(f".{string.raw_value}".endswith(target) for string in strings)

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

    def apply(self) -> cst.Module:
        lines = map(self.file.index.statement, self.removed)
        self.originals = {
            result: original
            for original in {*lines, *self.added, *self.todos}
            for result in self.file.rewrite(original)[:1]
        }
        return cst.ensure_type(self._within(self.tree), cst.Module) if self.originals else self.tree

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
            if isinstance(statement, cst.SimpleStatementLine) and import_in(statement):
                run.append(statement)
                continue
            body += self._run(run)
            run = []
            if statement in self.emptied:
                continue
            original = self.originals.get(statement)
            if original in self.added:
                lines = self._new_lines(self.added[original])
                body += [
                    *lines,
                    *(
                        []
                        if getattr(statement, "leading_lines", ())
                        else [cst.EmptyLine(indent=False)]
                    ),
                ]
            body.append(self._flagged(self._within(statement), original))
        return [*body, *self._run(run)]

    def _new_lines(self, added: list[Import]) -> list[cst.CSTNode]:
        first, *rest = ImportLines(self.file, [], set()).edit(set(), added)
        return [self._warned(first, added), *rest]

    def _warned(self, line: cst.CSTNode, added: list[Import]) -> cst.CSTNode:
        if self.names.is_free_of_sdk and any(self.names.needs_sdk(w.module) for w in added):
            return with_todo(line, "this now needs a2a-sdk, which is only an extra; guard it")
        return line

    def _run(self, lines: list[cst.SimpleStatementLine]) -> Sequence[cst.CSTNode]:
        originals = [self.originals.get(line) for line in lines]
        if not any(originals):
            return lines
        added = [wanted for line in originals if line for wanted in self.added.get(line, ())]
        flagged = list(map(self._flagged, lines, originals))
        edited = ImportLines(self.file, flagged, self.unused).edit(self.removed, added)
        return [*(self._warned(line, added) for line in edited[:1]), *edited[1:]]

    def _flagged(self, line: Node, original: cst.CSTNode | None) -> Node:
        missing = ", ".join(self.todos.get(original, ())) if original else ""
        return with_todo(line, f"1.x has no {missing}; replace its uses") if missing else line
