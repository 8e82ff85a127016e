import requests
from server import serve

base = serve()
task = requests.post(f"{base}/v1/message:send", json={"message": {"messageId": "1", "role": "ROLE_USER", "content": [{"text": "book"}, {"data": {"data": {"a": 1}}}]}, "configuration": {"blocking": True}}).json()["task"]
tid = task["id"]
made = requests.post(f"{base}/v1/tasks/{tid}/pushNotificationConfigs", json={"parent": f"tasks/{tid}", "configId": "c", "config": {"name": f"tasks/{tid}/pushNotificationConfigs/c", "pushNotificationConfig": {"id": "c", "url": "http://127.0.0.1:9/h"}}}).json()
print(made["pushNotificationConfig"])
got = requests.get(f"{base}/v1/tasks/{tid}/pushNotificationConfigs/c").json()
print(got["name"].replace(tid, "T"), got["pushNotificationConfig"]["url"])
print(task["history"][0]["content"])
