import libcst as cst

from a2a_codemods.analysis.syntax import (
    alternatives,
    argument,
    is_name,
    items_of,
    method_name,
    parameters_of,
    path_of,
    receiver,
    text_of,
)
from a2a_codemods.analysis.uses import compared_with
from a2a_codemods.analysis.values import KEYS, SdkName, boxes, has, pick, union
from a2a_codemods.idioms.classes import class_of, names_it_directly
from a2a_codemods.rewrite.arguments import Arguments
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.sdk import changes

RULE = Rule(
    id="part-classes",
    reason="""
        A part's class that is kept in a table or passed as an argument would now always be
        `Part`. It becomes the name of its kind, as does a part's `type()` when that is looked up.
        So do the classes of files and security schemes.
    """,
    before="""
        from a2a.types import DataPart, Part, TextPart

        ICONS = {TextPart: "T", DataPart: "D"}

        def icon(part: Part) -> str:
            return ICONS[type(part.root)]
    """,
    after="""
        from a2a.types import Part

        from _a2a_support import part_kind

        ICONS = {"text": "T", "data": "D"}

        def icon(part: Part) -> str:
            return ICONS[part_kind(part)]
    """,
)

# A file and a security scheme go by the name of the field that they set.
_KINDS = {
    **changes.PART_KINDS,
    **{name: changes.PART_CONTENT[name][0] for name in changes.FILES},
    **changes.SCHEME_FIELDS,
}


def _is_key_of_a_table(file: File, node: cst.BaseExpression) -> bool:
    """Whether a class is looked up in a dict whose keys are now kinds."""
    parent, call = file.index.parent(node), file.index.call_taking(node)
    table = compared_with(file.facts, node)
    if isinstance(parent, cst.Index):
        table = cst.ensure_type(file.index.parent(file.index.parent(parent)), cst.Subscript).value
    elif call and method_name(call) in ("get", "pop") and argument(call, 0) is node:
        table = receiver(call)
    keys = (file.facts.read(box, KEYS) for box in boxes(file.facts.type_of(table), "dict"))
    return any(key.name in _KINDS for key in pick(union(keys), SdkName))


def _is_kept_by_the_project(file: File, node: cst.BaseExpression) -> bool:
    """Whether a class goes into one of the project's own tables or parameters."""
    whole = file.index.climb(
        node, cst.Element, cst.Tuple, cst.List, cst.Set, cst.DictElement, cst.Dict, cst.IfExp
    )
    is_assigned = isinstance(file.index.parent(whole), cst.Assign | cst.AnnAssign | cst.For)
    return (is_assigned and whole is not node) or whole in file.facts.parameters


@RULE.on(cst.Subscript)
def listed_once(node: cst.Subscript, file: File) -> str | None:
    """`Union[TextPart, DataPart]` names `Part` once."""
    if file.facts.external(node.value) != "typing.Union":
        return None
    members = [each.slice.value for each in node.slice if isinstance(each.slice, cst.Index)]
    codes = list(dict.fromkeys(map(file.code, members)))
    if len(codes) == len({*map(file.raw, members)}) or "#" in file.raw(node):
        return None
    return codes[0] if len(codes) == 1 else file.bracketed(f"{file.code(node.value)}[", codes, "]")


@RULE.on(cst.Call)
def unwrapping_test(node: cst.Call, file: File) -> str | None:
    """A part is its own `.root` now, so unwrapping it until it is no wrapper would never end."""
    facts, index = file.facts, file.index
    branch = index.parent(index.climb(node, cst.UnaryOperation, cst.BooleanOperation))
    if not isinstance(branch, cst.If | cst.IfExp | cst.While) or len(node.args) != 2:
        return None
    subject, asked = (arg.value for arg in node.args)
    is_probe = facts.calls(node, "hasattr") and text_of(asked) == "root"
    if not is_probe and not (facts.calls(node, "isinstance") and facts.symbol(asked) == "Part"):
        return None
    if not isinstance(subject, cst.Name) or facts.classes(subject).isdisjoint(changes.PARTS):
        return None
    is_whole_test = branch.test is node and not isinstance(branch, cst.IfExp)
    # What a negated test guards may stand anywhere after it.
    guarded = branch.body if is_whole_test else index.scope(node)
    roots = (n for n in index.find(guarded, cst.Attribute) if n.attr.value == "root")
    for root in (each for each in roots if is_name(each.value, subject.value)):
        if step := _starting_over(file, branch, root, subject.value):
            if is_whole_test and _does_nothing_else(file, branch, step, subject.value):
                return "False"
            file.manual(node, "a part is now its own `.root`; see that this still comes to an end")
    return None


def _starting_over(
    file: File, branch: cst.If | cst.IfExp | cst.While, root: cst.Attribute, name: str
) -> cst.Assign | cst.Call | None:
    """The assignment or the recursive call that puts the inner part to the same test."""
    parent, call = file.index.parent(root), file.index.call_taking(root)
    if isinstance(branch, cst.While) and isinstance(parent, cst.Assign):
        return parent if is_name(parent.targets[0].target, name) else None
    parameter = file.facts.parameters.get(root)
    is_own = isinstance(parameter, cst.Param) and parameter.name.value == name
    is_recursive = parameter and file.index.scope(parameter) is file.index.scope(root)
    return call if is_own and is_recursive else None


