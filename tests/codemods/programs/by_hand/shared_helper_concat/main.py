import httpx
from server import serve

url = serve()

def rpc(method, params):
    return httpx.post(url, json={"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).json()

task = rpc("message/send", {"message": {"role": "user", "messageId": "1", "parts": [{"kind": "text", "text": "book"}]}})["result"]
for verb in ("get", "cancel"):
    print(rpc("tasks/" + verb, {"id": task["id"]})["result"]["status"]["state"])
