"""0.3 JSON-RPC, where each object names its `kind`."""

from typing import Final

from msgspec import Struct

from a2a_translator import model, stash
from a2a_translator import vocabulary as words
from a2a_translator.card import Card
from a2a_translator.jsontext import ABSENT, Members, present
from a2a_translator.params import (
    CardParams,
    Params,
    PushConfig,
    PushConfigPage,
    PushParams,
    SendParams,
    TaskParams,
)
from a2a_translator.writers import cards
from a2a_translator.writers.v03 import (
    V03Writer,
    bare_push_config,
    no_listing,
    object_data,
    part_metadata,
)

_STATES: Final[dict[object, str]] = {new: old for old, new in words.STATES.items()}
_ROLES: Final[dict[object, str]] = {new: old for old, new in words.ROLES.items()} | {
    model.NO_ROLE: "agent"
}


class Written(Struct, rename="camel", omit_defaults=True, gc=False):
    """Members with no default are those that 0.3 requires even when they are empty."""


class TextPart(Written, tag_field="kind", tag="text"):
    text: str
    metadata: Members | None = None


class DataPart(Written, tag_field="kind", tag="data"):
    data: object
    metadata: Members | None = None


class FilePart(Written, tag_field="kind", tag="file"):
    file: model.File
    metadata: Members | None = None


class Message(Written, tag_field="kind", tag="message"):
    message_id: str
    role: str
    parts: list[Written]
    context_id: str | None = None
    task_id: str | None = None
    reference_task_ids: list[str] | None = None
    extensions: list[str] | None = None
    metadata: Members | None = None


class Artifact(Written):
    artifact_id: str
    parts: list[Written]
    name: str | None = None
    description: str | None = None
    extensions: list[str] | None = None
    metadata: Members | None = None


class Status(Written):
    state: str
    message: Message | None = None
    timestamp: str | None = None


class Task(Written, tag_field="kind", tag="task"):
    id: str
    context_id: str
    status: Status
    artifacts: list[Artifact] | None = None
    history: list[Message] | None = None
    metadata: Members | None = None


class StatusUpdate(Written, tag_field="kind", tag="status-update"):
    task_id: str
    context_id: str
    status: Status
    final: bool
    metadata: Members | None = None


class ArtifactUpdate(Written, tag_field="kind", tag="artifact-update"):
    task_id: str
    context_id: str
    artifact: Artifact
    append: bool | None = None
    last_chunk: bool | None = None
    metadata: Members | None = None


def _part(part: model.Part) -> Written:
    if part.text is not None:
        return TextPart(part.text, part_metadata(part))
    if part.data is not ABSENT:
        return DataPart(*object_data(part))
    file = model.File(part.url, part.raw, part.filename or None, part.media_type or None)
    return FilePart(file, part.metadata)


def _message(message: model.Message) -> Message:
    metadata = message.metadata
    if message.role == model.NO_ROLE:
        metadata = stash.put(metadata, stash.Stash(role=model.NO_ROLE))
    return Message(
        message.message_id or "",
        _ROLES[message.role],
        [*map(_part, message.parts or ())],
        # ProtoJSON's "" means unset, while a 0.3 server would look for a task of that name.
        message.context_id or None,
        message.task_id or None,
        message.reference_task_ids,
        message.extensions,
        metadata,
    )


def _artifact(artifact: model.Artifact) -> Artifact:
    return Artifact(
        artifact.artifact_id or "",
        [*map(_part, artifact.parts or ())],
        artifact.name,
        artifact.description,
        artifact.extensions,
        artifact.metadata,
    )


def _status(status: model.Status) -> Status:
    message = _message(status.message) if status.message else None
    return Status(_STATES[status.state], message, status.timestamp)


class KindWriter(V03Writer):
    def node(self, node: model.Node, path: str) -> object:
        match node:
            case model.Task():
                return Task(
                    node.id,
                    node.context_id or "",
                    _status(node.status),
                    None if node.artifacts is None else [*map(_artifact, node.artifacts)],
                    None if node.history is None else [*map(_message, node.history)],
                    node.metadata,
                )
            case model.ArtifactUpdate():
                return ArtifactUpdate(
                    node.task_id,
                    node.context_id or "",
                    _artifact(node.artifact),
                    node.append,
                    node.last_chunk,
                    node.metadata,
                )
            case model.StatusUpdate():
                return StatusUpdate(
                    node.task_id,
                    node.context_id or "",
                    _status(node.status),
                    node.ends_stream,
                    node.metadata,
                )
            case model.Message():
                return _message(node)
            case model.Part():
                return _part(node)
            case model.Artifact():
                return _artifact(node)
            case model.Status():
                return _status(node)
            case PushConfig():
                self.lose_tenant(node, path)
                return self.push_config(node)
            case PushConfigPage():
                if node.next_page_token:
                    self.lose("page-token", f"{path}.nextPageToken", "0.3 lists have no pages")
                return self.push_configs(node)
            case Card():
                return cards.kind_card(node, path, self.losses)
        raise no_listing(path)

    def event(self, event: model.Event, path: str) -> object:
        return self.node(event, path)

    def nothing(self) -> object:
        return None

    def push_config(self, config: PushConfig) -> object:
        if not config.task_id:
            return bare_push_config(config)
        return {"taskId": config.task_id, "pushNotificationConfig": bare_push_config(config)}

    def params(self, operation: words.Operation, params: Params, path: str) -> object:
        match params:
            case SendParams():
                message = _message(params.message)
                return self.send_params(params, message, "pushNotificationConfig", path)
            case TaskParams():
                length = self.history_length(params, path) if operation is words.GET_TASK else None
                metadata = self.request_metadata(params)
                return present(id=params.id, historyLength=length, metadata=metadata)
            case PushParams():
                return present(
                    id=params.task_id,
                    pushNotificationConfigId=None if operation is words.LIST_PUSH else params.id,
                    metadata=self.request_metadata(params),
                )
            case PushConfig():
                return self.node(params, path)
            case CardParams():
                self.lose_tenant(params, path)
                return None
        raise no_listing(path)
