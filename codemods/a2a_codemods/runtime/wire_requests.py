import base64
from typing import Any

_V10_METHODS = {
    "message/send": "SendMessage",
    "message/stream": "SendStreamingMessage",
    "tasks/get": "GetTask",
    "tasks/cancel": "CancelTask",
    "tasks/resubscribe": "SubscribeToTask",
    "tasks/pushNotificationConfig/set": "CreateTaskPushNotificationConfig",
    "tasks/pushNotificationConfig/get": "GetTaskPushNotificationConfig",
    "tasks/pushNotificationConfig/list": "ListTaskPushNotificationConfigs",
    "tasks/pushNotificationConfig/delete": "DeleteTaskPushNotificationConfig",
    "agent/getAuthenticatedExtendedCard": "GetExtendedAgentCard",
}
_V10_FILE_KEYS = {"uri": "url", "bytes": "raw", "name": "filename", "mimeType": "mediaType"}


def with_v10_header(options: dict[str, Any]) -> dict[str, Any]:
    """The keyword arguments of an HTTP request, with the header that A2A 1.0 requires."""
    return {**options, "headers": {**(options.get("headers") or {}), "A2A-Version": "1.0"}}


def v10_request(request: Any) -> Any:
    """An A2A 0.3 JSON-RPC request as 1.0 has it. Any other request is returned as it is."""
    method = _V10_METHODS.get(request.get("method", "")) if isinstance(request, dict) else None
    if method is None:
        return request
    if not isinstance(request.get("params"), dict):
        return {**request, "method": method}
    params = _members(request["params"])
    if method not in ("SendMessage", "SendStreamingMessage", "CancelTask"):
        params.pop("metadata", None)
    if "pushNotificationConfig" in params:
        params.update(_v10_push_config(params.pop("pushNotificationConfig")))
    elif "PushNotificationConfig" in method and "id" in params:
        params["taskId"] = params.pop("id")
        if not method.startswith("List"):
            # A config that was stored without an id has its task's.
            params["id"] = params.pop("pushNotificationConfigId", params["taskId"])
    if isinstance(params.get("message"), dict):
        params["message"] = _v10_message(params["message"])
    if "configuration" in params:
        params["configuration"] = _v10_configuration(params["configuration"], blocks=True)
    return {**request, "method": method, "params": params}


def _members(value: Any) -> dict[str, Any]:
    """The members that are set, in camelCase: 0.3 agents took snake_case too."""
    members = {}
    for key, item in value.items():
        first, *words = key.split("_")
        # A length of 0 used to mean the whole history. It now means none of it.
        if item is not None and not (first.startswith("history") and item == 0):
            members[first + "".join(map(str.title, words))] = item
    return members


def _v10_message(old: Any) -> dict[str, Any]:
    message = _members(old)
    message.pop("kind", None)
    if message.get("role") in ("user", "agent"):
        message["role"] = "ROLE_" + message["role"].upper()
    if isinstance(message.get("parts"), list | tuple):
        message["parts"] = [_v10_part(part) for part in message["parts"]]
    return message


def _v10_part(old: Any) -> Any:
    if not isinstance(old, dict):
        return old
    part = {key: item for key, item in _members(old).items() if key not in ("kind", "type")}
    file = _members(part.pop("file", {}))
    return part | {new: file[key] for key, new in _V10_FILE_KEYS.items() if key in file}


def _v10_configuration(old: Any, *, blocks: bool) -> dict[str, Any]:
    configuration = _members(old)
    if not configuration.pop("blocking", blocks):
        configuration["returnImmediately"] = True
    for key in configuration.keys() & {"pushNotificationConfig", "pushNotification"}:
        configuration["taskPushNotificationConfig"] = _v10_push_config(configuration.pop(key))
    return configuration


def _v10_push_config(old: Any) -> dict[str, Any]:
    config = _members(old)
    if "authentication" in config:
        config["authentication"] = authentication = _members(config["authentication"])
        if schemes := authentication.pop("schemes", None):
            authentication["scheme"] = schemes[0]
    return config


def v10_rest_request(request: Any) -> Any:
    """The body of an A2A 0.3 REST request as 1.0 has it. Any other is returned as it is."""
    if not isinstance(request, dict):
        return request
    if isinstance(config := request.get("config", request), dict) and (
        config := config.get("pushNotificationConfig")
    ):
        return _v10_push_config(config)
    key = "message" if "message" in request else "request"
    if not isinstance(request.get(key), dict) or "content" not in request[key]:
        return request
    request = dict(request)
    message = _members(request.pop(key))
    message["parts"] = [_v10_rest_part(part) for part in message.pop("content")]
    configuration = _v10_configuration(request.get("configuration") or {}, blocks=False)
    return {**request, "message": message, "configuration": configuration}


def _v10_rest_part(old: Any) -> dict[str, Any]:
    part = _members(old)
    if "data" in part:
        part["data"] = part["data"].get("data", {})
    file = _members(part.pop("file", {}))
    if "fileWithUri" in file:
        file["uri"] = file["fileWithUri"]
    if "fileWithBytes" in file:
        # 0.3 Python agents wanted the content in base64 twice over.
        file["bytes"] = base64.b64decode(file["fileWithBytes"]).decode()
    return part | {new: file[key] for key, new in _V10_FILE_KEYS.items() if key in file}
