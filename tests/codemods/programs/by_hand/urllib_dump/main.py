import json
import urllib.request
from server import serve

VOLATILE = {"id", "contextId", "taskId", "messageId", "timestamp", "history"}

def scrub(value):
    if isinstance(value, dict):
        return {k: scrub(v) for k, v in value.items() if k not in VOLATILE}
    if isinstance(value, list):
        return [scrub(v) for v in value]
    return value

def call(url, method, params):
    data = json.dumps({"jsonrpc": "2.0", "id": "1", "method": method, "params": params}).encode("utf-8")
    request = urllib.request.Request(url, data=data, headers={"Content-Type": "application/json"})
    with urllib.request.urlopen(request, timeout=5) as response:
        return json.loads(response.read().decode("utf-8"))

url = serve()
for text in ("report please", "hello"):
    message = {"role": "user", "messageId": text, "parts": [{"kind": "text", "text": text}]}
    print(json.dumps(scrub(call(url, "message/send", {"message": message})), indent=2, sort_keys=True))
