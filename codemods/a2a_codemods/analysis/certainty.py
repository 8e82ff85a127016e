"""Whether the type of an expression is all that it can be.

Flow shows what does reach an unannotated parameter, attribute or container, and never that nothing
else does: a library may call the function too. A rewrite that drops a test, or folds it to a
constant, needs more: an annotation, the SDK's own types, an isinstance test, or every caller.
"""

import functools
from collections import defaultdict
from collections.abc import Iterable

import libcst as cst

from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.origins import last_store, reaching_stores
from a2a_codemods.analysis.syntax import declared_fields, items_of, path_of, text_of
from a2a_codemods.analysis.uses import is_written
from a2a_codemods.analysis.values import (
    ANYTHING,
    DECLARED,
    FOREIGN,
    GIVEN,
    ITEMS,
    Box,
    Class,
    Function,
    Instance,
    Method,
    Scope,
    Sdk,
    SdkName,
    Type,
    has,
    pick,
    sdk_names,
)
from a2a_codemods.sdk import changes

# Code that tells one of a family from the others is written to be given any of them.
_FAMILIES = (changes.EVENTS, frozenset(changes.PART_KINDS), changes.FILES, changes.SCHEMES)
_NEVER_ANOTHER = (
    *(cst.BaseString, cst.BaseNumber, cst.Comparison, cst.UnaryOperation, cst.Dict, cst.DictComp),
    *(cst.List, cst.Tuple, cst.Set, cst.ListComp, cst.SetComp, cst.GeneratorExp),
)
_SCALAR_MAKERS = ("str", "repr", "int", "float", "bool", "len")
_HANDING_ON = ("list", "tuple", "sorted", "reversed", "enumerate", "zip", "iter", "next", "anext")


@functools.lru_cache(maxsize=1024)
def relatives(type_: Type) -> Type:
    """Every class of each family that this type has one of."""
    names = sdk_names(type_)
    return frozenset(Sdk(name) for family in _FAMILIES if family & names for name in family)


def possible_type(facts: Facts, node: cst.BaseExpression) -> Type:
    """What a rewrite has to allow for, seen or not."""
    type_ = facts.type_of(node)
    return type_ if is_certain(facts, node) else type_ | relatives(type_) | ANYTHING


def is_certain(facts: Facts, node: cst.CSTNode) -> bool:
    return _Proof(facts).holds(node, deep=False)


def is_open_parameter(facts: Facts, node: cst.CSTNode) -> bool:
    """Whether this is a parameter whose unseen callers may pass anything."""
    stores = reaching_stores(facts, node) if isinstance(node, cst.Name) else []
    is_parameter = any(isinstance(facts.index.parent(store), cst.Param) for store in stores)
    return is_parameter and not is_certain(facts, node)


def has_unseen_arguments(facts: Facts, variable: cst.Name) -> bool:
    """Whether the project itself gives this parameter something that flow could not follow."""
    store = last_store(facts, variable)
    if not store or not isinstance(parameter := facts.index.parent(store), cst.Param):
        return False
    given = (facts.type_of(value) for value, to in facts.parameters.items() if to is parameter)
    if any(not type_ - FOREIGN - ANYTHING for type_ in given):
        return True
    return is_called_unseen(facts, facts.index.parent(facts.index.parent(parameter)))


def is_called_unseen(facts: Facts, function: cst.CSTNode | None) -> bool:
    """Whether the project hands a function to a library, or looks it up by its name."""
    mentions = _mentions(facts)[function.name.value] if type(function) is cst.FunctionDef else []
    return any(
        isinstance(mention, cst.SimpleString)
        or facts.index.call_taking(mention) in facts.unfollowed
        for mention in mentions
    )


