"""Follows A2A JSON through clients that are written by hand, with no SDK.

A shape is the name of a 0.3 model, `[]` and a shape for a list, `Json` for the user's own data,
or one of: `Envelope` (a JSON-RPC response), `Event` (what a send or a stream gives), `Wrapper`
(the same on REST, where it sits under a key), `File`, `Data` (a REST data part), `Error` (on
JSON-RPC) and `Problem` (an error on REST).
"""

import re
from collections.abc import Hashable

import libcst as cst
from msgspec.structs import replace

from a2a_codemods.analysis.facts import Facts, Request
from a2a_codemods.analysis.origins import assigned_value
from a2a_codemods.analysis.syntax import (
    argument,
    entries_of,
    keyed_values,
    method_name,
    path_of,
    receiver,
)
from a2a_codemods.analysis.values import (
    FOREIGN,
    ITEMS,
    STR,
    UNKNOWN,
    Box,
    Function,
    Instance,
    Text,
    Type,
    Wire,
    boxes,
    only,
    pick,
    union,
)
from a2a_codemods.sdk import changes
from a2a_codemods.sdk.facts import OLD
from a2a_translator import vocabulary
from a2a_translator.vocabulary import Operation

OLD_METHODS = {op.old_name: op for op in vocabulary.OPERATIONS if op.old_name}
CARD_PATHS = (vocabulary.CARD_PATH, vocabulary.OLD_CARD_PATH)
EVENT_OPERATIONS = frozenset({vocabulary.SEND, vocabulary.STREAM, vocabulary.SUBSCRIBE})
MCP_TOO = frozenset({vocabulary.GET_TASK, vocabulary.CANCEL_TASK})

PARSERS = frozenset(
    f"{module}.{name}"
    for module in ("json", "orjson", "ujson", "simplejson")
    for name in ("load", "loads")
)
# These take a URL, but no headers.
OPENERS = ("urlopen", "open")

# Stands for each `{...}` of an f-string.
HOLE = "{}"
_ROUTES = {
    op: re.compile(re.sub(r"\{\w+\}", "[^/:]*", op.old_route) + r"(\?.*)?$")
    for op in vocabulary.OPERATIONS
    if op.old_route
}
_UNMISTAKABLE_ROUTE = re.compile(r"/v1/message:(send|stream|\{\}|%s|$)")
COMPUTED_ACTION = re.compile(r"/v1/(message|tasks/[^/:]*):(\{\}|%s)?$")
# A route may be written in two pieces: a URL that ends in its /v1, and the rest.
_VERSION_PREFIX = re.compile(r"(^|/)v1([/:]?(\{\}|%s))*/?$")
_BARE_ROUTE = re.compile(r"(?:^|[/}])((?:message:|tasks/).*)")
# The method of a request that is written as JSON text.
_WRITTEN_METHOD = re.compile(r'"method\\?"\s*:\s*\\?"([\w/]+)')
_OTHER_METHOD = re.compile(r"tasks/(?!get|cancel|list|send|push|(re)?subscribe)[a-z]\w*")
_SIGN_OF_A2A = re.compile(r"(?i)a2a|message[/:]s|tasks/(resub|push)|agent.?card|artifact|contextId")
SENDS = frozenset({vocabulary.SEND, vocabulary.STREAM})
_FAMILIES = {
    "message/": SENDS,
    "tasks/": MCP_TOO,
    "tasks/pushNotificationConfig/": vocabulary.PUSH_OPERATIONS,
}
BODIES = ("json", "content", "data", "body")
_SPEAKS_REST = ("wire", "speaks REST")
_REST_ERRORS = ("wire", "REST errors")

# For each way to send a request, where its URL is among the arguments.
_URL_POSITIONS = {
    **dict.fromkeys(["get", "post", "put", "delete", "Request", "urlopen", "open"], 0),
    **dict.fromkeys(["request", "stream", "build_request"], 1),
    **dict.fromkeys(["connect_sse", "aconnect_sse"], 2),
}
_NOT_THE_BODY = re.compile(r"status.*|headers|ok|is_\w+|reason.*|url|elapsed|event|a?close|code")

