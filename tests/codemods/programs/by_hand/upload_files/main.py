import base64
import httpx
from server import serve

def to_part(item):
    if isinstance(item, str):
        return {"kind": "text", "text": item}
    if isinstance(item, dict):
        return {"kind": "data", "data": item}
    name, content = item
    file = {"name": name, "mimeType": "text/plain"}
    if isinstance(content, bytes):
        file["bytes"] = base64.b64encode(content).decode()
    else:
        file["uri"] = content
    return {"kind": "file", "file": file}

items = ["report", {"n": 2}, ("a.txt", b"abc"), ("b.txt", "http://files.test/b")]
payload = {"jsonrpc": "2.0", "id": 1, "method": "message/send", "params": {"message": {"role": "user", "messageId": "u", "parts": [to_part(i) for i in items]}}}
task = httpx.post(serve(), json=payload).json()["result"]
for part in task["history"][0]["parts"] + task["artifacts"][0]["parts"]:
    if part["kind"] == "file":
        f = part["file"]
        print(f["name"], f.get("mimeType", "-"), base64.b64decode(f["bytes"]) if "bytes" in f else f["uri"])
    elif part["kind"] == "data":
        print(part["data"])
