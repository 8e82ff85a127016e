"""A scripted agent on a2a-sdk 0.3. Like most, it shows any task to any caller."""

import uuid

import httpx
from a2a import types
from a2a.grpc import a2a_pb2_grpc
from a2a.server import tasks
from a2a.server.agent_execution import AgentExecutor
from a2a.server.apps import A2ARESTFastAPIApplication, A2AStarletteApplication
from a2a.server.request_handlers import DefaultRequestHandler, GrpcHandler
from a2a.utils.errors import ServerError
from starlette.applications import Starlette

from . import forms


def headers_of(call):
    if "grpc_context" in call.state:
        return dict(call.state["grpc_context"].invocation_metadata())
    return call.state["headers"]


class Turn:
    def __init__(self, context, queue):
        self.context = context
        self.queue = queue
        self.updater = tasks.TaskUpdater(queue, context.task_id, context.context_id)
        self.message = forms.read_message(context.message)
        self.request = {
            "requestMetadata": context.metadata,
            "extensions": sorted(context.requested_extensions),
            "authorization": headers_of(context.call_context).get("authorization"),
        }

    async def open(self):
        if not self.context.current_task:
            task = types.Task(
                id=self.context.task_id,
                context_id=self.context.context_id,
                status=types.TaskStatus(state=types.TaskState.submitted),
                history=[self.context.message],
            )
            await self.queue.enqueue_event(task)

    async def status(self, state, parts=()):
        says = self.updater.new_agent_message([*map(forms.make_part, parts)]) if parts else None
        final = state == "input-required"  # The updater adds the terminal states.
        await self.updater.update_status(types.TaskState(state), says, final=final)

    async def artifact(self, parts, append=False, last=False):
        await self.updater.add_artifact(
            [*map(forms.make_part, parts)], "result", append=append, last_chunk=last
        )

    async def reply(self, parts):
        message = {"id": str(uuid.uuid4()), "role": "agent", "contextId": self.context.context_id}
        await self.queue.enqueue_event(forms.make_message({**message, "parts": parts}))

    def refuse(self):
        raise ServerError(types.ContentTypeNotSupportedError())


class Executor(AgentExecutor):
    def __init__(self, perform):
        self.perform = perform

    async def execute(self, context, event_queue):
        for uri in context.requested_extensions:
            context.add_activated_extension(uri)
        await self.perform(Turn(context, event_queue))

    async def cancel(self, context, event_queue):
        await tasks.TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


class Agent:
    def __init__(self, binding, url, cards, perform):
        self.binding = binding
        self.card, self.extended_card = (
            types.AgentCard(
                **card, url=url, preferred_transport=binding, supportsAuthenticatedExtendedCard=True
            )
            for card in cards
        )
        configs = tasks.InMemoryPushNotificationConfigStore()
        self.handler = DefaultRequestHandler(
            Executor(perform),
            tasks.InMemoryTaskStore(),
            push_config_store=configs,
            push_sender=tasks.BasePushNotificationSender(httpx.AsyncClient(), configs),
        )

    def http_app(self):
        kind = A2ARESTFastAPIApplication if self.binding == "HTTP+JSON" else A2AStarletteApplication
        app = kind(self.card, self.handler, extended_agent_card=self.extended_card).build()
        if self.binding == "GRPC":
            return Starlette(routes=[route for route in app.routes if route.name == "agent_card"])
        return app

    def add_to_grpc(self, server):
        servicer = GrpcHandler(self.extended_card, self.handler)
        a2a_pb2_grpc.add_A2AServiceServicer_to_server(servicer, server)
