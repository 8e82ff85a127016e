import libcst as cst

from a2a_codemods.analysis.members import Members
from a2a_codemods.analysis.syntax import (
    argument,
    path_of,
    text_of,
    walk,
)
from a2a_codemods.analysis.values import (
    GIVEN,
    UNKNOWN,
    Box,
    Instance,
    Sdk,
    has,
)
from a2a_codemods.idioms.computed_names import gives_plain_value, only_looks, suits_a_copy
from a2a_codemods.idioms.enums import int_enum
from a2a_codemods.idioms.old_json import OLD_VALUES, old_model_function
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.sdk import changes

RULE = Rule(
    id="computed-fields",
    reason="""
        A field that is looked up by a computed name may be gone, or hold another kind of value.
        The 0.3 model answers where it can, and an `attrgetter` becomes a lambda.
    """,
    before="""
        from a2a.types import Task

        def has(task: Task, name: str) -> bool:
            return getattr(task, name) is not None
    """,
    after="""
        from a2a.types import Task

        from _a2a_support import to_v03

        def has(task: Task, name: str) -> bool:
            return getattr(to_v03(task), name) is not None
    """,
)

_NAME_THE_FIELD = "fields have changed, and are never None; name the field instead"
_OLD_VALUE = (
    "this is a 0.3 copy of the field; a change to it is lost, and the SDK needs it through from_v03"
)


@RULE.on(cst.Call)
def computed_name(node: cst.Call, file: File) -> str | None:
    facts = file.facts
    is_named = facts.calls(node, "getattr", "hasattr") and text_of(argument(node, 1))
    if is_named or not facts.calls(node, "getattr", "hasattr", "setattr", "vars"):
        return None
    models = set(filter(changes.is_message, facts.classes(argument(node, 0))))
    if not models:
        return None
    converter = old_model_function(models)
    is_spread = any(arg.star for arg in node.args)
    if facts.calls(node, "setattr") and int_enum(facts.type_of(node.args[-1].value)):
        # A message takes the number, so it is not wanted as text.
        file.settled.add(node.args[-1].value)
    if converter and not node.args[0].star:
        subject, *others = (f"{arg.star}{file.code(arg.value)}" for arg in node.args)
        if facts.calls(node, "setattr") and converter == "to_v03":
            return file.call(file.support("set_v03_field"), subject, *others)
        is_exact = only_looks(file, node) or (
            not is_spread and gives_plain_value(file, node, models)
        )
        if is_exact or facts.calls(node, "vars") or suits_a_copy(file, node):
            if not is_exact:
                file.differs(node, OLD_VALUES if facts.calls(node, "vars") else _OLD_VALUE)
            return file.call(file.code(node.func), f"{file.support(converter)}({subject})", *others)
    file.manual(node, _NAME_THE_FIELD)
    return None


@RULE.on(cst.Call, anywhere=True)
def computed_class(node: cst.Call, file: File) -> None:
    if not file.facts.calls(node, "getattr") or text_of(argument(node, 1)):
        return
    if file.facts.external(argument(node, 0)) == "a2a.types":
        file.manual(node, "a class looked up by name may be gone, and no longer takes 0.3 JSON")


@RULE.on(cst.Call, anywhere=True)
def getter(node: cst.Call, file: File) -> str | None:
    """An `attrgetter` of a field that has changed becomes a lambda, which the rules can migrate."""
    facts = file.facts
    if not facts.calls(node, "operator.attrgetter"):
        return None
    subject = facts.read(Box("getter", node), GIVEN)
    if not has(subject, Sdk, Instance):
        return None
    paths = [f"item.{text_of(arg.value) or ''}" for arg in node.args]
    if not all(name.isidentifier() for path in paths for name in path.split(".")):
        if has(subject, Sdk):
            file.manual(node, _NAME_THE_FIELD)
        return None
    body = paths[0] if len(paths) == 1 else f"({', '.join(paths)})"
    function = cst.parse_expression(f"lambda item: {body}")
    file.index.add(function)
    file.stand_in(function, node)
    members = Members(facts, lambda *_: UNKNOWN)
    for inner in walk(cst.ensure_type(function, cst.Lambda).body):
        file.job.near_a2a.add(inner)
        if file.index.field(inner) != "attr" and (path := path_of(inner)):
            rest = path.partition(".")[2]
            facts.types[inner] = members.path(subject, rest, inner) if rest else subject
    code = file.code(function)
    return code if code != file.raw(function) else None
