import httpx
from server import serve

http = httpx.Client(base_url=serve())

def show(response):
    print(response.status_code, sorted(response.json()))

def send(text, **more):
    return http.post("/v1/message:send", json={"message": {"messageId": text, "role": "ROLE_USER", "content": [{"text": text}], **more}, "configuration": {"blocking": True}})

task = send("report").json()["task"]
print(task["artifacts"])
show(http.post(f"/v1/tasks/{task['id']}:cancel"))
show(http.get("/v1/tasks/none"))
show(send("again", taskId=task["id"]))
