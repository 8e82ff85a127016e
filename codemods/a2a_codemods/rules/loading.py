import libcst as cst

from a2a_codemods.analysis.facts import Slot
from a2a_codemods.analysis.syntax import (
    argument,
    entries_of,
    find,
    is_name,
    method_name,
    name_arguments,
    receiver,
)
from a2a_codemods.analysis.uses import handlers_around
from a2a_codemods.analysis.values import (
    Class,
    External,
    SdkName,
    has,
    pick,
)
from a2a_codemods.idioms.calls import as_constructor, call_arguments
from a2a_codemods.idioms.card_versions import versions_of_parsed
from a2a_codemods.idioms.classes import names_it_directly
from a2a_codemods.idioms.finality import (
    EVENT,
    STATE_DECIDES,
    note_given_flag,
)
from a2a_codemods.idioms.old_json import is_convertible, old_model, parse_old_json
from a2a_codemods.idioms.validation import is_refused_to_a_caller
from a2a_codemods.rewrite.arguments import Arguments
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.names import MADE_UP
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.rules.keywords import is_migrated_dict
from a2a_codemods.sdk import changes
from a2a_codemods.sdk.facts import NEW, OLD

RULE = Rule(
    id="loading",
    reason="""
        A protobuf message cannot read 0.3 JSON, and checks no required field. Code that loads a
        model, or counts on its checks, goes through the SDK's 0.3 model.
    """,
    before="""
        from a2a.types import Task

        def load(row: dict) -> Task:
            return Task.model_validate(row)
    """,
    after="""
        from a2a.compat.v0_3 import types as v03
        from a2a.types import Task

        from _a2a_support import parse_v03

        def load(row: dict) -> Task:
            return parse_v03(v03.Task, row)
    """,
)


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
