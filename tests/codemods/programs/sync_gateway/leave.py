from a2a.server.agent_execution import AgentExecutor
from a2a.server.apps import A2AStarletteApplication
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard, FilePart, Part, TextPart
from a2a.utils import new_agent_text_message


class SickLeave(AgentExecutor):
    async def execute(self, context, event_queue):
        updater = TaskUpdater(event_queue, context.task_id, context.context_id)
        notes = [p.root.file for p in context.message.parts if isinstance(p.root, FilePart)]
        if notes:
            await updater.add_artifact([Part(root=TextPart(text=f"filed {notes[0].name}"))])
            await updater.complete()
        else:
            await updater.requires_input(new_agent_text_message("attach a note"), True)

    async def cancel(self, context, event_queue):
        raise NotImplementedError


card = AgentCard(
    name="leave",
    description="Files leave",
    version="1",
    url="http://testserver/",
    skills=[],
    capabilities=AgentCapabilities(),
    default_input_modes=["text"],
    default_output_modes=["text"],
)
app = A2AStarletteApplication(card, DefaultRequestHandler(SickLeave(), InMemoryTaskStore())).build()
