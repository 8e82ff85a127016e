import re

import libcst as cst

from a2a_codemods.analysis.servers import (
    APP_METHODS,
    BUILDER_MEMBERS,
    PATHS,
    constructed,
    hides_paths,
    makers,
)
from a2a_codemods.analysis.syntax import argument, is_name, method_name, receiver, text_of
from a2a_codemods.analysis.uses import is_written
from a2a_codemods.analysis.values import Instance, Method, pick
from a2a_codemods.idioms.calls import call_arguments, survey_servers
from a2a_codemods.idioms.classes import names_it_directly
from a2a_codemods.idioms.motion import is_available
from a2a_codemods.rewrite.arguments import Arguments
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.rules.handler import as_async, card_variable
from a2a_codemods.sdk import changes
from a2a_translator import vocabulary

RULE = Rule(
    id="apps",
    reason="""
        The application classes are gone; the SDK gives routes for an app of your own. Unless
        `--only-1.0` is given, they keep answering 0.3 callers, and the card stays at its old path.
    """,
    before="""
        from a2a.server.apps import A2AStarletteApplication

        app = A2AStarletteApplication(agent_card=card, http_handler=handler).build(rpc_url="/a2a")
    """,
    after="""
        from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
        from starlette.applications import Starlette

        app = Starlette(routes=[
            *create_agent_card_routes(card),
            *create_agent_card_routes(card, card_url="/.well-known/agent.json"),
            *create_jsonrpc_routes(handler, "/a2a", enable_v0_3_compat=True),
        ])
    """,
)

_KEPT_MEMBERS = {*APP_METHODS, *BUILDER_MEMBERS}
_IN_THE_HANDLER = {"request_handler": "http_handler", "agent_card": "http_handler._agent_card"}
_REST_APP = "A2ARESTFastAPIApplication"
_TASK_PATH = re.compile(r"/tasks(/\{[\w:]+\})?")
_FASTAPI_SUBCLASS = "A2AFastAPI"
_NO_CARD_PATH = "the extended card is served by the request handler, not at a path of its own"


def _framework(file: File, app: str) -> str:
    if app == "A2AStarletteApplication":
        return file.imported("starlette.applications", "Starlette")
    return file.imported("fastapi", "FastAPI")


def _routes(file: File, app: cst.Call, mount: cst.Call | None) -> str:
    given = call_arguments(file, app)
    paths = call_arguments(file, mount) if mount else None
    card_path, rpc_path = (paths[name] if paths else None for name in PATHS[:2])
    card, handler = given["agent_card"], given["http_handler"]
    if not card or not handler or given.has_spread:
        file.manual(app, "give the card and the request handler to these routes")

    card_code = card_variable(file, app) or (file.code(card) if card else "None")
    modifier = given["card_modifier"]
    options = {"card_modifier": as_async(file, modifier)} if modifier else {}
    is_rest = file.facts.symbol(app.func) == _REST_APP
    card_url = file.code(card_path) if card_path else None
    if is_rest and rpc_path:
        card_url = f"{file.operand(rpc_path)} + {card_url or file.text(vocabulary.CARD_PATH)}"
        if (prefix := text_of(rpc_path)) is not None and not card_path:
            card_url = file.text(prefix + vocabulary.CARD_PATH)
    card_routes = file.sdk("create_agent_card_routes")
    routes = [file.call(card_routes, card_code, **options, card_url=card_url)]
    if file.job.serve_0_3 and not card_path and not is_rest:
        routes.append(
            file.call(
                card_routes, card_code, **options, card_url=file.text(vocabulary.OLD_CARD_PATH)
            )
        )

    builder = given["context_builder"]
    options = {"context_builder": file.code(builder)} if builder else {}
    if file.job.serve_0_3:
        options["enable_v0_3_compat"] = "True"
    handler_code = file.code(handler) if handler else "None"
    if is_rest:
        prefix = file.code(rpc_path) if rpc_path else None
        rest = file.call(
            file.sdk("create_rest_routes"), handler_code, **options, path_prefix=prefix
        )
        wrapper = "with_v03_manners" if file.job.serve_0_3 else "without_tenants"
        routes.append(file.call(file.support(wrapper), rest))
    else:
        url = file.code(rpc_path) if rpc_path else file.text("/")
        rpc = file.call(file.sdk("create_jsonrpc_routes"), handler_code, url, **options)
        routes.append(_with_options(file, rpc, given, paths[PATHS[2]] if paths else None))
    return file.bracketed("[", (f"*{route}" for route in routes), "]")


