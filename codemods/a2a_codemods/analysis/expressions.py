"""Evaluates the expressions of one scope, recording the type of each."""

import builtins
from collections.abc import Collection
from pathlib import Path
from typing import Protocol

import libcst as cst

from a2a_codemods.analysis import mocks, wire
from a2a_codemods.analysis.annotations import Annotations
from a2a_codemods.analysis.calls import Calls
from a2a_codemods.analysis.facts import Facts, Slot
from a2a_codemods.analysis.library import SELF_FILLING
from a2a_codemods.analysis.members import Members
from a2a_codemods.analysis.narrowing import DOUBTED, TESTED, Environment, Narrowing
from a2a_codemods.analysis.records import is_pydantic
from a2a_codemods.analysis.syntax import children, key_of, path_of, raw_text, text_of
from a2a_codemods.analysis.values import (
    ATTRIBUTES,
    BOOL,
    COMMAND_CONTEXT,
    FLOAT,
    FRACTION,
    KEYS,
    NONE,
    NOT_JSON,
    NUMBER,
    RETURNS,
    STARS,
    STR,
    UNKNOWN,
    Box,
    Class,
    Envelope,
    External,
    Function,
    Instance,
    Json,
    Mock,
    Module,
    Plain,
    Scope,
    Sdk,
    SdkName,
    Text,
    Type,
    Unread,
    Wire,
    boxes,
    has,
    only,
    pick,
    sdk_names,
    union,
)
from a2a_codemods.sdk.facts import OLD

_CONSTANTS = {"None": NONE, "True": BOOL, "False": BOOL}
_DISPLAYS = {cst.List: "list", cst.Set: "set", cst.Tuple: "tuple"}
# The cell of a scope that holds what the use of an otherwise unknown path shows it to be.
DEDUCED = "deduced"
# The cell of a class that holds the setter of one of its properties.
SETTER = "setter"
_MADE_HERE = (cst.BaseString, cst.BaseNumber, cst.List, cst.Dict, cst.BaseComp, cst.BinaryOperation)


class Modules(Protocol):
    """The project's modules, as one of them sees the others."""

    def load(self, path: Path) -> object: ...
    def module(self, importer: Path, dotted: str) -> Type: ...
    def member(self, path: Path, name: str) -> Type: ...