def _does_nothing_else(
    file: File, branch: cst.If | cst.IfExp | cst.While, step: cst.Assign | cst.Call, name: str
) -> bool:
    """Whether skipping the branch comes to the same as going through it once."""
    match branch.body:
        case cst.IndentedBlock(body=[cst.SimpleStatementLine(body=[sole])]):
            pass
        case _:
            return False
    if isinstance(step, cst.Assign):
        return sole is step and len(step.targets) == 1
    function = file.index.scope(step)
    if not isinstance(function, cst.FunctionDef) or function.decorators:
        return False
    owner = file.facts.scopes[function].owner
    names = [parameter.name.value for parameter in parameters_of(function)[bool(owner) :]]
    given = [file.raw(arg.value) for arg in step.args if not arg.keyword and not arg.star]
    is_same_call = given == [f"{each}.root" if each == name else each for each in names]
    # What comes before the test ran twice, so it must have no effects.
    index = file.index
    effects = [
        *index.find(function, cst.Assign),
        *index.find(function, cst.AugAssign),
        *(line for line in index.find(function, cst.Expr) if index.find(line, cst.Call)),
    ]
    is_first = all(index.order(each) > index.order(branch) for each in effects)
    return is_same_call and is_first and isinstance(sole, cst.Return) and sole.value is step


@RULE.on(cst.Name, cst.Attribute)
def as_value(node: cst.BaseExpression, file: File) -> str | None:
    name = file.facts.symbol(node)
    if name not in _KINDS or not names_it_directly(file, node):
        return None
    is_kind = _is_kept_by_the_project(file, node) or _is_key_of_a_table(file, node)
    return file.text(_KINDS[name]) if is_kind else None


@RULE.on(cst.Call, cst.Attribute)
def looked_up(node: cst.BaseExpression, file: File) -> str | None:
    facts, subject = file.facts, class_of(file, node)
    if not subject or facts.classes(subject).isdisjoint(_KINDS):
        return None
    call, other = file.index.call_taking(node), compared_with(facts, node)
    is_key = isinstance(file.index.parent(node), cst.Index) or (call and method_name(call) == "get")
    if not is_key and not (other and _holds_kinds(file, other)):
        return None
    for family, group in ((changes.FILES, "content"), (changes.SCHEMES, "scheme")):
        if facts.classes(subject) <= family:
            return f"{file.operand(subject)}.WhichOneof({file.text(group)})"
    return f"{file.support('part_kind')}({file.code(subject)})"


def _holds_kinds(file: File, node: cst.BaseExpression) -> bool:
    """Whether this is a variable that held part classes, and so now holds their kinds."""
    held = {value.name for value in pick(file.facts.contents(file.facts.type_of(node)), SdkName)}
    is_union = bool(boxes(file.facts.type_of(node), "alias"))
    is_spelled_out = is_union or all(
        names_it_directly(file, member) for member in items_of(node) or alternatives(node)
    )
    # `Text = TextPart` only gives the class another name.
    aliases = (
        a.targets[0].target
        for a in file.module.nodes(cst.Assign)
        if file.facts.symbol(a.value) and not isinstance(a.value, cst.IfExp)
    )
    if is_spelled_out or held.isdisjoint(_KINDS):
        return False
    return path_of(node) not in map(path_of, aliases)


@RULE.on(cst.Call)
def tested(node: cst.Call, file: File) -> str | None:
    classes = argument(node, 1) if file.facts.calls(node, "isinstance") else None
    if not classes or not _holds_kinds(file, classes):
        return None
    return file.call(file.support("is_kind"), file.code(node.args[0].value), file.code(classes))


def _is_kind(file: File, node: cst.BaseExpression) -> bool:
    return has(file.facts.type_of(node), SdkName) and _holds_kinds(file, node)


@RULE.on(cst.Call)
def built(node: cst.Call, file: File) -> str | None:
    """`cls(**fields)` and `cls.model_validate(data)` go through the 0.3 class for the kind."""
    method = method_name(node)
    is_loaded = method in changes.LOAD_METHODS and len(node.args) == 1
    cls = receiver(node) if is_loaded else node.func
    if not _is_kind(file, cls):
        return None
    for arg in node.args:
        file.facts.slots.pop(arg.value, None)
    model, arguments = f"{file.support('v03_model')}({file.code(cls)})", Arguments(file, node, [])
    if method in ("model_validate_json", "parse_raw"):
        return file.call(file.support("from_v03"), arguments.render(f"{model}.{method}"))
    is_whole = is_loaded or [arg.star for arg in node.args] == ["**"]
    fields = file.code(node.args[0].value) if is_whole else arguments.render("dict")
    return file.call(file.support("parse_v03"), model, fields)


@RULE.on(cst.Attribute)
def class_attribute(node: cst.Attribute, file: File) -> str | None:
    if not _is_kind(file, node.value):
        return None
    if node.attr.value in ("__name__", "__qualname__", "model_fields", "model_json_schema"):
        return f"{file.support('v03_model')}({file.code(node.value)}).{node.attr.value}"
    file.manual(node, 'this is now a kind of part, such as "text", and not a class')
    return None
