import asyncio

import httpx
import httpx_sse
from launchpad import app

API = "http://pad.test/api"


async def main():
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as http:
        body = {"message": {"messageId": "go", "role": "ROLE_USER", "content": [{"text": "3"}]}}
        async with httpx_sse.aconnect_sse(
            http, "POST", API + "/v1/message:stream", json=body
        ) as stream:
            frames = [frame.json() async for frame in stream.aiter_sse()]
        for frame in frames:
            if "task" in frame:
                task_id = frame["task"]["id"]
            elif update := frame.get("artifactUpdate"):
                print(update["artifact"]["parts"][0]["text"])
            elif frame["statusUpdate"].get("final"):
                print(frame["statusUpdate"]["status"]["message"]["content"][0]["text"])
        stored = (await http.get(API + "/v1/tasks/" + task_id)).json()
        print(stored["status"]["state"], len(stored["artifacts"]))


asyncio.run(main())
