import asyncio
import json

import httpx
from server import app


async def main() -> None:
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app=app), base_url="http://agent.test") as http:
        body = {"message": {"messageId": "r1", "role": "ROLE_USER", "content": [{"text": "over the hill"}]}}
        task_id = None
        async with http.stream("POST", "/v1/message:stream", json=body) as response:
            raw = (await response.aread()).decode().replace("\r\n", "\n")
        for block in raw.strip().split("\n\n"):
            event = json.loads("".join(line.removeprefix("data:") for line in block.splitlines()))
            if "task" in event:
                task_id = event["task"]["id"]
            elif "artifactUpdate" in event:
                print("word:", event["artifactUpdate"]["artifact"]["parts"][0]["text"])
            elif update := event.get("statusUpdate"):
                print(update["status"]["state"], update.get("final", False))
                if "message" in update["status"]:
                    print("says:", update["status"]["message"]["content"][0]["text"])
        late = await http.post(f"/v1/tasks/{task_id}:cancel")
        print("cancel refused:", late.is_error)
        missing = await http.get("/v1/tasks/none")
        print(missing.status_code, missing.json()["message"])


if __name__ == "__main__":
    asyncio.run(main())
