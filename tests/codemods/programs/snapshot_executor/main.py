"""An executor that publishes whole tasks, and a client that reads dumps."""

import asyncio

import httpx
from a2a.client.legacy import A2AClient
from a2a.server.agent_execution.agent_executor import AgentExecutor
from a2a.server.apps import A2AStarletteApplication
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.tasks.inmemory_task_store import InMemoryTaskStore
from a2a.types import (
    AgentCapabilities,
    AgentCard,
    GetTaskRequest,
    Message,
    MessageSendParams,
    Role,
    SendMessageRequest,
    TaskQueryParams,
    TextPart,
)
from a2a.utils.artifact import new_text_artifact
from a2a.utils.task import completed_task, new_task


class Initials(AgentExecutor):
    async def execute(self, context, event_queue):
        task = new_task(context.message)
        await event_queue.enqueue_event(task)
        letters = "".join(word[0] for word in context.get_user_input().split())
        await event_queue.enqueue_event(
            completed_task(
                task.id, task.context_id, [new_text_artifact("initials", letters, "first letters")]
            )
        )

    async def cancel(self, context, event_queue):
        raise NotImplementedError


def get_card(host, port):
    details = {
        "name": "initials",
        "description": "Abbreviates",
        "version": "1",
        "url": f"http://{host}:{port}/",
    }
    return AgentCard(
        **details,
        skills=[],
        capabilities=AgentCapabilities(),
        default_input_modes=["text"],
        default_output_modes=["text"],
    )


async def main():
    handler = DefaultRequestHandler(agent_executor=Initials(), task_store=InMemoryTaskStore())
    server = A2AStarletteApplication(agent_card=get_card("abbr.test", 9000), http_handler=handler)
    async with httpx.AsyncClient(transport=httpx.ASGITransport(server.build())) as http:
        client = A2AClient(http, url="http://abbr.test:9000/")
        message = Message(
            role=Role.user, message_id="m", parts=[TextPart(text="As Soon As Possible")]
        )
        sent = await client.send_message(
            SendMessageRequest(id="a", params=MessageSendParams(message=message))
        )
        result = sent.model_dump(mode="json", exclude_none=True)["result"]
        print(result["kind"], result["status"]["state"], result["artifacts"][0]["parts"][0]["text"])

        stored = await client.get_task(
            GetTaskRequest(id="b", params=TaskQueryParams(id=result["id"]))
        )
        for artifact in stored.root.result.artifacts or []:
            print("stored:", artifact.name, artifact.description)


asyncio.run(main())
