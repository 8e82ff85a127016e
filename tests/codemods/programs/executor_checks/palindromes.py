from a2a.server.agent_execution import AgentExecutor
from a2a.types import InvalidParamsError, UnsupportedOperationError
from a2a.utils import new_agent_text_message
from a2a.utils.errors import ServerError


class Palindromes(AgentExecutor):
    async def execute(self, context, event_queue):
        word = context.get_user_input()
        if not word.isalpha():
            raise ServerError(error=InvalidParamsError(message="letters only"))
        verdict = "yes" if word == word[::-1] else "no"
        await event_queue.enqueue_event(
            new_agent_text_message(verdict, context.context_id, context.task_id)
        )

    async def cancel(self, context, event_queue):
        raise ServerError(UnsupportedOperationError())
