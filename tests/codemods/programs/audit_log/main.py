"""Expire the waiting tasks in a log that other tools also read."""

import json
from pathlib import Path

from a2a.types import Task, TaskState
from pydantic import ValidationError


def load(path):
    for number, line in enumerate(path.read_text().splitlines(), 1):
        try:
            yield Task.model_validate_json(line)
        except ValidationError:
            print("line", number, "is not a task")


for task in load(Path(__file__).with_name("tasks.jsonl")):
    revised = task.model_copy(deep=True)
    if revised.status.state is TaskState.input_required:
        revised.status.state = TaskState.canceled
    record = revised.model_dump(mode="json", exclude_none=True)
    print(task.id, task.status.state.value, "->", record["status"]["state"])
    print(json.dumps(record, sort_keys=True))
