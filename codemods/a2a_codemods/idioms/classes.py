"""Telling the SDK's classes apart, now that several have become one."""

from collections.abc import Callable, Iterable

import libcst as cst

from a2a_codemods.analysis.certainty import is_certain
from a2a_codemods.analysis.syntax import argument, text_of
from a2a_codemods.analysis.uses import Use, is_shown, use_of
from a2a_codemods.analysis.values import Class, Instance, Mock, Sdk, SdkName, boxes, has, pick
from a2a_codemods.idioms.fields import has_field
from a2a_codemods.rewrite import layout
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.names import MADE_UP
from a2a_codemods.sdk import changes
from a2a_codemods.sdk.facts import OLD

# The classes that isinstance can no longer tell from others.
MERGED = changes.PARTS - {"Part"} | changes.SCHEMES | changes.REPLIES
_OPPOSITES: dict[type, Callable[[], cst.BaseCompOp]] = {
    cst.In: cst.NotIn,
    cst.NotIn: cst.In,
    cst.Is: cst.IsNot,
    cst.IsNot: cst.Is,
    cst.Equal: cst.NotEqual,
    cst.NotEqual: cst.Equal,
}


def negated(test: str) -> str:
    """The opposite of a test, without a double negative."""
    match parsed := cst.parse_expression(f"({test})"):
        case cst.Name(value="True" | "False" as constant):
            return str(constant == "False")
        case cst.UnaryOperation(operator=cst.Not(), expression=inner):
            code = cst.Module([]).code_for_node(inner)
            return code if isinstance(inner, cst.Call) else f"bool({code})"
        case cst.Comparison(comparisons=[target]) if type(target.operator) in _OPPOSITES:
            opposite = target.with_changes(operator=_OPPOSITES[type(target.operator)]())
            return cst.Module([]).code_for_node(cst.Comparison(parsed.left, [opposite]))
    return f"not {test}" if layout.is_atom(parsed) else f"not ({test})"


def class_of(file: File, node: cst.BaseExpression) -> cst.BaseExpression | None:
    """The `x` of `type(x)` or `x.__class__`."""
    if isinstance(node, cst.Attribute) and node.attr.value == "__class__":
        return node.value
    is_type_call = isinstance(node, cst.Call) and file.facts.calls(node, "type")
    return argument(cst.ensure_type(node, cst.Call), 0) if is_type_call else None


def names_it_directly(file: File, node: cst.BaseExpression) -> bool:
    """Whether this is a class's own name, and not that of a variable that holds one."""
    if isinstance(node, cst.Attribute):
        return not has(file.facts.type_of(node.value), Instance, Class)
    if not isinstance(node, cst.Name):
        return False
    if not has(file.facts.contents(file.facts.type_of(node)), SdkName) or node.value in OLD:
        return True
    is_imported = any(binding.imported.local == node.value for binding in file.names.bindings)
    return node.value == MADE_UP or (is_imported and has(file.facts.type_of(node), SdkName))


def class_test(
    file: File, subject: cst.BaseExpression, wanted: Iterable[str], *, is_sdk: bool = False
) -> str:
    """A test that the subject is what 0.3 called one of these classes.

    `is_sdk` says that the old code, too, failed on anything but the classes' own family.
    """
    wanted = sorted(wanted)
    code, type_ = file.operand(subject), file.facts.type_of(subject)
    tests = []

    def always(family: frozenset[str]) -> bool:
        others = type_.difference(pick(type_, Mock))
        if not others or not all(isinstance(v, Sdk) and v.name in family for v in others):
            return False
        return is_sdk or is_certain(file.facts, subject)

    def guarded(test: str, family: frozenset[str], cls: str) -> str:
        return test if always(family) else f"isinstance({code}, {file.sdk(cls)}) and {test}"

    if content := [field for name in wanted for field in changes.PART_CONTENT.get(name, ())]:
        fields = ", ".join(map(file.text, content))
        several = f"{code}.WhichOneof({file.text('content')}) in ({fields})"
        test = has_field(file, code, content[0]) if len(content) == 1 else several
        tests.append(guarded(test, changes.PARTS, "Part"))
    for name in wanted:
        if name in changes.SCHEMES:
            test = has_field(file, code, changes.SCHEME_FIELDS[name])
            tests.append(guarded(test, changes.SCHEMES | {"SecurityScheme"}, "SecurityScheme"))
    if successes := (changes.SUCCESSES | changes.RESPONSES).intersection(wanted):
        if always(changes.REPLIES):
            is_any = not successes <= changes.SUCCESSES
            tests.append("True" if is_any else f"not isinstance({code}, {file.sdk('A2AError')})")
        else:
            held = sorted({cls for name in successes for cls in changes.held_by(name)})
            tests.append(instance_test(code, [file.sdk(cls) for cls in held]))
    if plain := [n for n in wanted if n not in MERGED - {changes.FAILURE}]:
        successors = dict.fromkeys(changes.successor(name) or name for name in plain)
        tests.append(instance_test(code, [file.sdk(cls) for cls in successors]))
    return " or ".join(tests) or "False"


def instance_test(code: str, classes: list[str]) -> str:
    listed = ", ".join(classes)
    return (
        f"isinstance({code}, {listed})" if len(classes) == 1 else f"isinstance({code}, ({listed}))"
    )


def note_if_only_wrapped(file: File, subject: cst.BaseExpression) -> None:
    """Code that tests a `Part` as if it were the inner part, and never unwraps it, had a bug."""
    is_wrapped = file.facts.classes(subject) == {"Part"}
    if not is_wrapped:
        return
    # Unwrapping nearby excuses only a test that chooses between the two ways to read a part.
    test = file.index.call_taking(subject)
    is_shown_as_is = test is not None and is_shown(file.facts, test)
    if is_shown_as_is or "root" not in file.raw(file.index.scope(subject)):
        file.differs(subject, "in 0.3 this never held for a part wrapped in `Part`; now it can")


def as_attribute(file: File, node: cst.Call, function: str) -> cst.Attribute | None:
    """`getattr(x, "name")` as the expression `x.name`, if x is an SDK object."""
    name = text_of(argument(node, 1)) if file.facts.calls(node, function) else None
    if not name or not name.isidentifier() or not file.facts.classes(node.args[0].value):
        return None
    return file.stand_in(cst.Attribute(node.args[0].value, cst.Name(name)), node)


def is_handed_on(file: File, node: cst.CSTNode) -> bool:
    """Whether a class or function is used as a value, and not called or used as a type."""
    facts, index = file.facts, file.index
    is_type = (
        index.in_annotation(node)
        or index.enclosing(node, cst.TypeAlias)
        or facts.calls(index.call_taking(node), "typing.cast")
        or any(boxes(facts.type_of(outer), "alias") for outer in index.lineage(node))
    )
    return not is_type and index.field(node) != "func" and use_of(facts, node) is Use.PASSED_ON
