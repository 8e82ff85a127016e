"""Add credentials to each call with an interceptor."""

import asyncio

import httpx
from a2a.client import (
    AuthInterceptor,
    ClientConfig,
    ClientFactory,
    InMemoryContextCredentialStore,
    create_text_message_object,
)
from a2a.client.middleware import ClientCallContext
from a2a.server.agent_execution import AgentExecutor
from a2a.server.apps import A2AStarletteApplication
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.tasks import InMemoryTaskStore
from a2a.types import (
    AgentCapabilities,
    AgentCard,
    HTTPAuthSecurityScheme,
    SecurityScheme,
    TransportProtocol,
)
from a2a.utils import new_agent_text_message

UNITS = "https://ext.test/metric-units"
card = AgentCard(
    name="mirror",
    description="Says who called",
    version="1",
    url="http://mirror.test/",
    skills=[],
    capabilities=AgentCapabilities(),
    default_input_modes=["text"],
    default_output_modes=["text"],
    securitySchemes={
        "bearer": SecurityScheme(HTTPAuthSecurityScheme(type="http", scheme="Bearer"))
    },
    security=[{"bearer": []}],
)


class Mirror(AgentExecutor):
    async def execute(self, context, event_queue):
        who = context.call_context.state["headers"].get("authorization", "anonymous")
        await event_queue.enqueue_event(
            new_agent_text_message(text=f"{who} {sorted(context.requested_extensions)}")
        )

    async def cancel(self, context, event_queue):
        raise NotImplementedError


async def main():
    vault = InMemoryContextCredentialStore()
    await vault.set_credentials("kim", "bearer", "demo-token")
    app = A2AStarletteApplication(
        card, DefaultRequestHandler(Mirror(), InMemoryTaskStore())
    ).build()
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as http:
        factory = ClientFactory(
            ClientConfig(
                httpx_client=http,
                supported_transports=[TransportProtocol.jsonrpc],
                extensions=[UNITS],
            )
        )
        client = factory.create(card, interceptors=[AuthInterceptor(vault)])
        for user in ("kim", "lee"):
            replies = client.send_message(
                request=create_text_message_object(content="who am I"),
                context=ClientCallContext(state={"sessionId": user}),
            )
            async for reply in replies:
                print(user, "->", reply.parts[0].root.text)


asyncio.run(main())
