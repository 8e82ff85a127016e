from a2a.server.agent_execution import AgentExecutor
from a2a.server.apps import A2AStarletteApplication
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard, InvalidParamsError, Part, TextPart
from a2a.utils import new_agent_text_message
from a2a.utils.errors import ServerError
from starlette.applications import Starlette


class Base(AgentExecutor):
    async def cancel(self, context, event_queue):
        raise NotImplementedError


class Clock(Base):
    async def execute(self, context, event_queue):
        await event_queue.enqueue_event(new_agent_text_message("noon"))


class Adder(Base):
    async def execute(self, context, event_queue):
        terms = context.get_user_input().split("+")
        if not all(map(str.isdigit, terms)):
            raise ServerError(error=InvalidParamsError(message="not a sum"))
        updater = TaskUpdater(event_queue, context.task_id, context.context_id)
        await updater.add_artifact([Part(root=TextPart(text=str(sum(map(int, terms)))))])
        await updater.complete()


app = Starlette()
for name, executor in {"clock": Clock(), "adder": Adder()}.items():
    card = AgentCard(
        name=name,
        description=name,
        version="1",
        url=f"http://team.test/{name}/",
        skills=[],
        capabilities=AgentCapabilities(streaming=True),
        default_input_modes=["text"],
        default_output_modes=["text"],
    )
    handler = DefaultRequestHandler(agent_executor=executor, task_store=InMemoryTaskStore())
    app.mount(f"/{name}", A2AStarletteApplication(card, handler).build())
