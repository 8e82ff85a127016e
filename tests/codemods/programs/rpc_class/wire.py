import base64
import itertools
from dataclasses import dataclass, field

import httpx

SEND = "message/send"
GET = "tasks/get"


class AgentFault(Exception):
    pass


@dataclass
class Outcome:
    task_id: str | None = None
    needs_input: bool = False
    text: str = ""
    files: dict[str, bytes] = field(default_factory=dict)


class Wire:
    def __init__(self, http: httpx.AsyncClient, key: str) -> None:
        self.http = http
        self.headers = {"X-Api-Key": key}
        self.ids = itertools.count(1)

    async def _rpc(self, method: str, params: dict) -> dict:
        response = await self.http.post(
            "/",
            headers=self.headers,
            json={"jsonrpc": "2.0", "id": next(self.ids), "method": method, "params": params},
        )
        response.raise_for_status()
        body = response.json()
        if error := body.get("error"):
            raise AgentFault("finished already" if error["code"] == -32602 else "other")
        return body["result"]

    async def send(
        self, text: str, task_id: str | None = None, photo: bytes | None = None
    ) -> Outcome:
        parts = [{"kind": "text", "text": text}]
        if photo:
            parts.append(
                {
                    "kind": "file",
                    "file": {
                        "name": "box.png",
                        "mimeType": "image/png",
                        "bytes": base64.b64encode(photo).decode(),
                    },
                }
            )
        message = {"role": "user", "messageId": f"m{next(self.ids)}", "parts": parts}
        if task_id:
            message["taskId"] = task_id
        result = await self._rpc(SEND, {"message": message})
        if result.get("kind") == "message":
            return Outcome(text=result["parts"][0]["text"])
        outcome = Outcome(result["id"], result["status"]["state"] == "input-required")
        for artifact in result.get("artifacts") or []:
            for part in artifact["parts"]:
                if "file" in part:
                    outcome.files[part["file"]["name"]] = base64.b64decode(part["file"]["bytes"])
                outcome.text += part.get("text", "")
        return outcome

    async def uploads(self, task_id: str) -> list[str]:
        task = await self._rpc(GET, {"id": task_id})
        mine = [m for m in task["history"] if m["role"] == "user"]
        return [p["file"]["name"] for m in mine for p in m["parts"] if p["kind"] == "file"]
