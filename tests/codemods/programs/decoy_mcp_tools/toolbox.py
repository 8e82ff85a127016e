"""JSON-RPC for a tool server that has nothing to do with A2A."""

import json
from dataclasses import dataclass

import httpx


@dataclass
class TextPart:
    text: str
    kind: str = "text"


def serve(request):
    call = json.loads(request.content)
    result = {
        "status": {"state": "completed"},
        "content": [{"type": "text", "text": f"{call['method']} at {request.url.path}"}],
        "headers": sorted(h for h in request.headers if h.startswith("a2a")),
    }
    return httpx.Response(200, json={"jsonrpc": "2.0", "id": call["id"], "result": result})


class ToolClient:
    def __init__(self):
        self.http = httpx.Client(transport=httpx.MockTransport(serve), base_url="http://tools.test")

    def send_message(self, text):
        params = {"messages": [{"role": "user", "content": text}]}
        reply = self.http.post(
            "/v1/tools", json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        ).json()
        print(reply["result"]["status"]["state"] == "completed", reply["result"]["headers"])
        return [TextPart(item["text"]) for item in reply["result"]["content"]]
