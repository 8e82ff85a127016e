"""The hub: parts, messages, tasks and events, which encode as 1.0 JSON.

Each class also has the members that 0.3 uses for the same thing, and folds them into the 1.0
ones as it is decoded. So one pass reads either version, or a mix of both, and validates it.
A user's `data`, `metadata` values and file content stay text from input to output.
"""

from typing import Final

from msgspec import Raw, Struct, field

from a2a_translator import stash
from a2a_translator.jsontext import (
    ABSENT,
    NULL,
    Members,
    check_opaque,
    check_values,
    members,
    starts_with,
)
from a2a_translator.report import quote
from a2a_translator.scalars import ROLE_SPELLINGS, STATE_SPELLINGS, file_content, utc_timestamp
from a2a_translator.vocabulary import EVENT_KINDS, FINAL_STATES, ROLES

NO_ROLE: Final = ROLES["unspecified"]


class Node(Struct, rename="camel", omit_defaults=True, forbid_unknown_fields=True, gc=False):
    """A protocol object."""


class File(Node):
    uri: str | None = None
    bytes: Raw = ABSENT
    name: str | None = None
    mime_type: str | None = None


class Part(Node):
    text: str | None = None
    raw: Raw = ABSENT
    url: str | None = None
    data: Raw = ABSENT
    filename: str | None = None
    media_type: str | None = None
    metadata: Members | None = None
    # 0.3
    kind: str | None = None
    file: File | None = None

    def __post_init__(self) -> None:
        is_text = self.text is not None and self.data is ABSENT and self.file is None
        if not (is_text and self.raw is ABSENT and self.url is None):
            self._settle_content()
        self.kind = None
        if self.metadata:
            self._restore(self.metadata)

    def _settle_content(self) -> None:
        self.raw = ABSENT if self.raw == NULL else self.raw
        count = (self.text is not None) + (self.raw is not ABSENT) + (self.url is not None)
        if (file := self.file) is not None:
            inline = file.bytes not in (ABSENT, NULL)
            count += inline + (file.uri is not None)
            self.raw = file.bytes if inline else self.raw
            self.url = self.url if file.uri is None else file.uri
            self.filename = file.name or self.filename
            self.media_type = file.mime_type or self.media_type
            self.file = None
        if self.data is not ABSENT:
            # Null is a value, unless it is a dump's way to say that this is no data part.
            if (count or self.kind not in (None, "data")) and self.data == NULL:
                self.data = ABSENT
            else:
                count += 1
                check_opaque(self.data)
        if count != 1:
            raise ValueError(f"a part needs exactly one of text, a file and data, not {count}")
        if self.raw is not ABSENT:
            self.raw = file_content(self.raw)

    def _restore(self, metadata: Members) -> None:
        self.metadata, kept = stash.take(metadata, "media_type", "filename")
        self.media_type = self.media_type or kept.media_type
        self.filename = self.filename or kept.filename
        marked = self.metadata and self.metadata.get(stash.DATA_MARKER) == stash.TRUE
        if marked and self.metadata and self.data is not ABSENT and starts_with(self.data, b"{"):
            wrapper = members(self.data, "$")
            if wrapper.keys() == {"value"}:
                self.data = wrapper["value"]
                self.metadata = stash.without(self.metadata, stash.DATA_MARKER)


class Message(Node):
    message_id: str | None = None
    role: str | int | None = None
    parts: list[Part] | None = None
    context_id: str | None = None
    task_id: str | None = None
    reference_task_ids: list[str] | None = None
    extensions: list[str] | None = None
    metadata: Members | None = None
    # 0.3
    kind: str | None = None

    def __post_init__(self) -> None:
        if self.parts is None and self.kind:
            raise ValueError("a message needs `parts`")
        self.kind = None
        try:
            self.role = ROLE_SPELLINGS[self.role]
        except KeyError:
            raise ValueError(f"{quote(self.role)} is not a role") from None
        if self.metadata:
            self.metadata, kept = stash.take(self.metadata, "role", "reference_task_ids")
            self.reference_task_ids = self.reference_task_ids or kept.reference_task_ids
            if kept.role == NO_ROLE:
                self.role = NO_ROLE


class Artifact(Node):
    artifact_id: str | None = None
    name: str | None = None
    description: str | None = None
    parts: list[Part] | None = None
    extensions: list[str] | None = None
    metadata: Members | None = None

    def __post_init__(self) -> None:
        if self.metadata:
            check_values(self.metadata)


class Status(Node):
    state: str | int | None = None
    message: Message | None = None
    timestamp: str | None = None

    def __post_init__(self) -> None:
        try:
            self.state = STATE_SPELLINGS[self.state]
        except KeyError:
            raise ValueError(f"{quote(self.state)} is not a task state") from None
        if self.timestamp is not None:
            self.timestamp = utc_timestamp(self.timestamp)


class Task(Node):
    id: str
    status: Status = field(default_factory=Status)
    context_id: str | None = None
    artifacts: list[Artifact] | None = None
    history: list[Message] | None = None
    metadata: Members | None = None
    # 0.3
    kind: str | None = None

    def __post_init__(self) -> None:
        if self.kind != "task" and self.kind in EVENT_KINDS:
            raise ValueError(f"expected a task, not a {self.kind}")
        self.kind = None
        self.context_id = self.context_id or None
        if self.metadata:
            check_values(self.metadata)


class StatusUpdate(Node):
    task_id: str
    status: Status
    context_id: str | None = None
    metadata: Members | None = None
    # 0.3. `final` stays set only where the state would suggest otherwise.
    kind: str | None = None
    final: bool | None = None

    def __post_init__(self) -> None:
        self.kind = None
        self.context_id = self.context_id or None
        if self.metadata:
            self.metadata, kept = stash.take(self.metadata, "final")
            if self.final is None:
                self.final = kept.final
        if self.final == (self.status.state in FINAL_STATES):
            self.final = None

    @property
    def ends_stream(self) -> bool:
        return self.status.state in FINAL_STATES if self.final is None else self.final


class ArtifactUpdate(Node):
    task_id: str
    artifact: Artifact
    context_id: str | None = None
    append: bool | None = None
    last_chunk: bool | None = None
    metadata: Members | None = None
    # 0.3
    kind: str | None = None

    def __post_init__(self) -> None:
        self.kind = None
        self.context_id = self.context_id or None
        if self.metadata:
            check_values(self.metadata)


class TaskPage(Node):
    """The answer to ListTasks."""

    tasks: list[Task] | None = None
    next_page_token: str | None = None
    page_size: int | None = None
    total_size: int | None = None

    def __post_init__(self) -> None:
        # The specification requires all four, even when they are empty.
        self.tasks = self.tasks or []
        self.next_page_token = self.next_page_token or ""
        self.page_size = self.page_size or 0
        self.total_size = self.total_size or 0


Event = Task | Message | StatusUpdate | ArtifactUpdate

# The member that wraps each event in ProtoJSON.
WRAPPERS: Final[dict[type[Event], str]] = {
    Task: "task",
    Message: "message",
    StatusUpdate: "statusUpdate",
    ArtifactUpdate: "artifactUpdate",
}
