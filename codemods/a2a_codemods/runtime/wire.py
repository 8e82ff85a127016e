import re
import sys
from typing import Any


def whole_numbers(value: Any) -> Any:
    """JSON with 3.0 turned back into 3, and its keys in a stable order.

    A2A 1.0 carries metadata and data as protobuf, which has only floats and keeps no key order.
    """
    if isinstance(value, dict):
        return {key: whole_numbers(value[key]) for key in sorted(value)}
    if isinstance(value, list):
        return [whole_numbers(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def unwrap(result: Any) -> Any:
    """The task, message or update in a JSON-RPC result."""
    wrappers = {"task", "message", "statusUpdate", "artifactUpdate"}
    if isinstance(result, dict) and len(result) == 1 and result.keys() <= wrappers:
        return next(iter(result.values()))
    return result


def kind_of(value: dict[str, Any]) -> str | None:
    """What kind of event or part this JSON is, such as "status-update" or "text"."""
    telltales = {
        "id": "task",
        "messageId": "message",
        "artifact": "artifact-update",
        "status": "status-update",
        "text": "text",
        "data": "data",
        "raw": "file",
        "url": "file",
    }
    return next((kind for key, kind in telltales.items() if key in value), None)


def short_name(name: Any) -> Any:
    """A state or role without its prefix: "TASK_STATE_INPUT_REQUIRED" is "input-required"."""
    if not isinstance(name, str) or not name.startswith(("TASK_STATE_", "ROLE_")):
        return name
    short = name.removeprefix("TASK_STATE_").removeprefix("ROLE_").lower().replace("_", "-")
    return "unknown" if short == "unspecified" else short


def is_final(event: dict[str, Any], *also: str) -> bool:
    """Whether this is the status update with which the agent ends its stream."""
    final = {"completed", "canceled", "failed", "rejected", "input-required", *also}
    return kind_of(event) == "status-update" and short_name(event["status"].get("state")) in final


def mend_v03(reply: Any) -> Any:
    """A 1.x agent's 0.3 JSON, as a 0.3 agent wrote it: with whole numbers and `final` pauses."""
    if isinstance(reply, list):
        return [mend_v03(item) for item in reply]
    if not isinstance(reply, dict):
        return reply
    mended = {
        key: whole_numbers(value) if key in ("data", "metadata") else mend_v03(value)
        for key, value in reply.items()
    }
    if reply.get("kind") == "status-update" and is_final(reply):
        mended["final"] = True
    return mended


def mend_v03_rest(reply: Any) -> Any:
    """A 1.x agent's 0.3 REST reply, as a 0.3 agent wrote it: with an error's message on top."""
    if isinstance(reply, dict) and isinstance(reply.get("error"), dict):
        return {"message": reply["error"].get("message")}
    return reply


def v03_code(error: dict[str, Any]) -> Any:
    """A JSON-RPC error's code, as 0.3 had it for a finished task or an agent with no webhooks."""
    code, message = error.get("code"), str(error.get("message"))
    if code == -32004 and re.match(r"Task \S+ is in terminal state", message):
        return -32602
    if code == -32003 and message == "Push notifications are not supported by the agent":
        return -32603
    return code


def v03_wording(message: Any) -> Any:
    """An error's message, with a task's state spelled as 0.3 Python agents spelled it."""

    def respell(found: re.Match[str]) -> str:
        state = short_name(found[2])
        if found[1] == "current" and sys.version_info >= (3, 11):
            state = "TaskState." + state.replace("-", "_")
        return f"{found[1]} state: {state}"

    pattern = r"(current|terminal) state: (TASK_STATE_\w+)"
    return re.sub(pattern, respell, message) if isinstance(message, str) else message
