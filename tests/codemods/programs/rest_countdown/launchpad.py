from a2a.server.agent_execution import AgentExecutor
from a2a.server.apps import A2ARESTFastAPIApplication
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard, Part, TextPart
from a2a.utils import new_task


class Countdown(AgentExecutor):
    async def execute(self, context, event_queue):
        await event_queue.enqueue_event(new_task(context.message))
        updater = TaskUpdater(event_queue, context.task_id, context.context_id)
        for n in range(int(context.get_user_input()), 0, -1):
            await updater.add_artifact([Part(root=TextPart(text=str(n)))])
        await updater.complete(updater.new_agent_message([Part(root=TextPart(text="lift-off"))]))

    async def cancel(self, context, event_queue):
        raise NotImplementedError


CARD = AgentCard(
    name="pad",
    description="Counts down",
    version="1",
    url="http://pad.test/api",
    preferred_transport="HTTP+JSON",
    skills=[],
    capabilities=AgentCapabilities(streaming=True),
    default_input_modes=["text"],
    default_output_modes=["text"],
)
app = A2ARESTFastAPIApplication(
    CARD, DefaultRequestHandler(Countdown(), InMemoryTaskStore())
).build(rpc_url="/api")
