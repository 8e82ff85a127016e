"""Rewrites the rarer spellings of a document into those that the hub's classes know.

This runs only on a document that those classes refused. It follows their schema, so it never
looks inside a user's `data` or `metadata`.
"""

import functools
import re
from typing import Any, Final, NamedTuple, get_args, get_origin

import msgspec
from msgspec import Raw

from a2a_translator.card import AnyScheme, Card, Flows, Scheme
from a2a_translator.jsontext import (
    EMPTY,
    NULL,
    Members,
    Text,
    decode,
    encode,
    members,
    objects,
    starts_with,
)
from a2a_translator.model import (
    ArtifactUpdate,
    File,
    Message,
    Node,
    Part,
    Status,
    StatusUpdate,
    Task,
)
from a2a_translator.params import Configuration, SendParams, TaskParams
from a2a_translator.report import Loss, TranslationError, child
from a2a_translator.scalars import undoubled, utc_timestamp
from a2a_translator.vocabulary import PROTO_03_CANCELED, STATES

_ALIASES: Final[dict[type[Node], dict[str, str]]] = {
    Part: {"type": "kind", "mimeType": "mediaType"},
    File: {"fileWithUri": "uri", "fileWithBytes": "bytes", "mediaType": "mimeType"},
    Message: {"type": "kind", "content": "parts"},
    Status: {"update": "message"},
    Task: {"type": "kind"},
    StatusUpdate: {"type": "kind"},
    ArtifactUpdate: {"type": "kind"},
    SendParams: {"request": "message"},
    Configuration: {"pushNotification": "pushNotificationConfig"},
    TaskParams: {"taskId": "id"},
    Card: {"supportsExtendedAgentCard": "supportsAuthenticatedExtendedCard"},
    Scheme: {"location": "in"},
    AnyScheme: {"location": "in"},
}
# Only 0.3's ProtoJSON has these, so they settle how its ambiguous data parts are read.
PROTO_03_MEMBERS: Final = {"content", "fileWithUri", "fileWithBytes", "pushNotification"}
_ONEOFS: Final = {AnyScheme: "scheme", Flows: "flow"}
_PROTO_03_STATE: Final = Raw(encode(PROTO_03_CANCELED))


class _Slot(NamedTuple):
    """What a member holds: protocol objects, perhaps in a list or a map, or something else."""

    name: str
    node: type[Node] | None
    container: type | None


def _slot(name: str, annotation: Any, container: type | None = None) -> _Slot:
    origin = get_origin(annotation)
    if origin is None:
        holds_node = isinstance(annotation, type) and issubclass(annotation, Node)
        return _Slot(name, annotation if holds_node else None, container)
    if origin in (list, dict):
        return _slot(name, get_args(annotation)[-1], origin)
    return _slot(name, get_args(annotation)[0], container)


@functools.cache
def _schema(cls: type[Node]) -> dict[str, _Slot]:
    fields = msgspec.structs.fields(cls)
    slots = {field.encode_name: _slot(field.encode_name, field.type) for field in fields}
    return slots | {alias: slots[name] for alias, name in _ALIASES.get(cls, {}).items()}


@functools.cache
def _ordinary(cls: type[Node]) -> frozenset[str]:
    """The members that are read just as they are written."""
    named = {name for name, slot in _schema(cls).items() if slot.name == name and not slot.node}
    return frozenset(named - {"data", "state", "status", "timestamp"})


def camel_case(name: str) -> str:
    if "_" not in name:
        return name
    return re.sub(r"_([a-z])", lambda match: match[1].upper(), name.rstrip("_"))


class Respelling:
    def __init__(self, losses: list[Loss], *, protojson: bool, double_base64: bool) -> None:
        self.protojson = protojson
        self._losses = losses
        self._double_base64 = double_base64
        self._data_parts: list[dict[str, Any]] = []

    def of(self, text: Text, cls: type[Node], path: str) -> bytes:
        tree = self._object(text, cls, path)
        if self.protojson:
            for part in self._data_parts:
                wrapper = members(part["data"], path)
                inner = wrapper.get("data", EMPTY)
                if wrapper.keys() <= {"data"} and starts_with(inner, b"{"):
                    part["data"] = inner
        return encode(tree)

    def _object(self, text: Text, cls: type[Node], path: str) -> dict[str, Any]:
        return self._node(members(text, path), cls, path)

    def _node(self, found: Members, cls: type[Node], path: str) -> dict[str, Any]:
        if cls in _ONEOFS:
            _open_oneof(found, _ONEOFS[cls], path)
        ordinary = _ordinary(cls)
        if found.keys() <= ordinary and NULL not in found.values():
            return found
        node: dict[str, Any] = {}
        for written, value in found.items():
            if written not in ordinary:
                self._respell(node, cls, written, value, path)
            elif value != NULL:
                node[written] = value
        if (
            cls is Part
            and "data" in node
            and "kind" not in node
            and starts_with(node["data"], b"{")
        ):
            self._data_parts.append(node)
        return node

    def _respell(
        self, node: dict[str, Any], cls: type[Node], written: str, value: Raw, parent: str
    ) -> None:
        schema = _schema(cls)
        name = written if written in schema else camel_case(written)
        slot = schema.get(name)
        if value == NULL and not (cls is Part and name == "data"):
            return
        if slot is None:
            self._losses.append(Loss("unknown-member", child(parent, written), "not in A2A"))
        elif slot.name == written or slot.name not in node:
            path = f"{parent}.{written}"
            self.protojson |= name in PROTO_03_MEMBERS
            if slot.node is not None:
                node[slot.name] = self._nodes(value, slot.node, slot, path)
            elif name == "fileWithBytes" and self._double_base64:
                node[slot.name] = _undoubled(value, path)
            elif name in ("state", "status") and value == _PROTO_03_STATE:
                node[slot.name], self.protojson = STATES["canceled"], True
            elif name != "timestamp" or self._readable(value, path):
                node[slot.name] = value

    def _nodes(self, value: Raw, cls: type[Node], slot: _Slot, path: str) -> object:
        if slot.container is list:
            listed = enumerate(objects(value, path))
            return [self._node(item, cls, f"{path}[{index}]") for index, item in listed]
        if slot.container is dict:
            named = members(value, path).items()
            return {name: self._object(item, cls, child(path, name)) for name, item in named}
        return self._object(value, cls, path)

    def _readable(self, timestamp: Raw, path: str) -> bool:
        """0.3 SDKs pass any string as a timestamp, and 1.x refuses a whole reply over one."""
        try:
            utc_timestamp(msgspec.json.decode(timestamp, type=str))
        except ValueError:
            self._losses.append(Loss("unreadable-timestamp", path, "not an ISO 8601 time"))
            return False
        return True


def _open_oneof(found: Members, oneof: str, path: str) -> None:
    """The JavaScript SDK publishes its in-memory form of a oneof: `{$case, value}`."""
    if oneof in found and starts_with(found[oneof], b"{"):
        choice = members(found[oneof], path)
        if choice.keys() == {"$case", "value"}:
            del found[oneof]
            found[str(decode(choice["$case"], path))] = choice["value"]


def _undoubled(value: Raw, path: str) -> Raw:
    try:
        return undoubled(value)
    except ValueError as error:
        raise TranslationError(path, str(error)) from None
