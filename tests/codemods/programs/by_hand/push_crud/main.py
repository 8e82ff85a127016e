import uuid
import requests
from server import serve

URL = serve()

def rpc(method, params):
    reply = requests.post(URL, json={"jsonrpc": "2.0", "id": str(uuid.uuid4()), "method": method, "params": params}, timeout=5).json()
    if "error" in reply:
        raise RuntimeError(reply["error"]["code"])
    return reply.get("result")

task = rpc("message/send", {"message": {"role": "user", "messageId": "m1", "parts": [{"kind": "text", "text": "book a room"}]}})
print(task["status"]["state"])
saved = rpc("tasks/pushNotificationConfig/set", {"taskId": task["id"], "pushNotificationConfig": {"id": "hook", "url": "http://127.0.0.1:9/hook", "token": "t", "authentication": {"schemes": ["Bearer"], "credentials": "c"}}})
print(saved["pushNotificationConfig"]["url"], saved["taskId"] == task["id"])
got = rpc("tasks/pushNotificationConfig/get", {"id": task["id"], "pushNotificationConfigId": "hook"})
print(got["pushNotificationConfig"]["authentication"]["schemes"])
for entry in rpc("tasks/pushNotificationConfig/list", {"id": task["id"]}):
    print(entry["pushNotificationConfig"]["id"])
rpc("tasks/pushNotificationConfig/delete", {"id": task["id"], "pushNotificationConfigId": "hook"})
print(len(rpc("tasks/pushNotificationConfig/list", {"id": task["id"]})))