_MODELS = {
    "Event": sorted(changes.EVENTS),
    "Part": sorted(changes.PART_KINDS),
    "File": sorted(changes.FILES),
}
_REST_MEMBERS = {
    ("Message", "content"): "[]Part",
    ("Part", "data"): "Data",
    ("Data", "data"): "Json",
    **{
        ("Wrapper", vocabulary.EVENT_KINDS[str(OLD[name].fields["kind"].default)]): name
        for name in changes.EVENTS
    },
}


def string(facts: Facts, node: cst.SimpleString | cst.FormattedString, value: str) -> Type:
    """The type of a string literal: a `Text` if it names a 0.3 method, route or the card."""
    if value == vocabulary.REST:
        note_rest(facts)
    if "/" not in value and "message:" not in value and value != "v1":
        return STR
    if OLD_METHODS.get(value) in MCP_TOO and _has_other_task_methods(facts, node):
        return STR
    written = _WRITTEN_METHOD.search(value)
    if written and written[1] in OLD_METHODS and not isinstance(facts.index.parent(node), cst.Expr):
        return STR | {Text(node, written[1])}
    bare = bare_route_of(value)
    if _UNMISTAKABLE_ROUTE.search(value) or (bare in SENDS and not _names_1_0(facts, node)):
        note_rest(facts)
    # Many APIs have a /v1/tasks. It is A2A's only in a project that speaks A2A on REST.
    is_shaped = bare or is_version_prefix(value) or ("/v1/" in value and route_of(value))
    is_route = is_shaped and facts.read(*_SPEAKS_REST)
    if is_route or methods_named(value) or value.endswith(CARD_PATHS):
        return STR | {Text(node, value)}
    return STR


def note_rest(facts: Facts) -> None:
    facts.write(*_SPEAKS_REST, STR)


def _has_other_task_methods(facts: Facts, node: cst.CSTNode) -> bool:
    """Whether a module has a `tasks/` method that A2A never had, and no other sign of A2A."""
    module = facts.modules[facts.path(node)]
    texts = {string.raw_value for string in module.nodes(cst.SimpleString)}
    if not any(map(_OTHER_METHOD.fullmatch, texts)):
        return False
    names = (name.value for name in module.nodes(cst.Name))
    return not any(_SIGN_OF_A2A.search(word) for word in (*texts, *names))


def methods_named(text: str) -> frozenset[Operation]:
    """The operation that a 0.3 method name is, or those that the start of one may become."""
    if text in OLD_METHODS:
        return frozenset({OLD_METHODS[text]})
    return _FAMILIES.get(text.removesuffix(HOLE).removesuffix("%s"), frozenset())


def route_of(url: str) -> Operation | None:
    if found := COMPUTED_ACTION.search(url):
        return vocabulary.SEND if found[1] == "message" else vocabulary.CANCEL_TASK
    return next((op for op, route in _ROUTES.items() if route.search(url)), None)


def bare_route_of(url: str) -> Operation | None:
    """The operation whose route this would be, if it had its /v1."""
    found = _BARE_ROUTE.search(url) if "/v1/" not in url and url not in OLD_METHODS else None
    return route_of(f"/v1/{found[1]}") if found else None


def is_version_prefix(url: str) -> bool:
    return _VERSION_PREFIX.search(url) is not None


def _split_routes(facts: Facts, call: cst.Call, urls: list[str], body: Type) -> set[Operation]:
    """The 0.3 routes that a URL may be, where its /v1 is written elsewhere."""
    routes = {route for url in urls if (route := bare_route_of(url))}
    messages = union(facts.read(box, "message") for box in pick(body, Box))
    keys = {key for box in pick(messages, Box) for key in keyed_values(box.origin)}
    # 1.0 has these routes too, but calls a message's content `parts`.
    if "parts" in keys or (routes and _names_1_0(facts, call)):
        return set()
    is_old = any(map(is_version_prefix, urls)) or (routes & SENDS and "content" in keys)
    return routes if is_old else set()


