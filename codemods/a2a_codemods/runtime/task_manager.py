from typing import Any

from a2a.client import A2AClientError
from a2a.types import Task, TaskArtifactUpdateEvent, TaskStatusUpdateEvent

from a2a_codemods.runtime.client import _apply_update


class ClientTaskManager:
    """Folds the events of one stream into its task."""

    def __init__(self) -> None:
        self._task: Task | None = None

    def get_task(self) -> Task | None:
        return self._task

    def get_task_or_raise(self) -> Task:
        if self._task is None:
            raise A2AClientError("Invalid state error: no current Task")
        return self._task

    async def save_task_event(
        self, event: Task | TaskStatusUpdateEvent | TaskArtifactUpdateEvent
    ) -> Task:
        if not isinstance(event, Task):
            self._task = self._task or Task(id=event.task_id, context_id=event.context_id)
            _apply_update(self._task, event)
        elif self._task is None:
            self._task = event
        else:
            reason = "Task is already set, create new manager for new tasks."
            raise A2AClientError(f"Invalid arguments error: {reason}")
        return self._task

    async def process(self, event: Any) -> Any:
        if isinstance(event, Task | TaskStatusUpdateEvent | TaskArtifactUpdateEvent):
            await self.save_task_event(event)
        return event
