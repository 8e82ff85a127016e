import asyncio
from collections.abc import AsyncIterator

import httpx
from a2a.client import Client, ClientConfig, ClientFactory
from a2a.types import Message, Role, TaskArtifactUpdateEvent, TaskStatusUpdateEvent, TextPart
from storyteller import Service


async def tokens(client: Client, topic: str) -> AsyncIterator[str]:
    stream = client.send_message(
        Message(role=Role.user, message_id="s", parts=[TextPart(text=topic)])
    )
    async for item in stream:
        match item:
            case Message(parts=parts):
                yield parts[0].root.text
            case (_, TaskArtifactUpdateEvent(artifact=chunk)):
                yield chunk.parts[0].root.text
            case (task, TaskStatusUpdateEvent(final=True)):
                yield f"[{len(task.artifacts[0].parts)} tokens]"
            case (_, None):
                yield "[start]"


async def main() -> None:
    service = Service("http://tales.test/")
    http = httpx.AsyncClient(transport=httpx.ASGITransport(service.asgi()))
    client = await ClientFactory.connect(service.url, client_config=ClientConfig(httpx_client=http))
    print((await client.get_card()).name)
    print([token async for token in tokens(client, "wren")])
    await client.close()
    print("connection closed:", http.is_closed)


asyncio.run(main())
