import re

import libcst as cst

from a2a_codemods.analysis.fields import field_access
from a2a_codemods.analysis.origins import sole_use_value
from a2a_codemods.analysis.syntax import (
    argument,
    is_name,
    method_name,
    parameters_of,
    path_of,
    receiver,
    walk,
)
from a2a_codemods.analysis.uses import Use, use_of
from a2a_codemods.idioms.fields import has_field
from a2a_codemods.idioms.motion import is_available
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.rule import Replacement, Rule
from a2a_codemods.sdk import changes

RULE = Rule(
    id="files",
    reason="""
        A file's `bytes` held base64 text; a part's `raw` holds the bytes themselves. Encoding on
        the way in and decoding on the way out are removed, or added where the text is wanted.
    """,
    before="""
        import base64

        from a2a.types import FilePart, FileWithBytes

        def attach(content: bytes) -> FilePart:
            return FilePart(file=FileWithBytes(bytes=base64.b64encode(content).decode()))
    """,
    after="""
        from a2a.types import Part

        def attach(content: bytes) -> Part:
            return Part(raw=content)
    """,
)

_BASE64 = re.compile(r"([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?")
_ENCODERS = ("base64.b64encode", "base64.standard_b64encode")
_DECODERS = ("base64.b64decode", "base64.standard_b64decode")


def _is_content(file: File, node: cst.CSTNode | None) -> bool:
    access = field_access(file.facts, node)
    return access is not None and access.is_of("FileWithBytes", "bytes")


@RULE.on(cst.BaseExpression)
def write(node: cst.BaseExpression, file: File) -> str | None:
    slot = file.facts.slots.get(node)
    if not slot or (slot.owner, slot.name) != ("FileWithBytes", "bytes") or is_name(node, "None"):
        return None
    if isinstance(node, cst.Attribute) and _is_content(file, node):
        return f"{file.operand(node.value)}.raw"
    if content := _encoded(file, node) or _encoded_earlier(file, node):
        return file.code(content)
    if not all(map(_BASE64.fullmatch, _literals(file, node))):
        file.manual(node, "this is not valid base64, and is now decoded as it goes in")
    return f"{file.member('base64', 'b64decode')}({file.rest(node)})"


def _encoded(file: File, node: cst.BaseExpression) -> cst.BaseExpression | None:
    """The `content` of `b64encode(content).decode()`."""
    call = receiver(node) if isinstance(node, cst.Call) and method_name(node) == "decode" else node
    if isinstance(call, cst.Call) and file.facts.calls(call, *_ENCODERS) and len(call.args) == 1:
        return call.args[0].value
    return None


def _encoded_earlier(file: File, node: cst.BaseExpression) -> cst.BaseExpression | None:
    """The same, where the line before put the text in a local variable just for this."""
    index, text = file.index, sole_use_value(file.facts, node)
    content = _encoded(file, text) if text and text is not node else None
    if not isinstance(content, cst.Name) or isinstance(index.scope(node), cst.Module):
        return None
    line = index.statement(node)
    is_next = index.order(line) == index.end(index.statement(content)) + 1
    is_local = index.parent(line) is index.parent(index.statement(content))
    may_rebind = any(index.find(line, kind) for kind in (cst.CompFor, cst.Lambda, cst.NamedExpr))
    is_simple = isinstance(line, cst.SimpleStatementLine) and len(line.body) == 1
    is_same = is_simple and not may_rebind and is_available(file, content, node)
    return content if is_next and is_local and is_same else None


@RULE.on(cst.SimpleStatementLine, anywhere=True)
def idle_text(node: cst.SimpleStatementLine, file: File) -> Replacement:
    assignment = node.body[0]
    if type(assignment) is not cst.Assign or not _encoded(file, assignment.value):
        return None
    if len(node.body) > 1 or len(assignment.targets) > 1 or node.trailing_whitespace.comment:
        return None
    name = path_of(assignment.targets[0].target) or ""
    match file.index.named(file.index.scope(node), name):
        case [_, use] if use in file.facts.slots and _encoded_earlier(file, use):
            lines = file.rewrite(file.index.statement(use))
            if not any(is_name(each, name) for line in lines for each in walk(line)):
                return list(node.leading_lines)
    return None


def _literals(file: File, node: cst.BaseExpression) -> list[str]:
    """The literals that the value is, or is assigned, or is passed as a parameter."""
    assignments = file.index.find(file.index.scope(node), cst.Assign)
    values = [a.value for a in assignments if path_of(a.targets[0].target) == (path_of(node) or "")]
    if function := file.index.enclosing(node, cst.FunctionDef):
        values += _passed(file, function, path_of(node))
    strings = [v.evaluated_value for v in (node, *values) if isinstance(v, cst.SimpleString)]
    return [text.decode("latin-1") if isinstance(text, bytes) else text for text in strings]


def _passed(file: File, function: cst.FunctionDef, name: str | None) -> list[cst.BaseExpression]:
    """What the project's calls give for this parameter."""
    names = [parameter.name.value for parameter in parameters_of(function)]
    if name is None or name not in names:
        return []
    calls = file.facts.everywhere(cst.Call)
    own = (call for call in calls if is_name(call.func, function.name.value))
    return [value for call in own if (value := argument(call, names.index(name), name))]


@RULE.on(cst.Call)
def decode(node: cst.Call, file: File) -> str | None:
    if not file.facts.calls(node, *_DECODERS) or not (text := argument(node, 0, "s")):
        return None
    if isinstance(text, cst.Call) and method_name(text) == "encode":
        text = receiver(text)
    is_content = isinstance(text, cst.Attribute) and _is_content(file, text)
    return (
        f"{file.operand(text.value)}.raw"
        if isinstance(text, cst.Attribute) and is_content
        else None
    )


@RULE.on(cst.Attribute)
def read(node: cst.Attribute, file: File) -> str | None:
    if not _is_content(file, node):
        return None
    raw = f"{file.operand(node.value)}.raw"
    if use_of(file.facts, node) in (Use.TESTED, Use.WRITTEN, Use.NONE_TESTED):
        return raw
    return f"{file.member('base64', 'b64encode')}({raw}).decode()"


@RULE.on(cst.Comparison)
def none_test(node: cst.Comparison, file: File) -> str | None:
    target, subject = node.comparisons[0], node.left
    access = field_access(file.facts, subject)
    if (
        not access
        or not access.is_of(changes.FILES, "bytes", "uri")
        or not is_name(target.comparator, "None")
    ):
        return None
    owner = file.operand(cst.ensure_type(subject, cst.Attribute).value)
    test = has_field(file, owner, access.new_name)
    return test if isinstance(target.operator, cst.IsNot | cst.NotEqual) else f"not {test}"
