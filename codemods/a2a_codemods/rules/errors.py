import libcst as cst

from a2a_codemods.analysis.certainty import is_certain
from a2a_codemods.analysis.failures import (
    catches_anything,
    handler_binding,
    reaches_client,
)
from a2a_codemods.analysis.fields import field_access
from a2a_codemods.analysis.syntax import argument, is_name, text_of
from a2a_codemods.analysis.uses import is_logged, is_shown, is_written
from a2a_codemods.idioms.calls import call_arguments, survey_servers
from a2a_codemods.idioms.classes import class_of
from a2a_codemods.idioms.transports import has_client, has_rest_client
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.job import Job
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.rules.error_codes import code_may_differ, wording_may_differ
from a2a_codemods.sdk import changes
from a2a_codemods.sdk.facts import NEW, OLD
from a2a_translator import vocabulary

RULE = Rule(
    id="errors",
    reason="""
        Errors are exceptions in their own right, with no wrapper and no `.code`. A client raises
        the agent's error itself, which is no `A2AClientError`; that class now means only that
        the agent could not be reached. A handler of HTTP or JSON errors, which have no class now,
        goes on catching just those; on REST, the agent's errors count as HTTP errors.
    """,
    before="""
        from a2a.client import A2AClientError
        from a2a.types import InternalError
        from a2a.utils.errors import ServerError

        try:
            call_other_agent()
        except A2AClientError:
            raise ServerError(error=InternalError(message="no answer"))
    """,
    after="""
        from a2a.types import InternalError
        from a2a.utils.errors import A2AError

        try:
            call_other_agent()
        except A2AError:
            raise InternalError(message="no answer")
    """,
)

_CODES = {str(error.code) for error in vocabulary.ERRORS}
_ALL = changes.ERRORS | changes.ERROR_WRAPPERS | changes.CLIENT_ERRORS
# The classes that are gone, and the words by which their errors are now told apart.
_LABELS = {
    "A2AClientHTTPError": "HTTP Error {}: {}",
    "A2AClientJSONError": "JSON Error: {}",
    "A2AClientInvalidArgsError": "Invalid arguments error: {}",
    "A2AClientInvalidStateError": "Invalid state error: {}",
}
_REFUSABLE = {"on_cancel_task", "on_message_send", "on_resubscribe_to_task"}


@RULE.on(cst.Call)
def constructor(node: cst.Call, file: File) -> str | None:
    error = file.facts.symbol(node.func)
    if error not in _ALL:
        return None
    arguments = call_arguments(file, node)
    if error in changes.ERROR_WRAPPERS:
        inner = arguments["error"] or arguments["root"]
        return (
            file.code(inner)
            if inner and not is_name(inner, "None")
            else f"{file.sdk('InternalError')}()"
        )
    if error in _LABELS and (message := arguments["message"]) and not arguments.has_spread:
        values = [value for value in (arguments["status_code"], message) if value]
        return f"{file.sdk('A2AClientError')}({_formatted(file, _LABELS[error], values)})"
    if error in changes.CLIENT_ERRORS:
        return arguments.render(file.renamed(node.func, changes.successor(error) or error))
    if error == "JSONRPCError":
        code = arguments["code"]
        is_known = code is not None and file.raw(code) in _CODES
        is_sent = file.index.enclosing(node, cst.Raise) or file.job.derive(survey_servers).handlers
        function = "coded_error" if is_sent and not is_known else "agent_error"
        return arguments.render(file.support(function))
    arguments.drop("code")
    successor = changes.successor(error) or error
    default = OLD[error].fields["message"].default
    if (
        "message" not in arguments
        and not arguments.has_spread
        and default != NEW[successor].fields["message"].default
    ):
        arguments.put("message", file.text(str(default)))
    return arguments.render(file.renamed(node.func, successor))


def _formatted(file: File, template: str, values: list[cst.BaseExpression]) -> str:
    literals = [v.value if isinstance(v, cst.Integer) else text_of(v) for v in values]
    if None not in literals and len(literals) == template.count("{}"):
        return file.text(template.format(*literals))
    return file.call(f"{file.text(template)}.format", *map(file.code, values))


