import asyncio

import httpx
from a2a.client import (
    A2AClientHTTPError,
    A2AClientTimeoutError,
    ClientConfig,
    ClientFactory,
    create_text_message_object,
)
from a2a.client.errors import A2AClientJSONRPCError
from a2a.types import InvalidParamsError, TaskNotFoundError, TaskQueryParams
from server import app, card


async def attempt(client, text):
    try:
        events = [e async for e in client.send_message(create_text_message_object(content=text))]
    except (A2AClientHTTPError, A2AClientTimeoutError) as e:
        return f"network {getattr(e, 'status_code', None)}"
    except A2AClientJSONRPCError as e:
        error = e.error
        return (
            "fix input"
            if error.code == InvalidParamsError().code
            else f"{error.code} {error.message}"
        )
    return events[-1].parts[0].root.text


async def main():
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app=app)) as http:
        client = ClientFactory(ClientConfig(httpx_client=http)).create(card)
        for text in ("pdf", "melt", "12", "gold"):
            print(await attempt(client, text))
        try:
            await client.get_task(TaskQueryParams(id="x"))
        except A2AClientJSONRPCError as e:
            print(e.error.code == TaskNotFoundError().code)
    async with httpx.AsyncClient(
        transport=httpx.MockTransport(lambda r: httpx.Response(502))
    ) as http:
        print(await attempt(ClientFactory(ClientConfig(httpx_client=http)).create(card), "a"))


asyncio.run(main())
