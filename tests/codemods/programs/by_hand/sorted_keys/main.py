from operator import itemgetter
import httpx
from server import serve

task = httpx.post(serve(), json={"jsonrpc": "2.0", "id": 1, "method": "message/send", "params": {"message": {"role": "user", "messageId": "1", "parts": [{"kind": "text", "text": "report"}]}}}).json()["result"]
print([m["parts"][0]["text"] for m in sorted(task["history"], key=itemgetter("role"))])
print(len(task["artifacts"][0]["parts"][0]))
