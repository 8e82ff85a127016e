import asyncio

import httpx
from a2a.client import ClientConfig, ClientFactory, create_text_message_object
from a2a.types import Message, TaskArtifactUpdateEvent, TaskStatusUpdateEvent
from server import app, card


async def main():
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app=app)) as http:
        client = await ClientFactory.connect(card, client_config=ClientConfig(httpx_client=http))
        async for event in client.send_message(create_text_message_object(content="rye")):
            match event:
                case Message():
                    print("message")
                case (task, None):
                    print("new", task.status.state.value)
                case (_, TaskStatusUpdateEvent(status=status, final=final) as update):
                    print(status.state.value, final, (update.metadata or {}).get("pct"))
                case (task, TaskArtifactUpdateEvent(artifact=artifact)):
                    print(artifact.name, artifact.parts[0].root.data, len(task.artifacts))
        print(len(task.history), (await client.get_card()).name)


asyncio.run(main())
