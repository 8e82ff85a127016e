"""The documents that are timed, in 0.3's form."""

import base64
import json
import random
import uuid

_chance = random.Random(0)
_WORDS = ["tide", "berth", "pilot", "the", "at", "north", "cargo", "is", "due", "and", "crew"]


def new_id():
    return str(uuid.UUID(int=_chance.getrandbits(128)))


def text_part(words=10):
    return {"kind": "text", "text": " ".join(_chance.choices(_WORDS, k=words))}


def data_part(rows=2):
    table = [{"berth": row, "depth": 7.5, "free": True} for row in range(rows)]
    return {"kind": "data", "data": {"rows": table}}


def file_part(size):
    content = base64.b64encode(_chance.randbytes(size)).decode()
    return {"kind": "file", "file": {"bytes": content, "name": "a.bin", "mimeType": "image/png"}}


def message(role="user", part=None, **ids):
    parts = [part or text_part()]
    return {"kind": "message", "messageId": new_id(), "role": role, "parts": parts, **ids}


def task(turns=2, part=None):
    ids = {"taskId": new_id(), "contextId": new_id()}
    return {
        "kind": "task",
        "id": ids["taskId"],
        "contextId": ids["contextId"],
        "status": {"state": "completed", "timestamp": "2026-03-01T10:00:00.250123+00:00"},
        "history": [message(("user", "agent")[turn % 2], **ids) for turn in range(turns)],
        "artifacts": [{"artifactId": new_id(), "parts": [text_part(), part or data_part()]}],
    }


def chunk(of_task):
    artifact = {"artifactId": "answer", "parts": [text_part(2)]}
    ids = {"taskId": of_task["id"], "contextId": of_task["contextId"]}
    return {"kind": "artifact-update", **ids, "artifact": artifact, "append": True}


def card(url):
    skill = {"id": "tides", "name": "Tides", "description": "Tide times", "tags": ["sea"]}
    return {
        "name": "Harbour desk",
        "description": "Answers harbour questions",
        "version": "1",
        "protocolVersion": "0.3.0",
        "url": url,
        "capabilities": {"streaming": True, "pushNotifications": True},
        "defaultInputModes": ["text/plain"],
        "defaultOutputModes": ["text/plain"],
        "skills": [skill] * 5,
    }


def encoded(document):
    return json.dumps(document, separators=(",", ":")).encode()
