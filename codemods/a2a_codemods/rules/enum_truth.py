import libcst as cst

from a2a_codemods.analysis.syntax import argument, is_name, text_of
from a2a_codemods.analysis.uses import is_tested
from a2a_codemods.analysis.values import NONE, RETURNS, Function, Sdk, Type, pick, union
from a2a_codemods.idioms.enums import constant_value, is_ambiguous
from a2a_codemods.idioms.motion import is_repeatable
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.job import Job
from a2a_codemods.rewrite.rule import Rule

RULE = Rule(
    id="enum-truth",
    reason="Every state used to be true. The former `unknown` is now 0, which is false.",
    before="""
        from a2a.types import TaskState

        def is_given(state: TaskState | None) -> bool:
            return True if state else False
    """,
    after="""
        from a2a.types import TaskState

        def is_given(state: TaskState | None) -> bool:
            return True if state is not None else False
    """,
)

_STATE = Sdk("TaskState")
_FILTERS = ("filter", "itertools.filterfalse", "itertools.takewhile", "itertools.dropwhile")
_NOW_FALSE = "the `unknown` state is now 0, which is false; test for None instead"


def _names_unknown(job: Job) -> bool:
    facts = job.facts
    return any(text_of(text) == "unknown" for text in facts.everywhere(cst.SimpleString)) or any(
        facts.index.named(module.tree, "unknown") for module in facts.modules.values()
    )


def _is_state(type_: Type) -> bool:
    return type_ - NONE == {_STATE}


def _is_at_risk(file: File, type_: Type) -> bool:
    """Among other values, a state is worth the longer test only where `unknown` is in use."""
    if _STATE not in type_ or is_ambiguous(type_):
        return False
    return _is_state(type_) or file.job.derive(_names_unknown)


@RULE.on(cst.Name, cst.Attribute, cst.Subscript, cst.Call, cst.Await, cst.NamedExpr, cst.IfExp)
def tested(node: cst.BaseExpression, file: File) -> str | None:
    type_ = file.facts.type_of(node)
    if _STATE not in type_ or not is_tested(file.facts, node) or not _is_at_risk(file, type_):
        return None
    if _is_state(type_):
        return f"{file.rest(node, atomic=True)} is not None"
    return f"{file.support('state_text')}({file.rest(node)})"


@RULE.on(cst.BooleanOperation)
def chosen(node: cst.BooleanOperation, file: File) -> str | None:
    """`state or default`, and `state and value`."""
    facts, state = file.facts, node.left
    type_, is_or = facts.type_of(state), isinstance(node.operator, cst.Or)
    if _STATE not in type_ or is_tested(facts, node) or not _is_at_risk(file, type_):
        return None
    if is_or and constant_value(file, node.right) == "unknown":
        return None
    if not _is_state(type_) or not is_repeatable(state):
        if file.job.derive(_names_unknown):
            file.differs(node, _NOW_FALSE)
        return None
    code, other = file.operand(state), file.operand(node.right)
    # Where text is wanted the state has been converted, and is true again.
    if code.startswith(("state_text(", "shown_state(")):
        return None
    body, orelse = (code, other) if is_or else (other, "None")
    return f"{body} if {code} is not None else {orelse}"


@RULE.on(cst.Call)
def filtered(node: cst.Call, file: File) -> str | None:
    facts = file.facts
    if not facts.calls(node, "any", "all", *_FILTERS) or not (first := argument(node, 0)):
        return None
    if facts.calls(node, "any", "all"):
        is_written_out = isinstance(first, cst.GeneratorExp | cst.ListComp | cst.SetComp)
        if is_written_out or not _is_at_risk(file, facts.iterate(facts.type_of(first))):
            return None
        return f"{file.code(node.func)}(map({file.support('state_text')}, {file.code(first)}))"
    if (items := argument(node, 1)) and (is_name(first, "None") or facts.external(first) == "bool"):
        if not _is_at_risk(file, facts.iterate(facts.type_of(items))):
            return None
        return file.call(file.code(node.func), file.support("state_text"), file.code(items))
    answers = union(facts.read(f.scope, RETURNS) for f in pick(facts.type_of(first), Function))
    if _is_at_risk(file, answers):
        file.differs(node, _NOW_FALSE)
    return None
