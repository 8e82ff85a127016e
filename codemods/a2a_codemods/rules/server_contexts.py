import re

import libcst as cst

from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.fields import field_access
from a2a_codemods.analysis.origins import assigned_value
from a2a_codemods.analysis.servers import constructed, request_context
from a2a_codemods.analysis.syntax import (
    argument,
    is_name,
    key_of,
    keyed_values,
    method_name,
    parameters_of,
    text_of,
)
from a2a_codemods.analysis.uses import Use, is_written, use_of
from a2a_codemods.analysis.values import Function, Instance, Method, Scope, Text, has, pick, union
from a2a_codemods.idioms.calls import call_arguments, survey_servers
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.job import Job
from a2a_codemods.rewrite.rule import Rule

RULE = Rule(
    id="server-contexts",
    reason="""
        A server reads the caller's version from the call's context, so a custom builder must put
        it there, or 1.0 calls are refused. The SDK's stores now keep each user's tasks apart; in
        a project that tells users apart, they are set to share them as before. A request with no
        configuration still gives None.
    """,
    before="""
        from a2a.server.apps import CallContextBuilder
        from a2a.server.context import ServerCallContext

        class Tenants(CallContextBuilder):
            def build(self, request):
                return ServerCallContext(state={"org": "a"})
    """,
    after="""
        from a2a.server.context import ServerCallContext
        from a2a.server.routes import ServerCallContextBuilder

        from _a2a_support import with_version_header

        class Tenants(ServerCallContextBuilder):
            def build(self, request):
                return with_version_header(ServerCallContext(state={"org": "a"}), request)
    """,
)

_CONTEXT = "ServerCallContext"
_BUILDERS = {"CallContextBuilder", "DefaultCallContextBuilder"}
_GRPC = re.compile(r"ServicerContext|invocation_metadata")
_STORES = {
    f"{medium}{held}Store"
    for medium in ("InMemory", "Database")
    for held in ("Task", "PushNotificationConfig")
}


def _builders_in_use(job: Job) -> dict[Scope, str]:
    """The project's classes that are given as a context builder, each with what it is given to."""
    facts = job.facts
    return {
        scope: slot.owner
        for value, slot in facts.slots.items()
        if slot.name == "context_builder"
        for builder in pick(facts.type_of(value), Instance)
        for scope in facts.ancestry(builder.scope)
    }


def _builds_http_context(file: File, function: cst.FunctionDef) -> bool:
    cls = file.facts.scopes[function].owner if function.name.value == "build" else None
    if not cls or len(parameters_of(function)) < 2:
        return False
    if served := file.job.derive(_builders_in_use).get(cls):
        return served != "GrpcHandler"
    is_builder = not _BUILDERS.isdisjoint(file.facts.sdk_bases(cls))
    return is_builder and not _GRPC.search(file.raw(function))


def _keeps_headers(file: File, build: cst.FunctionDef, context: cst.BaseExpression) -> bool:
    """Whether the context that a builder returns is sure to hold all the request's headers."""
    facts, index = file.facts, file.index
    if isinstance(context, cst.Call) and facts.symbol(context.func) == _CONTEXT:
        headers = keyed_values(argument(context, None, "state")).get("headers")
        given = f"{parameters_of(build)[1].name.value}.headers"
        return headers is not None and file.raw(headers) in (given, f"dict({given})")
    calls = index.find(build, cst.Call)
    return (
        any(
            facts.sdk_method(call) == Method("DefaultCallContextBuilder", "build") for call in calls
        )
        and not any(constructed(facts, call) == _CONTEXT for call in calls)
        and not any(text_of(text) == "headers" for text in index.find(build, cst.SimpleString))
        and not _sets(facts, index.find(build, cst.Attribute), "state")
    )


def _sets(facts: Facts, attributes: list[cst.Attribute], field: str) -> bool:
    """Whether any of these assigns that field of a call's context."""
    accesses = (field_access(facts, node) for node in attributes if is_written(facts, node))
    return any(access and access.is_of(_CONTEXT, field) for access in accesses)


