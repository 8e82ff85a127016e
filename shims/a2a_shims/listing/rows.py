"""What the index holds of a task: no content and no credential."""

import time
from datetime import datetime
from typing import NamedTuple

import msgspec

from a2a_translator.model import Task


class Row(NamedTuple):
    owner: str
    """A keyed digest of the caller's credentials, the agent's path and the tenant."""
    task_id: str
    context_id: str
    state: str
    updated: int
    """The status's time, or else when it was seen, in microseconds since 1970."""
    seen: int


class Sighting(msgspec.Struct, gc=False):
    """A task as a call saw it. Making its row is left to the index's thread."""

    owner: str
    task_id: str
    context_id: str
    state: object
    timestamp: str | None
    seen: int
    created: bool

    @classmethod
    def of(cls, owner: str, task: Task, created: bool) -> "Sighting":
        status, context_id = task.status, task.context_id or ""
        return cls(owner, task.id, context_id, status.state, status.timestamp, now(), created)

    def row(self) -> Row:
        updated = microseconds(self.timestamp) if self.timestamp else self.seen
        return Row(self.owner, self.task_id, self.context_id, str(self.state), updated, self.seen)


class Query(NamedTuple):
    owner: str
    context_id: str | None = None
    state: str | None = None
    since: int | None = None


# The `updated` and `task_id` of the last row of a page.
Cursor = tuple[int, str]


def now() -> int:
    return time.time_ns() // 1000


def microseconds(timestamp: str) -> int:
    uncut = timestamp.removesuffix("Z")  # Rounding nanoseconds up could pass the year 9999.
    return round(msgspec.convert(f"{uncut[:26]}Z", datetime).timestamp() * 1e6)


def is_storable(text: str) -> bool:
    """PostgreSQL can store neither a NUL nor an index entry of several kilobytes."""
    return len(text) <= 600 and "\0" not in text
