import libcst as cst

from a2a_codemods.analysis.syntax import (
    argument,
    is_name,
    key_of,
    method_name,
    raw_text,
    receiver,
    text_of,
)
from a2a_codemods.analysis.uses import is_tested
from a2a_codemods.analysis.values import (
    Box,
)
from a2a_codemods.idioms.enums import constant_value
from a2a_codemods.idioms.finality import final_states
from a2a_codemods.rewrite.arguments import Arguments
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.job import Job
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.sdk.facts import NEW, OLD
from a2a_translator import vocabulary

RULE = Rule(
    id="mocked-updates",
    reason="""
        An updater is no longer given `final`. A mock's expected calls lose it too, and a test of
        the recorded flag becomes one of the recorded state. Other reads of it are marked.
    """,
    before="""
        from a2a.server.tasks import TaskUpdater

        async def check(updater: TaskUpdater, double):
            await updater.requires_input(final=True)
            double.requires_input.assert_called_with(final=True)
    """,
    after="""
        from a2a.server.tasks import TaskUpdater

        async def check(updater: TaskUpdater, double):
            await updater.requires_input()
            double.requires_input.assert_called_with()
    """,
)

_UPDATES = ("update_status", "requires_input", "requires_auth")
_ASSERTIONS = {
    *(f"assert_{verb}{once}_with" for verb in ("called", "awaited") for once in ("", "_once")),
    *("assert_any_call", "assert_any_await"),
}
_NO_FINAL = "an updater is no longer given `final`; tell it from the state"


def _updates_without_final(job: Job) -> set[str]:
    """The updater's methods that the project calls, and now never with `final`."""
    facts = job.facts
    calls = [call for call in facts.everywhere(cst.Call) if method_name(call) in _UPDATES]
    calls = [call for call in calls if "mock.call." not in facts.external(call.func)]
    others = {method_name(call) for call in calls if not facts.sdk_method(call)}
    return {name for call in calls if (name := method_name(call)) and name not in others}


def _expected_method(file: File, node: cst.Call) -> str | None:
    """The method whose arguments an assertion or a `call(...)` spells out."""
    if method_name(node) in _ASSERTIONS:
        owner = receiver(node)
        return owner.attr.value if isinstance(owner, cst.Attribute) else None
    function = file.facts.external(node.func)
    if "mock.call." in function:
        return method_name(node)
    if not function.endswith("mock.call"):
        return None
    attributes = file.index.find(file.index.statement(node), cst.Attribute)
    named = {attribute.attr.value for attribute in attributes}.intersection(_UPDATES)
    if len(named) == 1:
        return named.pop()
    if argument(node, None, "final") and file.job.derive(_updates_without_final):
        file.manual(node, _NO_FINAL)
    return None


@RULE.on(cst.Call, anywhere=True)
def asserted_update(node: cst.Call, file: File) -> str | None:
    """What a test expects a mocked updater to have been given."""
    method = _expected_method(file, node)
    if not method or method not in file.job.derive(_updates_without_final):
        return None
    arguments = Arguments(file, node, list(OLD["TaskUpdater"].methods[method].parameters))
    if not arguments.drop("final"):
        return None
    arguments.fit(list(NEW["TaskUpdater"].methods[method].parameters))
    return arguments.render()


def _names_its_states(job: Job) -> bool:
    calls = (c for c in job.facts.everywhere(cst.Call) if method_name(c) == "update_status")
    return all(argument(call, None, "state") for call in calls if job.facts.sdk_method(call))


def _keywords_read(file: File, read: cst.BaseExpression, key: str) -> cst.BaseExpression | None:
    """The `kwargs` of `kwargs[key]` or `kwargs.get(key)`, if they are a recorded update's."""
    if isinstance(read, cst.Subscript) and text_of(key_of(read)) == key:
        keywords = read.value
    elif isinstance(read, cst.Call) and text_of(argument(read, 0)) == key:
        if method_name(read) != "get":
            return None
        keywords = receiver(read)
    else:
        return None
    is_recorded = Box("dict", ("recorded", "update_status")) in file.facts.type_of(keywords)
    is_gone = is_recorded and "update_status" in file.job.derive(_updates_without_final)
    return keywords if is_gone else None


def _sides(test: cst.BaseExpression) -> tuple[cst.BaseExpression, cst.BaseExpression | None]:
    """What a test looks at, and what it expects that to be, if it says."""
    match test:
        case cst.Comparison(left, [cst.ComparisonTarget(cst.Is() | cst.Equal(), expected)]):
            return left, expected
    return test, None


@RULE.on(cst.BooleanOperation, anywhere=True)
def implied_final(node: cst.BooleanOperation, file: File) -> str | None:
    """`state == canceled and final`, where the first now says both."""
    if not isinstance(node.operator, cst.And):
        return None
    for kept, other in ((node.left, node.right), (node.right, node.left)):
        flag, wanted = _sides(other)
        if _keywords_read(file, flag, "final") and (not wanted or is_name(wanted, "True")):
            state = _sides(kept)[1]
            name = constant_value(file, state) if state else None
            if vocabulary.STATES.get(name or "") in vocabulary.FINAL_STATES:
                return file.code(kept)
    return None


@RULE.on(cst.Comparison, cst.Call, cst.Subscript, anywhere=True)
def tested_final(node: cst.BaseExpression, file: File) -> str | None:
    """A test of a recorded update's `final` becomes one of the state that it was given."""
    read, expected = _sides(node)
    keywords = _keywords_read(file, read, "final")
    if not keywords or not file.job.derive(_names_its_states):
        return None
    if not (is_name(expected, "True", "False") if expected else is_tested(file.facts, node)):
        return None
    state = f"{file.operand(keywords)}[{file.text('state')}]"
    return f"{state} {'not in' if is_name(expected, 'False') else 'in'} {final_states(file, node)}"


@RULE.on(cst.SimpleString, anywhere=True)
def recorded_final(node: cst.SimpleString, file: File) -> None:
    """`call_args.kwargs["final"]`, or the same with `get`."""
    if raw_text(node) != "final":
        return
    call = file.index.call_taking(node)
    item = file.index.enclosing(node, cst.Subscript)
    source = receiver(call) if call and method_name(call) else item and item.value
    for method in file.job.derive(_updates_without_final):
        if Box("dict", ("recorded", method)) in file.facts.type_of(source):
            file.manual(node, _NO_FINAL)


@RULE.on(cst.FunctionDef, anywhere=True)
def fake_update(node: cst.FunctionDef, file: File) -> None:
    """A hand-written stand-in for an updater, which waits for a `final` that no longer comes."""
    method = node.name.value
    if method not in _UPDATES or method not in file.job.derive(_updates_without_final):
        return
    cls = file.facts.scopes[node].owner
    if cls and not file.facts.sdk_bases(cls):
        uses = (name for name in file.index.find(node.body, cst.Name) if name.value == "final")
        if any(uses) or any(text_of(s) == "final" for s in file.index.find(node, cst.SimpleString)):
            file.manual(node, _NO_FINAL)
