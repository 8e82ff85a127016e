import asyncio

import httpx
from backup_agent import app
from httpx_sse import aconnect_sse

STREAM = "message/stream"


async def events(http, text):
    message = {"messageId": "b1", "role": "user", "parts": [{"kind": "text", "text": text}]}
    call = {"jsonrpc": "2.0", "id": "s", "method": STREAM, "params": {"message": message}}
    async with aconnect_sse(http, "POST", "/rpc", json=call) as source:
        async for sse in source.aiter_sse():
            yield sse.json()["result"]


async def main():
    async with httpx.AsyncClient(
        transport=httpx.ASGITransport(app), base_url="http://backup.test"
    ) as http:
        async for event in events(http, "everything"):
            match event.get("kind"):
                case "task":
                    print("queued as", event["status"]["state"])
                case "artifact-update":
                    print("saved", event["artifact"]["parts"][0]["data"]["snapshot"])
                case "status-update" if event["final"]:
                    print("ended as", event["status"]["state"])
                case "status-update":
                    print("..", event["status"]["message"]["parts"][0]["text"])


asyncio.run(main())
