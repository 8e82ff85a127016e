"""The three ways to ask a dict about a key."""

from typing import NamedTuple

import libcst as cst

from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.syntax import argument, key_of, text_of
from a2a_codemods.idioms.classes import negated
from a2a_codemods.rewrite.file import File


class KeyRead(NamedTuple):
    """`owner[key]`, `owner.get(key, default)` or `key in owner`."""

    node: cst.BaseExpression
    owner: cst.BaseExpression
    key: str
    default: cst.BaseExpression | None = None

    @property
    def is_test(self) -> bool:
        return isinstance(self.node, cst.Comparison)

    def of(self, file: File, owner: str, key: str) -> str:
        """The same kind of read, of another key of another dict."""
        if isinstance(self.node, cst.Subscript):
            return f"{owner}[{file.text(key)}]"
        if isinstance(self.node, cst.Comparison):
            return self.answering(f"{file.text(key)} in {owner}")
        default = f", {file.code(self.default)}" if self.default else ""
        return f"{owner}.get({file.text(key)}{default})"

    def answering(self, test: str) -> str:
        """A test that stands for `key in owner`, negated if this is `not in`."""
        operator = cst.ensure_type(self.node, cst.Comparison).comparisons[0].operator
        return negated(test) if isinstance(operator, cst.NotIn) else test


def key_read(facts: Facts, owner: cst.CSTNode) -> KeyRead | None:
    """The read, by a literal key, that this expression is the dict of."""
    if not isinstance(owner, cst.BaseExpression):
        return None
    parent, field, _ = facts.index.places[owner]
    if isinstance(parent, cst.Subscript) and field == "value" and (key := text_of(key_of(parent))):
        return KeyRead(parent, owner, key)
    if isinstance(parent, cst.ComparisonTarget) and isinstance(parent.operator, cst.In | cst.NotIn):
        comparison = cst.ensure_type(facts.index.parent(parent), cst.Comparison)
        return KeyRead(comparison, owner, key) if (key := text_of(comparison.left)) else None
    name, call = facts.index.method_call_on(owner) or ("", None)
    if call and name == "get" and (key := text_of(argument(call, 0))):
        return KeyRead(call, owner, key, argument(call, 1))
    return None
