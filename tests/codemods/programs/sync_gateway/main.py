"""Drive a two-turn task with plain JSON."""

import base64
import uuid

from leave import app
from starlette.testclient import TestClient


class AgentError(Exception):
    pass


class Gateway:
    def __init__(self, session):
        self.session = session

    def _call(self, method, **params):
        envelope = {"jsonrpc": "2.0", "id": uuid.uuid4().hex, "method": method, "params": params}
        body = self.session.post("/", json=envelope).json()
        if error := body.get("error"):
            raise AgentError(error["code"])
        return body["result"]

    def send(self, part, task=None):
        message = {"role": "user", "messageId": uuid.uuid4().hex, "parts": [part]}
        if task:
            message["taskId"] = task["id"]
            message["contextId"] = task["contextId"]
        return self._call("message/send", message=message, configuration={"blocking": True})

    def fetch(self, task_id):
        return self._call("tasks/get", id=task_id)


with TestClient(app) as session:
    gateway = Gateway(session)
    task = gateway.send({"kind": "text", "text": "off sick today"})
    while task.get("status", {}).get("state") == "input-required":
        print("agent:", task["status"]["message"]["parts"][0]["text"])
        note = {
            "name": "note.txt",
            "mimeType": "text/plain",
            "bytes": base64.b64encode(b"flu").decode(),
        }
        task = gateway.send({"kind": "file", "file": note}, task)
    for artifact in gateway.fetch(task["id"]).get("artifacts", []):
        print(*(part["text"] for part in artifact["parts"] if part.get("kind") == "text"))
    try:
        gateway.fetch("none")
    except AgentError as error:
        print("error", error)
