"""Rewrites one module, top down. This is also all that a rule sees of it."""

import functools
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import libcst as cst

from a2a_codemods.analysis.facts import ParsedModule
from a2a_codemods.analysis.syntax import Node, code_fields
from a2a_codemods.findings import Finding, Outcome
from a2a_codemods.rewrite import comments, layout
from a2a_codemods.rewrite.job import Job
from a2a_codemods.rewrite.names import Names
from a2a_codemods.rewrite.rule import Handler, Replacement, Rule
from a2a_codemods.sdk.facts import NEW


@dataclass(slots=True)
class _Turn:
    """A node that is being put to the rules, and how far down their list it has got."""

    node: cst.CSTNode
    handlers: list[tuple[Rule, Handler]]
    position: int = 0

    @property
    def rule(self) -> Rule:
        return self.handlers[self.position][0]


class File:
    def __init__(self, job: Job, module: ParsedModule, names: Names) -> None:
        self.job = job
        self.facts = job.facts
        self.index = job.facts.index
        self.module = module
        self.indent = module.tree.default_indent
        self.names = names
        # Expressions that a rule for the code around them has already accounted for.
        self.settled: set[cst.CSTNode] = set()
        self._config = module.tree.config_for_parsing
        self._done: dict[cst.CSTNode, list[cst.CSTNode]] = {}
        self._texts: dict[cst.CSTNode, str] = {}
        self._turns: list[_Turn] = []
        self._findings: dict[cst.CSTNode, dict[Finding, None]] = defaultdict(dict)

    # Reporting

    def manual(self, node: cst.CSTNode, message: str) -> None:
        """Leave a TODO: this site will not work on 1.x until someone does as it says."""
        self._report(node, self._turns[-1].rule, Outcome.MANUAL, message)

    def differs(self, node: cst.CSTNode, message: str) -> None:
        """Leave a TODO: this site runs on 1.x, but cannot behave exactly as it did."""
        self._report(node, self._turns[-1].rule, Outcome.DIFFERS, message)

    def _report(self, node: cst.CSTNode, rule: Rule, outcome: Outcome, message: str = "") -> None:
        self._findings[self.index.statement(node)][Finding(0, rule.id, outcome, message)] = None

    # Names and literals to write with

    def sdk(self, name: str) -> str:
        """How to spell a 1.x name here. The import is added if it is needed."""
        return self.imported(NEW.home(name) or "a2a", name)

    def renamed(self, reference: cst.BaseExpression, name: str) -> str:
        """How to spell a 1.x name in place of this reference to a 0.3 one, which may still do."""
        if self.facts.symbol(reference) == name and self.names.still_resolves(reference, name):
            return self.raw(reference)
        return self.sdk(name)

    def support(self, name: str) -> str:
        """How to spell one of the `runtime` definitions here."""
        return self.imported(self.names.support_module, name)

    def imported(self, module: str, name: str | None = None) -> str:
        """How to spell a module, or a name from it, here."""
        return self.names.spell(module, name, self._turns[-1].node)

    def member(self, module: str, name: str) -> str:
        """A library's function, by its bare name if the file imports that library's names so."""
        imports = (binding.imported for binding in self.names.bindings)
        if any(each.module == module and each.name for each in imports):
            return self.imported(module, name)
        return f"{self.imported(module)}.{name}"

    def text(self, value: str) -> str:
        """A string literal, in quotes that suit the file and any f-string around it."""
        quote = self._usual_quote
        if formatted := self.index.enclosing(
            self.index.parent(self._turns[-1].node), cst.FormattedString
        ):
            quote = "'" if formatted.end.startswith('"') else '"'
        escaped = value.encode("unicode_escape").decode().replace(quote, f"\\{quote}")
        return f"{quote}{escaped}{quote}"

    @functools.cached_property
    def _usual_quote(self) -> str:
        quotes = [string.quote for string in self.module.nodes(cst.SimpleString)]
        return "'" if quotes.count("'") > quotes.count('"') else '"'

    def call(self, function: str, *arguments: str, **keywords: str | None) -> str:
        """A new call. Keywords that are None are left out."""
        named = (f"{name}={code}" for name, code in keywords.items() if code is not None)
        return self.bracketed(f"{function}(", [*arguments, *named], ")")

    def bracketed(self, opening: str, items: Iterable[str], closing: str) -> str:
        if self.index.enclosing(self._turns[-1].node, cst.FormattedStringExpression):
            return f"{opening}{', '.join(items)}{closing}"
        return layout.bracketed(opening, items, closing, self.indent)

    def statement(self, code: str) -> cst.BaseStatement:
        return cst.parse_statement(code, self._config)

    # The migrated source of other nodes

    def code(self, node: cst.BaseExpression) -> str:
        """An expression after migration, fit to be an argument or a statement's value."""
        return self._unwrapped(self.rewritten(node), node, atomic=False)

    def operand(self, node: cst.BaseExpression) -> str:
        """The same, fit to stand before a dot or beside any operator."""
        return self._unwrapped(self.rewritten(node), node, atomic=True)

    def rest(self, node: cst.CSTNode, *, atomic: bool = False) -> str:
        """What the rules after this one make of the node, for a rule that wraps their result."""
        results = self._apply(node, self._turns[-1].position + 1)
        if isinstance(node, cst.BaseExpression):
            return self._unwrapped(results[0], node, atomic=atomic)
        return "\n".join(self.raw(result) for result in results)

    def rewritten(self, node: Node) -> Node:
        """A node after migration. Not for statements, which may become several or none."""
        (result,) = self.rewrite(node)
        return result  # type: ignore[return-value]

    def with_children_rewritten(self, node: Node) -> Node:
        changes: dict[str, object] = {}
        for field in code_fields(type(node)):
            held = getattr(node, field)
            if type(held) in (tuple, list):
                results = [result for item in held for result in self.rewrite(item)]
                if results != list(held):
                    changes[field] = results
            elif field not in ("attr", "keyword") and hasattr(held, "with_changes"):
                results = self.rewrite(held)
                if not results or results[0] is not held:
                    changes[field] = layout.fitted(results[0], node, field) if results else None
        return comments.rebuild(node, changes) if changes else node

    def raw(self, node: cst.CSTNode) -> str:
        """The text of a node as it stands."""
        if node not in self._texts:
            self._texts[node] = self.module.tree.code_for_node(node)
        return self._texts[node]

    def source(self, node: cst.CSTNode, like: cst.CSTNode) -> str:
        """The text of a node that stands where `like` did, shifted to the left margin."""
        code = self.raw(node)
        return layout.reindent(code, remove=len(self.margin(like))) if "\n" in code else code

    def margin(self, node: cst.CSTNode) -> str:
        """How far the line on which a node starts is indented within its statement."""
        lineage = list(self.index.lineage(node))
        whole = [n for n in lineage if isinstance(n, cst.BaseExpression | cst.BaseSmallStatement)]
        code = self.raw(whole[-1]) if whole else ""
        return layout.last_indent(code[: max(code.find(self.raw(node)), 0)])

    def _unwrapped(self, node: cst.CSTNode, like: cst.CSTNode, *, atomic: bool) -> str:
        """The text of an expression, in only such parentheses as its new place may need."""
        code = self.source(node, like)
        if getattr(node, "lpar", ()):
            if "\n" in code or layout.always_parenthesized(node):
                return code
            code = self.raw(node.with_changes(lpar=(), rpar=()))
        is_loose = layout.always_parenthesized(node) or (atomic and not layout.is_atom(node))
        return f"({code})" if is_loose else code

    # Asking the rules

    def stand_in(self, new: Node, original: cst.CSTNode) -> Node:
        """Let a made-up node be rewritten as if it were where `original` is."""
        self.index.places[new] = self.index.places[original]
        self.facts.types[new] = self.facts.type_of(original)
        self.job.near_a2a.add(new)
        return new

    def rewrite(self, node: cst.CSTNode) -> list[cst.CSTNode]:
        """What a node becomes: itself, another, or, for a statement, any number."""
        if (results := self._done.get(node)) is not None:
            return results
        if type(node) is cst.Name and not self.job.is_near(node):
            return [node]
        results = self._apply(node, 0)
        if hasattr(node, "leading_lines"):
            results = comments.annotate(self, node, results, self._findings.pop(node, ()))
        self._done[node] = results
        return results

    def _apply(self, node: cst.CSTNode, start: int) -> list[cst.CSTNode]:
        if handlers := self.job.handlers(type(node), self.job.is_near(node)):
            self._turns.append(turn := _Turn(node, handlers))
            replacement = None
            for turn.position in range(start, len(handlers)):
                if (replacement := handlers[turn.position][1](node, self)) is not None:
                    break
            self._turns.pop()
            if replacement is not None:
                return self._replace(node, replacement, turn.rule)
        return [self.with_children_rewritten(node)]

    def _replace(
        self, node: cst.CSTNode, replacement: Replacement, rule: Rule
    ) -> list[cst.CSTNode]:
        results: list[cst.CSTNode]
        if not isinstance(replacement, str):
            results = (
                [replacement] if isinstance(replacement, cst.CSTNode) else [*(replacement or ())]
            )
        elif replacement == self.source(node, node):
            results = [node]
        elif isinstance(node, cst.BaseExpression):
            results = [self._parse_expression(replacement, instead_of=node)]
        else:
            results = self._parse_statements(replacement)
        if results != [node] and not isinstance(node, cst.Module):
            self._report(node, rule, Outcome.REWRITTEN)
        return results

    def _parse_statements(self, code: str) -> list[cst.CSTNode]:
        lines = cst.parse_module(code, self._config).body
        return [
            each for line in lines for each in cst.ensure_type(line, cst.SimpleStatementLine).body
        ]

    def _parse_expression(self, code: str, instead_of: cst.BaseExpression) -> cst.BaseExpression:
        is_multiline = "\n" in code
        code = layout.reindent(code, self.margin(instead_of)) if is_multiline else code
        # The parentheses let the code span lines. They stay only if it needs them for that.
        enclosed = cst.parse_expression(f"({code})", self._config)
        if layout.always_parenthesized(enclosed) and len(enclosed.lpar) == 1:
            return enclosed
        bare = enclosed.with_changes(lpar=enclosed.lpar[1:], rpar=enclosed.rpar[:-1])
        if bare.lpar:
            return bare
        if instead_of.lpar and (not layout.is_atom(bare) or "\n" in self.raw(instead_of)):
            return bare.with_changes(lpar=instead_of.lpar, rpar=instead_of.rpar)
        parent, field, _ = self.index.places[instead_of]
        is_in_brackets = isinstance(parent, cst.Arg | cst.Element | cst.DictElement)
        is_self_contained = layout.is_atom(bare) or isinstance(bare, cst.Await)
        spills = is_multiline and not (is_in_brackets or is_self_contained)
        return enclosed if spills or layout.needs_parentheses(bare, parent, field) else bare