@RULE.on(cst.Attribute)
def read(node: cst.Attribute, file: File) -> str | None:
    access = field_access(file.facts, node)
    if not access or not access.owners & _ALL or is_written(file.facts, node):
        return None
    if access.name in ("error", "root"):
        return file.code(node.value)
    if access.name == "code" and isinstance(node.value, cst.Call) and not node.value.args:
        field = OLD[file.facts.symbol(node.value.func)].fields.get("code")
        if field and field.default:
            return str(field.default)
    status = "rest_status" if file.job.derive(has_rest_client) else "http_status"
    function = {"code": "error_code", "status_code": status}.get(access.name)
    if access.name == "code" and not code_may_differ(file, node):
        function = "sent_code"
    if access.name == "message" and not is_logged(file.facts, node):
        if access.owners & changes.CLIENT_ERRORS:
            function = "client_message"
        elif file.job.derive(has_client) or file.job.derive(_calls_handler):
            function = "error_message" if wording_may_differ(file, node) else "sent_message"
    return f"{file.support(function)}({file.code(node.value)})" if function else None


@RULE.on(cst.Name)
def wording(node: cst.Name, file: File) -> str | None:
    facts = file.facts
    classes = facts.classes(node)
    if not classes & {*changes.CLIENT_ERRORS, "ServerError"} or not is_shown(facts, node):
        return None
    if is_logged(facts, node):
        return None
    is_repr = _is_repr(file, node)
    if classes == {"ServerError"}:
        is_reworded = not is_repr and len(facts.type_of(node)) == 1
        if is_reworded and file.job.derive(_calls_handler):
            return f"{file.support('error_message')}({node.value})"
    elif is_repr or not classes <= changes.CLIENT_ERRORS:
        file.differs(node, "the client words its errors differently")
    else:
        return f"{file.support('error_text')}({node.value})"
    return None


def _is_repr(file: File, node: cst.BaseExpression) -> bool:
    conversion = getattr(file.index.parent(node), "conversion", None)
    return conversion in ("r", "a") or file.facts.calls(file.index.call_taking(node), "repr")


def _is_unnamed_client_error(file: File, node: cst.BaseExpression) -> bool:
    """Whether this was caught as any exception at all, around a client's call."""
    facts = file.facts
    handler = handler_binding(facts, node)
    if not handler or facts.classes(node) or is_logged(facts, node):
        return False
    return catches_anything(facts, handler) and reaches_client(facts, handler)


@RULE.on(cst.ExceptHandler, anywhere=True)
def any_exception(node: cst.ExceptHandler, file: File) -> None:
    """Nothing else brings an exception of no known class to the rules below."""
    if not node.name:
        return
    for name in file.index.find(node.body, cst.Name):
        if is_name(node.name.name, name.value) and _is_unnamed_client_error(file, name):
            file.job.near_a2a.update(file.index.lineage(name))


@RULE.on(cst.Name)
def any_wording(node: cst.Name, file: File) -> str | None:
    if not _is_unnamed_client_error(file, node) or not is_shown(file.facts, node):
        return None
    parent = file.index.parent(node)
    if _is_repr(file, node) or not isinstance(
        parent, cst.Arg | cst.FormattedStringExpression | cst.BinaryOperation
    ):
        file.differs(node, "the client words its errors differently")
        return None
    return f"{file.support('exception_text')}({node.value})"


@RULE.on(cst.Call)
def as_text(node: cst.Call, file: File) -> str | None:
    """An error that is reworded is text already."""
    error = argument(node, 0) if file.facts.calls(node, "str") else None
    if not isinstance(error, cst.Name):
        return None
    if not file.facts.classes(error) & _ALL and not _is_unnamed_client_error(file, error):
        return None
    return None if file.code(error) == error.value else file.code(error)


def _calls_handler(job: Job) -> bool:
    """Whether the project itself asks a request handler for what a task's state may rule out."""
    methods = (job.facts.sdk_method(call) for call in job.facts.everywhere(cst.Call))
    return any(method and method.name in _REFUSABLE for method in methods)


@RULE.on(cst.Attribute)
def class_name(node: cst.Attribute, file: File) -> str | None:
    subject = class_of(file, node.value) if node.attr.value == "__name__" else None
    if not subject or is_logged(file.facts, node):
        return None
    classes = file.facts.classes(subject)
    is_sure = len(file.facts.type_of(subject)) == len(classes) == 1 and is_certain(
        file.facts, subject
    )
    if is_sure and classes <= {"ServerError", "A2AClientJSONRPCError", *changes.INT_ENUMS}:
        return file.text(*classes)
    if (classes and classes <= changes.CLIENT_ERRORS) or _is_unnamed_client_error(file, subject):
        return f"{file.support('client_error_name')}({file.code(subject)})"
    if classes & (changes.RENAMED.keys() | changes.INT_ENUMS.keys() | {"A2AClientError"}):
        file.differs(node, "some of the SDK's classes have other names on 1.x")
    return None
