import re
from collections.abc import Sequence

import libcst as cst

from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.origins import reaching_stores
from a2a_codemods.analysis.syntax import Index
from a2a_codemods.idioms.motion import is_bound
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.rule import Rule

RULE = Rule(
    id="idle-variables",
    reason="A variable that held a part's `.root` or `.file` would only rename it, and is removed.",
    before="""
        from a2a.types import Part, TextPart

        def text(part: Part) -> str:
            inner = part.root
            return inner.text if isinstance(inner, TextPart) else ""
    """,
    after="""
        from a2a.types import Part

        def text(part: Part) -> str:
            return part.text if part.HasField("text") else ""
    """,
)

_RUN_LATER = (cst.FunctionDef, cst.ClassDef, cst.Lambda, cst.GeneratorExp)


class _Renamer(cst.CSTTransformer):
    def __init__(self, reads: list[cst.Name], name: str) -> None:
        self.reads = reads
        self.name = name

    def leave_Name(self, original_node: cst.Name, updated_node: cst.Name) -> cst.Name:
        is_read = original_node in self.reads
        return updated_node.with_changes(value=self.name) if is_read else updated_node


def _assignment(line: cst.CSTNode) -> tuple[cst.Name, cst.BaseExpression] | None:
    if type(line) is cst.SimpleStatementLine and not line.trailing_whitespace.comment:
        match line.body:
            case [cst.Assign([cst.AssignTarget(cst.Name() as target)], value)]:
                return target, value
    return None


@RULE.on(cst.IndentedBlock)
def block(node: cst.IndentedBlock, file: File) -> cst.IndentedBlock | None:
    idle = [line for line in node.body if _is_idle(file, line, node)]
    if not idle:
        return None
    result = file.with_children_rewritten(node)
    lines: list[cst.CSTNode] = list(result.body)
    # The last goes first, so that the lines before it are still those that the rules gave.
    for line in reversed([file.rewrite(line)[0] for line in idle]):
        if line in lines:
            at = lines.index(line)
            lines[at:] = _inlined(file, lines[at:], is_first=not at) or lines[at:]
    return result.with_changes(body=lines)


def _is_idle(file: File, line: cst.BaseStatement, within: cst.IndentedBlock) -> bool:
    """Whether a line has become `a = b`, between locals, and only its own block reads that `a`."""
    if not (before := _assignment(line)) or type(before[1]) is cst.Name:
        return False
    if not file.facts.classes(before[1]):
        return False
    results = file.rewrite(line)
    after = _assignment(results[0]) if len(results) == 1 else None
    if not after or type(source := after[1]) is not cst.Name:
        return False
    facts, index, target = file.facts, file.index, before[0]
    function, names = index.scope(line), {target.value, source.value}
    if type(function) is not cst.FunctionDef or type(index.parent(within)) is cst.ClassDef:
        return False
    is_shared = any(index.find(function, kind) for kind in (cst.Nonlocal, cst.Global))
    if is_shared or index.named(function, "locals") or not names <= facts.scopes[function].names:
        return False
    return not any(
        not index.order(line) < index.order(name) <= index.end(within)
        and _may_read(facts, name, target)
        for name in _variables(index, function, target.value)
    )


def _may_read(facts: Facts, name: cst.Name, store: cst.Name) -> bool:
    if is_bound(facts.index, name):
        statement = facts.index.parent(name)
        return isinstance(statement, cst.AugAssign | cst.Del)
    return store in reaching_stores(facts, name)


def _variables(index: Index, root: cst.CSTNode, spelling: str) -> list[cst.Name]:
    return [
        name
        for name in index.named(root, spelling)
        if index.field(name) not in ("attr", "keyword")
        and type(index.parent(name)) is not cst.MatchKeywordElement
    ]


def _inlined(file: File, lines: Sequence[cst.CSTNode], *, is_first: bool) -> list[cst.CSTNode]:
    """The migrated lines after `a = b`, with `b` for `a`; none if they might then differ."""
    line, *rest = lines
    if not rest or not (assigned := _assignment(line)):
        return []
    alias, source = assigned[0].value, cst.ensure_type(assigned[1], cst.Name).value
    index, body = Index(), cst.IndentedBlock([]).with_changes(body=rest)
    index.add(body)
    reads = _variables(index, body, alias)
    if any(is_bound(index, name) for name in (*reads, *_variables(index, body, source))):
        return []
    outers = (outer for read in reads for outer in index.lineage(read))
    if any(
        isinstance(outer, _RUN_LATER)
        or (isinstance(outer, cst.FormattedStringExpression) and outer.equal)
        for outer in outers
    ) or re.search(rf"#.*`{alias}\b", file.raw(body)):
        return []
    first, *others = cst.ensure_type(body.visit(_Renamer(reads, source)), cst.IndentedBlock).body
    above, own = getattr(line, "leading_lines", ()), getattr(first, "leading_lines", ())
    own = [each for each in own if each.comment or not (above or is_first)]
    return [first.with_changes(leading_lines=[*above, *own]), *others]
