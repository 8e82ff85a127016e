import libcst as cst

from a2a_codemods.analysis.calls import TYPE_ADAPTERS
from a2a_codemods.analysis.syntax import argument, find, method_name, path_of, text_of
from a2a_codemods.analysis.values import External, pick, sdk_names, union
from a2a_codemods.idioms.old_json import is_convertible
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.sdk import changes
from a2a_codemods.sdk.facts import OLD

RULE = Rule(
    id="pydantic-fields",
    reason="""
        pydantic and FastAPI cannot describe a protobuf message, and fail at import. An annotation
        teaches them to, and keeps the model's JSON as it was.
    """,
    before="""
        from a2a.types import Task
        from pydantic import BaseModel

        class Record(BaseModel):
            task: Task | None = None
    """,
    after="""
        from typing import Annotated

        from a2a.types import Task
        from pydantic import BaseModel

        from _a2a_support import V03Json

        class Record(BaseModel):
            task: Annotated[Task, V03Json] | None = None
    """,
)

_ROUTE_DECORATORS = {"get", "post", "put", "patch", "delete", "api_route"}
_MODEL_BASES = ("pydantic", "sqlmodel")


def is_validated(file: File, annotation: cst.Annotation) -> bool:
    facts, owner = file.facts, file.index.parent(annotation)
    if isinstance(owner, cst.AnnAssign):
        cls = facts.scopes.get(file.index.parent(file.index.parent(file.index.parent(owner))))
        if not cls or not cls.is_class or (path_of(owner.target) or "").startswith("_"):
            return False
        decorators = cst.ensure_type(cls.node, cst.ClassDef).decorators
        marks = facts.bases(cls) | union(facts.type_of(d.decorator) for d in decorators)
        return any(value.dotted.startswith(_MODEL_BASES) for value in pick(marks, External))
    function = file.index.enclosing(owner, cst.FunctionDef)
    return function is not None and any(
        method_name(d.decorator) in _ROUTE_DECORATORS
        and (text_of(argument(cst.ensure_type(d.decorator, cst.Call), 0)) or "").startswith("/")
        for d in function.decorators
    )


def is_adapted(file: File, node: cst.BaseExpression) -> bool:
    return file.facts.calls(file.index.enclosing(node, cst.Call), *TYPE_ADAPTERS)


@RULE.on(cst.Call)
def adapted_alias(node: cst.Call, file: File) -> None:
    """An alias has other users, so the classes in it are not annotated."""
    facts = file.facts
    for name in find(node, cst.Name) if facts.calls(node, *TYPE_ADAPTERS) else ():
        if sdk_names(facts.contents(facts.type_of(name))):
            file.manual(
                node, f"pydantic cannot validate `{name.value}`; spell out its classes here"
            )


@RULE.on(cst.Name, cst.Attribute)
def field_type(node: cst.BaseExpression, file: File) -> str | None:
    model = file.facts.symbol(node)
    if not model or (OLD[model].kind != "model" and model not in changes.INT_ENUMS):
        return None
    annotation = file.index.enclosing(node, cst.Annotation)
    is_checked = is_validated(file, annotation) if annotation else is_adapted(file, node)
    if not is_checked or isinstance(file.index.parent(node), cst.Attribute):
        return None
    forms = (outer.value for outer in file.index.lineage(node) if isinstance(outer, cst.Subscript))
    if any(file.facts.external(form).endswith("Callable") for form in forms):
        return None
    if model in changes.INT_ENUMS:
        return file.support("StateField" if model == "TaskState" else "RoleField")
    if not (changes.is_message(model) and is_convertible(model) and model not in changes.ENVELOPES):
        file.manual(
            node, f"pydantic cannot validate what {model} has become; use a model of your own"
        )
        return None
    code = f"{file.imported('typing', 'Annotated')}[{file.rest(node)}, {file.support('V03Json')}]"
    if annotation and isinstance(file.index.parent(annotation), cst.Param):
        file.differs(node, "this endpoint still takes 0.3 JSON; callers on 1.0 send another shape")
        return f"{code[:-1]}, {file.imported('fastapi', 'Body')}()]"
    return code
