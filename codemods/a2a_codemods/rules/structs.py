import libcst as cst

from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.fields import field_access
from a2a_codemods.analysis.syntax import argument, key_of, method_name, receiver, walk
from a2a_codemods.analysis.uses import (
    Use,
    is_logged,
    is_mutated,
    is_searched,
    is_shown,
    is_tested,
    is_written,
    use_of,
)
from a2a_codemods.analysis.values import (
    NONE,
    NUMBER,
    STR,
    Box,
    Function,
    Instance,
    Json,
    Wire,
    has,
    pick,
    sdk_names,
)
from a2a_codemods.idioms.fields import has_field, holder
from a2a_codemods.idioms.motion import is_repeatable
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.job import Job
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.sdk import changes
from a2a_codemods.sdk.facts import OLD

RULE = Rule(
    id="structs",
    reason="""
        `metadata` and `data` were dicts and are now protobuf structs, which have no `.get`, raise
        ValueError for a missing key, and hold every number as a float. Reads go through `plain`,
        and changes reach the message. Key order is lost either way.
    """,
    before="""
        from a2a.types import Message

        def retry(message: Message) -> None:
            message.metadata["attempt"] = message.metadata.get("attempt", 0) + 1
    """,
    after="""
        from a2a.types import Message

        from _a2a_support import plain

        def retry(message: Message) -> None:
            message.metadata["attempt"] = plain(message.metadata).get("attempt", 0) + 1
    """,
)

_EXACT_INTEGERS = 2**53
_ORDER_FREE = ("sorted", "set", "sum", "any", "all", "len")


def changed_origins(job: Job) -> set[cst.CSTNode]:
    """The reads of a struct whose result the program goes on to change."""
    facts = job.facts
    return {
        value.origin
        for node, type_ in job.typed()
        for value in pick(type_, Json)
        if _is_changed(facts, node, value)
    }


def _is_changed(facts: Facts, node: cst.CSTNode, value: Json) -> bool:
    is_merged_into = isinstance(facts.index.parent(node), cst.AugAssign) and is_written(facts, node)
    return is_mutated(facts, node) or (is_merged_into and not value.nested)


def _works_on_a_struct(file: File, node: cst.BaseExpression) -> bool:
    """Whether a struct takes this use as a dict did, so that it needs no converting."""
    facts, index = file.facts, file.index
    item: cst.CSTNode = node
    while isinstance(outer := index.parent(item), cst.Subscript) and key_of(outer):
        item = outer
    if is_written(facts, node):
        return True
    if is_written(facts, item):
        statement = index.parent(item)
        added = facts.type_of(statement.value) if isinstance(statement, cst.AugAssign) else NUMBER
        return added in (NUMBER, STR)
    if called := index.method_call_on(item):
        name, call = called
        return name in ("update", "append", "extend") and [a.keyword for a in call.args] == [None]
    is_measured = facts.calls(index.call_taking(node), "len")
    return is_measured or is_searched(facts, node) or is_tested(facts, node)


@RULE.on(cst.Attribute)
def read(node: cst.Attribute, file: File) -> str | None:
    access = field_access(file.facts, node)
    if not access or not access.is_struct or not changes.holds_structs(access.owner):
        return None
    origins = {value.origin for value in pick(file.facts.type_of(node), Json)}
    is_changed = not origins.isdisjoint(file.job.derive(changed_origins))
    if access.owner == "RequestContext":
        if is_changed:
            file.differs(
                node, "`context.metadata` is now a fresh copy each time, so changes are lost"
            )
        code = f"{file.operand(node.value)}.metadata"
        return code if _works_on_a_struct(file, node) else f"{file.support('plain')}({code})"
    if not access.new:
        return None
    owner = holder(file, node, access)
    code = f"{owner}.{access.name}"
    struct = f"{code}.struct_value" if access.name == "data" else code
    if _works_on_a_struct(file, node):
        return struct
    function, convert = ("editable", struct) if is_changed else ("plain", code)
    use = use_of(file.facts, node)
    if not file.facts.type_of(node) >= NONE or use in (Use.INSPECTED, Use.DEFAULTED):
        return f"{file.support(function)}({convert})"
    if is_repeatable(node.value):
        is_set = has_field(file, owner, access.name)
        return f"{file.support(function)}({convert}) if {is_set} else None"
    return (
        f"{file.support(function)}({file.support('optional')}({owner}, {file.text(access.name)}))"
    )


