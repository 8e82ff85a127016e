from a2a.server.agent_execution import AgentExecutor
from a2a.server.apps import A2AStarletteApplication
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard, DataPart, Part, TaskState
from a2a.utils import new_agent_text_message, new_task


class Backup(AgentExecutor):
    async def execute(self, context, event_queue):
        task = new_task(context.message)
        await event_queue.enqueue_event(task)
        out = TaskUpdater(event_queue, task.id, task.context_id)
        for disk in ("sda", "sdb"):
            await out.update_status(
                TaskState.working,
                new_agent_text_message(f"copying {disk}", task.context_id, task.id),
            )
        await out.add_artifact([Part(root=DataPart(data={"snapshot": "nightly-4"}))])
        await out.update_status(TaskState.completed, None, True)

    async def cancel(self, context, event_queue):
        raise NotImplementedError


app = A2AStarletteApplication(
    http_handler=DefaultRequestHandler(task_store=InMemoryTaskStore(), agent_executor=Backup()),
    agent_card=AgentCard(
        name="backup",
        description="Copies disks",
        version="1",
        url="http://backup.test/rpc",
        skills=[],
        capabilities=AgentCapabilities(streaming=True),
        default_input_modes=["text"],
        default_output_modes=["data"],
    ),
).build(rpc_url="/rpc")
