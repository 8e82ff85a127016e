import asyncio

import httpx
from a2a.client import ClientConfig, ClientFactory, create_text_message_object
from a2a.types import PushNotificationConfig
from server import app, card, received


async def main() -> None:
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app=app), base_url="http://agent.test") as http:
        hook = PushNotificationConfig(url="http://127.0.0.1/hook", token="s3")
        client = ClientFactory(ClientConfig(httpx_client=http, streaming=False, push_notification_configs=[hook])).create(card)
        events = [event async for event in client.send_message(create_text_message_object(content="ship it"))]
        task, update = events[-1]
        print(len(events), task.status.state.value, update is None)
        await asyncio.sleep(0.1)
        token, body = received[-1]
        print("token:", token)
        print("pushed:", body["status"]["state"], body["id"] == task.id)


if __name__ == "__main__":
    asyncio.run(main())
