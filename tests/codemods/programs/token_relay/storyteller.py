from a2a.server.agent_execution import AgentExecutor
from a2a.server.apps import A2AFastAPIApplication
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard, TextPart
from a2a.utils import new_task


class Storyteller(AgentExecutor):
    async def execute(self, context, event_queue):
        await event_queue.enqueue_event(new_task(context.message))
        self.updater = TaskUpdater(event_queue, context.task_id, context.context_id)
        for n, token in enumerate(["Once ", "a ", context.get_user_input(), " sang."]):
            await self.updater.add_artifact([TextPart(text=token)], "story", append=bool(n))
        await self.updater.complete()

    async def cancel(self, context, event_queue):
        raise NotImplementedError


class Service:
    def __init__(self, url):
        self.url = url
        self.handler = DefaultRequestHandler(Storyteller(), InMemoryTaskStore())

    @property
    def card(self):
        return AgentCard(
            name="stories",
            description="Tells",
            version="1",
            url=self.url,
            skills=[],
            capabilities=AgentCapabilities(streaming=True),
            default_input_modes=["text"],
            default_output_modes=["text"],
        )

    def asgi(self):
        return A2AFastAPIApplication(agent_card=self.card, http_handler=self.handler).build(
            title="Stories"
        )
