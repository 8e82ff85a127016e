import keyword
from collections.abc import Mapping

import libcst as cst

from a2a_codemods.analysis.certainty import is_open_parameter
from a2a_codemods.analysis.facts import Slot
from a2a_codemods.analysis.syntax import entries_of, is_name, text_of
from a2a_codemods.analysis.uses import declared_destination
from a2a_codemods.analysis.values import (
    ITEMS,
    NONE,
    STR,
    Box,
    Class,
    Json,
    Type,
    Wire,
    boxes,
    has,
    pick,
    sdk_names,
    union,
)
from a2a_codemods.idioms.calls import as_constructor
from a2a_codemods.idioms.enums import enum_function, enum_member, int_enum
from a2a_codemods.idioms.fields import may_be_none
from a2a_codemods.idioms.motion import is_repeatable
from a2a_codemods.idioms.old_json import is_convertible, parse_old_json
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.rules.pydantic_fields import is_in_validated_call, is_validated
from a2a_codemods.sdk import changes
from a2a_codemods.sdk.facts import OLD

RULE = Rule(
    id="inputs",
    reason="""
        pydantic turned strings into enums and dicts into models. Protobuf takes neither in its
        0.3 form, so literals are spelled out and other values are converted as they go in.
    """,
    before="""
        from a2a.types import Message

        message = Message(role="user", message_id="1", parts=[{"kind": "text", "text": "hi"}])
    """,
    after="""
        from a2a.types import Message, Part, Role

        message = Message(role=Role.ROLE_USER, message_id="1", parts=[Part(text="hi")])
    """,
)


@RULE.on(cst.BaseExpression)
def coerce(node: cst.BaseExpression, file: File) -> str | None:
    facts = file.facts
    slot = facts.slots.get(node)
    if not slot:
        return None
    spelling = slot.type.removesuffix(" | None")
    if spelling in changes.INT_ENUMS:
        return _enum(file, node, spelling)
    container, _, held = spelling.removesuffix("]").partition("[")
    held = held.removeprefix("str, ")
    models = [name for name in (held or container).split(" | ") if OLD[name].kind == "model"]
    if not models or (held and container not in ("list", "dict")):
        return None
    if isinstance(node, cst.IfExp | cst.BooleanOperation):
        options = (
            (node.body, node.orelse) if isinstance(node, cst.IfExp) else (node.left, node.right)
        )
        facts.slots.update(dict.fromkeys(options, slot))
        return None
    if held:
        return _collection(file, node, slot._replace(type=held), models, container)
    return _model(file, node, models)


@RULE.on(cst.Arg, cst.Param, anywhere=True)
def text_for_enum_parameter(node: cst.Arg | cst.Param, file: File) -> None:
    """A string given to one of the project's own parameters that is annotated as an enum."""
    facts = file.facts
    value = node.value if isinstance(node, cst.Arg) else node.default
    if value and value in facts.parameters and facts.type_of(value) >= STR:
        declared = declared_destination(facts, value)
        if (enum := int_enum(declared)) and not declared >= STR:
            is_member = text_of(value) in OLD[enum].members.values()
            if is_member or not _is_left_to_pydantic(file, value):
                facts.slots[value] = Slot(enum, "value", enum)


def _is_left_to_pydantic(file: File, value: cst.BaseExpression) -> bool:
    """A model converts the text itself, and refuses a bad one with a ValidationError."""
    field, call = file.facts.parameters[value], file.index.call_taking(value)
    if isinstance(field, cst.Param) and field.annotation:
        return is_in_validated_call(file, field.annotation)
    if not isinstance(field, cst.AnnAssign) or not call:
        return False
    is_constructed = has(file.facts.type_of(call.func), Class)
    return is_constructed and is_validated(file, field.annotation) and _names_enum(file, field)


def _names_enum(file: File, field: cst.AnnAssign) -> bool:
    names = file.index.find(field.annotation, cst.Name)
    paths = file.index.find(field.annotation, cst.Attribute)
    return any(file.facts.symbol(node) in changes.INT_ENUMS for node in (*names, *paths))


