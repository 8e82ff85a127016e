"""Pieces of source that several rules write."""

from collections.abc import Mapping

import libcst as cst

from a2a_codemods.analysis.calls import signature_of
from a2a_codemods.analysis.facts import Slot
from a2a_codemods.analysis.fields import Access, field_access
from a2a_codemods.analysis.servers import Servers, constructed, find_servers, makers
from a2a_codemods.analysis.syntax import argument, find, is_name, name_arguments, path_of, walk
from a2a_codemods.analysis.uses import is_written
from a2a_codemods.analysis.values import (
    FOREIGN,
    NONE,
    Class,
    Instance,
    Sdk,
    SdkName,
    Type,
    boxes,
    has,
    is_vague,
    only,
    pick,
    sdk_names,
)
from a2a_codemods.rewrite.arguments import Arguments
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.job import Job
from a2a_codemods.rewrite.names import MADE_UP
from a2a_codemods.sdk import changes
from a2a_codemods.sdk.facts import NEW, OLD

TIGHT_EQUAL = cst.AssignEqual(cst.SimpleWhitespace(""), cst.SimpleWhitespace(""))


def holder(file: File, node: cst.Attribute, access: Access) -> str:
    """The 1.x object that has the field which `node` reads."""
    code = file.operand(node.value)
    if not access.owners <= changes.SCHEMES:
        return code
    if len(access.owners) == 1:
        return f"{code}.{changes.SCHEME_FIELDS[access.owner]}"
    return f"{file.support('scheme_details')}({code})"


def has_field(file: File, code: str, name: str) -> str:
    return f"{code}.HasField({file.text(name)})"


def may_be_none(file: File, node: cst.BaseExpression) -> bool:
    type_ = file.facts.type_of(node)
    return type_ >= NONE or type_ >= FOREIGN or is_vague(type_)


def is_repeatable(node: cst.CSTNode) -> bool:
    """Whether evaluating an expression twice is sure to do no harm."""
    match node:
        case cst.FormattedString():
            holes = (p for p in node.parts if isinstance(p, cst.FormattedStringExpression))
            return all(is_repeatable(hole.expression) for hole in holes)
        case cst.BinaryOperation():
            return is_repeatable(node.left) and is_repeatable(node.right)
    return isinstance(node, cst.SimpleString) or path_of(node) is not None


def assigned_field(file: File, node: cst.Assign) -> tuple[cst.Attribute, Access] | None:
    """For `x.field = value`: the target and the SDK field that it is."""
    target = node.targets[0].target
    if len(node.targets) == 1 and isinstance(target, cst.Attribute):
        access = field_access(file.facts, target)
        return (target, access) if access else None
    return None


def call_arguments(file: File, call: cst.Call) -> Arguments:
    """The arguments of a call into the SDK, by the names of its 0.3 parameters."""
    symbol = constructed(file.facts, call)
    callee = SdkName(symbol) if symbol else file.facts.sdk_method(call)
    signature = signature_of(callee) if callee else None
    arguments = Arguments(file, call, list(signature.parameters) if signature else [])
    if OLD[symbol].kind == "model":
        for name in arguments.names:
            arguments.rename(name, OLD[symbol].field_named(name) or name)
    return arguments


def construct(file: File, model: str, arguments: Arguments, successor: str = "") -> str:
    """Build a model's 1.x successor from arguments that any special rule has already seen to."""
    successor = successor or changes.field_holder(model)
    for name in arguments.names:
        new_name = changes.new_field_name(model, name)
        if new_name in NEW[successor].fields:
            arguments.rename(name, new_name)
            continue
        field = OLD[model].fields.get(name)
        value = arguments.drop(name)
        # 0.3 ignored a keyword that it did not know, and a tag such as `kind` has a default.
        if field and field.default is None and not is_name(value, "None", "False"):
            file.differs(arguments.call, f"1.x has no {model}.{name}, so it is left out")
    return arguments.render(file.renamed(arguments.call.func, successor))


def as_constructor(
    file: File, node: cst.BaseExpression, model: str, values: Mapping[str, cst.BaseExpression]
) -> str:
    """Migrate `node` as if it were the 0.3 call `model(**values)`."""
    function = cst.Name(MADE_UP)
    call = cst.Call(function, [cst.Arg(v, cst.Name(k), TIGHT_EQUAL) for k, v in values.items()])
    file.stand_in(call, node)
    file.index.places[function] = file.index.places[node]._replace(parent=call, field="func")
    file.facts.types[function] = only(SdkName(model))
    for name, arg in name_arguments(call, []):
        if field := OLD[model].field_named(name or ""):
            file.facts.slots[arg.value] = Slot(model, field, OLD[model].fields[field].type)
    return file.code(call)


def old_model(file: File, model: str) -> str:
    """The 0.3 pydantic class, for reading 0.3 JSON."""
    return f"{file.imported('a2a.compat.v0_3', 'types')}.{model}"


def parse_old_json(file: File, model: str, code: str, *, is_served: bool = True) -> str:
    """Convert a dict in 0.3's shape. A card that the project itself makes lists its versions."""
    versions = file.job.versions if model == "AgentCard" and is_served else ()
    function = file.support("parse_v03")
    return file.call(function, old_model(file, model), code, *map(file.text, versions))


