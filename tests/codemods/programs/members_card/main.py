"""Mount an agent in a bigger site, and fetch its public and extended cards."""

import asyncio

import httpx
from a2a.client import A2ACardResolver, ClientConfig, ClientFactory
from a2a.server.agent_execution import AgentExecutor
from a2a.server.apps import A2AStarletteApplication
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.tasks import InMemoryTaskStore
from a2a.types import AgentCapabilities, AgentCard, AgentSkill
from a2a.utils.constants import PREV_AGENT_CARD_WELL_KNOWN_PATH
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route


class Librarian(AgentExecutor):
    async def execute(self, context, event_queue):
        raise NotImplementedError

    async def cancel(self, context, event_queue):
        raise NotImplementedError


def skill(name):
    return AgentSkill(id=name, name=name, description=name, tags=["books"])


def with_hours(card: AgentCard) -> AgentCard:
    return card.model_copy(update={"description": card.description + ", open 9 to 5"})


public = AgentCard(
    name="library",
    description="Lends books",
    version="1",
    url="http://localhost/",
    skills=[skill("search")],
    capabilities=AgentCapabilities(),
    default_input_modes=["text"],
    default_output_modes=["text"],
    supports_authenticated_extended_card=True,
)
public.url = "http://library.test/agent"
members = public.model_copy(update={"skills": [*public.skills, skill("renew")]})

site = Starlette(routes=[Route("/health", lambda request: PlainTextResponse("up"))])
A2AStarletteApplication(
    agent_card=public,
    http_handler=DefaultRequestHandler(Librarian(), InMemoryTaskStore()),
    extended_agent_card=members,
    card_modifier=with_hours,
).add_routes_to_app(site, rpc_url="/agent")


async def main():
    async with httpx.AsyncClient(transport=httpx.ASGITransport(site)) as http:
        print((await http.get("http://library.test/health")).text)
        resolver = A2ACardResolver(http, "http://library.test", PREV_AGENT_CARD_WELL_KNOWN_PATH)
        card = await resolver.get_agent_card()
        print(card.description, card.url, card.preferred_transport, [s.id for s in card.skills])
        if card.supports_authenticated_extended_card:
            full = await ClientFactory(ClientConfig(httpx_client=http)).create(card).get_card()
            print([s.id for s in full.skills])


asyncio.run(main())
