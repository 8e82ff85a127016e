import json
import httpx
from server import serve

url = serve()

def message(text, **extra):
    return {"message": {"role": "user", "messageId": text, "parts": [{"kind": "text", "text": text}], **extra}}

def stream(method, params):
    with httpx.stream("POST", url, json={"jsonrpc": "2.0", "id": 1, "method": method, "params": params}) as r:
        for line in r.iter_lines():
            if line.startswith("data:"):
                frame = json.loads(line[5:])
                if "error" in frame:
                    print("error", frame["error"]["code"])
                    return
                yield frame["result"]

events = list(stream("message/stream", message("a")))
print(len(events))
print(list(stream("message/stream", message("b", taskId="missing"))))
print(list(stream("tasks/resubscribe", {"id": "missing"})))
