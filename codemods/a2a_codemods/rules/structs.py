import libcst as cst

from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.fields import field_access
from a2a_codemods.analysis.syntax import argument, key_of, method_name, receiver, walk
from a2a_codemods.analysis.uses import (
    Use,
    is_logged,
    is_mutated,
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
    Instance,
    Json,
    Wire,
    pick,
    sdk_names,
)
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.job import Job
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.rules.common import has_field, holder, is_repeatable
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
    top: cst.CSTNode = node
    while (
        isinstance(parent := index.parent(top), cst.Subscript)
        and parent.value is top
        and key_of(parent)
    ):
        top = parent
    if top is not node and is_written(facts, top):
        statement = index.parent(top)
        return not isinstance(statement, cst.AugAssign) or facts.type_of(statement.value) in (
            NUMBER,
            STR,
        )
    if called := index.method_call_on(top):
        name, call = called
        return name in ("update", "append", "extend") and [arg.keyword for arg in call.args] == [
            None
        ]
    is_searched = (
        isinstance(getattr(index.parent(node), "operator", None), cst.In | cst.NotIn)
        and index.field(node) == "comparator"
    )
    return (
        is_searched
        or is_tested(facts, node)
        or is_written(facts, node)
        or facts.calls(index.call_taking(node), "len")
    )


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
        return f"{file.support(function)}({convert}) if {has_field(file, owner, access.name)} else None"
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


@RULE.on(cst.For, cst.ListComp, cst.GeneratorExp, cst.Call, cst.FormattedStringExpression)
def key_order(node: cst.CSTNode, file: File) -> None:
    facts = file.facts
    if isinstance(node, cst.Call):
        subject = argument(node, 0)
        if facts.calls(node, "json.dumps", "json.dump"):
            held = facts.contents(facts.type_of(subject))
            observed = bool(pick(held, Json)) and not argument(node, None, "sort_keys")
        else:
            looks = facts.calls(node, "list", "next", "iter") or method_name(node) == "join"
            shown = [arg.value for arg in node.args if is_shown(facts, arg.value)]
            observed = (looks and _has_ordered_keys(file, subject)) or any(
                _is_user_json(file, n, whole=True) for n in shown
            )
    elif isinstance(node, cst.FormattedStringExpression):
        observed = _is_user_json(file, node.expression, whole=True)
    else:
        observed = _has_ordered_keys(
            file, (node if isinstance(node, cst.For) else node.for_in).iter
        )  # type: ignore[attr-defined]
    if (
        observed
        and not is_logged(facts, node)
        and not facts.calls(
            file.index.call_taking(node), "sorted", "set", "sum", "any", "all", "len"
        )
    ):
        file.differs(node, "keys now come sorted, not in the order in which they were written")


def _has_ordered_keys(file: File, node: cst.BaseExpression | None) -> bool:
    if isinstance(node, cst.BooleanOperation):
        node = node.left
    if isinstance(node, cst.Call) and method_name(node) in ("items", "keys", "values"):
        owner = receiver(node)
        is_map = any(box.kind == "map" for box in pick(file.facts.type_of(owner), Box))
        return _is_user_json(file, owner, whole=False) and not is_map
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
    if pick(held, Instance) or any(OLD[name].kind == "model" for name in sdk_names(held)):
        file.manual(
            node, "metadata and data can now hold only JSON values; convert the objects in this"
        )