def _with_options(
    file: File, routes: str, given: Arguments, card_path: cst.BaseExpression | None
) -> str:
    """JSON-RPC routes, with what the app's options did and the SDK's routes do not."""
    if (limit := given["max_content_length"]) and not is_name(limit, "None"):
        routes = file.call(file.support("with_size_limit"), routes, file.code(limit))
    if not given["extended_agent_card"] and not given["extended_card_modifier"]:
        return routes
    if not file.job.serve_0_3:
        file.differs(given.call, _NO_CARD_PATH)
        return routes
    path = [file.code(card_path)] if card_path else []
    return file.call(file.support("with_extended_card"), routes, *path)


def _mounts(file: File, app: cst.Call) -> list[cst.Call]:
    return file.job.derive(survey_servers).apps.get(app, [])


def _options(file: File, build: cst.Call) -> Arguments:
    """What `build` passes on to the web framework."""
    arguments = call_arguments(file, build)
    for name in PATHS:
        arguments.drop(name)
    return arguments


def _is_plain_build(file: File, call: cst.Call) -> bool:
    return method_name(call) == "build" and not _options(file, call).inside()


def _is_kept(file: File, app: str) -> bool:
    return app in {*changes.APPS, "RESTAdapter"} and app in file.job.derive(survey_servers).kept


@RULE.on(cst.Call)
def kept_builder(node: cst.Call, file: File) -> str | None:
    """A call of a builder that remains a class, or of one of its methods."""
    method = file.facts.sdk_method(node)
    if not _is_kept(file, method.owner if method else constructed(file.facts, node)):
        return None
    arguments = call_arguments(file, node)
    _note_lost_options(file, arguments)
    if method == Method("RESTAdapter", "routes"):
        _note_hidden_routes(file, node)
    for name in ("extended_agent_card", "extended_card_modifier", "max_content_length", PATHS[2]):
        arguments.drop(name)
    if not method and (card := card_variable(file, node)):
        arguments.put("agent_card", card)
    if not method or method.name == "__init__":
        arguments.fit(["agent_card", "http_handler"])
    return arguments.render()


def _note_hidden_routes(file: File, node: cst.Call) -> None:
    """REST routes that FastAPI takes as its own answer callers who name no A2A version too."""
    paths = (text_of(string) or "" for string in file.facts.everywhere(cst.SimpleString))
    if own := next(filter(_TASK_PATH.fullmatch, paths), None):
        file.differs(node, f"1.0 has routes at `/tasks`, which may hide your `{own}`")


def _note_lost_options(file: File, given: Arguments) -> None:
    has_extended = given["extended_agent_card"] or given["extended_card_modifier"]
    is_served = file.job.serve_0_3 and constructed(file.facts, given.call) in changes.APPS
    if given[PATHS[2]] or (has_extended and not is_served):
        file.differs(given.call, _NO_CARD_PATH)
    if given["max_content_length"]:
        file.differs(
            given.call, "1.x has no `max_content_length`; limit the body's size in front of the app"
        )


@RULE.on(cst.Call)
def constructor(node: cst.Call, file: File) -> str | None:
    """An app that is stored to be built later becomes the built app."""
    app = file.facts.symbol(node.func)
    if app not in changes.APPS:
        return None
    mounts = _mounts(file, node)
    paths = [[value for name in PATHS if (value := call_arguments(file, m)[name])] for m in mounts]
    agree = len({tuple(map(file.raw, values)) for values in paths}) <= 1
    if not agree or not all(
        is_available(file, value, node) for values in paths for value in values
    ):
        file.manual(node, "give these routes the paths that were passed when the app was built")
        mounts = []
    routes = _routes(file, node, mounts[0] if mounts else None)
    if _becomes_list(file, node):
        return routes
    framework = _framework(file, "A2AStarletteApplication" if _is_holder(file, node) else app)
    return file.call(framework, routes=routes)


def _is_holder(file: File, app: cst.Call) -> bool:
    return not all(_is_plain_build(file, mount) for mount in _mounts(file, app))


def _becomes_list(file: File, app: cst.Call) -> bool:
    """Whether an app is put in a variable that serves only to give its routes to other apps."""
    facts, index = file.facts, file.index
    match index.parent(app):
        case cst.Assign(targets=[cst.AssignTarget(target=cst.Name() as variable)]):
            mounts = _mounts(file, app)
            receivers = [receiver(mount) for mount in mounts]
            return (
                _is_holder(file, app)
                and {*index.named(index.scope(app), variable.value)} == {variable, *receivers}
                and all(makers(facts, each) == [app] for each in receivers)
                and (facts.path(app), variable.value) not in facts.imported
            )
    return False


