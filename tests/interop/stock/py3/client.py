"""The driver's operations on the a2a-sdk 0.3 client, which cannot list or delete anything."""

import grpc
from a2a import types
from a2a.client import A2ACardResolver, ClientConfig, ClientFactory
from a2a.client.errors import A2AClientHTTPError, A2AClientJSONRPCError

from . import forms

__all__ = ["A2ACardResolver", "Operations", "signal"]


def signal(error):
    """This client has no class for each error, only the binding's own code."""
    if isinstance(error, A2AClientJSONRPCError):
        return error.error.code
    if isinstance(error, A2AClientHTTPError):
        return error.status_code
    if isinstance(error, grpc.aio.AioRpcError):
        return error.code().name
    return type(error).__name__


class Operations:
    def __init__(self, card, binding, http, channel):
        self.discovered = card
        self.config = {
            "supported_transports": [binding],
            "httpx_client": http,
            "grpc_channel_factory": channel,
        }

    def client(self, **config):
        return ClientFactory(ClientConfig(**self.config, **config)).create(self.discovered)

    async def card(self):
        return forms.read_card(self.discovered)

    async def extended_card(self):
        return forms.read_card(await self.client().get_card())

    async def send(self, message, streaming, blocking, history, push, metadata, extensions):
        client = self.client(
            streaming=streaming,
            polling=not blocking,
            push_notification_configs=[forms.make_push(push)] if push else [],
        )
        async for event in client.send_message(
            forms.make_message(message),
            configuration=types.MessageSendConfiguration(history_length=history),
            request_metadata=metadata,
            extensions=extensions,
        ):
            yield forms.read_event(event)

    async def subscribe(self, task):
        async for event in self.client().resubscribe(types.TaskIdParams(id=task)):
            yield forms.read_event(event)

    async def get(self, task, history):
        query = types.TaskQueryParams(id=task, history_length=history)
        return forms.read_task(await self.client().get_task(query))

    async def cancel(self, task):
        return forms.read_task(await self.client().cancel_task(types.TaskIdParams(id=task)))

    async def create_push(self, task, push):
        config = types.TaskPushNotificationConfig(
            task_id=task, push_notification_config=forms.make_push(push)
        )
        return forms.read_push(await self.client().set_task_callback(config))

    async def get_push(self, task, config):
        query = types.GetTaskPushNotificationConfigParams(
            id=task, push_notification_config_id=config
        )
        return forms.read_push(await self.client().get_task_callback(query))
