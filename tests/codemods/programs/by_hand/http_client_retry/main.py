import http.client
import json
from urllib.parse import urlparse
from server import serve

address = urlparse(serve())

def post(payload, attempts=3):
    for _ in range(attempts):
        connection = http.client.HTTPConnection(address.hostname, address.port)
        try:
            connection.request("POST", "/", body=json.dumps(payload), headers={"Content-Type": "application/json"})
            return json.load(connection.getresponse())
        except OSError:
            continue
        finally:
            connection.close()
    return None

reply = post({"jsonrpc": "2.0", "id": 1, "method": "message/send", "params": {"message": {"role": "user", "messageId": "x", "parts": [{"kind": "text", "text": "sign"}]}}})
task = reply["result"]
print(task["kind"], task["status"]["state"].title())
for message in post({"jsonrpc": "2.0", "id": 2, "method": "tasks/get", "params": {"id": task["id"]}})["result"]["history"]:
    print(f"{message['role']:>6}: {message['parts'][0]['text']}")
