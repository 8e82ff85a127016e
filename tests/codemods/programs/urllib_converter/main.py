"""A client that needs only the standard library."""

import json
import urllib.request

import agent

opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def rpc(url, method, params):
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()
    request = urllib.request.Request(url, body, {"Content-Type": "application/json"})
    with opener.open(request, timeout=5) as response:
        return json.load(response)


with agent.running() as base:
    with opener.open(base + "/.well-known/agent.json", timeout=5) as response:
        card = json.load(response)
    endpoint = card["url"]
    print("talking to", card["name"])

    question = {
        "kind": "message",
        "messageId": "q",
        "role": "user",
        "parts": [{"kind": "text", "text": "26.2"}],
    }
    task = rpc(endpoint, "message/send", {"message": question})["result"]
    if task["status"]["state"] == "completed":
        print([p["text"] for a in task["artifacts"] for p in a["parts"] if p["kind"] == "text"])

    again = rpc(endpoint, "tasks/get", {"id": task["id"]})["result"]
    print("first speaker:", again["history"][0]["role"])
    print("cancel:", rpc(endpoint, "tasks/cancel", {"id": "missing"})["error"]["code"])
