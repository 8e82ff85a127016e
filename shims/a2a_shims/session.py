"""A caller's access to the agent, for the length of one call."""

from collections.abc import Awaitable

from a2a_shims.agents.agent import Profile
from a2a_shims.calls import Call, Events
from a2a_translator import vocabulary as words
from a2a_translator.faults import Fault
from a2a_translator.model import Task
from a2a_translator.params import Params, TaskParams
from a2a_translator.reader import Result
from a2a_translator.vocabulary import TERMINAL_STATES, Operation


class Session:
    """Everything asked through it carries the caller's own headers and tenant."""

    __slots__ = ("call", "link", "profile", "tenant")

    def __init__(self, call: Call, profile: Profile, tenant: str | None) -> None:
        if profile.link is None:
            raise Fault(words.BAD_AGENT_RESPONSE, "The agent answers in neither A2A 0.3 nor 1.0.")
        self.call = call
        self.profile = profile
        self.link = profile.link
        self.tenant = tenant

    def ask(self, operation: Operation, params: Params) -> Awaitable[Result]:
        return self.link.call(self.call, operation, params)

    async def open(self, operation: Operation, params: Params) -> Events:
        events = self.link.stream(self.call, operation, params)
        await anext(events)
        return events

    async def get_task(self, task_id: str | None, history_length: int | None = None) -> Task:
        params = TaskParams(task_id, history_length, tenant=self.tenant)
        task = await self.ask(words.GET_TASK, params)
        assert isinstance(task, Task)
        return task

    def finished_task(self, task: Task) -> Fault:
        """Each version's way to refuse a task that is over."""
        kind = words.UNSUPPORTED if self.call.version == "1.0" else words.INVALID_PARAMS
        return Fault(kind, f"Task {task.id} has reached a terminal state.")

    async def explain(self, fault: Fault, task_id: str | None) -> Fault:
        """SDKs disagree on the error for a finished task, and some break the connection instead."""
        vague = (words.INVALID_PARAMS, words.INVALID_REQUEST, words.UNSUPPORTED, words.INTERNAL)
        if not task_id or fault.http or fault.kind not in vague:
            return fault
        try:
            task = await self.get_task(task_id)
        except Fault as other:
            missing = other.kind is words.TASK_NOT_FOUND and fault.kind is words.INTERNAL
            return other if missing else fault
        return self.finished_task(task) if task.status.state in TERMINAL_STATES else fault


def trim_history(task: Task, length: int | None) -> None:
    """0.3 agents read 0 as no limit, and some ignore the limit altogether."""
    if length is not None and task.history:
        task.history = task.history[-length:] if length else None


def bad_page_token() -> Fault:
    return Fault(words.INVALID_PARAMS, "The pageToken is not one that this agent gave out.")
