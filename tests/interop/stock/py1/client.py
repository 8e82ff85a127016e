"""The driver's operations on the a2a-sdk 1.x client."""

from a2a import types
from a2a.client import A2ACardResolver, ClientCallContext, ClientConfig, ClientFactory
from a2a.client.service_parameters import ServiceParametersFactory, with_a2a_extensions

from . import forms

__all__ = ["A2ACardResolver", "Operations", "signal"]


def signal(error):
    return type(error).__name__


class Operations:
    def __init__(self, card, binding, http, channel):
        offered = {(i.protocol_binding, i.protocol_version) for i in card.supported_interfaces}
        if (binding, "1.0") not in offered:
            # The client would fall back to 0.3, and the test would pass with nothing translated.
            raise LookupError(f"the card offers no {binding} 1.0, only {offered}")
        self.discovered = card
        self.config = {
            "supported_protocol_bindings": [binding],
            "httpx_client": http,
            "grpc_channel_factory": channel,
        }

    def client(self, **config):
        return ClientFactory(ClientConfig(**self.config, **config)).create(self.discovered)

    async def card(self):
        return forms.read_card(self.discovered)

    async def extended_card(self):
        request = types.GetExtendedAgentCardRequest()
        return forms.read_card(await self.client().get_extended_agent_card(request))

    async def send(self, message, streaming, blocking, history, push, metadata, extensions):
        client = self.client(
            streaming=streaming,
            polling=not blocking,
            push_notification_config=forms.make_push(push) if push else None,
        )
        request = types.SendMessageRequest(
            message=forms.make_message(message),
            configuration=types.SendMessageConfiguration(history_length=history),
            metadata=metadata,
        )
        parameters = ServiceParametersFactory.create([with_a2a_extensions(extensions)])
        context = ClientCallContext(service_parameters=parameters)
        async for event in client.send_message(request, context=context):
            yield forms.read_event(event)

    async def subscribe(self, task):
        async for event in self.client().subscribe(types.SubscribeToTaskRequest(id=task)):
            yield forms.read_event(event)

    async def get(self, task, history):
        request = types.GetTaskRequest(id=task, history_length=history)
        return forms.read_task(await self.client().get_task(request))

    async def cancel(self, task):
        return forms.read_task(await self.client().cancel_task(types.CancelTaskRequest(id=task)))

    async def list_tasks(self, context, state, size, page, artifacts, history):
        request = types.ListTasksRequest(
            context_id=context,
            status=forms.make_state(state) if state else None,
            page_size=size,
            page_token=page,
            include_artifacts=artifacts,
            history_length=history,
        )
        listed = await self.client().list_tasks(request)
        tasks = [forms.read_task(task) for task in listed.tasks]
        return {"tasks": tasks, "next": listed.next_page_token, "total": listed.total_size}

    async def create_push(self, task, push):
        config = forms.make_push(push, task)
        return forms.read_push(await self.client().create_task_push_notification_config(config))

    async def get_push(self, task, config):
        request = types.GetTaskPushNotificationConfigRequest(task_id=task, id=config)
        return forms.read_push(await self.client().get_task_push_notification_config(request))

    async def list_push(self, task):
        request = types.ListTaskPushNotificationConfigsRequest(task_id=task)
        listed = await self.client().list_task_push_notification_configs(request)
        return [forms.read_push(config) for config in listed.configs]

    async def delete_push(self, task, config):
        request = types.DeleteTaskPushNotificationConfigRequest(task_id=task, id=config)
        await self.client().delete_task_push_notification_config(request)
