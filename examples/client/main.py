"""A client on a2a-sdk 0.3, for the tutorial to migrate."""

import asyncio
import sys

from a2a.client import ClientFactory
from a2a.types import Message, Part, Role, TaskState, TextPart


async def main(url: str) -> None:
    client = await ClientFactory.connect(url)
    message = Message(message_id="m-1", role=Role.user, parts=[Part(root=TextPart(text="hello"))])
    async for task, _ in client.send_message(message):
        if task.status.state == TaskState.completed:
            print(task.artifacts[0].parts[0].root.text)


asyncio.run(main(sys.argv[1]))
