"""Register a webhook on a task that is waiting, then read it back."""

import asyncio

import httpx
from a2a.client import ClientConfig, ClientFactory
from a2a.client.helpers import create_text_message_object
from a2a.server.agent_execution import AgentExecutor
from a2a.server.apps import A2AStarletteApplication
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.tasks import InMemoryPushNotificationConfigStore, InMemoryTaskStore, TaskUpdater
from a2a.types import (
    AgentCapabilities,
    AgentCard,
    GetTaskPushNotificationConfigParams,
    PushNotificationAuthenticationInfo,
    PushNotificationConfig,
    Role,
    TaskPushNotificationConfig,
)


class Parcel(AgentExecutor):
    async def execute(self, context, event_queue):
        updater = TaskUpdater(event_queue, context.task_id, context.context_id)
        await updater.submit()
        await updater.requires_input(final=True)

    async def cancel(self, context, event_queue):
        raise NotImplementedError


async def main():
    card = AgentCard(
        name="parcels",
        description="Tracks",
        version="1",
        url="http://parcel.test/",
        skills=[],
        capabilities=AgentCapabilities(push_notifications=True),
        default_input_modes=["text"],
        default_output_modes=["text"],
    )
    handler = DefaultRequestHandler(
        Parcel(), InMemoryTaskStore(), push_config_store=InMemoryPushNotificationConfigStore()
    )
    app = A2AStarletteApplication(card, handler).build()
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as http:
        client = ClientFactory(ClientConfig(httpx_client=http)).create(card)
        task, _ = await anext(client.send_message(create_text_message_object(Role.user, "ZX81")))

        hook = PushNotificationConfig(
            id="door",
            url="https://shop.test/hook",
            token="t-1",
            authentication=PushNotificationAuthenticationInfo(
                schemes=["Bearer"], credentials="demo"
            ),
        )
        saved = await client.set_task_callback(
            TaskPushNotificationConfig(task_id=task.id, push_notification_config=hook)
        )
        print("same task:", saved.task_id == task.id)

        found = await client.get_task_callback(
            GetTaskPushNotificationConfigParams(id=task.id, push_notification_config_id="door")
        )
        config = found.push_notification_config
        print(config.id, config.url, config.token)
        if config.authentication:
            print("auth:", config.authentication.schemes[0])


asyncio.run(main())
