"""What attributes and subscripts give."""

from collections.abc import Callable
from pathlib import Path

import libcst as cst

from a2a_codemods.analysis import wire
from a2a_codemods.analysis.annotations import sdk_type
from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.records import column_names, enum_values
from a2a_codemods.analysis.syntax import path_of
from a2a_codemods.analysis.values import (
    BASES,
    FOREIGN,
    NONE,
    RETURNS,
    STR,
    SUBCLASSES,
    UNKNOWN,
    Box,
    Class,
    Envelope,
    External,
    Function,
    Instance,
    Json,
    Method,
    Mock,
    Module,
    Plain,
    Scope,
    Sdk,
    SdkName,
    Text,
    Type,
    Unread,
    Value,
    Wire,
    has,
    only,
    pick,
    union,
)
from a2a_codemods.sdk import changes
from a2a_codemods.sdk.facts import NEW, OLD

_PROPERTIES = {"property", "cached_property"}
_ADDERS = {"append", "appendleft", "add", "put", "put_nowait", "set_result"}
# Keeps `x = x.parent` in a loop from growing a dotted name for ever.
_DEEPEST_EXTERNAL_NAME = 6


def external_member(dotted: str, name: str) -> Type:
    """The member of a module that is no part of the project."""
    if dotted in OLD.modules or dotted in NEW.modules:
        public = not dotted.startswith(("a2a.compat", "a2a.grpc", "a2a.server.jsonrpc_models"))
        if public and name in OLD and dotted != "a2a.server.models":
            return only(SdkName(name))
    if dotted.count(".") >= _DEEPEST_EXTERNAL_NAME:
        return FOREIGN
    return only(External(f"{dotted}.{name}"))


def enum_of(facts: Facts, node: cst.CSTNode, subject: cst.BaseExpression) -> Type:
    """The enum that `type(subject)` or `subject.__class__` is, where that looks up a member."""
    type_ = frozenset(value for value in facts.type_of(subject) if not isinstance(value, Unread))
    enum = next((name for name in changes.INT_ENUMS if type_ == {Sdk(name)}), None)
    # The subject is dropped from the code, so it must have no effect of its own.
    if not enum or not path_of(subject) or node not in facts.index.places:
        return UNKNOWN
    parent, field, _ = facts.index.places[node]
    is_member = isinstance(parent, cst.Attribute) and parent.attr.value in OLD[enum].members
    is_lookup = is_member or field == "func" or isinstance(parent, cst.Subscript)
    return only(SdkName(enum)) if is_lookup else UNKNOWN


