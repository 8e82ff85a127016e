from server import app
from starlette.testclient import TestClient


def send(http: TestClient, **ids: str) -> dict:
    message = {"role": "user", "messageId": "m", "parts": [{"kind": "text", "text": "go"}], **ids}
    return http.post("/", json={"jsonrpc": "2.0", "id": 1, "method": "message/send", "params": {"message": message}}).json()


with TestClient(app) as http:
    done = send(http)["result"]
    for task_id in (done["id"], "ghost"):
        print("refused with", send(http, taskId=task_id)["error"]["code"])
