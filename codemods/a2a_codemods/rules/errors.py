import libcst as cst

from a2a_codemods.analysis.certainty import is_certain
from a2a_codemods.analysis.failures import (
    catches_anything,
    caught_earlier,
    guarded_block,
    handler_binding,
    is_self_contained,
    reaches_client,
)
from a2a_codemods.analysis.fields import field_access
from a2a_codemods.analysis.syntax import alternatives, argument, find, is_name, items_of, text_of
from a2a_codemods.analysis.uses import is_logged, is_shown, is_written
from a2a_codemods.idioms.calls import call_arguments, survey_servers
from a2a_codemods.idioms.classes import class_of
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
_EVERY_FAILURE = {"A2AClientHTTPError", "A2AClientJSONError", "A2AClientTimeoutError"}
# The classes that are gone, and the words by which their errors are now told apart.
_LABELS = {
    "A2AClientHTTPError": "HTTP Error {}: {}",
    "A2AClientJSONError": "JSON Error: {}",
    "A2AClientInvalidArgsError": "Invalid arguments error: {}",
    "A2AClientInvalidStateError": "Invalid state error: {}",
}
_REFUSABLE = {"on_cancel_task", "on_message_send", "on_resubscribe_to_task"}
_TESTS = {"A2AClientJSONError": "is_bad_reply", "A2AClientJSONRPCError": "is_agent_error"}
_TRANSPORT_OF = {
    "RestTransport": "HTTP+JSON",
    "JsonRpcTransport": "JSONRPC",
    "A2AClient": "JSONRPC",
}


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
        elif file.job.derive(_has_client) or file.job.derive(_calls_handler):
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


def _is_matched_against(file: File, node: cst.BaseExpression) -> bool:
    """Whether a class is being caught or tested for, and not raised or derived from."""
    outer = file.index.climb(node, cst.Tuple, cst.Element, cst.BinaryOperation)
    parent = file.index.parent(outer)
    is_base = isinstance(parent, cst.Arg) and file.index.field(parent) == "bases"
    return (
        not is_base
        and file.index.field(outer) not in ("func", "exc")
        and not is_written(file.facts, node)
    )


def _test_for(file: File, cls: cst.BaseExpression) -> str | None:
    """The support function that tells the errors of a class that is gone from all others."""
    error = file.facts.symbol(cls)
    if error == "ServerError":
        return "is_server_error" if file.job.derive(_has_client) else None
    if error == "A2AClientError":
        return "is_client_error" if _has_sibling(file, cls, "ServerError") else None
    if error != "A2AClientHTTPError":
        return _TESTS.get(error)
    if not file.job.derive(has_rest_client):
        return "has_http_status"
    is_all_rest = file.job.derive(_transports) == {"HTTP+JSON"}
    return "has_rest_status" if is_all_rest and not _names_agent_errors(file) else None


def _has_sibling(file: File, cls: cst.BaseExpression, other: str) -> bool:
    """Whether the `try` that catches this class has another clause for that one."""
    handler = file.index.parent(file.index.climb(cls, cst.Tuple, cst.Element))
    clauses = getattr(file.index.parent(handler), "handlers", ())
    types = [each.type for each in clauses if each is not handler and each.type]
    return any(file.facts.symbol(each) == other for one in types for each in alternatives(one))


def _has_client(job: Job) -> bool:
    methods = (job.facts.sdk_method(call) for call in job.facts.everywhere(cst.Call))
    return any(method and method.owner in {*changes.CLIENTS, *_TRANSPORT_OF} for method in methods)


def _names_agent_errors(file: File) -> bool:
    return "A2AClientJSONRPCError" in map(file.facts.symbol, file.module.nodes(cst.Name))


def _is_narrowed(file: File, cls: cst.BaseExpression) -> bool:
    """Whether an `except` clause must test the error to catch no more than this class did."""
    handler = file.index.parent(file.index.climb(cls, cst.Tuple, cst.Element))
    if not isinstance(handler, cst.ExceptHandler) or not handler.type or not _test_for(file, cls):
        return False
    names = {file.facts.symbol(each) for each in alternatives(handler.type)}
    error = file.facts.symbol(cls)
    if error != "A2AClientError" and "A2AClientError" in names:
        return False
    if error == "A2AClientError" and "ServerError" in names:
        return False
    if error not in _EVERY_FAILURE:
        return True
    return not names >= _EVERY_FAILURE and not _is_all_that_is_left(file, handler, names)


def _is_all_that_is_left(file: File, handler: cst.ExceptHandler, names: set[str]) -> bool:
    """Whether earlier clauses take each other error that would now pass for one of these."""
    facts, block = file.facts, guarded_block(file.facts, handler)
    caught = names.union(*caught_earlier(facts, handler))
    methods = filter(None, map(facts.sdk_method, file.index.find(block, cst.Call)))
    if is_self_contained(facts, block) and {m.owner for m in methods} == {"A2ACardResolver"}:
        return caught >= {"A2AClientHTTPError", "A2AClientJSONError"}
    return caught >= _EVERY_FAILURE and "A2AClientJSONRPCError" in caught - names


