"""Edits the arguments of a call, or the entries of a dict, by name."""

from collections.abc import Sequence
from dataclasses import dataclass

import libcst as cst

from a2a_codemods.analysis.syntax import name_arguments, text_of
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.layout import Listing, bracketed, reindent


@dataclass
class Entry:
    # None for `*` and `**`, and for whatever has no known name.
    name: str | None
    # What is written before the value, such as `name=`.
    label: str
    value: cst.BaseExpression | None
    position: int | None = None
    replacement: str | None = None
    dropped: bool = False


class _Entries:
    def __init__(
        self,
        file: File,
        node: cst.BaseExpression,
        opening: cst.CSTNode,
        entries: Sequence[tuple[Entry, Sequence[object]]],
    ) -> None:
        """Each entry is given with the comma and whitespace nodes that follow it."""
        self.file = file
        self.node = node
        self.entries = [entry for entry, _ in entries]
        self._opening = opening
        self._following = [following for _, following in entries]
        for position, entry in enumerate(self.entries):
            entry.position = position

    def label(self, name: str) -> str:
        raise NotImplementedError

    def entry(self, name: str) -> Entry | None:
        return next((e for e in self.entries if e.name == name and not e.dropped), None)

    def __contains__(self, name: str) -> bool:
        return self.entry(name) is not None

    def __getitem__(self, name: str) -> cst.BaseExpression | None:
        entry = self.entry(name)
        return entry.value if entry else None

    @property
    def names(self) -> list[str]:
        return [entry.name for entry in self.entries if entry.name and not entry.dropped]

    def drop(self, name: str) -> cst.BaseExpression | None:
        if entry := self.entry(name):
            entry.dropped = True
        return entry.value if entry else None

    def rename(self, name: str, new_name: str) -> None:
        if (entry := self.entry(name)) and name != new_name:
            entry.name, entry.label = new_name, self.label(new_name)

    def put(self, name: str, code: str, instead_of: str = "") -> None:
        """Set a value: in its own place, in that of another entry, or else at the end."""
        self.rename(instead_of, name)
        if entry := self.entry(name):
            entry.replacement = code
            return
        spread = [i for i, entry in enumerate(self.entries) if entry.label == "**"]
        self.entries.insert(
            min(spread, default=len(self.entries)), Entry(name, self.label(name), None, None, code)
        )

    def code_of(self, entry: Entry) -> str:
        if entry.replacement is None and entry.value:
            return self.file.source(self.file.rewritten(entry.value), like=entry.value)
        return entry.replacement or ""

    def as_list(self) -> list[str]:
        return [entry.label + self.code_of(entry) for entry in self.entries if not entry.dropped]

    def inside(self) -> str:
        """What goes between the brackets."""
        file = self.file
        # Layout nodes hold no code, so they are cheap to print but know nothing of their place.
        raw = [
            "".join(file.raw(node) for node in nodes if isinstance(node, cst.CSTNode))
            for nodes in ([self._opening], *self._following)
        ]
        margin = len(file.margin(self.node)) if any("\n" in text for text in raw) else 0
        opening, *following = (reindent(text, remove=margin) for text in raw)
        originals = sorted((e.position, e) for e in self.entries if e.position is not None)
        items = [
            (entry.label + file.raw(entry.value), following[position])
            for position, entry in originals
            if entry.value
        ]
        edited = [
            (entry.position, None if entry.dropped else entry.label + self.code_of(entry))
            for entry in self.entries
        ]
        if self._is_ragged(following):
            return bracketed("", self.as_list(), "", file.indent)
        return Listing(opening, items, file.indent).join(edited)

    def _is_ragged(self, separators: list[str]) -> bool:
        """Whether a new list of several lines would start in the middle of a line of entries."""
        is_tall = any((entry.replacement or "").startswith("[\n") for entry in self.entries)
        shares_lines = any("\n" not in separator for separator in separators[:-1])
        return is_tall and shares_lines and "#" not in self.file.raw(self.node)


class Arguments(_Entries):
    def __init__(self, file: File, call: cst.Call, parameters: Sequence[str]) -> None:
        entries = []
        for name, arg in name_arguments(call, parameters):
            equal = file.raw(arg.equal) if isinstance(arg.equal, cst.CSTNode) else "="
            label = f"{arg.keyword.value}{equal}" if arg.keyword else arg.star
            entries.append((Entry(name, label, arg.value), [arg.comma, arg.whitespace_after_arg]))
        super().__init__(file, call, call.whitespace_before_args, entries)
        self.call = call

    def label(self, name: str) -> str:
        return f"{name}="

    @property
    def has_spread(self) -> bool:
        return any(arg.star for arg in self.call.args)

    def fit(self, parameters: Sequence[str]) -> None:
        """Name each positional argument that would land on another parameter of these."""
        displaced = False
        for position, entry in enumerate(e for e in self.entries if not e.dropped):
            displaced |= bool(entry.label) or list(parameters[position : position + 1]) != [
                entry.name
            ]
            if displaced and entry.name and not entry.label:
                entry.label = self.label(entry.name)

    def render(self, function: str = "") -> str:
        """The call, to the given function or else to its own."""
        return f"{function or self.file.operand(self.call.func)}({self.inside()})"


class Entries(_Entries):
    def __init__(self, file: File, node: cst.Dict) -> None:
        entries: list[tuple[Entry, Sequence[object]]] = []
        for element in node.elements:
            key = element.key if isinstance(element, cst.DictElement) else None
            label = f"{file.code(key)}: " if key else "**"
            closing = node.rbrace.whitespace_before if element is node.elements[-1] else None
            entries.append((Entry(text_of(key), label, element.value), [element.comma, closing]))
        super().__init__(file, node, node.lbrace.whitespace_after, entries)

    def label(self, name: str) -> str:
        return f"{self.file.text(name)}: "

    def render(self) -> str:
        return f"{{{self.inside()}}}"


def dict_entries(file: File, node: cst.Dict | cst.Call) -> Arguments | Entries:
    """The entries of a dict display or of a `dict(...)` call."""
    return Entries(file, node) if isinstance(node, cst.Dict) else Arguments(file, node, [])
