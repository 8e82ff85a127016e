import asyncio
import httpx
from server import create_app

def describe(reply):
    match reply:
        case {"error": {"code": code}}:
            return f"error {code}"
        case {"result": {"kind": "message", "parts": [{"text": text}, *_]}}:
            return f"said {text}"
        case {"result": {"kind": "task", "status": {"state": "completed"}, "artifacts": artifacts}}:
            return f"done with {len(artifacts)}"
        case {"result": {"status": {"state": state, "message": {"parts": [{"kind": "text", "text": why}]}}}}:
            return f"{state}: {why}"
    return "?"

async def main():
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app=create_app()), base_url="http://clerk.test") as client:
        for n, text in enumerate(["hello", "file it", "book", "break"]):
            r = await client.post("/", json={"jsonrpc": "2.0", "id": n, "method": "message/send", "params": {"message": {"kind": "message", "role": "user", "messageId": f"m{n}", "parts": [{"kind": "text", "text": text}]}}})
            print(describe(r.json()))
        r = await client.post("/", json={"jsonrpc": "2.0", "id": 9, "method": "tasks/get", "params": {"id": "nope"}})
        print(describe(r.json()))

asyncio.run(main())
