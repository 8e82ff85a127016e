"""The only module that imports the SDK."""

from a2a.types import Message, Part, Role, Task, TaskStatus, TextPart
from a2a.types import TaskState as State

__all__ = ["Message", "Part", "Role", "State", "Task", "TaskStatus", "TextPart"]
