"""Uses of untyped values that would go wrong on 1.x, and that only the SDK's models explain."""

import functools

import libcst as cst

from a2a_codemods.analysis.deductions import imports_sdk
from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.likeness import Likeness
from a2a_codemods.analysis.syntax import items_of, path_of, text_of
from a2a_codemods.analysis.uses import Use, compared_with, is_written, use_of
from a2a_codemods.analysis.values import External, Instance, has, is_vague, pick
from a2a_codemods.sdk import changes
from a2a_codemods.sdk.facts import OLD, Field

_ENUM_FIELDS = {"state", "role"}
# Any other field of one word, such as `name` or `data`, could be anybody's.
_TELLING_WORDS = {"history", "artifacts", "metadata", *_ENUM_FIELDS}
_DICT_METHODS = {"get", "pop", "setdefault", "copy"}


class Suspects:
    def __init__(self, facts: Facts) -> None:
        self.facts = facts
        self.uses_sdk = any(imports_sdk(facts, module) for module in facts.modules.values())
        self.models = [name for name in OLD.named("") if changes.is_message(name)]
        classes = [scope for scope in facts.scopes.values() if scope.is_class]
        self.own_attributes = {name for scope in classes for name in scope.names} | {
            node.attr.value
            for node in facts.everywhere(cst.Attribute)
            if is_written(facts, node) and has(facts.type_of(node.value), Instance)
        }
        self.own_enums = {
            cst.ensure_type(scope.node, cst.ClassDef).name.value.lower()
            for scope in classes
            if any(base.dotted.startswith("enum.") for base in pick(facts.bases(scope), External))
        }

    @functools.cached_property
    def likeness(self) -> Likeness:
        return Likeness(self.facts, self.own_attributes)

    def is_suspect(self, node: cst.Attribute) -> bool:
        if not self.uses_sdk or not is_vague(self.facts.type_of(node.value)):
            return False
        if node.attr.value == "value":
            return self._is_named_as_enum(node.value)
        return (
            _is_telling(node)
            and node.attr.value not in self.own_attributes
            and is_vague(self.facts.type_of(node))
            and any(self._goes_wrong(node, field) for field in self._possible_fields(node))
        )

    def _is_named_as_enum(self, node: cst.BaseExpression) -> bool:
        word = _last_word(node)
        return (
            isinstance(node, cst.Name)
            and word in _ENUM_FIELDS
            and not any(word in name for name in self.own_enums)
            and "value" not in self.own_attributes
            and self._attributes_read(node) <= {"value", "name"}
        )

    def _attributes_read(self, owner: cst.BaseExpression) -> set[str]:
        """Every attribute that the enclosing function asks of this same expression."""
        index, path = self.facts.index, path_of(owner)
        return {
            node.attr.value
            for node in index.find(index.scope(owner), cst.Attribute)
            if node.value is owner or (path and path_of(node.value) == path)
        }

    def _possible_fields(self, node: cst.Attribute) -> list[Field]:
        """This field in each model that has all that is asked of its owner."""
        wanted = self._attributes_read(node.value).difference(changes.MODEL_METHODS)
        return [
            OLD[model].fields[node.attr.value]
            for model in OLD.having(node.attr.value, self.models)
            if all(map(OLD[model].field_named, wanted))
        ]

    def _goes_wrong(self, node: cst.Attribute, field: Field) -> bool:
        use, parent = use_of(self.facts, node), self.facts.index.parent(node)
        member = parent.attr.value if isinstance(parent, cst.Attribute) else None
        if field.bare_type in changes.INT_ENUMS:
            return member == "value" or self._is_compared_with_text(node, field.bare_type)
        if use is Use.NONE_TESTED:
            return field.optional
        if field.bare_type == changes.STRUCT_TYPE:
            return member in _DICT_METHODS
        is_model = OLD[field.bare_type].kind == "model"
        return field.optional and is_model and use in (Use.TESTED, Use.DEFAULTED)

    def _is_compared_with_text(self, node: cst.Attribute, enum: str) -> bool:
        """Whether it is compared with the enum's 0.3 values, and nowhere nearby with other text."""
        index = self.facts.index
        reads = index.find(index.scope(node), cst.Attribute)
        same = (read for read in reads if path_of(read) == path_of(node))
        texts = {text for read in same for text in self._texts_compared(read)}
        return bool(self._texts_compared(node)) and texts <= set(OLD[enum].members.values())

    def _texts_compared(self, node: cst.Attribute) -> set[str]:
        other = compared_with(self.facts, node)
        items = (items_of(other) or [other]) if other else []
        return {text for item in items if (text := text_of(item))}


def _is_telling(node: cst.Attribute) -> bool:
    name = node.attr.value
    if name == "message":
        return _last_word(node.value) == "status"
    return name in _TELLING_WORDS or "_" in name


def _last_word(node: cst.BaseExpression) -> str:
    name = node.attr if isinstance(node, cst.Attribute) else node
    return name.value.rpartition("_")[2] if isinstance(name, cst.Name) else ""
