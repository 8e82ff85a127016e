from itertools import filterfalse

import libcst as cst

from a2a_codemods.analysis.syntax import find, items_of, parameters_of
from a2a_codemods.analysis.values import Function, Instance, Method, Scope, pick
from a2a_codemods.idioms.calls import TIGHT_EQUAL
from a2a_codemods.idioms.old_json import is_extensible
from a2a_codemods.idioms.transports import has_rest_client
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.sdk import changes
from a2a_codemods.sdk.facts import NEW, OLD

RULE = Rule(
    id="subclasses",
    reason="""
        A store's methods are now always given the call's context, and it must be able to list
        tasks. An interceptor's one method became two. A push sender still gets whole tasks,
        and a subclass of `ServerError` is still sent as the error that it wraps.
        Other overrides whose signatures changed, calls of a base's private methods, and
        subclasses of apps, are marked.
    """,
    before="""
        from a2a.server.tasks import InMemoryTaskStore

        class NoisyStore(InMemoryTaskStore):
            async def save(self, task):
                print(task.id)
                await super().save(task)
    """,
    after="""
        from a2a.server.context import ServerCallContext
        from a2a.server.tasks import InMemoryTaskStore

        class NoisyStore(InMemoryTaskStore):
            async def save(self, task, context=None):
                print(task.id)
                await super().save(task, context=context or ServerCallContext())
    """,
)

_REDESIGNED = {
    "Client",
    "ClientTransport",
    "A2AClient",
    "A2ARESTFastAPIApplication",
    "JSONRPCApplication",
}
_WEB_APPS = {*changes.APPS, "A2AFastAPI"}
_INTERCEPTOR = "ClientCallInterceptor"
# The abstract methods that 1.x added, for calls that a 0.3 agent never answered.
_NEW_METHODS = {
    "TaskStore": ["list"],
    "RequestHandler": [
        "on_list_tasks",
        "on_get_extended_agent_card",
        "on_list_task_push_notification_configs",
    ],
}


def _method(file: File, cls: Scope, name: str) -> cst.FunctionDef | None:
    found = (
        f.scope.node
        for s in file.facts.ancestry(cls)
        for f in pick(file.facts.read(s, name), Function)
    )
    return next((node for node in found if isinstance(node, cst.FunctionDef)), None)


def _only_sets_http_options(function: cst.FunctionDef | None) -> bool:
    """Whether an `intercept` does nothing with the payload but hand it back."""
    if not function or len(parameters_of(function)) != 6:
        return False
    payload = parameters_of(function)[2].name.value
    mentions = [name for name in find(function.body, cst.Name) if name.value == payload]
    returned = [items[0] for r in find(function.body, cst.Return) if (items := items_of(r.value))]
    return all(name in returned for name in mentions)


def _adapter_for(file: File, intercept: cst.FunctionDef | None) -> str | None:
    """The support class that goes on calling this `intercept` as 0.3 did."""
    if _only_sets_http_options(intercept):
        return "HttpInterceptor"
    # On REST, the payload was not a JSON-RPC call.
    return "PayloadInterceptor" if intercept and not file.job.derive(has_rest_client) else None


@RULE.on(cst.Name, cst.Attribute)
def interceptor_base(node: cst.BaseExpression, file: File) -> str | None:
    parent = file.index.parent(node)
    if file.facts.symbol(node) != _INTERCEPTOR or file.index.field(parent) != "bases":
        return None
    cls = file.facts.scopes[file.index.parent(parent)]
    base = _adapter_for(file, _method(file, cls, "intercept"))
    return file.support(base) if base else None


@RULE.on(cst.Name, cst.Attribute)
def error_base(node: cst.BaseExpression, file: File) -> str | None:
    if file.facts.symbol(node) != "ServerError":
        return None
    parent = file.index.parent(node)
    is_base = file.index.field(parent) == "bases"
    is_initialised = isinstance(parent, cst.Attribute) and parent.attr.value == "__init__"
    return file.support("WrappedError") if is_base or is_initialised else None


@RULE.on(cst.Call)
def error_initialiser(node: cst.Call, file: File) -> cst.Call | None:
    is_wrapping = file.facts.sdk_method(node) == Method("ServerError", "__init__")
    return file.with_children_rewritten(node) if is_wrapping else None


@RULE.on(cst.ClassDef)
def subclass(node: cst.ClassDef, file: File) -> cst.ClassDef | None:
    bases = [name for base in node.bases if (name := file.facts.symbol(base.value))]
    for base in filterfalse(is_extensible, bases):
        if OLD[base].kind in ("model", "enum") or base in changes.ERROR_WRAPPERS - {"ServerError"}:
            file.manual(node, f"{base} can no longer be subclassed this way; wrap it instead")
        elif base in _REDESIGNED:
            file.manual(
                node, f"{base} has changed or gone; port this subclass to its 1.x interface"
            )
    cls = file.facts.scopes.get(node)
    missing = [
        n for base in bases for n in _NEW_METHODS.get(base, ()) if cls and not _method(file, cls, n)
    ]
    if not missing or not isinstance(node.body, cst.IndentedBlock):
        return None
    refusal = f"{file.indent}raise {file.sdk('UnsupportedOperationError')}"
    methods = [
        file.statement(f"async def {name}(self, params, context):\n{refusal}").with_changes(
            leading_lines=[cst.EmptyLine(indent=False)]
        )
        for name in missing
    ]
    body = file.rewritten(node.body)
    return file.with_children_rewritten(node).with_changes(
        body=body.with_changes(body=[*body.body, *methods])
    )


