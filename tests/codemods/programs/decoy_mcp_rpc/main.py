"""Talk JSON-RPC to a tool server that also has tasks, and pass the result on as an A2A message."""

import json

import httpx
from a2a.utils import new_agent_text_message


def tool_server(request: httpx.Request) -> httpx.Response:
    body = json.loads(request.content)
    print("server got", body["method"], "a2a-version" in request.headers)
    results = {
        "tools/call": {"task": {"taskId": "j1", "status": "working"}},
        "tasks/get": {"taskId": "j1", "status": "completed"},
        "tasks/result": {"content": [{"type": "text", "text": "42"}]},
    }
    return httpx.Response(
        200, json={"jsonrpc": "2.0", "id": body["id"], "result": results[body["method"]]}
    )


http = httpx.Client(transport=httpx.MockTransport(tool_server), base_url="http://tools.test")
job = http.post(
    "/mcp",
    json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "sum", "task": {}}},
).json()["result"]["task"]
polled = http.post(
    "/mcp",
    json={"jsonrpc": "2.0", "id": 2, "method": "tasks/get", "params": {"taskId": job["taskId"]}},
).json()["result"]
if polled["status"] == "completed":
    result = http.post(
        "/mcp",
        json={
            "jsonrpc": "2.0",
            "id": 3,
            "method": "tasks/result",
            "params": {"taskId": job["taskId"]},
        },
    ).json()["result"]
    print(new_agent_text_message(result["content"][0]["text"]).parts[0].root.text)
