"""Recognises what a document is from its top-level members."""

from typing import Final, Literal, NamedTuple

from msgspec import Raw

from a2a_translator import jsonrpc
from a2a_translator import vocabulary as words
from a2a_translator.card import Card
from a2a_translator.jsontext import NULL, Members, members, starts_with
from a2a_translator.model import Artifact, Node, Part, Status, Task
from a2a_translator.params import PushConfig
from a2a_translator.reader import event_class, has, wrapper_of
from a2a_translator.report import TranslationError
from a2a_translator.vocabulary import Dialect, Operation

_CARD_MEMBERS: Final = ("skills", "capabilities", "supportedInterfaces", "supported_interfaces")
_PUSH_MEMBERS: Final = ("pushNotificationConfig", "push_notification_config", "config")
_LINK_MEMBERS: Final = {"url", "filename", "mediaType", "media_type", "mimeType", "metadata"}
_USER: Final = {b'"user"', b'"ROLE_USER"', b"1"}


class Shape(NamedTuple):
    """What a document is. `operation` is set for the first two roles, `cls` for a node."""

    role: Literal["params", "result", "node", "error"]
    operation: Operation = words.SUBSCRIBE
    cls: type[Node] = Node


_ERROR: Final = Shape("error")
_TASK: Final = Shape("node", cls=Task)

# SDK classes whose objects can be too empty to be told by their members.
OF_SDK_CLASS: Final = {
    **{f"{op.name}Request": Shape("params", op) for op in words.OPERATIONS},
    "ListTasksResponse": Shape("result", words.LIST_TASKS),
    "ListTaskPushNotificationConfigsResponse": Shape("result", words.LIST_PUSH),
    "StreamResponse": Shape("result"),
    "MessageSendParams": Shape("params", words.SEND),
    "TaskQueryParams": Shape("params", words.GET_TASK),
    "TaskIdParams": Shape("params", words.CANCEL_TASK),
    "Task": _TASK,
    "TaskStatus": Shape("node", cls=Status),
    "AgentCard": Shape("node", cls=Card),
    "PushNotificationConfig": Shape("node", cls=PushConfig),
    "TaskPushNotificationConfig": Shape("node", cls=PushConfig),
}


def is_envelope(found: Members) -> bool:
    if "jsonrpc" in found:
        return True
    claimed = "method" in found or "result" in found or ("error" in found and "id" in found)
    return claimed and event_class(found) is None and _object_class(found) is None


def envelope_shape(found: Members, operation: Operation | None, target: Dialect) -> Shape:
    if "method" in found:
        return Shape("params", jsonrpc.method_of(found)[0])
    if "error" in found and found["error"] != NULL:
        return _ERROR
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
        status = members(found["status"], "$.result.status") if has(found, "status") else {}
        if target == "0.3" or bytes(status.get("state", NULL)).startswith(b'"TASK_STATE_'):
            return words.GET_TASK
    raise TranslationError(
        "$.result",
        "this result depends on the call that it answers; "
        'pass that call\'s method, as in method="message/send" or --method message/send',
    )


def bare_shape(found: Members, operation: Operation | None, target: Dialect, path: str) -> Shape:
    """The shape of anything but a JSON-RPC envelope: a REST body, or an object on its own."""
    if "kind" not in found and _is_error(found):
        return _ERROR
    if "parent" in found and has(found, "config"):
        return Shape("params", words.CREATE_PUSH)
    if cls := event_class(found) or _object_class(found):
        if operation:
            return Shape("result", operation)
        return _TASK if cls is Task else Shape("node", cls=cls)
    if _is_send_body(found, operation, target):
        return Shape("params", operation or words.SEND)
    if wrapper_of(found):
        return Shape("result", operation or words.SUBSCRIBE)
    if has(found, "configs"):
        return Shape("result", operation or words.LIST_PUSH)
    if has(found, "tasks", "totalSize", "total_size"):
        return Shape("result", operation or words.LIST_TASKS)
    if has(found, "detail", "error"):
        return _ERROR
    if operation:
        is_request = found and not has(found, "nextPageToken", "next_page_token")
        return Shape("params" if is_request else "result", operation)
    raise TranslationError(
        path, "not an A2A document; if it is the body of a call, pass that call's `method`"
    )


def is_push_config(text: Raw) -> bool:
    return starts_with(text, b"{") and has(members(text, "$[0]"), *_PUSH_MEMBERS)


def _is_error(found: Members) -> bool:
    """A Status, a 0.3 SDK's error, or a problem. Any of them may have an object's members too."""
    if "error" in found and len(found) == 1:
        return True
    if "message" in found and starts_with(found["message"], b'"'):
        return "state" not in found
    if "status" in found and starts_with(found["status"], b"12345"):
        return has(found, "type", "title", "detail")
    return "type" in found and b":" in bytes(found["type"])


def _is_send_body(found: Members, operation: Operation | None, target: Dialect) -> bool:
    """`{message}` alone is also a stream frame. Only a caller sends one in the user's role."""
    message = found.get("message") or found.get("request")
    if operation not in (None, words.SEND, words.STREAM):
        return False
    if message is None or not starts_with(message, b"{"):
        return False
    if has(found, "configuration", "metadata", "tenant"):
        return True
    inner = members(message, "$.message")
    # 0.3 JSON-RPC has no such request body, unless the document already is one.
    expressible = target != "0.3" or "kind" in inner
    return expressible and bytes(inner.get("role", NULL)) in _USER


def _object_class(found: Members) -> type[Node] | None:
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
    is_link = "url" in found and found.keys() <= _LINK_MEMBERS
    return Part if is_link or found.keys() & {"text", "raw", "file", "data", "kind"} else None
