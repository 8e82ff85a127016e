from a2a.server.agent_execution import AgentExecutor
from a2a.server.apps import A2AStarletteApplication
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import (
    AgentCapabilities,
    AgentCard,
    ContentTypeNotSupportedError,
    InvalidParamsError,
    UnsupportedOperationError,
)
from a2a.utils import new_agent_text_message
from a2a.utils.errors import ServerError


class Agent(AgentExecutor):
    async def execute(self, context, event_queue):
        text = context.get_user_input()
        errors = {
            "pdf": ContentTypeNotSupportedError(message="no pdf"),
            "melt": UnsupportedOperationError(message="no melting"),
        }
        if text in errors:
            raise ServerError(error=errors[text])
        if not text.isalpha():
            raise ServerError(error=InvalidParamsError(message="letters only"))
        await event_queue.enqueue_event(new_agent_text_message("stored"))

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
)
app = A2AStarletteApplication(card, DefaultRequestHandler(Agent(), InMemoryTaskStore())).build()
