import asyncio

import httpx
from a2a.client import A2AClientError, ClientConfig, ClientFactory
from a2a.types import TaskQueryParams
from server import app, card


def refuse(request):
    raise httpx.ConnectError("down")


async def main():
    gateway = httpx.MockTransport(lambda request: httpx.Response(502))
    for transport in (httpx.ASGITransport(app=app), gateway, httpx.MockTransport(refuse)):
        async with httpx.AsyncClient(transport=transport) as http:
            client = ClientFactory(ClientConfig(httpx_client=http)).create(card)
            try:
                await client.get_task(TaskQueryParams(id="x"))
            except A2AClientError as e:
                print(getattr(e, "status_code", None))
                if hasattr(e, "error"):
                    print(e.error.code)


asyncio.run(main())
