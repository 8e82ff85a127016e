"""A scripted agent on a2a-sdk 1.x. It shows a task only to the credentials that made it."""

import uuid

import httpx
from a2a import types
from a2a.auth.user import User
from a2a.compat.v0_3 import a2a_v0_3_pb2_grpc
from a2a.compat.v0_3.grpc_handler import CompatGrpcHandler
from a2a.server import request_handlers, routes, tasks
from a2a.server.agent_execution import AgentExecutor
from a2a.types import a2a_pb2_grpc
from a2a.utils.errors import ContentTypeNotSupportedError
from google.protobuf.json_format import ParseDict
from starlette.applications import Starlette

from . import forms


class Bearer(User):
    """A user who is named by the Authorization header."""

    def __init__(self, headers):
        self.authorization = headers.get("authorization")

    @property
    def is_authenticated(self):
        return self.authorization is not None

    @property
    def user_name(self):
        return self.authorization or ""


class HttpCalls(routes.DefaultServerCallContextBuilder):
    def build_user(self, request):
        return Bearer(request.headers)


class GrpcCalls(request_handlers.DefaultGrpcServerCallContextBuilder):
    def build_user(self, context):
        return Bearer(dict(context.invocation_metadata()))


class Turn:
    def __init__(self, context, queue):
        self.context = context
        self.queue = queue
        self.updater = tasks.TaskUpdater(queue, context.task_id, context.context_id)
        self.message = forms.read_message(context.message)
        self.request = {
            "requestMetadata": context.metadata,
            "extensions": sorted(context.requested_extensions),
            "authorization": context.call_context.user.authorization,
        }

    async def open(self):
        if not self.context.current_task:
            task = types.Task(
                id=self.context.task_id,
                context_id=self.context.context_id,
                status=types.TaskStatus(state=forms.make_state("submitted")),
                history=[self.context.message],
            )
            await self.queue.enqueue_event(task)

    async def status(self, state, parts=()):
        says = self.updater.new_agent_message([*map(forms.make_part, parts)]) if parts else None
        await self.updater.update_status(forms.make_state(state), says)

    async def artifact(self, parts, append=False, last=False):
        await self.updater.add_artifact(
            [*map(forms.make_part, parts)], "result", append=append, last_chunk=last
        )

    async def reply(self, parts):
        message = {"id": str(uuid.uuid4()), "role": "agent", "contextId": self.context.context_id}
        await self.queue.enqueue_event(forms.make_message({**message, "parts": parts}))

    def refuse(self):
        raise ContentTypeNotSupportedError


class Executor(AgentExecutor):
    def __init__(self, perform):
        self.perform = perform

    async def execute(self, context, event_queue):
        await self.perform(Turn(context, event_queue))

    async def cancel(self, context, event_queue):
        await tasks.TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


class Agent:
    def __init__(self, binding, url, cards, perform, compat=False):
        self.binding = binding
        self.compat = compat
        self.card, extended_card = (self.make_card(card, url) for card in cards)
        configs = tasks.InMemoryPushNotificationConfigStore()
        self.handler = request_handlers.DefaultRequestHandler(
            Executor(perform),
            tasks.InMemoryTaskStore(),
            self.card,
            push_config_store=configs,
            push_sender=tasks.BasePushNotificationSender(httpx.AsyncClient(), configs),
            extended_agent_card=extended_card,
        )

    def make_card(self, members, url):
        card = ParseDict(members, types.AgentCard())
        card.capabilities.extended_agent_card = True
        for version in ["1.0", "0.3"] if self.compat else ["1.0"]:
            card.supported_interfaces.add(
                url=url, protocol_binding=self.binding, protocol_version=version
            )
        return card

    def http_app(self):
        served = routes.create_agent_card_routes(self.card)
        options = {"context_builder": HttpCalls(), "enable_v0_3_compat": self.compat}
        if self.binding == "JSONRPC":
            served += routes.create_jsonrpc_routes(self.handler, "/", **options)
        elif self.binding == "HTTP+JSON":
            served += routes.create_rest_routes(self.handler, **options)
        return Starlette(routes=served)

    def add_to_grpc(self, server):
        servicer = request_handlers.GrpcHandler(self.handler, GrpcCalls())
        a2a_pb2_grpc.add_A2AServiceServicer_to_server(servicer, server)
        if self.compat:
            servicer = CompatGrpcHandler(self.handler, GrpcCalls())
            a2a_v0_3_pb2_grpc.add_A2AServiceServicer_to_server(servicer, server)
