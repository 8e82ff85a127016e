from collections.abc import Collection, Iterable

import libcst as cst

from a2a_codemods.analysis.fields import field_access, unwrapped
from a2a_codemods.analysis.members import Members
from a2a_codemods.analysis.syntax import (
    alternatives,
    argument,
    is_name,
    items_of,
    method_name,
    receiver,
    text_of,
)
from a2a_codemods.analysis.uses import is_tested, is_written
from a2a_codemods.analysis.values import (
    ANYTHING,
    FOREIGN,
    NONE,
    UNKNOWN,
    Instance,
    Mock,
    Sdk,
    SdkName,
    has,
    pick,
    sdk_names,
)
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.rule import Replacement, Rule
from a2a_codemods.rules.common import class_of, has_field, int_enum, is_repeatable, negated
from a2a_codemods.sdk import changes
from a2a_codemods.sdk.facts import NEW, OLD

RULE = Rule(
    id="kinds",
    reason="""
        One class, `Part`, now covers text, data and files, and every message has all its fields
        all the time. So `isinstance`, `.kind`, `hasattr` and `getattr` no longer tell things
        apart; `HasField` does.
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

_MERGED = changes.PARTS - {"Part"} | changes.SCHEMES | changes.REPLIES
_ASSERTIONS = {"assertIsInstance": "assertTrue", "assertNotIsInstance": "assertFalse"}
_NEVER_MATCHED = "in 0.3 this never held for a part still wrapped in `Part`; now it can"


def class_test(file: File, subject: cst.BaseExpression, wanted: Iterable[str]) -> str:
    """A test that the subject is what 0.3 called one of these classes."""
    wanted = sorted(wanted)
    code, type_ = file.operand(subject), file.facts.type_of(subject)
    tests = []

    def always(family: frozenset[str]) -> bool:
        others = type_.difference(pick(type_, Mock))
        return bool(others) and all(isinstance(v, Sdk) and v.name in family for v in others)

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
    if successes := changes.SUCCESSES.intersection(wanted) or changes.RESPONSES.intersection(
        wanted
    ):
        if always(changes.REPLIES):
            is_any = not successes <= changes.SUCCESSES
            tests.append("True" if is_any else f"not isinstance({code}, {file.sdk('A2AError')})")
        else:
            held = sorted({cls for name in successes for cls in changes.held_by(name)})
            tests.append(_isinstance(code, [file.sdk(cls) for cls in held]))
    if plain := [n for n in wanted if n not in _MERGED - {changes.FAILURE}]:
        successors = dict.fromkeys(changes.successor(name) or name for name in plain)
        tests.append(_isinstance(code, [file.sdk(cls) for cls in successors]))
    return " or ".join(tests) or "False"


def _isinstance(code: str, classes: list[str]) -> str:
    return (
        f"isinstance({code}, {classes[0] if len(classes) == 1 else '(' + ', '.join(classes) + ')'})"
    )


def _classes_in(file: File, node: cst.BaseExpression) -> set[str]:
    """The SDK classes that a name, or a variable that holds a tuple or a union, stands for."""
    held = file.facts.contents(file.facts.type_of(node))
    return {value.name for value in pick(held, SdkName)} | sdk_names(held)


def _note_if_only_wrapped(file: File, subject: cst.BaseExpression) -> None:
    if file.facts.classes(subject) == {"Part"} and "root" not in file.raw(
        file.index.scope(subject)
    ):
        file.differs(subject, _NEVER_MATCHED)


@RULE.on(cst.Call)
def instance_check(node: cst.Call, file: File) -> str | None:
    assertion = _ASSERTIONS.get(method_name(node) or "")
    if not (assertion or file.facts.calls(node, "isinstance")) or len(node.args) < 2:
        return None
    subject, classes = (arg.value for arg in node.args[:2])
    members = alternatives(classes)
    named = {member: _classes_in(file, member) for member in members}
    wanted = {name for names in named.values() for name in names}
    if not wanted & _MERGED:
        return None
    if wanted & changes.PARTS and "Part" not in wanted:
        _note_if_only_wrapped(file, subject)
    tests = [class_test(file, subject, wanted)]
    if others := [file.code(member) for member in members if not named[member]]:
        tests.append(_isinstance(file.code(subject), others))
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
    if isinstance(node, cst.Call) and (attribute := _as_attribute(file, node, "getattr")):
        node = attribute
    if not isinstance(node, cst.Attribute):
        return None
    access = field_access(file.facts, node)
    if access and access.name in ("kind", "type") and access.old.default:
        return node.value, {
            owner: str(OLD[owner].fields[access.name].default) for owner in access.owners
        }
    if node.attr.value == "__name__" and (subject := class_of(file, node.value)):
        classes = file.facts.classes(subject)
        return (subject, {name: name for name in classes}) if classes & _MERGED else None
    return None


@RULE.on(cst.Comparison)
def tag_comparison(node: cst.Comparison, file: File) -> str | None:
    target = node.comparisons[0]
    options = items_of(target.comparator) or [target.comparator]
    wanted: Collection[str]
    if (subject := class_of(file, node.left)) and _MERGED.intersection(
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
    test = class_test(file, subject, wanted)
    if not isinstance(target.operator, cst.NotEqual | cst.NotIn | cst.IsNot):
        return test
    return negated(test)


@RULE.on(cst.Attribute)
def tag(node: cst.Attribute, file: File) -> str | None:
    if is_written(file.facts, node) or not (tagged := _tagged_subject(file, node)):
        return None
    subject, tags = tagged
    if len(tags) == 1:
        return file.text(*tags.values())
    code = file.code(subject)
    if node.attr.value == "__name__" and tags.keys() <= changes.PART_KINDS.keys():
        return f"{file.support('part_class_name')}({code})"
    for family, function in (
        (changes.PARTS, "part_kind"),
        (changes.EVENTS, "event_kind"),
        (changes.SCHEMES, "scheme_type"),
    ):
        if tags.keys() <= family and node.attr.value != "__name__":
            return f"{file.support(function)}({code})"
    file.manual(node, "1.x has no such class name or tag; test with isinstance or HasField")
    return file.raw(node)


def _as_attribute(file: File, node: cst.Call, function: str) -> cst.Attribute | None:
    """`getattr(x, "name")` as the expression `x.name`, if x is an SDK object."""
    name = text_of(argument(node, 1)) if file.facts.calls(node, function) else None
    if not name or not name.isidentifier() or not file.facts.classes(node.args[0].value):
        return None
    return file.stand_in(cst.Attribute(node.args[0].value, cst.Name(name)), node)


def _attribute_test(file: File, subject: cst.BaseExpression, name: str) -> str | None:
    """What `hasattr(subject, name)` becomes, or None if it still gives the same answer."""
    type_, classes = file.facts.type_of(subject), file.facts.classes(subject)
    if enum := int_enum(type_):
        if name not in ("value", "name"):
            return None
        return "True" if type_ == {Sdk(enum)} else f"isinstance({file.code(subject)}, int)"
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
        _note_if_only_wrapped(file, subject)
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
    attribute = _as_attribute(file, node, "hasattr")
    return _attribute_test(file, attribute.value, attribute.attr.value) if attribute else None


@RULE.on(cst.Call)
def get_attribute(node: cst.Call, file: File) -> str | None:
    facts = file.facts
    attribute = _as_attribute(file, node, "getattr")
    if not attribute:
        if facts.calls(node, "getattr", "setattr", "vars") and any(
            map(changes.is_message, facts.classes(argument(node, 0)))
        ):
            file.manual(node, "fields have changed, and are never None; name the field instead")
        return None
    subject, name, default = attribute.value, attribute.attr.value, argument(node, 2)
    access, type_ = field_access(facts, attribute), facts.type_of(subject)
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
    if not is_repeatable(subject) and not isinstance(subject, cst.Call):
        file.differs(node, "the object is now evaluated more than once")
    if code == file.operand(subject) == file.operand(default):
        return code
    return f"{code} if {f'({test})' if ' if ' in test else test} else {file.code(default)}"


def _settled(file: File, node: cst.BaseExpression) -> bool | None:
    """The constant that a test has become, if it was not one before."""
    result = file.rewritten(node)
    return (
        is_name(result, "True") if result is not node and is_name(result, "True", "False") else None
    )


@RULE.on(cst.BooleanOperation)
def fold_operator(node: cst.BooleanOperation, file: File) -> str | None:
    neutral = isinstance(node.operator, cst.And)
    if (left := _settled(file, node.left)) is not None:
        return file.code(node.right) if left == neutral else str(left)
    if _settled(file, node.right) == neutral and is_tested(file.facts, node):
        return file.code(node.left)
    left_now, right_now = file.rewritten(node.left), file.rewritten(node.right)
    if (
        left_now is not node.left
        and is_tested(file.facts, node)
        and left_now.deep_equals(right_now)
    ):
        return file.code(node.left)
    return None


@RULE.on(cst.UnaryOperation)
def fold_negation(node: cst.UnaryOperation, file: File) -> str | None:
    if not isinstance(node.operator, cst.Not) or file.rewritten(node.expression) is node.expression:
        return None
    code = file.code(node.expression)
    return negated(code) if "\n" not in code else None


@RULE.on(cst.IfExp)
def fold_conditional(node: cst.IfExp, file: File) -> str | None:
    if (test := _settled(file, node.test)) is not None:
        return file.code(node.body if test else node.orelse)
    body, orelse = file.rewritten(node.body), file.rewritten(node.orelse)
    if (body is not node.body or orelse is not node.orelse) and body.deep_equals(orelse):
        return file.code(node.body)
    return None


@RULE.on(cst.If)
def fold_statement(node: cst.If, file: File) -> Replacement:
    test = _settled(file, node.test)
    is_elif = file.index.field(node) == "orelse"
    if test is None or not isinstance(node.body, cst.IndentedBlock):
        return None
    if is_elif and test:
        return cst.Else(file.rewritten(node.body), leading_lines=node.leading_lines)
    if is_elif or (not test and isinstance(node.orelse, cst.If)):
        return file.rewrite(node.orelse) if node.orelse else []
    taken = node.body if test else node.orelse.body if node.orelse else None
    if not isinstance(taken, cst.IndentedBlock):
        return None if taken else []
    return [*node.leading_lines, *(result for line in taken.body for result in file.rewrite(line))]
