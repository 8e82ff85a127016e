"""The expressions that a variable got its value from, where the source leaves no doubt."""

import libcst as cst

from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.syntax import (
    entries_of,
    is_fully_keyed,
    items_of,
    method_name,
    receiver,
    text_of,
)
from a2a_codemods.analysis.uses import is_mutated, is_written


def _mentions(facts: Facts, variable: cst.Name, scope: cst.CSTNode) -> list[cst.Name]:
    names = facts.index.named(scope, variable.value)
    return [name for name in names if facts.index.field(name) not in ("attr", "keyword")]


def last_store(facts: Facts, variable: cst.Name) -> cst.Name | None:
    """The one assignment target, loop target or parameter whose value a variable has here."""
    stores = reaching_stores(facts, variable)
    return stores[0] if len(stores) == 1 else None


def reaching_stores(facts: Facts, variable: cst.Name) -> list[cst.Name]:
    """Each target or parameter whose value a variable may have here."""
    index = facts.index
    lineage = list(index.lineage(variable)) if variable in index.places else []
    for scope in (n for n in lineage if isinstance(n, cst.FunctionDef | cst.Lambda | cst.Module)):
        stores = [
            name
            for name in _mentions(facts, variable, scope)
            if is_written(facts, name) or type(index.parent(name)) is cst.Param
        ]
        # A comprehension's variable comes after its use, and is seen nowhere else.
        for store in reversed(stores):
            clause = index.enclosing(store, cst.CompFor)
            if clause and index.parent(index.climb(clause, cst.CompFor)) in lineage:
                return [store]
        stores = [store for store in stores if not index.enclosing(store, cst.CompFor)]
        if stores:
            last = _reaching(facts, variable, stores)
            return [last] if last else stores
    return []


def _reaching(facts: Facts, variable: cst.Name, stores: list[cst.Name]) -> cst.Name | None:
    index, lineage = facts.index, list(facts.index.lineage(variable))
    if len(stores) == 1:
        return stores[0]
    earlier = [store for store in stores if index.order(store) < index.order(variable)]
    if not earlier or index.scope(earlier[-1]) is not index.scope(variable):
        return None
    statement = index.statement(earlier[-1])
    is_simple = isinstance(statement, cst.SimpleStatementLine)
    block = index.parent(statement) if is_simple else statement
    if block not in lineage or (is_simple and statement in lineage):
        return None
    loops = [n for n in lineage[: lineage.index(block)] if isinstance(n, cst.For | cst.While)]
    comes_round = any(loop in index.lineage(store) for loop in loops for store in stores)
    return None if comes_round else earlier[-1]


def assigned_value(facts: Facts, node: cst.BaseExpression) -> cst.BaseExpression:
    """The value that a variable was assigned. Anything else is returned as it is."""
    store = last_store(facts, node) if isinstance(node, cst.Name) else None
    match store and facts.index.parent(facts.index.climb(store, cst.AssignTarget)):
        case cst.Assign(value=value) | cst.AnnAssign(value=cst.BaseExpression() as value):
            return value
    return node


def passed_values(facts: Facts, node: cst.BaseExpression) -> list[cst.BaseExpression]:
    """What the project's calls give for a parameter, or else the one value of any expression."""
    store = last_store(facts, node) if isinstance(node, cst.Name) else None
    if not store or not isinstance(parameter := facts.index.parent(store), cst.Param):
        return [assigned_value(facts, node)]
    given = (value for value, to in facts.parameters.items() if to is parameter)
    return [value for value in given if isinstance(value, cst.BaseExpression)] or [node]


def possible_texts(facts: Facts, node: cst.BaseExpression) -> set[str] | None:
    """The literals that a string may be, as a parameter or a loop's variable; None if any other."""
    store = last_store(facts, node) if isinstance(node, cst.Name) else None
    target = facts.index.climb(store, cst.Element, cst.Tuple) if store else None
    if store and target and isinstance(loop := facts.index.parent(target), cst.For | cst.CompFor):
        is_first = isinstance(target, cst.Tuple) and target.elements[0].value is store
        return (
            _looped_texts(facts, loop.iter, in_pairs=is_first)
            if is_first or target is store
            else None
        )
    return _texts(passed_values(facts, node))


def _looped_texts(facts: Facts, source: cst.BaseExpression, *, in_pairs: bool) -> set[str] | None:
    if in_pairs:
        if not isinstance(source, cst.Call) or method_name(source) != "items":
            return None
        source = receiver(source)
    if isinstance(source, cst.Name):
        *_, module = facts.index.lineage(source)
        if any(is_mutated(facts, name) for name in _mentions(facts, source, module)):
            return None
    display = assigned_value(facts, source)
    entries = entries_of(display)
    return set(entries) if entries else _texts(items_of(display) or [display])


def _texts(values: list[cst.BaseExpression]) -> set[str] | None:
    texts = [text for value in values if (text := text_of(value)) is not None]
    return set(texts) if len(texts) == len(values) else None


def is_dict_literal(facts: Facts, node: cst.BaseExpression) -> bool:
    return (isinstance(node, cst.Dict) or facts.calls(node, "dict")) and is_fully_keyed(node)


def sole_use_value(facts: Facts, node: cst.BaseExpression | None) -> cst.BaseExpression | None:
    """The expression, or what a variable was assigned if nothing else can read or change that."""
    if not isinstance(node, cst.Name):
        return node
    value = assigned_value(facts, node)
    scope = facts.index.scope(value)
    if isinstance(scope, cst.Module) and (facts.path(value), node.value) in facts.imported:
        return None
    others = (name for name in _mentions(facts, node, scope) if name is not node)
    return value if all(is_written(facts, name) for name in others) else None


def written_dict(facts: Facts, spread: cst.BaseExpression) -> cst.Dict | cst.Call | None:
    """The literal that is spread, if nothing else can read it or add to it."""
    value = sole_use_value(facts, spread)
    if isinstance(value, cst.Dict | cst.Call) and is_dict_literal(facts, value):
        return value
    return None
