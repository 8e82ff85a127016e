import libcst as cst

from a2a_codemods.analysis.annotations import literal_choices
from a2a_codemods.analysis.calls import TYPE_ADAPTERS
from a2a_codemods.analysis.records import is_pydantic, record_fields
from a2a_codemods.analysis.servers import DEPENDS, is_endpoint
from a2a_codemods.analysis.syntax import argument, keyed_values, path_of, text_of
from a2a_codemods.analysis.values import Class, boxes, pick, sdk_names, union
from a2a_codemods.idioms.enums import int_enum, is_ambiguous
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

_MODEL_MAKERS = ("pydantic.create_model", "pydantic.main.create_model")


def is_validated(file: File, annotation: cst.Annotation) -> bool:
    facts, owner = file.facts, file.index.parent(annotation)
    if isinstance(owner, cst.AnnAssign):
        cls = facts.scopes.get(file.index.parent(file.index.parent(file.index.parent(owner))))
        if not cls or not cls.is_class or (path_of(owner.target) or "").startswith("_"):
            return False
        return is_pydantic(facts, cls)
    function = file.index.enclosing(owner, cst.FunctionDef)
    if not function or not is_endpoint(facts, function):
        return is_in_validated_call(file, annotation)
    if owner is function:
        # What a dependency gives is not validated, there or where it is taken.
        return bool(function.decorators)
    return not any(file.index.named(owner, name) for name in DEPENDS)


def is_in_validated_call(file: File, annotation: cst.Annotation) -> bool:
    function = file.index.enclosing(annotation, cst.FunctionDef)
    for decorator in (each.decorator for each in function.decorators) if function else ():
        maker = file.facts.external(getattr(decorator, "func", decorator))
        if maker.startswith("pydantic") and maker.endswith(("validate_call", "validate_arguments")):
            checks_result = "validate_return" in keyed_values(decorator)
            return checks_result or file.index.field(annotation) != "returns"
    return False


def _is_reached(file: File, annotation: cst.Annotation) -> bool:
    """pydantic also validates the fields of a dataclass or a TypedDict that it is given."""
    facts, index = file.facts, file.index
    annotations = [annotation]
    for each in annotations:
        if is_validated(file, each):
            return True
        cls = facts.scopes.get(index.parent(index.parent(index.statement(each))))
        if type(index.parent(each)) is not cst.AnnAssign or not cls or not cls.is_class:
            continue
        name = cst.ensure_type(cls.node, cst.ClassDef).name.value
        uses = (use for module in facts.modules.values() for use in index.named(module.tree, name))
        for use in uses if record_fields(facts, cls) else ():
            if Class(cls) in facts.type_of(
                index.parent(use) if index.field(use) == "attr" else use
            ):
                if is_adapted(file, use):
                    return True
                if (outer := index.enclosing(use, cst.Annotation)) and outer not in annotations:
                    annotations.append(outer)
    return False


def is_adapted(file: File, node: cst.BaseExpression) -> bool:
    """Whether pydantic is given this type other than as the annotation of a field."""
    facts, call = file.facts, file.index.enclosing(node, cst.Call)
    if file.index.field(node) == "func":
        return False
    if call and facts.calls(call, *_MODEL_MAKERS):
        given = next(n for n in file.index.lineage(node) if isinstance(n, cst.Arg))
        return bool(given.keyword and given.keyword.value != "__base__")
    return facts.calls(call, *TYPE_ADAPTERS) or _is_model_argument(file, node)


def _is_model_argument(file: File, node: cst.BaseExpression) -> bool:
    """Whether this is within the brackets of a generic model, as in `Page[Task]`."""
    facts, index = file.facts, file.index
    for inner in index.lineage(node):
        if isinstance(inner, cst.SubscriptElement):
            generic = cst.ensure_type(index.parent(inner), cst.Subscript).value
            own = pick(facts.type_of(generic), Class)
            if facts.external(generic).endswith(".RootModel") or any(
                is_pydantic(facts, cls.scope) for cls in own
            ):
                return True
    return False


