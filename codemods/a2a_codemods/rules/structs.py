import libcst as cst

from a2a_codemods.analysis.facts import Facts, Slot
from a2a_codemods.analysis.fields import field_access
from a2a_codemods.analysis.records import is_pydantic
from a2a_codemods.analysis.syntax import argument, key_of, keyed_values, path_of, walk
from a2a_codemods.analysis.uses import (
    Use,
    is_mutated,
    is_searched,
    is_tested,
    is_written,
    use_of,
)
from a2a_codemods.analysis.values import (
    FLOAT,
    FRACTION,
    KEYS,
    NONE,
    NOT_JSON,
    NUMBER,
    STR,
    Box,
    Function,
    Instance,
    Json,
    Unread,
    boxes,
    has,
    pick,
    sdk_names,
    union,
)
from a2a_codemods.idioms.fallbacks import import_with_fallback
from a2a_codemods.idioms.fields import assigned_field, has_field, holder
from a2a_codemods.idioms.losses import is_struct_slot, makes_all_its_messages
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
        and changes reach the message.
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
_DUMPED = Slot("", "", "BaseModel")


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
        return added in (NUMBER, FLOAT, FRACTION, STR)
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
        is_plain = import_with_fallback(file, node.func)
        return None if is_plain else f"{file.support('plain')}({file.rest(node)})"
    each = f"{file.support('editable')}(part.data.struct_value)"
    return f"[{each} for part in {file.operand(parts)} if {has_field(file, 'part', 'data')}]"


def _leaves(node: cst.BaseExpression) -> list[cst.BaseExpression]:
    """The values that are written out in a dict or a list, at any depth."""
    if not isinstance(node, cst.Dict | cst.List):
        return [node]
    return [leaf for element in node.elements for leaf in _leaves(element.value)]


def _own_models(file: File, node: cst.BaseExpression) -> list[cst.BaseExpression]:
    facts = file.facts

    def is_model(value: object) -> bool:
        return isinstance(value, Instance) and is_pydantic(facts, value.scope)

    items = (
        v for v in _leaves(node) if type(file.index.parent(v)) in (cst.DictElement, cst.Element)
    )
    types = {v: facts.type_of(v).difference(pick(facts.type_of(v), Unread)) for v in items}
    return [item for item, type_ in types.items() if type_ and all(map(is_model, type_))]


@RULE.on(cst.BaseExpression)
def dump(node: cst.BaseExpression, file: File) -> str | None:
    if file.facts.slots.get(node) is not _DUMPED:
        return None
    return f"{file.rest(node, atomic=True)}.model_dump(mode={file.text('json')})"


@RULE.on(cst.BaseExpression)
def write(node: cst.BaseExpression, file: File) -> None:
    facts = file.facts
    slot = facts.slots.get(node)
    if not slot or not is_struct_slot(slot):
        return
    held = facts.contents(facts.type_of(node))
    if models := _own_models(file, node):
        facts.slots.update(dict.fromkeys(models, _DUMPED))
        file.differs(node, "a model in this is now stored as its JSON, and is read back as a dict")
        held = facts.contents(union(facts.type_of(v) for v in _leaves(node) if v not in models))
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
    made = (value for d in displays for value in keyed_values(d).values())
    is_foreign = held >= NOT_JSON or boxes(held, "set") or any(facts.calls(v, "set") for v in made)
    if any(facts.read(table, KEYS) == NUMBER for table in boxes(held, "dict")):
        file.manual(node, "the keys of metadata and data must now be strings")
    rows = (row for row in boxes(held, "tuple") if isinstance(row.origin, cst.Tuple))
    if any(rows) and file.job.derive(makes_all_its_messages):
        file.differs(node, "a tuple in this is read back as a list")
    if (
        is_foreign
        or has(held, Instance, Function)
        or any(OLD[name].kind == "model" for name in sdk_names(held))
    ):
        file.manual(
            node, "metadata and data can now hold only JSON values; convert the objects in this"
        )


@RULE.on(cst.AugAssign)
def merge(node: cst.AugAssign, file: File) -> str | None:
    access = field_access(file.facts, node.target)
    if not access or not access.is_struct or not access.on_message:
        return None
    return f"{file.operand(node.target)}.update({file.code(node.value)})"


@RULE.on(cst.Assign)
def shared(node: cst.Assign, file: File) -> None:
    """Assigning one message's dict to another shared it. Each now has its own."""
    assigned, source = assigned_field(file, node), field_access(file.facts, node.value)
    if not assigned or not assigned[1].is_struct or not source or not source.is_struct:
        return
    paths = {path_of(assigned[0]), path_of(node.value)}
    changed = (read for read in file.job.derive(changed_origins) if path_of(read) in paths)
    if any(read in file.index.find(file.index.scope(node), cst.Attribute) for read in changed):
        file.differs(node, "this is copied now, so a change to one no longer reaches the other")
