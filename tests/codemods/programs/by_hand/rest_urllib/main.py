import json
import urllib.error
from urllib.request import Request, urlopen
from server import serve

base = serve()
data = json.dumps({"message": {"messageId": "1", "role": "ROLE_USER", "content": [{"text": "x"}]}, "configuration": {"blocking": True}}).encode()
task = json.load(urlopen(Request(base + "/v1/message:send", data, {"Content-Type": "application/json"})))["task"]
print(json.load(urlopen(f"{base}/v1/tasks/{task['id']}?historyLength=0"))["history"][0]["content"][0]["text"])
try:
    urlopen(f"{base}/v1/tasks/none")
except urllib.error.HTTPError as error:
    print(error.code, json.loads(error.read()))
