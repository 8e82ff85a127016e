from typing import NamedTuple

import libcst as cst

from a2a_codemods.analysis.certainty import is_certain, possible_type
from a2a_codemods.analysis.fields import field_access, is_shared, possible_access, unwrapped
from a2a_codemods.analysis.members import Members
from a2a_codemods.analysis.syntax import (
    argument,
    is_name,
)
from a2a_codemods.analysis.values import (
    ANYTHING,
    FOREIGN,
    NONE,
    UNKNOWN,
    Instance,
    Mock,
    Sdk,
    has,
    sdk_names,
)
from a2a_codemods.idioms.classes import as_attribute, class_test, note_if_only_wrapped
from a2a_codemods.idioms.enums import int_enum
from a2a_codemods.idioms.fields import has_field, holder
from a2a_codemods.idioms.motion import is_repeatable
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.sdk import changes
from a2a_codemods.sdk.facts import NEW, OLD

RULE = Rule(
    id="probes",
    reason="""
        Every message has all its fields all the time, and none of those that were removed. So
        `hasattr(part, "text")` is always true and `getattr(event, "final", False)` always false.
        Each is rewritten as the plain attribute would be.
    """,
    before="""
        from a2a.types import Message

        def texts(message: Message) -> list[str]:
            return [p.root.text for p in message.parts if hasattr(p.root, "text")]
    """,
    after="""
        from a2a.types import Message

        def texts(message: Message) -> list[str]:
            return [p.text for p in message.parts if p.HasField("text")]
    """,
)


class _Probe(NamedTuple):
    """What `hasattr` becomes."""

    test: str
    # If values that are not the SDK's may get here, the test that is true of those that are.
    is_sdk: str | None = None


def _probe(file: File, subject: cst.BaseExpression, name: str) -> _Probe | None:
    """None if `hasattr(subject, name)` still gives the same answer."""
    type_ = possible_type(file.facts, subject)
    classes = sdk_names(type_)
    if enum := int_enum(type_):
        if name not in ("value", "name"):
            return None
        is_int = f"isinstance({file.code(subject)}, int)"
        if type_ >= ANYTHING:
            return _Probe("True", is_int)
        return _Probe("True" if type_ == {Sdk(enum)} else is_int)
    if name == "status_code" and classes & changes.CLIENT_ERRORS:
        return _Probe(f"{file.support('has_http_status')}({file.code(subject)})")
    if name == "error" and classes & changes.CLIENT_ERRORS:
        return _Probe(f"{file.support('is_agent_error')}({file.code(subject)})")
    models = {cls for cls in classes if OLD[cls].kind == "model" or cls in changes.ERROR_WRAPPERS}
    if name == "root" and type_ >= ANYTHING and models & changes.PARTS:
        models.add("Part")
    is_model_method = name in changes.MODEL_METHODS
    if name != "root" and not is_model_method:
        models = unwrapped(models) - {"Part"}
    having = {c for c in models if OLD[c].field_named(name) or is_model_method}

    def answers_alike(cls: str) -> bool:
        return (cls in having) == (
            name in NEW[changes.successor(cls) or ""].fields
        ) and cls not in changes.REPLIES

    if all(map(answers_alike, models)):
        return None
    if name != "root" and having & changes.PARTS and not is_model_method:
        note_if_only_wrapped(file, subject)
    strangers = frozenset(value for value in type_ if not isinstance(value, Sdk | Mock))
    if having == models and not strangers:
        return _Probe("True")
    if having == models and strangers == NONE:
        return _Probe(f"{file.operand(subject)} is not None")
    if is_model_method:
        return _Probe(f"hasattr({file.support('to_v03')}({file.code(subject)}), {file.text(name)})")
    if not has(strangers, Instance) and strangers.isdisjoint(FOREIGN | ANYTHING):
        return _Probe(class_test(file, subject, having))
    if name == "root":
        # What follows reads the value itself for its `.root`, which suits nothing but the SDK's.
        return _Probe(class_test(file, subject, having))
    changed = {cls for cls in models if cls in having or not answers_alike(cls)}
    if changed == having:
        return _Probe("True", class_test(file, subject, having))
    if not changed <= changes.PARTS:
        return _Probe(class_test(file, subject, having), class_test(file, subject, changed))
    with file.facts.assuming(subject, frozenset(map(Sdk, changed))):
        test = class_test(file, subject, having, is_sdk=True)
    return _Probe(test, class_test(file, subject, {"Part"}))


def _is_fallback(file: File, node: cst.Call, is_sdk: str) -> bool:
    """Whether the SDK's values have just been dealt with, as they are after a first run."""
    match file.index.parent(node):
        case (
            cst.IfExp(test=test, orelse=rest)
            | cst.BooleanOperation(left=test, operator=cst.Or(), right=rest)
        ):
            return rest is node and file.raw(test).endswith(is_sdk)
    return False


def _is_set(file: File, attribute: cst.Attribute) -> str | None:
    """`hasattr(status.message, "parts")` asks only whether there is a message."""
    subject = attribute.value
    access = field_access(file.facts, subject)
    if not access or not access.on_message or not access.is_submessage:
        return None
    is_optional = file.facts.type_of(subject) == NONE | {Sdk(access.old.bare_type)}
    if not is_optional or not possible_access(file.facts, attribute):
        return None
    return has_field(
        file, holder(file, cst.ensure_type(subject, cst.Attribute), access), access.new_name
    )


