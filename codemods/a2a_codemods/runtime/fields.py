import copy
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timezone
from typing import Any, TypeVar

from a2a.types import Part, SecurityScheme, TaskStatus
from google.protobuf.message import Message as ProtoMessage

_Message = TypeVar("_Message", bound=ProtoMessage)


def optional(message: Any, field: str) -> Any:
    """A field's value, or None if it is not set."""
    return getattr(message, field) if message.HasField(field) else None


def as_builtin(value: Any) -> Any:
    """A message's list or map as a real list or dict. Any other value is left as it is."""
    if isinstance(value, ProtoMessage) or not type(value).__module__.startswith("google."):
        return value
    if isinstance(value, Mapping):
        return dict(value)
    return list(value) if isinstance(value, Sequence) else value


def inserted_index(items: Sequence[Any], index: int) -> int:
    """Where `items.insert(index, ...)` has just put its value."""
    return slice(index).indices(len(items) - 1)[1]


def set_field(message: ProtoMessage, field: str, value: Any) -> None:
    """Assign to any field. None clears it, and whoever holds the old value keeps that."""
    replacement = type(message)(**{field: value})
    message.ClearField(field)
    message.MergeFrom(replacement)


def set_fields(*assignments: tuple[ProtoMessage, str, Any]) -> None:
    """`a.x, b.y = v, w`: every value is taken before any field is changed."""
    taken = [type(message)(**{field: value}) for message, field, value in assignments]
    for (message, field, _), replacement in zip(assignments, taken, strict=True):
        message.ClearField(field)
        message.MergeFrom(replacement)


def set_item(items: Any, index: int, value: ProtoMessage) -> None:
    """`items[index] = value`, for a message's list. Whoever holds the old item keeps that."""
    if items[index] is not value:
        position = index % len(items)
        items.insert(position, value)
        del items[position + 1]


def set_file(part: Part, file: Part) -> None:
    """Replace a part's content, name and media type, and keep its metadata."""
    part.filename, part.media_type = file.filename, file.media_type
    if file.HasField("url"):
        part.url = file.url
    elif file.HasField("raw"):
        part.raw = file.raw


def set_slice(items: Any, where: slice, values: Iterable[Any]) -> None:
    """`items[where] = values`, for a message's list of messages."""
    changed = list(items)
    changed[where] = values
    set_items(items, changed)


def set_items(items: Any, values: Iterable[Any] | None) -> None:
    """Refill a message's list of messages. An item that stays is still the same object."""
    wanted, present = list(values or ()), list(items)
    unplaced = {id(item) for item in present}
    positions = {}
    for position, value in enumerate(wanted):
        if id(value) not in unplaced:
            items.append(value)
            present.append(value := items[-1])
        unplaced.discard(id(value))
        positions[id(value)] = position
    items.sort(key=lambda item: positions.get(id(item), len(wanted)))
    del items[len(wanted) :]


def move_item(items: Any, index: int, to: int | None = None) -> None:
    """`items.insert(to, items.pop(index))`, or `append`. The item is still the same object."""
    moved = list(items)
    moved.insert(len(moved) if to is None else to, moved.pop(index))
    if isinstance(items, list):
        items[:] = moved
    else:
        set_items(items, moved)


def copy_with(message: _Message, /, **changes: Any) -> _Message:
    """A copy of a message with some fields replaced."""
    changed = copy.deepcopy(message)
    for field, value in changes.items():
        set_field(changed, field, value)
    return changed


def parse_timestamp(text: str | None) -> datetime | None:
    return datetime.fromisoformat(text.replace("Z", "+00:00")) if text else None


def timestamp_text(status: TaskStatus, utc: str = "+00:00") -> Any:
    """When the status was set, in ISO 8601 and UTC, or None if it does not say."""
    if not status.HasField("timestamp"):
        return None
    return status.timestamp.ToDatetime(timezone.utc).isoformat().replace("+00:00", utc)


def part_kind(part: object) -> str | None:
    """One of "text", "data" and "file", or None if this is not a part."""
    content = part.WhichOneof("content") if isinstance(part, Part) else None
    return "file" if content in ("raw", "url") else content


def is_kind(value: object, kinds: Any) -> bool:
    """Like isinstance, but a kind of part, such as "text", may stand among the classes."""
    if isinstance(kinds, tuple):
        return any(is_kind(value, kind) for kind in kinds)
    if not isinstance(kinds, str):
        return isinstance(value, kinds)
    fields = value.ListFields() if isinstance(value, Part | SecurityScheme) else ()
    return part_kind(value) == kinds or any(field.name == kinds for field, _ in fields)


def part_class_name(part: object) -> str:
    """One of "TextPart", "DataPart" and "FilePart", or the name of any other value's class."""
    return f"{part_kind(part) or ''}".title() + type(part).__name__


def event_kind(event: Any) -> str:
    """One of "task", "message", "status-update" and "artifact-update", or a stand-in's own kind."""
    kinds = {
        "Task": "task",
        "Message": "message",
        "TaskStatusUpdateEvent": "status-update",
        "TaskArtifactUpdateEvent": "artifact-update",
    }
    return getattr(event, "kind", None) or kinds[type(event).__name__]
