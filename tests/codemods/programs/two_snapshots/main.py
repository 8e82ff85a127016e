"""An agent that reports by whole tasks, with a context builder that knows the user."""

import asyncio

import httpx
from a2a.auth.user import User
from a2a.client import ClientConfig, ClientFactory, create_text_message_object
from a2a.server.agent_execution import AgentExecutor
from a2a.server.apps import A2AStarletteApplication, CallContextBuilder
from a2a.server.context import ServerCallContext
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.tasks import InMemoryTaskStore
from a2a.types import AgentCapabilities, AgentCard, TaskQueryParams, TaskState
from a2a.utils import get_artifact_text, new_task, new_text_artifact


class Staff(User):
    def __init__(self, name: str) -> None:
        self._name = name

    @property
    def is_authenticated(self) -> bool:
        return True

    @property
    def user_name(self) -> str:
        return self._name


class FromHeader(CallContextBuilder):
    def build(self, request) -> ServerCallContext:
        return ServerCallContext(user=Staff(request.headers["x-staff"]))


class Rota(AgentExecutor):
    async def execute(self, context, event_queue):
        task = new_task(context.message)
        await event_queue.enqueue_event(task)
        done = task.model_copy(deep=True)
        done.status.state = TaskState.completed
        done.artifacts = [
            new_text_artifact("rota", f"made for {context.call_context.user.user_name}")
        ]
        await event_queue.enqueue_event(done)

    async def cancel(self, context, event_queue):
        raise NotImplementedError


card = AgentCard(
    name="Rota",
    description="d",
    url="http://rota.test/",
    version="1",
    skills=[],
    capabilities=AgentCapabilities(),
    default_input_modes=["text"],
    default_output_modes=["text"],
)
app = A2AStarletteApplication(
    card, DefaultRequestHandler(Rota(), InMemoryTaskStore()), context_builder=FromHeader()
).build()


def client_for(name: str):
    http = httpx.AsyncClient(transport=httpx.ASGITransport(app), headers={"x-staff": name})
    return ClientFactory(ClientConfig(httpx_client=http)).create(card)


async def main() -> None:
    async for task, update in client_for("ann").send_message(
        create_text_message_object(content="June")
    ):
        print(task.status.state.value, update)
    seen = await client_for("bob").get_task(TaskQueryParams(id=task.id))
    print(seen.status.state.value, get_artifact_text(seen.artifacts[0]))


asyncio.run(main())
