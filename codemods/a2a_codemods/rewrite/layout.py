"""Parentheses, indentation and line breaks for generated source."""

import re
from collections.abc import Iterable, Sequence

import libcst as cst

# Generated brackets are broken over several lines once their contents are longer than this.
WIDTH = 72
_LONGEST_IMPORT = 88

_STRING_OR_BREAK = re.compile(
    r'''\#[^\n]*|"""(?:\\.|[^\\])*?"""|\'\'\'(?:\\.|[^\\])*?\'\'\''''
    r"""|"(?:\\.|[^\\"\n])*"|'(?:\\.|[^\\'\n])*'|\n(?P<indent>[ \t]*)(?=[^\r\n]|\Z)""",
    re.DOTALL,
)

_LOOSEST, _CONDITIONAL, _OR, _AND, _NOT, _COMPARISON, _ARITHMETIC, _AWAIT, _ATOM = range(9)


def reindent(code: str, add: str = "", remove: int = 0) -> str:
    """Shift every line but the first, leaving the insides of strings as they are."""
    if "\n" not in code or not (add or remove):
        return code

    def shift(match: re.Match[str]) -> str:
        return match[0] if match["indent"] is None else f"\n{add}{match['indent'][remove:]}"

    return _STRING_OR_BREAK.sub(shift, code)


def comments_in(code: str) -> list[str]:
    found = _STRING_OR_BREAK.finditer(code) if "#" in code else ()
    return [match[0].rstrip() for match in found if match[0].startswith("#")]


def last_indent(code: str) -> str:
    """The indentation of the line that the code ends on, unless that is its first."""
    _, newline, line = code.rpartition("\n")
    return line[: len(line) - len(line.lstrip(" \t"))] if newline else ""


def bracketed(opening: str, items: Iterable[str], closing: str, indent: str) -> str:
    """Items on one line if they are short, and otherwise each on its own."""
    items = list(items)
    line = ", ".join(items)
    hugs = len(items) == 1 and "\n" in line and line.endswith((")", "]", "}"))
    if hugs or ("\n" not in line and len(line) <= WIDTH):
        return f"{opening}{line}{closing}"
    lines = "".join(f"\n{indent}{reindent(item, indent)}," for item in items)
    return f"{opening}{lines}\n{closing}"


def from_import(module: str, names: Sequence[str], indent: str) -> str:
    line = f"from {module} import {', '.join(names)}"
    if len(line) <= _LONGEST_IMPORT or len(names) == 1:
        return line
    lines = "".join(f"\n{indent}{name}," for name in names)
    return f"from {module} import ({lines}\n)"


def name_order(spelling: str) -> tuple[int, str]:
    """Sorts imported names as isort does: constants, then classes, then functions."""
    name = spelling.split()[0]
    return (0 if name.isupper() else 1 if name[0].isupper() else 2), name.lower()


def _binding(node: cst.CSTNode) -> int:
    match node:
        case cst.Lambda() | cst.IfExp():
            return _CONDITIONAL
        case cst.BooleanOperation():
            return _OR if isinstance(node.operator, cst.Or) else _AND
        case cst.UnaryOperation():
            return _NOT if isinstance(node.operator, cst.Not) else _ARITHMETIC
        case cst.Comparison():
            return _COMPARISON
        case cst.BinaryOperation() | cst.ConcatenatedString():
            return _ARITHMETIC
        case cst.Await():
            return _AWAIT
        case cst.NamedExpr() | cst.Yield() | cst.Tuple() | cst.GeneratorExp():
            return _LOOSEST
    return _ATOM


def is_atom(node: cst.CSTNode) -> bool:
    return _binding(node) == _ATOM


def always_parenthesized(node: cst.CSTNode) -> bool:
    return _binding(node) == _LOOSEST


