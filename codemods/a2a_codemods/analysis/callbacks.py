"""What the SDK and other libraries pass to the project's functions and objects."""

from collections.abc import Callable, Iterator

import libcst as cst

from a2a_codemods.analysis.annotations import sdk_type
from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.library import WIDEST_ROW
from a2a_codemods.analysis.members import Members
from a2a_codemods.analysis.syntax import argument, keyed_values, parameters_of
from a2a_codemods.analysis.values import GIVEN, Function, Sdk, Type, boxes, only, pick, sdk_names
from a2a_codemods.sdk.facts import OLD


def expected_calls(facts: Facts, spelling: str) -> Iterator[tuple[str, list[Type]]]:
    """Each method that the SDK may call on a value of this type, and the types of its arguments."""
    for cls in sorted(sdk_names(facts.contents(sdk_type(facts, spelling)))):
        for name, signature in OLD[cls].methods.items() if OLD[cls].kind == "class" else ():
            if not name.startswith("_"):
                yield name, [sdk_type(facts, p.type) for p in signature.parameters.values()]


def call_back(
    facts: Facts, members: Members, apply: Callable[[Type, list[Type]], Type], call: cst.Call
) -> None:
    """`schedule(function, a, b)` and `schedule(function, args=(a, b))` call it with a and b."""
    for position, arg in enumerate(call.args):
        if not (functions := pick(facts.type_of(arg.value), Function)):
            continue
        rest = call.args[position + 1 :]
        given = [facts.type_of(a.value) for a in rest if not a.keyword and not a.star]
        named = {a.keyword.value: a.value for a in rest if a.keyword}
        if packed := facts.type_of(argument(call, None, "args")):
            given, named = [members.item(packed, at) for at in range(WIDEST_ROW)], {}
        elif len(given) == 1 and boxes(given[0], "tuple"):
            # `schedule(function, (a, b))` may unpack it. A state must not get through unseen.
            apply(
                only(*functions), [_enums(members.item(given[0], at)) for at in range(WIDEST_ROW)]
            )
        named |= keyed_values(argument(call, None, "kwargs"))
        apply(only(*functions), given)
        for function in functions:
            assert isinstance(function.scope.node, cst.FunctionDef | cst.Lambda)
            for parameter in parameters_of(function.scope.node):
                facts.write(parameter, GIVEN, facts.type_of(named.get(parameter.name.value)))


def _enums(type_: Type) -> Type:
    return only(*(value for value in pick(type_, Sdk) if OLD[value.name].kind == "enum"))
