"""Group the rows of a job table by state."""

from itertools import groupby

from a2a.types import Task, TaskStatus
from a2a.types import TaskState as S

DONE = frozenset({S.completed, S.canceled, S.failed, S.rejected})
ICONS = {S.working: "~", S.completed: "+", S.auth_required: "!"}
ROWS = [
    ("j1", "working"),
    ("j2", "completed"),
    ("j3", "auth-required"),
    ("j4", "working"),
    ("j5", "unknown"),
    ("j6", "paused"),
]


def parse(text: str) -> S:
    try:
        return S(text)
    except ValueError:
        print(f"no such state: {text}")
        return S.unknown


jobs = [
    Task(id=key, context_id="board", status=TaskStatus(state=parse(text))) for key, text in ROWS
]
jobs.sort(key=lambda job: job.status.state.value)
for state, group in groupby(jobs, lambda job: job.status.state):
    print(ICONS.get(state, "?"), state.value.upper().ljust(14), *(job.id for job in group))

print("live states:", sorted(s.value for s in S if s not in DONE))
print("busy:", sum(job.status.state in ("working", "submitted") for job in jobs))
print("all have a state:", all(job.status.state for job in jobs))
