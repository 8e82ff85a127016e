import asyncio
import json
import logging
import sys
import httpx
from server import create_app

logging.basicConfig(stream=sys.stdout, format="%(message)s")
log = logging.getLogger("cli")
log.setLevel(logging.INFO)

async def results(client, text, stream):
    payload = {"jsonrpc": "2.0", "id": 1, "method": "message/stream" if stream else "message/send", "params": {"message": {"role": "user", "messageId": text, "parts": [{"kind": "text", "text": text}]}}}
    if not stream:
        yield (await client.post("/", json=payload)).json()["result"]
        return
    async with client.stream("POST", "/", json=payload) as response:
        buffer = ""
        async for chunk in response.aiter_text():
            buffer += chunk.replace("\r\n", "\n")
            while "\n\n" in buffer:
                block, buffer = buffer.split("\n\n", 1)
                data = "".join(row[5:] for row in block.splitlines() if row.startswith("data:"))
                if data:
                    yield json.loads(data)["result"]

async def main():
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app=create_app()), base_url="http://clerk.test") as client:
        for stream in (True, False):
            async for item in results(client, f"fold {stream}", stream):
                log.info("%s %s", item["kind"], item.get("status", {}).get("state") or item["artifact"]["parts"])

asyncio.run(main())
