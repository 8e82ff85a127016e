"""What several scenarios expect, and the set-ups that they share."""

import contextlib
import json
from typing import NamedTuple

import pytest

from .callers import CallError, unique
from .processes import eventually
from .sdks import GRPC, JSONRPC, PY3, REST
from .stock.steps import COMPLETED, OPEN, REPORT, WORKING, artifact, hold, status, text

ANSWER = text("forty-two")
QUESTION = "Which one?"
ASK = status("input-required", QUESTION)
FINISH = (artifact(ANSWER), COMPLETED)
RESULT = [{"id": "result", "parts": [ANSWER]}]


class Refusal(NamedTuple):
    """An error's class, and the codes by which a client without such a class knows it."""

    name: str | None
    jsonrpc: int
    http: int
    grpc: str

    def signal(self, peer):
        if peer.sdk != PY3:
            return self.name or self.jsonrpc
        return {JSONRPC: self.jsonrpc, REST: self.http, GRPC: self.grpc}[peer.binding]


NOT_FOUND = Refusal("TaskNotFoundError", -32001, 404, "NOT_FOUND")
NOT_CANCELABLE = Refusal("TaskNotCancelableError", -32002, 409, "UNIMPLEMENTED")
UNSUPPORTED = Refusal("UnsupportedOperationError", -32004, 501, "UNIMPLEMENTED")
INVALID_PARAMS = Refusal(None, -32602, 422, "INVALID_ARGUMENT")
BAD_CONTENT_TYPE = Refusal("ContentTypeNotSupportedError", -32005, 415, "UNIMPLEMENTED")


@contextlib.contextmanager
def refused(cell, refusal):
    with pytest.raises(CallError) as raised:
        yield
    assert raised.value.signal == refusal.signal(cell.caller), raised.value


def status_event(cell, task, state, says=None, final=False):
    event = {"kind": "status", "taskId": task, "state": state, "says": [text(says)] if says else []}
    return event | ({"final": final} if cell.caller.version == "0.3" else {})


def artifact_event(task, part, append=False, last=False):
    chunk = {"id": "result", "parts": [part]}
    return {"kind": "artifact", "taskId": task, "artifact": chunk, "append": append, "last": last}


def finish_events(cell, task):
    return [artifact_event(task, ANSWER), status_event(cell, task, "completed", final=True)]


def continuing(task):
    return {"taskId": task["id"], "contextId": task["contextId"]}


def report_in(task):
    return json.loads(task["artifacts"][0]["parts"][0]["text"])


def received(caller, **options):
    """What the agent says that it was sent."""
    return report_in(caller.send(OPEN, REPORT, COMPLETED, **options))


def reaches(caller, task, state):
    return eventually(lambda: caller.get(task), lambda found: found["state"] == state)


def held_task(caller):
    """The id of a task that is working, and the gate that lets it finish."""
    gate = unique()
    task = caller.send(OPEN, WORKING, hold(gate), *FINISH, blocking=False)
    return reaches(caller, task["id"], "working")["id"], gate
