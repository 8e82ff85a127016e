import asyncio
import json
from uuid import uuid4

import httpx
from server import app


class Agent:
    def __init__(self, http: httpx.AsyncClient) -> None:
        self.http = http
        self.endpoint = ""

    async def discover(self) -> None:
        response = await self.http.get("/.well-known/agent.json")
        info = response.json()
        self.endpoint = info["url"]
        print(info["name"], info.get("preferredTransport", "JSONRPC"), info["capabilities"].get("streaming"))

    async def ask(self, text: str) -> list:
        params = {
            "message": {"role": "user", "message_id": uuid4().hex, "parts": [{"kind": "text", "text": text}]},
            "configuration": {"blocking": True, "acceptedOutputModes": ["text/plain"]},
        }
        body = json.dumps({"jsonrpc": "2.0", "id": "x", "method": "message/send", "params": params})
        response = await self.http.post(self.endpoint, content=body, headers={"Content-Type": "application/json"})
        result = response.json().get("result", {})
        if result.get("kind") == "message":
            parts = result["parts"]
        elif result.get("status", {}).get("state") == "completed":
            parts = [part for artifact in result.get("artifacts", []) for part in artifact["parts"]]
        else:
            parts = result["status"]["message"]["parts"]
        return [(part["kind"], part[part["kind"]]) for part in parts]


async def main() -> None:
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app=app), base_url="http://agent.test") as http:
        agent = Agent(http)
        await agent.discover()
        for text in ("time", "tidy up", "!"):
            print(await agent.ask(text))


if __name__ == "__main__":
    asyncio.run(main())
