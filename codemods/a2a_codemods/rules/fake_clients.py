import libcst as cst

from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.syntax import is_name, method_name, parameters_of, receiver
from a2a_codemods.analysis.values import STANDS_FOR, Function, Instance, Scope, pick, sdk_names
from a2a_codemods.project.filter import is_test
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.job import Job
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.sdk import changes

RULE = Rule(
    id="fake-clients",
    reason="""
        A class that stands in for a client gets the client's new method names, and takes the
        message out of the request that it is now sent. Its reads of other arguments are marked.
    """,
    before="""
        from a2a.client import Client

        class Fake:
            async def send_message(self, message):
                yield message

        def use(client: Client): ...

        use(Fake())
    """,
    after="""
        from a2a.client import Client

        class Fake:
            async def send_message(self, request):
                message = request.message
                yield message

        def use(client: Client): ...

        use(Fake())
    """,
)

_SEND = "send_message"
_RENAMED = ("resubscribe", "set_task_callback", "get_task_callback", "add_request_middleware")
_METHODS = {_SEND, "send_message_streaming", "get_task", "cancel_task", "get_card", *_RENAMED}
_MOVED_OPTIONS = {"configuration", "request_metadata", "extensions", "http_kwargs"}
_MOVED_FIELDS = {"params", "push_notification_config", "push_notification_config_id"}


def _clients_called(job: Job) -> dict[str | Scope, set[str]]:
    """The clients that each method is called on, and that each class shares such a call with."""
    facts, called = job.facts, dict[str | Scope, set[str]]()
    for call in facts.everywhere(cst.Call):
        method = facts.sdk_method(call) if method_name(call) in _METHODS else None
        if method and method.owner in {"A2AClient", *changes.CLIENTS}:
            others = [own.scope for own in pick(facts.type_of(receiver(call)), Instance)]
            keys: list[str | Scope] = [method.name, *others]
            for key in keys:
                called.setdefault(key, set()).add(method.owner)
    return called


def _stands_for(file: File, cls: Scope) -> set[str]:
    """The clients that a class is given in place of, or that a test's class can only be faking."""
    facts = file.facts
    if facts.sdk_bases(cls):
        return set()
    called = file.job.derive(_clients_called)
    if given := sdk_names(facts.read(cls, STANDS_FOR)) | called.get(cls, set()):
        return given
    if not is_test(cls.path) and cls.path.stem != "conftest":
        return set()
    names = cls.names & _METHODS
    # Many libraries have a `send_message`, but few have one that streams.
    if names == {_SEND} and not any(
        function.name.value == _SEND
        and function.asynchronous
        and facts.index.find(function, cst.Yield)
        for function in facts.index.find(cls.node, cst.FunctionDef)
    ):
        return set()
    own = (s for s in facts.scopes.values() if s.is_class and not is_test(s.path) and s is not cls)
    if any(names <= other.names and not facts.sdk_bases(other) for other in own):
        return set()
    return {owner for name in names for owner in called.get(name, ())}


def _is_called_as_itself(facts: Facts, function: cst.FunctionDef) -> bool:
    """Whether a call that is not migrated as the SDK's reaches this method."""
    return any(
        method_name(call) == function.name.value
        and not facts.sdk_method(call)
        and any(f.scope.node is function for f in pick(facts.type_of(call.func), Function))
        for call in facts.everywhere(cst.Call)
    )


def _faked(file: File, function: cst.CSTNode) -> set[str]:
    if not isinstance(function, cst.FunctionDef) or function.name.value not in _METHODS:
        return set()
    scope = file.facts.scopes.get(function)
    return _stands_for(file, scope.owner) if scope and scope.owner else set()


@RULE.on(cst.FunctionDef, anywhere=True)
def method(node: cst.FunctionDef, file: File) -> cst.FunctionDef | None:
    if not (clients := _faked(file, node)):
        return None
    name, rewritten = node.name.value, file.with_children_rewritten(node)
    if _reads_what_moved(file, node, is_send=name == _SEND and clients <= changes.CLIENTS):
        file.manual(node, f"this stands in for a client, whose `{name}` now gets other arguments")
    if name in _RENAMED:
        return rewritten.with_changes(name=cst.Name(changes.RENAMED_METHODS[name]))
    if name == "get_card" and name in file.job.derive(_clients_called):
        file.manual(node, "a client now has `get_extended_agent_card(request)` in place of this")
    is_stream = file.index.find(node, cst.Yield) or not node.asynchronous
    if name == _SEND and is_stream and clients & changes.CLIENTS:
        return _given_request(file, node, rewritten)
    return None


def _reads_what_moved(file: File, function: cst.FunctionDef, *, is_send: bool) -> bool:
    index, names = file.index, [each.name.value for each in parameters_of(function)[1:]]
    moved = _MOVED_OPTIONS.intersection(names)
    if is_send and isinstance(gathered := function.params.star_arg, cst.Param) and not names:
        moved.add(gathered.name.value)
    strings = {string.raw_value for string in index.find(function.body, cst.SimpleString)}
    return (
        any(index.named(function.body, name) for name in moved)
        or (bool(function.params.star_kwarg) and not strings.isdisjoint(_MOVED_OPTIONS))
        or any(
            is_name(read.value, *names[:1])
            and not file.facts.classes(read.value)
            and (read.attr.value in _MOVED_FIELDS or function.name.value == "get_task_callback")
            for read in index.find(function.body, cst.Attribute)
        )
    )


def _given_request(
    file: File, original: cst.FunctionDef, function: cst.FunctionDef
) -> cst.FunctionDef | None:
    params = list(function.params.params)
    uses = file.index.named(original.body, params[1].name.value) if len(params) > 1 else []
    if not uses or any(
        is_name(getattr(file.index.parent(n), "attr", None), "message")
        and file.index.field(n) == "value"
        for n in uses
    ):
        return None
    is_taken = params[1].name.value != "request" and file.index.named(original, "request")
    is_shared = _is_called_as_itself(file.facts, original)
    if is_taken or is_shared or not isinstance(function.body, cst.IndentedBlock):
        file.manual(original, "a client is now sent a request; read the message from it")
        return None
    taking = file.statement(f"{params[1].name.value} = request.message")
    annotation = params[1].annotation
    if annotation and file.facts.classes(uses[0]):
        annotation = cst.Annotation(cst.parse_expression(file.sdk("SendMessageRequest")))
    params[1] = params[1].with_changes(name=cst.Name("request"), annotation=annotation)
    body = list(function.body.body)
    body.insert(int(function.get_docstring() is not None), taking)
    return function.with_changes(
        params=function.params.with_changes(params=params),
        body=function.body.with_changes(body=body),
    )


@RULE.on(cst.Attribute, anywhere=True)
def mention(node: cst.Attribute, file: File) -> str | None:
    if node.attr.value not in _RENAMED:
        return None
    if any(_faked(file, f.scope.node) for f in pick(file.facts.type_of(node), Function)):
        return f"{file.operand(node.value)}.{changes.RENAMED_METHODS[node.attr.value]}"
    return None
