from collections.abc import Callable

import libcst as cst

from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.fields import field_access
from a2a_codemods.analysis.origins import assigned_value
from a2a_codemods.analysis.servers import makers
from a2a_codemods.analysis.syntax import (
    argument,
    entries_of,
    is_name,
    items_of,
    key_of,
    method_name,
    receiver,
    text_of,
)
from a2a_codemods.analysis.uses import is_written
from a2a_codemods.analysis.values import Box, pick
from a2a_codemods.idioms.calls import call_arguments, stays_on_0_3
from a2a_codemods.idioms.card_versions import allow_for_earlier_versions, note_cardless_client
from a2a_codemods.idioms.motion import is_available, is_repeatable
from a2a_codemods.rewrite.arguments import Arguments, Entries
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.rules.spreads import convert_config_options
from a2a_codemods.sdk.facts import NEW
from a2a_translator import vocabulary

RULE = Rule(
    id="client-setup",
    reason="""
        `A2AClient` was a thin wrapper around the JSON-RPC transport, and becomes that transport.
        `ClientFactory.connect` is `create_client`. Headers under a call context's `http_kwargs`,
        `Authorization` included, are no longer sent; they move to `service_parameters`.
    """,
    before="""
        from a2a.client import ClientCallContext

        context = ClientCallContext(state={"http_kwargs": {"headers": headers, "timeout": 5}})
    """,
    after="""
        from a2a.client import ClientCallContext

        context = ClientCallContext(service_parameters=headers, timeout=5)
    """,
)

_TASK_MANAGER = "ClientTaskManager"
_WEBHOOKS, _WEBHOOK = "push_notification_configs", "push_notification_config"
_IGNORED = "`http_kwargs` is ignored; use the context's `service_parameters` and `timeout`"
_CONTEXT_FIELDS = {"headers": "service_parameters", "timeout": "timeout"}
# What a client could be set up with, and the interceptor that now does the same.
_INTERCEPTORS = {"consumers": "Consumers", "extensions": "Extensions"}
_ADVICE = {
    "extensions": "pass extensions with each call, through `with_a2a_extensions`",
    "extra_transports": "register these transports on a ClientFactory",
}


def context_fields(file: File, http_kwargs: cst.BaseExpression | None) -> dict[str, str] | None:
    """ClientCallContext's keywords for a literal `http_kwargs`, if it has keywords for all."""
    entries = entries_of(http_kwargs)
    if entries is None or not entries.keys() <= _CONTEXT_FIELDS.keys():
        return None
    return {_CONTEXT_FIELDS[key]: file.code(entry.value) for key, entry in entries.items()}


def _refuse(file: File, arguments: Arguments, *names: str) -> None:
    for name in names:
        value = arguments[name]
        if value and (is_name(value, "None") or items_of(value) == []):
            arguments.drop(name)
        elif value:
            file.manual(arguments.call, _ADVICE[name])


@RULE.on(cst.Call)
def constructor(node: cst.Call, file: File) -> str | None:
    name = file.facts.symbol(node.func)
    if name not in _CONSTRUCTORS:
        return None
    return _CONSTRUCTORS[name](file, call_arguments(file, node))


def _jsonrpc_client(file: File, arguments: Arguments) -> str:
    own, extensions = arguments.drop("interceptors"), arguments.drop("extensions")
    if not (card := arguments["agent_card"]) or is_name(card, "None"):
        if stays_on_0_3(file, arguments.call):
            arguments.put("version", file.text("0.3"))
        else:
            note_cardless_client(file, arguments["url"], 'pass `version="0.3"`')
    client = arguments.render(file.support("jsonrpc_client"))
    added = _as_interceptors(file, [("extensions", extensions)])
    if added:
        return file.call(file.support("with_interceptors"), client, _joined(file, own, added))
    if own and not is_name(own, "None") and items_of(own) != []:
        return file.call(file.support("with_interceptors"), client, file.code(own))
    return client


def _as_interceptors(
    file: File, settings: list[tuple[str, cst.BaseExpression | None]]
) -> list[str]:
    return [
        f"{file.support(_INTERCEPTORS[name])}({file.code(value)})"
        for name, value in settings
        if value and not is_name(value, "None")
    ]


