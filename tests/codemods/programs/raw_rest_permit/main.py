from server import app
from starlette.testclient import TestClient


class Permits:
    def __init__(self, http):
        self.http = http

    def call(self, verb, path, body=None):
        response = self.http.request(verb, "/v1" + path, json=body)
        if response.status_code >= 400:
            raise LookupError(response.status_code, bool(response.json()["message"]))
        return response.json()


with TestClient(app) as http:
    api = Permits(http)
    task = api.call(
        "POST",
        "/message:send",
        {
            "message": {"messageId": "1", "role": "ROLE_USER", "content": [{"text": "park"}]},
            "configuration": {"blocking": True},
        },
    )["task"]
    print(
        task["status"]["message"]["content"][0]["text"],
        task["artifacts"][0]["parts"][0]["data"]["data"]["zone"],
    )
    print(
        api.call("POST", f"/tasks/{task['id']}:cancel", {})["status"]["state"]
        == "TASK_STATE_CANCELLED"
    )
    try:
        api.call("GET", "/tasks/x")
    except LookupError as e:
        print(e)
