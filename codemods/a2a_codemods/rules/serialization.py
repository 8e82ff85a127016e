from itertools import chain

import libcst as cst

from a2a_codemods.analysis.facts import Slot
from a2a_codemods.analysis.records import record_fields
from a2a_codemods.analysis.syntax import (
    alternatives,
    argument,
    entries_of,
    method_name,
    receiver,
)
from a2a_codemods.analysis.uses import is_logged, is_mutated
from a2a_codemods.analysis.values import (
    Instance,
    Sdk,
    has,
    pick,
    sdk_names,
    union,
)
from a2a_codemods.idioms.calls import call_id
from a2a_codemods.idioms.card_versions import versions_of_copy
from a2a_codemods.idioms.finality import (
    EVENT,
    note_if_auth_is_asked,
)
from a2a_codemods.idioms.old_json import OLD_VALUES, is_convertible, old_model, parse_old_json
from a2a_codemods.idioms.old_requests import note_old_request
from a2a_codemods.idioms.shapes import Shapes, Unconvertible
from a2a_codemods.raw.reads import key_read
from a2a_codemods.rewrite.arguments import Arguments
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.sdk import changes
from a2a_codemods.sdk.facts import OLD

RULE = Rule(
    id="serialization",
    reason="""
        Protobuf messages have no `model_*` methods, and write other JSON. Since stored data and its
        readers are still in 0.3's shape, dumping goes through the SDK's 0.3 models, at that
        boundary only.
    """,
    before="""
        from a2a.types import Task

        def save(task: Task) -> str:
            return task.model_dump_json(exclude_none=True)
    """,
    after="""
        from a2a.types import Task

        from _a2a_support import to_v03

        def save(task: Task) -> str:
            return to_v03(task).model_dump_json(exclude_none=True)
    """,
)

# What pydantic says about a model, which 1.x keeps in its copy of the 0.3 class.
_DESCRIPTIONS = ("model_fields", "__fields__", "model_json_schema", "schema")
_FORGOTTEN = "a message does not remember which fields were set; each that has a value counts"


def _models(file: File, node: cst.BaseExpression) -> set[str]:
    """The models that a value may be, leaving out those that stay 0.3 for want of a successor."""
    models = (name for name in file.facts.classes(node) if OLD[name].kind == "model")
    return {name for name in models if changes.successor(name) or name in changes.REPLIES}


@RULE.on(cst.Call)
def dump(node: cst.Call, file: File) -> str | None:
    if method_name(node) not in changes.DUMP_METHODS or not (
        models := _models(file, receiver(node))
    ):
        return None
    if not all(map(is_convertible, models)):
        file.manual(node, f"{min(models)} has no 0.3 form to dump any more; use MessageToDict")
        return None
    arguments = Arguments(file, node, [])
    if {"exclude_unset", "exclude_defaults"} & set(arguments.names):
        file.differs(node, _FORGOTTEN)
    return arguments.render(f"{_as_old_model(file, receiver(node), models)}.{method_name(node)}")


def _as_old_model(file: File, value: cst.BaseExpression, models: set[str]) -> str:
    code = file.code(value)
    if EVENT in models.union(*map(changes.held_by, models & changes.REPLIES)):
        note_if_auth_is_asked(file, value)
    if models == {"PushNotificationConfig"}:
        return f"{file.support('to_v03_config')}({code})"
    if len({m for m in models if m.endswith(("PushNotificationConfig", "MessageRequest"))}) > 1:
        file.manual(value, "several classes that reach here became one; dump each in its own shape")
    if not models & (changes.REPLIES | changes.ENVELOPES.keys()):
        return f"{file.support('to_v03')}({code})" + ".root.file" * (models <= changes.FILES)
    identifier = call_id(file, value)
    dumped = file.index.parent(file.index.parent(value))
    is_unwrapped = (read := key_read(file.facts, dumped)) is not None and read.key != "id"
    if not identifier and not is_unwrapped and not is_logged(file.facts, value):
        file.differs(value, "the call's JSON-RPC `id` is no longer known here")
    if models & changes.REPLIES:
        return file.call(file.support("to_v03_response"), code, call_id=identifier)
    if not is_logged(file.facts, value):
        note_old_request(
            file, value, "this is still a 0.3 request; send it with the SDK's client to speak 1.0"
        )
    params = f"{file.support('to_v03')}({code})"
    return file.call(old_model(file, min(models)), id=identifier or "0", params=params)


@RULE.on(cst.Call)
def copy(node: cst.Call, file: File) -> str | None:
    if method_name(node) not in ("model_copy", "copy") or not (
        models := _models(file, receiver(node))
    ):
        return None
    source, update, model = file.code(receiver(node)), argument(node, None, "update"), min(models)
    if not update:
        return f"{file.imported('copy')}.deepcopy({source})"
    entries = entries_of(update) or {}
    fields = {key: OLD[model].fields.get(key) for key in entries}
    is_direct = entries and all(
        field and changes.new_field(model, key) and key not in ("data", "bytes")
        for key, field in fields.items()
    )
    if not is_direct:
        if not is_convertible(model):
            file.manual(node, "copy the message with copy.deepcopy, then set the changed fields")
            return None
        merged = f"{{**dict({file.support('to_v03')}({source})), **{file.operand(update)}}}"
        return parse_old_json(file, model, merged, *versions_of_copy(file, model, node))
    for key, entry in entries.items():
        file.facts.slots[entry.value] = Slot(model, key, OLD[model].fields[key].type)
    values = {changes.new_field_name(model, key): file.code(e.value) for key, e in entries.items()}
    return file.call(file.support("copy_with"), source, **values)


