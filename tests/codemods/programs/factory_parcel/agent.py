"""A parcel desk: quotes at once, ships with a label, and asks when the address is missing."""

import base64

from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.apps import A2AStarletteApplication
from a2a.server.events import EventQueue
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.tasks import InMemoryPushNotificationConfigStore, InMemoryTaskStore, TaskUpdater
from a2a.types import (
    AgentCapabilities,
    AgentCard,
    AgentSkill,
    DataPart,
    FilePart,
    FileWithBytes,
    Part,
    TaskState,
    TextPart,
)
from a2a.utils import new_agent_text_message, new_task


class ParcelDesk(AgentExecutor):
    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        text = context.get_user_input()
        if text == "quote":
            await event_queue.enqueue_event(new_agent_text_message("four pounds"))
            return
        task = context.current_task
        if not task:
            task = new_task(context.message)
            await event_queue.enqueue_event(task)
        updater = TaskUpdater(event_queue, task.id, task.context_id)
        if text == "ship":
            await updater.requires_input(new_agent_text_message("where to?"), final=True)
        elif text == "fireworks":
            await updater.failed(new_agent_text_message("not carried"))
        else:
            await updater.update_status(TaskState.working, new_agent_text_message("printing"))
            label = FileWithBytes(
                bytes=base64.b64encode(text.encode()).decode(),
                name="label.txt",
                mime_type="text/plain",
            )
            parts = [
                Part(root=TextPart(text=f"sent {text}")),
                Part(root=DataPart(data={"depot": "north", "days": 2})),
                Part(root=FilePart(file=label)),
            ]
            await updater.add_artifact(parts, name="receipt")
            await updater.complete()

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


def make_card(url: str) -> AgentCard:
    skill = AgentSkill(id="ship", name="Ship", description="Sends parcels", tags=["post"])
    return AgentCard(
        name="Parcels",
        description="Parcel desk",
        url=url,
        version="3",
        skills=[skill],
        default_input_modes=["text"],
        default_output_modes=["text"],
        capabilities=AgentCapabilities(streaming=True, push_notifications=True),
    )


def make_app(url: str = "http://parcels.test/"):
    handler = DefaultRequestHandler(
        ParcelDesk(), InMemoryTaskStore(), push_config_store=InMemoryPushNotificationConfigStore()
    )
    return A2AStarletteApplication(make_card(url), handler).build()
