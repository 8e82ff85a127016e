import libcst as cst

from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.library import WIDEST_ROW
from a2a_codemods.analysis.syntax import argument, items_of, method_name, receiver
from a2a_codemods.analysis.values import (
    RETURNS,
    UNKNOWN,
    Function,
    Instance,
    Type,
    boxes,
    pick,
    union,
)
from a2a_codemods.idioms.enums import enum_function, int_enum, is_ambiguous
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.rule import Rule

RULE = Rule(
    id="enum-order",
    reason="States and roles used to sort by their text, and would now sort by their number.",
    before="""
        from a2a.types import Task

        def by_state(tasks: list[Task]) -> list[Task]:
            return sorted(tasks, key=lambda task: task.status.state)
    """,
    after="""
        from a2a.types import Task

        from _a2a_support import state_text

        def by_state(tasks: list[Task]) -> list[Task]:
            return sorted(tasks, key=lambda task: state_text(task.status.state))
    """,
)

_INEQUALITIES = (cst.LessThan, cst.LessThanEqual, cst.GreaterThan, cst.GreaterThanEqual)
_BY_NUMBER = "states and roles now sort by number; compare their text"


@RULE.on(cst.Call)
def ordering(node: cst.Call, file: File) -> cst.Call | None:
    facts = file.facts
    if not (items := _ordered_items(facts, node)):
        return None
    key = argument(node, None, "key")
    if isinstance(key, cst.Lambda):
        compared = facts.type_of(key.body)
    else:
        compared = _key_result(facts, key) if key else items
    if not _holds_enum(facts, compared):
        return None
    if not (code := _text_key(file, key, compared)):
        file.differs(node, _BY_NUMBER)
        return None
    call = file.with_children_rewritten(node)
    (new,) = cst.ensure_type(cst.parse_expression(f"f(key={code})"), cst.Call).args
    if key:
        pairs = zip(node.args, call.args, strict=True)
        args = [
            arg.with_changes(value=new.value) if was.value is key else arg for was, arg in pairs
        ]
    else:
        args = [*map(_enclosed, call.args), new]
    return call.with_changes(args=args)


def _enclosed(arg: cst.Arg) -> cst.Arg:
    """A generator needs parentheses of its own once it is not the only argument."""
    if isinstance(arg.value, cst.GeneratorExp) and not arg.value.lpar:
        value = arg.value.with_changes(lpar=[cst.LeftParen()], rpar=[cst.RightParen()])
        return cst.Arg(value)
    return arg


def _ordered_items(facts: Facts, call: cst.Call) -> Type:
    given = [facts.type_of(arg.value) for arg in call.args if not arg.keyword]
    if method_name(call) == "sort":
        return facts.iterate(facts.type_of(receiver(call)))
    if given and facts.calls(call, "heapq.nsmallest", "heapq.nlargest"):
        return facts.iterate(given[-1])
    if facts.calls(call, "sorted", "min", "max"):
        return facts.iterate(given[0]) if len(given) == 1 else union(given)
    return UNKNOWN


def _key_result(facts: Facts, key: cst.BaseExpression) -> Type:
    type_ = facts.type_of(key)
    holders = [*(function.scope for function in pick(type_, Function)), *boxes(type_, "getter")]
    return union(facts.read(holder, RETURNS) for holder in holders)


def _holds_enum(facts: Facts, compared: Type) -> bool:
    """A record without a `__lt__` of its own is compared field by field."""
    records = (own.scope for own in pick(compared, Instance) if "__lt__" not in own.scope.names)
    fields = union(facts.read(scope, name) for scope in records for name in scope.names)
    return int_enum(facts.contents(compared) | fields) is not None


def _text_key(file: File, key: cst.BaseExpression | None, compared: Type) -> str | None:
    """A key function that gives the text in place of each member."""
    if isinstance(key, cst.Lambda):
        columns = items_of(key.body) or [key.body]
        texts = [_as_text(file, file.code(c), file.facts.type_of(c)) for c in columns]
        if None in texts:
            return None
        body = ", ".join(map(str, texts))
        return f"lambda {file.raw(key.params)}: {f'({body})' if len(texts) > 1 else body}"
    if (enum := int_enum(compared)) and not key and not is_ambiguous(compared):
        return enum_function(file, enum, "{}_text")
    row = file.names.unused("entry")
    text = _as_text(file, f"{file.operand(key)}({row})" if key else row, compared)
    return text and f"lambda {row}: {text}"


def _as_text(file: File, code: str, type_: Type) -> str | None:
    """The value, or a row of values, with text for members. None if that cannot be spelled."""
    facts = file.facts
    if not _holds_enum(facts, type_):
        return code
    if enum := int_enum(type_):
        return None if is_ambiguous(type_) else f"{enum_function(file, enum, '{}_text')}({code})"
    rows = boxes(type_, "tuple", "list")
    columns = [union(facts.read(row, at) for row in rows) for at in range(WIDEST_ROW)]
    width = max((at + 1 for at, held in enumerate(columns) if _holds_enum(facts, held)), default=0)
    cells = [_as_text(file, f"{code}[{at}]", columns[at]) for at in range(width)]
    if not cells or None in cells:
        return None
    return f"({', '.join(map(str, cells))}, *{code}[{width}:])"


@RULE.on(cst.Comparison)
def inequality(node: cst.Comparison, file: File) -> str | None:
    facts, targets = file.facts, node.comparisons
    sides = [node.left, *(target.comparator for target in targets)]
    if not all(isinstance(target.operator, _INEQUALITIES) for target in targets) or not all(
        _holds_enum(facts, facts.type_of(side)) for side in sides
    ):
        return None
    if any(is_ambiguous(facts.type_of(s)) or not int_enum(facts.type_of(s)) for s in sides):
        file.differs(node, _BY_NUMBER)
        return None
    operators = ["", *(file.raw(target.operator) for target in targets)]
    return "".join(
        f"{operator}{_as_text(file, file.code(side), facts.type_of(side))}"
        for operator, side in zip(operators, sides, strict=True)
    )