def _enum(file: File, node: cst.BaseExpression, enum: str) -> str | None:
    if member := enum_member(file, enum, text_of(node)):
        return member
    type_ = file.facts.type_of(node)
    is_member = sdk_names(type_) and not type_ >= STR and not pick(type_, Box)
    if is_name(node, "None") or (is_member and not is_open_parameter(file.facts, node)):
        return None
    if file.facts.slots[node].name == "key" and is_repeatable(node):
        # Text that names no member is just a missing key.
        members = file.support("STATES_BY_TEXT" if enum == "TaskState" else "ROLES_BY_NAME")
        return f"{members}.get({file.rest(node)}, {file.rest(node)})"
    return f"{enum_function(file, enum, 'parse_{}')}({file.rest(node)})"


def _holds_dicts(type_: Type) -> bool:
    return bool(boxes(type_, "dict", "parsed")) or has(type_, Json, Wire)


def _collection(
    file: File, node: cst.BaseExpression, item: Slot, models: list[str], container: str
) -> str | None:
    facts = file.facts
    if isinstance(node, cst.List | cst.Tuple | cst.Dict):
        for element in node.elements:
            spread = isinstance(element, cst.StarredElement | cst.StarredDictElement)
            facts.slots[element.value] = facts.slots[node] if spread else item
        return None
    if isinstance(node, cst.ListComp | cst.DictComp):
        facts.slots[node.elt if isinstance(node, cst.ListComp) else node.value] = item
        return None
    if isinstance(node, cst.BinaryOperation):
        facts.slots.update(dict.fromkeys([node.left, node.right], facts.slots[node]))
        return None
    type_ = facts.type_of(node)
    held = union(facts.read(box, ITEMS) for box in pick(type_, Box)) | set(pick(type_, Json))
    if not _holds_dicts(held) or not is_convertible(models[0]):
        return None
    source, converted = file.rest(node, atomic=True), parse_old_json(file, models[0], "item")
    if container == "dict":
        source = f"({source} or {{}})" if may_be_none(file, node) else source
        return f"{{name: {converted} for name, item in {source}.items()}}"
    source = f"{source} or []" if type_ >= NONE else source
    return f"[{converted} for item in {source}]"


def _model(file: File, node: cst.BaseExpression, models: list[str]) -> str | None:
    entries = entries_of(node)
    if entries is not None and (model := model_of_literal(models, entries)):
        values = {"in_" if key == "in" else key: entry.value for key, entry in entries.items()}
        if all(key.isidentifier() and not keyword.iskeyword(key) for key in values):
            return as_constructor(file, node, model, values)
    if not _holds_dicts(file.facts.type_of(node)):
        return None
    if (len(models) > 1 and not set(models) <= changes.FILES | changes.PARTS) or not is_convertible(
        models[0]
    ):
        file.manual(node, f"1.x does not turn this dict into a {models[0]}; build the message")
        return None
    code = file.rest(node)
    if set(models) <= changes.FILES:
        return parse_old_json(file, "FilePart", f"{{{file.text('file')}: {code}}}")
    return parse_old_json(file, "Part" if len(models) > 1 else models[0], code)


def model_of_literal(models: list[str], entries: Mapping[str, cst.DictElement]) -> str | None:
    """The model that pydantic would have made of a dict with these entries."""
    for model in models:
        fields = OLD[model].fields
        if "root" in fields:
            return model_of_literal(fields["root"].type.split(" | "), entries)
        given = {OLD[model].field_named(key): entry for key, entry in entries.items()}
        tags = [
            (fields[tag].default, text_of(given[tag].value))
            for tag in ("kind", "type")
            if tag in given
        ]
        is_complete = all(name in given for name, field in fields.items() if field.required)
        if is_complete and all(expected == actual for expected, actual in tags):
            return model
    return None
