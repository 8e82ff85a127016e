"""The whole Task that a 0.3 webhook gets in place of a 1.0 event."""

from typing import Final

from msgspec import Raw

from a2a_shims.streams import is_settled
from a2a_translator import stash
from a2a_translator.model import ArtifactUpdate, Message, Status, StatusUpdate, Task
from a2a_translator.vocabulary import TERMINAL_STATES

Change = StatusUpdate | ArtifactUpdate | Message

_PARTIAL: Final = {stash.KEY: Raw(b'{"partial":true}')}


def as_of(event: Change, task: Task, last: Status) -> Task:
    """The agent's copy may be ahead of the event or behind it. States are still told in order."""
    if isinstance(event, StatusUpdate):
        same_end = event.status.state == task.status.state and task.status.state in TERMINAL_STATES
        if event.status.message or not same_end:
            task.status = event.status
    elif isinstance(event, ArtifactUpdate):
        if is_settled(task.status) and task.status.state != last.state:
            task.status = last
        stored = task.artifacts or []
        if all(artifact.artifact_id != event.artifact.artifact_id for artifact in stored):
            task.artifacts = [*stored, event.artifact]
    return task


def partial(event: Change, task_id: str, last: Status) -> Task:
    task = as_of(event, Task(task_id, last, event.context_id), last)
    task.metadata = {**(event.metadata or {}), **_PARTIAL}
    if isinstance(event, Message):
        task.history = [event]
    return task
