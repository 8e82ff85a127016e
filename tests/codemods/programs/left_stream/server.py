from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.apps import A2AStarletteApplication
from a2a.server.events import EventQueue
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard, DataPart, Part, TextPart
from a2a.utils import new_agent_text_message, new_task


class LeftStream(AgentExecutor):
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
    name="LeftStream", description="A small agent", url="http://agent.test", version="1", skills=[],
    default_input_modes=["text"], default_output_modes=["text"], capabilities=AgentCapabilities(streaming=True),
)
handler = DefaultRequestHandler(agent_executor=LeftStream(), task_store=InMemoryTaskStore())
app = A2AStarletteApplication(agent_card=card, http_handler=handler).build()
