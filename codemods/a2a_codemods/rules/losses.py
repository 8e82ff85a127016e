import re

import libcst as cst

from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.origins import assigned_value
from a2a_codemods.analysis.syntax import argument, key_of, method_name, receiver, text_of, walk
from a2a_codemods.analysis.uses import SPELLED_OUT, is_logged, is_shown
from a2a_codemods.analysis.values import STR, Box, Json, Sdk, Wire, boxes, has, pick, sdk_names
from a2a_codemods.idioms.finality import EVENT, note_if_auth_is_asked
from a2a_codemods.idioms.losses import ANY_KEY, TOP, losses, makes_all_its_messages
from a2a_codemods.idioms.output import is_printed
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.sdk import changes
from a2a_codemods.sdk.facts import OLD

RULE = Rule(
    id="losses",
    reason="""
        Protobuf keeps no key order, and cannot tell 2.0 from 2, or an empty string or list from
        none. Nothing can bring these back, so the places where they would show are marked.
    """,
    before="""
        from a2a.types import DataPart

        part = DataPart(data={"mean": 6 / 3})
        print(part.data["mean"])
    """,
    after="""
        from a2a.helpers import new_data_part

        from _a2a_support import plain

        part = new_data_part({"mean": 6 / 3})
        # TODO(a2a-migrate): losses behaviour differs: a float such as 2.0 now comes back as 2
        print(plain(part.data)["mean"])
    """,
)
_ORDER = "keys now come sorted, not in the order in which they were written"
_FLOAT = "a float such as 2.0 now comes back as 2"
_ORDER_FREE = ("sorted", "set", "sum", "any", "all", "len")


def _is_user_json(file: File, node: cst.CSTNode, *, whole: bool) -> bool:
    type_ = file.facts.type_of(node)
    if any(value.shape == "Json" for value in pick(type_, Wire)):
        return not whole
    return any(not (whole and value.nested) for value in pick(type_, Json))


def _note_order(file: File, node: cst.CSTNode) -> None:
    if file.facts.calls(file.index.call_taking(node), *_ORDER_FREE) or is_logged(file.facts, node):
        return
    lost = file.job.derive(losses)
    if lost.unsorted or lost.is_partial or not file.job.derive(makes_all_its_messages):
        file.differs(node, _ORDER)


@RULE.on(cst.For, cst.ListComp, cst.GeneratorExp, cst.DictComp)
def looped_keys(node: cst.For | cst.ListComp | cst.GeneratorExp | cst.DictComp, file: File) -> None:
    if isinstance(node, cst.DictComp) and not is_shown(file.facts, node):
        return
    if not _has_ordered_keys(file, (node if isinstance(node, cst.For) else node.for_in).iter):
        return
    if not isinstance(node, cst.For) or not _only_fills_dicts(file, node):
        _note_order(file, node)


def _only_fills_dicts(file: File, loop: cst.For) -> bool:
    """Whether a loop does what a dict comprehension would, beside logging."""
    facts, index = file.facts, file.index
    key = loop.target.elements[0].value if isinstance(loop.target, cst.Tuple) else loop.target
    for statement in (n for n in walk(loop.body) if isinstance(n, cst.BaseSmallStatement)):
        match statement:
            case cst.Assign(targets=[cst.AssignTarget(cst.Subscript(cst.Name() as table) as item)]):
                mentions = index.named(index.scope(loop), table.value)
                is_seen = any(is_shown(facts, m) or _is_listed(file, m) for m in mentions)
                if is_seen or not key.deep_equals(key_of(item) or item):
                    return False
            case cst.Expr() if is_logged(facts, statement.value):
                pass
            case cst.Continue() | cst.Pass():
                pass
            case _:
                return False
    return True


def _is_listed(file: File, table: cst.Name) -> bool:
    index = file.index
    return (
        bool(index.method_call_on(table) or index.call_taking(table))
        or index.field(table) == "iter"
    )


@RULE.on(cst.Call)
def listed_keys(node: cst.Call, file: File) -> None:
    is_listed = (
        file.facts.calls(node, "list", "tuple", "next", "iter") or method_name(node) == "join"
    )
    if is_listed and _has_ordered_keys(file, argument(node, 0)):
        _note_order(file, node)


def _has_ordered_keys(file: File, node: cst.BaseExpression | None) -> bool:
    if isinstance(node, cst.BooleanOperation):
        node = node.left
    if isinstance(node, cst.Call) and method_name(node) in ("items", "keys", "values"):
        return _is_user_json(file, receiver(node), whole=False)
    return node is not None and _is_user_json(file, node, whole=True)


def _key_read(facts: Facts, node: cst.BaseExpression) -> str | None:
    """The literal key under which a value was looked up."""
    match value := assigned_value(facts, node):
        case cst.Subscript():
            return text_of(key_of(value))
        case cst.Call() if method_name(value) in ("get", "pop"):
            return text_of(argument(value, 0))
    return None


