"""A pydantic report that holds SDK objects."""

from datetime import datetime, timedelta, timezone

from a2a.types import Task, TaskState, TaskStatus
from pydantic import BaseModel

START = datetime(2026, 5, 4, 8, 30, tzinfo=timezone.utc)


class Entry(BaseModel):
    customer: str
    task: Task
    promised: TaskState = TaskState.completed

    @property
    def met(self) -> bool:
        return self.task.status.state == self.promised


def status_after(minutes: int, state: TaskState) -> TaskStatus:
    moment = START + timedelta(minutes=minutes)
    return TaskStatus(state=state, timestamp=moment.isoformat())


entries = [
    Entry(
        customer="Ode", task=Task(id="1", context_id="c", status=status_after(50, TaskState.failed))
    ),
    Entry(
        customer="Bru",
        task=Task(id="2", context_id="c", status=status_after(5, TaskState.completed)),
    ),
    Entry(
        customer="Ila",
        task=Task(id="3", context_id="c", status=TaskStatus(state=TaskState.submitted)),
    ),
]
for entry in sorted(entries, key=lambda e: e.task.status.timestamp or ""):
    stamp = entry.task.status.timestamp
    print(entry.model_dump(include={"customer"}), entry.met, stamp[11:16] if stamp else "never")
