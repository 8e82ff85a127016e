"""A small agent that speaks only A2A 0.3, written by hand as many are."""

import json
import uuid
from collections.abc import Iterator
from typing import Any

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse, Response, StreamingResponse

from a2a_translator.vocabulary import CARD_PATH

Json = dict[str, Any]

app = FastAPI()


@app.get(CARD_PATH)
def card(request: Request) -> Json:
    return {
        "name": "Shouter",
        "description": "Says it back, louder.",
        "version": "1",
        "protocolVersion": "0.3.0",
        "url": str(request.base_url),
        "capabilities": {"streaming": True},
        "defaultInputModes": ["text/plain"],
        "defaultOutputModes": ["text/plain"],
        "skills": [],
    }


@app.post("/")
def call(request: Json) -> Response:
    def reply(**member: Json) -> Json:
        return {"jsonrpc": "2.0", "id": request.get("id"), **member}

    if request.get("method") == "message/send":
        ids, artifact = _work(request["params"]["message"])
        task = {"kind": "task", "id": ids["taskId"], "contextId": ids["contextId"]}
        task |= {"status": {"state": "completed"}, "artifacts": [artifact]}
        return JSONResponse(reply(result=task))
    if request.get("method") == "message/stream":
        events = _events(request["params"]["message"])
        frames = (f"data: {json.dumps(reply(result=event))}\n\n" for event in events)
        return StreamingResponse(frames, media_type="text/event-stream")
    if request.get("method") == "tasks/get":
        return JSONResponse(reply(error={"code": -32001, "message": "Task not found"}))
    return JSONResponse(reply(error={"code": -32601, "message": "Method not found"}))


def _work(message: Json) -> tuple[Json, Json]:
    text = " ".join(part["text"] for part in message["parts"] if part["kind"] == "text")
    ids = {"taskId": f"t-{uuid.uuid4().hex[:4]}", "contextId": f"c-{uuid.uuid4().hex[:4]}"}
    return ids, {"artifactId": "a-1", "parts": [{"kind": "text", "text": text.upper()}]}


def _events(message: Json) -> Iterator[Json]:
    ids, artifact = _work(message)
    yield {"kind": "artifact-update", **ids, "artifact": artifact}
    yield {"kind": "status-update", **ids, "status": {"state": "completed"}, "final": True}
