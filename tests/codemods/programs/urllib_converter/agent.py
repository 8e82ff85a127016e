import contextlib
import socket
import threading

import uvicorn
from a2a.server.agent_execution import AgentExecutor
from a2a.server.apps import A2AStarletteApplication
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.tasks import InMemoryTaskStore
from a2a.types import AgentCapabilities, AgentCard
from a2a.utils import completed_task, new_text_artifact


class Miles(AgentExecutor):
    async def execute(self, context, event_queue):
        answer = new_text_artifact("km", f"{float(context.get_user_input()) * 1.609:.1f} km")
        await event_queue.enqueue_event(
            completed_task(context.task_id, context.context_id, [answer], [context.message])
        )

    async def cancel(self, context, event_queue):
        raise NotImplementedError


@contextlib.contextmanager
def running():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        base = f"http://127.0.0.1:{listener.getsockname()[1]}"
        card = AgentCard(
            name="miles",
            description="Converts",
            version="1",
            url=f"{base}/",
            skills=[],
            capabilities=AgentCapabilities(),
            default_input_modes=["text"],
            default_output_modes=["text"],
        )
        app = A2AStarletteApplication(card, DefaultRequestHandler(Miles(), InMemoryTaskStore()))
        server = uvicorn.Server(uvicorn.Config(app.build(), log_level="critical"))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        yield base
        server.should_exit = True
        thread.join()