def _names_1_0(facts: Facts, node: cst.CSTNode) -> bool:
    """Whether the module has the header that no 1.0 client can do without."""
    strings = facts.modules[facts.path(node)].nodes(cst.SimpleString)
    texts = {string.raw_value.lower() for string in strings}
    return vocabulary.VERSION_HEADER.lower() in texts and "0.3" not in texts


def sender_name(facts: Facts, call: cst.Call) -> str:
    if name := method_name(call) or facts.external(call.func).rpartition(".")[2]:
        return name
    # `post = http.post`
    function = assigned_value(facts, call.func) if argument(call, None, "json") else None
    return function.attr.value if isinstance(function, cst.Attribute) else ""


def send(facts: Facts, call: cst.Call) -> Type:
    """If this library call sends a request to an agent, record it and return the reply's type."""
    sender = sender_name(facts, call)
    if facts.external(call.func) in PARSERS:
        facts.write(Box("parsed", call), "method", _written_methods(facts, argument(call, 0)))
        return decode(facts.type_of(argument(call, 0)))
    if sender == "getresponse" and method_name(call):
        return facts.read(*_connection(facts, call))
    position = _URL_POSITIONS.get(sender)
    # `@app.get(path)` serves a path, and asks for nothing.
    is_route = facts.index.field(call) == "decorator"
    if position is None or is_route or facts.calls(call, "open"):
        return UNKNOWN
    url = facts.type_of(argument(call, position, "url"))
    body = union(
        facts.type_of(argument(call, position + 1 if name == "data" else None, name))
        for name in BODIES
    )
    body |= union(facts.read(box, name) for box in spread_into(facts, call) for name in BODIES)
    body |= union(facts.read(box, ITEMS) for box in pick(body, Box) if box.kind == "json")
    names = union(_method_names(facts, box) for box in boxes(body, "dict", "parsed"))
    names |= union(_written_methods(facts, argument(call, None, name)) for name in BODIES)
    names |= _dumped_method_names(facts, argument(call, None, "json"))
    urls = [text.value for text in pick(url, Text)]
    whole_routes = {route for text in urls if (route := route_of(text))}

    methods = {method for text in pick(names, Text) for method in methods_named(text.value)}
    if methods and _is_for_an_agent(facts, methods, body):
        request, shapes = Request(frozenset(methods), False, url, body), {"Envelope"}
    elif routes := whole_routes | _split_routes(facts, call, urls, body):
        request = Request(frozenset(routes), True, url, body)
        shapes = {_result_shape(route, "Wrapper") for route in routes}
    elif any(text.endswith(CARD_PATHS) for text in urls):
        request, shapes = Request(frozenset(), False, url, body), {"AgentCard"}
    else:
        return UNKNOWN
    facts.requests[call] = request
    if request.rest:
        facts.write(*_REST_ERRORS, only(Wire("Problem", call, encoded=True)))
    facts.write(call, "operations", frozenset(pick(names, Text)))
    reply = frozenset(Wire(shape, call, encoded=True) for shape in shapes)
    if sender == "request" and method_name(call):
        facts.write(*_connection(facts, call), reply)
    return reply


def _connection(facts: Facts, call: cst.Call) -> tuple[Hashable, Hashable]:
    """The cell for the reply that an `http.client` connection hands out in a later call."""
    return facts.path(call), ("reply on", path_of(receiver(call)))


def _method_names(facts: Facts, body: Box) -> Type:
    """What a body's `method` may be. The member of an enum may be any of its members."""
    names = facts.read(body, "method")
    written = keyed_values(body.origin).get("method")
    if isinstance(written, cst.Attribute) and written.attr.value == "value":
        names |= facts.type_of(written.value)
    enums = [member.scope for member in pick(names, Instance)]
    return names | union(facts.read(cls, name) for cls in enums for name in cls.names)


def _written_methods(facts: Facts, text: cst.BaseExpression | None) -> Type:
    """The methods of the requests that a piece of JSON text may be."""
    return only(*(each for each in pick(facts.type_of(text), Text) if each.value in OLD_METHODS))


