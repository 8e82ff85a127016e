from a2a.server.agent_execution import AgentExecutor
from a2a.server.apps import A2ARESTFastAPIApplication
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import (
    AgentCapabilities,
    AgentCard,
    DataPart,
    Part,
)
from a2a.utils import new_agent_text_message, new_task


class Agent(AgentExecutor):
    async def execute(self, context, event_queue):
        task = context.current_task
        if not task:
            task = new_task(context.message)
            await event_queue.enqueue_event(task)
        updater = TaskUpdater(event_queue, task.id, task.context_id)
        await updater.add_artifact([Part(root=DataPart(data={"zone": "B"}))])
        await updater.requires_input(
            new_agent_text_message("plate?", task.context_id, task.id), final=True
        )

    async def cancel(self, context, event_queue):
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


card = AgentCard(
    name="Agent",
    description="d",
    url="http://agent.test/",
    version="1",
    skills=[],
    default_input_modes=["text"],
    default_output_modes=["text"],
    capabilities=AgentCapabilities(streaming=False),
    preferred_transport="HTTP+JSON",
)
app = A2ARESTFastAPIApplication(card, DefaultRequestHandler(Agent(), InMemoryTaskStore())).build()
