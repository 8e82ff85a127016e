from collections.abc import Collection

import libcst as cst

from a2a_codemods.analysis.certainty import is_certain, possible_type
from a2a_codemods.analysis.fields import field_access
from a2a_codemods.analysis.syntax import (
    alternatives,
    items_of,
    method_name,
    receiver,
    text_of,
)
from a2a_codemods.analysis.uses import is_written
from a2a_codemods.analysis.values import (
    SdkName,
    pick,
    sdk_names,
)
from a2a_codemods.idioms.classes import (
    MERGED,
    as_attribute,
    class_of,
    class_test,
    instance_test,
    negated,
    note_if_only_wrapped,
)
from a2a_codemods.idioms.motion import is_repeatable
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.sdk import changes
from a2a_codemods.sdk.facts import OLD

RULE = Rule(
    id="kinds",
    reason="""
        One class, `Part`, now covers text, data and files, and no message has a `kind`. What
        `isinstance`, `type` and `.kind` told apart, `HasField` does.
    """,
    before="""
        from a2a.types import Part, TextPart

        def is_inline(part: Part) -> bool:
            return isinstance(part.root, TextPart) or part.root.kind == "data"
    """,
    after="""
        from a2a.types import Part

        def is_inline(part: Part) -> bool:
            return part.HasField("text") or part.HasField("data")
    """,
)
_ASSERTIONS = {"assertIsInstance": "assertTrue", "assertNotIsInstance": "assertFalse"}


def _classes_in(file: File, node: cst.BaseExpression) -> set[str]:
    """The SDK classes that a name, or a variable that holds a tuple or a union, stands for."""
    held = file.facts.contents(file.facts.type_of(node))
    return {value.name for value in pick(held, SdkName)} | sdk_names(held)


@RULE.on(cst.Call)
def instance_check(node: cst.Call, file: File) -> str | None:
    assertion = _ASSERTIONS.get(method_name(node) or "")
    if not (assertion or file.facts.calls(node, "isinstance")) or len(node.args) < 2:
        return None
    subject, classes = (arg.value for arg in node.args[:2])
    members = alternatives(classes)
    named = {member: _classes_in(file, member) for member in members}
    wanted = {name for names in named.values() for name in names}
    if not wanted & MERGED:
        return None
    if wanted & changes.PARTS and "Part" not in wanted:
        note_if_only_wrapped(file, subject)
    tests = [class_test(file, subject, wanted)]
    if others := [file.code(member) for member in members if not named[member]]:
        tests.append(instance_test(file.code(subject), others))
    test = " or ".join(tests)
    if not is_repeatable(subject) and test.count(file.operand(subject)) > 1:
        file.differs(node, "the tested expression is now evaluated more than once")
    if not assertion:
        return test
    message = [file.code(arg.value) for arg in node.args[2:]]
    return file.call(f"{file.operand(receiver(node))}.{assertion}", test, *message)


def _tagged_subject(
    file: File, node: cst.BaseExpression
) -> tuple[cst.BaseExpression, dict[str, str]] | None:
    """For `x.kind`, `x.type` or `type(x).__name__`: `x`, and the tag of each class it may be."""
    if isinstance(node, cst.Call) and (attribute := as_attribute(file, node, "getattr")):
        node = attribute
    if not isinstance(node, cst.Attribute):
        return None
    access = field_access(file.facts, node)
    if access and access.name in ("kind", "type") and access.old.default:
        others = OLD.having(access.name, sdk_names(possible_type(file.facts, node.value)))
        tags = {owner: OLD[owner].fields[access.name].default for owner in access.owners | others}
        return node.value, {owner: str(tag) for owner, tag in tags.items() if tag}
    if _is_class_name(node) and (subject := class_of(file, node.value)):
        classes = sdk_names(possible_type(file.facts, subject))
        return (subject, {name: name for name in classes}) if classes & MERGED else None
    return None


def _is_class_name(node: cst.BaseExpression) -> bool:
    return isinstance(node, cst.Attribute) and node.attr.value == "__name__"


@RULE.on(cst.Comparison)
def tag_comparison(node: cst.Comparison, file: File) -> str | None:
    target = node.comparisons[0]
    options = items_of(target.comparator) or [target.comparator]
    wanted: Collection[str]
    if (subject := class_of(file, node.left)) and MERGED.intersection(
        map(file.facts.symbol, options)
    ):
        wanted = {file.facts.symbol(option) for option in options} - {""}
    elif (tagged := _tagged_subject(file, node.left)) and all(map(text_of, options)):
        subject, tags = tagged
        wanted = [name for name, tag in tags.items() if tag in map(text_of, options)]
        if not wanted or not is_repeatable(subject):
            return None
    else:
        return None
    is_tag = not class_of(file, node.left) and not _is_class_name(node.left)
    test = class_test(file, subject, wanted, is_sdk=is_tag and type(node.left) is not cst.Call)
    if not isinstance(target.operator, cst.NotEqual | cst.NotIn | cst.IsNot):
        return test
    return negated(test)


@RULE.on(cst.Attribute)
def tag(node: cst.Attribute, file: File) -> str | None:
    if is_written(file.facts, node) or not (tagged := _tagged_subject(file, node)):
        return None
    subject, tags = tagged
    if len(tags) == 1 and is_certain(file.facts, subject):
        return file.text(*tags.values())
    code = file.code(subject)
    if _is_class_name(node) and tags.keys() <= changes.PART_KINDS.keys():
        return f"{file.support('part_class_name')}({code})"
    if _is_class_name(node) and tags.keys() <= changes.FILES:
        return f"type({file.support('to_v03_file')}({code})).__name__"
    if _is_class_name(node) and tags.keys() <= changes.SCHEMES:
        return f"type({file.support('to_v03_inner')}({code})).__name__"
    for family, function in (
        (changes.PARTS, "part_kind"),
        (changes.EVENTS, "event_kind"),
        (changes.SCHEMES, "scheme_type"),
    ):
        if tags.keys() <= family and not _is_class_name(node):
            return f"{file.support(function)}({code})"
    is_either = tags.keys() <= changes.PARTS | changes.EVENTS and not _is_class_name(node)
    if is_either and is_repeatable(subject):
        return f"{file.support('part_kind')}({code}) or {file.support('event_kind')}({code})"
    file.manual(node, "1.x has no such class name or tag; test with isinstance or HasField")
    return file.raw(node)
