"""Call the request handler directly, with a store that keeps a journal."""

import asyncio

from a2a.server.agent_execution import AgentExecutor
from a2a.server.context import ServerCallContext
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.tasks import TaskStore, TaskUpdater
from a2a.types import (
    Message,
    MessageSendParams,
    Role,
    Task,
    TaskNotFoundError,
    TaskQueryParams,
    TaskState,
    TextPart,
)
from a2a.utils import new_task
from a2a.utils.errors import ServerError


class JournalStore(TaskStore):
    def __init__(self) -> None:
        self.rows: dict[str, str] = {}
        self.states: set[TaskState] = set()

    async def save(self, task: Task, context: ServerCallContext | None = None) -> None:
        self.rows[task.id] = task.model_dump_json()
        self.states.add(task.status.state)

    async def get(self, task_id: str, context: ServerCallContext | None = None) -> Task | None:
        row = self.rows.get(task_id)
        return Task.model_validate_json(row) if row else None

    async def delete(self, task_id: str, context: ServerCallContext | None = None) -> None:
        del self.rows[task_id]


class Refuser(AgentExecutor):
    async def execute(self, context, event_queue):
        await event_queue.enqueue_event(new_task(context.message))
        updater = TaskUpdater(event_queue, context.task_id, context.context_id)
        await updater.start_work()
        await updater.reject()

    async def cancel(self, context, event_queue):
        raise NotImplementedError


async def main() -> None:
    store = JournalStore()
    handler = DefaultRequestHandler(agent_executor=Refuser(), task_store=store)
    message = Message(role=Role.user, message_id="m", parts=[TextPart(text="do my homework")])
    task = await handler.on_message_send(MessageSendParams(message=message))
    print(sorted(state.value for state in store.states))
    print((await handler.on_get_task(TaskQueryParams(id=task.id))).status.state.value)
    await store.delete(task.id)
    try:
        await handler.on_get_task(TaskQueryParams(id=task.id))
    except ServerError as e:
        print("gone:", isinstance(e.error, TaskNotFoundError))


asyncio.run(main())
