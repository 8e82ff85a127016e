import libcst as cst

from a2a_codemods.analysis.certainty import is_called_unseen, possible_type
from a2a_codemods.analysis.library import COLLECTORS, PASS_THROUGH, PICKERS
from a2a_codemods.analysis.records import enum_values
from a2a_codemods.analysis.syntax import (
    argument,
    is_name,
    key_of,
    method_name,
    parameters_of,
    receiver,
    text_of,
)
from a2a_codemods.analysis.uses import (
    compared_with,
    declared_destination,
    is_searched,
    is_serialized,
    is_shown,
    is_tested,
    is_written,
    outermost,
)
from a2a_codemods.analysis.values import (
    ANYTHING,
    FOREIGN,
    NONE,
    STR,
    Box,
    Class,
    External,
    Instance,
    Json,
    Plain,
    Sdk,
    Type,
    Wire,
    boxes,
    has,
    is_vague,
    pick,
)
from a2a_codemods.idioms.enums import constant_value, enum_function, int_enum, is_ambiguous
from a2a_codemods.idioms.motion import is_repeatable
from a2a_codemods.idioms.output import is_stored_as_text, printed_boxes
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.sdk.facts import OLD

RULE = Rule(
    id="enum-text",
    reason="""
        States and roles used to be strings too. As integers they print as numbers and have no
        `.value`. Where text is wanted it is produced, so what is stored or printed stays the same.
    """,
    before="""
        from a2a.types import Task

        def report(task: Task) -> None:
            print(task.status.state.value)
    """,
    after="""
        from a2a.types import Task

        from _a2a_support import state_text

        def report(task: Task) -> None:
            print(state_text(task.status.state))
    """,
)


_KEYED_METHODS = ("get", "pop", "setdefault", "count", "index")
_TEXT_ONLY_METHODS = ("execute", "executemany", "join", "write")
_STORING_METHODS = (*_TEXT_ONLY_METHODS, "writerow", "set", "hset")
# Library calls that hand an enum on as it is.
_HARMLESS = {"isinstance", "hasattr", "getattr", "type", "typing.cast", *PICKERS, *PASS_THROUGH}


def _as_text(file: File, node: cst.BaseExpression, enum: str, code: str) -> str:
    constant = constant_value(file, node)
    return file.text(constant) if constant else f"{enum_function(file, enum, '{}_text')}({code})"


@RULE.on(cst.Attribute)
def value_or_name(node: cst.Attribute, file: File) -> str | None:
    type_ = file.facts.type_of(node.value)
    if node.attr.value not in ("value", "name") or not (enum := int_enum(type_)):
        return None
    if node.attr.value == "name" and (constant := constant_value(file, node.value)):
        return file.text(constant.replace("-", "_"))
    text = _as_text(file, node.value, enum, file.code(node.value))
    if node.attr.value == "name" and enum == "TaskState":
        text = f"{text}.replace({file.text('-')}, {file.text('_')})"
    if len(pick(type_, Sdk)) > 1:
        file.manual(
            node, "states, roles and other values reach here, and are now told apart by nothing"
        )
    if not has(type_, Instance) and type_.isdisjoint(FOREIGN | ANYTHING):
        return text
    if not is_repeatable(node.value):
        return f"{enum_function(file, enum, 'shown_{}')}({file.code(node.value)}).{node.attr.value}"
    owner = file.operand(node.value)
    return f"{text} if isinstance({owner}, int) else {owner}.{node.attr.value}"


@RULE.on(cst.IfExp)
def value_if_any(node: cst.IfExp, file: File) -> str | None:
    """`x.value if hasattr(x, "value") else ...` takes an enum or its text."""
    facts = file.facts
    match node:
        case cst.IfExp(
            test=cst.Call(args=[cst.Arg(value=subject), name]) as test,
            body=cst.Attribute(value=owner, attr=cst.Name("value")),
        ) if facts.calls(test, "hasattr") and text_of(name.value) == "value":
            type_ = possible_type(facts, subject)
        case _:
            return None
    if not (enum := int_enum(type_)) or is_ambiguous(type_) or not owner.deep_equals(subject):
        return None
    code, old = file.code(subject), file.source(node.with_changes(lpar=(), rpar=()), node)
    text, other = _as_text(file, subject, enum, code), node.orelse
    is_str = isinstance(other, cst.Call) and facts.calls(other, "str") and len(other.args) == 1
    kept = cst.ensure_type(other, cst.Call).args[0].value if is_str else other
    if not kept.deep_equals(subject) or type_ == {Sdk(enum)}:
        return None
    if type_ - (frozenset() if is_str else NONE) <= STR | {Sdk(enum)}:
        return text
    is_int, outer = f"isinstance({code}, int)", file.index.parent(node)
    if isinstance(outer, cst.IfExp) and file.raw(outer.test) == is_int:
        return file.source(node, node)
    return f"{text} if {is_int} else {old}"


