import re

import libcst as cst

from a2a_codemods.analysis.fields import field_access
from a2a_codemods.analysis.syntax import is_name, path_of, text_of
from a2a_codemods.analysis.uses import is_tested
from a2a_codemods.idioms.classes import negated
from a2a_codemods.rewrite import layout
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.rule import Replacement, Rule

RULE = Rule(
    id="dead-branches",
    reason="A test that migration has made constant is removed, with the branch that it guarded.",
    before="""
        from a2a.types import Part

        def text(part: Part) -> str:
            return part.root.text if hasattr(part, "root") else ""
    """,
    after="""
        from a2a.types import Part

        def text(part: Part) -> str:
            return part.text
    """,
)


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
    match left_now:
        case cst.BooleanOperation(value, cst.Or(), cst.Name("None")) if not neutral:
            if left_now is not node.left and layout.is_atom(value):
                return f"{file.source(value, node)} or {file.operand(node.right)}"
    if (
        left_now is not node.left
        and is_tested(file.facts, node)
        and left_now.deep_equals(right_now)
    ):
        return file.code(node.left)
    return None


def _constant_text(file: File, hole: cst.FormattedStringExpression) -> str | None:
    if hole.conversion or hole.format_spec or hole.equal:
        return None
    value = file.rewritten(hole.expression)
    text = "None" if is_name(value, "None") else text_of(value) or ""
    return text if value is not hole.expression and re.fullmatch(r"[\w ./-]+", text) else None


@RULE.on(cst.FormattedStringExpression)
def fold_hole(node: cst.FormattedStringExpression, file: File) -> cst.FormattedStringText | None:
    text = _constant_text(file, node)
    return cst.FormattedStringText(text) if text else None


@RULE.on(cst.FormattedString)
def fold_string(node: cst.FormattedString, file: File) -> cst.SimpleString | None:
    holes = [part for part in node.parts if isinstance(part, cst.FormattedStringExpression)]
    if not holes or not all(_constant_text(file, hole) for hole in holes):
        return None
    text = "".join(map(file.raw, file.with_children_rewritten(node).parts))
    start = re.sub("[fF]", "", node.start)
    code = start + text.replace("{{", "{").replace("}}", "}") + node.end
    return cst.SimpleString(code, lpar=node.lpar, rpar=node.rpar)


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


def _guards_only_unwrapping(file: File, node: cst.If) -> bool:
    """Whether this is `if hasattr(part, "root"): part = part.root`, now with nothing to do."""
    match node.body.body:
        case [cst.SimpleStatementLine(body=[cst.Assign() as assignment])] if not node.orelse:
            is_probe = file.facts.calls(node.test, "hasattr", "isinstance")
            return is_probe and not file.rewrite(assignment)
    return False


def _only_ensures_a_list(file: File, node: cst.If) -> bool:
    """Whether this is `if task.history is None: task.history = []`. A message has all its lists."""
    match node.test, node.body.body:
        case (
            cst.Comparison(subject, [cst.ComparisonTarget(cst.Is(), cst.Name("None"))])
            | cst.UnaryOperation(cst.Not(), subject),
            [cst.SimpleStatementLine([cst.Assign([target], cst.List(elements=[]))])],
        ) if not node.orelse and path_of(subject) and path_of(subject) == path_of(target.target):
            access = field_access(file.facts, subject)
            has_comments = "#" in file.raw(node.body)
            return bool(access and access.on_message and access.new) and not has_comments
    return False


@RULE.on(cst.If)
def fold_statement(node: cst.If, file: File) -> Replacement:
    test = _settled(file, node.test)
    is_elif = file.index.field(node) == "orelse"
    if (
        test is None
        and not is_elif
        and (_guards_only_unwrapping(file, node) or _only_ensures_a_list(file, node))
    ):
        return list(node.leading_lines)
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


@RULE.on(cst.While)
def fold_loop(node: cst.While, file: File) -> Replacement:
    is_dead = _settled(file, node.test) is False and not node.orelse
    return list(node.leading_lines) if is_dead else None
