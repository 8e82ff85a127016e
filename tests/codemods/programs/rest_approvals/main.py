import asyncio

import httpx
import service


class Claims:
    def __init__(self, app):
        self.http = httpx.AsyncClient(
            transport=httpx.ASGITransport(app),
            base_url="http://claims.test",
            headers={"Accept": "application/json"},
        )

    async def file(self, text):
        message = {"messageId": "c1", "role": "ROLE_USER", "content": [{"text": text}]}
        reply = await self.http.post(
            "/v1/message:send", json={"message": message, "configuration": {"blocking": True}}
        )
        return reply.json()["task"]

    async def withdraw(self, claim_id):
        reply = await self.http.post(f"/v1/tasks/{claim_id}:cancel")
        if reply.is_error:
            return f"{reply.status_code} {reply.json()['message']}"
        return "withdrawn" if reply.json()["status"]["state"] == "TASK_STATE_CANCELLED" else "kept"


async def main():
    claims = Claims(service.build())
    claim = await claims.file("lunch, 14 euros")
    print(claim["status"]["state"])
    print(claim["status"]["message"]["content"][0]["text"])
    print(await claims.withdraw(claim["id"]))
    print(await claims.withdraw("unknown"))
    await claims.http.aclose()


asyncio.run(main())
