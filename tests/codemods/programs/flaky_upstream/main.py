"""Tell an agent's refusal from a broken connection."""

import asyncio

import httpx
from a2a.client import ClientConfig, ClientFactory, errors, minimal_agent_card
from a2a.server.agent_execution import AgentExecutor
from a2a.server.apps import A2AStarletteApplication
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.tasks import InMemoryTaskStore
from a2a.types import TaskIdParams, TaskQueryParams

CARD = minimal_agent_card("http://upstream.test/", ["JSONRPC"])


class Idle(AgentExecutor):
    async def execute(self, context, event_queue):
        pass

    async def cancel(self, context, event_queue):
        pass


def too_slow(request):
    raise httpx.ReadTimeout("slow", request=request)


async def probe(label, transport):
    async with httpx.AsyncClient(transport=transport) as http:
        client = ClientFactory(ClientConfig(httpx_client=http)).create(CARD)
        try:
            await client.get_task(TaskQueryParams(id="42"))
        except errors.A2AClientJSONRPCError as refusal:
            print(label, "refused with", refusal.error.code)
        except errors.A2AClientTimeoutError:
            print(label, "timed out")
        except errors.A2AClientHTTPError as failure:
            print(label, "answered HTTP", failure.status_code)
        try:
            await client.cancel_task(TaskIdParams(id="42"))
        except errors.A2AClientError:
            print(label, "could not cancel")


async def main():
    app = A2AStarletteApplication(CARD, DefaultRequestHandler(Idle(), InMemoryTaskStore())).build()
    await probe("agent", httpx.ASGITransport(app))
    await probe("gateway", httpx.MockTransport(lambda request: httpx.Response(502)))
    await probe("tunnel", httpx.MockTransport(too_slow))


asyncio.run(main())