def _bounds_a_field(file: File, node: cst.BaseExpression) -> bool:
    """Whether this limits a type variable that a model's field has for its type."""
    facts, index = file.facts, file.index
    call, variable = index.enclosing(node, cst.Call), index.enclosing(node, cst.TypeParam)
    if variable:
        name: cst.CSTNode = variable.param.name
    elif call and facts.external(call.func).endswith(".TypeVar"):
        name = cst.Name(text_of(argument(call, 0)) or "_")
    else:
        return False
    uses = (use for m in facts.modules.values() for use in index.named(m.tree, path_of(name) or ""))
    annotations = (index.enclosing(use, cst.Annotation) for use in uses)
    return any(each and is_validated(file, each) for each in annotations)


def _is_checked(file: File, node: cst.BaseExpression) -> bool:
    """Whether pydantic takes this expression for a type."""
    annotation = file.index.enclosing(node, cst.Annotation)
    if annotation:
        is_checked = _is_reached(file, annotation) or _is_model_argument(file, node)
    else:
        is_checked = is_adapted(file, node) or _bounds_a_field(file, node)
    if not is_checked or isinstance(file.index.parent(node), cst.Attribute):
        return False
    forms = (outer.value for outer in file.index.lineage(node) if isinstance(outer, cst.Subscript))
    return not any(file.facts.external(form).endswith("Callable") for form in forms)


def _as_text(file: File, node: cst.BaseExpression) -> str | None:
    """A Literal of states or roles, or an alias of one, that pydantic would take for numbers."""
    held = union(map(file.facts.type_of, literal_choices(file.facts, node)))
    if not (enum := int_enum(held)):
        return None
    if is_ambiguous(held):
        file.manual(node, f"pydantic now takes each {enum} here for a number")
        return None
    marker = file.support("STATE_AS_TEXT" if enum == "TaskState" else "ROLE_AS_TEXT")
    return f"{file.imported('typing', 'Annotated')}[{file.rest(node)}, {marker}]"


@RULE.on(cst.Subscript)
def literal(node: cst.Subscript, file: File) -> str | None:
    is_wanted = literal_choices(file.facts, node) and _is_checked(file, node)
    return _as_text(file, node) if is_wanted else None


@RULE.on(cst.Name, cst.Attribute)
def alias(node: cst.BaseExpression, file: File) -> str | None:
    """An alias has other users, so the classes in it are not annotated."""
    facts, type_ = file.facts, file.facts.type_of(node)
    if not boxes(type_, "alias") or not _is_checked(file, node):
        return None
    if literal_choices(facts, node):
        return _as_text(file, node)
    if any(
        OLD[n].kind == "model" or n in changes.INT_ENUMS for n in sdk_names(facts.contents(type_))
    ):
        file.manual(node, f"pydantic cannot validate `{path_of(node)}`; spell out its classes here")
    return None


@RULE.on(cst.Name, cst.Attribute)
def field_type(node: cst.BaseExpression, file: File) -> str | None:
    model = file.facts.symbol(node)
    if not model or (OLD[model].kind != "model" and model not in changes.INT_ENUMS):
        return None
    if not _is_checked(file, node):
        return None
    if model in changes.INT_ENUMS:
        return file.support("StateField" if model == "TaskState" else "RoleField")
    if not (changes.is_message(model) and is_convertible(model) and model not in changes.ENVELOPES):
        file.manual(
            node, f"pydantic cannot validate what {model} has become; use a model of your own"
        )
        return None
    marker = file.support("V03ConfigJson" if model == "PushNotificationConfig" else "V03Json")
    code = f"{file.imported('typing', 'Annotated')}[{file.rest(node)}, {marker}]"
    annotation = file.index.enclosing(node, cst.Annotation)
    if not annotation and _bounds_a_field(file, node):
        file.differs(node, "to be dumped, a model with this variable needs its type argument")
    function = file.index.enclosing(node, cst.FunctionDef)
    parameter = file.index.parent(annotation) if annotation else None
    is_body = function and is_endpoint(file.facts, function) and not _is_model_argument(file, node)
    if annotation and isinstance(parameter, cst.Param) and is_body:
        file.differs(node, "this endpoint still takes 0.3 JSON; callers on 1.0 send another shape")
        if parameter.default and file.index.named(parameter.default, "Body"):
            file.manual(node, "move `Body(...)` into `Annotated`, or FastAPI drops `V03Json`")
        elif not file.index.named(annotation, "Body"):
            return f"{code[:-1]}, {file.imported('fastapi', 'Body')}()]"
    return code
