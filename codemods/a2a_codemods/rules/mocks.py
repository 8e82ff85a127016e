from collections import defaultdict

import libcst as cst

from a2a_codemods.analysis import mocks
from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.fields import field_access
from a2a_codemods.analysis.members import external_member
from a2a_codemods.analysis.syntax import (
    argument,
    keyed_values,
    method_name,
    name_arguments,
    text_of,
)
from a2a_codemods.analysis.uses import is_written
from a2a_codemods.analysis.values import (
    STANDS_FOR,
    Box,
    External,
    Method,
    Mock,
    Module,
    SdkName,
    Type,
    has,
    only,
    pick,
    sdk_names,
    union,
)
from a2a_codemods.idioms.calls import as_constructor, survey_servers
from a2a_codemods.idioms.old_json import parse_old_json
from a2a_codemods.rewrite.arguments import Arguments
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.imports import is_broken
from a2a_codemods.rewrite.job import Job
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.sdk import changes
from a2a_codemods.sdk.facts import NEW, OLD

RULE = Rule(
    id="mocks",
    reason="""
        A mock cannot stand in for a protobuf message: constructors reject it and its `HasField`
        is always true. One that only carries field values becomes a real message. Strings given
        to `patch` follow the name that the patched module now imports.
    """,
    before="""
        from unittest.mock import MagicMock

        from a2a.types import TextPart

        part = MagicMock(spec=TextPart)
        part.text = "hello"
    """,
    after="""
        from a2a.types import Part

        part = Part()
        part.text = "hello"
    """,
)


def _model_of(file: File, node: cst.CSTNode) -> str | None:
    if not isinstance(node, cst.Call) or not file.facts.calls(node, *mocks.FACTORIES):
        return None
    models = sdk_names(file.facts.read(Mock(node), STANDS_FOR))
    return min(
        models, key=lambda m: (len(keyed_values(node).keys() - OLD[m].fields), m), default=None
    )


@RULE.on(cst.Assign)
def mocked_response(node: cst.Assign, file: File) -> str | None:
    """A response is now its result, so the later `response.root = ...` is all that is needed."""
    return (
        ""
        if _model_of(file, node.value) in changes.REPLIES and not _content(file, node.value)
        else None
    )


@RULE.on(cst.Call)
def mocked_model(node: cst.Call, file: File) -> str | None:
    if not file.facts.calls(node, *mocks.FACTORIES):
        return None
    model = _model_of(file, node)
    if content := _content(file, node):
        return file.code(content)
    specs = {cls.name for cls in pick(file.facts.type_of(mocks.spec_of(node)), SdkName)}
    if specs and specs <= changes.PART_KINDS.keys() and (fields := _spread_fields(node)):
        return parse_old_json(file, "Part", file.code(fields))
    if model and changes.is_message(model):
        values = {
            name: arg.value
            for name, arg in name_arguments(node, [])
            if name and name not in mocks.SPEC_KEYWORDS
        }
        if values:
            return as_constructor(file, node, model, values)
        return _empty(file, model)
    if spec := min((name for name in specs if OLD[name].kind == "model"), default=None):
        file.manual(node, f"this mock imitates the 0.3 {spec}; use a real 1.x object")
    elif specs:
        return _with_real_members(file, node)
    return None


def _empty(file: File, model: str) -> str:
    if model == "AgentCard":
        # Its URL, transport and version are read from its first interface.
        return f"{file.sdk(model)}(supported_interfaces=[{file.sdk('AgentInterface')}()])"
    return f"{file.sdk(changes.successor(model) or model)}()"


def _with_real_members(file: File, node: cst.Call) -> str | None:
    """`context.message.parts = ...` fills in a mock that the mock `context` made by itself."""
    arguments = Arguments(file, node, [])
    members = file.job.derive(_filled_members).get(Mock(node), {})
    missing = {name: model for name, model in members.items() if name not in keyed_values(node)}
    for name, model in missing.items():
        arguments.put(name, _empty(file, model))
    return arguments.render() if missing else None


