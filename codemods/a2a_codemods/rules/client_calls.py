import libcst as cst

from a2a_codemods.analysis.calls import signature_of
from a2a_codemods.analysis.origins import possible_texts
from a2a_codemods.analysis.syntax import argument, is_name, method_name, receiver
from a2a_codemods.analysis.uses import Use, use_of
from a2a_codemods.analysis.values import NONE, Method, Mock, has, pick
from a2a_codemods.idioms.calls import call_arguments
from a2a_codemods.idioms.client_results import BARE_CLIENTS, result_wrapper
from a2a_codemods.rewrite.arguments import Arguments
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.job import Job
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


@RULE.on(cst.Call)
def call(node: cst.Call, file: File) -> str | None:
    method = file.facts.sdk_method(node)
    if not method or method.owner not in {*changes.CLIENTS, *BARE_CLIENTS}:
        return None
    is_client = method.owner in changes.CLIENTS
    signature = signature_of(method)
    if not signature or "context" not in signature.parameters:
        return None
    arguments = call_arguments(file, node)
    if method.name != method_name(node) and result_wrapper(method):
        # It was adapted where it was stored.
        return arguments.render()
    if arguments.has_spread and (wrapper := result_wrapper(method)):
        return arguments.render(_adapted(file, receiver(node), method.name, wrapper))
    _move_into_context(file, arguments)
    if method.name != method_name(node):
        return arguments.render()
    name = changes.RENAMED_METHODS.get(method.name, method.name)
    if name == "get_card" and not is_client and file.job.derive(_has_cardless_client):
        return file.call(file.support("card_of"), file.code(receiver(node)), *arguments.as_list())
    if name == "get_card":
        name = "get_extended_agent_card"
        arguments.put("request", f"{file.sdk('GetExtendedAgentCardRequest')}()")
    elif name == "send_message" and is_client:
        _wrap_message(file, arguments)
    code = arguments.render(f"{file.operand(receiver(node))}.{name}")
    wrapper = result_wrapper(method)
    return file.call(file.support(wrapper), code) if wrapper else code


def _has_cardless_client(job: Job) -> bool:
    """Whether a transport may have been made from a URL alone, here or outside the project."""
    facts = job.facts
    made = [c for c in facts.everywhere(cst.Call) if facts.symbol(c.func) in BARE_CLIENTS]
    cards = [argument(call, 1, "agent_card") for call in made]
    return not made or any(not card or facts.type_of(card) >= NONE for card in cards)


@RULE.on(cst.Attribute)
def handed_on(node: cst.Attribute, file: File) -> str | None:
    """A method that is stored or passed on takes its adaptation with it."""
    facts = file.facts
    methods = pick(facts.type_of(node), Method)
    if not methods or file.index.field(node) == "func" or has(facts.type_of(node.value), Mock):
        return None
    wrappers = {result_wrapper(m) if m.name == node.attr.value else None for m in methods}
    wrapper = wrappers.pop()
    if wrappers or not wrapper or use_of(facts, node) is not Use.PASSED_ON:
        return None
    return _adapted(file, node.value, node.attr.value, wrapper)


@RULE.on(cst.Call)
def looked_up(node: cst.Call, file: File) -> None:
    """A method that is chosen by name gets no adaptation."""
    if not file.facts.calls(node, "getattr") or not (name := argument(node, 1)):
        return
    owners = file.facts.classes(node.args[0].value) & {*changes.CLIENTS, *BARE_CLIENTS}
    names = possible_texts(file.facts, name) if owners else set()
    if names is None or any(
        each in changes.RENAMED_METHODS or each == "get_card" or result_wrapper(Method(owner, each))
        for owner in owners
        for each in names
    ):
        file.manual(node, "a client's methods have new names, arguments and results; call each one")


def _adapted(file: File, client: cst.BaseExpression, name: str, wrapper: str) -> str:
    method = f"{file.operand(client)}.{changes.RENAMED_METHODS.get(name, name)}"
    return file.call(file.support("v03_method"), method, file.support(wrapper))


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
    if not message or "SendMessageRequest" in file.facts.classes(message):
        return
    given = {
        "message": message,
        "configuration": arguments.drop("configuration"),
        "metadata": arguments.drop("request_metadata"),
    }
    fields = {name: file.code(value) for name, value in given.items() if value}
    arguments.put("request", file.call(file.sdk("SendMessageRequest"), **fields))


def _supplied_clients(job: Job) -> list[cst.BaseExpression]:
    """The httpx clients that the project puts into a client's configuration."""
    facts = job.facts
    given = [v for v, slot in facts.slots.items() if slot[:2] == ("ClientConfig", "httpx_client")]
    return [v for v in given if isinstance(v, cst.BaseExpression) and not is_name(v, "None")]


@RULE.on(cst.Attribute, cst.Call)
def close(node: cst.Attribute | cst.Call, file: File) -> str | None:
    """Closing a client used to close the httpx client that it was given, too."""
    facts = file.facts
    method = node.func if isinstance(node, cst.Call) else node
    if not isinstance(method, cst.Attribute) or method.attr.value != "close":
        return None
    if not facts.classes(method.value) & changes.CLIENTS or not file.job.derive(_supplied_clients):
        return None
    if isinstance(node, cst.Call):
        return file.call(file.support("close_client"), file.code(method.value))
    if has(facts.type_of(node.value), Mock) or use_of(facts, node) is not Use.PASSED_ON:
        return None
    partial = file.member("functools", "partial")
    return file.call(partial, file.support("close_client"), file.code(node.value))


@RULE.on(cst.WithItem)
def entered(node: cst.WithItem, file: File) -> cst.WithItem | None:
    classes = file.facts.classes(node.item)
    if not classes or not classes <= changes.CLIENTS or not file.job.derive(_supplied_clients):
        return None
    closing = cst.parse_expression(file.support("closing_client"))
    rewritten = file.with_children_rewritten(node)
    return rewritten.with_changes(item=cst.Call(closing, [cst.Arg(rewritten.item)]))
