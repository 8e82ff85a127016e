import asyncio

import httpx
from server import app


async def main() -> None:
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app=app), base_url="http://agent.test") as http:
        body = {"message": {"messageId": "r1", "role": "ROLE_USER", "content": [{"text": "go"}]}, "configuration": {"blocking": True}}
        task = (await http.post("/v1/message:send", json=body)).json()["task"]
        print(task["artifacts"][0]["parts"][0])
        missing = await http.get("/v1/tasks/none")
        print(missing.status_code, missing.json()["message"])


if __name__ == "__main__":
    asyncio.run(main())
