"""What each version calls things. Every other module reads these tables."""

from dataclasses import dataclass
from typing import Final, Literal, NamedTuple

Version = Literal["0.3", "1.0"]
# 0.3 has two JSON forms: objects with a `kind` on JSON-RPC, and ProtoJSON on REST and gRPC.
Dialect = Literal["0.3", "0.3-proto", "1.0"]

VERSION_HEADER: Final = "A2A-Version"
EXTENSIONS_HEADER: Final[dict[Version, str]] = {"0.3": "X-A2A-Extensions", "1.0": "A2A-Extensions"}

CARD_PATH: Final = "/.well-known/agent-card.json"
OLD_CARD_PATH: Final = "/.well-known/agent.json"

JSONRPC: Final = "JSONRPC"
REST: Final = "HTTP+JSON"
GRPC: Final = "GRPC"


@dataclass(frozen=True, eq=False)
class Operation:
    """One A2A call. Route placeholders are members of the 1.0 request."""

    name: str
    old_name: str | None
    old_grpc_name: str | None
    verb: str
    route: str
    old_route: str | None
    streams: bool = False


def _operation(
    name: str,
    old_name: str,
    route: str,
    *,
    old_grpc_name: str = "",
    old_route: str = "",
    streams: bool = False,
) -> Operation:
    verb, path = route.split()
    return Operation(
        name, old_name, old_grpc_name or name, verb, path, old_route or f"/v1{path}", streams
    )


_CONFIGS = "/tasks/{taskId}/pushNotificationConfigs"

SEND: Final = _operation("SendMessage", "message/send", "POST /message:send")
STREAM: Final = _operation(
    "SendStreamingMessage", "message/stream", "POST /message:stream", streams=True
)
GET_TASK: Final = _operation("GetTask", "tasks/get", "GET /tasks/{id}")
LIST_TASKS: Final = Operation("ListTasks", None, None, "GET", "/tasks", None)
CANCEL_TASK: Final = _operation("CancelTask", "tasks/cancel", "POST /tasks/{id}:cancel")
SUBSCRIBE: Final = _operation(
    "SubscribeToTask",
    "tasks/resubscribe",
    "GET /tasks/{id}:subscribe",
    old_grpc_name="TaskSubscription",
    streams=True,
)
CREATE_PUSH: Final = _operation(
    "CreateTaskPushNotificationConfig", "tasks/pushNotificationConfig/set", f"POST {_CONFIGS}"
)
GET_PUSH: Final = _operation(
    "GetTaskPushNotificationConfig", "tasks/pushNotificationConfig/get", f"GET {_CONFIGS}/{{id}}"
)
LIST_PUSH: Final = _operation(
    "ListTaskPushNotificationConfigs",
    "tasks/pushNotificationConfig/list",
    f"GET {_CONFIGS}",
    old_grpc_name="ListTaskPushNotificationConfig",
)
DELETE_PUSH: Final = _operation(
    "DeleteTaskPushNotificationConfig",
    "tasks/pushNotificationConfig/delete",
    f"DELETE {_CONFIGS}/{{id}}",
)
GET_CARD: Final = _operation(
    "GetExtendedAgentCard",
    "agent/getAuthenticatedExtendedCard",
    "GET /extendedAgentCard",
    old_grpc_name="GetAgentCard",
    old_route="/v1/card",
)

OPERATIONS: Final = (
    SEND,
    STREAM,
    GET_TASK,
    LIST_TASKS,
    CANCEL_TASK,
    SUBSCRIBE,
    CREATE_PUSH,
    GET_PUSH,
    LIST_PUSH,
    DELETE_PUSH,
    GET_CARD,
)

PUSH_OPERATIONS: Final = frozenset((CREATE_PUSH, GET_PUSH, LIST_PUSH, DELETE_PUSH))

# JSON-RPC method name, in either spelling -> its operation and the version that spells it so.
METHODS: Final[dict[str, tuple[Operation, Version]]] = {
    **{op.old_name: (op, "0.3") for op in OPERATIONS if op.old_name},
    **{op.name: (op, "1.0") for op in OPERATIONS},
}

# 0.3 name -> 1.0 name. An entry's position is its protobuf number.
ROLES: Final = {"unspecified": "ROLE_UNSPECIFIED", "user": "ROLE_USER", "agent": "ROLE_AGENT"}
STATES: Final = {
    "unknown": "TASK_STATE_UNSPECIFIED",
    "submitted": "TASK_STATE_SUBMITTED",
    "working": "TASK_STATE_WORKING",
    "completed": "TASK_STATE_COMPLETED",
    "failed": "TASK_STATE_FAILED",
    "canceled": "TASK_STATE_CANCELED",
    "input-required": "TASK_STATE_INPUT_REQUIRED",
    "rejected": "TASK_STATE_REJECTED",
    "auth-required": "TASK_STATE_AUTH_REQUIRED",
}
PROTO_03_CANCELED: Final = "TASK_STATE_CANCELLED"

