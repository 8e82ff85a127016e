"""Two observers follow a build through client consumers."""

import asyncio
from collections import Counter

import httpx
from a2a import types
from a2a.client import ClientConfig, ClientEvent, ClientFactory
from a2a.server import agent_execution, apps, request_handlers, tasks
from a2a.utils import new_task


class Builder(agent_execution.AgentExecutor):
    async def execute(self, context, event_queue):
        task = new_task(context.message)
        await event_queue.enqueue_event(task)
        progress = tasks.TaskUpdater(event_queue, task.id, task.context_id)
        await progress.start_work()
        for target in context.get_user_input().split():
            await progress.add_artifact([types.Part(root=types.TextPart(text="ok"))], name=target)
        await progress.complete()

    async def cancel(self, context, event_queue):
        pass


seen = Counter()


async def tally(event: ClientEvent | types.Message, card: types.AgentCard) -> None:
    if isinstance(event, tuple):
        seen[event[1].kind if event[1] else "task"] += 1


async def announce(event, card):
    task, update = event
    if isinstance(update, types.TaskStatusUpdateEvent):
        print(f"{card.name}: {update.status.state.value}, {len(task.artifacts or [])} built")


async def main():
    card = types.AgentCard(
        name="ci",
        description="Builds",
        version="1",
        url="http://ci.test/",
        skills=[],
        capabilities=types.AgentCapabilities(streaming=True),
        default_input_modes=["text"],
        default_output_modes=["text"],
    )
    handler = request_handlers.DefaultRequestHandler(Builder(), tasks.InMemoryTaskStore())
    transport = httpx.ASGITransport(apps.A2AStarletteApplication(card, handler).build())
    async with httpx.AsyncClient(transport=transport) as http:
        client = ClientFactory(ClientConfig(httpx_client=http)).create(
            card, consumers=[tally, announce]
        )
        order = types.Message(
            role=types.Role.user, message_id="1", parts=[types.TextPart(text="lib docs")]
        )
        events = [event async for event in client.send_message(order)]
    print([artifact.name for artifact in events[-1][0].artifacts])
    print(sorted(seen.items()))


asyncio.run(main())