def needs_parentheses(node: cst.CSTNode, parent: cst.CSTNode, field: str) -> bool:
    """Whether the node would bind wrongly, or read badly, as this field of its parent."""
    match parent:
        case cst.Attribute() | cst.Subscript() | cst.Call() | cst.Await() | cst.StarredElement():
            required = _ATOM
        case cst.BinaryOperation(operator=cst.Add()) if field == "left" and _is_sum(node):
            required = _ARITHMETIC
        case cst.BinaryOperation() | cst.StarredDictElement():
            required = _AWAIT
        case cst.Comparison() | cst.ComparisonTarget():
            required = _ARITHMETIC
        case cst.UnaryOperation():
            required = max(_binding(parent), _ARITHMETIC)
        case cst.BooleanOperation():
            same = _binding(node) == _binding(parent)
            required = _binding(parent) if same else _NOT
        case cst.IfExp() | cst.CompIf() | cst.CompFor() if field != "orelse":
            required = _OR
        case _:
            required = _CONDITIONAL
    return _binding(node) < required


def _is_sum(node: cst.CSTNode) -> bool:
    return isinstance(node, cst.BinaryOperation) and isinstance(node.operator, cst.Add)


def fitted(node: cst.CSTNode, parent: cst.CSTNode, field: str) -> cst.CSTNode:
    """The node, in parentheses if it needs them as this field of its parent."""
    if getattr(node, "lpar", True) or always_parenthesized(node):
        return node
    if not needs_parentheses(node, parent, field):
        return node
    return node.with_changes(lpar=[cst.LeftParen()], rpar=[cst.RightParen()])


class Listing:
    """The inside of a pair of brackets, to be edited without disturbing its layout."""

    def __init__(self, opening: str, items: Sequence[tuple[str, str]], indent: str) -> None:
        """Each item is given with what follows it: its comma, comments and line break."""
        self.opening = opening
        self.indent = indent
        self.closing = items[-1][1] if items else ""
        self.separator = f",\n{last_indent(opening)}" if self._one_per_line(items) else ", "
        self.multiline = "\n" in opening or any("\n" in "".join(item) for item in items)
        self.had_tall_item = any("\n" in text for text, _ in items)
        # A call that a rule made up has no commas yet, and no length to stay near.
        is_made_up = any(not after for _, after in items[:-1])
        self.multiline &= not is_made_up
        self.length = 0 if is_made_up else sum(len(text) + 2 for text, _ in items)
        self.after = [after for _, after in items[:-1]] + [self._continued(self.closing)]

    def _one_per_line(self, items: Sequence[tuple[str, str]]) -> bool:
        return "\n" in self.opening and all("\n" in after for _, after in items[:-1])

    def _continued(self, closing: str) -> str:
        """What follows the last item, were another to come after it."""
        if "#" not in closing:
            return self.separator
        comment = closing.lstrip(",").rstrip()
        return f",{comment}\n{last_indent(self.opening)}"

    def join(self, edited: Sequence[tuple[int | None, str | None]]) -> str:
        """Each entry is an original position, or None if new, and a text, or None if dropped."""
        kept: list[list[str]] = []
        for position, text in edited:
            after = self.separator if position is None else self.after[position]
            if text is not None:
                kept.append([text, after])
            elif kept and "\n" in after and "\n" not in kept[-1][1] and "#" not in after:
                kept[-1][1] = after
        texts = [text for text, _ in kept]
        if not kept:
            return ""
        has_shrunk = self.had_tall_item and not any("\n" in text for text in texts)
        if (
            has_shrunk
            and "#" not in self.opening + "".join(self.after)
            and not self.closing.startswith(",")
        ):
            return bracketed("", texts, "", self.indent)
        if not self.multiline:
            grown = len(", ".join(texts)) > self.length + WIDTH // 3
            wrap = grown or any("\n" in text for text in texts)
            return bracketed("", texts, "", self.indent) if wrap else ", ".join(texts)
        comment = kept[-1][1].rpartition("\n")[0]
        plain = re.sub(r"\n\s*\n", "\n", re.sub(r"[ \t]*#.*", "", self.closing))
        kept[-1][1] = f"{comment}\n{last_indent(self.closing)}" if "#" in comment else plain
        code = self.opening
        for text, after in kept:
            code += reindent(text, last_indent(code)) + after
        return code
