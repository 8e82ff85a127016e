import requests
from server import serve

url = serve()

def rpc(method, **params):
    return requests.post(url, json={"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).json()

def say(text, **more):
    return rpc("message/send", message=dict(role="user", messageId=text, parts=[{"kind": "text", "text": text}], **more))

done = say("x")["result"]["id"]
for reply in (rpc("tasks/get", id="no"), rpc("tasks/cancel", id="no"), rpc("tasks/cancel", id=done), say("y", taskId=done), say("z", taskId="no")):
    print(reply["error"]["code"], reply["error"]["message"].replace(done, "T"))
