from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.apps import A2ARESTFastAPIApplication
from a2a.server.events import EventQueue
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard, Part, TextPart
from a2a.utils import new_agent_text_message, new_task


class RawRestStream(AgentExecutor):
    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        task = context.current_task
        if not task:
            task = new_task(context.message)
            await event_queue.enqueue_event(task)
        updater = TaskUpdater(event_queue, task.id, task.context_id)
        text = context.get_user_input()
        await updater.start_work()
        words = text.split()
        for n, word in enumerate(words):
            await updater.add_artifact([Part(root=TextPart(text=word))], artifact_id="w", name="words", append=n > 0, last_chunk=n == len(words) - 1)
        await updater.complete(new_agent_text_message(f"{len(words)} words"))

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


card = AgentCard(
    name="RawRestStream", description="A small agent", url="http://agent.test", version="1", skills=[], preferred_transport="HTTP+JSON",
    default_input_modes=["text"], default_output_modes=["text"], capabilities=AgentCapabilities(streaming=True),
)
handler = DefaultRequestHandler(agent_executor=RawRestStream(), task_store=InMemoryTaskStore())
app = A2ARESTFastAPIApplication(card, handler).build()