@RULE.on(cst.Name, cst.Attribute)
def caught_by_test(node: cst.BaseExpression, file: File) -> str | None:
    test = _test_for(file, node)
    if not test or not _is_narrowed(file, node):
        return None
    return f"{file.support('error_that')}({file.support(test)})"


@RULE.on(cst.Call)
def tested(node: cst.Call, file: File) -> str | None:
    if len(node.args) != 2 or not file.facts.calls(node, "isinstance"):
        return None
    test = _test_for(file, node.args[1].value)
    return f"{file.support(test)}({file.code(node.args[0].value)})" if test else None


@RULE.on(cst.Name, cst.Attribute)
def caught(node: cst.BaseExpression, file: File) -> str | None:
    error = file.facts.symbol(node)
    if error not in ("A2AClientError", "A2AClientJSONRPCError") or not _is_matched_against(
        file, node
    ):
        return None
    if error == "A2AClientError" or file.index.in_annotation(node):
        return file.sdk("A2AError")
    return file.support("AGENT_ERRORS")


@RULE.on(cst.Name, cst.Attribute)
def caught_on_rest(node: cst.BaseExpression, file: File) -> str | None:
    """On REST, an agent's errors used to arrive as HTTP errors. They now have their own classes."""
    if (
        file.facts.symbol(node) != "A2AClientHTTPError"
        or not _is_matched_against(file, node)
        or not file.job.derive(has_rest_client)
    ):
        return None
    # A2AError would take from the other handler what is meant for it.
    if _names_agent_errors(file):
        file.differs(node, "on REST, an agent's errors are no longer HTTP errors")
        return None
    if file.job.derive(_transports) != {"HTTP+JSON"}:
        file.differs(node, "this now catches an agent's errors on every transport, not only REST")
    return file.sdk("A2AError")


def has_rest_client(job: Job) -> bool:
    return "HTTP+JSON" in job.derive(_transports)


def _transports(job: Job) -> set[str]:
    """The transports that the project's clients are set up to use."""
    facts, found = job.facts, set()
    for call in facts.everywhere(cst.Call):
        name = facts.symbol(call.func)
        if name == "ClientConfig":
            listed = items_of(argument(call, None, "supported_transports"))
            found |= {_transport_named(item) for item in listed} if listed else {"JSONRPC"}
        elif name in _TRANSPORT_OF:
            found.add(_TRANSPORT_OF[name])
    return found


def _transport_named(node: cst.BaseExpression) -> str:
    is_rest = isinstance(node, cst.Attribute) and node.attr.value == "http_json"
    return "HTTP+JSON" if is_rest else text_of(node) or ""


@RULE.on(cst.Tuple)
def caught_together(node: cst.Tuple, file: File) -> str | None:
    errors = [file.facts.symbol(element.value) for element in node.elements]
    if not changes.CLIENT_ERRORS.intersection(errors):
        return None
    members = list(
        dict.fromkeys(
            "*" * (error == "A2AClientJSONRPCError" or _is_narrowed(file, e.value))
            + file.code(e.value)
            for error, e in zip(errors, node.elements, strict=True)
        )
    )
    if len(members) == 1 and file.index.field(node) == "type":
        return members[0].lstrip("*")
    return f"({', '.join(members)}{',' * (len(members) == 1)})"


@RULE.on(cst.Try)
def handler_order(node: cst.Try, file: File) -> cst.Try | None:
    """A timeout is now a kind of transport error, so its handler has to come first."""
    classes = [alternatives(h.type) if h.type else [] for h in node.handlers]
    caught = [{file.facts.symbol(c) for c in each if not _is_narrowed(file, c)} for each in classes]
    broad = [i for i, names in enumerate(caught) if names & changes.TRANSPORT_ERRORS]
    wide = [i for i, names in enumerate(caught) if names & {"A2AClientError", "ServerError"}]
    for shadowed in (*broad[1:], *wide[1:]):
        file.manual(
            node.handlers[shadowed],
            "an earlier handler now catches these errors too; merge the two",
        )
    timeout = next((i for i, names in enumerate(caught) if "A2AClientTimeoutError" in names), None)
    methods = (file.facts.sdk_method(call) for call in find(node.body, cst.Call))
    is_widened = broad and timeout is None and "A2AClientError" not in caught[broad[0]]
    if is_widened and any(m and m.owner != "A2ACardResolver" for m in methods):
        file.differs(node.handlers[broad[0]], "this now catches timeouts and malformed replies too")
    if not broad or timeout is None or timeout <= broad[0]:
        return None
    rewritten = file.with_children_rewritten(node)
    handlers = list(rewritten.handlers)
    handlers.insert(broad[0], handlers.pop(timeout))
    return rewritten.with_changes(handlers=handlers)