def _filled_members(job: Job) -> dict[Mock, dict[str, str]]:
    """Each mock's members that are messages, and are written into with none put there first."""
    facts, found = job.facts, defaultdict[Mock, dict[str, str]](dict)
    for node in facts.everywhere(cst.Attribute):
        if model := _filled_model(facts, node):
            for mock in pick(facts.type_of(node.value), Mock):
                if not _is_assigned_beside(facts, node, mock):
                    found[mock][node.attr.value] = model
    return found


def _filled_model(facts: Facts, node: cst.Attribute) -> str | None:
    """The message that `mock.member` is, in `mock.member.field = value`."""
    if not has(facts.type_of(node.value), Mock) or not (access := field_access(facts, node)):
        return None
    if changes.is_message(access.owner) or not changes.is_message(access.old.bare_type):
        return None
    target = facts.index.climb(node, cst.Attribute, cst.Subscript)
    return access.old.bare_type if target is not node and is_written(facts, target) else None


def _is_assigned_beside(facts: Facts, member: cst.Attribute, mock: Mock) -> bool:
    """Whether the member is given a value where the mock is made, or earlier where it is used."""
    index = facts.index
    made, used, name = index.scope(mock.node), index.scope(member), member.attr.value
    names = [n for n in index.named(used, name) if index.order(n) < index.order(member)]
    names += [n for n in index.named(made, name) if made is not used and index.scope(n) is made]
    return any(
        isinstance(other, cst.Attribute)
        and is_written(facts, other)
        and mock in facts.type_of(other.value)
        for other in map(index.parent, names)
    )


@RULE.on(cst.Attribute)
def mocked_member(node: cst.Attribute, file: File) -> None:
    """A real message has neither a mock's methods nor an item at every index."""
    if not (model := _filled_model(file.facts, node)):
        return
    filled = file.job.derive(_filled_members)
    if any(
        node.attr.value in filled.get(m, ()) for m in pick(file.facts.type_of(node.value), Mock)
    ):
        target = file.index.climb(node, cst.Attribute, cst.Subscript)
        if not field_access(file.facts, target) or file.index.find(target, cst.Subscript):
            file.manual(node, f"`{node.attr.value}` is now a real {model}; give it real values")


def _spread_fields(mock: cst.Call) -> cst.BaseExpression | None:
    """The `fields` of `Mock(spec=cls, **fields)`."""
    return mock.args[1].value if len(mock.args) == 2 and mock.args[1].star == "**" else None


def _content(
    file: File, node: cst.BaseExpression, *, is_root: bool = False
) -> cst.BaseExpression | None:
    """The `task` of `Mock(root=Mock(result=task))`, or the `part` of `Mock(root=part)`."""
    if not isinstance(node, cst.Call) or not file.facts.calls(node, *mocks.FACTORIES):
        is_wrapped = is_root and file.facts.classes(node) & (changes.PARTS | changes.REPLIES)
        return node if is_wrapped else None
    if root := argument(node, None, "root"):
        return _content(file, root, is_root=True)
    if is_root and _model_of(file, node) in changes.PARTS:
        return node
    result = argument(node, None, "result")
    is_reply = is_root or file.facts.symbol(mocks.spec_of(node)) in changes.SUCCESSES
    return result if is_reply and file.facts.classes(result) else None


@RULE.on(cst.Name)
def mock_in_message(node: cst.Name, file: File) -> None:
    type_ = file.facts.type_of(node)
    slot = file.facts.slots.get(node)
    if slot and changes.is_message(slot.owner) and pick(type_, Mock) and not sdk_names(type_):
        file.manual(node, f"a message cannot hold the mock `{node.value}`; use a real value")


@RULE.on(cst.Call, anywhere=True)
def patch_target(node: cst.Call, file: File) -> str | None:
    function = file.facts.external(node.func) or method_name(node) or ""
    if not function.endswith(("patch", "object", "setattr")) or not node.args:
        return None
    by_object = text_of(node.args[0].value) is None
    if not (dotted := text_of(argument(node, int(by_object)))):
        return None
    arguments = Arguments(file, node, ["first", "second"])
    if by_object:
        _patched_member(file, arguments, dotted)
    elif renamed := _patched_path(file, node, dotted.split(".")):
        arguments.put("first", file.text(renamed))
    return arguments.render() if any(entry.replacement for entry in arguments.entries) else None


