import asyncio
import json

import httpx
from server import app


def show(event: dict) -> None:
    print(sorted(k for k in event if k in ("final", "artifact")), event.get("final"))
    for part in event.get("artifact", {}).get("parts", []):
        print(json.dumps(part, sort_keys=True))


async def main() -> None:
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app=app), base_url="http://agent.test") as http:
        for text in ("sure?", "go"):
            message = {"role": "user", "messageId": text, "parts": [{"kind": "text", "text": text}]}
            body = {"jsonrpc": "2.0", "id": 1, "method": "message/stream", "params": {"message": message}}
            async with http.stream("POST", "/", json=body) as response:
                async for line in response.aiter_lines():
                    if line.startswith("data: "):
                        show(json.loads(line[6:])["result"])


if __name__ == "__main__":
    asyncio.run(main())
