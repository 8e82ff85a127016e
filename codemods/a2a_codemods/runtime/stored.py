import copy
import re
from collections.abc import Mapping
from typing import Any

from a2a.compat.v0_3 import conversions
from a2a.compat.v0_3 import types as v03
from a2a.types import (
    AgentCard,
    CancelTaskRequest,
    GetTaskRequest,
    SecurityScheme,
    SendMessageRequest,
    SubscribeToTaskRequest,
    TaskStatus,
    TaskStatusUpdateEvent,
)
from a2a.utils.errors import A2AError
from google.protobuf.message import Message as ProtoMessage
from pydantic import BaseModel, RootModel
from pydantic_core import core_schema

from a2a_codemods.runtime.cards import additional_interfaces, in_versions, listed_versions
from a2a_codemods.runtime.enums import (
    FINAL_STATES,
    role_text,
    state_text,
)
from a2a_codemods.runtime.errors import agent_error, error_code, sent_message
from a2a_codemods.runtime.fields import set_field, timestamp_text
from a2a_codemods.runtime.wire import whole_numbers


def to_v03(value: Any) -> Any:
    """The pydantic model that writes this value as A2A 0.3 JSON."""
    if isinstance(value, A2AError):
        return v03.JSONRPCError(
            code=error_code(value) or -32603, message=sent_message(value), data=value.data
        )
    if not isinstance(value, ProtoMessage):
        return value
    if isinstance(value, GetTaskRequest):
        return v03.TaskQueryParams(id=value.id, history_length=value.history_length or None)
    if isinstance(value, CancelTaskRequest | SubscribeToTaskRequest):
        return v03.TaskIdParams(id=value.id)
    if isinstance(value, SendMessageRequest):
        model: Any = conversions.to_compat_send_message_request(value, "").params
    elif isinstance(value, AgentCard):
        card = copy.deepcopy(value)
        del card.supported_interfaces[1:]
        card.supported_interfaces.extend(additional_interfaces(value))
        for interface in card.supported_interfaces:
            interface.protocol_version = "0.3.0"
        model = conversions.to_compat_agent_card(card)
    else:
        model = _converter("to_compat", value)(value)
    _restore(model, value)
    return model


def to_v03_inner(part: Any) -> Any:
    """A part or a security scheme as what its 0.3 wrapper held, such as a TextPart."""
    return to_v03(part).root if isinstance(part, ProtoMessage) else part


def to_v03_file(part: Any) -> Any:
    """A part's file as the 0.3 FileWithBytes or FileWithUri."""
    return to_v03(part).root.file if isinstance(part, ProtoMessage) else part


def to_v03_config(config: Any) -> Any:
    """A webhook's configuration as the 0.3 PushNotificationConfig, which names no task."""
    return to_v03(config).push_notification_config if isinstance(config, ProtoMessage) else config


def _converter(direction: str, value: object) -> Any:
    name = type(value).__name__.replace("OAuth", "Oauth")
    return getattr(conversions, direction + re.sub("([A-Z])", r"_\1", name).lower())


def _restore(model: Any, source: Any) -> None:
    """Undo what the trip through protobuf changed: whole numbers, times and unset flags."""
    model = getattr(model, "root", model)
    if not isinstance(model, BaseModel):
        return
    for name, held in model:
        original = getattr(source, name, None)
        if isinstance(held, dict):
            setattr(model, name, whole_numbers(held))
        elif isinstance(held, list):
            for item, original_item in zip(held, original or (), strict=False):
                _restore(item, original_item)
        elif held is False and name in ("append", "last_chunk", "required"):
            setattr(model, name, None)
        else:
            _restore(held, original)
    if isinstance(model, v03.TaskStatus) and isinstance(source, TaskStatus):
        model.timestamp = timestamp_text(source)
    if isinstance(model, v03.TaskStatusUpdateEvent) and isinstance(source, TaskStatusUpdateEvent):
        model.final = source.status.state in FINAL_STATES
    model.model_fields_set.difference_update(name for name, held in model if held is None)


def to_v03_response(result: Any, call_id: str | int | None = None) -> Any:
    """The pydantic model that writes a result or an A2AError as a 0.3 JSON-RPC response."""
    if isinstance(result, A2AError):
        return v03.JSONRPCErrorResponse(id=call_id, error=to_v03(result))
    return v03.JSONRPCSuccessResponse(id=call_id, result=to_v03(result))


def from_v03(model: Any, *card_versions: str) -> Any:
    """The 1.x form of a pydantic model that was read from A2A 0.3 JSON."""
    while isinstance(model, RootModel):
        model = model.root
    if not isinstance(model, BaseModel):
        return model
    base: Any = next(cls for cls in type(model).__mro__ if cls.__module__ == v03.__name__)
    if type(model) is not base and not hasattr(model, "jsonrpc"):
        model = base.model_validate(model.model_dump(include=set(base.model_fields)))
    if hasattr(model, "jsonrpc"):
        held = next(name for name in ("error", "result", "params") if hasattr(model, name))
        return from_v03(getattr(model, held))
    if hasattr(model, "code"):
        return agent_error(model.code, model.message, model.data)
    if isinstance(model, v03.TaskQueryParams):
        return GetTaskRequest(id=model.id, history_length=model.history_length or None)
    if isinstance(model, v03.TaskIdParams):
        return CancelTaskRequest(id=model.id, metadata=model.metadata)
    if isinstance(model, v03.MessageSendParams):
        return conversions.to_core_send_message_request(v03.SendMessageRequest(id=0, params=model))
    if isinstance(model, v03.MessageSendConfiguration):
        return conversions.to_core_send_message_configuration(model)
    if isinstance(model, v03.PushNotificationAuthenticationInfo):
        return conversions.to_core_authentication_info(model)
    if isinstance(model, v03.FileWithBytes | v03.FileWithUri):
        model = v03.FilePart(file=model)
    if isinstance(model, v03.TextPart | v03.DataPart | v03.FilePart):
        model = v03.Part(model)
    if type(model).__name__.endswith("SecurityScheme"):
        model = v03.SecurityScheme(model)
    converted = _converter("to_core", model)(model)
    if card_versions:
        interfaces = in_versions(converted.supported_interfaces, *card_versions)
        del converted.supported_interfaces[:]
        converted.supported_interfaces.extend(interfaces)
    return converted


