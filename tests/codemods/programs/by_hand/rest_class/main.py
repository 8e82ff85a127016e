import requests
from server import serve

class Rest:
    def __init__(self, base):
        self.base = base.rstrip("/")
        self.session = requests.Session()

    def _request(self, verb, path, **kwargs):
        response = self.session.request(verb, self.base + path, timeout=5, **kwargs)
        if response.status_code >= 400:
            raise LookupError(f"{response.status_code} {response.json()['message']}")
        return response.json()

    def send(self, text):
        return self._request("POST", "/v1/message:send", json={"message": {"messageId": text, "role": "ROLE_USER", "content": [{"text": text}]}, "configuration": {"blocking": True}})["task"]

    def get(self, task_id):
        return self._request("GET", f"/v1/tasks/{task_id}")

    def cancel(self, task_id):
        return self._request("POST", f"/v1/tasks/{task_id}:cancel", json={})

agent = Rest(serve())
task = agent.send("book")
print(task["status"]["state"], task["status"]["message"]["content"])
print(agent.cancel(task["id"])["status"]["state"])
try:
    agent.get("missing")
except LookupError as error:
    print(error)
