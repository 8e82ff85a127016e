"""Rewrites one module, top down. This is also all that a rule sees of it."""

import functools
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import libcst as cst

from a2a_codemods.analysis.facts import ParsedModule
from a2a_codemods.analysis.syntax import Node, code_fields
from a2a_codemods.findings import Finding, Outcome
from a2a_codemods.rewrite import comments, layout
from a2a_codemods.rewrite.job import Job
from a2a_codemods.rewrite.names import Names
from a2a_codemods.rewrite.rule import Replacement, Rule
from a2a_codemods.sdk.facts import NEW


class _Turn(NamedTuple):
    """A handler being asked about a node."""

    node: cst.CSTNode
    rule: Rule
    position: int


class File:
    def __init__(self, job: Job, module: ParsedModule, support_module: str) -> None:
        self.job = job
        self.facts = job.facts
        self.index = job.facts.index
        self.module = module
        self.indent = module.tree.default_indent
        self.names = Names(job.facts, module, support_module)
        # Expressions that a rule for the code around them has already accounted for.
        self.settled: set[cst.CSTNode] = set()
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
        return cst.parse_statement(code, self.module.tree.config_for_parsing)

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
                if len(results) != len(held) or any(
                    a is not b for a, b in zip(results, held, strict=True)
                ):
                    changes[field] = results
            elif hasattr(held, "with_changes") and field not in ("attr", "keyword"):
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
        if getattr(node, "lpar", ()):
            code = self.source(node, like)
            if "\n" in code:
                return code
            node = (
                node.with_changes(lpar=(), rpar=())
                if not layout.always_parenthesized(node)
                else node
            )
        code = self.source(node, like)
        bare = not getattr(node, "lpar", ())
        loose = layout.always_parenthesized(node) or (atomic and not layout.is_atom(node))
        return f"({code})" if bare and loose else code

    # Asking the rules

    def stand_in(self, new: Node, original: cst.CSTNode) -> Node:
        """Let a made-up node be rewritten as if it were where `original` is."""
        self.index.places[new] = self.index.places[original]
        self.facts.types[new] = self.facts.type_of(original)
        self.job.near_a2a.add(new)
        return new

    def rewrite(self, node: cst.CSTNode) -> list[cst.CSTNode]:
        if (
            type(node) is cst.Name
            and node not in self.job.near_a2a
            and node not in self.facts.slots
        ):
            return [node]
        if node not in self._done:
            results = self._apply(node, 0)
            if hasattr(node, "leading_lines"):
                results = comments.annotate(self, node, results, self._findings.pop(node, ()))
            self._done[node] = results
        return self._done[node]

    def _apply(self, node: cst.CSTNode, start: int) -> list[cst.CSTNode]:
        is_near = node in self.job.near_a2a or node in self.facts.slots
        handlers = self.job.handlers(type(node), is_near)
        for position in range(start, len(handlers)):
            rule, handler = handlers[position]
            self._turns.append(_Turn(node, rule, position))
            replacement = handler(node, self)
            self._turns.pop()
            if replacement is not None:
                return self._replace(node, replacement, rule)
        return [self.with_children_rewritten(node)]

    def _replace(
        self, node: cst.CSTNode, replacement: Replacement, rule: Rule
    ) -> list[cst.CSTNode]:
        if isinstance(replacement, str):
            if replacement == self.source(node, node):
                return [node]
            results = self._parse(node, replacement)
        else:
            results = (
                [replacement] if isinstance(replacement, cst.CSTNode) else list(replacement or ())
            )
        if results != [node] and not isinstance(node, cst.Module):
            self._report(node, rule, Outcome.REWRITTEN)
        return results

    def _parse(self, node: cst.CSTNode, code: str) -> list[cst.CSTNode]:
        config = self.module.tree.config_for_parsing
        if not isinstance(node, cst.BaseExpression):
            lines = cst.parse_module(code, config).body
            return [
                small
                for line in lines
                for small in cst.ensure_type(line, cst.SimpleStatementLine).body
            ]
        multiline = "\n" in code
        code = layout.reindent(code, self.margin(node)) if multiline else code
        parsed = cst.parse_expression(f"({code})", config)
        bare = (
            parsed.with_changes(lpar=parsed.lpar[1:], rpar=parsed.rpar[:-1])
            if len(parsed.lpar) > 1 or not layout.always_parenthesized(parsed)
            else parsed
        )
        parent, field, _ = self.index.places[node]
        if bare.lpar:
            return [bare]
        if node.lpar and (not layout.is_atom(bare) or "\n" in self.raw(node)):
            return [bare.with_changes(lpar=node.lpar, rpar=node.rpar)]
        enclosed = isinstance(parent, cst.Arg | cst.Element | cst.DictElement)
        spills = (
            multiline
            and not enclosed
            and not layout.is_atom(bare)
            and not isinstance(bare, cst.Await)
        )
        return [parsed if spills or layout.needs_parentheses(bare, parent, field) else bare]
