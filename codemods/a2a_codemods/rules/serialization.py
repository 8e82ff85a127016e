from itertools import chain

import libcst as cst

from a2a_codemods.analysis.facts import Slot
from a2a_codemods.analysis.records import record_fields
from a2a_codemods.analysis.syntax import (
    alternatives,
    argument,
    entries_of,
    find,
    is_name,
    method_name,
    name_arguments,
    receiver,
)
from a2a_codemods.analysis.uses import handlers_around, is_logged, is_mutated
from a2a_codemods.analysis.values import (
    Class,
    External,
    Instance,
    Sdk,
    SdkName,
    has,
    pick,
    sdk_names,
    union,
)
from a2a_codemods.idioms.calls import as_constructor, call_arguments, call_id
from a2a_codemods.idioms.card_versions import versions_of_copy, versions_of_parsed
from a2a_codemods.idioms.classes import names_it_directly
from a2a_codemods.idioms.finality import (
    EVENT,
    STATE_DECIDES,
    note_given_flag,
    note_if_auth_is_asked,
)
from a2a_codemods.idioms.old_json import OLD_VALUES, is_convertible, old_model, parse_old_json
from a2a_codemods.idioms.old_requests import note_old_request
from a2a_codemods.idioms.shapes import Shapes, Unconvertible
from a2a_codemods.idioms.validation import is_refused_to_a_caller
from a2a_codemods.raw.reads import key_read
from a2a_codemods.rewrite.arguments import Arguments
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.names import MADE_UP
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.rules.keywords import is_migrated_dict
from a2a_codemods.sdk import changes
from a2a_codemods.sdk.facts import NEW, OLD

