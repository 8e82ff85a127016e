from collections.abc import Hashable

import libcst as cst

from a2a_codemods.analysis.facts import Facts, Slot
from a2a_codemods.analysis.syntax import (
    is_fully_keyed,
    keyed_values,
    method_name,
    receiver,
)
from a2a_codemods.analysis.uses import handlers_around
from a2a_codemods.analysis.values import ANYTHING, Box, SdkName, boxes
from a2a_codemods.idioms.finality import EVENT, note_lost_flag
from a2a_codemods.rewrite.arguments import Arguments, dict_entries
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.job import Job
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.sdk import changes
from a2a_codemods.sdk.facts import OLD

RULE = Rule(
    id="keywords",
    reason="""
        A dict that exists only to be spread into a model, or validated as one, has its values
        migrated where it is written. Any other goes through the `serialization` rule.
    """,
    before="""
        from a2a.types import MessageSendParams

        payload = {"message": {"role": "user", "messageId": "1", "parts": []}}
        request = MessageSendParams(**payload)
    """,
    after="""
        from a2a.types import Message, Role, SendMessageRequest

        payload = {"message": Message(role=Role.ROLE_USER, message_id="1", parts=[])}
        request = SendMessageRequest(**payload)
    """,
)

# Fields that keep their names, but whose values need more than converting.
_SPECIAL = {"data", "history_length"}


def _model_taking(facts: Facts, node: cst.CSTNode) -> str:
    """The model that this value is the keywords of, or ""."""
    call = facts.index.call_taking(node)
    if call and method_name(call) == "model_validate":
        model = facts.symbol(receiver(call))
    elif call and cst.ensure_type(facts.index.parent(node), cst.Arg).star:
        model = facts.symbol(call.func)
    else:
        return ""
    return "" if "ValidationError" in handlers_around(facts, call) else model


def _is_plain_field(model: str, key: str) -> bool:
    name = OLD[model].field_named(key) or ""
    is_kept = (
        changes.new_field(model, name) is not None and changes.new_field_name(model, name) == name
    )
    return is_kept and name not in _SPECIAL and model not in changes.ENVELOPES


def keyword_dicts(job: Job) -> dict[Hashable, str]:
    """The dicts that can be migrated where they are written, each with its model."""
    facts = job.facts
    uses: dict[cst.CSTNode, str] = {
        arg.value: model
        for arg in facts.everywhere(cst.Arg)
        if not isinstance(arg.value, cst.Dict)
        and changes.is_message(model := _model_taking(facts, arg.value))
    }
    found: dict[Hashable, str] = {}
    for use, model in uses.items():
        box = _sole_dict(facts, use)
        if not box or box in facts.read_back or not is_fully_keyed(box.origin):
            continue
        if not (
            isinstance(box.origin, cst.Dict)
            or (isinstance(box.origin, cst.Call) and facts.calls(box.origin, "dict"))
        ):
            continue
        mentions = [node for node, type_ in facts.types.items() if box in type_]
        if (
            facts.path(box.origin) in job.files
            and all(_is_plain_field(model, key) for key in keyed_values(box.origin))
            and all(uses.get(node) == model or _only_moves(facts, node) for node in mentions)
            and all(_sole_dict(facts, node) == box for node in mentions if node in uses)
        ):
            found[box.origin] = model
    return found


def _sole_dict(facts: Facts, node: cst.CSTNode) -> Box | None:
    """The one dict that a value can be. An annotation adds nothing to that."""
    values = [
        v
        for v in facts.type_of(node) - ANYTHING
        if not isinstance(getattr(v, "origin", None), cst.Subscript | cst.Name)
    ]
    return values[0] if len(values) == 1 and isinstance(values[0], Box) else None


def _only_moves(facts: Facts, node: cst.CSTNode) -> bool:
    parent = facts.index.parent(node)
    moves = isinstance(
        parent, cst.Assign | cst.AnnAssign | cst.AssignTarget | cst.Return | cst.ImportFrom
    )
    return moves or node in facts.parameters


@RULE.on(cst.Dict, cst.Call, anywhere=True)
def definition(node: cst.Dict | cst.Call, file: File) -> str | None:
    model = file.job.derive(keyword_dicts).get(node)
    if not model:
        return None
    entries = dict_entries(file, node)
    for key, value in keyed_values(node).items():
        name = OLD[model].field_named(key) or key
        file.facts.slots[value] = Slot(model, name, OLD[model].fields[name].type)
        entries.rename(key, name)
    return entries.render()


def is_migrated_dict(file: File, node: cst.BaseExpression) -> bool:
    box = _sole_dict(file.facts, node)
    return box is not None and box.origin in file.job.derive(keyword_dicts)


@RULE.on(cst.Call)
def validation(node: cst.Call, file: File) -> str | None:
    if (
        method_name(node) != "model_validate"
        or not node.args
        or not is_migrated_dict(file, node.args[0].value)
    ):
        return None
    return f"{file.code(receiver(node))}(**{file.operand(node.args[0].value)})"


@RULE.on(cst.Call)
def bound_constructor(node: cst.Call, file: File) -> str | None:
    """`partial(Message, ...)`, and each call of what that gives."""
    facts = file.facts
    bound = boxes(facts.type_of(node.func) | facts.type_of(node), "bound")
    names = {box.origin.name for box in bound if isinstance(box.origin, SdkName)}
    is_binding = facts.calls(node, "functools.partial")
    if len(names) != 1 or not (is_binding or boxes(facts.type_of(node.func), "bound")):
        return None
    if not changes.is_message(model := names.pop()):
        return None
    arguments = Arguments(file, node, [])
    arguments.drop("kind")
    if model == EVENT and (final := arguments.drop("final")):
        note_lost_flag(file, node, final, arguments["status"])
    for key in arguments.names:
        if _is_plain_field(model, key):
            arguments.rename(key, OLD[model].field_named(key) or key)
        else:
            file.manual(node, f"`{key}` has changed; call {model} itself, in a function")
    return arguments.render()