@RULE.on(cst.Return, anywhere=True)
def built_context(node: cst.Return, file: File) -> str | None:
    build = file.index.scope(node)
    if not node.value or not isinstance(build, cst.FunctionDef):
        return None
    if not _builds_http_context(file, build):
        return None
    code = plain = file.code(node.value)
    if not _keeps_headers(file, build, node.value):
        request = parameters_of(build)[1].name.value
        code = file.call(file.support("with_version_header"), code, request)
    if _sets_request_id(file.facts, build) and _can_keep_request_id(file, build):
        code = file.call(file.support("keeping_request_id"), code)
    return None if code == plain else f"return {code}"


@RULE.on(cst.FunctionDef, anywhere=True)
def overwritten_key(node: cst.FunctionDef, file: File) -> None:
    for place in _sets_request_id(file.facts, node) if _builds_http_context(file, node) else ():
        problem = 'the SDK now puts the JSON-RPC id in `state["request_id"]`'
        if _can_keep_request_id(file, node):
            problem = "the SDK takes this `request_id` for the call's id if a 1.0 stream crashes"
        file.differs(place, f"{problem}; use another key")


def _sets_request_id(facts: Facts, build: cst.FunctionDef) -> list[cst.CSTNode]:
    places = _request_id_keys(facts, build)
    for call in facts.index.find(build, cst.Call):
        helpers = pick(facts.type_of(call.func), Function)
        if any(_request_id_keys(facts, helper.scope.node) for helper in helpers):
            places.append(call)
    return places


def _can_keep_request_id(file: File, build: cst.FunctionDef) -> bool:
    """Whether no other function that handles a context's state sets that key as well."""
    facts, index = file.facts, file.index
    names = (name for m in facts.modules.values() for name in index.named(m.tree, "state"))
    users = {
        index.scope(read)
        for read in map(index.parent, names)
        if isinstance(read, cst.Attribute) and _CONTEXT in facts.classes(read.value)
    }
    return not any(
        not isinstance(index.parent(key), cst.DictElement)
        for function in users - {build}
        for key in _request_id_keys(facts, function)
    )


def _request_id_keys(facts: Facts, function: cst.CSTNode) -> list[cst.CSTNode]:
    """Where a function makes a dict's entry under that key."""
    index = facts.index
    keys: list[cst.BaseExpression | None] = [e.key for e in index.find(function, cst.DictElement)]
    keys += (key_of(s) for s in index.find(function, cst.Subscript) if is_written(facts, s))
    found: list[cst.CSTNode] = []
    for call in index.find(function, cst.Call):
        if method_name(call) == "setdefault":
            keys.append(argument(call, 0))
        elif method_name(call) == "update" or facts.calls(call, "dict"):
            found += [call] if "request_id" in keyed_values(call) else []
    return found + [k for k in keys if k and text_of(assigned_value(facts, k)) == "request_id"]


def _reads_of_method(job: Job) -> dict[cst.CSTNode, cst.SimpleString]:
    """Each middleware or dependency that looks up "method" in a request's body, with that key."""
    facts, index = job.facts, job.facts.index
    found: dict[cst.CSTNode, cst.SimpleString] = {}
    for key in facts.everywhere(cst.SimpleString) if job.derive(survey_servers).apps else ():
        if key.value[1:-1] != "method" or not isinstance(
            guard := index.scope(key), cst.FunctionDef
        ):
            continue
        read = index.parent(index.climb(key, cst.Index, cst.SubscriptElement, cst.Arg))
        is_read = isinstance(read, cst.Subscript) or method_name(read) == "get"
        if is_read and not index.named(read, "scope") and _inspects_requests(facts, guard):
            found.setdefault(guard, key)
    return found


