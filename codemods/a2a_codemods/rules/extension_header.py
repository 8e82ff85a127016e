import libcst as cst

from a2a_codemods.analysis.origins import assigned_value
from a2a_codemods.analysis.syntax import argument, key_of, method_name, receiver, text_of
from a2a_codemods.analysis.uses import is_written
from a2a_codemods.idioms.calls import survey_servers
from a2a_codemods.idioms.motion import is_repeatable
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.job import Job
from a2a_codemods.rewrite.rule import Rule
from a2a_translator import vocabulary

RULE = Rule(
    id="extension-header",
    reason="""
        `X-A2A-Extensions` is `A2A-Extensions` in 1.0. An agent that reads it accepts either name,
        and a caller that gives it to one of the SDK's clients sends both.
    """,
    before="""
        from a2a.client import ClientCallContext

        headers = {"X-A2A-Extensions": "urn:polite"}
        context = ClientCallContext(state={"http_kwargs": {"headers": headers}})
    """,
    after="""
        from a2a.client import ClientCallContext

        from _a2a_support import extension_headers

        headers = extension_headers("urn:polite")
        context = ClientCallContext(service_parameters=headers)
    """,
)

_OLD_NAME = vocabulary.EXTENSIONS_HEADER["0.3"].lower()
_READERS = ("get", "getlist", "pop")


def _spells_it(job: Job) -> bool:
    """Whether the project has the name, and no hand-written client whose version decides it."""
    facts = job.facts
    if any(request.operations for request in facts.requests.values()):
        return False
    return any(text.raw_value.lower() == _OLD_NAME for text in facts.everywhere(cst.SimpleString))


def _is_header(file: File, key: cst.BaseExpression | None) -> bool:
    if key is None or not file.job.derive(_spells_it):
        return False
    return (text_of(assigned_value(file.facts, key)) or "").lower() == _OLD_NAME


def _key_in(file: File, headers: cst.BaseExpression, key: cst.BaseExpression | None) -> str | None:
    """What to read a request's headers by. A response's no longer list extensions at all."""
    if not _is_header(file, key) or not is_repeatable(headers):
        return None
    if "resp" in file.raw(headers) or not file.job.derive(survey_servers).apps:
        return None
    return f"{file.support('extensions_key')}({file.code(headers)})"


@RULE.on(cst.Subscript, anywhere=True)
def item(node: cst.Subscript, file: File) -> str | None:
    key = _key_in(file, node.value, key_of(node))
    return (
        f"{file.operand(node.value)}[{key}]" if key and not is_written(file.facts, node) else None
    )


@RULE.on(cst.Call, anywhere=True)
def looked_up(node: cst.Call, file: File) -> str | None:
    if method_name(node) not in _READERS:
        return None
    key = _key_in(file, receiver(node), argument(node, 0))
    if not key or any(arg.star for arg in node.args):
        return None
    rest = [file.raw(file.rewritten(arg)).rstrip(", \n") for arg in node.args[1:]]
    return file.call(file.code(node.func), key, *rest)


@RULE.on(cst.Comparison, anywhere=True)
def present(node: cst.Comparison, file: File) -> str | None:
    match node.comparisons:
        case [cst.ComparisonTarget(operator=cst.In() | cst.NotIn() as test, comparator=headers)]:
            if key := _key_in(file, headers, node.left):
                return f"{key}{file.raw(test)}{file.operand(headers)}"
    return None


@RULE.on(cst.Dict, anywhere=True)
def listed(node: cst.Dict, file: File) -> cst.BaseExpression | None:
    entry = next(
        (e for e in node.elements if isinstance(e, cst.DictElement) and _is_header(file, e.key)),
        None,
    )
    if not entry:
        return None
    both = cst.parse_expression(f"{file.support('extension_headers')}({file.code(entry.value)})")
    if len(node.elements) == 1:
        return both
    spread = cst.StarredDictElement(both, comma=entry.comma)
    return node.with_changes(
        elements=[spread if each is entry else file.rewritten(each) for each in node.elements]
    )


@RULE.on(cst.Assign, anywhere=True)
def stored(node: cst.Assign, file: File) -> str | None:
    match node.targets:
        case [cst.AssignTarget(target=cst.Subscript() as target)]:
            if _is_header(file, key_of(target)):
                both = f"{file.support('extension_headers')}({file.code(node.value)})"
                return f"{file.operand(target.value)}.update({both})"
    return None