def gains_context(file: File, function: cst.CSTNode) -> int | None:
    """Where an override must now take `context`, counting `self`; None if it need not."""
    signatures = _signatures(file, function)
    if not signatures or not isinstance(function, cst.FunctionDef):
        return None
    old, new = signatures
    params = function.params
    if not new or "context" not in new or not isinstance(params.star_arg, cst.MaybeSentinel):
        return None
    if [name for name in new if name != "context"] != [name for name in old if name != "context"]:
        return None
    has_it = len(params.params) > len(new) or any(p.name.value == "context" for p in params.params)
    return None if has_it else new.index("context") + 1


def _signatures(file: File, function: cst.CSTNode) -> tuple[list[str], list[str] | None] | None:
    """The 0.3 and the 1.x parameters of the SDK method that a function overrides."""
    cls = file.facts.scopes[function].owner if function in file.facts.scopes else None
    if not cls or not isinstance(function, cst.FunctionDef) or function.name.value == "__init__":
        return None
    for base in file.facts.sdk_bases(cls):
        if base not in _WEB_APPS and (old := OLD[base].methods.get(function.name.value)):
            name = changes.RENAMED_METHODS.get(function.name.value, function.name.value)
            new = NEW[changes.successor(base) or ""].methods.get(name)
            return list(old.parameters), list(new.parameters) if new else None
    return None


@RULE.on(cst.FunctionDef, anywhere=True)
def override(node: cst.FunctionDef, file: File) -> cst.FunctionDef | None:
    signatures = _signatures(file, node)
    name = node.name.value
    if not signatures or (name == "intercept" and _adapter_for(file, node)):
        return None
    rewritten = file.with_children_rewritten(node)
    if name in changes.RENAMED_METHODS:
        rewritten = rewritten.with_changes(name=cst.Name(changes.RENAMED_METHODS[name]))
    if position := gains_context(file, node):
        params = list(rewritten.params.params)
        context = cst.Param(cst.Name("context"), default=cst.Name("None"), equal=TIGHT_EQUAL)
        if position == len(params) and len(params) > 1:
            context = context.with_changes(
                comma=params[-1].comma, whitespace_after_param=params[-1].whitespace_after_param
            )
            params[-1] = params[-1].with_changes(
                comma=params[-2].comma, whitespace_after_param=cst.SimpleWhitespace("")
            )
        params.insert(position, context)
        return rewritten.with_changes(params=rewritten.params.with_changes(params=params))
    if name == "send_notification" and len(parameters_of(node)) == 2:
        return _given_whole_task(file, rewritten)
    old, new = signatures
    if name == "build" and new and {p.name.value for p in parameters_of(node)} >= {*new} == {*old}:
        # The order changed, but the handler names each argument.
        return rewritten
    if new is None:
        file.manual(node, f"the SDK no longer calls `{name}`")
    elif old != new and old != [parameter for parameter in new if parameter != "context"]:
        file.manual(node, f"the SDK now calls `{name}` with ({', '.join(new)})")
    return rewritten


def _given_whole_task(file: File, function: cst.FunctionDef) -> cst.FunctionDef:
    decorator = cst.Decorator(cst.parse_expression(file.support("given_whole_task")))
    return function.with_changes(decorators=[decorator, *function.decorators])


@RULE.on(cst.Attribute)
def renamed_override(node: cst.Attribute, file: File) -> str | None:
    """A mention of a method that the SDK renamed, on a subclass or on a mock."""
    name, type_ = node.attr.value, file.facts.type_of(node)
    if name not in changes.RENAMED_METHODS:
        return None
    is_override = any(_signatures(file, f.scope.node) for f in pick(type_, Function))
    if not is_override and not pick(type_, Method):
        return None
    return f"{file.operand(node.value)}.{changes.RENAMED_METHODS[name]}"


@RULE.on(cst.Call, anywhere=True)
def private_call(node: cst.Call, file: File) -> None:
    """The SDK's private methods are not recorded, so none can be shown to be unchanged."""
    if not isinstance(node.func, cst.Attribute) or not node.func.attr.value.startswith("_"):
        return
    facts, name = file.facts, node.func.attr.value
    for instance in pick(facts.type_of(node.func.value), Instance):
        inherits = set(facts.sdk_bases(instance.scope)) - changes.APPS
        is_own = any(name in scope.names for scope in facts.ancestry(instance.scope))
        if inherits and not is_own and not name.endswith("__"):
            file.differs(node, f"`{name}` is private to the SDK; check this call against 1.x")