@RULE.on(cst.Call)
def data_parts(node: cst.Call, file: File) -> str | None:
    if file.facts.symbol(node.func) != "get_data_parts" or not (
        parts := argument(node, 0, "parts")
    ):
        return None
    if node not in file.job.derive(changed_origins):
        return f"{file.support('plain')}({file.rest(node)})"
    each = f"{file.support('editable')}(part.data.struct_value)"
    return f"[{each} for part in {file.operand(parts)} if {has_field(file, 'part', 'data')}]"


def _is_user_json(file: File, node: cst.CSTNode, *, whole: bool) -> bool:
    type_ = file.facts.type_of(node)
    if any(value.shape == "Json" for value in pick(type_, Wire)):
        return not whole
    return any(not (whole and value.nested) for value in pick(type_, Json))


def _note_order(file: File, node: cst.CSTNode) -> None:
    is_order_free = file.facts.calls(file.index.call_taking(node), *_ORDER_FREE)
    if not is_order_free and not is_logged(file.facts, node):
        file.differs(node, "keys now come sorted, not in the order in which they were written")


@RULE.on(cst.For, cst.ListComp, cst.GeneratorExp)
def looped_keys(node: cst.For | cst.ListComp | cst.GeneratorExp, file: File) -> None:
    if _has_ordered_keys(file, (node if isinstance(node, cst.For) else node.for_in).iter):
        _note_order(file, node)


@RULE.on(cst.Call)
def listed_keys(node: cst.Call, file: File) -> None:
    facts, subject = file.facts, argument(node, 0)
    if facts.calls(node, "json.dumps", "json.dump"):
        held = facts.contents(facts.type_of(subject))
        is_observed = has(held, Json) and not argument(node, None, "sort_keys")
    elif facts.calls(node, "list", "next", "iter") or method_name(node) == "join":
        is_observed = _has_ordered_keys(file, subject)
    else:
        shown = (arg.value for arg in node.args if is_shown(facts, arg.value))
        is_observed = any(_is_user_json(file, value, whole=True) for value in shown)
    if is_observed:
        _note_order(file, node)


@RULE.on(cst.FormattedStringExpression)
def formatted_keys(node: cst.FormattedStringExpression, file: File) -> None:
    if _is_user_json(file, node.expression, whole=True):
        _note_order(file, node)


def _has_ordered_keys(file: File, node: cst.BaseExpression | None) -> bool:
    if isinstance(node, cst.BooleanOperation):
        node = node.left
    if isinstance(node, cst.Call) and method_name(node) in ("items", "keys", "values"):
        return _is_user_json(file, receiver(node), whole=False)
    return node is not None and _is_user_json(file, node, whole=True)


@RULE.on(cst.BaseExpression)
def write(node: cst.BaseExpression, file: File) -> None:
    facts = file.facts
    slot = facts.slots.get(node)
    if (
        not slot
        or changes.STRUCT_TYPE not in slot.type
        or slot.name == "http_kwargs"
        or slot.owner in ("A2ACardResolver", "ClientFactory")
    ):
        return
    held = facts.contents(facts.type_of(node))
    displays = [
        box.origin for box in pick(held, Box) if isinstance(box.origin, cst.Dict | cst.List)
    ]
    numbers = [
        found.evaluated_value
        for display in displays
        for found in walk(display)
        if isinstance(found, cst.Integer | cst.Float)
    ]
    if any(number > _EXACT_INTEGERS for number in numbers if isinstance(number, int)):
        file.differs(node, "an integer above 2**53 is rounded here; send it as a string")
    elif any(number.is_integer() for number in numbers if isinstance(number, float)):
        file.differs(node, "a float such as 2.0 cannot be told from 2 here, and is read back as 2")
    if has(held, Instance, Function) or any(OLD[name].kind == "model" for name in sdk_names(held)):
        file.manual(
            node, "metadata and data can now hold only JSON values; convert the objects in this"
        )


@RULE.on(cst.AugAssign)
def merge(node: cst.AugAssign, file: File) -> str | None:
    access = field_access(file.facts, node.target)
    if not access or not access.is_struct or not access.on_message:
        return None
    return f"{file.operand(node.target)}.update({file.code(node.value)})"
