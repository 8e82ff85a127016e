import asyncio
import json

import httpx
from kiosk import make_app

HEADERS = {"Accept": "text/event-stream", "Content-Type": "application/json"}
REQUEST = {
    "jsonrpc": "2.0",
    "id": 3,
    "method": "message/stream",
    "params": {
        "message": {
            "kind": "message",
            "role": "user",
            "messageId": "k",
            "parts": [{"kind": "text", "text": "check in"}],
        }
    },
}


def words(status):
    parts = (status.get("message") or {}).get("parts", [])
    return "".join(p.get("text", "") for p in parts) or "-"


async def main():
    async with (
        httpx.AsyncClient(transport=httpx.ASGITransport(make_app())) as http,
        http.stream(
            "POST", "http://kiosk.test/", content=json.dumps(REQUEST), headers=HEADERS
        ) as response,
    ):
        async for line in response.aiter_lines():
            field, _, value = line.partition(":")
            if field != "data":
                continue
            result = json.loads(value)["result"]
            print(f"{result['kind']:<14}{result['status']['state']:<15}{words(result['status'])}")
            if result.get("final"):
                print("your turn")
                break
        else:
            print("stream cut short")


asyncio.run(main())
