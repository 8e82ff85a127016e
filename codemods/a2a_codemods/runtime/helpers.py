import inspect
import json
import logging
from collections.abc import Iterable, Sequence
from typing import Any
from uuid import uuid4

from a2a.helpers import new_data_artifact, new_text_artifact, new_text_message
from a2a.types import (
    AgentCard,
    Artifact,
    Message,
    Part,
    Role,
    SendMessageRequest,
    Task,
    TaskArtifactUpdateEvent,
    TaskState,
    TaskStatus,
)

from a2a_codemods.runtime.enums import parse_role
from a2a_codemods.runtime.fields import copy_with, part_kind, set_item
from a2a_codemods.runtime.stored import to_v03
from a2a_codemods.runtime.structs import plain


def new_agent_text_message(
    text: str, context_id: str | None = None, task_id: str | None = None
) -> Message:
    return new_text_message(text, context_id=context_id, task_id=task_id)


def create_text_message_object(role: Role | str = Role.ROLE_USER, content: str = "") -> Message:
    return new_text_message(content, role=parse_role(role))


def described_text_artifact(name: str, text: str, description: str | None = None) -> Artifact:
    return new_text_artifact(name, text, description=description)


def described_data_artifact(name: str, data: Any, description: str | None = None) -> Artifact:
    return new_data_artifact(name, data, description=description)


def build_text_artifact(text: str, artifact_id: str) -> Artifact:
    return Artifact(artifact_id=artifact_id, parts=[Part(text=text)])


def plain_data_parts(parts: Iterable[Part]) -> list[Any]:
    """The data among these parts, with whole numbers as `int`."""
    return [plain(part.data) for part in parts if part.HasField("data")]


def get_file_parts(parts: Iterable[Part]) -> list[Part]:
    return [part for part in parts if part_kind(part) == "file"]


def submitted_task(request: Message) -> Task:
    """A new task for a message, which may be an agent's as well as a user's."""
    if not request.parts:
        raise ValueError("Message parts cannot be empty")
    if any(part.HasField("text") and not part.text for part in request.parts):
        raise ValueError("TextPart content cannot be empty")
    return Task(
        id=request.task_id or str(uuid4()),
        context_id=request.context_id or str(uuid4()),
        status=TaskStatus(state=TaskState.TASK_STATE_SUBMITTED),
        history=[request],
    )


def create_task_obj(message_send_params: SendMessageRequest) -> Task:
    """A task with a new id. The message is given a context if it has none."""
    message = message_send_params.message
    message.context_id = message.context_id or str(uuid4())
    return Task(
        id=str(uuid4()),
        context_id=message.context_id,
        status=TaskStatus(state=TaskState.TASK_STATE_SUBMITTED),
        history=[message],
    )


def completed_task(
    task_id: str,
    context_id: str,
    artifacts: Sequence[Artifact],
    history: Iterable[Message] | None = None,
) -> Task:
    if not artifacts or not all(isinstance(artifact, Artifact) for artifact in artifacts):
        raise ValueError("artifacts must be a non-empty list of Artifact objects")
    return Task(
        id=task_id,
        context_id=context_id,
        status=TaskStatus(state=TaskState.TASK_STATE_COMPLETED),
        artifacts=artifacts,
        history=history,
    )


def with_recent_history(task: Task, history_length: int | None) -> Task:
    """A copy with only the latest messages, or the task itself if there is no positive limit."""
    if history_length is None or history_length <= 0 or not task.history:
        return task
    return copy_with(task, history=task.history[-history_length:])


def apply_artifact_update(task: Task, event: TaskArtifactUpdateEvent) -> None:
    """Add, replace or extend an artifact. A chunk adds only its parts; a stray one is ignored."""
    artifact, known = event.artifact, [each.artifact_id for each in task.artifacts]
    if artifact.artifact_id not in known:
        if event.append:
            logging.getLogger(__name__).warning("No artifact %s to extend", artifact.artifact_id)
        else:
            task.artifacts.append(artifact)
    elif event.append:
        task.artifacts[known.index(artifact.artifact_id)].parts.extend(artifact.parts)
    else:
        set_item(task.artifacts, known.index(artifact.artifact_id), artifact)


def are_modalities_compatible(
    server_output_modes: Iterable[str] | None, client_output_modes: Iterable[str] | None
) -> bool:
    """Whether the two share a mode. One that names none takes any."""
    server, client = set(server_output_modes or ()), set(client_output_modes or ())
    return not server or not client or not server.isdisjoint(client)


def canonical_v03_card(agent_card: AgentCard) -> str:
    """The JSON that an A2A 0.3 signature covers."""
    fields = to_v03(agent_card).model_dump(
        exclude={"signatures"}, exclude_defaults=True, exclude_none=True, by_alias=True
    )
    return json.dumps(_without_empties(fields), separators=(",", ":"), sort_keys=True)


def _without_empties(value: Any) -> Any:
    if isinstance(value, dict):
        entries = ((key, _without_empties(held)) for key, held in value.items())
        return {key: held for key, held in entries if held is not None} or None
    if isinstance(value, list):
        return [item for item in map(_without_empties, value) if item is not None] or None
    return None if value == "" else value


async def maybe_await(value: Any) -> Any:
    return await value if inspect.isawaitable(value) else value