class Members:
    def __init__(self, facts: Facts, module_member: Callable[[Path, str], Type]) -> None:
        self.facts = facts
        self.module_member = module_member

    def attribute(self, owner: Type, name: str, node: cst.CSTNode) -> Type:
        return union([self._attribute(value, name, node) for value in owner])

    def _attribute(self, value: Value, name: str, node: cst.CSTNode) -> Type:
        match value:
            case Plain("foreign"):
                return FOREIGN
            case External(dotted):
                return self.facts.kept(external_member(dotted, name))
            case Envelope(owner, False) if name in OLD[owner].fields:
                return self.held(owner, name)
            case Envelope():
                return FOREIGN
            case Instance(scope):
                return self._class_member(scope, name, node, of_instance=True)
            case Sdk(owner):
                return self.sdk_member(owner, name, node)
            case SdkName(owner) if name in OLD[owner].members:
                return only(Sdk(owner))
            case SdkName(owner) if name in ("__members__", "_member_map_", "_value2member_map_"):
                return self.facts.box("dict", (owner, name), only(Sdk(owner)), keys=STR)
            case SdkName(owner):
                return only(Method(owner, name))
            case Class(scope):
                return self._class_member(scope, name, node, of_instance=False)
            case Module(path):
                return self.module_member(path, name)
            case Mock():
                return self.facts.read(value, name)
            case Box("tuple", (("recorded", _), "call")) if name in ("args", "kwargs"):
                return self.facts.load(value, int(name == "kwargs"))
            case Box("tuple") if name in (columns := column_names(value)):
                return self.facts.load(value, columns.index(name))
            case Box("list" | "set") if name in _ADDERS:
                return only(Box("adder", value)) if self._is_passed(node) else UNKNOWN
            case Box("raised") if name in ("value", "exception"):
                return self.facts.load(value)
            case Box("context"):
                return self.facts.load(value) if name == "obj" else FOREIGN
            case Wire():
                return wire.attribute(value, name)
            case Unread():
                return only(value)
        return UNKNOWN

    def _is_passed(self, method: cst.CSTNode) -> bool:
        return method in self.facts.index.places and self.facts.index.field(method) != "func"

    def sdk_member(self, owner: str, name: str, node: cst.CSTNode) -> Type:
        # Every real client is a BaseClient, which has more than the abstract class declares.
        owner = "BaseClient" if owner == "Client" else owner
        symbol = OLD[owner]
        if symbol.kind == "enum":
            if name == "__class__" and isinstance(node, cst.Attribute):
                return enum_of(self.facts, node, node.value)
            return STR if name in ("value", "name") else UNKNOWN
        if owner in ("A2AClientError", "A2AClientJSONRPCError") and name == "error":
            return only(Sdk("JSONRPCError"))
        if owner == "BaseClient" and name == "_transport":
            return only(Sdk("ClientTransport"))
        if owner == "EventQueue" and name == "queue":
            return sdk_type(self.facts, f"Queue[{symbol.methods['dequeue_event'].returns}]")
        if owner == "Part" and name not in symbol.fields and not name.startswith("model_"):
            # Code that copes with a part whether or not it is wrapped reads through the wrapper.
            return union(self.sdk_member(kind, name, node) for kind in changes.PART_KINDS)
        if not (field_name := symbol.field_named(name)):
            callable_ = name in symbol.methods or name in changes.MODEL_METHODS
            return only(Method(owner, name)) if callable_ else UNKNOWN
        field = symbol.fields[field_name]
        declared = sdk_type(self.facts, field.type)
        nothing = NONE if field.optional else UNKNOWN
        if field.bare_type == changes.STRUCT_TYPE and changes.holds_structs(owner):
            return only(Json(node)) | nothing
        if not changes.is_message(owner):
            return declared
        for box in pick(declared, Box):
            kind = "repeated" if field.is_list else "map"
            items = self.facts.load(box)
            return self.facts.box(kind, (owner, field_name), items, keys=STR) | nothing
        return declared - NONE | nothing

    def _class_member(self, cls: Scope, name: str, node: cst.CSTNode, *, of_instance: bool) -> Type:
        found = UNKNOWN
        for scope in self.facts.ancestry(cls):
            found |= self.facts.read(scope, name)
            if pick(found, Function):
                break
        if not found:
            states = pick(enum_values(self.facts, cls), Sdk) if name == "value" else []
            if known := only(*states) or self.inherited(cls, name, node):
                return known
            # A base class or a mixin may use what only its subclasses define.
            below = pick(self.facts.read(cls, SUBCLASSES), Class) if of_instance else ()
            held = union(self.facts.read(subclass.scope, name) for subclass in below)
            return union(self._bind(value, of_instance) for value in held)
        libraries = {base.dotted for base in pick(self.facts.bases(cls), External)}
        if any(dotted.startswith("enum.") for dotted in libraries) and not has(found, Function):
            is_text = not libraries.isdisjoint({"str", "enum.StrEnum"})
            return only(Instance(cls)) | (STR if is_text else UNKNOWN)
        for subclass in pick(self.facts.read(cls, SUBCLASSES), Class) if of_instance else ():
            found |= set(pick(self.facts.read(subclass.scope, name), Function))
        return union(self._bind(value, of_instance) for value in found)

    def of_super(self, cls: Scope, name: str, node: cst.CSTNode) -> Type:
        """`super().name`: a base's member, or that of a class which a subclass mixes in."""
        facts = self.facts
        above = facts.ancestry(cls)[1:]
        mixed_in = {
            other
            for subclass in pick(facts.read(cls, SUBCLASSES), Class)
            for other in facts.ancestry(subclass.scope)
            if other not in above and cls not in facts.ancestry(other)
        }
        bases = frozenset(Instance(base.scope) for base in pick(facts.read(cls, BASES), Class))
        own = frozenset(
            value
            for value in self.attribute(bases, name, node)
            if not isinstance(value, Function) or value.scope.owner in (None, *above)
        )
        beside = union(facts.read(other, name) for other in mixed_in)
        methods = union(self._bind(value, of_instance=True) for value in pick(beside, Function))
        return (own or self.inherited(cls, name, node)) | methods

    def inherited(self, cls: Scope, name: str, node: cst.CSTNode) -> Type:
        """What a class gets from bases that are not the project's."""
        bases = self.facts.bases(cls)
        found = union(
            self.held(base.name, name)
            if OLD[base.name].kind == "model"
            else self.sdk_member(base.name, name, node)
            for base in pick(bases, SdkName)
        )
        return found | set(pick(bases, Unread))

    def held(self, model: str, name: str) -> Type:
        """A field of a model that stays pydantic's, and so has ordinary lists and dicts."""
        field = OLD[model].fields.get(name)
        return self.facts.kept(sdk_type(self.facts, field.type)) if field else UNKNOWN

    def _bind(self, value: Value, of_instance: bool) -> Type:
        if not isinstance(value, Function) or not value.scope.owner:
            return only(value)
        decorators = value.scope.decorators
        if decorators & _PROPERTIES:
            return self.facts.read(value.scope, RETURNS)
        bound = "classmethod" in decorators or (of_instance and "staticmethod" not in decorators)
        return only(Function(value.scope, max(bound, value.bound)))

    def path(self, owner: Type, dotted: str, node: cst.CSTNode) -> Type:
        """What a chain of attributes such as "status.state" gives."""
        for name in dotted.split("."):
            owner = self.attribute(owner, name, node)
        return owner

    def item(self, owner: Type, key: str | int | None) -> Type:
        """What `owner[key]` gives. The key is None unless it is a literal."""
        return union([self._item(value, key) for value in owner])

    def _own_item(self, cls: Scope, key: str | int | None) -> Type:
        found = self.facts.returned_by(cls, "__getitem__")
        if isinstance(key, str):
            return found | union(self.facts.read(s, key) for s in self.facts.ancestry(cls))
        columns = self.facts.columns(cls)
        return found | union(columns if key is None else columns[key : key + 1])

    def _item(self, value: Value, key: str | int | None) -> Type:
        match value:
            case Box("dict" | "tuple") if not (isinstance(key, int) and key < 0):
                return self.facts.load(value, key)
            case Box():
                return self.facts.load(value)
            case Json(origin):
                return only(Json(origin, nested=True))
            case Wire() if isinstance(key, str):
                return wire.member(self.facts, value, key)
            case Wire():
                return self.facts.iterate(only(value))
            case Instance(scope):
                return self._own_item(scope, key)
            case Unread():
                return only(value)
            case Plain("foreign") | External():
                return FOREIGN
            case SdkName():
                return self.facts.iterate(only(value))
            case Plain("str") | Text():
                return STR
        return UNKNOWN
