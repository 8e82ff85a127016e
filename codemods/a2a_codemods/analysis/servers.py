"""How a project's apps, request handlers and cards belong together."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import libcst as cst

from a2a_codemods.analysis.certainty import is_internal
from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.origins import written_dict
from a2a_codemods.analysis.syntax import (
    argument,
    is_name,
    keyed_values,
    method_name,
    parameters_of,
    receiver,
    text_of,
)
from a2a_codemods.analysis.values import (
    DECLARED,
    Class,
    Function,
    Instance,
    Mock,
    Sdk,
    SdkName,
    has,
    pick,
    sdk_names,
)
from a2a_codemods.sdk import changes

_CLIENT_MAKERS = ("A2AClient", "ClientConfig", "JsonRpcTransport")
_BUILDERS = ("A2AStarletteApplication", "A2AFastAPIApplication")
_ROUTE_DECORATORS = {"get", "post", "put", "patch", "delete", "api_route"}
DEPENDS = ("Depends", "Security")
APP_METHODS = ("build", "routes", "add_routes_to_app")
PATHS = ("agent_card_url", "rpc_url", "extended_agent_card_url")
# What else the support module's builders have.
BUILDER_MEMBERS = ("agent_card", "card_modifier", "_handle_requests", "_handle_get_agent_card")


@dataclass
class Servers:
    # Each call that makes an app, with the calls that go on to build or mount it.
    apps: dict[cst.Call, list[cst.Call]] = field(default_factory=dict)
    # Each call that makes a request handler, with the calls that make an app around it.
    handlers: dict[cst.Call, list[cst.Call]] = field(default_factory=dict)
    # The app builders that must remain classes, and so move to the support module.
    kept: set[str] = field(default_factory=set)
    # The modules whose clients are answered by the project's own 0.3 replies, not by an app.
    answered_in_0_3: set[Path] = field(default_factory=set)


def makers(facts: Facts, node: cst.CSTNode | None) -> list[cst.Call]:
    """The calls that may have made this SDK object, in the order of the source."""
    calls = [value.made_by for value in pick(facts.type_of(node), Sdk) if value.made_by]
    return sorted(calls, key=facts.index.order)


def constructed(facts: Facts, call: cst.Call) -> str:
    """The SDK class whose constructor a call runs, directly or through a subclass."""
    for cls in pick(facts.type_of(call.func), Class):
        if not any("__init__" in scope.names for scope in facts.ancestry(cls.scope)):
            return min(facts.sdk_bases(cls.scope), default="")
    if symbol := facts.symbol(call.func):
        return symbol
    # The builders take the same arguments, so a variable may hold either.
    named = {value.name for value in pick(facts.type_of(call.func), SdkName)}
    return min(named) if named and named.issubset(_BUILDERS) else ""


def request_context(facts: Facts, node: cst.CSTNode) -> str | None:
    """How the functions around a node can get at the context of the request that they serve."""
    hidden: set[str] = set()
    for function in (n for n in facts.index.lineage(node) if isinstance(n, cst.FunctionDef)):
        scope = facts.scopes[function]
        for name in (p.name.value for p in parameters_of(function) if p.name.value not in hidden):
            type_ = facts.read(scope, name)
            if "ServerCallContext" in sdk_names(type_):
                return name
            if "RequestContext" in sdk_names(type_) and not pick(type_, Mock):
                return f"{name}.call_context"
        hidden |= scope.names
    return None


def _routes(function: cst.FunctionDef) -> list[cst.Call]:
    decorators = (d.decorator for d in function.decorators if isinstance(d.decorator, cst.Call))
    return [
        call
        for call in decorators
        if method_name(call) in _ROUTE_DECORATORS
        and (path := text_of(argument(call, 0, "path"))) is not None
        and (path.startswith("/") or not path)
    ]


def responder(facts: Facts, node: cst.CSTNode) -> cst.FunctionDef | None:
    """The route that returns this value, alone or in a literal, with no model to write it."""
    index = facts.index
    parent, field, _ = index.places[node]
    if type(parent) in (cst.Element, cst.DictElement):
        return responder(facts, index.parent(parent))
    if type(parent) in (cst.ListComp, cst.DictComp) and field in ("elt", "value"):
        return responder(facts, parent)
    if type(parent) is not cst.Return:
        return None
    function = cst.ensure_type(index.scope(parent), cst.FunctionDef)
    if not (routes := _routes(function)):
        return None
    models = (argument(route, None, "response_model") for route in routes)
    declared = facts.contents(facts.read(facts.scopes[function], DECLARED))
    has_model = has(declared, Sdk, Instance) or any(m and not is_name(m, "None") for m in models)
    return None if has_model else function


def is_endpoint(facts: Facts, function: cst.FunctionDef) -> bool:
    """Whether FastAPI fills this function's parameters from a request."""
    index = facts.index
    if _routes(function):
        return True
    modules = facts.modules.values()
    for name in (n for m in modules for n in index.named(m.tree, function.name.value)):
        mention = index.parent(name) if index.field(name) == "attr" else name
        taker = index.call_taking(mention)
        callee = getattr(taker.func, "attr", taker.func) if taker else None
        # A call within an annotation is not analysed, so there the name has to do.
        named = {each.scope.node for each in pick(facts.type_of(mention), Function)}
        if is_name(callee, *DEPENDS, "add_api_route") and (function in named or not named):
            return True
    return False