@RULE.on(cst.Attribute)
def other_pydantic_api(node: cst.Attribute, file: File) -> str | None:
    name = node.attr.value
    if name in _DESCRIPTIONS and OLD[cls := file.facts.symbol(node.value)].kind == "model":
        return f"{old_model(file, cls)}.{name}"
    is_state = name in ("__dict__", "model_fields_set") and not is_mutated(file.facts, node)
    if (is_state or name in _DESCRIPTIONS) and (models := _messages(file, node.value)):
        if is_state:
            file.differs(node, OLD_VALUES if name == "__dict__" else _FORGOTTEN)
        return f"{_as_old_model(file, node.value, models)}.{name}"
    if name.startswith("model_") or name in ("__dict__", "__fields__", "schema"):
        models = _models(file, node.value) | {file.facts.symbol(node.value)}
        if any(OLD[model].kind == "model" for model in models):
            file.manual(node, f"a protobuf message has no `{name}`; see DESCRIPTOR and ListFields")
    return None


def _messages(file: File, node: cst.BaseExpression) -> set[str]:
    """The classes of an expression, if it is sure to be a message that has a 0.3 form."""
    type_ = file.facts.type_of(node)
    is_sure = all(
        isinstance(v, Sdk) and changes.is_message(v.name) and is_convertible(v.name) for v in type_
    )
    return sdk_names(type_) if is_sure else set()


@RULE.on(cst.Call)
def taken_apart(node: cst.Call, file: File) -> str | None:
    """`dict(message)` is given the 0.3 model."""
    value = argument(node, 0) if file.facts.calls(node, "dict") else None
    if not value or not (models := _messages(file, value)):
        return None
    file.differs(node, OLD_VALUES)
    file.settled.add(value)
    arguments = Arguments(file, node, [])
    arguments.entries[0].replacement = _as_old_model(file, value, models)
    return arguments.render()


@RULE.on(cst.Call)
def encoded(node: cst.Call, file: File) -> str | None:
    """FastAPI's `jsonable_encoder` is given the 0.3 models."""
    value = argument(node, 0)
    if not value or not file.facts.external(node.func).endswith("jsonable_encoder"):
        return None
    try:
        shape = Shapes(file, as_json=True, shows_models=True).of(file.facts.type_of(value))
    except Unconvertible:
        file.manual(node, "this now holds protobuf values; convert each with to_v03")
        return None
    if not shape:
        return None
    arguments, code = Arguments(file, node, []), file.code(value)
    arguments.entries[0].replacement = (
        file.call(shape, code)
        if shape.isidentifier()
        else file.call(file.support("converted"), code, shape)
    )
    return arguments.render()


@RULE.on(cst.For, cst.CompFor)
def looped_over(node: cst.For | cst.CompFor, file: File) -> cst.CSTNode | None:
    """A model yields the names and values of its fields."""
    if not (models := _messages(file, node.iter)):
        return None
    file.settled.add(node.iter)
    file.differs(node.iter, OLD_VALUES)
    fields = cst.parse_expression(_as_old_model(file, node.iter, models))
    return file.with_children_rewritten(node).with_changes(iter=fields)


@RULE.on(cst.Name, cst.Attribute, cst.Subscript, cst.Call)
def whole_message(node: cst.BaseExpression, file: File) -> None:
    facts = file.facts
    type_ = facts.type_of(node)
    if not has(type_, Sdk) or node in file.settled:
        return
    call = file.index.call_taking(node)
    is_taken_apart = call and facts.calls(call, "dict") and argument(call, 0) is node
    is_looped = file.index.field(node) == "iter" or is_taken_apart
    if is_looped and all(isinstance(v, Sdk) and changes.is_message(v.name) for v in type_):
        file.manual(node, "a message no longer yields its fields; see ListFields")


@RULE.on(cst.Call)
def pickled(node: cst.Call, file: File) -> str | None:
    facts = file.facts
    if not facts.calls(node, "pickle.dumps", "pickle.dump"):
        return None
    held = facts.contents(facts.type_of(argument(node, 0, "obj")))
    fields = (record_fields(facts, own.scope).values() for own in pick(held, Instance))
    held |= facts.contents(union(chain.from_iterable(fields)))
    if not any(map(changes.is_message, sdk_names(held))):
        return None
    file.differs(node, "pickles that were written with 0.3 cannot be loaded any more")
    return Arguments(file, node, []).render(
        file.support(facts.external(node.func).replace(".", "_"))
    )


@RULE.on(cst.Call)
def model_test(node: cst.Call, file: File) -> str | None:
    """`isinstance(x, BaseModel)` is how a general serializer decides to call `model_dump`."""
    if not file.facts.calls(node, "isinstance") or len(node.args) != 2:
        return None
    subject, classes = (arg.value for arg in node.args)
    asked = {file.facts.external(member) for member in alternatives(classes)}
    if asked.isdisjoint({"pydantic.BaseModel", "pydantic.main.BaseModel"}) or not _models(
        file, subject
    ):
        return None
    return f"isinstance({file.support('to_v03')}({file.code(subject)}), {file.code(classes)})"
