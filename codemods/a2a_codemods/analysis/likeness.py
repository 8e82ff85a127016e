"""Untyped values that are read just as one of the SDK's models would be, in a way that has changed.

It takes more than one common word: a chain of fields, a tag that only A2A has, or a model that the
project is seen to hand to code that could not be followed.
"""

from typing import NamedTuple

import libcst as cst

from a2a_codemods.analysis.annotations import sdk_type
from a2a_codemods.analysis.escapes import escaped_values, with_their_fields
from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.syntax import argument, items_of, path_of, text_of
from a2a_codemods.analysis.uses import Use, compared_with, is_diagnostic, use_of
from a2a_codemods.analysis.values import (
    FOREIGN,
    Class,
    Instance,
    Plain,
    Value,
    boxes,
    is_vague,
    only,
    pick,
    sdk_names,
)
from a2a_codemods.sdk import changes
from a2a_codemods.sdk.facts import OLD

_OWN_WORDS = {"status-update", "artifact-update", "input-required", "auth-required"}
_MODELS = changes.EVENTS | changes.PARTS | {"Artifact", "TaskStatus", "AgentCard", "AgentSkill"}
_MODEL_METHODS = {name for name in changes.MODEL_METHODS if name.startswith("model_")}


class Read(NamedTuple):
    """`owner.name`, or a getattr or hasattr that says the same."""

    node: cst.BaseExpression
    owner: cst.BaseExpression
    name: str


def read_of(facts: Facts, node: cst.CSTNode) -> Read | None:
    if type(node) is cst.Attribute:
        return Read(node, node.value, node.attr.value)
    if type(node) is cst.Call and facts.calls(node, "getattr", "hasattr"):
        name = text_of(argument(node, 1))
        return Read(node, node.args[0].value, name) if name else None
    return None


