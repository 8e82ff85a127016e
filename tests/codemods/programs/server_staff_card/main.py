import asyncio
import copy

import httpx
from a2a.client import A2ACardResolver
from a2a.server.agent_execution import AgentExecutor
from a2a.server.apps import A2AStarletteApplication
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard
from a2a.utils import new_agent_text_message
from a2a.utils.constants import (
    EXTENDED_AGENT_CARD_PATH,
    PREV_AGENT_CARD_WELL_KNOWN_PATH,
)
from starlette.responses import JSONResponse


class Hours(AgentExecutor):
    async def execute(self, context, event_queue):
        await event_queue.enqueue_event(new_agent_text_message("nine to five", context.context_id))

    async def cancel(self, context, event_queue):
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


class Museum(A2AStarletteApplication):
    def build(self, **kwargs):
        app = super().build(**kwargs)
        app.add_route("/where", lambda request: JSONResponse({"url": self.agent_card.url}))
        return app


def at_the_gate(card):
    shown = copy.deepcopy(card)
    shown.url = "http://gate.test/"
    return shown


async def main():
    card = AgentCard(
        name="Museum",
        url="http://museum.test/",
        supportsAuthenticatedExtendedCard=True,
        capabilities=AgentCapabilities(),
        securitySchemes={"staff": {"type": "http", "scheme": "bearer"}},
        security=[{"staff": []}],
        description="Server staff card",
        version="1.2",
        skills=[],
        default_input_modes=["text"],
        default_output_modes=["text"],
    )
    app = Museum(
        card,
        DefaultRequestHandler(agent_executor=Hours(), task_store=InMemoryTaskStore()),
        extended_agent_card=card.model_copy(update={"name": "Museum stores"}),
        card_modifier=at_the_gate,
    ).build()
    async with httpx.AsyncClient(
        transport=httpx.ASGITransport(app=app),
        base_url="http://museum.test",
    ) as http:
        print((await http.get("/where")).json())
        resolver = A2ACardResolver(http, "http://museum.test")
        for path in (PREV_AGENT_CARD_WELL_KNOWN_PATH, EXTENDED_AGENT_CARD_PATH):
            found = await resolver.get_agent_card(relative_card_path=path)
            print(found.name, found.url, found.security, found.security_schemes["staff"].root.scheme)


if __name__ == "__main__":
    asyncio.run(main())
