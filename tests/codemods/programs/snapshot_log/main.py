import json

from a2a.types import Message, Task, TaskState, TaskStatus, TaskStatusUpdateEvent
from a2a.utils import new_agent_text_message

KINDS = {"task": Task, "status-update": TaskStatusUpdateEvent}
events = [
    Task(id="t", context_id="c", status=TaskStatus(state=TaskState.submitted)),
    TaskStatusUpdateEvent(
        task_id="t", context_id="c", final=True, status=TaskStatus(state=TaskState.failed)
    ),
]
lines = [e.model_dump_json(exclude_none=True) for e in events]
for line in lines:
    row = json.loads(line)
    event = KINDS[row["kind"]].model_validate(row)
    print(row["kind"], event.status.state.value)
note = new_agent_text_message("hi")
print(
    json.dumps(
        note.model_dump(mode="json", exclude={"message_id"}, exclude_none=True), sort_keys=True
    )
)
try:
    Message.model_validate({"role": "user"})
except ValueError:
    print("invalid")
