import asyncio

import httpx
from a2a.client import (
    A2ACardResolver,
    A2AClientHTTPError,
    ClientConfig,
    ClientFactory,
    create_text_message_object,
)
from a2a.types import TaskIdParams, TaskQueryParams, TransportProtocol
from a2a.utils import get_message_text
from server import app


async def main() -> None:
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app=app), base_url="http://agent.test") as http:
        config = ClientConfig(httpx_client=http, streaming=False, supported_transports=[TransportProtocol.http_json])
        client = ClientFactory(config).create(await A2ACardResolver(http, "http://agent.test").get_agent_card())
        async for task, _ in client.send_message(create_text_message_object(content="leave?")):
            print(task.status.state.value, get_message_text(task.status.message))
        cancelled = await client.cancel_task(TaskIdParams(id=task.id))
        print(cancelled.status.state.value)
        try:
            await client.get_task(TaskQueryParams(id="nope"))
        except A2AClientHTTPError as exc:
            print("http", exc.status_code)


if __name__ == "__main__":
    asyncio.run(main())
