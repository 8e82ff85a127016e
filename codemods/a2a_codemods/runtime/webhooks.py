import asyncio
import copy
import functools
import logging
from collections.abc import Awaitable, Callable
from typing import Any

import httpx
from a2a.server.tasks import PushNotificationConfigStore, PushNotificationSender
from a2a.types import Task, TaskPushNotificationConfig, TaskState

from a2a_codemods.runtime.client import _fold
from a2a_codemods.runtime.enums import FINAL_STATES
from a2a_codemods.runtime.stored import to_v03


async def notify(sender: PushNotificationSender, task: Task) -> None:
    """Send a whole task to its webhooks."""
    await sender.send_notification(task.id, task)


def _task_so_far(tasks: dict[str, Task], event: Any) -> Task:
    task: Task = _fold(tasks, copy.deepcopy(event))[0]
    if task.status.state in FINAL_STATES - {TaskState.TASK_STATE_INPUT_REQUIRED}:
        del tasks[task.id]
    return task


def given_whole_task(send: Callable[..., Awaitable[None]]) -> Callable[..., Any]:
    """Lets a sender's `send_notification` take the task so far; the SDK gives only an event."""

    @functools.wraps(send)
    async def send_notification(self: Any, task: Any, event: Any = None) -> None:
        if event is not None:
            task = copy.deepcopy(_task_so_far(vars(self).setdefault("_tasks_so_far", {}), event))
        await send(self, task)

    return send_notification


class WholeTaskSender(PushNotificationSender):
    """Posts the task so far as A2A 0.3 JSON. The SDK's sender posts only the event, as 1.0 JSON."""

    def __init__(
        self, httpx_client: httpx.AsyncClient, config_store: PushNotificationConfigStore
    ) -> None:
        self._client = httpx_client
        self._config_store = config_store
        self._tasks: dict[str, Task] = {}

    async def send_notification(self, task_id: str, event: Any) -> None:
        task = _task_so_far(self._tasks, event)
        if configs := await self._config_store.get_info_for_dispatch(task_id):
            body = to_v03(task).model_dump(mode="json", exclude_none=True)
            await asyncio.gather(*(self._post(config, body) for config in configs))

    async def _post(self, config: TaskPushNotificationConfig, body: Any) -> None:
        headers = {"X-A2A-Notification-Token": config.token} if config.token else None
        try:
            response = await self._client.post(config.url, json=body, headers=headers)
            response.raise_for_status()
        except Exception:
            logging.getLogger(__name__).exception("Could not notify %s", config.url)