RULE = Rule(
    id="serialization",
    reason="""
        Protobuf messages have no `model_*` methods, check no required field, and write other JSON.
        Since stored data and its readers are still in 0.3's shape, dumping and loading go through
        the SDK's 0.3 models, at that boundary only.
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
def load_chosen_class(node: cst.Call, file: File) -> str | None:
    """`CLASSES[kind].model_validate(row)` or `cls(**row)`, where the class is one of several."""
    method = method_name(node) or ""
    is_load = method in changes.LOAD_METHODS
    if not is_load and [arg.star for arg in node.args] != ["**"]:
        return None
    cls = receiver(node) if is_load else node.func
    type_ = file.facts.type_of(cls)
    models = {value.name for value in pick(type_, SdkName) if OLD[value.name].kind == "model"}
    if not models or (file.facts.symbol(cls) and names_it_directly(file, cls)):
        return None
    source = argument(node, 0, "obj") if is_load else node.args[0].value
    is_alike = all(
        changes.successor(m) == m and is_convertible(m) and m not in changes.ENVELOPES
        for m in models
    )
    is_mixed = has(type_, Class, External)
    if file.facts.symbol(cls) and not is_mixed:
        return None
    if not source or not is_alike or (is_mixed and (not is_load or len(node.args) > 1)):
        file.manual(node, "these classes no longer all read 0.3 JSON; load each one by its name")
        return file.raw(file.with_children_rewritten(node))
    is_json = "json" in method or "raw" in method
    if is_load and len(node.args) == 1:
        function = file.support("load_model_json" if is_json else "load_model")
        return file.call(function, file.code(cls), file.code(source))
    old = f"{file.support('v03_model')}({file.code(cls)})"
    if is_json:
        loaded = Arguments(file, node, []).render(f"{old}.{method}")
        return file.call(file.support("from_v03"), loaded)
    return file.call(file.support("parse_v03"), old, file.code(source))


@RULE.on(cst.Call)
def load(node: cst.Call, file: File) -> str | None:
    method = method_name(node)
    if method not in {*changes.LOAD_METHODS, "model_construct"} or not (
        model := file.facts.symbol(receiver(node))
    ):
        return None
    if OLD[model].kind != "model" or not (changes.successor(model) or is_convertible(model)):
        return None
    if method == "model_construct":
        file.differs(
            node, "a message checks the types of its fields, which model_construct did not"
        )
        values = {name: arg.value for name, arg in name_arguments(node, []) if name}
        return as_constructor(file, node, model, values) if len(values) == len(node.args) else None
    source = argument(node, 0, "obj")
    if not source or not is_convertible(model):
        file.manual(node, f"read this {model} with google.protobuf.json_format.ParseDict")
        return file.raw(node)
    if "json" in method or "raw" in method:
        old = Arguments(file, node, []).render(f"{old_model(file, model)}.{method}")
        return file.call(file.support("from_v03"), old, *versions_of_parsed(file, model, node))
    if entries_of(source) is not None and not _is_checked(file, node):
        file.facts.slots[source] = Slot(model, "root", model)
        return file.code(source)
    if model == EVENT:
        note_given_flag(file, node, [source])
    return parse_old_json(file, model, file.code(source), *versions_of_parsed(file, model, node))


@RULE.on(cst.Call)
def construct_chosen_class(node: cst.Call, file: File) -> str | None:
    """`cls(taskId=..., **fields)`, where the class is one of several."""
    type_ = file.facts.type_of(node.func)
    if len(type_) < 2 or not all(arg.keyword or arg.star == "**" for arg in node.args):
        return None
    models = {value.name for value in pick(type_, SdkName) if changes.is_message(value.name)}
    if not models or models & changes.ENVELOPES.keys() or file.facts.symbol(node.func):
        return None
    arguments = Arguments(file, node, [])
    if not arguments.has_spread and all({*arguments.names} <= {*NEW[m].fields} for m in models):
        return None
    if has(type_, Class) or not all(
        changes.successor(m) == m and is_convertible(m) for m in models
    ):
        file.manual(node, "these classes' fields have changed; call each one by its name")
        return None
    if EVENT in models:
        file.differs(node, STATE_DECIDES)
    # The 0.3 model takes these values as they are.
    for arg in node.args:
        file.facts.slots.pop(arg.value, None)
    old = f"{file.support('v03_model')}({file.code(node.func)})"
    return file.call(file.support("parse_v03"), old, arguments.render("dict"))


def _is_checked(file: File, node: cst.Call) -> bool:
    """Whether the code expects that building this model may fail."""
    caught = handlers_around(file.facts, node)
    if "ValidationError" in caught:
        return True
    # A ValueError may be meant for anything else that the block does, such as parsing an enum.
    block = file.index.parent(file.index.statement(node))
    calls = (file.facts.symbol(call.func) for call in find(block, cst.Call))
    return "ValueError" in caught and all(map(changes.is_message, calls))


@RULE.on(cst.Call)
def validated_constructor(node: cst.Call, file: File) -> str | None:
    """A call whose keywords cannot be seen, or that counts on pydantic to check them."""
    model = file.facts.symbol(node.func)
    if not changes.is_message(model) or is_name(node.func, MADE_UP):
        return None
    spread = [arg.value for arg in node.args if arg.star]
    file.settled.update(spread)
    if spread and all(is_migrated_dict(file, value) for value in spread):
        return None
    if not spread and not _relies_on_validation(file, node, model):
        return None
    if not is_convertible(model):
        if spread:
            file.differs(node, "the keys of this dict must now be fields of the 1.x message")
        return None
    if model == EVENT:
        note_given_flag(file, node, spread)
    versions = versions_of_parsed(file, model, node)
    if spread and len(node.args) == 1:
        return parse_old_json(file, model, file.code(spread[0]), *versions)
    # The 0.3 model takes these values as they are.
    for arg in node.args:
        file.facts.slots.pop(arg.value, None)
    return parse_old_json(file, model, Arguments(file, node, []).render("dict"), *versions)


def _relies_on_validation(file: File, node: cst.Call, model: str) -> bool:
    fields = OLD[model].fields
    if "root" in fields:
        return False
    is_refused = is_refused_to_a_caller(file, node, model)
    if not is_refused and not handlers_around(file.facts, node):
        return False
    given = set(call_arguments(file, node).names)
    if given & NEW[model].fields.keys() - fields.keys():
        return False
    is_incomplete = any(field.required and name not in given for name, field in fields.items())
    return is_refused or is_incomplete or _is_checked(file, node)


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
    is_looped = file.index.field(node) == "iter" or facts.calls(call, "dict")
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