@RULE.on(cst.Call)
def has_attribute(node: cst.Call, file: File) -> str | None:
    attribute = as_attribute(file, node, "hasattr")
    probe = _probe(file, attribute.value, attribute.attr.value) if attribute else None
    if attribute and not probe:
        return _is_set(file, attribute)
    if not probe or not probe.is_sdk:
        return probe.test if probe else None
    if _is_fallback(file, node, probe.is_sdk):
        return None
    unchanged = file.raw(file.with_children_rewritten(node))
    if probe.test == "True":
        return f"{probe.is_sdk} or {unchanged}"
    return f"{probe.test} if {probe.is_sdk} else {unchanged}"


@RULE.on(cst.Call)
def get_attribute(node: cst.Call, file: File) -> str | None:
    facts = file.facts
    attribute = as_attribute(file, node, "getattr")
    if not attribute:
        return None
    subject, name, default = attribute.value, attribute.attr.value, argument(node, 2)
    if name in changes.MODEL_METHODS and any(map(changes.is_message, facts.classes(subject))):
        return _model_method(file, node, name)
    if default and (code := _through_optional(file, node, attribute, default)):
        return code
    type_ = possible_type(facts, subject)
    probe = _probe(file, subject, name) if default else _Probe("True")
    if probe and probe.is_sdk and _is_fallback(file, node, probe.is_sdk):
        return None
    with facts.assuming(subject, type_ - ANYTHING if probe and probe.is_sdk else type_):
        value = _probed_value(file, node, attribute, probe.test if probe else None)
    if value is None or not probe or not probe.is_sdk:
        return value
    value = f"({value})" if " if " in value else value
    return f"{value} if {probe.is_sdk} else {file.raw(file.with_children_rewritten(node))}"


def _through_optional(
    file: File, node: cst.Call, attribute: cst.Attribute, default: cst.BaseExpression
) -> str | None:
    """`getattr(status.message, "parts", default)` allows only for there being no message."""
    facts, subject = file.facts, attribute.value
    field = as_attribute(file, subject, "getattr") if isinstance(subject, cst.Call) else subject
    if not isinstance(field, cst.Attribute) or not is_repeatable(field):
        return None
    if field is not subject and (
        len(facts.type_of(field.value)) > 1 or not is_certain(facts, field.value)
    ):
        return None
    # The field is made anew, so that the rules see it as the owner of the attribute.
    owner = file.stand_in(field.with_changes(), subject)
    read = file.stand_in(attribute.with_changes(value=owner), node)
    file.index.places[owner] = file.index.places[owner]._replace(parent=read, field="value")
    if is_shared(facts, owner) or not (test := _is_set(file, read)):
        return None
    file.settled.add(read)
    members = Members(facts, lambda *_: UNKNOWN)
    facts.types[read] = members.attribute(facts.type_of(owner), read.attr.value, node)
    if is_name(default, "None") and file.code(read).endswith((" else None", " or None")):
        return file.code(read)
    return f"{file.operand(read)} if {test} else {file.code(default)}"


def _model_method(file: File, node: cst.Call, name: str) -> str | None:
    subject, *others = (file.code(arg.value) for arg in node.args)
    if name in changes.DUMP_METHODS:
        return file.call("getattr", f"{file.support('to_v03')}({subject})", *others)
    file.manual(node, f"a protobuf message has no `{name}`")
    return None


def _probed_value(
    file: File, node: cst.Call, attribute: cst.Attribute, test: str | None
) -> str | None:
    """What a getattr gives for the SDK's values, of which `test` says if they had the attribute."""
    facts = file.facts
    subject, name, default = attribute.value, attribute.attr.value, argument(node, 2)
    access, type_ = possible_access(facts, attribute), facts.type_of(subject)
    if not access and not int_enum(type_):
        # 0.3 had no such attribute, though 1.x may.
        return file.code(default) if default and test == "False" else None
    # Whether the value is wanted as text has been decided for the call as a whole.
    file.settled.add(attribute)
    facts.types[attribute] = Members(facts, lambda *_: UNKNOWN).attribute(type_, name, node)
    code = file.operand(attribute)
    if test is None:
        if code == f"{file.operand(subject)}.{name}":
            return None
        is_sure = access and type_ <= {Sdk(owner) for owner in access.owners}
        test = "True" if is_sure else f"hasattr({file.code(subject)}, {file.text(name)})"
    if test == "True" or not default:
        return file.code(attribute)
    if not is_repeatable(subject):
        file.differs(node, "the object is now evaluated more than once")
    if code == file.operand(subject) == file.operand(default):
        return code
    value = cst.parse_expression(f"({code})")
    if is_name(default, "False") and isinstance(value, cst.Comparison) and "\n" not in code:
        bare = file.raw(value.with_changes(lpar=(), rpar=()))
        return f"({test}) and {bare}" if " or " in test else f"{test} and {bare}"
    return f"{code} if {test} else {file.code(default)}"
