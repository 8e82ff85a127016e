import libcst as cst

from a2a_codemods.analysis import mocks
from a2a_codemods.analysis.members import external_member
from a2a_codemods.analysis.syntax import argument, method_name, name_arguments, text_of
from a2a_codemods.analysis.values import (
    STANDS_FOR,
    External,
    Mock,
    Module,
    SdkName,
    Type,
    only,
    pick,
    sdk_names,
    union,
)
from a2a_codemods.idioms.calls import as_constructor, survey_servers
from a2a_codemods.rewrite.arguments import Arguments
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.imports import is_broken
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
    return min(sdk_names(file.facts.read(Mock(node), STANDS_FOR)), default=None)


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
    if model and changes.is_message(model):
        values = {
            name: arg.value
            for name, arg in name_arguments(node, [])
            if name and name not in mocks.SPEC_KEYWORDS
        }
        if values:
            return as_constructor(file, node, model, values)
        return f"{file.sdk(changes.successor(model) or model)}()"
    spec = file.facts.symbol(mocks.spec_of(node))
    if OLD[spec].kind == "model":
        file.manual(node, f"this mock imitates the 0.3 {spec}; use a real 1.x object")
    return None


def _content(
    file: File, node: cst.BaseExpression, *, is_root: bool = False
) -> cst.BaseExpression | None:
    """The `task` of `Mock(root=Mock(result=task))`, or the `part` of `Mock(root=part)`."""
    if not isinstance(node, cst.Call) or not file.facts.calls(node, *mocks.FACTORIES):
        is_wrapped = is_root and file.facts.classes(node) & (changes.PARTS | changes.REPLIES)
        return node if is_wrapped else None
    if root := argument(node, None, "root"):
        return _content(file, root, is_root=True)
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
    if not function.endswith(("patch", "patch.object", "setattr", "object")):
        return None
    by_object = text_of(argument(node, 0)) is None
    target = argument(node, int(by_object))
    dotted = text_of(target)
    if not target or not dotted:
        return None
    *path, name = dotted.split(".")
    owner = file.facts.type_of(node.args[0].value) if by_object else _resolve(file, target, path)
    old = _symbol_in(file, owner, name)
    if not old:
        return None
    home = ".".join(path) if dotted.startswith("a2a.") else ""
    new = changes.successor(old)
    if old in file.job.derive(survey_servers).kept and not home:
        return None
    if new == old and not (home and is_broken(home, name)):
        return None
    if not new or old in changes.PARTS | changes.ERROR_WRAPPERS | {"A2AClient"}:
        new = "jsonrpc_client" if old == "A2AClient" and not home else None
    if not new:
        file.manual(node, f"1.x has no {old}; patch what the code under test now calls")
        return None
    arguments = Arguments(file, node, ["first", "second"])
    renamed = ".".join([NEW.home(new) or home, new] if home else [*path, new])
    arguments.put("second" if by_object else "first", file.text(renamed))
    return arguments.render()


def _resolve(file: File, target: cst.BaseExpression, path: list[str]) -> Type:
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