def _joined(file: File, own: cst.BaseExpression | None, added: list[str]) -> str:
    listed = [f"*({file.code(own)} or [])"] if own else []
    if isinstance(own, cst.List):
        listed = [file.code(item) for item in items_of(own) or ()]
    return file.bracketed("[", listed + added, "]")


def _config(file: File, arguments: Arguments) -> str:
    _hand_over(file, arguments, "extensions")
    convert_config_options(file, arguments)
    arguments.rename("supported_transports", "supported_protocol_bindings")
    if configs := arguments[_WEBHOOKS]:
        arguments.put(_WEBHOOK, _first_webhook(file, configs), instead_of=_WEBHOOKS)
    return arguments.render()


def _first_webhook(file: File, configs: cst.BaseExpression) -> str:
    """Only the first was ever sent."""
    listed = items_of(configs)
    if listed is None or file.index.find(configs, cst.StarredElement):
        return f"next(iter({file.code(configs)}), None)"
    return file.code(listed[0]) if listed else "None"


def _webhook_in(file: File, node: cst.BaseExpression) -> str | None:
    access = field_access(file.facts, node)
    if not access or not access.is_of("ClientConfig", _WEBHOOKS):
        return None
    config = cst.ensure_type(node, cst.Attribute).value
    return f"{file.operand(config)}.{_WEBHOOK}" if is_repeatable(config) else None


@RULE.on(cst.Assign, cst.Expr)
def set_webhook(node: cst.Assign | cst.Expr, file: File) -> str | None:
    value = node.value
    if isinstance(node, cst.Assign):
        field = _webhook_in(file, node.targets[0].target) if len(node.targets) == 1 else None
        return field and f"{field} = {_first_webhook(file, value)}"
    if isinstance(value, cst.Call) and method_name(value) == "append":
        field = _webhook_in(file, receiver(value))
        return field and f"{field} = {field} or {file.operand(value.args[0].value)}"
    return None


def _factory(file: File, arguments: Arguments) -> str:
    is_handed_over = "consumers" in arguments and _reaches_every_client(
        file, arguments.call, "consumers"
    )
    consumers = arguments.drop("consumers")
    if is_handed_over or items_of(consumers) == []:
        return arguments.render()
    added = _as_interceptors(file, [("consumers", consumers)])
    if not added:
        return arguments.render()
    return file.call(file.support("intercepting"), arguments.render(), *added)


def _call_context(file: File, arguments: Arguments) -> str | None:
    state = arguments["state"]
    entries = entries_of(state) or {}
    fields = (
        context_fields(file, entries["http_kwargs"].value) if "http_kwargs" in entries else None
    )
    if fields is not None and isinstance(state, cst.Dict):
        others = Entries(file, state)
        others.drop("http_kwargs")
        return file.call(
            file.code(arguments.call.func),
            state=others.render() if len(entries) > 1 else None,
            **fields,
        )
    boxes = pick(file.facts.type_of(state), Box)
    if any(file.facts.read(box, "http_kwargs") for box in boxes) or "http_kwargs" in entries:
        return file.call(file.support("call_context"), arguments.render())
    return None


def _minimal_card(file: File, arguments: Arguments) -> str:
    note_cardless_client(file, arguments["url"], "set the interface's `protocol_version`")
    if "transports" not in arguments:
        arguments.put("transports", f"[{file.text(vocabulary.JSONRPC)}]")
    return arguments.render()


_CONSTRUCTORS: dict[str, Callable[[File, Arguments], str | None]] = {
    "A2AClient": _jsonrpc_client,
    "JsonRpcTransport": _jsonrpc_client,
    "ClientConfig": _config,
    "ClientFactory": _factory,
    "ClientCallContext": _call_context,
    "minimal_agent_card": _minimal_card,
}


@RULE.on(cst.Call)
def factory_method(node: cst.Call, file: File) -> str | None:
    method = file.facts.sdk_method(node)
    if not method or method.owner != "ClientFactory" or method.name not in ("create", "connect"):
        return None
    arguments = call_arguments(file, node)
    _refuse(file, arguments, "extra_transports")
    settings = [(name, arguments.drop(name)) for name in _INTERCEPTORS]
    inherited = [
        (name, call_arguments(file, maker)[name])
        for maker in _setups(file.facts, node)
        for name in _INTERCEPTORS
        if _reaches_every_client(file, maker, name)
    ]
    if added := _as_interceptors(file, inherited + settings):
        arguments.put("interceptors", _joined(file, arguments["interceptors"], added))
    allow_for_earlier_versions(file, arguments)
    if method.name == "create":
        arguments.fit(list(NEW["ClientFactory"].methods["create"].parameters))
        return arguments.render()
    arguments.fit(list(NEW["create_client"].signature.parameters))
    return arguments.render(file.sdk("create_client"))


