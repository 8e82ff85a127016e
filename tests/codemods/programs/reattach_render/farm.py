import asyncio
import contextlib
import socket

import uvicorn
from a2a.server.agent_execution import AgentExecutor
from a2a.server.apps import A2AStarletteApplication
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard, Part, TextPart
from a2a.utils import new_task


class Renderer(AgentExecutor):
    async def execute(self, context, event_queue):
        await event_queue.enqueue_event(new_task(context.message))
        updater = TaskUpdater(event_queue, context.task_id, context.context_id)
        await asyncio.sleep(0.5)
        await updater.add_artifact([Part(root=TextPart(text="24 frames"))], name="clip")
        await updater.complete()

    async def cancel(self, context, event_queue):
        raise NotImplementedError


@contextlib.asynccontextmanager
async def serving():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        card = AgentCard(
            name="farm",
            description="Renders",
            version="1",
            url=f"http://127.0.0.1:{listener.getsockname()[1]}/",
            skills=[],
            capabilities=AgentCapabilities(streaming=True),
            default_input_modes=["text"],
            default_output_modes=["text"],
        )
        app = A2AStarletteApplication(
            card, DefaultRequestHandler(Renderer(), InMemoryTaskStore())
        ).build()
        server = uvicorn.Server(uvicorn.Config(app, log_level="critical"))
        running = asyncio.create_task(server.serve([listener]))
        yield card
        server.should_exit = True
        await running
