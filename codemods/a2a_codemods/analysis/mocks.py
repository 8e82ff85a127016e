"""Finds the mocks that stand for SDK models.

A mock cannot do that on 1.x: constructors reject it and its HasField is always true. One that
only carries field values can be replaced by a real message, so it is given the model's type.
"""

import functools

import libcst as cst

from a2a_codemods.analysis.annotations import sdk_type
from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.syntax import argument, base_of, is_name, keyed_values
from a2a_codemods.analysis.values import (
    FOREIGN,
    ITEMS,
    STANDS_FOR,
    UNKEYED,
    UNKNOWN,
    Box,
    Instance,
    Mock,
    Sdk,
    Type,
    has,
    only,
    pick,
    sdk_names,
)
from a2a_codemods.sdk import changes
from a2a_codemods.sdk.facts import OLD

FACTORIES = {
    f"{module}.{name}"
    for module in ("unittest.mock", "mock")
    for name in ("Mock", "MagicMock", "AsyncMock", "NonCallableMagicMock", "create_autospec")
} | {"types.SimpleNamespace"}
RECORDS = {"call_args", "await_args", "call_args_list", "await_args_list"}
SPEC_KEYWORDS = ("spec", "spec_set")
_MOCK_FEATURES = ("return_value", "side_effect", "assert_", "call_", "configure_mock")


def spec_of(call: cst.Call) -> cst.BaseExpression | None:
    return argument(call, 0, "spec") or argument(call, None, "spec_set")


def create(facts: Facts, call: cst.Call) -> Type:
    mock = Mock(call)
    if spec := facts.symbol(spec_of(call)):
        expect(facts, only(mock), only(Sdk(spec)))
    if sdk_names(facts.type_of(argument(call, None, "root"))) & changes.PARTS:
        expect(facts, only(mock), only(Sdk("Part")))
    stands_for = facts.read(mock, STANDS_FOR)
    for name, value in keyed_values(call).items():
        facts.write(mock, name, facts.type_of(value))
        for model in OLD.having(name, sdk_names(stands_for)):
            if field := OLD[model].fields.get(name):
                expect(facts, facts.type_of(value), sdk_type(facts, field.type))
    if spec and OLD[spec].kind != "model":
        return only(mock, Sdk(spec))
    # A namespace is as often the program's own data as a test's stand-in.
    is_data = not stands_for and facts.calls(call, "types.SimpleNamespace")
    return stands_for | {mock} | (FOREIGN if is_data else UNKNOWN)


def expect(facts: Facts, actual: Type, declared: Type, depth: int = 2) -> None:
    """Note that the mocks in `actual` are used where `declared` is wanted."""
    if not declared or not has(actual, Mock, Box, Instance):
        return
    if clients := sdk_names(declared) & {"A2AClient", *changes.CLIENTS}:
        # These stay mocks, but their methods go by the client's names.
        for mock in pick(actual, Mock):
            facts.write(mock, STANDS_FOR, frozenset(map(Sdk, clients)))
        for fake in pick(actual - declared, Instance):
            for cls in facts.ancestry(fake.scope):
                facts.write(cls, STANDS_FOR, frozenset(map(Sdk, clients)))
    models = frozenset(name for name in sdk_names(declared) if OLD[name].kind == "model")
    if len({changes.successor(name) for name in models}) == 1:
        for mock in pick(actual, Mock):
            spec = spec_of(mock.node)
            if (not spec or facts.symbol(spec) in models) and _only_holds(facts, mock, models):
                facts.write(mock, STANDS_FOR, frozenset(map(Sdk, models)))
    for box in pick(actual, Box) if depth else ():
        for wanted in pick(declared, Box):
            for key in (0, 1) if box.kind == wanted.kind == "tuple" else (ITEMS,):
                held = facts.read(wanted, key) | facts.read(wanted, UNKEYED)
                expect(facts, facts.read(box, key), held, depth - 1)


def note_assignment(facts: Facts, target: cst.Attribute, given: Type) -> None:
    """Note what `x.root = given` or `x.root.text = given` says about a mock `x`."""
    classes, inner = sdk_names(given), target.value
    if target.attr.value == "root":
        is_part, is_reply = bool(classes & changes.PARTS), bool(classes & changes.REPLIES)
    elif isinstance(inner, cst.Attribute) and inner.attr.value == "root":
        is_part = target.attr.value in changes.PART_KINDS.values()
        is_reply = target.attr.value == "result" and bool(classes & changes.EVENTS)
        inner = inner.value
    else:
        return
    if is_part or is_reply:
        expect(facts, facts.type_of(inner), only(Sdk("Part" if is_part else "JSONRPCResponse")))


@functools.lru_cache(maxsize=256)
def _only_holds(facts: Facts, mock: Mock, models: frozenset[str]) -> bool:
    """Whether the test does nothing with this mock but set and read the model's fields."""
    if models & changes.PARTS:
        models = frozenset(changes.PARTS)
    fields = {name for model in models for name in OLD[model].fields}
    used = {arg.keyword.value for arg in mock.node.args if arg.keyword} - set(SPEC_KEYWORDS)
    assignment = facts.index.parent(mock.node)
    if isinstance(assignment, cst.Assign) and isinstance(
        variable := assignment.targets[0].target, cst.Name
    ):
        scope = facts.index.scope(assignment)
        deletions = (
            call for call in facts.index.find(scope, cst.Call) if is_name(call.func, "delattr")
        )
        if any(is_name(argument(call, 0), variable.value) for call in deletions):
            return False
        for attribute in facts.index.find(scope, cst.Attribute):
            if is_name(attribute.value, variable.value):
                if isinstance(facts.index.parent(attribute), cst.Del):
                    return False
                used.add(attribute.attr.value)
            elif is_name(base_of(attribute), variable.value) and attribute.attr.value.startswith(
                _MOCK_FEATURES
            ):
                return False
    return used <= fields and bool(used or not models & changes.REPLIES)


def record(facts: Facts, method: str, call: cst.Call) -> None:
    """Note what an SDK method is called with, since a test may get it back from a mock."""
    for position, arg in enumerate(call.args):
        kind, key = ("dict", arg.keyword.value) if arg.keyword else ("tuple", position)
        facts.store(Box(kind, ("recorded", method)), key, facts.type_of(arg.value))


def recorded(facts: Facts, node: cst.Attribute) -> Type:
    """The type of `x.method.call_args` and its like, from the project's calls of that method."""
    if not isinstance(node.value, cst.Attribute):
        return UNKNOWN
    origin = ("recorded", node.value.attr.value)
    one_call = Box("tuple", (origin, "call"))
    facts.store(one_call, 0, only(Box("tuple", origin)))
    facts.store(one_call, 1, only(Box("dict", origin)))
    is_list = node.attr.value.endswith("_list")
    return facts.box("list", origin, only(one_call)) if is_list else only(one_call)
