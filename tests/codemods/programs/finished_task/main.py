import asyncio
from uuid import uuid4

import httpx
from a2a.client import A2AClient
from a2a.types import Message, MessageSendParams, Part, Role, SendMessageRequest, TextPart
from server import app, card


async def main() -> None:
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app=app), base_url="http://agent.test") as http:
        client = A2AClient(http, card)

        async def send(text, task_id=None):
            message = Message(role=Role.user, message_id=uuid4().hex, task_id=task_id, parts=[Part(TextPart(text=text))])
            return (await client.send_message(SendMessageRequest(id=text, params=MessageSendParams(message=message)))).root

        done = (await send("go")).result
        for text, task_id in (("more", done.id), ("more", "ghost"), ("boom", None)):
            reply = await send(text, task_id)
            error = getattr(reply, "error", None)
            print(text, error.code if error else "ok")


if __name__ == "__main__":
    asyncio.run(main())
