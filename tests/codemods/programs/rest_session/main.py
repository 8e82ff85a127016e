"""Drive the REST binding with a requests session."""

import requests
from a2a.server.apps import A2ARESTFastAPIApplication
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.tasks import InMemoryTaskStore
from agent import ParcelDesk, make_card
from serving import serve


def rest_app(url):
    card = make_card(url)
    card.preferred_transport = "HTTP+JSON"
    return A2ARESTFastAPIApplication(
        card, DefaultRequestHandler(ParcelDesk(), InMemoryTaskStore())
    ).build()


class Desk:
    def __init__(self, base):
        self.api = base + "/v1"
        self.session = requests.Session()

    def send(self, text):
        message = {"messageId": text, "role": "ROLE_USER", "content": [{"text": text}]}
        return self.session.post(
            f"{self.api}/message:send",
            json={"message": message, "configuration": {"blocking": True}},
        ).json()

    def cancel(self, task_id):
        response = self.session.post(f"{self.api}/tasks/{task_id}:cancel", json={})
        if not response.ok:
            return response.json()["message"].lower()
        return (
            "stopped" if response.json()["status"]["state"] == "TASK_STATE_CANCELLED" else "running"
        )


with serve(rest_app) as base:
    desk = Desk(base)
    print(desk.send("quote")["message"]["content"][0]["text"])
    waiting = desk.send("ship")["task"]
    print(waiting["status"]["message"]["content"][0]["text"])
    print(desk.cancel(waiting["id"]))
    print(desk.cancel("nope"))
    _, data, label = desk.send("Bury")["task"]["artifacts"][0]["parts"]
    print(data["data"]["data"]["depot"], label["file"]["mimeType"])
