import json

import httpx
from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.apps import A2AStarletteApplication
from a2a.server.events import EventQueue
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.tasks import (
    BasePushNotificationSender,
    InMemoryPushNotificationConfigStore,
    InMemoryTaskStore,
    TaskUpdater,
)
from a2a.types import AgentCapabilities, AgentCard, DataPart, Part, TextPart
from a2a.utils import new_agent_text_message, new_task


class FactoryPush(AgentExecutor):
    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        task = context.current_task
        if not task:
            task = new_task(context.message)
            await event_queue.enqueue_event(task)
        updater = TaskUpdater(event_queue, task.id, task.context_id)
        text = context.get_user_input()
        if text.endswith("?"):
            await updater.requires_input(new_agent_text_message("Are you sure?", task.context_id, task.id), final=True)
            return
        if not text.strip("!"):
            await updater.failed(new_agent_text_message("Nothing to do"))
            return
        await updater.start_work(new_agent_text_message("On it"))
        await updater.add_artifact([Part(root=TextPart(text=text.title())), Part(root=DataPart(data={"length": len(text)}))], name="result")
        await updater.complete()

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


card = AgentCard(
    name="FactoryPush", description="A small agent", url="http://agent.test", version="1", skills=[],
    default_input_modes=["text"], default_output_modes=["text"], capabilities=AgentCapabilities(streaming=True, push_notifications=True),
)
received: list[tuple[str, dict]] = []


def webhook(request: httpx.Request) -> httpx.Response:
    received.append((request.headers.get("X-A2A-Notification-Token"), json.loads(request.content)))
    return httpx.Response(200)


configs = InMemoryPushNotificationConfigStore()
sender = BasePushNotificationSender(httpx.AsyncClient(transport=httpx.MockTransport(webhook)), configs)
handler = DefaultRequestHandler(FactoryPush(), InMemoryTaskStore(), push_config_store=configs, push_sender=sender)
app = A2AStarletteApplication(agent_card=card, http_handler=handler).build()
