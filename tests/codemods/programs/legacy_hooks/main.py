"""Stream from the older client, then manage the task's callback with it."""

import asyncio

import a2a.client
import a2a.types as T
import httpx
from a2a.server.agent_execution import AgentExecutor
from a2a.server.apps import A2AStarletteApplication
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.tasks import InMemoryPushNotificationConfigStore, InMemoryTaskStore, TaskUpdater
from a2a.utils import new_task


class Bank(AgentExecutor):
    async def execute(self, context, event_queue):
        await event_queue.enqueue_event(new_task(context.message))
        updater = TaskUpdater(event_queue, context.task_id, context.context_id)
        await updater.update_status(T.TaskState.working, metadata={"step": 1})
        await updater.update_status(T.TaskState.input_required, final=True, metadata={"step": 2})

    async def cancel(self, context, event_queue):
        raise NotImplementedError


async def run(client):
    message = T.Message(role="user", messageId="x", parts=[{"kind": "text", "text": "pay rent"}])
    request = T.SendStreamingMessageRequest(id=1, params=T.MessageSendParams(message=message))
    results = [chunk.root.result async for chunk in client.send_message_streaming(request)]
    task, *updates = results
    print([(u.metadata["step"], u.status.state.value, u.final) for u in updates])

    wanted = T.TaskPushNotificationConfig(
        taskId=task.id,
        pushNotificationConfig=T.PushNotificationConfig(id="app", url="https://phone.test/ping"),
    )
    await client.set_task_callback(T.SetTaskPushNotificationConfigRequest(id=2, params=wanted))
    for task_id in (task.id, "other"):
        query = T.GetTaskPushNotificationConfigParams(id=task_id, push_notification_config_id="app")
        answer = await client.get_task_callback(
            T.GetTaskPushNotificationConfigRequest(id=3, params=query)
        )
        match answer.root:
            case T.JSONRPCErrorResponse(error=error):
                print("failed:", error.code)
            case success:
                print("calls", success.result.push_notification_config.url)


async def main():
    card = T.AgentCard(
        name="bank",
        description="Pays",
        version="1",
        url="http://bank.test/",
        skills=[],
        capabilities=T.AgentCapabilities(streaming=True, pushNotifications=True),
        defaultInputModes=["text"],
        defaultOutputModes=["text"],
    )
    handler = DefaultRequestHandler(
        Bank(), InMemoryTaskStore(), None, InMemoryPushNotificationConfigStore()
    )
    async with httpx.AsyncClient(
        transport=httpx.ASGITransport(A2AStarletteApplication(card, handler).build())
    ) as http:
        await run(a2a.client.A2AClient(http, agent_card=card))


asyncio.run(main())