class _Proof:
    """With `deep`, the question is also about what the value holds."""

    def __init__(self, facts: Facts) -> None:
        self.facts = facts
        self.assumed: set[tuple[cst.CSTNode, bool]] = set()

    def holds(self, node: cst.CSTNode, *, deep: bool) -> bool:
        facts = self.facts
        if (node, deep) in self.assumed or (node in facts.tested and not deep):
            return True
        self.assumed.add((node, deep))
        match node:
            case cst.Name(value="None" | "True" | "False"):
                return True
            case cst.Name():
                stores = reaching_stores(facts, node)
                return bool(stores) and all(self._stored(store, deep) for store in stores)
            case cst.Attribute():
                return self._member(facts.type_of(node.value), node.attr.value)
            case cst.Call():
                return self._result(node, deep)
            case cst.Subscript():
                return self.holds(node.value, deep=True)
            case cst.Await(expression=inner) | cst.NamedExpr(value=inner):
                return self.holds(inner, deep=deep)
            case cst.IfExp():
                return self._all([node.body, node.orelse], deep)
            case cst.BooleanOperation() | cst.BinaryOperation():
                return self._all([node.left, node.right], deep)
            case cst.ListComp() | cst.GeneratorExp() if deep:
                return self.holds(node.elt, deep=False) and not has(facts.type_of(node.elt), Box)
        if deep and (items := items_of(node)) is not None:
            return self._all(items, deep)
        return isinstance(node, cst.BaseString | cst.BaseNumber if deep else _NEVER_ANOTHER)

    def _all(self, nodes: Iterable[cst.CSTNode], deep: bool) -> bool:
        return all(self.holds(node, deep=deep) for node in nodes)

    def _is_declared(self, holder: object) -> bool:
        held = self.facts.contents(self.facts.read(holder, DECLARED))
        is_bare = any(not self.facts.read(box, ITEMS) for box in pick(held, Box))
        return bool(held) and not is_bare and not held >= ANYTHING

    def _member(self, owner: Type, name: str) -> bool:
        classes = [value.scope for value in owner if isinstance(value, Instance | Class)]
        if not classes:
            return has(owner, Sdk, SdkName)
        return all(self._attribute(cls, name) for cls in classes)

    def _attribute(self, cls: Scope, name: str) -> bool:
        """Whether an attribute is annotated, as a field, a property, or where it is first set."""
        facts = self.facts
        holders: list[object] = []
        for scope in facts.ancestry(cls):
            holders += [declared_fields(scope.node).get(name)]
            holders += [getter.scope for getter in pick(facts.read(scope, name), Function)]
            for node in facts.index.find(scope.node, cst.Attribute):
                if path_of(node) == f"self.{name}" and facts.index.field(node) == "target":
                    holders.append(self._annotated_source(node))
        return any(map(self._is_declared, holders))

    def _annotated_source(self, target: cst.Attribute) -> cst.CSTNode | None:
        """For `self.x: T = ...`, the statement; for the only `self.x = x`, the parameter."""
        index = self.facts.index
        match index.parent(index.climb(target, cst.AssignTarget)):
            case cst.AnnAssign() as statement:
                return statement
            case cst.Assign(value=cst.Name() as value) if store := last_store(self.facts, value):
                mentions = _mentions(self.facts)[target.attr.value]
                written = [
                    n for n in mentions if type(n) is cst.Attribute and is_written(self.facts, n)
                ]
                return index.parent(store) if written == [target] else None
        return None

    def _result(self, call: cst.Call, deep: bool) -> bool:
        facts = self.facts
        if facts.calls(call, *_SCALAR_MAKERS):
            return True
        if facts.calls(call, *_HANDING_ON):
            return self._all((arg.value for arg in call.args if not arg.keyword), deep=True)
        if facts.calls(call, "getattr"):
            given = [arg.value for arg in call.args]
            is_field = len(given) > 1 and text_of(given[1]) and facts.classes(given[0])
            return bool(is_field) and self._all(given, deep)
        callee = facts.type_of(call.func)
        return bool(callee) and all(
            isinstance(value, SdkName | Method | Class)
            or (isinstance(value, Function) and self._returned(value, deep))
            for value in callee
        )

    def _returned(self, function: Function, deep: bool) -> bool:
        index, node = self.facts.index, function.scope.node
        if self._is_declared(function.scope):
            return True
        if not isinstance(node, cst.FunctionDef) or node.decorators:
            return False
        if index.find(node, cst.Yield):
            return False
        last = node.body.body[-1]
        last = last.body[-1] if isinstance(last, cst.SimpleStatementLine) else last
        values = [found.value for found in index.find(node, cst.Return) if found.value]
        return isinstance(last, cst.Return) and self._all(values, deep)

    def _stored(self, store: cst.Name, deep: bool) -> bool:
        index = self.facts.index
        target = index.climb(store, cst.Element, cst.Tuple, cst.List)
        match holder := index.parent(index.climb(target, cst.AssignTarget, cst.AsName)):
            case cst.Param() | cst.AnnAssign() if self._is_declared(holder):
                return True
            case cst.Param():
                given = self._arguments(holder)
                return bool(given) and self._stays(store, deep) and self._all(given, deep)
            case cst.Assign() | cst.NamedExpr():
                is_unpacked = target is not store
                return self._stays(store, deep) and self.holds(
                    holder.value, deep=deep or is_unpacked
                )
            case cst.For() | cst.CompFor():
                return self._stays(store, deep) and self.holds(holder.iter, deep=True)
        return isinstance(holder, cst.ExceptHandler)

    def _stays(self, store: cst.Name, deep: bool) -> bool:
        """Whoever gets hold of one of the project's own lists or dicts may add to it."""
        held = pick(self.facts.contents(self._given(store)), Box) if deep else []
        displays = (cst.List, cst.Dict, cst.Set, cst.ListComp, cst.DictComp, cst.Call)
        return not any(box.kind != "tuple" and isinstance(box.origin, displays) for box in held)

    def _given(self, store: cst.Name) -> Type:
        return self.facts.type_of(store) or self.facts.read(self.facts.index.parent(store), GIVEN)

    def _arguments(self, parameter: cst.Param) -> list[cst.CSTNode]:
        """All that is ever passed for a parameter, or nothing if some caller may be unseen."""
        facts, index = self.facts, self.facts.index
        function = index.parent(index.parent(parameter))
        if not isinstance(function, cst.FunctionDef) or not is_internal(facts, function):
            return []
        for mention in _mentions(facts)[function.name.value]:
            call = index.parent(mention)
            if mention is not function.name and not (
                isinstance(call, cst.Call)
                and any(f.scope.node is function for f in pick(facts.type_of(call.func), Function))
                and not any(arg.star for arg in call.args)
            ):
                return []
        return [value for value, to in facts.parameters.items() if to is parameter]


