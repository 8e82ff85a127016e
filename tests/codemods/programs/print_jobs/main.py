import asyncio
from uuid import uuid4

import httpx
from a2a.client import A2AClient
from a2a.types import (
    CancelTaskRequest,
    GetTaskRequest,
    JSONRPCErrorResponse,
    MessageSendParams,
    SendMessageRequest,
    Task,
    TaskIdParams,
    TaskQueryParams,
)
from spooler import create_app


class PrintQueue:
    def __init__(self, http: httpx.AsyncClient):
        self._rpc = A2AClient(httpx_client=http, url="http://print.test/")

    async def submit(self, title: str) -> Task:
        payload = {
            "message": {
                "role": "user",
                "messageId": uuid4().hex,
                "parts": [{"kind": "text", "text": title}],
            }
        }
        reply = await self._rpc.send_message(
            SendMessageRequest(id=str(uuid4()), params=MessageSendParams(**payload))
        )
        return reply.root.result

    async def state(self, job_id: str) -> str:
        reply = await self._rpc.get_task(GetTaskRequest(id=7, params=TaskQueryParams(id=job_id)))
        if isinstance(reply.root, JSONRPCErrorResponse):
            return f"error {reply.root.error.code}"
        return reply.root.result.status.state.value

    async def abort(self, job_id: str) -> bool:
        request = CancelTaskRequest(id=8, params=TaskIdParams(id=job_id))
        outcome = (await self._rpc.cancel_task(request)).root
        return not hasattr(outcome, "error")


async def main():
    async with httpx.AsyncClient(transport=httpx.ASGITransport(create_app())) as http:
        printer = PrintQueue(http)
        job = await printer.submit("poster.pdf")
        print(job.status.message.parts[0].root.text)
        print(await printer.state(job.id))
        print("aborted:", await printer.abort(job.id))
        print(await printer.state(job.id))
        print(await printer.state("ghost"))
        print("aborted ghost:", await printer.abort("ghost"))


asyncio.run(main())
