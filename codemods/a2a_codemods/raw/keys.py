"""What each key of a 0.3 reply becomes."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import libcst as cst

from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.syntax import items_of, text_of
from a2a_codemods.analysis.uses import compared_with, is_logged, is_shown, is_tested
from a2a_codemods.analysis.values import Wire, pick
from a2a_codemods.idioms.finality import is_auth_final
from a2a_codemods.raw.plan import Edit
from a2a_codemods.raw.reads import KeyRead
from a2a_codemods.rewrite.file import File
from a2a_codemods.sdk import changes
from a2a_translator import vocabulary

_FILE_KEYS = {**vocabulary.FILE_MEMBERS, "fileWithUri": "url"}
_CARD_INTERFACE = {"url": "url", "preferredTransport": "protocolBinding"}
_NO_SIMPLE_FORM = {
    ("AgentCard", "additionalInterfaces"),
    ("AgentCard", "security"),
    ("AgentCard", "securitySchemes"),
    ("AgentSkill", "security"),
    ("AgentCapabilities", "stateTransitionHistory"),
    ("File", "fileWithBytes"),
    ("Error", "data"),
    ("AgentCard", "protocolVersion"),
    ("TaskStatus", "timestamp"),
}
_DIFFERENCES = {
    (
        "AgentCard",
        "protocolVersion",
    ): "this is always 0.3.0; 1.0 has a version per interface",
    ("AgentCapabilities", "stateTransitionHistory"): "1.0 cards have no stateTransitionHistory",
    ("Error", "data"): "1.0 agents give other details with an error, or none",
}
# 1.0 leaves out what is empty or false.
_OMITTED = {
    **dict.fromkeys(["skills", "tags", "defaultInputModes", "defaultOutputModes"], "[]"),
    **dict.fromkeys(["append", "lastChunk"], "False"),
}
_ERROR_KEYS = {"message": "message", "detail": "message", "title": "message", "code": "code"}
_WORD = re.compile(r"""(?<=["'])[a-z-]+(?=["'])""")

# The node to replace, and how.
PlacedEdit = tuple[cst.CSTNode, Edit]


@dataclass
class Reading:
    """One read of a key, from JSON that has one of these shapes."""

    facts: Facts
    read: KeyRead
    shapes: set[str]
    rest: bool
    # Whether the client does anything that an agent may refuse for the state a task is in.
    may_be_too_late: bool

    @property
    def has_no_simple_form(self) -> bool:
        if self.rest and self.may_be_too_late and self._names_a_state:
            return True
        return any((shape, self.read.key) in _NO_SIMPLE_FORM for shape in self.shapes)

    @property
    def _names_a_state(self) -> bool:
        """Whether a state's spelling can get out: in an error, or as CANCELLED with its two Ls."""
        if self.read.key == "message" and not self.shapes.isdisjoint({"Error", "Problem"}):
            node = self.read.node
            return not (is_tested(self.facts, node) or is_logged(self.facts, node))
        is_state = self.rest and self.read.key == "state" and "TaskStatus" in self.shapes
        return is_state and not self._compared_literals()[0]

    @property
    def difference(self) -> str | None:
        """What no rewrite of this read can keep."""
        read = self.read
        if read.key in ("append", "lastChunk") and self._is_event and not self.rest:
            is_bare = isinstance(read.node, cst.Call) and not read.default
            if is_bare and is_shown(self.facts, read.node):
                return f"1.0 leaves out a `{read.key}` that is false"
        found = (_DIFFERENCES.get((shape, read.key)) for shape in sorted(self.shapes))
        return next(filter(None, found), None)

    @property
    def _is_event(self) -> bool:
        return not self.shapes.isdisjoint({"Event", *changes.EVENTS})

    def edit(self) -> PlacedEdit | None:
        return self._moved_key() or self._derived_key() or self._changed_value()

    def _moved_key(self) -> PlacedEdit | None:
        key, shapes = self.read.key, self.shapes
        is_reply = "Task" in shapes or ("Wrapper" in shapes and key != "message")
        if self.rest and key in _ERROR_KEYS and (is_reply or "Problem" in shapes):
            return self._at(_ERROR_KEYS[key], lambda file: f".get({file.text('error')}, {{}})")
        if "File" in shapes and key in _FILE_KEYS:
            return self._at(_FILE_KEYS[key])
        if self.rest and key == "content" and "Message" in shapes:
            return self._at("parts")
        if "AgentCard" in shapes and key in _CARD_INTERFACE:
            return self._at(
                _CARD_INTERFACE[key], lambda file: f"[{file.text('supportedInterfaces')}][0]"
            )
        if "AgentCard" in shapes and key == "supportsAuthenticatedExtendedCard":
            return self._at("extendedAgentCard", lambda file: f"[{file.text('capabilities')}]")
        return None

    def _at(self, key: str, within: Callable[[File], str] = lambda _: "") -> PlacedEdit:
        read = self.read
        return read.node, lambda file: read.of(file, file.operand(read.owner) + within(file), key)

    def _derived_key(self) -> PlacedEdit | None:
        """A key that 1.0 does not have, but whose value can be told from the others."""
        read, is_part = self.read, "Part" in self.shapes
        if read.key == "kind" and (self._is_event or is_part) and not self.rest:
            return (read.node, lambda _: read.answering("True")) if read.is_test else self._kind()
        if read.key == "final" and self._is_event:
            if read.is_test:
                return read.node, lambda file: read.answering(self._is(file, "status-update"))
            return read.node, self._final
        return (read.node, self._file) if read.key == "file" and is_part else None

    def _final(self, file: File) -> str:
        also = [file.text("auth-required")] if is_auth_final(file, self.read.node) else []
        return file.call(file.support("is_final"), file.code(self.read.owner), *also)

    def _is(self, file: File, kind: str) -> str:
        return f"{file.support('kind_of')}({file.code(self.read.owner)}) == {file.text(kind)}"

    def _kind(self) -> PlacedEdit:
        read = self.read
        comparison, kinds = self._compared_literals()
        if comparison and not self._is_event and kinds in (["text"], ["data"]):
            is_negated = isinstance(comparison.comparisons[0].operator, cst.NotEqual | cst.NotIn)
            operator = "not in" if is_negated else "in"
            return (
                comparison,
                lambda file: f"{file.text(kinds[0])} {operator} {file.operand(read.owner)}",
            )
        return read.node, lambda file: f"{file.support('kind_of')}({file.code(read.owner)})"

    def _file(self, file: File) -> str:
        """A part's `file` is now the part itself."""
        read, part = self.read, file.operand(self.read.owner)
        if isinstance(read.node, cst.Subscript):
            return part
        if read.is_test:
            return read.answering(self._is(file, "file"))
        default = file.code(read.default) if read.default else "None"
        return f"{part} if {self._is(file, 'file')} else {default}"

    def _changed_value(self) -> PlacedEdit | None:
        read, node, key = self.read, self.read.node, self.read.key
        gives = {value.shape for value in pick(self.facts.type_of(node), Wire)}
        if read.is_test:
            return None
        if key == "result" and "Event" in gives:
            return self._through("unwrap")
        if key == "data" and "Data" in self.shapes:
            return node, lambda file: file.operand(read.owner)
        if key in _OMITTED and isinstance(node, cst.Subscript):
            return (
                node,
                lambda file: f"{file.operand(read.owner)}.get({file.text(key)}, {_OMITTED[key]})",
            )
        # REST already had floats for numbers, and 1.0's names for states and roles.
        if self.rest:
            return None
        if self.may_be_too_late and self._names_a_state:
            return self._through("v03_wording")
        if "Json" in gives and not self._takes_floats_as_whole:
            return self._through("whole_numbers")
        if key in ("state", "role") and ("TaskStatus" in self.shapes or self._is_event):
            return self._enum(vocabulary.STATES if key == "state" else vocabulary.ROLES)
        return None

    @property
    def _takes_floats_as_whole(self) -> bool:
        """Whether the JSON, or an item of it, is only tested or compared, as 2.0 is like 2."""
        index, item = self.facts.index, self.read.node
        while isinstance(outer := index.parent(item), cst.Subscript) and outer.value is item:
            item = outer
        return is_tested(self.facts, item) or compared_with(self.facts, item) is not None

    def _through(self, function: str) -> PlacedEdit:
        node = self.read.node
        return node, lambda file: f"{file.support(function)}({file.rest(node)})"

    def _enum(self, names: Mapping[str, str]) -> PlacedEdit:
        comparison, texts = self._compared_literals()
        if not comparison or not set(texts) <= names.keys() - {"unknown"}:
            return self._through("short_name")
        other = comparison.comparisons[0].comparator
        return other, lambda file: _WORD.sub(
            lambda word: names.get(word[0], word[0]), file.raw(other)
        )

    def _compared_literals(self) -> tuple[cst.Comparison | None, list[str]]:
        """The comparison that the read is the left side of, if the right is all string literals."""
        comparison = self.facts.index.parent(self.read.node)
        if not isinstance(comparison, cst.Comparison) or len(comparison.comparisons) > 1:
            return None, []
        other = comparison.comparisons[0].comparator
        texts = [text_of(item) or "" for item in items_of(other) or [other]]
        return (comparison, texts) if all(texts) else (None, [])
