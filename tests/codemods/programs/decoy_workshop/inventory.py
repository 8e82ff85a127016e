"""A bicycle workshop's own models."""

from enum import Enum

from pydantic import BaseModel


class TaskState(str, Enum):
    working = "working"
    completed = "completed"


class Part(BaseModel):
    kind: str
    text: str
    metadata: dict | None = None


class Repair(BaseModel):
    state: TaskState
    parts: list[Part]
    final: bool = False
    url: str = "/v1/tasks/repair"

    def get_card(self):
        return {"kind": "text", "role": "user", "url": self.url}