class Expressions:
    def __init__(self, facts: Facts, modules: Modules, scope: Scope) -> None:
        self.facts = facts
        self.modules = modules
        self.scope = scope
        self.environment: Environment = {}
        self.members = Members(facts, modules.member)
        self.annotations = Annotations(facts, self.evaluate)
        self.narrowing = Narrowing(facts, self.annotations)
        self.calls = Calls(facts, self.members, self.annotations, modules.load)

    def evaluate(self, node: cst.BaseExpression) -> Type:
        type_ = self.facts.types[node] = self._evaluate(node)
        return type_

    def evaluate_given(self, narrowed: Environment, node: cst.BaseExpression) -> Type:
        """Evaluate an operand that is reached only when a condition went one way."""
        before = self.environment
        self.environment = before | narrowed
        type_ = self.evaluate(node)
        assigned = {k: v for k, v in self.environment.items() if k not in narrowed}
        self.environment = before | assigned
        return type_

    def _evaluate(self, node: cst.BaseExpression) -> Type:
        # Ordered by how common each kind of node is.
        if type(node) is cst.Name:
            return self._narrowed(node, self.look_up(node.value))
        if type(node) is cst.Attribute:
            owner = self.evaluate(node.value)
            if node.attr.value in mocks.RECORDS:
                return mocks.recorded(self.facts, node)
            # Where the SDK's objects mix with the project's, both must be known.
            for unread in pick(owner, Unread) if len(owner) > 1 and has(owner, Sdk) else ():
                self.modules.load(unread.path)
            return self._narrowed(node, self.members.attribute(owner, node.attr.value, node))
        if type(node) is cst.SimpleString:
            text = wire.string(self.facts, node, raw_text(node))
            return text | NOT_JSON if node.value[0] in "bB" else text
        if type(node) is cst.Call:
            self.evaluate(node.func)
            for arg in node.args:
                self.evaluate(arg.value)
            self._doubt_after(node)
            return self.calls.result(node, self.scope)
        match node:
            case cst.Subscript():
                return self._narrowed(node, self._subscript(node))
            case cst.Integer():
                return NUMBER
            case cst.Float():
                return FLOAT if node.evaluated_value.is_integer() else FRACTION
            case cst.UnaryOperation(operator=cst.Minus()):
                return self.evaluate(node.expression) & (FLOAT | FRACTION) or NUMBER
            case cst.Await(expression=inner):
                awaited = self.evaluate(inner)
                futures = boxes(awaited, "future")
                return awaited.difference(futures).union(*map(self.facts.load, futures))
            case cst.List() | cst.Set() | cst.Tuple():
                return self._display(node)
            case cst.Dict():
                return self._dict(node)
            case cst.FormattedString():
                return self._formatted(node)
            case cst.BooleanOperation():
                left = self.evaluate(node.left)
                when_true, when_false = self.narrowing.split(node.left)
                if isinstance(node.operator, cst.And):
                    return self.evaluate_given(when_true, node.right) | (left & NONE)
                return self.evaluate_given(when_false, node.right) | (left - NONE)
            case cst.IfExp():
                self.evaluate(node.test)
                when_true, when_false = self.narrowing.split(node.test)
                body = self.evaluate_given(when_true, node.body)
                return body | self.evaluate_given(when_false, node.orelse)
            case cst.BinaryOperation():
                return self.combine(node, self.evaluate(node.left), self.evaluate(node.right))
            case cst.ListComp() | cst.SetComp() | cst.GeneratorExp() | cst.DictComp():
                return self._comprehension(node)
            case cst.NamedExpr():
                type_ = self.evaluate(node.value)
                self.assign(node.target, type_)
                return type_
            case cst.Lambda():
                return only(Function(self.define(node)))
            case cst.Yield():
                self._yield(node)
                return UNKNOWN
        self.evaluate_within(node)
        if isinstance(node, cst.ConcatenatedString):
            return STR | self.facts.type_of(node.right)
        return BOOL if isinstance(node, cst.Comparison | cst.UnaryOperation) else UNKNOWN

    def evaluate_within(self, node: cst.CSTNode) -> None:
        for _, child in children(node):
            if isinstance(child, cst.BaseExpression):
                self.evaluate(child)
            else:
                self.evaluate_within(child)

    def look_up(self, name: str) -> Type:
        if name in self.environment:
            return self.environment[name]
        if name in _CONSTANTS:
            return _CONSTANTS[name]
        scope = self._home_of(name)
        if found := self.facts.read(scope, name):
            return found
        if scope.parent is None and name not in scope.names:
            if hasattr(builtins, name):
                return only(External(name))
            starred = self.members.attribute(self.facts.read(scope, STARS), name, scope.node)
            return frozenset(value for value in starred if not isinstance(value, External))
        return UNKNOWN

    def _home_of(self, name: str) -> Scope:
        scope = self.scope
        while scope.parent and (
            name not in scope.names or (scope.is_class and scope is not self.scope)
        ):
            scope = scope.parent
        return scope

    def _narrowed(self, node: cst.BaseExpression, type_: Type) -> Type:
        if not (path := path_of(node)):
            is_open = self.facts.deducing and not sdk_names(type_)
            return type_ | self.facts.read(self.scope, (DEDUCED, node)) if is_open else type_
        if node in self.facts.widened:
            type_ |= self.facts.widened[node]
        narrowed = self.environment.get(path, type_)
        if narrowed is not type_ and path + DOUBTED in self.environment:
            narrowed |= type_ & NONE
        if path + TESTED in self.environment:
            self.facts.tested.add(node)
        elif self.facts.tested:
            self.facts.tested.discard(node)
        # Each read of a struct is a copy of its own, so only its being set carries over.
        is_struct = Json(node) in type_
        type_ = type_ - (NONE - narrowed) if is_struct else narrowed
        if self.facts.deducing and not sdk_names(type_):
            return type_ | self.facts.read(self.scope, (DEDUCED, path))
        return type_

    def _doubt_after(self, call: cst.Call) -> None:
        for function in pick(self.facts.type_of(call.func), Function):
            self._doubt(_assigned_attributes(self.facts, function.scope))

    def _doubt(self, assigned: Collection[str]) -> None:
        """A path through an attribute that has been assigned elsewhere may be None again."""
        for path in [key for key in self.environment if "." in key] if assigned else ():
            if not path.endswith(">") and any(name in assigned for name in path.split(".")[1:]):
                self.environment[path + DOUBTED] = NONE

    def define(self, node: cst.FunctionDef | cst.ClassDef | cst.Lambda) -> Scope:
        """The scope of a definition, which is queued for analysis the first time it is met."""
        if node not in self.facts.scopes:
            self.facts.scopes[node] = Scope(node, self.scope.path, self.scope)
            self.facts.queue[self.facts.scopes[node]] = None
        return self.facts.scopes[node]

    def bind(self, name: str, type_: Type) -> None:
        self._forget(name)
        self.environment[name] = type_
        if name not in self.scope.borrowed:
            self.scope.names.add(name)
        self.facts.write(self._home_of(name), name, type_)

    def _forget(self, path: str) -> None:
        inside = (f"{path}.", f"{path}[")
        for stale in [key for key in self.environment if key == path or key.startswith(inside)]:
            del self.environment[stale]

    def assign(
        self, target: cst.BaseExpression, type_: Type, value: cst.BaseExpression | None = None
    ) -> None:
        match target:
            case cst.Name():
                self.facts.types[target] = type_ | self.facts.widened.get(target, UNKNOWN)
                self.bind(target.value, self.facts.types[target])
            case cst.Tuple() | cst.List():
                rest = self.facts.iterate(type_)
                for position, element in enumerate(target.elements):
                    if isinstance(element, cst.StarredElement):
                        self.assign(element.value, self.facts.box("list", element, rest))
                    else:
                        self.assign(element.value, self.members.item(type_, position))
            case cst.Attribute():
                self._assign_attribute(target, type_, value)
            case cst.Subscript():
                self.evaluate(target)
                key = key_of(target)
                own = only(*pick(self.facts.type_of(target.value), Instance))
                setter = self.members.attribute(own, "__setitem__", target)
                self.calls.apply(setter, [self.facts.type_of(key), type_])
                for box in pick(self.facts.type_of(target.value), Box):
                    if box.kind == "list" and key is None:
                        self.facts.store(box, None, self.facts.iterate(type_))
                    elif box.kind in ("dict", "list"):
                        self.facts.store(box, text_of(key), type_)
                        self.facts.write(box, KEYS, self.facts.type_of(key))
                self._forget(path_of(target) or "")

    def _assign_attribute(
        self, target: cst.Attribute, type_: Type, value: cst.BaseExpression | None
    ) -> None:
        name = target.attr.value
        owner = self.evaluate(target.value)
        for holder in owner:
            if isinstance(holder, Instance | Class):
                for cls in self.facts.ancestry(holder.scope):
                    self.calls.apply(self.facts.read(cls, (SETTER, name)), [type_])
                # A test that replaces one object's method says nothing about the class.
                if self.scope.owner is not holder.scope and self._is_method(holder.scope, name):
                    continue
                self.facts.write(holder.scope, name, type_)
                if name not in holder.scope.names:
                    holder.scope.names.add(name)
                    self.facts.write(holder.scope, ATTRIBUTES, only(Plain(name)))
            elif isinstance(holder, Mock):
                self.facts.write(holder, name, type_)
            elif name == "obj" and holder == COMMAND_CONTEXT:
                self.facts.store(COMMAND_CONTEXT, None, type_)
            elif isinstance(holder, Module) and holder.path in self.facts.modules:
                self.facts.write(self.facts.modules[holder.path].scope, name, type_)
        mocks.note_assignment(self.facts, target, type_)
        for model in sorted(sdk_names(owner)):
            if value and (field := OLD[model].field_named(name)):
                self.calls.fill(Slot(model, field, OLD[model].fields[field].type), value)
        held = self.facts.types[target] = self.members.attribute(owner, name, target)
        if pick(owner, Instance):
            mocks.expect(self.facts, type_, held)
        self._doubt([name])
        if path := path_of(target):
            self._forget(path)
            if not type_ >= NONE and (not has(owner, Sdk) or self._is_never_none(value)):
                self.environment[path] = (held or type_) - NONE

    def _is_never_none(self, value: cst.BaseExpression | None) -> bool:
        if isinstance(value, cst.Call):
            return bool(self.facts.symbol(value.func))
        return isinstance(value, _MADE_HERE)

    def _is_method(self, cls: Scope, name: str) -> bool:
        return any(f.scope.owner is cls for f in pick(self.facts.read(cls, name), Function))

    def _subscript(self, node: cst.Subscript) -> Type:
        owner = self.evaluate(node.value)
        if any(
            value.dotted.startswith(("typing", "collections.abc"))
            for value in pick(owner, External)
        ) or (self.facts.external(node.value) in ("list", "dict", "tuple", "set")):
            return self.facts.box("alias", node, self.annotations.read(node))
        for element in node.slice:
            self.evaluate_within(element)
        self.calls.load_generic(owner, node)
        is_called = self.facts.index.field(node) == "func"
        if any(is_called or is_pydantic(self.facts, cls.scope) for cls in pick(owner, Class)):
            # `Repository[Task](...)` calls the class itself.
            return only(*pick(owner, Class))
        if (key := key_of(node)) is None:
            sliceable = self.facts.box("list", node, self.facts.iterate(owner))
            return sliceable if pick(owner, Box) else owner - NONE
        self._note_key(owner, key)
        if isinstance(key, cst.Integer):
            return self.members.item(owner, key.evaluated_value)
        if (tables := boxes(owner, "dict")) and self._is_overwritten(node):
            for table in tables:
                self.facts.read_back.setdefault(table, set())
            held = union(self.facts.held(table, text_of(key)) for table in tables)
            return held | self.members.item(owner.difference(tables), text_of(key))
        return self.members.item(owner, text_of(key))

    def _is_overwritten(self, node: cst.Subscript) -> bool:
        return type(self.facts.index.parent(node)) is cst.AssignTarget

    def _note_key(self, owner: Type, key: cst.BaseExpression) -> None:
        """A dict that fills itself gains a key by being asked for it."""
        for box in boxes(owner, "dict"):
            maker = box.origin[0] if isinstance(box.origin, tuple) else box.origin
            if isinstance(maker, cst.Call) and self.facts.calls(maker, *SELF_FILLING):
                self.facts.write(box, KEYS, only(*pick(self.facts.type_of(key), Sdk)))

    def combine(self, node: cst.CSTNode, left: Type, right: Type) -> Type:
        """The result of a binary operator."""
        both = left | right
        is_union = isinstance(getattr(node, "operator", None), cst.BitOr)
        if is_union and any(
            isinstance(value, SdkName | Class | Envelope) or getattr(value, "kind", "") == "alias"
            for value in both
        ):
            assert isinstance(node, cst.BinaryOperation)
            return self.facts.box("alias", node, self.annotations.read(node))
        if both >= STR:
            return STR.union(pick(both, Text), (v for v in pick(both, Wire) if v.encoded))
        if any(box.kind in ("list", "repeated", "tuple") for box in pick(both, Box)):
            return self.facts.box("list", node, self.facts.iterate(both))
        if both >= FRACTION or isinstance(getattr(node, "operator", None), cst.Divide):
            # `/` also joins paths.
            both = both - FRACTION | FLOAT if both >= NUMBER or has(both, Json) else both
        return frozenset(Json(node, True) if isinstance(v, Json) else v for v in both - NONE)

    def _display(self, node: cst.List | cst.Set | cst.Tuple) -> Type:
        box = Box(_DISPLAYS[type(node)], node)
        positional = box.kind == "tuple"
        for position, element in enumerate(node.elements):
            type_ = self.evaluate(element.value)
            if isinstance(element, cst.StarredElement):
                type_, positional = self.facts.iterate(type_), False
            self.facts.store(box, position if positional else None, type_)
        return only(box)

    def _dict(self, node: cst.Dict) -> Type:
        box = Box("dict", node)
        spread = UNKNOWN
        for element in node.elements:
            type_ = self.evaluate(element.value)
            if isinstance(element, cst.DictElement):
                self.facts.write(box, KEYS, self.evaluate(element.key))
                self.facts.store(box, text_of(element.key), type_)
            else:
                spread |= {value for value in pick(type_, Box) if value.kind == "dict"}
                spread |= {Json(node, nested=True) for _ in pick(type_, Json)}
        return spread | {box}

    def _formatted(self, node: cst.FormattedString) -> Type:
        self.evaluate_within(node)
        template, inner = "", []
        for part in node.parts:
            if isinstance(part, cst.FormattedStringExpression):
                inner += pick(self.facts.type_of(part.expression), Text)
            template += part.value if isinstance(part, cst.FormattedStringText) else wire.HOLE
        return wire.string(self.facts, node, template).union(inner)

    def _comprehension(
        self, node: cst.ListComp | cst.SetComp | cst.GeneratorExp | cst.DictComp
    ) -> Type:
        outside = self.environment
        self.environment = dict(outside)
        clause: cst.CompFor | None = node.for_in
        while clause:
            self.assign(clause.target, self.facts.iterate(self.evaluate(clause.iter)))
            for condition in clause.ifs:
                self.evaluate(condition.test)
                self.environment |= self.narrowing.split(condition.test)[0]
            clause = clause.inner_for_in
        if isinstance(node, cst.DictComp):
            type_ = self.facts.box("dict", node, self.evaluate(node.value), self.evaluate(node.key))
        else:
            type_ = self.facts.box("list", node, self.evaluate(node.elt))
        self.environment = outside
        return type_

    def _yield(self, node: cst.Yield) -> None:
        if isinstance(node.value, cst.From):
            type_ = self.facts.iterate(self.evaluate(node.value.item))
        else:
            type_ = self.evaluate(node.value) if node.value else NONE
        self.facts.write(self.scope, RETURNS, self.facts.box("iterator", self.scope, type_))


def _assigned_attributes(facts: Facts, function: Scope) -> set[str]:
    if function not in facts.assigned:
        nodes = facts.index.find(function.node, cst.Attribute)
        facts.assigned[function] = {n.attr.value for n in nodes if facts.index.field(n) == "target"}
    return facts.assigned[function]
