"""What each 0.3 thing becomes. Introspection cannot tell this, so it is written down.

Every 0.3 value has one fixed form after migration, and all rules keep to it:

- a part, its `.root` and its `.file` are all the same flat `Part`;
- a security scheme and its `.root` are both the `SecurityScheme`;
- a request envelope and its `.params` are both the 1.x request;
- a response, its `.root` and its `.result` or `.error` are the result or an `A2AError`;
- a `ServerError` and its `.error` are both the `A2AError`.
"""

import re

from a2a_codemods.sdk.facts import NEW, OLD, Field
from a2a_translator import vocabulary

FILES = frozenset({"FileWithBytes", "FileWithUri"})
PART_KINDS = {"TextPart": "text", "DataPart": "data", "FilePart": "file"}
PARTS = frozenset({"Part", *PART_KINDS, *FILES})
# The member of Part's `content` oneof that each class sets.
PART_CONTENT = {
    "TextPart": ("text",),
    "DataPart": ("data",),
    "FilePart": ("raw", "url"),
    "FileWithBytes": ("raw",),
    "FileWithUri": ("url",),
}
EVENTS = frozenset({"Task", "Message", "TaskStatusUpdateEvent", "TaskArtifactUpdateEvent"})
SCHEMES = OLD.named("SecurityScheme") - {"SecurityScheme"}

SUCCESSES = OLD.named("SuccessResponse")
FAILURE = "JSONRPCErrorResponse"
RESPONSES = OLD.named("Response") - SUCCESSES - {FAILURE}
REPLIES = RESPONSES | SUCCESSES | {FAILURE}

ERRORS = OLD.named("Error") - {"A2AError"}
ERROR_WRAPPERS = frozenset({"A2AError", "ServerError", "A2AClientJSONRPCError"})
TRANSPORT_ERRORS = frozenset(
    f"A2AClient{cause}Error" for cause in ("HTTP", "JSON", "InvalidArgs", "InvalidState")
)
CLIENT_ERRORS = TRANSPORT_ERRORS | {
    "A2AClientError",
    "A2AClientJSONRPCError",
    "A2AClientTimeoutError",
}

APPS = frozenset({"A2AStarletteApplication", "A2AFastAPIApplication", "A2ARESTFastAPIApplication"})
HANDLER = "DefaultRequestHandler"
CLIENTS = frozenset({"Client", "BaseClient"})

ENVELOPES = {
    "SendMessageRequest": "SendMessageRequest",
    "SendStreamingMessageRequest": "SendMessageRequest",
    "GetTaskRequest": "GetTaskRequest",
    "CancelTaskRequest": "CancelTaskRequest",
    "TaskResubscriptionRequest": "SubscribeToTaskRequest",
    "SetTaskPushNotificationConfigRequest": "TaskPushNotificationConfig",
    "GetTaskPushNotificationConfigRequest": "GetTaskPushNotificationConfigRequest",
    "ListTaskPushNotificationConfigRequest": "ListTaskPushNotificationConfigsRequest",
    "DeleteTaskPushNotificationConfigRequest": "DeleteTaskPushNotificationConfigRequest",
}
JSON_RPC = REPLIES | OLD.named("Request") | {"JSONRPCMessage"}

RENAMED = {
    **dict.fromkeys(PARTS, "Part"),
    **dict.fromkeys(SCHEMES, "SecurityScheme"),
    **ENVELOPES,
    **dict.fromkeys([*ERROR_WRAPPERS, FAILURE, "JSONRPCError"], "A2AError"),
    **dict.fromkeys(TRANSPORT_ERRORS, "A2AClientError"),
    "MessageSendParams": "SendMessageRequest",
    "MessageSendConfiguration": "SendMessageConfiguration",
    "TaskQueryParams": "GetTaskRequest",
    "TaskIdParams": "CancelTaskRequest",
    "GetTaskPushNotificationConfigParams": "GetTaskPushNotificationConfigRequest",
    "ListTaskPushNotificationConfigParams": "ListTaskPushNotificationConfigsRequest",
    "DeleteTaskPushNotificationConfigParams": "DeleteTaskPushNotificationConfigRequest",
    "PushNotificationConfig": "TaskPushNotificationConfig",
    "PushNotificationAuthenticationInfo": "AuthenticationInfo",
    "AuthenticatedExtendedCardNotConfiguredError": "ExtendedAgentCardNotConfiguredError",
    "MethodNotImplementedError": "UnsupportedOperationError",
    "A2AClient": "ClientTransport",
    "CallContextBuilder": "ServerCallContextBuilder",
    "DefaultCallContextBuilder": "DefaultServerCallContextBuilder",
    "StarletteUserProxy": "StarletteUser",
    # The 1.x default handler keeps history, cancels and stores tasks differently.
    HANDLER: "LegacyRequestHandler",
    "new_task": "new_task_from_user_message",
    "new_agent_text_message": "new_text_message",
    "new_agent_parts_message": "new_message",
}

