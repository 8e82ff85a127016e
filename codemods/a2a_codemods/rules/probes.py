import libcst as cst

from a2a_codemods.analysis.fields import possible_access, unwrapped
from a2a_codemods.analysis.members import Members
from a2a_codemods.analysis.syntax import argument, is_name, method_name, receiver, text_of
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
    union,
)
from a2a_codemods.idioms.classes import as_attribute, class_test, note_if_only_wrapped
from a2a_codemods.idioms.enums import enum_function, int_enum
from a2a_codemods.idioms.motion import is_repeatable
from a2a_codemods.idioms.old_json import is_convertible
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


def _attribute_test(file: File, subject: cst.BaseExpression, name: str) -> str | None:
    """What `hasattr(subject, name)` becomes, or None if it still gives the same answer."""
    type_, classes = file.facts.type_of(subject), file.facts.classes(subject)
    if enum := int_enum(type_):
        if name not in ("value", "name"):
            return None
        return "True" if type_ == {Sdk(enum)} else f"isinstance({file.code(subject)}, int)"
    if name == "status_code" and classes & changes.CLIENT_ERRORS:
        return f"{file.support('has_http_status')}({file.code(subject)})"
    if name == "error" and classes & changes.CLIENT_ERRORS:
        return f"isinstance({file.code(subject)}, {file.support('AGENT_ERRORS')})"
    models = {cls for cls in classes if OLD[cls].kind == "model" or cls in changes.ERROR_WRAPPERS}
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
        return "True"
    if having == models and strangers == NONE:
        return f"{file.operand(subject)} is not None"
    if is_model_method:
        return f"hasattr({file.support('to_v03')}({file.code(subject)}), {file.text(name)})"
    test = class_test(file, subject, having)
    if has(strangers, Instance) or not strangers.isdisjoint(FOREIGN | ANYTHING):
        family = class_test(file, subject, {"Part"} if models <= changes.PARTS else models)
        return f"{test} if {family} else hasattr({file.code(subject)}, {file.text(name)})"
    return test


@RULE.on(cst.Call)
def has_attribute(node: cst.Call, file: File) -> str | None:
    attribute = as_attribute(file, node, "hasattr")
    return _attribute_test(file, attribute.value, attribute.attr.value) if attribute else None


@RULE.on(cst.Call)
def get_attribute(node: cst.Call, file: File) -> str | None:
    facts = file.facts
    attribute = as_attribute(file, node, "getattr")
    if not attribute:
        return None
    subject, name, default = attribute.value, attribute.attr.value, argument(node, 2)
    access, type_ = possible_access(facts, attribute), facts.type_of(subject)
    if not access and not int_enum(type_):
        # 0.3 had no such attribute, though 1.x may.
        gone = default and _attribute_test(file, subject, name) == "False"
        return file.code(default) if default and gone else None
    # Whether the value is wanted as text has been decided for the call as a whole.
    file.settled.add(attribute)
    facts.types[attribute] = Members(facts, lambda *_: UNKNOWN).attribute(type_, name, node)
    test = _attribute_test(file, subject, name) if default else "True"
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
    test = f"({test})" if " if " in test else test
    value = cst.parse_expression(f"({code})")
    if is_name(default, "False") and isinstance(value, cst.Comparison) and "\n" not in code:
        bare = file.raw(value.with_changes(lpar=(), rpar=()))
        return f"({test}) and {bare}" if " or " in test else f"{test} and {bare}"
    return f"{code} if {test} else {file.code(default)}"


@RULE.on(cst.Call)
def computed_name(node: cst.Call, file: File) -> str | None:
    facts = file.facts
    is_named = facts.calls(node, "getattr", "hasattr") and text_of(argument(node, 1))
    if is_named or not facts.calls(node, "getattr", "hasattr", "setattr", "vars"):
        return None
    models = set(filter(changes.is_message, facts.classes(argument(node, 0))))
    if not models:
        return None
    if _only_asks_if_set(file, node) and all(
        is_convertible(model) and model not in changes.PARTS for model in models
    ):
        subject, *others = (file.code(arg.value) for arg in node.args)
        return file.call(file.code(node.func), f"{file.support('to_v03')}({subject})", *others)
    file.manual(node, "fields have changed, and are never None; name the field instead")
    return None


def _only_asks_if_set(file: File, node: cst.Call) -> bool:
    """Whether the 0.3 model can answer, because no value of its own gets any further."""
    if any(arg.star for arg in node.args):
        return False
    match file.index.parent(node):
        case (
            cst.Comparison(comparisons=[cst.ComparisonTarget(comparator=cst.Name(value="None"))])
            | cst.UnaryOperation(operator=cst.Not())
            | cst.If()
            | cst.CompIf()
        ):
            return file.facts.calls(node, "getattr", "hasattr")
    return file.facts.calls(node, "hasattr")


@RULE.on(cst.Call, anywhere=True)
def computed_class(node: cst.Call, file: File) -> None:
    if not file.facts.calls(node, "getattr") or text_of(argument(node, 1)):
        return
    if file.facts.external(argument(node, 0)) == "a2a.types":
        file.manual(node, "a class looked up by name may be gone, and no longer takes 0.3 JSON")


@RULE.on(cst.Call, anywhere=True)
def getter(node: cst.Call, file: File) -> str | None:
    """An `attrgetter` that is handed to a function along with the messages that it will read."""
    facts = file.facts
    if not facts.calls(node, "operator.attrgetter") or not (user := file.index.call_taking(node)):
        return None
    given = union(facts.type_of(arg.value) for arg in user.args)
    if method_name(user) == "sort":
        given |= facts.type_of(receiver(user))
    models = sorted(filter(changes.is_message, sdk_names(facts.iterate(given))))
    is_key = argument(user, None, "key") is node
    for path in filter(None, (text_of(arg.value) for arg in node.args)):
        for kept, rest in (_unchanged_prefix(model, path.split(".")) for model in models):
            is_enum = kept in changes.INT_ENUMS
            if is_enum and rest == ["value"] and len(node.args) == 1:
                as_text = enum_function(file, kept, "{}_text")
                return f"lambda item: {as_text}(item.{path.removesuffix('.value')})"
            # The order of enums as sort keys has a rule of its own.
            if rest or (is_enum and not is_key):
                file.manual(node, f"`{path}` has changed; read it in a lambda, as 1.x has it")
    return None


def _unchanged_prefix(model: str, path: list[str]) -> tuple[str, list[str]]:
    """The class reached by following fields that read as they did, and the rest of the path."""
    field = OLD[model].fields.get(path[0]) if path else None
    if not field or field.optional or field.bare_type == changes.STRUCT_TYPE:
        return model, path
    if changes.new_field_name(model, path[0]) != path[0] or not changes.new_field(model, path[0]):
        return model, path
    return _unchanged_prefix(field.bare_type, path[1:])
