import libcst as cst

from a2a_codemods.analysis.syntax import alternatives, method_name, parameters_of, path_of
from a2a_codemods.idioms.classes import MERGED
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.sdk import changes

RULE = Rule(
    id="dispatch",
    reason="""
        `functools.singledispatch` goes by class, and every part or security scheme now has the
        same one. Its functions are registered for the field that is set.
    """,
    before="""
        from functools import singledispatch

        from a2a.types import TextPart

        @singledispatch
        def render(part: object) -> str: ...

        @render.register
        def _(part: TextPart) -> str:
            return part.text
    """,
    after="""
        from functools import singledispatch

        from a2a.types import Part

        from _a2a_support import register_kind

        @singledispatch
        def render(part: object) -> str: ...

        @register_kind(render, "text")
        def _(part: Part) -> str:
            return part.text
    """,
)

_FIELDS = {
    **changes.PART_CONTENT,
    **{scheme: (field,) for scheme, field in changes.SCHEME_FIELDS.items()},
}
# Each class that is now one with what it held: the field that held that, and its classes.
_WRAPPERS = {
    "Part": ("root", changes.PARTS - {"Part"}),
    "FilePart": ("file", changes.FILES),
    "SecurityScheme": ("root", changes.SCHEMES),
}


def _generic(decorator: cst.Decorator) -> str | None:
    """The `f` of `@f.register` or `@f.register(...)`."""
    called = decorator.decorator
    method = called.func if isinstance(called, cst.Call) else called
    is_register = isinstance(method, cst.Attribute) and method.attr.value == "register"
    return path_of(method.value) if isinstance(method, cst.Attribute) and is_register else None


def _classes(file: File, decorator: cst.Decorator) -> list[str]:
    """The SDK classes that a function is registered for, with "" for any other."""
    called, function = decorator.decorator, file.index.parent(decorator)
    if not isinstance(function, cst.FunctionDef):
        return []
    if isinstance(called, cst.Call):
        spelled = [arg.value for arg in called.args]
    else:
        spelled = [p.annotation.annotation for p in parameters_of(function) if p.annotation]
    members = alternatives(file.facts.quoted.get(spelled[0], spelled[0])) if spelled else []
    return [file.facts.symbol(member) for member in members]


def _wrapped_field(file: File, decorator: cst.Decorator) -> str | None:
    """The field of a wrapper, if another function is registered for what that holds."""
    others = (d for d in file.module.nodes(cst.Decorator) if _generic(d) == _generic(decorator))
    registered = {name for other in others for name in _classes(file, other)}
    wrappers = (_WRAPPERS[name] for name in _classes(file, decorator) if name in _WRAPPERS)
    return next((field for field, held in wrappers if held & registered), None)


def _only_unwraps(function: cst.FunctionDef, generic: str, field: str) -> bool:
    """Whether a function just calls the generic one again with what its argument holds."""
    match function.body:
        case cst.IndentedBlock(
            body=[cst.SimpleStatementLine(body=[cst.Return(cst.Call() as call)])]
            | [cst.SimpleStatementLine(body=[cst.Expr(cst.Call() as call)])]
        ):
            names = [parameter.name.value for parameter in parameters_of(function)]
        case _:
            return False
    if method_name(call) == generic:
        generic, names = f"{names[0]}.{generic}", names[1:]
    expected = [generic, *(f"{name}.{field}" for name in names[:1]), *names[1:]]
    return [path_of(call.func), *(path_of(arg.value) for arg in call.args)] == expected


@RULE.on(cst.FunctionDef)
def unwrapper(node: cst.FunctionDef, file: File) -> list[cst.CSTNode] | None:
    """A function that only unwraps would now call itself for ever."""
    if len(node.decorators) != 1 or not (generic := _generic(decorator := node.decorators[0])):
        return None
    field = len(_classes(file, decorator)) == 1 and _wrapped_field(file, decorator)
    if not field or not _only_unwraps(node, generic, field):
        return None
    mentions = (name for name in file.module.nodes(cst.Name) if name.value == node.name.value)
    is_called = any(file.index.field(name) in ("func", "attr") for name in mentions)
    return None if is_called else []


@RULE.on(cst.Decorator, anywhere=True)
def registration(node: cst.Decorator, file: File) -> cst.Decorator | None:
    if not (generic := _generic(node)):
        return None
    classes, is_wrapper = _classes(file, node), _wrapped_field(file, node)
    if MERGED.isdisjoint(classes) and not is_wrapper:
        return None
    function = cst.ensure_type(file.index.parent(node), cst.FunctionDef)
    is_plain = all(map(_generic, function.decorators)) and _is_singledispatch(file, generic)
    if is_wrapper or not is_plain or not _FIELDS.keys() >= set(classes):
        file.manual(
            function, "this class is now one with others, so dispatch cannot tell them apart"
        )
        return None
    fields = dict.fromkeys(file.text(field) for name in classes for field in _FIELDS[name])
    call = f"{file.support('register_kind')}({', '.join([generic, *fields])})"
    return node.with_changes(decorator=cst.parse_expression(call))


def _is_singledispatch(file: File, generic: str) -> bool:
    """Other registries have a `register` too."""
    return any(
        file.facts.external(decorator.decorator).startswith("functools.singledispatch")
        for function in file.facts.everywhere(cst.FunctionDef)
        if function.name.value == generic.rpartition(".")[2]
        for decorator in function.decorators
    )
