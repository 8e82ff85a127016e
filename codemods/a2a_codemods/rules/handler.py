from collections import defaultdict

import libcst as cst

from a2a_codemods.analysis.servers import constructed
from a2a_codemods.analysis.syntax import argument, is_name, path_of, text_of, walk
from a2a_codemods.analysis.uses import is_written
from a2a_codemods.analysis.values import NONE, Function, Method, pick
from a2a_codemods.idioms.calls import call_arguments, survey_servers
from a2a_codemods.idioms.motion import is_available, is_repeatable
from a2a_codemods.idioms.mutations import in_place_changes
from a2a_codemods.rewrite import comments
from a2a_codemods.rewrite.arguments import Arguments
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.job import Job
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.sdk import changes
from a2a_codemods.sdk.facts import NEW

RULE = Rule(
    id="handler",
    reason="""
        A request handler needs the agent's card. It becomes `LegacyRequestHandler`, which runs an
        executor as 0.3 did. The new `DefaultRequestHandler` gives a later turn less history, keeps
        a second `Task` out of the store, and fails a task whose `cancel` raises.
    """,
    before="""
        from a2a.server.apps import A2AStarletteApplication
        from a2a.server.request_handlers import DefaultRequestHandler

        handler = DefaultRequestHandler(executor, store)
        routes = A2AStarletteApplication(card, handler).routes()
    """,
    after="""
        from a2a.server.request_handlers import LegacyRequestHandler
        from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes

        handler = LegacyRequestHandler(executor, store, agent_card=card)
        routes = [
            *create_agent_card_routes(card),
            *create_agent_card_routes(card, card_url="/.well-known/agent.json"),
            *create_jsonrpc_routes(handler, "/", enable_v0_3_compat=True),
        ]
    """,
)

_ALWAYS_ALLOWED = {"on_message_send", "on_get_task", "on_cancel_task"}
_EXTENDED_FLAGS = ("supports_authenticated_extended_card", "supportsAuthenticatedExtendedCard")
_STORE = "InMemoryTaskStore"
_FROM_THE_APP = ("agent_card", "extended_agent_card", "extended_card_modifier")


def as_async(file: File, callback: cst.BaseExpression) -> str:
    """A card modifier, which 1.x always awaits."""
    functions = pick(file.facts.type_of(callback), Function)
    is_async = functions and all(getattr(f.scope.node, "asynchronous", None) for f in functions)
    code = file.code(callback)
    return code if is_async or is_name(callback, "None") else f"{file.support('as_async')}({code})"


def card_variable(file: File, app: cst.Call) -> str | None:
    """A name for a card that is made in the app's call, since it is now needed several times."""
    card = argument(app, 0, "agent_card")
    return file.names.unused("agent_card") if card and not is_repeatable(card) else None


def _app_of(file: File, handler: cst.Call) -> cst.Call | None:
    """The app that serves a handler; failing that, the only one that its module makes."""
    servers, path = file.job.derive(survey_servers), file.module.scope.path
    nearby = [
        app for app in servers.apps if file.facts.path(app) == path and not card_variable(file, app)
    ]
    apps = servers.handlers.get(handler) or (nearby if len(nearby) == 1 else [])
    return apps[0] if apps and argument(apps[0], 0, "agent_card") else None


def _only_card(file: File, handler: cst.Call) -> cst.Name | None:
    """The module's one card, for a handler that no app serves and no capability can hold back."""
    facts, index = file.facts, file.index
    cards = [call for call in file.module.nodes(cst.Call) if facts.symbol(call.func) == "AgentCard"]
    methods = (facts.sdk_method(call) for call in facts.everywhere(cst.Call))
    called = {method.name for method in methods if method and method.owner.endswith("Handler")}
    if len(cards) != 1 or file.job.derive(survey_servers).apps or not called <= _ALWAYS_ALLOWED:
        return None
    match index.parent(cards[0]):
        case cst.Assign(targets=[cst.AssignTarget(target=cst.Name() as name)]):
            is_global = index.parent(index.statement(name)) is file.module.tree
            scope = facts.scopes[index.scope(handler)]
            is_hidden = scope is not file.module.scope and name.value in scope.names
            if is_global and not is_hidden and index.order(name) < index.order(handler):
                return name
    return None


def _needs(file: File, app: cst.Call) -> dict[str, cst.BaseExpression]:
    arguments = call_arguments(file, app)
    return {name: value for name in _FROM_THE_APP if (value := arguments[name])}


def _can_wait_for(file: File, handler: cst.Call, app: cst.Call) -> bool:
    """Whether the handler's assignment can move down to just before the app is made."""
    index = file.index
    assignment, line, destination = (
        index.parent(handler),
        index.statement(handler),
        index.statement(app),
    )
    if (
        not isinstance(assignment, cst.Assign)
        or line is destination
        or index.parent(line) is not index.parent(destination)
    ):
        return False
    variable = path_of(assignment.targets[0].target)
    between = range(index.order(handler), index.order(destination))
    is_used = any(
        path_of(n) == variable and index.order(n) in between for n in walk(index.parent(line))
    )
    return not is_used and is_available(file, handler, destination)


def _is_moved(file: File, handler: cst.Call) -> bool:
    app = _app_of(file, handler)
    return (
        app is not None
        and not _is_at_hand(file, handler, app)
        and _can_wait_for(file, handler, app)
    )


