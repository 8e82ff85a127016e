import base64
import json
import re
from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterable, Iterator
from typing import Any, AnyStr

from a2a_codemods.runtime.wire import (
    is_final,
    kind_of,
    short_name,
    unwrap,
    v03_code,
    v03_wording,
    whole_numbers,
)

_V03_FILE_KEYS = {"raw": "bytes", "mediaType": "mimeType", "filename": "name", "url": "uri"}


def v03_reply(reply: Any) -> Any:
    """An A2A 1.0 JSON-RPC reply as 0.3 had it. Any other JSON is returned as it is."""
    if not isinstance(reply, dict):
        return reply
    if isinstance(reply.get("error"), dict):
        return _in_order({**reply, "error": v03_error(reply["error"])})
    event = unwrap(reply.get("result"))
    if not isinstance(event, dict) or "kind" in event:
        return reply
    has_status = isinstance(event.get("status"), dict) and event.keys() & {"id", "taskId"}
    if has_status or "messageId" in event or event.keys() >= {"taskId", "artifact"}:
        return _in_order({**reply, "result": _v03_event(event)})
    return reply


def final_at_auth(reply: Any) -> Any:
    """A 0.3 reply, in which an update that asks for authentication is marked as final."""
    event = reply.get("result", reply.get("statusUpdate")) if isinstance(reply, dict) else None
    if isinstance(event, dict) and "status" in event and is_final(event, "auth-required"):
        event["final"] = True
    return reply


def _in_order(members: dict[str, Any]) -> dict[str, Any]:
    """The order in which 0.3 Python agents wrote an object's members."""
    return dict(sorted(members.items()))


def v03_error(new: Any) -> Any:
    """An A2A 1.0 error as 0.3 had it, without the details that 1.0 adds."""
    if not isinstance(new, dict):
        return new
    error = {**new, "code": v03_code(new)} if "code" in new else {**new}
    details = error.get("data")
    if isinstance(details, list) and all(isinstance(d, dict) and "@type" in d for d in details):
        del error["data"]
        if data := next((each["metadata"] for each in details if each.get("metadata")), None):
            error["data"] = data
    if "message" in error:
        error["message"] = v03_wording(error["message"])
    return _in_order(error)


def _v03_event(new: dict[str, Any]) -> dict[str, Any]:
    event = {**_v03_object(new), "kind": kind_of(new)}
    if event["kind"] != "message":
        event.setdefault("contextId", "")
    if event["kind"] == "status-update":
        event["final"] = is_final(new)
    return _in_order(event)


def _v03_object(new: dict[str, Any]) -> dict[str, Any]:
    old = {}
    for key, value in new.items():
        if key == "status":
            value = _v03_object({"state": "unknown", **value})
        elif key in ("state", "role"):
            value = short_name(value)
        elif key == "timestamp":
            value = value.replace("Z", "+00:00")
        elif key == "message":
            value = _v03_event(value)
        elif key == "history":
            value = [_v03_event(message) for message in value]
        elif key == "artifact":
            value = _v03_object({"parts": [], **value})
        elif key == "artifacts":
            value = [_v03_object({"parts": [], **artifact}) for artifact in value]
        elif key == "parts":
            value = [_v03_part(part) for part in value]
        elif key == "metadata":
            value = whole_numbers(value)
        old[key] = value
    return _in_order(old)


def _v03_part(new: dict[str, Any]) -> dict[str, Any]:
    part = {key: whole_numbers(value) for key, value in new.items() if key not in _V03_FILE_KEYS}
    part["kind"] = kind_of(new)
    if part["kind"] == "file":
        part["file"] = {old: new[key] for key, old in _V03_FILE_KEYS.items() if key in new}
    return _in_order(part)


def v03_push_reply(reply: Any) -> Any:
    """An A2A 1.0 JSON-RPC reply about push configs as 0.3 had it. Others are left as they are."""
    result = reply.get("result") if isinstance(reply, dict) else None
    if not isinstance(result, dict):
        return reply
    if result.keys() <= {"configs", "nextPageToken"}:
        return {**reply, "result": [_v03_push_config(c) for c in result.get("configs", [])]}
    is_config = result.keys() >= {"taskId", "url"}
    return {**reply, "result": _v03_push_config(result)} if is_config else reply


def _v03_push_config(new: dict[str, Any]) -> dict[str, Any]:
    config = {key: value for key, value in new.items() if key not in ("taskId", "tenant")}
    if "authentication" in config:
        authentication = {**config["authentication"]}
        scheme = authentication.pop("scheme", None)
        config["authentication"] = {**authentication, "schemes": [scheme] if scheme else []}
    return {"pushNotificationConfig": _in_order(config), "taskId": new.get("taskId")}


