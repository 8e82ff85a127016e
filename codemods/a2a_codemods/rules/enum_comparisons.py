import libcst as cst

from a2a_codemods.analysis.certainty import is_certain
from a2a_codemods.analysis.facts import Slot
from a2a_codemods.analysis.syntax import items_of, text_of
from a2a_codemods.analysis.uses import is_searched
from a2a_codemods.analysis.values import ANYTHING, FOREIGN, NONE, STR, Sdk, Type, is_vague
from a2a_codemods.idioms.enums import constant_value, enum_function, int_enum, is_ambiguous
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.sdk.facts import OLD

RULE = Rule(
    id="enum-comparisons",
    reason="""
        A state or role no longer equals any string. A literal becomes the member that it names,
        and where the other side could be either, both are compared as text.
    """,
    before="""
        from a2a.types import Task

        def is_done(task: Task) -> bool:
            return task.status.state == "completed"
    """,
    after="""
        from a2a.types import Task, TaskState

        def is_done(task: Task) -> bool:
            return task.status.state == TaskState.TASK_STATE_COMPLETED
    """,
)


def _without_value(
    file: File, node: cst.BaseExpression, literals: list[cst.BaseExpression]
) -> cst.BaseExpression:
    # A member's name is its value, unless that has two words.
    are_words = all((text_of(literal) or "").isalpha() for literal in literals)
    if isinstance(node, cst.Attribute) and node.attr.value in ("value", *["name"] * are_words):
        return node.value if int_enum(file.facts.type_of(node.value)) else node
    return node


@RULE.on(cst.Comparison)
def with_literals(node: cst.Comparison, file: File) -> str | None:
    """`state == "completed"`, `state.value in ("a", "b")` and `states == ["a", "b"]`."""
    if len(node.comparisons) > 1:
        return None
    target = node.comparisons[0]
    for subject, other in ((node.left, target.comparator), (target.comparator, node.left)):
        literals = items_of(other) or [other]
        spelled, subject = subject, _without_value(file, subject, literals)
        type_ = file.facts.type_of(subject)
        held = (file.facts.iterate(type_) or type_) - NONE - ANYTHING
        enum = int_enum(held)
        if not enum or len(held) > 1 or not any(map(text_of, literals)):
            continue
        may_be_text = spelled is subject and Sdk(enum) in type_ and all(map(text_of, literals))
        if may_be_text and not is_certain(file.facts, subject):
            continue
        values = [text_of(literal) or constant_value(file, literal) for literal in literals]
        if all(value in OLD[enum].members.values() for value in values):
            for literal in filter(text_of, literals):
                file.facts.slots[literal] = Slot(enum, "value", enum)
            file.settled.add(subject)
            sides = [file.operand(subject), file.operand(other)]
            left, right = sides if other is target.comparator else sides[::-1]
            return f"{left}{file.raw(target.operator)}{right}"
    return None


@RULE.on(cst.Comparison)
def with_unknown(node: cst.Comparison, file: File) -> str | None:
    facts, target = file.facts, node.comparisons[0]
    if len(node.comparisons) > 1 or isinstance(target.operator, cst.Is | cst.IsNot):
        return None
    left, right = node.left, target.comparator
    is_search = is_searched(facts, right) and facts.type_of(right) != STR
    candidates = facts.iterate(facts.type_of(right)) if is_search else facts.type_of(right)
    enum = _meets_unknown(file, left, candidates)
    if not enum and not is_search:
        enum = _meets_unknown(file, right, facts.type_of(left))
    if not enum:
        return None
    text = enum_function(file, enum, "{}_text")
    other = f"map({text}, {file.code(right)})" if is_search else f"{text}({file.code(right)})"
    return f"{text}({file.code(left)}){file.raw(target.operator)}{other}"


def _meets_unknown(file: File, node: cst.BaseExpression, other: Type) -> str | None:
    """The enum of a value that is compared with who knows what. A member likely meets its like."""
    type_ = file.facts.type_of(node)
    is_unknown = is_vague(other - FOREIGN) and other != NONE
    is_variable = not constant_value(file, node) and not is_ambiguous(type_)
    return int_enum(type_) if is_unknown and is_variable else None


@RULE.on(cst.BinaryOperation)
def set_operation(node: cst.BinaryOperation, file: File) -> None:
    """`states & {"failed", "rejected"}`."""
    for subject, other in ((node.left, node.right), (node.right, node.left)):
        enum = int_enum(file.facts.iterate(file.facts.type_of(subject)))
        if enum and isinstance(other, cst.Set):
            for literal in items_of(other) or ():
                if text_of(literal) in OLD[enum].members.values():
                    file.facts.slots[literal] = Slot(enum, "value", enum)
