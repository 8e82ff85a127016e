from a2a.server.agent_execution import AgentExecutor
from a2a.server.apps.rest import A2ARESTFastAPIApplication
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard, TransportProtocol
from a2a.utils import new_agent_text_message, new_task


class Approvals(AgentExecutor):
    async def execute(self, context, event_queue):
        await event_queue.enqueue_event(new_task(context.message))
        updater = TaskUpdater(event_queue, context.task_id, context.context_id)
        await updater.requires_input(new_agent_text_message("receipt, please"), final=True)

    async def cancel(self, context, event_queue):
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


def build():
    card = AgentCard(
        name="expenses",
        description="Approves claims",
        version="1",
        url="http://claims.test",
        preferred_transport=TransportProtocol.http_json,
        skills=[],
        capabilities=AgentCapabilities(),
        default_input_modes=["text"],
        default_output_modes=["text"],
    )
    return A2ARESTFastAPIApplication(
        card, DefaultRequestHandler(Approvals(), InMemoryTaskStore())
    ).build()