RENAMED_METHODS = {
    "resubscribe": "subscribe",
    "set_task_callback": "create_task_push_notification_config",
    "get_task_callback": "get_task_push_notification_config",
    "add_request_middleware": "add_interceptor",
    "on_resubscribe_to_task": "on_subscribe_to_task",
    "on_set_task_push_notification_config": "on_create_task_push_notification_config",
}


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower()


_FILE_FIELDS = {snake_case(old): snake_case(new) for old, new in vocabulary.FILE_MEMBERS.items()}
# The field of SecurityScheme that holds each kind of scheme.
SCHEME_FIELDS = {
    name: snake_case(vocabulary.SCHEME_TYPES[str(OLD[name].fields["type"].default)])
    for name in SCHEMES
}
_CONFIG_FIELDS = {"id": "task_id", "push_notification_config_id": "id"}

# Fields and parameters that changed only their name.
RENAMED_FIELDS: dict[str, dict[str, str]] = {
    **dict.fromkeys(FILES, _FILE_FIELDS),
    "AgentInterface": {"transport": "protocol_binding"},
    "APIKeySecurityScheme": {"in_": "location"},
    "ClientConfig": {"supported_transports": "supported_protocol_bindings"},
    "MessageSendConfiguration": {"push_notification_config": "task_push_notification_config"},
    "GetTaskPushNotificationConfigParams": _CONFIG_FIELDS,
    "ListTaskPushNotificationConfigParams": _CONFIG_FIELDS,
    "DeleteTaskPushNotificationConfigParams": _CONFIG_FIELDS,
    "new_task": {"request": "user_message"},
}

# Enums that became integers, and the 1.x member for each 0.3 value.
INT_ENUMS = {"TaskState": vocabulary.STATES, "Role": vocabulary.ROLES}

# The fields that hold free-form JSON, which is now a protobuf Struct or Value.
STRUCT_TYPE = "dict[str, Any]"

DUMP_METHODS = frozenset({"model_dump", "model_dump_json", "dict", "json"})
LOAD_METHODS = frozenset({"model_validate", "model_validate_json", "parse_obj", "parse_raw"})
MODEL_METHODS = DUMP_METHODS | LOAD_METHODS | {"model_copy", "copy"}

# Where 1.x keeps the 0.3 pydantic models. They serve only to read and write 0.3 JSON.
OLD_MODELS_MODULE = "a2a.compat.v0_3.types"


def successor(name: str) -> str | None:
    """The 1.x symbol that stands in for a 0.3 one."""
    if name in RENAMED:
        return RENAMED[name]
    return name if name in NEW and name not in RESPONSES else None


def new_field_name(owner: str, name: str) -> str:
    return RENAMED_FIELDS.get(owner, {}).get(name, name)


def field_holder(owner: str) -> str:
    """The 1.x class that has the fields of a 0.3 one."""
    if owner in SCHEMES:
        return NEW["SecurityScheme"].fields[SCHEME_FIELDS[owner]].type
    return successor(owner) or ""


def new_field(owner: str, name: str) -> Field | None:
    return NEW[field_holder(owner)].fields.get(new_field_name(owner, name))


def is_message(name: str) -> bool:
    """Whether this 0.3 model is now a protobuf message."""
    return OLD[name].kind == "model" and NEW[successor(name) or ""].kind == "model"


def holds_structs(name: str) -> bool:
    """Whether the free-form JSON of this class has been through protobuf."""
    return is_message(name) or name == "RequestContext"


def held_by(reply: str) -> list[str]:
    """The 1.x classes of what a 0.3 response, or its successful form, can hold."""
    if reply == FAILURE:
        return ["A2AError"]
    fields = OLD[reply].fields
    if "root" in fields:
        options = sorted(fields["root"].type.split(" | "), key=FAILURE.__eq__)
        return list(dict.fromkeys(name for option in options for name in held_by(option)))
    return [name for name in fields["result"].type.split(" | ") if name in NEW]
