"""Start a job without waiting, then attach to its stream."""

import asyncio

import httpx
from a2a.client import ClientConfig, ClientFactory, create_text_message_object
from a2a.types import TaskIdParams, TaskQueryParams, TaskState
from farm import serving


async def main():
    async with serving() as card, httpx.AsyncClient(trust_env=False) as http:
        starter = ClientFactory(
            ClientConfig(httpx_client=http, streaming=False, polling=True)
        ).create(card)
        watcher = ClientFactory(ClientConfig(httpx_client=http)).create(card)

        [(job, _)] = [
            e async for e in starter.send_message(create_text_message_object(content="intro"))
        ]
        print("done at once:", job.status.state == TaskState.completed)

        async for snapshot, update in watcher.resubscribe(TaskIdParams(id=job.id)):
            if getattr(update, "final", False):
                print(snapshot.status.state.value, [a.name for a in snapshot.artifacts])

        stored = await watcher.get_task(TaskQueryParams(id=job.id, history_length=0))
        print(stored.artifacts[0].parts[0].root.text, "after", len(stored.history), "message")


asyncio.run(main())