def _inspects_requests(facts: Facts, function: cst.FunctionDef) -> bool:
    index = facts.index
    awaited = (each.expression for each in index.find(function, cst.Await))
    if not any(
        method_name(call) in ("body", "json") or is_name(getattr(call, "func", None), "receive")
        for call in awaited
    ):
        return False
    *_, module = index.lineage(function)
    takers = (index.call_taking(name) for name in index.named(module, function.name.value))
    return any(
        "next" in p.name.value or p.name.value == "receive" for p in parameters_of(function)
    ) or any(call and facts.external(call.func).endswith(".Depends") for call in takers)


@RULE.on(cst.FunctionDef, anywhere=True)
def body_inspector(node: cst.FunctionDef, file: File) -> None:
    """One that spells out a 0.3 method is marked there, as a hand-written server is."""
    key = file.job.derive(_reads_of_method).get(node) if node.asynchronous else None
    strings = file.index.find(node, cst.SimpleString) if key else []
    if key and not any(has(file.facts.type_of(string), Text) for string in strings):
        file.differs(key, "1.0 calls pass here too, with other methods (`CancelTask`) and params")


def _tells_users_apart(job: Job) -> bool:
    facts = job.facts
    return (
        any(slot.owner == _CONTEXT and slot.name == "user" for slot in facts.slots.values())
        or any(
            facts.index.named(m.tree, "AuthenticationMiddleware") for m in facts.modules.values()
        )
        or any(_sets_request_user(facts, node) for node in facts.everywhere(cst.SimpleString))
    )


def _sets_request_user(facts: Facts, key: cst.SimpleString) -> bool:
    """Whether this is the key of `scope["user"] = ...`, as ASGI middleware has it."""
    target = facts.index.enclosing(key, cst.Subscript) if key.value[1:-1] == "user" else None
    if not target or not is_written(facts, target):
        return False
    return is_name(getattr(target.value, "attr", target.value), "scope")


def calls_without_user(job: Job) -> set[cst.Call]:
    """The calls of a store that have no context, though they serve one that gave it the user's."""
    facts, index = job.facts, job.facts.index
    methods = ((call, facts.sdk_method(call)) for call in facts.everywhere(cst.Call))
    calls = {call for call, method in methods if method and method.owner.endswith("Store")}
    with_user = {call for call in calls if request_context(facts, call)}
    reached = list({index.scope(call) for call in with_user})
    for function in reached:
        callees = union(facts.type_of(call.func) for call in index.find(function, cst.Call))
        reached += {callee.scope.node for callee in pick(callees, Function)}.difference(reached)
    # Where the project sets the user, its stores are made to ignore that.
    if not reached or job.derive(_tells_users_apart):
        return set()
    return {call for call in calls - with_user if index.scope(call) in reached}


@RULE.on(cst.Call)
def shared_store(node: cst.Call, file: File) -> str | None:
    method = file.facts.sdk_method(node)
    store = method.owner if method and method.name == "__init__" else constructed(file.facts, node)
    if store not in _STORES or not file.job.derive(_tells_users_apart):
        return None
    if "owner_resolver" in call_arguments(file, node):
        return None
    file.differs(node, "all users share this store, as in 0.3; drop `owner_resolver` to part them")
    call = cst.ensure_type(cst.parse_expression(file.rest(node)), cst.Call)
    arguments = [
        file.raw(arg.with_changes(comma=cst.MaybeSentinel.DEFAULT)).strip() for arg in call.args
    ]
    return file.call(file.raw(call.func), *arguments, owner_resolver=f"lambda _: {file.text('')}")


@RULE.on(cst.Attribute)
def request_configuration(node: cst.Attribute, file: File) -> str | None:
    access = field_access(file.facts, node)
    if not access or not access.is_of("RequestContext", "configuration"):
        return None
    if use_of(file.facts, node) in (Use.INSPECTED, Use.WRITTEN):
        return None
    return f"{file.support('sent_configuration')}({file.code(node.value)})"
