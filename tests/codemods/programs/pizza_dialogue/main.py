"""An agent that reads earlier answers from the task's history."""

import asyncio
import itertools

import httpx
from a2a.client import A2ACardResolver, ClientConfig, ClientFactory
from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.apps import A2AStarletteApplication
from a2a.server.events import EventQueue
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import (
    AgentCapabilities,
    AgentCard,
    Message,
    Part,
    Role,
    TaskQueryParams,
    TaskState,
    TextPart,
)
from a2a.utils import get_message_text, new_task

QUESTIONS = ["size?", "topping?"]
ids = (f"m{n}" for n in itertools.count())


class Waiter(AgentExecutor):
    async def execute(self, context: RequestContext, event_queue: EventQueue):
        task = context.current_task
        if not task:
            task = new_task(context.message)
            await event_queue.enqueue_event(task)
        updater = TaskUpdater(event_queue, task.id, task.context_id)
        answers = [get_message_text(m) for m in task.history if m.role == Role.user][1:]
        if len(answers) < len(QUESTIONS):
            question = updater.new_agent_message(
                [Part(root=TextPart(text=QUESTIONS[len(answers)]))]
            )
            await updater.update_status(TaskState.input_required, message=question, final=True)
        else:
            await updater.add_artifact([Part(root=TextPart(text=" ".join(answers)))], name="order")
            await updater.complete()

    async def cancel(self, context: RequestContext, event_queue: EventQueue):
        raise NotImplementedError


async def say(client, text, task=None):
    message = Message(
        role=Role.user,
        message_id=next(ids),
        parts=[Part(root=TextPart(text=text))],
        task_id=task.id if task else None,
        context_id=task.context_id if task else None,
    )
    async for event in client.send_message(message):
        task = event[0]
    return task


async def main():
    card = AgentCard(
        name="waiter",
        description="Takes orders",
        version="1",
        url="http://pizza.test/",
        skills=[],
        capabilities=AgentCapabilities(),
        default_input_modes=["text"],
        default_output_modes=["text"],
    )
    app = A2AStarletteApplication(
        card, DefaultRequestHandler(Waiter(), InMemoryTaskStore())
    ).build()
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as http:
        found = await A2ACardResolver(http, "http://pizza.test").get_agent_card()
        client = ClientFactory(ClientConfig(httpx_client=http)).create(found)
        task = await say(client, "a pizza")
        for answer in ("large", "olives"):
            print(get_message_text(task.status.message), answer)
            task = await say(client, answer, task)
        print(task.status.state == TaskState.completed, task.artifacts[0].parts[0].root.text)
        whole = await client.get_task(TaskQueryParams(id=task.id))
        print([get_message_text(m) for m in whole.history])


asyncio.run(main())