class Likeness:
    def __init__(self, facts: Facts, own_attributes: set[str]) -> None:
        self.facts = facts
        self.own_attributes = own_attributes
        escaped = escaped_values(facts)
        self.escaped = sdk_names(escaped)
        if self.escaped & changes.PART_KINDS.keys():
            self.escaped |= changes.PART_KINDS.keys()
        self.escaped_attributes = {
            name for own in pick(escaped, Instance) for name in self._attributes(own)
        }
        self.within_escaped = with_their_fields(facts, self.escaped)
        self.names = _MODEL_METHODS.union(*(OLD[model].fields for model in _MODELS))
        self._reads: dict[cst.CSTNode, dict[str, list[Read]]] = {}

    def is_lost_model(self, read: Read) -> bool:
        """Whether the owner passes for a model whose field, read this way, has changed."""
        if read.name not in self.names and read.name != "value":
            return False
        owner = self.facts.type_of(read.owner)
        if read.name == "value":
            is_untyped = type(read.owner) is cst.Name and is_vague(owner)
            return is_untyped and "TaskState" in self.escaped and "value" not in self.own_attributes
        if any(self._may_have(v, read.name) for v in owner):
            return False
        if self.facts.index.field(read.node) == "func" and read.name not in _MODEL_METHODS:
            return False
        if (owner >= FOREIGN and not self.escaped) or self._continues_a_chain(read):
            return False
        reads = self._reads_of(read.owner) or [read]
        words = self._words(reads)
        if words <= _MODEL_METHODS and isinstance(read.owner, cst.Attribute):
            return False
        return any(
            self._is_likely(model, words, is_foreign=owner >= FOREIGN)
            and self._changes(model, read)
            for model in _MODELS
            if self._has(model, read) and self._explains(model, reads)
        )

    def is_lost_state(self, node: cst.BaseExpression) -> bool:
        """Whether an untyped value is compared with a state's text, where states are lost."""
        is_lost = "TaskState" in self.within_escaped and is_vague(self.facts.type_of(node))
        states = self._texts(node).intersection(changes.INT_ENUMS["TaskState"])
        return is_lost and bool(states & _OWN_WORDS or (states and "TaskState" in self.escaped))

    def _attributes(self, own: Instance) -> set[str]:
        return {name for cls in self.facts.ancestry(own.scope) for name in cls.names}

    def _may_have(self, value: Value, name: str) -> bool:
        """Whether something that is known to get here accounts for the attribute."""
        if isinstance(value, Instance):
            is_own = all(isinstance(base, Class) for base in self.facts.bases(value.scope))
            return not is_own or not self._attributes(value).isdisjoint({name, "__getattr__"})
        return not (isinstance(value, Plain) or boxes(only(value), "dict", "list"))

    def _continues_a_chain(self, read: Read) -> bool:
        """`x.status.state` is judged as a whole, at `x.status`."""
        inner = read_of(self.facts, read.owner)
        return inner is not None and self.is_lost_model(inner)

    def _reads_of(self, owner: cst.BaseExpression) -> list[Read]:
        """All that the enclosing function asks of this same expression."""
        index = self.facts.index
        scope = index.scope(owner)
        if scope not in self._reads:
            by_owner = self._reads[scope] = {}
            for node in (*index.find(scope, cst.Attribute), *index.find(scope, cst.Call)):
                read = read_of(self.facts, node)
                if read and index.scope(node) is scope and (path := path_of(read.owner)):
                    by_owner.setdefault(path, []).append(read)
        return self._reads[scope].get(path_of(owner) or "", [])

    def _next(self, read: Read) -> list[Read]:
        outer = read_of(self.facts, self.facts.index.parent(read.node))
        return [outer] if outer else []

    def _texts(self, node: cst.BaseExpression) -> set[str]:
        other = compared_with(self.facts, node)
        items = (items_of(other) or [other]) if other else []
        return {text for item in items if (text := text_of(item))}

    def _words(self, reads: list[Read]) -> set[str]:
        """The fields and the tags that the code spells out."""
        words: set[str] = set()
        for read in reads:
            fields = [following for following in self._next(read) if following.name in self.names]
            words |= {read.name} | self._words(fields)
            if read.name in ("kind", "state", "role"):
                words |= self._texts(read.node)
        return words

    def _is_likely(self, model: str, words: set[str], *, is_foreign: bool) -> bool:
        if words & _OWN_WORDS:
            return True
        unexplained = words - self.own_attributes
        if model in self.escaped:
            rivals = self.own_attributes if is_foreign else self.escaped_attributes
            return bool(words - rivals) and len(words) > is_foreign
        if model in self.within_escaped:
            return bool(unexplained) and len(words) > 1 + is_foreign
        return not is_foreign and len(unexplained - _MODEL_METHODS) > 2

    def _held(self, model: str, name: str) -> set[str]:
        field = OLD[model].fields.get(name)
        return sdk_names(sdk_type(self.facts, field.type)) if field else set()

    def _explains(self, model: str, reads: list[Read]) -> bool:
        """Whether these reads work on a model or, if it has a tag, on one of its family."""
        family = next((f for f in (changes.EVENTS, changes.PARTS) if model in f), {model})
        return all(
            (isinstance(read.node, cst.Call) and read.name in self.names)
            or any(self._has(each, read) for each in family)
            for read in reads
        )

    def _has(self, model: str, read: Read) -> bool:
        if OLD[model].kind == "enum":
            return read.name in ("value", "name") or hasattr(str, read.name)
        if read.name not in OLD[model].fields:
            return read.name in _MODEL_METHODS
        texts, held = self._texts(read.node), self._held(model, read.name)
        if texts and read.name == "kind":
            return OLD[model].fields["kind"].default in texts
        if texts and held:
            return any(texts <= set(OLD[enum].members.values()) for enum in held)
        return not held or all(any(self._has(h, r) for h in held) for r in self._next(read))

    def _changes(self, model: str, read: Read) -> bool:
        if not self._has(model, read):
            return False
        field, use = OLD[model].fields.get(read.name), use_of(self.facts, read.node)
        new = changes.new_field(model, read.name)
        if not field or not new or changes.new_field_name(model, read.name) != read.name:
            return True
        if isinstance(read.node, cst.Call) and model in changes.PARTS:
            return True
        held = self._held(model, read.name)
        if field.bare_type in changes.INT_ENUMS:
            is_compared = use in (Use.COMPARED, Use.GIVEN_TO_SDK, Use.NONE_TESTED)
            return bool(self._texts(read.node)) or not is_compared
        if held and (following := self._next(read)):
            return any(self._changes(inner, following[0]) for inner in held)
        if field.bare_type == changes.STRUCT_TYPE or read.name == "timestamp":
            return use not in (Use.TESTED, Use.GIVEN_TO_SDK)
        if not field.optional or is_diagnostic(self.facts, read.node):
            return False
        is_tested = bool(held) and use in (Use.TESTED, Use.DEFAULTED)
        return is_tested or use in (Use.NONE_TESTED, Use.SHOWN, Use.PASSED_ON)