def v03_model(cls: type | str) -> Any:
    """The pydantic class that reads A2A 0.3 JSON for this 1.x class, or this kind of part."""
    if not isinstance(cls, str):
        return getattr(v03, cls.__name__)
    if cls.endswith("_scheme"):
        return getattr(v03, type(getattr(SecurityScheme(), cls)).__name__.replace("Tls", "TLS"))
    return getattr(
        v03, {"raw": "FileWithBytes", "url": "FileWithUri"}.get(cls, f"{cls.title()}Part")
    )


def parse_v03(model: type[BaseModel], data: Any, *card_versions: str) -> Any:
    """Validate a dict in the shape of A2A 0.3 JSON, which may hold 1.x values, and convert it."""
    if isinstance(data, ProtoMessage):
        return data
    return from_v03(model.model_validate(_as_v03_input(data)), *card_versions)


def load_request(cls: Any, params: Any) -> Any:
    """A request of this class, from its params, which may be a dict in the shape of A2A 0.3."""
    if cls is SendMessageRequest:
        return parse_v03(v03.MessageSendParams, params)
    request = parse_v03(v03.TaskQueryParams if cls is GetTaskRequest else v03.TaskIdParams, params)
    return request if isinstance(request, cls) else cls(id=request.id)


def load_model(cls: Any, data: Any) -> Any:
    """`cls.model_validate(data)`, for a pydantic model or an SDK class that reads 0.3 JSON."""
    if issubclass(cls, ProtoMessage):
        return parse_v03(v03_model(cls), data)
    return cls.model_validate(data)


def load_model_json(cls: Any, text: str | bytes) -> Any:
    """`cls.model_validate_json(text)`, for a pydantic model or an SDK class that reads 0.3 JSON."""
    if issubclass(cls, ProtoMessage):
        return from_v03(v03_model(cls).model_validate_json(text))
    return cls.model_validate_json(text)


def set_v03_field(message: Any, name: str, value: Any) -> None:
    """Like setattr, for the name and the value that a field has in A2A 0.3."""
    if not isinstance(message, ProtoMessage):
        setattr(message, name, value)
        return
    model = to_v03(message)
    card_versions = listed_versions(message) if isinstance(message, AgentCard) else []
    before = parse_v03(type(model), dict(model), *card_versions)
    setattr(model, name, value)
    after = parse_v03(type(model), dict(model), *card_versions)
    was, now = ({field.name: held for field, held in m.ListFields()} for m in (before, after))
    for field in was.keys() | now.keys():
        if was.get(field) != now.get(field):
            set_field(message, field, now.get(field))


def _as_v03_input(value: Any, key: str = "") -> Any:
    if key in ("metadata", "data"):
        return value
    if isinstance(value, Mapping):
        return {name: _as_v03_input(held, name) for name, held in value.items()}
    if isinstance(value, list | tuple):
        return [_as_v03_input(item) for item in value]
    if isinstance(value, int) and key in ("state", "role"):
        return state_text(value) if key == "state" else role_text(value)
    if isinstance(value, ProtoMessage):
        is_config = key in ("push_notification_config", "pushNotificationConfig")
        return (to_v03_config if is_config else to_v03)(value).model_dump(exclude_none=True)
    return value


class V03Json:
    """Lets pydantic hold an SDK value, and read and write it as A2A 0.3 JSON.

    Use it as `Annotated[Task, V03Json]`.
    """

    write: Any = staticmethod(to_v03)
    names: Mapping[str, str] = {
        "AuthenticationInfo": "PushNotificationAuthenticationInfo",
        "CancelTaskRequest": "TaskIdParams",
        "GetTaskRequest": "TaskQueryParams",
        "SendMessageConfiguration": "MessageSendConfiguration",
        "SendMessageRequest": "MessageSendParams",
    }

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> core_schema.CoreSchema:
        model = getattr(v03, cls.names.get(source.DESCRIPTOR.name, source.DESCRIPTOR.name))
        return core_schema.no_info_plain_validator_function(
            lambda value: parse_v03(model, value),
            json_schema_input_schema=handler.generate_schema(model),
            serialization=core_schema.plain_serializer_function_ser_schema(cls.write),
        )


class V03ConfigJson(V03Json):
    """The same for what was a PushNotificationConfig, which names no task."""

    write = staticmethod(to_v03_config)
    names: Mapping[str, str] = {"TaskPushNotificationConfig": "PushNotificationConfig"}