def _dumped_method_names(facts: Facts, body: cst.BaseExpression | None) -> Type:
    """The `method` of a request that is one of the project's own models."""
    if not isinstance(body, cst.Call) or method_name(body) not in ("model_dump", "dict"):
        return UNKNOWN
    models = pick(facts.type_of(receiver(body)), Instance)
    return union(facts.read(cls, "method") for m in models for cls in facts.ancestry(m.scope))


def methods_sent(facts: Facts, call: cst.Call) -> list[Text]:
    texts = pick(facts.read(call, "operations"), Text)
    return [text for text in texts if methods_named(text.value)]


def spread_into(facts: Facts, call: cst.Call) -> list[Box]:
    """The dicts that a call is given with `**`."""
    return boxes(union(facts.type_of(arg.value) for arg in call.args if arg.star == "**"), "dict")


def has_text_body(facts: Facts, call: cst.Call) -> bool:
    """Whether a request's body is text by the time that it is given."""
    position = _URL_POSITIONS[sender_name(facts, call)] + 1
    return any(argument(call, position, name) for name in BODIES if name != "json")


def callers(facts: Facts, function: cst.CSTNode) -> list[cst.Call]:
    return [
        call
        for call in facts.everywhere(cst.Call)
        if any(f.scope.node is function for f in pick(facts.type_of(call.func), Function))
    ]


def _is_for_an_agent(facts: Facts, methods: set[Operation], body: Type) -> bool:
    """MCP has a tasks/get and a tasks/cancel too, but names the task `taskId`."""
    params = union(facts.read(box, "params") for box in pick(body, Box))
    keys = (entries_of(box.origin) for box in pick(params, Box) if isinstance(box.origin, cst.Dict))
    is_mcp = any("taskId" in (entries or ()) for entries in keys)
    return not (is_mcp and methods <= MCP_TOO)


def caught(facts: Facts, exception: cst.BaseExpression) -> Type:
    """An HTTP library's exception holds the reply, which may be a REST agent's error."""
    is_http_error = facts.external(exception).endswith(("HTTPStatusError", "HTTPError"))
    return facts.read(*_REST_ERRORS) if is_http_error else UNKNOWN


def _result_shape(operation: Operation, event: str) -> str:
    if operation in EVENT_OPERATIONS:
        return event
    return "AgentCard" if operation is vocabulary.GET_CARD else "Task"


def attribute(value: Wire, name: str) -> Type:
    if not value.encoded:
        return UNKNOWN
    return FOREIGN if _NOT_THE_BODY.fullmatch(name) else only(value)


def decode(type_: Type) -> Type:
    return frozenset(replace(value, encoded=False) for value in pick(type_, Wire) if value.encoded)


def models_of(shape: str) -> list[str]:
    return _MODELS.get(shape, [shape])


def member(facts: Facts, value: Wire, key: str) -> Type:
    """What reading `key` of this JSON object gives. Scalars are of no further interest."""
    if value.encoded:
        return UNKNOWN
    shapes = set()
    if value.shape == "Json":
        shapes = {"Json"}
    elif key == "error" and value.shape == "Envelope":
        shapes = {"Error"}
    elif key == "result" and value.shape == "Envelope":
        texts = methods_sent(facts, value.request)
        shapes = {_result_shape(op, "Event") for text in texts for op in methods_named(text.value)}
    elif facts.requests[value.request].rest and (value.shape, key) in _REST_MEMBERS:
        shapes = {_REST_MEMBERS[value.shape, key]}
    else:
        for model in models_of(value.shape):
            if name := OLD[model].field_named(key):
                shapes.add(_shape_of(OLD[model].fields[name].bare_type))
    text = STR if key in ("state", "role") and value.shape != "Json" else UNKNOWN
    return text.union(replace(value, shape=shape) for shape in shapes if shape)


def _shape_of(spelling: str) -> str:
    if spelling == changes.STRUCT_TYPE:
        return "Json"
    if spelling.startswith("list[") and (item := _shape_of(spelling[len("list[") : -1])):
        return f"[]{item}"
    if spelling.startswith("FileWith"):
        return "File"
    return spelling if OLD[spelling].kind == "model" else ""
