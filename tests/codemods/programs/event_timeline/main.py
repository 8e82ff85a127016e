"""Render a recorded stream of events."""

from functools import singledispatch

import a2a.types
from a2a.types import TaskArtifactUpdateEvent as ArtifactEvent
from a2a.types import TaskStatusUpdateEvent as StatusEvent
from a2a.utils import append_artifact_to_task, build_text_artifact

State = a2a.types.TaskState
IDS = {"task_id": "t", "context_id": "c"}


@singledispatch
def render(event) -> str:
    return f"({event.kind})"


@render.register
def _(event: StatusEvent) -> str:
    match event.status.state:
        case State.completed | State.failed:
            return "over" if event.final else "nearly over"
        case other:
            return other.value


@render.register
def _(event: ArtifactEvent) -> str:
    verb = "starts" if event.append is None else "continues"
    return f"{event.artifact.artifact_id} {verb}"


task = a2a.types.Task(id="t", context_id="c", status=a2a.types.TaskStatus(state=State.submitted))
recording = [
    task,
    StatusEvent(
        **IDS, status=a2a.types.TaskStatus(state=State.working), final=False, kind="status-update"
    ),
    ArtifactEvent(**IDS, artifact=build_text_artifact("Dear ", "letter")),
    ArtifactEvent(**IDS, artifact=build_text_artifact("Ada", "letter"), append=True),
    StatusEvent(**IDS, status=a2a.types.TaskStatus(state=State.completed), final=True),
]
for event in recording:
    print(render(event))
    if isinstance(event, ArtifactEvent):
        append_artifact_to_task(task, event)
print("".join(part.root.text for part in task.artifacts[0].parts))
