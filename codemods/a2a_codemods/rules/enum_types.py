import libcst as cst

from a2a_codemods.analysis.values import External
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.rules.pydantic_fields import is_adapted
from a2a_codemods.sdk import changes

RULE = Rule(
    id="enum-types",
    reason="""
        At run time `TaskState` and `Role` are no longer classes. `str | TaskState` raises, and on
        Python 3.10 so do `Optional[TaskState]` and a `NamedTuple` field. Such an annotation is
        quoted, and an alias says `int`.
    """,
    before="""
        from a2a.types import TaskState

        def is_done(state: None | TaskState) -> bool:
            return state == TaskState.completed
    """,
    after="""
        from a2a.types import TaskState

        def is_done(state: "None | TaskState") -> bool:
            return state == TaskState.TASK_STATE_COMPLETED
    """,
)
_CHECKED_BASES = {External("typing.NamedTuple"), External("typing.TypedDict")}


def _is_refused(file: File, node: cst.BaseExpression) -> bool:
    """Whether this names one of the enums in a place that takes only a real class."""
    facts, (parent, field, _) = file.facts, file.index.places[node]
    if facts.symbol(node) not in changes.INT_ENUMS:
        return False
    if isinstance(parent, cst.BinaryOperation):
        return field == "right"
    if isinstance(parent, cst.Index):
        generic = cst.ensure_type(file.index.parent(file.index.parent(parent)), cst.Subscript)
        return facts.external(generic.value).startswith("typing")
    if isinstance(parent, cst.Annotation) and isinstance(file.index.parent(parent), cst.AnnAssign):
        cls = file.index.enclosing(parent, cst.ClassDef)
        return cls is not None and not _CHECKED_BASES.isdisjoint(facts.bases(facts.scopes[cls]))
    return False


def _is_evaluated(file: File, node: cst.Annotation) -> bool:
    if any(b.imported[:2] == ("__future__", "annotations") for b in file.names.bindings):
        return False
    owners = (n for n in file.index.lineage(node) if isinstance(n, cst.FunctionDef | cst.ClassDef))
    is_variable = isinstance(file.index.parent(node), cst.AnnAssign)
    return not is_variable or not isinstance(next(owners, None), cst.FunctionDef)


@RULE.on(cst.Annotation)
def annotation(node: cst.Annotation, file: File) -> cst.Annotation | None:
    names = (*file.index.find(node, cst.Name), *file.index.find(node, cst.Attribute))
    refused = [name for name in names if _is_refused(file, name)]
    # A pydantic field gets a type of its own instead.
    if not any(file.rewritten(name).deep_equals(name) for name in refused):
        return None
    if not _is_evaluated(file, node):
        return None
    code = file.code(node.annotation)
    quotes = [file.text("")[0], '"', "'"] if "\n" not in code else []
    quote = next((mark for mark in quotes if mark not in code), '"""')
    return node.with_changes(annotation=cst.SimpleString(f"{quote}{code}{quote}"))


@RULE.on(cst.Name, cst.Attribute)
def in_alias(node: cst.BaseExpression, file: File) -> str | None:
    if not _is_refused(file, node) or file.index.in_annotation(node):
        return None
    return None if is_adapted(file, node) else "int"
