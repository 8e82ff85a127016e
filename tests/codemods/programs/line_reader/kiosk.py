from a2a.server.agent_execution import AgentExecutor
from a2a.server.apps import A2AStarletteApplication
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.tasks import InMemoryTaskStore
from a2a.types import AgentCapabilities, AgentCard, TaskState, TaskStatus, TaskStatusUpdateEvent
from a2a.utils import new_agent_text_message, new_task

SCRIPT = [
    (TaskState.working, "checking seats", False),
    (TaskState.input_required, "aisle or window?", True),
]


class Kiosk(AgentExecutor):
    async def execute(self, context, event_queue):
        task = new_task(context.message)
        await event_queue.enqueue_event(task)
        for state, words, last in SCRIPT:
            status = TaskStatus(state=state, message=new_agent_text_message(words))
            await event_queue.enqueue_event(
                TaskStatusUpdateEvent(
                    task_id=task.id, context_id=task.context_id, status=status, final=last
                )
            )

    async def cancel(self, context, event_queue):
        raise NotImplementedError


def make_app():
    card = AgentCard(
        name="kiosk",
        description="Checks in",
        version="1",
        url="http://kiosk.test/",
        skills=[],
        capabilities=AgentCapabilities(streaming=True),
        default_input_modes=["text"],
        default_output_modes=["text"],
    )
    wrapper = A2AStarletteApplication(card, DefaultRequestHandler(Kiosk(), InMemoryTaskStore()))
    return wrapper.build()