def is_convertible(model: str) -> bool:
    """Whether the support module can take this model to and from 0.3 JSON."""
    if model in changes.ENVELOPES or model.endswith("Params"):
        return "PushNotificationConfig" not in model
    converter = f"to_core_{changes.snake_case(model.replace('OAuth', 'Oauth'))}"
    grouped = changes.PARTS | changes.SCHEMES | changes.REPLIES | changes.ERRORS
    is_special = model in grouped or model in ("MessageSendConfiguration", "A2AError")
    return is_special or NEW.exports("a2a.compat.v0_3.conversions", converter)


def enum_member(file: File, enum: str, value: str | None) -> str | None:
    """The 1.x member for a 0.3 value such as "input-required", if there is one."""
    if value is None or value not in OLD[enum].members.values():
        return None
    return f"{file.sdk(enum)}.{changes.INT_ENUMS[enum][value]}"


def enum_function(file: File, enum: str, pattern: str) -> str:
    """One of the support module's functions for an enum, such as `parse_{}` or `{}_text`."""
    return file.support(pattern.format("state" if enum == "TaskState" else "role"))


def int_enum(type_: Type) -> str | None:
    """The enum, among those that became integers, that a value of this type may belong to."""
    return min(sdk_names(type_) & changes.INT_ENUMS.keys(), default=None)


def negated(test: str) -> str:
    """The opposite of a test, without a double negative."""
    match cst.parse_expression(f"({test})"):
        case cst.Name(value="True" | "False" as constant):
            return str(constant == "False")
        case cst.UnaryOperation(operator=cst.Not(), expression=cst.Call()):
            return test.removeprefix("not ")
        case cst.Comparison(comparisons=[cst.ComparisonTarget(cst.In())]) if (
            test.count(" in ") == 1
        ):
            return test.replace(" in ", " not in ")
        case cst.Comparison(comparisons=[cst.ComparisonTarget(cst.IsNot())]) if (
            test.count(" is not ") == 1
        ):
            return test.replace(" is not ", " is ")
        case cst.BooleanOperation() | cst.IfExp() | cst.Comparison() | cst.NamedExpr():
            return f"not ({test})"
    return f"not {test}"


def holds_repeated(type_: Type) -> bool:
    """Whether this may be one of a message's own lists or maps, which are not list or dict."""
    return bool(boxes(type_, "repeated", "map"))


def survey_servers(job: Job) -> Servers:
    return find_servers(job.facts)


def class_of(file: File, node: cst.BaseExpression) -> cst.BaseExpression | None:
    """The `x` of `type(x)` or `x.__class__`."""
    if isinstance(node, cst.Attribute) and node.attr.value == "__class__":
        return node.value
    is_type_call = isinstance(node, cst.Call) and file.facts.calls(node, "type")
    return argument(cst.ensure_type(node, cst.Call), 0) if is_type_call else None


def is_available(file: File, node: cst.BaseExpression, at: cst.CSTNode) -> bool:
    """Whether an expression from elsewhere means the same if it is evaluated at `at` instead."""
    index = file.index
    names = [n for n in find(node, cst.Name) if index.field(n) not in ("attr", "keyword")]
    if not names:
        return True
    if file.facts.path(node) != file.facts.path(at):
        return False
    scope = index.scope(at)
    if index.scope(node) is not scope:
        if _is_set_on_self_before(file, node, at):
            return True
        local = file.facts.scopes[index.scope(node)].names | file.facts.scopes[scope].names
        in_functions = not isinstance(scope, cst.Module) and not isinstance(
            index.scope(node), cst.Module
        )
        return in_functions and local.isdisjoint(name.value for name in names)
    first, last = sorted((index.order(index.statement(at)), index.order(node)))
    paths = [
        path
        for part in walk(node)
        if (path := path_of(part)) and index.field(part) not in ("attr", "keyword")
    ]
    return not any(
        first <= index.order(other) <= last
        and path_of(other) in paths
        and index.field(other) in ("target", "name")
        for other in walk(scope)
    )


def call_id(file: File, envelope: cst.BaseExpression) -> cst.BaseExpression | None:
    """The JSON-RPC id that a request or response was made with, if it can be said again here."""
    made = makers(file.facts, envelope)
    if len(made) != len(pick(file.facts.type_of(envelope), Sdk)) or len(made) != 1:
        return None
    value = argument(made[0], None, "id")
    return value if value and (made[0] is envelope or is_available(file, value, envelope)) else None


def _is_set_on_self_before(file: File, node: cst.BaseExpression, at: cst.CSTNode) -> bool:
    """Whether this is `self.x` in another method of the same class, and has a value by now."""
    index, path = file.index, path_of(node) or ""
    cls = index.enclosing(at, cst.ClassDef)
    if not path.startswith("self.") or not cls or cls is not index.enclosing(node, cst.ClassDef):
        return False
    stores = [
        n for n in find(cls, cst.Attribute) if path_of(n) == path and is_written(file.facts, n)
    ]
    if len(stores) != 1:
        return False
    setter = cst.ensure_type(index.scope(stores[0]), cst.FunctionDef)
    if setter is index.scope(at):
        return index.order(stores[0]) < index.order(index.statement(at))
    return setter.name.value == "__init__"


def constant_value(file: File, node: cst.CSTNode) -> str | None:
    """The 0.3 value of an expression such as `TaskState.working`."""
    if isinstance(node, cst.Attribute) and (enum := file.facts.symbol(node.value)):
        value = OLD[enum].members.get(node.attr.value)
        return str(value) if value else None
    return None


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