def _dumped(facts: Facts, node: cst.BaseExpression) -> set[str]:
    """The models that a value is, or is a dump of."""
    held = facts.contents(facts.type_of(node))
    sources = [box.origin for box in boxes(held, "parsed")]
    if not isinstance(value := assigned_value(facts, node), SPELLED_OUT):
        sources.append(value)
    dumps = (
        s for s in sources if isinstance(s, cst.Call) and method_name(s) in changes.DUMP_METHODS
    )
    classes = sdk_names(held).union(*(facts.classes(receiver(dump)) for dump in dumps))
    return {name for name in classes if OLD[name].kind == "model"}


def _within(models: set[str], key: str | None) -> set[tuple[str, str]]:
    """The fields that these models hold at any depth, or only those below the ones named `key`."""
    found: set[tuple[str, str]] = set()
    pending = [(model, name) for model in models for name in OLD[model].fields]
    while pending:
        model, name = field = pending.pop()
        if field not in found:
            found.add(field)
            pending += _fields_of(model, name)
    if key is None:
        return found
    named = {(model, name) for model, name in found if OLD[model].field_named(key) == name}
    return named | _within({owner for field in named for owner, _ in _fields_of(*field)}, None)


def _fields_of(model: str, name: str) -> list[tuple[str, str]]:
    classes = re.findall(r"\w+", OLD[model].fields[name].type)
    return [
        (cls, inner) for cls in classes if OLD[cls].kind == "model" for inner in OLD[cls].fields
    ]


@RULE.on(cst.Arg, cst.FormattedStringExpression, anywhere=True)
def stored_dump(node: cst.Arg | cst.FormattedStringExpression, file: File) -> None:
    """A variable that holds a dump holds nothing of the SDK's, so `output` is not asked."""
    value = node.value if isinstance(node, cst.Arg) else node.expression
    lost = file.job.derive(losses)
    if (lost.unsorted or lost.floats or lost.empty) and not file.job.is_near(value):
        output(value, file)


@RULE.on(cst.BaseExpression)
def output(node: cst.BaseExpression, file: File) -> None:
    """A value that is printed, or is written as JSON."""
    facts = file.facts
    if not has(facts.type_of(node), Sdk, Json, Box) and not facts.type_of(node) >= STR:
        return
    call = file.index.call_taking(node)
    is_dumped = facts.calls(call, "json.dumps", "json.dump")
    if not is_dumped and (isinstance(node, SPELLED_OUT) or not is_printed(facts, node)):
        return
    if (
        is_logged(facts, node)
        or _is_for_debugging(file, node)
        or boxes(facts.type_of(node), "json")
    ):
        return
    keeps_order = not (call and argument(call, None, "sort_keys"))
    held = facts.contents(facts.type_of(node))
    if has(held, Json):
        _note_json(file, node, keeps_order=keeps_order, is_whole=is_dumped)
    elif models := _dumped(facts, node):
        # A dump that is only stored means the same in any order.
        is_seen = not is_dumped or (call is not None and is_printed(facts, call))
        if is_seen:
            _note_models(file, node, models, keeps_order=keeps_order)


def _is_for_debugging(file: File, node: cst.CSTNode) -> bool:
    """Whether this is in a repr or an exception's text, of data that arrives at run time."""
    function = file.index.enclosing(node, cst.FunctionDef)
    is_repr = function is not None and function.name.value == "__repr__"
    is_raised = file.index.enclosing(node, cst.Raise) is not None
    return (is_repr or is_raised) and not file.job.derive(makes_all_its_messages)


def _note_json(file: File, node: cst.BaseExpression, *, keeps_order: bool, is_whole: bool) -> None:
    lost, key = file.job.derive(losses), _key_read(file.facts, node)
    # A format such as `.2f` takes no dict, and prints 2 and 2.0 alike.
    shown = file.index.parent(node)
    if (
        isinstance(shown, cst.FormattedStringExpression)
        and shown.format_spec
        and not shown.conversion
    ):
        return
    if isinstance(node, cst.BinaryOperation) and not isinstance(node.operator, cst.Add | cst.BitOr):
        keeps_order = False
    if keeps_order and (is_whole or _is_user_json(file, node, whole=True)):
        _note_order(file, node)
    elif keeps_order and _may_be_under(key, lost.unsorted - {TOP}):
        file.differs(node, _ORDER)
    if _may_be_under(key, lost.floats):
        file.differs(node, _FLOAT)


def _may_be_under(key: str | None, keys: set[str]) -> bool:
    return bool(keys) and (key is None or key in keys or ANY_KEY in keys)


def _note_models(
    file: File, node: cst.BaseExpression, models: set[str], *, keeps_order: bool
) -> None:
    lost = file.job.derive(losses)
    is_piece = bool(boxes(file.facts.type_of(node), "parsed"))
    fields = _within(models, _key_read(file.facts, node) if is_piece else None)
    if any(OLD[model].fields[name].bare_type == changes.STRUCT_TYPE for model, name in fields):
        if keeps_order and lost.unsorted:
            file.differs(node, _ORDER)
        if lost.floats:
            file.differs(node, _FLOAT)
    if EVENT in sdk_names(file.facts.contents(file.facts.type_of(node))):
        note_if_auth_is_asked(file, node)
    for name in sorted({name for _, name in fields & lost.empty}):
        file.differs(node, f"an empty `{name}` now comes out as if it were not set")
