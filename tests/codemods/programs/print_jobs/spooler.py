from a2a.server.agent_execution import AgentExecutor
from a2a.server.apps.jsonrpc.starlette_app import A2AStarletteApplication
from a2a.server.request_handlers.default_request_handler import DefaultRequestHandler
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard, TextPart


class Spooler(AgentExecutor):
    async def execute(self, ctx, queue):
        job = TaskUpdater(queue, ctx.task_id, ctx.context_id)
        await job.requires_input(
            job.new_agent_message([TextPart(text="load A3 paper")]), final=True
        )

    async def cancel(self, ctx, queue):
        await TaskUpdater(queue, ctx.task_id, ctx.context_id).cancel()


def create_app():
    handler = DefaultRequestHandler(Spooler(), InMemoryTaskStore())
    card = AgentCard(
        name="spooler",
        description="Prints",
        version="2",
        url="http://print.test/",
        capabilities=AgentCapabilities(),
        skills=[],
        defaultInputModes=["text"],
        defaultOutputModes=["text"],
    )
    return A2AStarletteApplication(agent_card=card, http_handler=handler).build()