@RULE.on(cst.Call)
def enum_test(node: cst.Call, file: File) -> str | None:
    """`isinstance(x, Enum)` is how a general serializer decides to take `x.value`."""
    if (
        not file.facts.calls(node, "isinstance")
        or file.facts.external(argument(node, 1)) != "enum.Enum"
    ):
        return None
    subject = node.args[0].value
    type_ = file.facts.type_of(subject)
    if not (enum := int_enum(type_)):
        return None
    if is_ambiguous(type_):
        file.differs(node, f"a {enum} is no longer an Enum, and passes for an integer")
        return None
    return f"isinstance({file.code(subject)}, ({file.code(node.args[1].value)}, int))"


@RULE.on(cst.Name, cst.Attribute, cst.Subscript, cst.Call, cst.Await)
def as_text(node: cst.BaseExpression, file: File) -> str | None:
    facts = file.facts
    enum = int_enum(facts.type_of(node))
    if not enum or node in file.settled or is_tested(facts, node) or is_written(facts, node):
        return None
    outer = outermost(facts, node)
    is_printed = is_shown(facts, outer) or _is_only_printed(file, facts.parameters.get(outer))
    if not is_printed and not _is_wanted_as_text(file, node, enum):
        return None
    type_ = facts.type_of(node)
    against = compared_with(facts, outer)
    if (
        against
        and (constant_value(file, against) or text_of(against)) in OLD[enum].members.values()
    ):
        # A model or a container passes through the conversion, and equals no text.
        models = (value for value in pick(type_, Sdk) if OLD[value.name].kind == "model")
        type_ = type_.difference(models, pick(type_, Box))
    if is_ambiguous(type_):
        function = file.index.enclosing(node, cst.FunctionDef)
        own = (
            (p for p in parameters_of(function) if is_name(node, p.name.value)) if function else ()
        )
        other = text_of(against)
        is_moot = other is not None and other not in OLD[enum].members.values()
        is_converted = any(_is_only_printed(file, parameter) for parameter in own)
        if not is_moot and (not is_converted or is_called_unseen(facts, function)):
            file.differs(node, f"a {enum} that reaches here is now a number; convert it earlier")
        return None
    if is_printed:
        return f"{enum_function(file, enum, 'shown_{}')}({file.rest(node)})"
    return _as_text(file, node, enum, file.rest(node))


def _is_only_printed(file: File, parameter: cst.CSTNode | None) -> bool:
    """Whether a parameter takes all sorts of values just to print them, so callers must convert."""
    if not isinstance(parameter, cst.Param):
        return False
    names = file.index.find(file.index.scope(parameter), cst.Name)
    uses = [n for n in names if n.value == parameter.name.value and n is not parameter.name]
    return bool(uses) and all(
        is_shown(file.facts, n) and is_ambiguous(file.facts.type_of(n)) for n in uses
    )


def _is_wanted_as_text(file: File, node: cst.BaseExpression, enum: str) -> bool:
    facts = file.facts
    outer = outermost(facts, node)
    if slot := facts.slots.get(outer):
        return slot.type.startswith("str")
    if (other := compared_with(facts, outer)) is not None:
        return _is_compared_as_text(file, node, other, enum)
    if is_serialized(facts, outer) or _is_text(file, declared_destination(facts, outer)):
        return True
    match parent := file.index.parent(outer):
        case cst.Attribute(attr=name):
            return hasattr(str, name.value)
        case cst.BinaryOperation() | cst.Subscript():
            return True
        case cst.Index():
            subscript = file.index.parent(file.index.parent(parent))
            return _has_text_keys(file, cst.ensure_type(subscript, cst.Subscript).value)
        case cst.DictElement(value=value) if value is outer:
            return is_stored_as_text(file, file.index.parent(parent), node)
        case cst.Assign(targets=[cst.AssignTarget(target=cst.Subscript() as target)]):
            return _is_stored_as_json(file, target, node)
        case cst.Element():
            return _is_text_argument(file, node, file.index.parent(parent), enum)
    return _is_text_argument(file, node, outer, enum)


