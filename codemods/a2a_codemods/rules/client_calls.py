import libcst as cst

from a2a_codemods.analysis.calls import signature_of
from a2a_codemods.analysis.syntax import receiver
from a2a_codemods.analysis.values import NONE
from a2a_codemods.idioms.calls import call_arguments
from a2a_codemods.idioms.motion import is_available, is_repeatable
from a2a_codemods.rewrite.arguments import Arguments
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.rules.client_setup import context_fields
from a2a_codemods.sdk import changes

RULE = Rule(
    id="client-calls",
    reason="""
        A client takes a request, not a message, and yields bare `StreamResponse`s: it no longer
        folds updates into a task, and it raises what `A2AClient` returned as an error reply.
        Small support functions restore both, so the code around the call keeps its shape.
    """,
    before="""
        from a2a.client import Client
        from a2a.types import Message

        async def send(client: Client, ask: Message) -> None:
            async for task, _ in client.send_message(ask):
                print(len(task.artifacts))
    """,
    after="""
        from a2a.client import Client
        from a2a.types import Message, SendMessageRequest

        from _a2a_support import task_updates

        async def send(client: Client, ask: Message) -> None:
            async for task, _ in task_updates(client.send_message(SendMessageRequest(message=ask))):
                print(len(task.artifacts))
    """,
)

_TRANSPORTS = {"ClientTransport", "JsonRpcTransport", "RestTransport", "GrpcTransport"}
_STREAMS = {"send_message_streaming", "resubscribe"}


@RULE.on(cst.Call)
def call(node: cst.Call, file: File) -> str | None:
    method = file.facts.sdk_method(node)
    if not method or method.owner not in {*changes.CLIENTS, *_TRANSPORTS, "A2AClient"}:
        return None
    is_client = method.owner in changes.CLIENTS
    signature = signature_of(method)
    if not signature or "context" not in signature.parameters:
        return None
    arguments = call_arguments(file, node)
    _move_into_context(file, arguments)
    name = changes.RENAMED_METHODS.get(method.name, method.name)
    if name == "get_card":
        name = "get_extended_agent_card"
        arguments.put("request", f"{file.sdk('GetExtendedAgentCardRequest')}()")
        if not is_client:
            file.differs(
                node, "a client made from a URL alone does not fetch the card; use A2ACardResolver"
            )
    elif name == "send_message" and is_client:
        _wrap_message(file, arguments)
    code = arguments.render(f"{file.operand(receiver(node))}.{name}")

    wrapper = None
    if is_client:
        wrapper = "task_updates" if method.name in ("send_message", "resubscribe") else None
    elif method.name in _STREAMS:
        wrapper = "payloads"
    elif method.owner == "A2AClient" and method.name != "get_card":
        wrapper = "result_or_error"
    elif method.name == "send_message":
        wrapper = "result_of"
    return file.call(file.support(wrapper), code) if wrapper else code


def _move_into_context(file: File, arguments: Arguments) -> None:
    http_kwargs, extensions = arguments.drop("http_kwargs"), arguments.drop("extensions")
    if not (http_kwargs or extensions):
        return
    context = arguments["context"]
    fields = None if context or extensions else context_fields(file, http_kwargs)
    if fields is not None:
        arguments.put("context", file.call(file.sdk("ClientCallContext"), **fields))
        return
    given = {"http_kwargs": http_kwargs, "extensions": extensions}
    keywords = {name: file.code(value) for name, value in given.items() if value}
    base = [file.code(context)] if context else []
    arguments.put("context", file.call(file.support("call_context"), *base, **keywords))


def _wrap_message(file: File, arguments: Arguments) -> None:
    message = arguments["request"]
    if not message or arguments.has_spread:
        file.manual(
            arguments.call,
            "pass a SendMessageRequest that holds the message, its configuration and metadata",
        )
    if not message or "SendMessageRequest" in file.facts.classes(message):
        return
    given = {
        "message": message,
        "configuration": arguments.drop("configuration"),
        "metadata": arguments.drop("request_metadata"),
    }
    fields = {name: file.code(value) for name, value in given.items() if value}
    arguments.put("request", file.call(file.sdk("SendMessageRequest"), **fields))


@RULE.on(cst.Expr)
def close(node: cst.Expr, file: File) -> str | None:
    """Closing a client used to close the httpx client that it was given, too."""
    call = node.value.expression if isinstance(node.value, cst.Await) else None
    method = file.facts.sdk_method(call) if isinstance(call, cst.Call) else None
    if not method or method.name != "close" or method.owner not in changes.CLIENTS:
        return None
    configs = (
        c for c in file.facts.everywhere(cst.Call) if file.facts.symbol(c.func) == "ClientConfig"
    )
    supplied = [
        value for config in configs if (value := call_arguments(file, config)["httpx_client"])
    ]
    if (
        len(supplied) == 1
        and is_repeatable(supplied[0])
        and not file.facts.type_of(supplied[0]) >= NONE
        and is_available(file, supplied[0], node)
    ):
        return f"{file.rest(node)}\nawait {file.operand(supplied[0])}.aclose()"
    if supplied:
        file.differs(node, "this no longer closes an httpx client that you supplied")
    return None