def _is_state(file: File, node: cst.BaseExpression) -> bool:
    access = field_access(file.facts, node)
    return access is not None and access.is_of("ClientCallContext", "state")


@RULE.on(cst.Assign)
def set_http_kwargs(node: cst.Assign, file: File) -> str | None:
    match node.targets:
        case [cst.AssignTarget(target=cst.Subscript(value=cst.Attribute() as state) as target)]:
            if not _is_state(file, state) or text_of(key_of(target)) != "http_kwargs":
                return None
            fields = context_fields(file, node.value) if is_repeatable(state.value) else None
            context = file.operand(state.value)
            lines = [f"{context}.{name} = {code}" for name, code in (fields or {}).items()]
            return "\n".join(lines) or None
    return None


@RULE.on(cst.Subscript, cst.Call)
def stored_http_kwargs(node: cst.Subscript | cst.Call, file: File) -> None:
    state = node.value if isinstance(node, cst.Subscript) else method_name(node) and receiver(node)
    if (
        isinstance(state, cst.Attribute)
        and _is_state(file, state)
        and "http_kwargs" in file.raw(node)
    ):
        file.manual(node, _IGNORED)


@RULE.on(cst.SimpleString, anywhere=True)
def aliased_http_kwargs(node: cst.SimpleString, file: File) -> None:
    """The same, through a variable that holds the state."""
    if "http_kwargs" not in node.value:
        return
    use = file.index.parent(file.index.climb(node, cst.Index, cst.SubscriptElement, cst.Arg))
    state = use.func if isinstance(use, cst.Call) else use
    if (
        isinstance(state, cst.Attribute | cst.Subscript)
        and isinstance(state.value, cst.Name)
        and _is_state(file, assigned_value(file.facts, state.value))
    ):
        file.manual(node, _IGNORED)


def _setups(facts: Facts, creation: cst.Call) -> list[cst.Call]:
    """The calls that made the factory and the configuration that a client is created with."""
    factories = makers(facts, receiver(creation))
    configs = [argument(factory, 0, "config") for factory in factories]
    configs.append(argument(creation, 1, "client_config"))
    return factories + [maker for config in configs for maker in makers(facts, config)]


def _reaches_every_client(file: File, setup: cst.Call, name: str) -> bool:
    """Whether a setting can move from a factory or a configuration to where clients are made."""
    facts, value = file.facts, call_arguments(file, setup)[name]
    creations = [
        call
        for call in facts.everywhere(cst.Call)
        if method_name(call) in ("create", "connect") and setup in _setups(facts, call)
    ]
    return bool(value and creations) and all(
        len(_setups(facts, call)) <= 2 and value and is_available(file, value, call)
        for call in creations
    )


def _hand_over(file: File, arguments: Arguments, name: str) -> None:
    if name in arguments and _reaches_every_client(file, arguments.call, name):
        arguments.drop(name)
    _refuse(file, arguments, name)


@RULE.on(cst.Call)
def added_consumer(node: cst.Call, file: File) -> str | None:
    method = file.facts.sdk_method(node)
    if not method or method.name != "add_event_consumer" or not node.args:
        return None
    interceptor = f"{file.support('Consumers')}([{file.code(node.args[0].value)}])"
    return f"{file.operand(receiver(node))}.add_interceptor({interceptor})"


@RULE.on(cst.Name, cst.Attribute)
def task_manager(node: cst.BaseExpression, file: File) -> str | None:
    is_named = file.facts.symbol(node) == _TASK_MANAGER and not is_written(file.facts, node)
    return file.support(_TASK_MANAGER) if is_named else None


@RULE.on(cst.Call)
def task_manager_method(node: cst.Call, file: File) -> cst.Call | None:
    method = file.facts.sdk_method(node)
    is_kept = method and method.owner == _TASK_MANAGER and method.name != "update_with_message"
    return file.with_children_rewritten(node) if is_kept else None
