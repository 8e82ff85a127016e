"""Use a request handler in process, without HTTP."""

import asyncio

from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.tasks import InMemoryTaskStore
from a2a.types import (
    AgentCapabilities,
    AgentCard,
    InvalidParamsError,
    Message,
    MessageSendParams,
    Role,
    TaskQueryParams,
    TextPart,
)
from a2a.utils import completed_task, new_text_artifact
from a2a.utils.errors import ServerError

CARD = AgentCard(
    name="Echo",
    description="d",
    url="http://echo.test/",
    version="1",
    skills=[],
    capabilities=AgentCapabilities(),
    default_input_modes=["text"],
    default_output_modes=["text"],
)


class Repeater(AgentExecutor):
    async def execute(self, context, event_queue):
        times = context.metadata.get("times", 1)
        if times > 5:
            raise ServerError(error=InvalidParamsError(message="too many"))
        modes = context.configuration.accepted_output_modes if context.configuration else ["any"]
        artifact = new_text_artifact("echo", context.get_user_input() * times, ",".join(modes))
        await event_queue.enqueue_event(
            completed_task(context.task_id, context.context_id, [artifact], [context.message])
        )

    async def cancel(self, context, event_queue):
        raise NotImplementedError


async def main() -> None:
    handler = DefaultRequestHandler(Repeater(), InMemoryTaskStore())
    for times in (3, 9):
        message = Message(role=Role.user, message_id=str(times), parts=[TextPart(text="ho")])
        try:
            task = await handler.on_message_send(
                MessageSendParams(message=message, metadata={"times": times})
            )
        except ServerError as failure:
            print("refused:", failure.error.message, isinstance(failure.error, InvalidParamsError))
        else:
            stored = await handler.on_get_task(TaskQueryParams(id=task.id))
            print(
                stored.status.state.value,
                stored.artifacts[0].parts[0].root.text,
                stored.artifacts[0].description,
            )


asyncio.run(main())