def _is_text(file: File, declared: Type) -> bool:
    """Whether an annotation is `str`, or one of the project's enums of strings."""
    own = {each for each in pick(declared, Instance) if enum_values(file.facts, each.scope) >= STR}
    return bool(declared) and declared - own <= STR


def _is_stored_as_json(file: File, target: cst.Subscript, value: cst.BaseExpression) -> bool:
    """Whether `record["key"] = value` puts the enum where the program never looks again."""
    facts, key = file.facts, text_of(key_of(target))
    if not has(facts.type_of(target.value), Box):
        return True
    if not file.job.derive(printed_boxes).isdisjoint(facts.type_of(target.value)):
        return False
    reads = (read for read in facts.everywhere(cst.Subscript) if not is_written(facts, read))
    is_read = any(text_of(key_of(read)) == key and int_enum(facts.type_of(read)) for read in reads)
    return key is not None and not constant_value(file, value) and not is_read


def _is_text_argument(file: File, node: cst.BaseExpression, given: cst.CSTNode, enum: str) -> bool:
    call = file.index.call_taking(given)
    if not call or is_shown(file.facts, given):
        return False
    if classes := pick(file.facts.type_of(call.func), Class):
        return given is node and enum_values(file.facts, classes[0].scope) >= STR
    if file.facts.calls(call, "len"):
        return given is node
    if file.facts.calls(call, "isinstance"):
        return given is node and file.facts.external(argument(call, 1)) == "str"
    if method_name(call) in _KEYED_METHODS and call.args[0].value is given:
        return _has_text_keys(file, receiver(call))
    if (
        (constant_value(file, node) and method_name(call) not in _TEXT_ONLY_METHODS)
        or is_ambiguous(file.facts.type_of(node))
        or not _is_foreign(file, call)
    ):
        return False
    if method_name(call) not in _STORING_METHODS:
        file.differs(node, f"this {enum} is now a number; if text is wanted, convert it")
    return method_name(call) in _STORING_METHODS


def _is_foreign(file: File, call: cst.Call) -> bool:
    """Whether a call goes to a library that cannot know about the SDK."""
    callee = file.facts.type_of(call.func)
    if method_name(call) and pick(file.facts.type_of(receiver(call)), Box):
        return False
    if method_name(call) and (file.facts.type_of(receiver(call)) >= STR):
        return True
    known = file.facts.external(call.func) in _HARMLESS | COLLECTORS | {"dict"}
    is_assertion = (method_name(call) or "").startswith("assert")
    return not known and not is_assertion and all(isinstance(v, External | Plain) for v in callee)


def _is_compared_as_text(
    file: File, node: cst.BaseExpression, other: cst.BaseExpression, enum: str
) -> bool:
    """Both sides of a comparison are asked, and must come to the same answer."""
    facts = file.facts
    if is_name(other, "None"):
        return False
    is_collection = is_searched(facts, other) and facts.type_of(other) != STR
    against = facts.iterate(facts.type_of(other)) if is_collection else facts.type_of(other)
    if Sdk(enum) in against:
        if is_collection and against >= STR:
            file.differs(node, f"strings in this collection no longer equal a {enum}; use members")
        return not is_collection and against | facts.type_of(node) >= STR
    if against >= STR or has(against, Box, Json, Wire):
        return True
    # A member is most likely compared with its like. Any other value may well meet text.
    if constant_value(file, node) or not is_vague(against - FOREIGN):
        return False
    if file.index.call_taking(node):
        file.differs(node, f"a {enum} no longer equals its text; check what this is compared with")
    return False


def _has_text_keys(file: File, table: cst.BaseExpression) -> bool:
    type_ = file.facts.type_of(table)
    return file.facts.iterate(type_) >= STR or bool(boxes(type_, "parsed")) or has(type_, Json)
