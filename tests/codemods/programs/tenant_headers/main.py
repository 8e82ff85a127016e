"""Pass a tenant header per call, and read it in the agent."""

import asyncio

from a2a.client import ClientCallContext, ClientConfig, ClientFactory, create_text_message_object
from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.apps import A2AFastAPIApplication, CallContextBuilder
from a2a.server.context import ServerCallContext
from a2a.server.events import EventQueue
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.tasks import InMemoryTaskStore
from a2a.types import AgentCapabilities, AgentCard, Message
from a2a.utils import get_message_text, new_agent_text_message
from httpx import ASGITransport, AsyncClient


class TenantBuilder(CallContextBuilder):
    def build(self, request) -> ServerCallContext:
        headers = dict(request.headers)
        return ServerCallContext(state={"headers": headers, "org": headers.get("x-org", "guest")})


class Greeter(AgentExecutor):
    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        org = context.call_context.state["org"]
        times = context.metadata.get("times", 1)
        await event_queue.enqueue_event(
            new_agent_text_message(f"{'hi ' * times}{org}", context.context_id)
        )

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        raise NotImplementedError


CARD = AgentCard(
    name="greeter",
    description="Greets",
    version="1",
    url="http://greet.test/",
    skills=[],
    capabilities=AgentCapabilities(streaming=False),
    default_input_modes=["text"],
    default_output_modes=["text"],
)
server = A2AFastAPIApplication(
    CARD, DefaultRequestHandler(Greeter(), InMemoryTaskStore()), context_builder=TenantBuilder()
)


async def main() -> None:
    async with AsyncClient(transport=ASGITransport(server.build())) as http:
        client = ClientFactory(ClientConfig(httpx_client=http, streaming=False)).create(CARD)
        as_acme = ClientCallContext(state={"http_kwargs": {"headers": {"X-Org": "acme"}}})
        for call_context in (None, as_acme):
            hello = create_text_message_object(content="hello")
            hello.context_id = "lobby"
            async for reply in client.send_message(
                hello, context=call_context, request_metadata={"times": 2}
            ):
                if isinstance(reply, Message):
                    print(get_message_text(reply), "in", reply.context_id)


if __name__ == "__main__":
    asyncio.run(main())
