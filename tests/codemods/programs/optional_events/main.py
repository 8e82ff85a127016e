from datetime import datetime

from a2a.types import Artifact, TaskArtifactUpdateEvent, TaskState, TaskStatus
from a2a.utils import new_agent_text_message


def first(*values):
    return next((v for v in values if v is not None), "-")


statuses = [
    TaskStatus(state=TaskState.working, timestamp="2025-01-01T10:00:00+00:00"),
    TaskStatus(
        state=TaskState.failed,
        message=new_agent_text_message("jam"),
        timestamp="2025-01-01T10:05:00+00:00",
    ),
    TaskStatus(state=TaskState.submitted),
]
for s in sorted(statuses, key=lambda s: s.timestamp or ""):
    print(
        s.state.name,
        s.message and s.message.parts[0].root.text,
        s.timestamp and datetime.fromisoformat(s.timestamp).minute,
    )
print(sum(1 for s in statuses if s.message), all(s.timestamp for s in statuses))
event = TaskArtifactUpdateEvent(
    task_id="t", context_id="c", artifact=Artifact(artifact_id="a", parts=[])
)
print(first(event.artifact.name, event.artifact.description, event.artifact.artifact_id))
print(
    [name for name in ("name", "description", "metadata") if getattr(event.artifact, name) is None]
)
print(event.artifact.extensions, event.metadata)