TERMINAL_STATES: Final = frozenset(
    STATES[name] for name in ("completed", "failed", "canceled", "rejected")
)
PAUSED_STATES: Final = frozenset(STATES[name] for name in ("input-required", "auth-required"))
# Every real server ends a stream at these. At auth-required it may stay open.
FINAL_STATES: Final = TERMINAL_STATES | {STATES["input-required"]}

# 0.3 `kind` -> the member that wraps the object in a 1.0 send result or stream frame.
EVENT_KINDS: Final = {
    "task": "task",
    "message": "message",
    "status-update": "statusUpdate",
    "artifact-update": "artifactUpdate",
}

# Member of a 0.3 `file` object -> member of the flat 1.0 Part.
FILE_MEMBERS: Final = {"uri": "url", "bytes": "raw", "name": "filename", "mimeType": "mediaType"}

# 0.3 security scheme `type` -> the member that holds the scheme in 1.0.
SCHEME_TYPES: Final = {
    "apiKey": "apiKeySecurityScheme",
    "http": "httpAuthSecurityScheme",
    "oauth2": "oauth2SecurityScheme",
    "openIdConnect": "openIdConnectSecurityScheme",
    "mutualTLS": "mtlsSecurityScheme",
}


class ErrorKind(NamedTuple):
    """One A2A or JSON-RPC error. `old_http` is what 0.3 REST servers answer."""

    code: int
    reason: str
    http: int
    status: str
    old_http: int


ERROR_DOMAIN: Final = "a2a-protocol.org"

TASK_NOT_FOUND: Final = ErrorKind(-32001, "TASK_NOT_FOUND", 404, "NOT_FOUND", 404)
NOT_CANCELABLE: Final = ErrorKind(-32002, "TASK_NOT_CANCELABLE", 400, "FAILED_PRECONDITION", 409)
PUSH_NOT_SUPPORTED: Final = ErrorKind(
    -32003, "PUSH_NOTIFICATION_NOT_SUPPORTED", 400, "FAILED_PRECONDITION", 501
)
UNSUPPORTED: Final = ErrorKind(-32004, "UNSUPPORTED_OPERATION", 400, "FAILED_PRECONDITION", 501)
BAD_CONTENT_TYPE: Final = ErrorKind(
    -32005, "CONTENT_TYPE_NOT_SUPPORTED", 400, "INVALID_ARGUMENT", 415
)
BAD_AGENT_RESPONSE: Final = ErrorKind(-32006, "INVALID_AGENT_RESPONSE", 500, "INTERNAL", 502)
NO_EXTENDED_CARD: Final = ErrorKind(
    -32007, "EXTENDED_AGENT_CARD_NOT_CONFIGURED", 400, "FAILED_PRECONDITION", 404
)
EXTENSION_REQUIRED: Final = ErrorKind(
    -32008, "EXTENSION_SUPPORT_REQUIRED", 400, "FAILED_PRECONDITION", 400
)
BAD_VERSION: Final = ErrorKind(-32009, "VERSION_NOT_SUPPORTED", 400, "FAILED_PRECONDITION", 400)
INVALID_PARAMS: Final = ErrorKind(-32602, "INVALID_PARAMS", 400, "INVALID_ARGUMENT", 422)
INVALID_REQUEST: Final = ErrorKind(-32600, "INVALID_REQUEST", 400, "INVALID_ARGUMENT", 400)
METHOD_NOT_FOUND: Final = ErrorKind(-32601, "METHOD_NOT_FOUND", 404, "NOT_FOUND", 404)
INTERNAL: Final = ErrorKind(-32603, "INTERNAL_ERROR", 500, "INTERNAL", 500)
PARSE_ERROR: Final = ErrorKind(-32700, "JSON_PARSE", 400, "INVALID_ARGUMENT", 400)

ERRORS: Final = (
    TASK_NOT_FOUND,
    NOT_CANCELABLE,
    PUSH_NOT_SUPPORTED,
    UNSUPPORTED,
    BAD_CONTENT_TYPE,
    BAD_AGENT_RESPONSE,
    NO_EXTENDED_CARD,
    EXTENSION_REQUIRED,
    BAD_VERSION,
    INVALID_PARAMS,
    INVALID_REQUEST,
    METHOD_NOT_FOUND,
    INTERNAL,
    PARSE_ERROR,
)
