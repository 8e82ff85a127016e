import time
from enum import Enum
import httpx
from server import serve

class Method(str, Enum):
    SEND = "message/send"
    GET = "tasks/get"

class State(str, Enum):
    SUBMITTED = "submitted"
    WORKING = "working"
    COMPLETED = "completed"
    FAILED = "failed"

def envelope(method: Method, params: dict) -> dict:
    return {"jsonrpc": "2.0", "id": 1, "method": method.value, "params": params}

with httpx.Client(base_url=serve()) as http:
    for text in ("sort mail", "break it"):
        params = {"message": {"role": "user", "messageId": text, "parts": [{"kind": "text", "text": text}]}, "configuration": {"blocking": False}}
        task = http.post("/", json=envelope(Method.SEND, params)).json()["result"]
        while State(task["status"]["state"]) in (State.SUBMITTED, State.WORKING):
            time.sleep(0.05)
            task = http.post("/", json=envelope(Method.GET, {"id": task["id"], "historyLength": 5})).json()["result"]
        print(text, State(task["status"]["state"]).name)