def _patched_member(file: File, arguments: Arguments, name: str) -> None:
    """`patch.object(owner, "name")`, of a module, a class or an instance."""
    owner = arguments.call.args[0].value
    cls = file.facts.symbol(owner) or min(file.facts.classes(owner), default="")
    if file.facts.symbol(owner) == "A2AClient":
        arguments.put("first", file.sdk("JsonRpcTransport"))
    if cls:
        new: str | None = _patched_method(file, arguments.call, cls, name)
    else:
        old = _symbol_in(file, file.facts.type_of(owner), name)
        new = _patched_symbol(file, arguments.call, old) if old else None
    if new and new != name:
        arguments.put("second", file.text(new))


def _patched_path(file: File, node: cst.Call, path: list[str]) -> str | None:
    """What a dotted target becomes, if it ends in an SDK name or in a method of one."""
    if old := _symbol_in(file, _resolve(file, path[:-1]), path[-1]):
        new = _patched_symbol(file, node, old, in_sdk=path[0] == "a2a")
        if path[0] == "a2a" and new and (new != old or is_broken(".".join(path[:-1]), old)):
            file.differs(node, "this patches the SDK's name, which an earlier import will not see")
            return f"{NEW.home(new)}.{new}"
        return ".".join([*path[:-1], new]) if new and new != old else None
    if len(path) < 3 or not (cls := _symbol_in(file, _resolve(file, path[:-2]), path[-2])):
        return None
    if (cls, path[-1]) == ("ClientFactory", "connect"):
        return ".".join([*path[:-2], "create_client"])
    method = _patched_method(file, node, cls, path[-1])
    if cls == "A2AClient":
        return f"{NEW.home('JsonRpcTransport')}.JsonRpcTransport.{method}"
    return ".".join([*path[:-1], method]) if method != path[-1] else None


def _patched_symbol(file: File, node: cst.Call, old: str, *, in_sdk: bool = False) -> str | None:
    if old in file.job.derive(survey_servers).kept:
        return old
    if old == "A2AClient":
        return "jsonrpc_client"
    if old == "new_task" and not in_sdk:
        return "submitted_task"
    if old == "ClientFactory" and any(
        file.facts.sdk_method(call) == Method(old, "connect")
        for call in file.facts.everywhere(cst.Call)
    ):
        file.manual(
            node, "`ClientFactory.connect` is now `create_client`; patch that if it is meant"
        )
    if old in changes.PARTS - {"Part"} | changes.ERROR_WRAPPERS or not changes.successor(old):
        file.manual(node, f"1.x has no {old}; patch what the code under test now calls")
        return None
    return changes.successor(old)


def _patched_method(file: File, node: cst.Call, cls: str, name: str) -> str:
    new = changes.RENAMED_METHODS.get(name, name)
    is_gone = not NEW.having(new, [changes.successor(cls) or ""]) and cls not in changes.APPS
    if is_gone and (OLD.having(name, [cls]) or name in changes.MODEL_METHODS):
        file.manual(node, f"1.x has no {cls}.{name}; patch what the code under test now calls")
    return new


def _resolve(file: File, path: list[str]) -> Type:
    if path[:1] == ["a2a"]:
        return only(External(".".join(path)))
    tail = "/".join(path)
    modules = (
        module
        for module in file.facts.modules
        if module.as_posix().endswith((f"/{tail}.py", f"/{tail}/__init__.py"))
    )
    return frozenset(map(Module, modules))


def _symbol_in(file: File, owner: Type, name: str) -> str | None:
    """The SDK name that a module has under this name, at its top level."""
    found = union(external_member(module.dotted, name) for module in pick(owner, External))
    for module in pick(owner, Module):
        if parsed := file.facts.modules.get(module.path):
            found |= file.facts.read(parsed.scope, name)
    return min((value.name for value in pick(found, SdkName)), default=None)


@RULE.on(cst.Subscript)
def recorded_message(node: cst.Subscript, file: File) -> str | None:
    """A mocked client's `send_message` now records the request, and not the message in it."""
    is_sent = Box("tuple", ("recorded", "send_message")) in file.facts.type_of(node.value)
    if is_sent and file.facts.classes(node) == {"Message"}:
        return f"{file.rest(node, atomic=True)}.message"
    return None
