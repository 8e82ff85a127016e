import copy
import functools
import operator
from enum import Enum
from typing import Annotated, Any, get_args

from a2a.compat.v0_3 import types as v03
from a2a.types import (
    DeleteTaskPushNotificationConfigRequest,
    GetTaskPushNotificationConfigRequest,
    ListTaskPushNotificationConfigsRequest,
)
from pydantic import BaseModel, PlainSerializer, RootModel, WrapValidator, create_model

from a2a_codemods.runtime.enums import parse_role, parse_state, role_text, state_text
from a2a_codemods.runtime.stored import from_v03, to_v03, to_v03_config

_CONFIG_CALLS: dict[Any, Any] = {
    v03.GetTaskPushNotificationConfigParams: GetTaskPushNotificationConfigRequest,
    v03.ListTaskPushNotificationConfigParams: ListTaskPushNotificationConfigsRequest,
    v03.DeleteTaskPushNotificationConfigParams: DeleteTaskPushNotificationConfigRequest,
}


@functools.cache
def holding_messages(model: Any) -> Any:
    """A 0.3 pydantic class whose fields hold 1.x values. Its JSON is still 0.3's."""
    fields: dict[str, Any] = {}
    for name, field in model.model_fields.items():
        annotation = field.annotation
        if name == "root":
            options = map(holding_messages, get_args(annotation))
            union = functools.reduce(operator.or_, options)
            return create_model(model.__name__, __base__=RootModel[union])  # type: ignore[valid-type]
        if name == "result" or _names_a_model(annotation):
            write = functools.partial(_held_as_v03, annotation)
            read = functools.partial(_held_from_v03, write)
            marked = Annotated[annotation, WrapValidator(read), PlainSerializer(write)]  # type: ignore[valid-type]
            fields[name] = marked, copy.copy(field)
    return create_model(model.__name__, __base__=model, **fields)


def _names_a_model(annotation: Any) -> bool:
    if inner := get_args(annotation):
        return any(map(_names_a_model, inner))
    return isinstance(annotation, type) and issubclass(annotation, BaseModel | Enum)


def _held_as_v03(annotation: Any, value: Any) -> Any:
    if isinstance(value, int) and annotation in (v03.Role, v03.TaskState):
        return annotation(role_text(value) if annotation is v03.Role else state_text(value))
    if type(value) is dict:
        return {key: _held_as_v03(annotation, item) for key, item in value.items()}
    if hasattr(value, "append"):
        return [_held_as_v03(annotation, item) for item in value]
    if v03.PushNotificationConfig in (annotation, *get_args(annotation)):
        return to_v03_config(value)
    for old, new in _CONFIG_CALLS.items():
        if isinstance(value, new):
            return old(id=value.task_id, push_notification_config_id=getattr(value, "id", None))
    return to_v03(value)


def _held_from_v03(write: Any, value: Any, validate: Any) -> Any:
    """Check a value as 0.3 did. One that is 1.x's already stays the same object."""
    checked = validate(write(value))
    if isinstance(checked, list):
        return list(map(_as_held, checked, value))
    if isinstance(checked, dict):
        return {key: _as_held(item, value[key]) for key, item in checked.items()}
    return _as_held(checked, value)


def _as_held(checked: Any, given: Any) -> Any:
    if isinstance(checked, v03.Role | v03.TaskState):
        return (
            parse_role(checked.value) if checked in list(v03.Role) else parse_state(checked.value)
        )
    if hasattr(given, "DESCRIPTOR") or isinstance(given, Exception):
        return given
    if request := _CONFIG_CALLS.get(type(checked)):
        config_id = getattr(checked, "push_notification_config_id", None)
        return request(task_id=checked.id, **({"id": config_id} if config_id else {}))
    return from_v03(checked) if type(checked).__module__ == v03.__name__ else checked


class _Envelopes:
    """The JSON-RPC requests and responses of 0.3, around 1.x's params, results and errors."""

    def __getattr__(self, name: str) -> Any:
        return holding_messages(getattr(v03, name))


envelopes: Any = _Envelopes()