@RULE.on(cst.Call)
def mount(node: cst.Call, file: File) -> str | None:
    method = method_name(node)
    if method not in APP_METHODS or not (apps := file.facts.classes(receiver(node)) & changes.APPS):
        return None
    source, app = receiver(node), min(apps)
    if hides_paths(file.facts, node):
        file.differs(
            node, "if these options hold `rpc_url` or a card's path, give it to the routes"
        )
    if isinstance(source, cst.Call) and file.facts.symbol(source.func):
        routes = _routes(file, source, node)
    elif all(
        _is_plain_build(file, m)
        for maker in makers(file.facts, source)
        for m in [node, *_mounts(file, maker)]
    ) and _is_plain_build(file, node):
        return file.code(source)
    elif any(_becomes_list(file, maker) for maker in makers(file.facts, source)):
        routes = file.code(source)
    else:
        routes = f"{file.operand(source)}.routes"
    if method == "routes":
        return routes
    is_starlette = app == "A2AStarletteApplication"
    if method == "add_routes_to_app":
        target = argument(node, 0, "app") or cst.Name("app")
        if is_starlette:
            return file.call(f"{file.operand(target)}.routes.extend", routes)
        return file.call(file.support("with_routes"), file.code(target), routes)
    options = _options(file, node)
    if not is_starlette and (options.has_spread or "dependencies" in options):
        if app == _REST_APP:
            _note_hidden_routes(file, node)
        return file.call(file.support("with_routes"), options.render(_framework(file, app)), routes)
    if own := options["routes"]:
        routes = f"[*{file.operand(own)}, *{routes}]"
    elif options.has_spread:
        return file.call(file.support("with_routes"), options.render(_framework(file, app)), routes)
    options.put("routes", routes)
    return file.call(_framework(file, app), *options.as_list())


@RULE.on(cst.Name, cst.Attribute)
def reference(node: cst.BaseExpression, file: File) -> str | None:
    app = file.facts.symbol(node)
    if _is_kept(file, app) and not is_written(file.facts, node) and names_it_directly(file, node):
        return file.support(app)
    if app == _FASTAPI_SUBCLASS and names_it_directly(file, node):
        return _framework(file, app)
    return _framework(file, app) if app in changes.APPS and file.index.in_annotation(node) else None


@RULE.on(cst.Call, cst.Attribute)
def fastapi_member(node: cst.Call | cst.Attribute, file: File) -> cst.CSTNode | None:
    """The SDK's FastAPI only added schemas to the OpenAPI page, so its uses stay as they are."""
    used = file.facts.type_of(node.func if isinstance(node, cst.Call) else node)
    owners = {method.owner for method in pick(used, Method)}
    if isinstance(node, cst.Call):
        owners.add(constructed(file.facts, node))
    else:
        owners |= file.facts.classes(node.value)
    return file.with_children_rewritten(node) if _FASTAPI_SUBCLASS in owners else None


@RULE.on(cst.Attribute)
def inner_handler(node: cst.Attribute, file: File) -> str | None:
    """A builder's `handler` held the request handler, and the card that requests are checked by."""
    match node:
        case cst.Attribute(value=cst.Attribute(value=builder, attr=cst.Name(value="handler"))):
            successor = _IN_THE_HANDLER.get(node.attr.value)
            if successor and any(_is_kept(file, app) for app in file.facts.classes(builder)):
                return f"{file.operand(builder)}.{successor}"
    return None


@RULE.on(cst.Attribute)
def private_member(node: cst.Attribute, file: File) -> None:
    """What is taken from a builder or by its subclass, beyond what its successor has."""
    name = node.attr.value
    for app in file.facts.classes(node.value) & changes.APPS:
        if name not in (_KEPT_MEMBERS if _is_kept(file, app) else APP_METHODS):
            file.manual(node, f"the app builder no longer has `{name}`")
    for instance in pick(file.facts.type_of(node.value), Instance):
        inherits = changes.APPS.intersection(file.facts.sdk_bases(instance.scope))
        is_own = any(name in scope.names for scope in file.facts.ancestry(instance.scope))
        if inherits and not is_own and name not in _KEPT_MEMBERS:
            file.manual(node, f"the app builder no longer has `{name}`")
