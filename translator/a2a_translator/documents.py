"""Recognises a whole document by its shape, and translates it."""

from typing import Final, Literal, NamedTuple

from msgspec import Raw

from a2a_translator import jsonrpc, jsontext
from a2a_translator import vocabulary as words
from a2a_translator.card import Card
from a2a_translator.detection import card_dialects, dialect_of
from a2a_translator.faults import Fault, is_problem
from a2a_translator.jsontext import EMPTY, NULL, Members, encode, members, starts_with
from a2a_translator.model import Artifact, Node, Part, Status, Task
from a2a_translator.params import PushConfig
from a2a_translator.reader import Reader, event_class, has, wrapper_of
from a2a_translator.report import TranslationError
from a2a_translator.vocabulary import Dialect, Operation, Version
from a2a_translator.writers import Writer

_CARD_MEMBERS: Final = ("skills", "capabilities", "supportedInterfaces", "supported_interfaces")
_PUSH_MEMBERS: Final = ("pushNotificationConfig", "push_notification_config", "config")
_USER: Final = {b'"user"', b'"ROLE_USER"', b"1"}


class Shape(NamedTuple):
    """What a document is. `operation` is set for the first two roles, `cls` for a node."""

    role: Literal["params", "result", "node", "error"]
    operation: Operation = words.STREAM
    cls: type[Node] = Node


_NODES: Final[dict[type[Node], Shape]] = {
    cls: Shape("node", cls=cls) for cls in (Part, Artifact, Status, Card, PushConfig, Task)
}


def is_envelope(found: Members) -> bool:
    return (
        "jsonrpc" in found
        or "method" in found
        or "result" in found
        or ("error" in found and "id" in found)
    )


def envelope_shape(found: Members, operation: Operation | None, target: Dialect) -> Shape:
    if "method" in found:
        return Shape("params", jsonrpc.method_of(found)[0])
    if "error" in found and found["error"] != NULL:
        return Shape("error")
    return Shape("result", operation or _answered(found.get("result", NULL), target))


def _answered(result: Raw, target: Dialect) -> Operation:
    """An operation that this result could answer, where all such give the same translation."""
    if starts_with(result, b"["):
        return words.LIST_PUSH
    if starts_with(result, b"{") and (found := members(result, "$.result")):
        shape = bare_shape(found, None, "0.3", "$.result")
        if shape.role == "result":
            return shape.operation
        if shape.cls is not Task:
            return {Card: words.GET_CARD, PushConfig: words.GET_PUSH}.get(shape.cls, words.STREAM)
        if target == "0.3" or b'"TASK_STATE_' in bytes(found.get("status", NULL)):
            return words.GET_TASK
    raise TranslationError(
        "$.result",
        "this result depends on the call that it answers; "
        'pass that call\'s method, as in method="message/send" or --method message/send',
    )


def bare_shape(found: Members, operation: Operation | None, target: Dialect, path: str) -> Shape:
    """The shape of anything but a JSON-RPC envelope: a REST body, or an object on its own."""
    cls = event_class(found)
    if cls is None:
        if _is_error(found, path):
            return Shape("error")
        if _is_send_body(found, operation, target):
            return Shape("params", operation or words.SEND)
        if has(found, "parent") and has(found, "config"):
            return Shape("params", words.CREATE_PUSH)
    if operation:
        return Shape("result", operation)
    if cls:
        return _NODES.get(cls) or Shape("node", cls=cls)
    if wrapper_of(found):
        return Shape("result", words.STREAM)
    if has(found, "configs"):
        return Shape("result", words.LIST_PUSH)
    if has(found, "tasks", "totalSize"):
        return Shape("result", words.LIST_TASKS)
    return _NODES[_node_class(found, path)]


def _is_error(found: Members, path: str) -> bool:
    if "error" in found or starts_with(found.get("message", NULL), b'"'):
        return True
    described = "title" in found or "detail" in found or ("type" in found and "status" in found)
    return described and ("detail" in found or is_problem(jsontext.decode(encode(found), path)))


def _is_send_body(found: Members, operation: Operation | None, target: Dialect) -> bool:
    """`{message}` alone is also a stream frame. Only a caller sends one in the user's role."""
    message = found.get("message") or found.get("request")
    if message is None or not starts_with(message, b"{"):
        return False
    if has(found, "configuration", "metadata", "tenant"):
        return True
    inner = members(message, "$.message")
    # 0.3 JSON-RPC has no such request body, unless the document already is one.
    expressible = target != "0.3" or "kind" in inner or operation is not None
    return expressible and bytes(inner.get("role", NULL)) in _USER