def find_servers(facts: Facts) -> Servers:
    servers = Servers()
    for call in facts.everywhere(cst.Call):
        name = constructed(facts, call)
        if name == changes.HANDLER:
            servers.handlers.setdefault(call, [])
        elif name in {*changes.APPS, "GrpcHandler", "RESTAdapter"}:
            servers.apps.setdefault(call, [])
            keyword = "request_handler" if name == "GrpcHandler" else "http_handler"
            for handler in makers(facts, argument(call, 1, keyword)):
                servers.handlers.setdefault(handler, []).append(call)
        elif method_name(call) in APP_METHODS:
            for app in makers(facts, receiver(call)):
                servers.apps.setdefault(app, []).append(call)
    servers.kept = {name for name in _BUILDERS if _is_needed_as_a_class(facts, servers, name)}
    servers.kept.add("RESTAdapter")
    if fakes := {facts.path(reply) for reply in canned_replies(facts)}:
        serving = {facts.path(app) for app in servers.apps}
        has_client = any(facts.symbol(c.func) in _CLIENT_MAKERS for c in facts.everywhere(cst.Call))
        if has_client:
            servers.answered_in_0_3 = fakes - serving if serving else set(facts.modules)
    return servers


def _is_needed_as_a_class(facts: Facts, servers: Servers, name: str) -> bool:
    """Whether the project extends, patches, stores or spreads into this builder, or shares one."""
    if any(name in facts.sdk_bases(scope) for scope in facts.scopes.values() if scope.is_class):
        return True
    strings = (
        text_of(argument(call, 0)) or text_of(argument(call, 1))
        for call in facts.everywhere(cst.Call)
        if method_name(call) in ("patch", "object", "setattr")
        or facts.external(call.func).endswith("patch")
    )
    if any(
        text and text.rpartition(".")[2] == name and not text.startswith("a2a.") for text in strings
    ):
        return True
    apps = {app: mounts for app, mounts in servers.apps.items() if facts.symbol(app.func) == name}
    if any(not mounts or _hides_its_parts(app) for app, mounts in apps.items()):
        return True
    if any(hides_paths(facts, mount) for mounts in apps.values() for mount in mounts):
        return True
    mentions = (n for m in facts.modules.values() for n in facts.index.named(m.tree, name))
    if any(_is_a_value(facts, mention) for mention in mentions):
        return True
    return bool(apps) and (
        any(
            node.attr.value in (*BUILDER_MEMBERS, "handler") and name in facts.classes(node.value)
            for node in facts.everywhere(cst.Attribute)
        )
        or any(_is_handed_out(facts, node, name) for node in facts.everywhere(cst.Return))
    )


def _is_a_value(facts: Facts, name: cst.Name) -> bool:
    """Whether this mention of a class stores it or passes it on."""
    index = facts.index
    node = index.parent(name) if index.field(name) == "attr" else name
    is_plain = index.field(node) == "func" or isinstance(index.parent(node), cst.ImportAlias)
    return bool(facts.symbol(node)) and not is_plain and not index.in_annotation(node)


def _is_handed_out(facts: Facts, statement: cst.Return, builder: str) -> bool:
    """Whether this gives a builder to a library's users, who go on to build it."""
    if builder not in facts.classes(statement.value):
        return False
    function = cst.ensure_type(facts.index.scope(statement), cst.FunctionDef)
    is_offered = bool(function.returns or facts.scopes[function].owner)
    return is_offered and not is_internal(facts, function)


def _hides_its_parts(app: cst.Call) -> bool:
    return any(arg.star for arg in app.args)


def hides_paths(facts: Facts, mount: cst.Call) -> bool:
    """Whether what is spread into `build` or the like may say where the routes go."""
    spread = (written_dict(facts, arg.value) for arg in mount.args if arg.star)
    return any(not each or not keyed_values(each).keys().isdisjoint(PATHS) for each in spread)


def canned_replies(facts: Facts) -> Iterator[cst.CSTNode]:
    """The places where the project writes an agent's 0.3 reply itself, as a test's fake does."""
    for display in facts.everywhere(cst.Dict):
        keys = keyed_values(display)
        inner = keyed_values(keys.get("result")).keys()
        is_a2a_shaped = not inner.isdisjoint({"kind", "parts"}) or {"status", "artifacts"} <= inner
        if "result" in keys and ("jsonrpc" in keys or is_a2a_shaped):
            yield display
    for call in facts.everywhere(cst.Call):
        dumped = facts.type_of(receiver(call)) if method_name(call) in changes.DUMP_METHODS else ()
        if dumped and all(
            isinstance(v, Sdk) and v.made_by and v.name in changes.SUCCESSES for v in dumped
        ):
            yield call