def _is_at_hand(file: File, handler: cst.Call, app: cst.Call) -> bool:
    if app in file.index.lineage(handler):
        return True
    values = _needs(file, app).values()
    return not card_variable(file, app) and all(
        is_available(file, value, handler) for value in values
    )


@RULE.on(cst.IndentedBlock, cst.Module)
def reorder(node: cst.IndentedBlock | cst.Module, file: File) -> cst.CSTNode | None:
    """Name each card that is made in an app's call, and make each handler after its card."""
    servers, index = file.job.derive(survey_servers), file.index
    before: dict[cst.CSTNode, list[cst.CSTNode]] = defaultdict(list)
    moved = set()
    for app in servers.apps:
        line = index.statement(app)
        if index.parent(line) is node and (name := card_variable(file, app)):
            code = f"{name} = {file.code(_needs(file, app)['agent_card'])}"
            before[line].append(file.statement(code))
    for handler in servers.handlers:
        line = index.statement(handler)
        if (
            index.parent(line) is node
            and (app_ := _app_of(file, handler))
            and _is_moved(file, handler)
        ):
            moved.add(line)
            before[index.statement(app_)] += file.rewrite(line)
    if not before:
        return None
    body = [
        result
        for line in node.body
        if line not in moved
        for result in comments.put_before(before.get(line, []), file.rewrite(line))
    ]
    return comments.rebuild(node, {"body": body})


@RULE.on(cst.Call)
def constructor(node: cst.Call, file: File) -> str | None:
    is_super_call = file.facts.sdk_method(node) == Method(changes.HANDLER, "__init__")
    if constructed(file.facts, node) != changes.HANDLER and not is_super_call:
        return None
    arguments = call_arguments(file, node)
    if "agent_card" in arguments:
        return None
    app = _app_of(file, node)
    if app and (_is_at_hand(file, node, app) or _is_moved(file, node)):
        for name, value in _needs(file, app).items():
            code = as_async(file, value) if name.endswith("modifier") else file.code(value)
            arguments.put(name, (name == "agent_card" and card_variable(file, app)) or code)
        _default_extended_card(file, app, arguments)
    elif card := _only_card(file, node):
        arguments.put("agent_card", file.code(card))
    else:
        if app and len(_needs(file, app)) > 1:
            file.manual(node, "give the extended card to this handler")
        file.differs(
            node, "pass the agent's own card; this one lets any caller stream and set webhooks"
        )
        capabilities = f"{file.sdk('AgentCapabilities')}(streaming=True, push_notifications=True)"
        arguments.put("agent_card", file.call(file.sdk("AgentCard"), capabilities=capabilities))
    arguments.fit(list(NEW["LegacyRequestHandler"].signature.parameters))
    return arguments.render()


def _default_extended_card(file: File, app: cst.Call, handler: Arguments) -> None:
    """0.3 served the public card as the extended one, where there was no other."""
    given, public = call_arguments(file, app), handler.entry("agent_card")
    has_modifier = "extended_card_modifier" in handler
    if not public or not (has_modifier or file.job.derive(_offers_extended_card)):
        return
    extended, card = given["extended_agent_card"], handler.code_of(public)
    if not extended or is_name(extended, "None"):
        handler.put("extended_agent_card", card)
    elif file.facts.type_of(extended) >= NONE:
        handler.put("extended_agent_card", f"{file.operand(extended)} or {card}")


def _offers_extended_card(job: Job) -> bool:
    """Whether some card may say that there is one."""
    facts, index = job.facts, job.facts.index
    for module in facts.modules.values():
        for name in (n for flag in _EXTENDED_FLAGS for n in index.named(module.tree, flag)):
            parent = index.parent(name)
            if isinstance(parent, cst.Arg) and not is_name(parent.value, "False", "None"):
                return True
            if isinstance(parent, cst.Attribute) and is_written(facts, parent):
                return True
    return any(text_of(entry.key) in _EXTENDED_FLAGS for entry in facts.everywhere(cst.DictElement))


@RULE.on(cst.Call)
def grpc_handler(node: cst.Call, file: File) -> str | None:
    if file.facts.symbol(node.func) != "GrpcHandler":
        return None
    file.manual(
        node,
        "register this with a2a.types.a2a_pb2_grpc; 0.3 callers need a2a.compat.v0_3.grpc_handler",
    )
    arguments = call_arguments(file, node)
    arguments.drop("agent_card")
    arguments.fit(list(NEW["GrpcHandler"].signature.parameters))
    return arguments.render()


@RULE.on(cst.Call)
def task_store(node: cst.Call, file: File) -> str | None:
    """The built-in store now hands out copies, so changes to a fetched task would be lost."""
    facts = file.facts
    is_base_init = facts.sdk_method(node) == Method(_STORE, "__init__")
    if not is_base_init and constructed(facts, node) != _STORE:
        return None
    arguments = Arguments(file, node, [])
    is_seen = facts.symbol(node.func) != _STORE or file.job.derive(_uses_a_store)
    if not is_seen or "use_copying" in arguments:
        return None
    if not any(map(changes.is_message, file.job.derive(in_place_changes).classes)):
        return None
    arguments.put("use_copying", "False")
    return arguments.render()


def _uses_a_store(job: Job) -> bool:
    methods = (method for _, type_ in job.typed() for method in pick(type_, Method))
    return any(method.owner.endswith("TaskStore") for method in methods)