def _node_class(found: Members, path: str) -> type[Node]:
    if has(found, *_CARD_MEMBERS) or (has(found, "name") and has(found, "url", "version")):
        return Card
    if has(found, "artifactId", "artifact_id", "parts"):
        return Artifact
    if has(found, *_PUSH_MEMBERS) or (
        has(found, "url") and has(found, "taskId", "task_id", "id", "token", "authentication")
    ):
        return PushConfig
    if has(found, "state"):
        return Status
    if found.keys() & {"text", "raw", "url", "file", "data", "kind"}:
        return Part
    raise TranslationError(
        path, "not an A2A document; if it is the body of a response, pass the call's `method`"
    )


class Translation:
    """One document on its way to one dialect."""

    __slots__ = ("reader", "target", "writer")

    def __init__(self, reader: Reader, writer: Writer, target: Dialect) -> None:
        self.reader = reader
        self.writer = writer
        self.target = target

    @property
    def version(self) -> Version:
        return "1.0" if self.target == "1.0" else "0.3"

    def of(self, text: bytes, operation: Operation | None, http_status: int | None) -> bytes:
        if text[:1] != b"{" and text.lstrip()[:1] == b"[":
            return self._array(text, operation)
        if operation is None and (task := self.reader.large_task(text)):
            return encode(self.writer.node(task, "$"))
        text, found = self.reader.open(text)
        if is_envelope(found):
            return self._envelope(found, operation)
        shape = bare_shape(found, operation, self.target, "$")
        if shape.role == "node":
            node = self.reader.node(text, shape.cls, "$")
            return encode(self._unchanged_card(node, text) or self.writer.node(node, "$"))
        if shape.role == "error":
            fault = Fault.from_http(jsontext.decode(text, "$"), http_status, operation)
            return encode(fault.to_status() if self.target == "1.0" else fault.to_problem())
        if shape.role == "params":
            return encode(self._request_body(shape.operation, text))
        return encode(self._result(shape.operation, Raw(text.strip()), "$"))

    def _array(self, text: bytes, operation: Operation | None) -> bytes:
        first = next(iter(jsontext.items(text, "$")), EMPTY)
        if operation is not words.LIST_PUSH and not (
            starts_with(first, b"{") and has(members(first, "$[0]"), *_PUSH_MEMBERS)
        ):
            cause = "an array is not one A2A document, and A2A has no batches; translate each item"
            raise TranslationError("$", cause)
        return encode(self._result(words.LIST_PUSH, Raw(text.strip()), "$"))

    def _envelope(self, found: Members, operation: Operation | None) -> bytes:
        if self.target == "0.3-proto":
            raise TranslationError("$", "0.3 uses ProtoJSON on REST and gRPC, not in JSON-RPC")
        self.reader.ignore(found, "$", known=jsonrpc.MEMBERS)
        call_id = jsonrpc.id_of(found)
        role, operation, _ = envelope_shape(found, operation, self.target)
        if role == "result":
            result = self._result(operation, found.get("result", NULL), "$.result")
            return jsonrpc.response(call_id, "result", result)
        if role == "error":
            fault = Fault.from_rpc(jsontext.decode(found["error"], "$.error"), "$.error")
            return jsonrpc.response(call_id, "error", fault.to_rpc(self.version))
        source = jsonrpc.method_of(found)[1]
        params = self.reader.params(operation, found.get("params", NULL), source, "$.params")
        written = self.writer.params(operation, params, "$.params")
        return jsonrpc.request(operation, self.version, call_id, written)

    def _request_body(self, operation: Operation, text: bytes) -> object:
        source = "0.3-proto" if self.reader.protojson else dialect_of(jsontext.decode(text, "$"))
        params = self.reader.params(operation, text, source or "1.0", "$")
        return self.writer.params(operation, params, "$")

    def _result(self, operation: Operation, text: Raw, path: str) -> object:
        result = self.reader.result(operation, text, path)
        return self._unchanged_card(result, text) or self.writer.result(operation, result, path)

    def _unchanged_card(self, card: object, text: jsontext.Text) -> Raw | None:
        """A signed card that is already in the target dialect keeps its text, and so its proof."""
        if type(card) is not Card or not card.signatures:
            return None
        if card_dialects(jsontext.decode(text, "$")) != {self.target}:
            return None
        self.reader.losses.clear()
        return Raw(bytes(text))
