"""Write a CSV of tasks, grouped by state."""

import csv
import json
import sys
from collections import Counter
from typing import NamedTuple

from a2a.types import Task, TaskState, TaskStatus


class Row(NamedTuple):
    id: str
    state: TaskState


FROM_JOB = {"queued": TaskState.submitted, "running": TaskState.working, "ok": TaskState.completed}
JOBS = [("a", "ok"), ("b", "running"), ("c", "lost"), ("d", "queued"), ("e", "ok")]

tasks = [
    Task(id=i, contextId="jobs", status=TaskStatus(state=FROM_JOB.get(s, TaskState.unknown)))
    for i, s in JOBS
]
rows = sorted((Row(t.id, t.status.state) for t in tasks), key=lambda row: row.state)
writer = csv.writer(sys.stdout, lineterminator="\n")
writer.writerows((row.id, row.state.value.upper()) for row in rows)
counts = Counter(t.status.state for t in tasks)
print({state.value: n for state, n in counts.most_common()})
print(json.dumps({"id": tasks[0].id, "state": tasks[0].status.state}))
for task in tasks:
    match task.status.state:
        case TaskState.submitted | TaskState.working:
            print(task.id, "open")
        case "completed":
            print(task.id, "closed")
        case other:
            print(task.id, f"odd: {other}")
