"""Send a push notification for a finished task, to a mock receiver."""

import asyncio

import httpx
from a2a.server.tasks import InMemoryPushNotificationConfigStore
from a2a.types import PushNotificationAuthenticationInfo as Auth
from a2a.types import PushNotificationConfig as Hook
from a2a.types import Task, TaskState, TaskStatus


class Outbox:
    def __init__(self, http: httpx.AsyncClient):
        self.http = http
        self.hooks = InMemoryPushNotificationConfigStore()

    async def subscribe(self, task_id: str, hook: Hook) -> None:
        await self.hooks.set_info(task_id, hook)

    async def notify(self, task: Task) -> None:
        for hook in await self.hooks.get_info(task.id):
            headers = {}
            if hook.token is not None:
                headers["X-Token"] = hook.token
            if auth := hook.authentication:
                headers["Authorization"] = f"{auth.schemes[0]} {auth.credentials}"
            await self.http.post(
                hook.url, headers=headers, json={"task": task.id, "state": task.status.state.value}
            )


def receiver(request: httpx.Request) -> httpx.Response:
    print(
        request.url.path,
        request.headers.get("x-token"),
        request.headers.get("authorization"),
        request.content.decode(),
    )
    return httpx.Response(204)


async def main() -> None:
    async with httpx.AsyncClient(transport=httpx.MockTransport(receiver)) as http:
        outbox = Outbox(http)
        await outbox.subscribe("render", Hook(id="1", url="http://hooks.test/mail", token="abc"))
        await outbox.subscribe(
            "render",
            Hook(
                id="2",
                url="http://hooks.test/pager",
                authentication=Auth(schemes=["Basic"], credentials="ZGVtbw=="),
            ),
        )
        task = Task(id="render", context_id="c", status=TaskStatus(state=TaskState.completed))
        await outbox.notify(task)
        await outbox.hooks.delete_info("render", "1")
        print("after unsubscribing:")
        await outbox.notify(task)


asyncio.run(main())