def v03_rest_reply(reply: Any) -> Any:
    """An A2A 1.0 REST reply as a 0.3 Python agent wrote it. Other JSON is returned as it is."""
    if not isinstance(reply, dict):
        return reply
    if isinstance(error := reply.get("error"), dict) and error.keys() >= {"code", "status"}:
        return {"message": v03_error(error).get("message")}
    if reply.keys() >= {"taskId", "url"}:
        name = f"tasks/{reply['taskId']}/pushNotificationConfigs/{reply.get('id', '')}"
        config = _v03_push_config(reply)["pushNotificationConfig"]
        return {"name": name, "pushNotificationConfig": config}
    is_event = unwrap(reply) is not reply or reply.keys() >= {"id", "contextId", "status"}
    return _v03_rest_member("", reply) if is_event else reply


def _v03_rest_member(key: str, value: Any) -> Any:
    if key == "parts":
        return [_v03_rest_part(part) for part in value]
    if isinstance(value, list):
        return [_v03_rest_member(key, item) for item in value]
    if key == "state" and value == "TASK_STATE_CANCELED":
        return "TASK_STATE_CANCELLED"
    if key == "metadata" or not isinstance(value, dict):
        return value
    renamed = {"parts": "content"} if "messageId" in value else {}
    old = {renamed.get(name, name): _v03_rest_member(name, item) for name, item in value.items()}
    if key == "status":
        old.pop("timestamp", None)
    return {**old, "final": True} if key == "statusUpdate" and is_final(value) else old


def _v03_rest_part(new: dict[str, Any]) -> dict[str, Any]:
    part = _v03_part(new)
    kind = part["kind"]
    if kind == "file":
        file = part["file"]
        if "uri" in file:
            content = {"fileWithUri": file.pop("uri")}
        else:
            # 0.3 Python agents wrote the content in base64 twice over.
            content = {"fileWithBytes": base64.b64encode(file.pop("bytes").encode()).decode()}
        old = {"file": content | file}
    else:
        old = {"data": {"data": new["data"]}} if kind == "data" else {"text": new.get("text", "")}
    return {**old, "metadata": new["metadata"]} if "metadata" in new else old


def v03_status(response: Any) -> int:
    """The HTTP status of an A2A 1.0 REST reply, where 400 stands for what 0.3 told apart."""
    statuses = {
        "TASK_NOT_CANCELABLE": 409,
        "terminal state": 422,
        "INVALID_PARAMS": 422,
        "CONTENT_TYPE_NOT_SUPPORTED": 415,
        "PUSH_NOTIFICATION_NOT_SUPPORTED": 501,
        "UNSUPPORTED_OPERATION": 501,
        "EXTENDED_AGENT_CARD_NOT_CONFIGURED": 404,
    }
    if response.status_code != 400:
        return int(response.status_code)
    return next((status for sign, status in statuses.items() if sign in response.text), 400)


def v03_text(body: AnyStr, *converters: Callable[[Any], Any]) -> AnyStr:
    """The text of a reply, or of an event stream, with its JSON put through these functions."""

    def convert(found: re.Match[str]) -> str:
        try:
            value = json.loads(found[2])
        except ValueError:
            return found[0]
        for converter in converters:
            value = converter(value)
        return found[1] + json.dumps(value, ensure_ascii=False, separators=(",", ":"))

    text = body.decode() if isinstance(body, bytes) else body
    pattern = r"(?s)\A(\s*)(.*\})" if text.lstrip().startswith("{") else r"(?m)^(data: ?)(.*\})"
    text = re.sub(pattern, convert, text)
    return text.encode() if isinstance(body, bytes) else text


def sse_lines(lines: Iterable[AnyStr]) -> Iterator[AnyStr]:
    """The lines of an event stream. An A2A 1.0 agent that refuses to start one sends plain JSON."""
    for line in lines:
        yield from _as_sse(line)


async def async_sse_lines(lines: AsyncIterable[AnyStr]) -> AsyncIterator[AnyStr]:
    """The lines of an event stream. An A2A 1.0 agent that refuses to start one sends plain JSON."""
    async for line in lines:
        for each in _as_sse(line):
            yield each


def _as_sse(line: AnyStr) -> list[AnyStr]:
    if isinstance(line, bytes):
        return [b"data: " + line, b""] if line.startswith(b"{") else [line]
    return ["data: " + line, ""] if line.startswith("{") else [line]