def is_internal(facts: Facts, function: cst.FunctionDef) -> bool:
    """Whether a function is private, nested, or part of a script, and so has no outside users."""
    scope, name = facts.scopes[function], function.name.value
    if scope.decorators - {"staticmethod", "classmethod"}:
        return False
    if scope.owner:
        is_overriding = any(not isinstance(base, Class) for base in facts.bases(scope.owner))
        return name.startswith("_") and not name.endswith("__") and not is_overriding
    home = facts.index.scope(function)
    return name.startswith("_") or not isinstance(home, cst.Module) or _is_script(home)


def _is_script(module: cst.Module) -> bool:
    for statement in module.body:
        match statement:
            case (
                cst.For()
                | cst.If(test=cst.Comparison(left=cst.Name(value="__name__")))
                | cst.SimpleStatementLine(
                    body=[cst.Expr(value=cst.Call(func=cst.Attribute(attr=cst.Name(value="run"))))]
                    | [cst.Expr(value=cst.Call(func=cst.Name(value="main" | "print")))]
                )
            ):
                return True
    return False


def _mentions(facts: Facts) -> dict[str, list[cst.CSTNode]]:
    """The expressions and strings that spell each name."""
    if facts.mentions is None:
        found = facts.mentions = defaultdict(list)
        for name in facts.everywhere(cst.Name):
            parent, field, _ = facts.index.places[name]
            found[name.value].append(parent if field == "attr" else name)
        for string in facts.everywhere(cst.SimpleString):
            found[string.raw_value].append(string)
    return facts.mentions
